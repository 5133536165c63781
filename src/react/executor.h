/* Running a tree to its end. */
#ifndef QV_REACT_EXECUTOR_H
#define QV_REACT_EXECUTOR_H

#include "react/agenda.h"
#include "react/call.h"

void qv__see_to_loose_ends(qv_world *w);

/* After an observer, a step, a tier's work or a batch: its edits end, its waiting writes go out of
 * sight, and what is queued next goes on top of what it queued. */
static inline void qv__end_callback(qv_world *w) {
    bool observer_ends = w->running && w->running->flags & (OBSERVER_ONCE | OBSERVER_ENDED);
    if (UNLIKELY(w->edits || w->waiting || w->batches || observer_ends)) qv__see_to_loose_ends(w);
    w->running = NULL;
    w->floor = NULL;
    w->origin = w->inherited_origin;
    w->stirred = false;
}

qv_status qv__resume_at_root(qv_world *w, trigger *next, uint32_t ran);

/* A root call's notice, when one list of triggers hears it. While the observers are plain ones
 * and cause nothing, the agenda is not needed. */
static ALWAYS_INLINE qv_status qv__deliver_at_root(qv_world *w, subject *s, qv_notice_kind kind,
                                                   qv_entity e, trigger *next) {
    task *t = &w->root;
    t->subject = s;
    t->notice.kind = kind;
    t->notice.entity = e;
    t->notice.target = e;
    t->notice.type = s->type;
    t->notice.after = w->root_after;
    t->notice.before = kind == QV_CHANGE ? w->root_before : NULL;
    w->depth = 1;

    uint32_t ran = 0;
    do {
        observer *o = next->observer;
        if (UNLIKELY(o->flags || ran == w->fuel)) return qv__resume_at_root(w, next, ran);
        next = next->next;
        ran++;
        if (e != QV_NONE) w->lone = next ? t : NULL;
        w->running = o;
        o->run(w, &t->notice, o->user);
        if (UNLIKELY(w->stirred)) return qv__resume_at_root(w, next, ran);
    } while (next);

    w->running = NULL;
    w->depth = 0;
    return QV_OK;
}

#endif
