/* A recorder is a world's ring buffer of the latest things that happened. Small values are kept
 * as bytes, and are turned into text only when a trace is taken.
 *
 * A *subject* is what one can ask why of: a value, a link, a signal or a machine's region. The
 * recorder knows the latest record of each. Before the ring forgets one of those, a death or a
 * problem, it is copied to the *archive* with its nearest causes. */
#ifndef QV_TRACE_RECORDER_H
#define QV_TRACE_RECORDER_H

#include "base/sparse_table.h"
#include "executor/error_report.h"
#include "executor/tracer.h"
#include "internal_debug.h"
#include "part_numbers.h"

enum {
    LONGEST_KEPT_VALUE = 1000,
    LONGEST_KEPT_CHAIN = 32,
    MOST_TALLIES = 256,
    RUN_KINDS = TRACED_KINDS - TRACED_OBSERVER,
};

typedef enum storage { KEPT_NOWHERE, KEPT_IN_RECORD, KEPT_AS_BYTES, KEPT_AS_TEXT } storage;

typedef struct trace_record {
    uint64_t cause, tree;
    qv_entity entity;
    uint64_t target; /* set only for a link, a signal or a move */
    uint64_t start;  /* in ticks */

    /* The values before and after, or their places in the heap; or a run's ticks in the first. */
    uint64_t values[2];
    uint32_t type, callback;
    uint16_t sizes[2];
    uint8_t storage[2];
    uint8_t kind;
    bool is_dropped;
} trace_record;

/* callback_table.c */
typedef struct run_costs {
    uint64_t runs, total, longest; /* in ticks */
} run_costs;

typedef struct known_callback {
    label label;
    run_costs costs[RUN_KINDS];
} known_callback;

typedef struct callback_table {
    allocator allocator;
    known_callback *known; /* the first has no name, and stands for any that did not fit */
    uint32_t count, capacity;
    map by_label;
    const char *latest_site; /* of the latest callback that had no name of its own */
    uint32_t latest;
} callback_table;

uint32_t qv__find_callback(callback_table *c, label l);

/* For a site whose text need not last. */
uint32_t qv__find_place(callback_table *c, const char *site);

static inline uint32_t qv__callback_index(callback_table *c, label l) {
    return !l.name && l.site == c->latest_site ? c->latest : qv__find_callback(c, l);
}

static inline label qv__callback_label(const callback_table *c, uint32_t callback) {
    return callback && callback <= c->count ? c->known[callback].label : (label){0};
}

void qv__clear_callbacks(callback_table *c);

/* For when a library goes, as the next may have other sites at the same addresses. */
void qv__forget_sites(callback_table *c);

/* With no `other`, its latest record is in a table by type and slot. Otherwise it is in a map. */
typedef struct subject {
    uint32_t type, slot;
    uint64_t other;
} subject;

/* What a write in a trial has replaced as its subject's latest. */
typedef struct replaced_cause {
    subject subject;
    uint64_t by, was;
} replaced_cause;

typedef struct death_ring {
    uint64_t *ids; /* 0 where there is none */
    uint32_t next;
} death_ring;

/* latest.c */
typedef struct latest_causes {
    table *by_type;
    uint32_t type_count;
    map others;
    replaced_cause *replaced; /* by the latest outermost trial, oldest first */
    uint32_t replaced_count, replaced_capacity;

    death_ring deaths[2]; /* by whether they had names, so that bullets do not push out a boss */
    uint32_t death_capacity;
    map named_dead; /* to their records */

    tally tallies[TALLY_KINDS][MOST_TALLIES];
    uint32_t tally_counts[TALLY_KINDS];
} latest_causes;

typedef struct archived_record {
    trace_record record; /* its large values' places are in `bytes` */
    uint64_t id;
    uint32_t subjects_type; /* the record's own may be an old version's */
    uint8_t reach;          /* during a collection: how much of its chain is wanted */
} archived_record;

/* archive.c */
typedef struct archive {
    archived_record *records; /* by id */
    uint32_t count, capacity, count_kept;
    char *bytes;
    uint32_t byte_count, byte_capacity;
    uint64_t end;                 /* all that is wanted below this id is here */
    uint64_t swept_at, heap_then; /* the latest sweep */
} archive;

/* A record's marks say why it is wanted. */
enum { IS_LATEST = 0x80, IS_HELD = 0x40 };

