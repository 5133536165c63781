/* Taking one notice to its observers, in order. */
#ifndef QV_REACT_DELIVERY_H
#define QV_REACT_DELIVERY_H

#include "react/executor.h"
#include "react/guard.h"

enum { NOTICE_QUEUED, NOTICE_UNDER_WAY };

/* The step of a task that is a notice and nothing more. */
void qv__notice_step(qv_world *w, task *t);

/* If an older notice in the task's lane is unfinished, pulls it and gives true. */
static inline bool qv__give_way_in_lane(qv_world *w, task *t) {
    if (!(t->flags & TASK_IN_LANE)) return false;
    task *oldest =
        qv__oldest_in_lane(TABLE_AT(&t->subject->lanes, lane, qv__slot(t->notice.entity)));
    if (oldest != t) qv__pull(w, oldest);
    return oldest != t;
}

static inline void qv__add_cursor(task *t, trigger *first) {
    if (first) t->cursors[t->cursor_count++] = first;
}

static inline void qv__add_cursors(task *t, const subject *s) {
    if (!(s->heard & KIND_BIT(t->notice.kind))) return;
    const channel *c = &s->channels[t->notice.kind];
    if (t->notice.entity == t->notice.target) qv__add_cursor(t, c->any_entity);
    qv__add_cursor(t, qv__watching(c, qv__slot(t->notice.entity)));
}

void qv__witness_notice(qv_world *w, task *t);

/* Finds who listens for the notice as it now stands. */
static inline void qv__start_delivery(qv_world *w, task *t) {
    t->cursor_count = 0;
    t->last_heard_by = NULL;
    qv__add_cursors(t, t->subject);
    if (t->subject != &w->any) qv__add_cursors(t, &w->any);
    if (UNLIKELY(w->witness)) qv__witness_notice(w, t);
}

/* For a task that makes several notices in turn: the next, made now. */
static inline void qv__start_notice(qv_world *w, task *t, qv_notice_kind kind, subject *s,
                                    const void *before, const void *after) {
    t->subject = s;
    t->born = w->clock;
    t->notice.kind = kind;
    t->notice.type = s->type;
    t->notice.before = before;
    t->notice.after = after;
    qv__start_delivery(w, t);
}

/* Runs observers until one causes something. Gives true if none is left. */
bool qv__deliver(qv_world *w, task *t);

/* Gives true once every observer has run and everything they caused has finished. */
static inline bool qv__deliver_fully(qv_world *w, task *t) {
    return t->cursor_count == 0 || (qv__deliver(w, t) && !qv__interrupted(w, t));
}

/* Runs the observer, if the trigger lets the notice through. `via` is NULL for a run by hand. */
void qv__deliver_to(qv_world *w, task *t, observer *o, const trigger *via);

#endif
