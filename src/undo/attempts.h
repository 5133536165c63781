/* Opening an attempt, and keeping or dropping it. executor/attempt.h says what one is.
 *
 *     qv__open_attempt(w, &a, ...);   the caller makes its changes
 *     qv__end_own_changes(w, &a);
 *     qv__run_rules(w, &a);           for a trial
 *     qv__close_attempt(w, &a, keep);
 */
#ifndef QV_UNDO_ATTEMPTS_H
#define QV_UNDO_ATTEMPTS_H

#include "executor/call_frame.h"
#include "executor/tracer.h"
#include "internal_trial.h"
#include "part_numbers.h"
#include "world/gate.h"
#include "world/requests.h"

typedef struct open_attempt {
    attempt attempt;
    log_mark since;
    trace_span span;
    bool is_preview, is_recorded;
    bool was_for_preview, was_regrouping_due;
    uint32_t look_depth; /* while its look runs */

    /* Of the caller's own changes. */
    nested_scope scope;
    outside_scope outside;
    const log_entry *last_own_entry;
    const log_entry *last_sent; /* qv_sent_at goes on from after this, which has this index */
    size_t last_sent_index;

    request_mark requests; /* for a block */
    outer_tree tree;       /* for the rest */
    outer_gate gate;

    /* It may be NULL. It runs when the log has been sealed, before any late listener. */
    void (*before_keeping)(qv_world *w, struct open_attempt *self);
} open_attempt;

static inline open_attempt *qv__innermost(const qv_world *w) {
    return (open_attempt *)qv__attempt(w);
}

/* Inside a call, which for all but a block must be at rest. This gives why there can be none. */
qv_status qv__check_attempt(qv_world *w, attempt_kind kind, const char *call);

/* `is_preview` and `is_recorded` must be filled in. */
void qv__open_attempt(qv_world *w, open_attempt *a, attempt_kind kind, label name);
void qv__end_own_changes(qv_world *w, open_attempt *a);
void qv__run_rules(qv_world *w, open_attempt *a);

/* The attempt is dropped if it has failed or is a preview, and otherwise kept. For all but a block,
 * the caller must then call qv__come_to_rest. Each gives the outcome's status. */
qv_status qv__close_attempt(qv_world *w, open_attempt *a);
qv_status qv__come_to_rest(qv_world *w, open_attempt *a, unsigned end_tier);

/* Frees what kept blocks have left in the log. No task may be under way. */
void qv__flush_log(qv_world *w);

/* queue.c: the tier that does so, and runs what has been queued. */
bool qv__run_queued_trial(qv_world *w);

#endif
