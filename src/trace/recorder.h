/* A recorder is a world's ring buffer of the latest things that happened. Small values are kept
 * as bytes, and are turned into text only when a trace is taken. */
#ifndef QV_TRACE_RECORDER_H
#define QV_TRACE_RECORDER_H

#include "executor/error_report.h"
#include "executor/tracer.h"
#include "part_numbers.h"

enum { LONGEST_KEPT_VALUE = 1000 };

typedef enum storage { KEPT_NOWHERE, KEPT_IN_RECORD, KEPT_AS_BYTES, KEPT_AS_TEXT } storage;

typedef struct trace_record {
    uint64_t cause, tree;
    qv_entity entity, target; /* the second is set only for a link */
    uint64_t start;           /* in ticks */

    /* The values before and after, or their places in the heap; or a run's ticks in the first. */
    uint64_t values[2];
    uint32_t type, callback;
    uint16_t sizes[2];
    uint8_t storage[2];
    uint8_t kind;
    bool is_dropped;
} trace_record;

/* callback_table.c */
typedef struct callback_table {
    label *labels; /* the first has no name, and stands for any that did not fit */
    uint32_t count, capacity;
    map by_label;
    const char *latest_site; /* of the latest callback that had no name of its own */
    uint32_t latest;
} callback_table;

uint32_t qv__find_callback(callback_table *c, const allocator *a, label l);

static inline uint32_t qv__callback_index(callback_table *c, const allocator *a, label l) {
    return !l.name && l.site == c->latest_site ? c->latest : qv__find_callback(c, a, l);
}

static inline label qv__callback_label(const callback_table *c, uint32_t callback) {
    return callback ? c->labels[callback] : (label){0};
}

void qv__clear_callbacks(callback_table *c, const allocator *a);

/* For when a library goes, as the next may have other sites at the same addresses. */
void qv__forget_sites(callback_table *c, const allocator *a);

typedef struct recorder {
    part part;
    trace_record *records;
    uint64_t mask;
    uint32_t capacity;
    uint64_t first, next; /* ids */

    /* A ring too, so the largest values may be forgotten before their records are. */
    char *heap;
    uint64_t heap_size, heap_used;

    callback_table callbacks;
    map reasons;
    map deaths; /* while a trace is being taken, the QV_DYING record of each named entity */
    uint64_t latest_tree, latest_tick, first_tick, first_nanosecond;

    /* For QUIVER_TRACE: see environment_variable.c. */
    char *path;
    qv_world *world;
    chain in_unsaved;
} recorder;

static inline recorder *qv__recorder(const qv_world *w) {
    return (recorder *)qv__part(w, PART_TRACE);
}

static inline uint64_t qv__oldest_id(const recorder *r) {
    return r->next - r->first > r->capacity ? r->next - r->capacity : r->first;
}

static inline trace_record *qv__record(const recorder *r, uint64_t id) {
    return &r->records[id & r->mask];
}

/* A record's value before (0) or after (1), or NULL if it has none or that is forgotten. */
static inline const void *qv__recorded_value(const recorder *r, const trace_record *e, int which) {
    if (e->storage[which] == KEPT_NOWHERE) return NULL;
    if (e->storage[which] == KEPT_IN_RECORD) return &e->values[which];
    bool overwritten = r->heap_used - e->values[which] > r->heap_size;
    return overwritten ? NULL : r->heap + e->values[which] % r->heap_size;
}

double qv__nanoseconds_per_tick(const recorder *r);

/* value_text.c */
/* Such as `{hp: 30, title: "chief"}`. It stops, with an ellipsis, after a few hundred bytes. */
void qv__add_value_text(qv_world *w, message *m, const qv_type *type, const void *value);

/* Its name, even if it has died. */
void qv__add_traced_entity(qv_world *w, message *m, qv_entity e);

/* environment_variable.c */
/* Starts a recorder if the environment asks for one. */
void qv__trace_from_environment(qv_world *w);

#endif
