/* An *attempt* is an atomic block, a trial or an undo that is under way. The change log is open
 * during one, and attempts nest. This is what the executor knows of them; src/undo runs them. */
#ifndef QV_EXECUTOR_ATTEMPT_H
#define QV_EXECUTOR_ATTEMPT_H

#include <quiver/trial.h>

#include "executor/executor.h"
#include "store/logged_changes.h"

typedef enum attempt_kind { AS_BLOCK, AS_TRIAL, AS_UNDO } attempt_kind;

typedef struct attempt {
    struct attempt *outer;
    attempt_kind kind;
    bool is_in_trial;    /* it is one, or is inside one */
    uint32_t send_depth; /* events that are sent this deep can be asked about; 0 for none */
    uint64_t veto_cause; /* the tracer's id */
    qv_outcome outcome;
} attempt;

/* The innermost, or NULL. */
static inline attempt *qv__attempt(const qv_world *w) { return qv__executor(w)->attempt; }

/* Whether a change must first be logged. It is false while changes are being taken back. */
static ALWAYS_INLINE bool qv__is_logging(const qv_world *w) {
    return UNLIKELY(qv__store(w)->log.is_open);
}

/* Whether changes are being taken back. The store's listener still hears of each. */
static inline bool qv__is_undoing(const qv_world *w) { return qv__store(w)->log.is_undoing; }

/* Whether whatever faces outward must wait. */
static inline bool qv__is_in_trial(const qv_world *w) {
    return UNLIKELY(qv__attempt(w)) && qv__attempt(w)->is_in_trial;
}

static inline bool qv__is_attempting(const qv_world *w, attempt_kind kind) {
    return qv__is_logging(w) && qv__attempt(w)->kind == kind;
}

static inline bool qv__is_vetoed(const qv_world *w) {
    return UNLIKELY(qv__attempt(w)) && qv__attempt(w)->outcome.status;
}

/* Makes this the innermost, which may be NULL, and opens the log or closes it. */
void qv__set_attempt(qv_world *w, attempt *a, bool logs);

/* Fails the innermost attempt, unless it has failed already. `reason` may be NULL. */
void qv__fail_attempt(qv_world *w, qv_status status, const char *reason);

/* Says that a routine would have started, woken or been cancelled. */
void qv__note_held_routine(qv_world *w);

/* Adds an entry of type T, which begins with a log_entry, and fills in only that start. If it gives
 * NULL, the attempt has failed, and the change must not be made. */
#define LOG_ENTRY(w, T, kind) ((T *)qv__log_entry(w, kind, sizeof(T)))

static ALWAYS_INLINE void *qv__log_entry(qv_world *w, const log_kind *kind, size_t size) {
    void *entry = qv__store_log(qv__store(w), kind, size);
    if (UNLIKELY(!entry)) qv__fail_attempt(w, QV_NO_MEMORY, NULL);
    return entry;
}

/* Each logs a thing as it is now, and gives false if it cannot. With the log closed, they do
 * nothing and give true. The bytes must stay where they are, and the map must not be trimmed. */
bool qv__log_bytes_slowly(qv_world *w, void *bytes, size_t size);
bool qv__log_map_entry(qv_world *w, map *m, map_key key);

#define LOG_BYTES(w, object)                                                                       \
    (!qv__is_logging(w) || qv__log_bytes_slowly(w, &(object), sizeof(object)))

/* What a trial sets aside of its caller's tree, which must be at rest. */
typedef struct outer_tree {
    uint32_t depth, batches, pending, site_depth;
    int32_t countdown;
    uint8_t maker;
    bool exhausted;
    qv_status status;
    uint64_t budget, origin, reason;
    const char *site;
    read_fn *on_read;
    void *read_context;
    const callback_run *acting;
} outer_tree;

/* Between these, the caller is as a root call with limits of its own. It runs its tree with
 * qv__run_tiers, which does only the tiers below `end`. */
void qv__begin_inner_tree(qv_world *w, outer_tree *outer);
void qv__run_tiers(qv_world *w, unsigned end);
void qv__end_inner_tree(qv_world *w, const outer_tree *outer);

/* Starts the limits afresh in such a tree, and gives the first failure since they last started. */
qv_status qv__restart_inner_tree(qv_world *w);

/* A place among the tasks that the running callback has queued. */
static inline task **qv__queue_position(const qv_world *w) { return qv__executor(w)->queued_end; }

/* Takes off the tasks that were queued after it, and gives them in a list that ends with NULL. */
task *qv__take_queued_since(qv_world *w, task **place);

#endif
