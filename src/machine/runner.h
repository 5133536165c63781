/* A runner holds what machines need in order to run: the options, the frame time, the queued calls
 * and the timings. A single machine has its own runner, and a crowd's members share one. */
#ifndef QV_MACHINE_RUNNER_H
#define QV_MACHINE_RUNNER_H

#include <quiver/machine.h>

#include "executor/attempt.h"
#include "executor/tracer.h"
#include "machine/call_queue.h"

typedef struct runner_options {
    QV_MACHINE_OPTIONS_;
    const char *site;
} runner_options;

#define OPTIONS_OF(d)                                                                              \
    ((runner_options){(d)->chart, (d)->world, (d)->shared, (d)->every, (d)->disabled,              \
                      (d)->enable_resumes, (d)->enable_restarts, (d)->timed, (d)->begin, (d)->end, \
                      (d)->user, (d)->release, (d)->site})

struct runner;
struct held_call;

/* The start of each entry that a runner has in the change log; see logged_machines.h. */
typedef struct runner_entry {
    log_entry entry;
    struct runner *runner; /* NULL once it has gone */
    chain link;
} runner_entry;

/* What differs between a single machine and a crowd. */
typedef struct runner_kind {
    const char *name;
    qv_status (*ask)(qv_machine *m, machine_call *c); /* performs the call, or queues it */
    qv_machine *(*batch_member)(struct runner *r, uint32_t row);
    uint64_t (*id_of)(const qv_machine *m);        /* a member's; NULL for a single machine */
    micros (*uncounted_time)(const qv_machine *m); /* that its age lacks; NULL for a crowd */

    /* For one that has a world. The first gives false if the log is full. The second opens and
     * closes the runner, and the other two are called around each held call. */
    bool (*log)(qv_machine *m);
    void (*catch_up)(struct runner *r);
    qv_machine *(*begin_held)(struct runner *r, const struct held_call *held);
    void (*end_held)(qv_machine *m, const struct held_call *held);
} runner_kind;

typedef struct runner {
    const runner_kind *kind;
    machine_env env;
    runner_options options;
    uint32_t history_limit; /* the history follows the chart's part of the storage */

    /* Told of each move's first leaves, before its enters. Either is NULL if it is disabled. */
    void (*moved)(qv_machine *m, const chart_state *from, const chart_state *to,
                  const chart_state *domain);
    chain in_world;
    uint64_t key; /* see readers.h */

    double dt, saved_dt;
    micros tick;  /* `dt`, as it is counted */
    micros slack; /* the most of it that is carried from one delay to the next */
    uint64_t saved_updates;

    read_fn
        *callers_reads; /* what its callbacks read is no dependency of an effect that calls it */
    bool busy;
    bool is_traced; /* as it was opened */
    uint8_t lane;   /* of the callback that is running, if that is no part's */
    call_queue queue, raised;
    const struct microstep *microstep;
    const qv_machine *running; /* whose callbacks these are */
    const chart_part *part;
    const qv_type *event;
    const void *payload;

    uint32_t log_depth; /* as it was opened; 0 if the change log was closed */
    chain *entries;
    list held; /* oldest first */

    uint64_t capped;
    qv_timing *timings;
} runner;

/* What update_many is handed a pointer into. */
typedef struct member_batch {
    qv_members members;
    runner *runner;
    uint32_t first_row; /* in a crowd */
} member_batch;

/* Checks the options, and allocates `size` zeroed bytes that begin with a runner. On failure it
 * reports, releases the user's pointer and gives NULL. */
void *qv__runner_create(const runner_kind *kind, runner_options options, uint32_t history,
                        size_t size);
void qv__runner_free(runner *r);

/* The outermost call on a runner opens it. Closing may run observers, which may free the runner. */
static inline void qv__runner_open(runner *r) {
    r->busy = true;
    r->env.status = QV_OK;
    if (!r->env.world) return;
    qv_batch_begin(r->env.world);
    r->log_depth = qv__is_logging(r->env.world) ? qv__store(r->env.world)->log.depth : 0;
    r->is_traced = qv__is_traced(r->env.world);
    r->callers_reads = qv__follow_reads(r->env.world, NULL);
}

static inline qv_status qv__runner_close(runner *r, bool ended) {
    qv_world *w = r->env.world;
    qv_status status = r->env.status;
    r->busy = false;
    if (w) {
        qv__follow_reads(w, r->callers_reads);
        r->log_depth = 0;
    }
    if (ended) qv__runner_free(r);
    qv_status of_batch = w ? qv_batch_end(w) : QV_OK;
    return status != QV_OK ? status : of_batch;
}

/* These report what is wrong. */
const chart_state *qv__runner_find_state(const runner *r, const char *site, const char *name);
qv_status qv__runner_check_rate(const runner *r, double rate, qv_clock clock);
qv_status qv__runner_check_dt(const runner *r, double dt);
qv_status qv__runner_check_send(runner *r, const char *site, const qv_type *event,
                                const void *payload);

/* Stores the frame time, and says whether this is one of the updates that run. */
bool qv__runner_tick(runner *r, double dt);

static inline bool qv__runner_watched(const runner *r) {
    return r->timings || r->options.begin || r->options.end;
}

static inline uint32_t qv__lane_in_use(const runner *r) {
    return r->part ? r->part->lane : r->lane;
}

/* Around the update of one state for `count` machines. */
uint64_t qv__runner_begin_timing(runner *r, const chart_state *state);
void qv__runner_end_timing(runner *r, const chart_state *state, uint64_t began, size_t count);
qv_timing qv__runner_timing(const runner *r, const char *state);

#endif
