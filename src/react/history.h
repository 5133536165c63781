/* The history rule. Unfinished tasks queue up by entity and by (entity, subject); one that must not
 * overtake the oldest pulls that to the top of the agenda.
 *
 * The task that runs next, on an entity with no others, is the world's `lone` task instead. It
 * joins the queues only if something else is queued while it is unfinished. */
#ifndef QV_REACT_HISTORY_H
#define QV_REACT_HISTORY_H

#include "react/world.h"

bool qv__borrow_page(qv_world *w, table *t, uint32_t slot);

/* Makes sure of an activity or a lane, until the tree ends. */
static inline bool qv__borrow(qv_world *w, table *t, uint32_t slot) {
    return LIKELY(qv__table_has(t, slot)) || qv__borrow_page(w, t, slot);
}

/* At rest, takes back the pages if there are many. */
void qv__history_shrink(qv_world *w);

/* After this, the task can join without failing. */
bool qv__history_reserve(qv_world *w, const task *t);
void qv__history_join(qv_world *w, task *t);
bool qv__history_admit_lone(qv_world *w);
void qv__history_unlink(qv_world *w, task *t);

static inline void qv__history_leave(qv_world *w, task *t) {
    if (w->lone == t) w->lone = NULL;
    if (t->flags & TASK_IN_HISTORY) qv__history_unlink(w, t);
}

static inline task *qv__oldest_in_lane(const lane *l) {
    return l && l->history ? CONTAINER_OF(l->history, task, in_lane) : NULL;
}

static inline task *qv__newest_in_lane(const lane *l) {
    return l && l->history ? CONTAINER_OF(l->history->prev, task, in_lane) : NULL;
}

/* The removal of this component that has begun, if any. */
static inline task *qv__leaving(const lane *l) {
    task *oldest = qv__oldest_in_lane(l);
    return oldest && oldest->flags & TASK_REMOVAL ? oldest : NULL;
}

static inline task *qv__oldest_about(qv_world *w, uint32_t slot) {
    if (!qv__flagged(qv__entities(w), slot, ENTITY_BUSY)) return NULL;
    return CONTAINER_OF(TABLE_AT(&w->activities, activity, slot)->history, task, in_history);
}

/* Whether nothing unfinished or waiting is about this writable entity. */
static inline bool qv__is_idle(qv_world *w, qv_entity e) {
    return qv__entity_lacks(qv__entities(w), e, ENTITY_UNWRITABLE | ENTITY_BUSY) && !w->waiting &&
           !(w->lone && w->lone->notice.entity == e);
}

#endif
