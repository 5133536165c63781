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

static ALWAYS_INLINE void qv__show_values(task *t, const small_values *values) {
    t->notice.before = t->notice.kind == QV_CHANGE ? values->before : NULL;
    t->notice.after = values->after;
}

typedef enum in_place_mode { PLAINLY, WITNESSED, AS_REMOVAL } in_place_mode;

/* Gives false, and runs nothing, if the observer needs the executor's checks. */
static ALWAYS_INLINE bool qv__try_in_place(qv_world *w, observer *o, uint32_t *fuel,
                                           in_place_mode mode) {
    if (UNLIKELY(o->flags || *fuel == 0)) {
        w->running = NULL;
        w->lone = &w->root;
        return false;
    }
    --*fuel;
    w->running = o;
    if (mode == WITNESSED && w->witness) {
        w->witness->run_observer(w, &w->root, o, true);
    } else {
        o->run(w, &w->root.notice, o->user);
    }
    return true;
}

/* Gives the triggers that are left when an observer stirs, or needs the executor's checks. */
static ALWAYS_INLINE trigger *qv__run_in_place(qv_world *w, trigger *t, uint32_t *fuel,
                                               in_place_mode mode) {
    if (mode == WITNESSED && w->witness) w->witness->see_notice(w, &w->root);
    if (t->next) w->lone = &w->root;
    for (trigger *next; (next = t->next); t = next) {
        if (!qv__try_in_place(w, t->observer, fuel, mode)) return t;
        if (UNLIKELY(w->stirred)) return next;
    }

    /* A notice that is with its last observer can hold nothing up. */
    w->lone = mode == AS_REMOVAL ? &w->root : NULL;
    return qv__try_in_place(w, t->observer, fuel, mode) ? NULL : t;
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
    qv__show_values(&w->root, &w->values[0]);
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
