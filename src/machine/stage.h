/* A stage is where machines run. A single machine has one to itself; a crowd's members share one.
 * It holds the options, the frame time, the queued calls and the counts. */
#ifndef QV_MACHINE_STAGE_H
#define QV_MACHINE_STAGE_H

#include <quiver/machine.h>

#include "machine/calls.h"

typedef struct stage_options {
    QV_MACHINE_OPTIONS_;
} stage_options;

#define OPTIONS_OF(d)                                                                              \
    ((stage_options){(d)->chart, (d)->world, (d)->shared, (d)->every, (d)->disabled,               \
                     (d)->enable_resumes, (d)->enable_restarts, (d)->timed, (d)->begin, (d)->end,  \
                     (d)->user, (d)->release})

/* What differs between a single machine and a crowd. */
typedef struct stage_kind {
    const char *name;
    qv_status (*ask)(qv_machine *m, call *c); /* performs the call, or queues it */
    qv_machine *(*batch_member)(const qv_members *members, size_t i);
} stage_kind;

typedef struct stage {
    const stage_kind *kind;
    host host;
    stage_options options;
    uint32_t history_limit; /* a ring after the chart's notes: see history.h */

    /* Told when the innermost state changes. Either is NULL for a disabled machine. */
    void (*moved)(qv_machine *m, const node *from, const node *to);

    double dt, saved_dt;
    micros tick; /* `dt`, as it is counted */
    uint32_t saved_updates;

    bool busy;
    calls queue;
    const qv_machine *running; /* whose callbacks these are */
    const state_part *part;
    const qv_type *event;
    const void *payload;

    uint64_t capped;
    qv_timing *timings;
} stage;

/* What update_many is handed a pointer into. */
typedef struct batch {
    qv_members members;
    stage *stage;
    uint32_t first_place; /* in a crowd */
} batch;

/* Checks the options, and allocates `size` zeroed bytes that begin with a stage. On failure it
 * reports, releases the user's pointer and gives NULL. */
void *qv__stage_create(const stage_kind *kind, stage_options options, uint32_t history,
                       size_t size);
void qv__stage_free(stage *s);

/* For a descriptor that could not be read. */
void qv__stage_refuse(const stage_kind *kind);

/* The outermost call on a stage opens it. Closing may run observers, which may free the stage. */
static inline void qv__stage_open(stage *s) {
    s->busy = true;
    s->host.status = QV_OK;
    if (s->host.world) qv_batch_begin(s->host.world);
}

static inline qv_status qv__stage_close(stage *s, bool ended) {
    qv_world *w = s->host.world;
    qv_status status = s->host.status;
    s->busy = false;
    if (ended) qv__stage_free(s);
    qv_status of_batch = w ? qv_batch_end(w) : QV_OK;
    return status != QV_OK ? status : of_batch;
}

/* These report what is wrong. */
qv_status qv__stage_no_such_state(const stage *s, const char *name);
qv_status qv__stage_check_dt(const stage *s, double dt);
qv_status qv__stage_check_send(const stage *s, const qv_type *event, const void *payload);

/* Stores the frame time, and says whether this is one of the updates that run. */
bool qv__stage_tick(stage *s, double dt);

static inline bool qv__stage_watched(const stage *s) {
    return s->timings || s->options.begin || s->options.end;
}

void qv__stage_run_batch(stage *s, const state_part *p, const node *leaf, void *data,
                         uint8_t *jumps, size_t count, uint32_t first_place);

/* Around the update of one state for `count` machines. */
uint64_t qv__stage_begin_timing(stage *s, const node *state);
void qv__stage_end_timing(stage *s, const node *state, uint64_t began, size_t count);
qv_timing qv__stage_timing(const stage *s, const char *state);

#endif