typedef struct recorder {
    part part;
    trace_record *records;
    uint8_t *marks; /* one for each, and then as many again for a sweep's use */
    uint64_t mask;
    uint32_t capacity;
    uint64_t first, next, next_sweep; /* ids */

    /* A ring too, so the largest values may be forgotten before their records are. */
    char *heap;
    uint64_t heap_size, heap_used;

    allocator allocator; /* which no script's limit counts */
    callback_table callbacks;
    map reasons;
    chain *followers;
    uint64_t latest_tree, first_of_tree, latest_tick, first_tick, first_nanosecond;
    archive archive;
    latest_causes latest;

    /* For QUIVER_TRACE: see environment_variable.c. */
    char *path;
    qv_world *world;
    chain in_unsaved;
    uint64_t next_at_crash;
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

/* Whether the id is of a record in the ring that no sweep has yet judged. */
static inline bool qv__is_unswept(const recorder *r, uint64_t id) {
    return id - r->archive.end < r->next - r->archive.end;
}

static inline void qv__hold_record(recorder *r, uint64_t id) {
    if (qv__is_unswept(r, id)) r->marks[id & r->mask] |= IS_HELD;
}

double qv__nanoseconds_per_tick(const recorder *r);

/* archive.c */

/* A record wherever it is. A value is NULL if it has none, or that is forgotten. */
typedef struct found_record {
    trace_record *record; /* NULL if it is forgotten */
    const void *values[2];
} found_record;

found_record qv__find_record(const recorder *r, uint64_t id);

/* Archives what is wanted of the records from before the last sweep. */
void qv__sweep_ring(qv_world *w);

/* Frees what is no longer wanted. A sweep does so whenever the archive has doubled. */
void qv__collect_archive(qv_world *w);

/* Lets the trace show the values that it has recorded as they were, before their type changed. */
void qv__keep_traced_version(qv_world *w, const type_record *of, const type_record *old);

/* latest.c */

/* 0 if there is none. */
uint64_t qv__latest_of(const recorder *r, subject s);

/* For the record that has just been added, whose `target` is set. */
void qv__note_record(qv_world *w, const trace_record *e, uint64_t id, const char *text);
void qv__note_write_slowly(qv_world *w, subject s, uint64_t id);
void qv__note_shared_write(qv_world *w, subject s, uint64_t id); /* for a quiet query's row */
void qv__note_trial_end(recorder *r, const trace_record *e, uint64_t id);

static ALWAYS_INLINE void qv__unmark_latest(recorder *r, uint64_t id) {
    if (id >= r->archive.end) r->marks[id & r->mask] &= (uint8_t)~IS_LATEST;
}

static ALWAYS_INLINE void qv__replace_latest(recorder *r, uint64_t *latest, uint64_t id) {
    qv__unmark_latest(r, *latest);
    r->marks[id & r->mask] = IS_LATEST;
    *latest = id;
}

/* Goes through the values of the types that quiet queries have edited. Start it zeroed. */
bool qv__next_quiet_subject(qv_world *w, subject *s);

/* Takes back what the records from that id on made latest. */
void qv__drop_latest(recorder *r, uint64_t first);

/* Whether it is the latest of a subject that still exists. One that has gone is forgotten. */
bool qv__is_still_latest(qv_world *w, const archived_record *a);

/* The record of its death, or 0. */
uint64_t qv__death_of(const recorder *r, qv_entity e);

void qv__clear_latest(recorder *r);

static inline subject qv__signal_subject(uint64_t id) {
    return (subject){.other = (uint64_t)(uint32_t)id + 1};
}

/* take_entries.c */

/* Some ids, in any order, which are to become a trace. Start it with only a world. */
typedef struct id_picks {
    qv_world *world;
    uint64_t *ids;
    uint32_t count, capacity;
    bool has_failed;
} id_picks;

/* Adds a record and up to that many causes, which with `in_its_tree` must not be of another. */
void qv__pick_chain(id_picks *p, uint64_t id, uint32_t causes, bool in_its_tree);

/* Frees the picks. */
qv_trace *qv__take_picks(id_picks *p);

/* The archive and the ring together. It takes no other memory than the allocator's. */
qv_trace *qv__take_everything(qv_world *w, const allocator *a, bool is_at_rest);

const char *qv__traced_kind_name(unsigned kind);

/* A recorded value as the trace shows it. */
const char *qv__recorded_text(qv_world *w, message *m, const found_record *found, int which);

/* why.c */

/* The record that gave a component or a link its value, or 0. */
uint64_t qv__latest_write(qv_world *w, const type_record *of, qv_entity e, qv_entity target);
qv_trace *qv__take_why_of_value(qv_world *w, const qv_type *type, qv_entity e, qv_entity target);

/* Prints and destroys an answer; or says that there is no record of `what`. */
qv_status qv__print_why(qv_world *w, qv_trace *causes, const char *what, FILE *out);

/* value_text.c */
/* Such as `{hp: 30, title: "chief"}`. It stops, with an ellipsis, after a few hundred bytes. Given
 * the `other` value of a change, one that would be cut shows only what differs. */
void qv__add_value_text(qv_world *w, message *m, const type_record *r, const void *value,
                        const void *other);

/* Its name, even if it has died. */
void qv__add_traced_entity(qv_world *w, message *m, qv_entity e);

/* environment_variable.c */
/* Starts a recorder if the environment asks for one. */
void qv__trace_from_environment(qv_world *w);

#endif
