/* A *call* here is one of the public calls of trial.h and undo.h. It runs at once if the world is
 * at rest, and otherwise waits in the world's queue. */
#ifndef QV_UNDO_TRIAL_H
#define QV_UNDO_TRIAL_H

#include <quiver/undo.h>

#include "undo/attempts.h"

typedef struct trial_call trial_call;

typedef struct call_kind {
    const char *name;  /* of the public call */
    const char *input; /* what a trace and a journal call it */
    bool is_preview;
    bool needs_done;  /* to be queued */
    bool is_of_stack; /* so it cannot run in a look */

    /* At rest, inside a call. It fills in the outcome, unless it fails before it has begun. */
    qv_status (*run)(qv_world *w, const trial_call *call, qv_outcome *outcome);
} call_kind;

struct trial_call {
    const call_kind *kind;
    qv_trial_desc desc;
    qv_undo_stack stack;
};

typedef struct undo_part {
    part part;

    /* queue.c */
    list queue;
    uint32_t generation;  /* of the queued call that ran last */
    uint32_t descendants; /* how many calls those have asked for */
    bool is_running_queue, is_in_done;

    /* undo_stack.c */
    slab stacks;
    list stacks_by_age;

    /* saved_timers.c: the handles of those that an undo has started again, by their order */
    map restarted;
    uint32_t restarted_kept;
} undo_part;

static inline undo_part *qv__undo_part(const qv_world *w) {
    return (undo_part *)qv__part(w, PART_UNDO);
}

/* queue.c */

/* Gives NULL if there is no memory. */
undo_part *qv__ensure_undo_part(qv_world *w);

/* The whole of a public call. */
qv_status qv__run_or_queue(qv_world *w, const call_kind *kind, const qv_trial_desc *desc,
                           qv_undo_stack stack);

/* The tiers that a call runs before it returns. */
static inline unsigned qv__last_tier(const qv_world *w) {
    return qv__undo_part(w) && qv__undo_part(w)->is_running_queue ? TIER_TRIALS : TIER_COUNT;
}

/* trial.c */

/* The two halves of a trial, around its own function. The first has the journal record it, as the
 * `number`th undo stack's if that is not 0. The second leaves it to be closed. */
qv_status qv__begin_trial(qv_world *w, open_attempt *a, const trial_call *call, uint64_t number);
void qv__finish_trial(qv_world *w, open_attempt *a, const qv_trial_desc *desc);

/* The same for a block. The second closes it. */
qv_status qv__begin_block(qv_world *w, open_attempt *a, const char *site);
qv_status qv__finish_block(qv_world *w, open_attempt *a);

void qv__copy_outcome(qv_outcome *to, const qv_outcome *from);
void qv__describe_failure(qv_outcome *outcome, qv_status status);

extern const call_kind qv__try_call, qv__step_call;

/* undo_stack.c */

/* As the two halves of a trial. The second closes it and comes to rest. */
qv_status qv__begin_step(qv_world *w, open_attempt *a, const trial_call *call, uint64_t *began);
qv_status qv__finish_step(qv_world *w, open_attempt *a, const trial_call *call, uint64_t began);

/* A zero handle if there is none. Input numbers the stacks that a replay has from 1, by age. */
qv_undo_stack qv__stack_of_input(qv_world *w, uint64_t number);

#endif
