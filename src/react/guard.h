/* The limits that stop a tree from running for ever, and the reports that name the cause. */
#ifndef QV_REACT_GUARD_H
#define QV_REACT_GUARD_H

#include "react/registry.h"

void qv__guard_init(qv_world *w, const qv_world_desc *desc);
void qv__guard_reset(qv_world *w);

/* No more callbacks run in this tree. */
void qv__guard_exhaust(qv_world *w);

/* The same, when the guard cannot get the memory that it needs to do its job. */
void qv__guard_give_up(qv_world *w, qv_status why);

bool qv__refuel(qv_world *w, label next);

/* Counts a callback that is about to run. Gives false past the limit, or in a doomed world. */
static inline bool qv__spend(qv_world *w, label next) {
    if (UNLIKELY(w->fuel == 0)) return qv__refuel(w, next);
    w->fuel--;
    w->stirred = true;
    return true;
}

/* This tree's count for a key. Gives NULL, and ends the tree's callbacks, if there is no memory. */
uint64_t *qv__tally(qv_world *w, const void *key, uint64_t number);

bool qv__check_family(qv_world *w, const task *t, observer *o, reaction *newest);
void qv__leave_family(qv_world *w, reaction *r);
bool qv__is_muted(qv_world *w, observer *o, qv_entity e);

/* A family is no larger than the open reactions of its observer, or those on its entity. */
static inline bool qv__family_has_room(qv_world *w, const task *t, observer *o) {
    if (LIKELY(o->open < w->guard.family_limit)) return true;
    const activity *about = TABLE_FIND(&w->activities, activity, qv__slot(t->notice.entity));
    if (!about || !about->open || about->open->on_entity < w->guard.family_limit) return true;
    return qv__check_family(w, t, o, about->open);
}

static inline culprit qv__culprit_of(const reaction *r) {
    return (culprit){qv__observer_label(r->observer), r->subject->name, r->entity};
}

/* The observer that is running, for a later tier to remember who asked for its work. */
culprit qv__culprit(const qv_world *w);

/* Counts one more of a later tier's repeats, such as "transitions of" "Phase" on an entity.
 * Past the limit it gives false, and reports the cycle of those who asked. */
bool qv__may_repeat(qv_world *w, const void *key, qv_entity e, const char *what, const char *name,
                    culprit asked_by);

#endif
