/* A root call's notice is delivered in place. While its observers are plain ones and cause
 * nothing, the agenda is not needed. */
#ifndef QV_REACT_ROOT_H
#define QV_REACT_ROOT_H

#include "react/registry.h"
#include "react/witness.h"

/* The caller sets the values. */
static ALWAYS_INLINE void qv__aim(task *t, subject *s, qv_notice_kind kind, qv_entity e) {
    t->subject = s;
    t->notice.kind = kind;
    t->notice.entity = e;
    t->notice.target = e;
    t->notice.type = s->type;
}

typedef enum in_place_mode { PLAINLY, WITNESSED, AS_REMOVAL } in_place_mode;

/* Gives the triggers that are left when an observer stirs, or needs the executor's checks. */
static ALWAYS_INLINE trigger *qv__run_in_place(qv_world *w, trigger *next, uint32_t *fuel,
                                               in_place_mode mode) {
    if (mode == WITNESSED && w->witness) w->witness->see_notice(w, &w->root);
    w->lone = &w->root;
    do {
        observer *o = next->observer;
        if (UNLIKELY(o->flags || *fuel == 0)) break;
        --*fuel;
        next = next->next;

        /* A notice that is with its last observer can hold nothing up. */
        if (!next && mode != AS_REMOVAL) w->lone = NULL;
        w->running = o;
        if (mode == WITNESSED && w->witness) {
            w->witness->run_observer(w, &w->root, o, true);
        } else {
            o->run(w, &w->root.notice, o->user);
        }
    } while (next && LIKELY(!w->stirred));
    return next;
}

static ALWAYS_INLINE qv_status qv__come_to_rest(qv_world *w) {
    w->running = NULL;
    w->depth = 0;
    return QV_OK;
}

/* Puts the root task on the agenda, with `rest` yet to hear it, and runs the tree. */
qv_status qv__resume_at_root(qv_world *w, trigger *rest, uint32_t fuel, step_fn *run);

qv_status qv__deliver_in_place(qv_world *w, trigger *first);
qv_status qv__carry_on(qv_world *w, trigger *rest, uint32_t fuel);

static ALWAYS_INLINE void qv__begin_at_root(qv_world *w, subject *s, qv_notice_kind kind,
                                            qv_entity e) {
    qv__aim(&w->root, s, kind, e);
    w->root.notice.before = kind == QV_CHANGE ? w->values[0].before : NULL;
    w->root.notice.after = w->values[0].after;
    w->depth = 1;
}

static ALWAYS_INLINE qv_status qv__run_only_observer(qv_world *w, observer *o, callee c) {
    w->running = o;
    c.run(w, &w->root.notice, c.user);
    return UNLIKELY(w->stirred) ? qv__carry_on(w, NULL, w->guard.first_fuel - 1)
                                : qv__come_to_rest(w);
}

/* The whole of a root call whose notice one list of triggers hears. */
static ALWAYS_INLINE qv_status qv__deliver_at_root(qv_world *w, subject *s, qv_notice_kind kind,
                                                   qv_entity e, trigger *first) {
    qv__begin_at_root(w, s, kind, e);
    observer *o = first->observer;
    if ((uintptr_t)first->next | (uintptr_t)w->witness | o->flags)
        return qv__deliver_in_place(w, first);
    return qv__run_only_observer(w, o, (callee){o->run, o->user});
}

#endif
