/* The start of each item for something that is to have an owner again. */
#ifndef QV_UNDO_TIE_ITEM_H
#define QV_UNDO_TIE_ITEM_H

#include <quiver/image.h>

#include "store/matcher.h"
#include "undo/step.h"

typedef struct tie_item {
    step_item item;
    qv_owner owner; /* it owns the patterns */
} tie_item;

typedef struct clock_item {
    tie_item tie;
    qv_fact fact;
    uint64_t serial;
    char name[];
} clock_item;

static inline qv_status qv__unless_owner_is_gone(qv_status status) {
    return status == QV_GONE || status == QV_ABSENT || status == QV_STALE ? QV_OK : status;
}

/* NULL is an item for which there was no memory. */
static inline qv_status qv__keep_owner(qv_world *w, tie_item *item, const qv_owner *owner) {
    if (!item) return QV_NO_MEMORY;
    item->owner = *owner;
    if (!owner->patterns) return QV_OK;
    item->owner.patterns = qv__matcher_copy(owner->patterns, qv__allocator(w));
    return item->owner.patterns ? QV_OK : QV_NO_MEMORY;
}

static inline void qv__destroy_tie_item(qv_world *w, step_item *item) {
    qv__free(qv__allocator(w), ((tie_item *)item)->owner.patterns);
}

/* saved_timers.c and saved_clocks.c. Each adds the item that takes back what the step has done to
 * one: made it, changed it or ended it. The first asks whether the step covers one whose owner is
 * still there. */
struct timer;
struct loop_clock;
struct logged_deadline;

bool qv__step_covers_timer(qv_world *w, step_draft *draft, const struct timer *t);
qv_status qv__save_new_timer(qv_world *w, step_draft *draft, const struct timer *t);
qv_status qv__save_changed_timer(qv_world *w, step_draft *draft, const struct logged_deadline *was);
qv_status qv__save_ended_timer(qv_world *w, step_draft *draft, const struct timer *t,
                               const qv_owner *owner);

bool qv__step_covers_clock(qv_world *w, step_draft *draft, const struct loop_clock *c);
qv_status qv__save_new_clock(qv_world *w, step_draft *draft, const struct loop_clock *c);
qv_status qv__save_changed_clock(qv_world *w, step_draft *draft, const struct logged_deadline *was);
qv_status qv__save_ended_clock(qv_world *w, step_draft *draft, const struct loop_clock *c,
                               const qv_owner *owner);

#endif
