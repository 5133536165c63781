/* Sets and removes. A write is a task from the start: it holds the copy of the value while it
 * waits, and becomes the notice once it is applied. */
#ifndef QV_REACT_WRITE_H
#define QV_REACT_WRITE_H

#include "react/agenda.h"

/* A set that is not yet applied. `value` may be NULL for zeros. */
qv_status qv__write_create(qv_world *w, subject *s, qv_entity e, const void *value, task **out);

/* Applies the set, makes it wait, or holds it behind a removal. It is discarded on failure.
 * The caller runs the hooks that fall due. */
qv_status qv__write_submit(qv_world *w, task *t);

/* The parts of applying a set, for those that store several before any is heard of. */
void qv__write_store(qv_world *w, task *t);
void qv__write_announce(qv_world *w, task *t);

/* Moves the stored value into the task, as its value before. */
void qv__write_keep_before(task *t, const void *stored);

/* Whether a write of this component must wait its turn. */
static inline bool qv__must_wait(const lane *l) { return l && (l->waiting || qv__leaving(l)); }

/* Queues or holds a write, and shows it to the running callback's reads. */
qv_status qv__write_wait(qv_world *w, task *t, step_fn *run);
void qv__forget_waiting(qv_world *w);

/* Reads give the stored value again. */
static inline void qv__stop_showing(qv_world *w, lane *l) {
    const task *shown = l->waiting;
    l->waiting = NULL;
    if (shown) qv__touch(w, shown->subject, qv__slot(shown->notice.entity));
}

/* Submits a set whose turn has come, when there is no caller to tell of failure. */
void qv__write_resume(qv_world *w, task *t);

/* What qv_get gives for a live entity. */
static inline void *qv__visible(const qv_world *w, const subject *s, uint32_t slot) {
    const lane *l = UNLIKELY(w->waiting) ? qv__lane(s, slot) : NULL;
    return l && l->waiting ? (void *)l->waiting->notice.after : qv__pool_find(&s->pool, slot);
}

/* Takes a value out of the store, to be destroyed. No callback may be running. */
static inline void qv__move_to_limbo(qv_world *w, subject *s, uint32_t slot) {
    if (s->traits & TRAIT_OWNS_MEMORY)
        memcpy(s->limbo, qv__pool_find(&s->pool, slot), s->pool.size);
    qv__store_erase(&w->store, &s->pool, slot);
    qv__touch(w, s, slot);
}

#endif
