/* Writes that wait their turn: behind a removal that has begun, or behind one that the running
 * callback has asked for. That callback's reads show them, and nobody else's. */
#ifndef QV_WORLD_DEFERRED_WRITES_H
#define QV_WORLD_DEFERRED_WRITES_H

#include "executor/task_stack.h"
#include "world/world.h"

/* The running callback's latest write of the component, if that waits. */
static ALWAYS_INLINE task *qv__waiting_write(const qv_world *w, const type_record *r,
                                             uint32_t slot) {
    if (LIKELY(!w->waiting)) return NULL;
    return qv__newest_in(w, qv__component_queue(r, slot) | WAITING_QUEUE);
}

static inline task *qv__removal_under_way(const qv_world *w, const type_record *r, uint32_t slot) {
    task *oldest = qv__oldest_in(w, qv__component_queue(r, slot));
    return oldest && oldest->flags & TASK_REMOVAL ? oldest : NULL;
}

static inline bool qv__must_wait(const qv_world *w, const type_record *r, uint32_t slot) {
    return qv__waiting_write(w, r, slot) || qv__removal_under_way(w, r, slot);
}

/* What qv_get gives for a live entity. */
static ALWAYS_INLINE void *qv__visible(const qv_world *w, const type_record *r, uint32_t slot) {
    const task *waiting = qv__waiting_write(w, r, slot);
    return waiting ? (void *)waiting->notice.after : qv__stored(w, r, slot);
}

/* Has a task wait until a removal, or an unlink, has been done. */
void qv__hold_behind(qv_world *w, task *t, task *removal);

/* Queues a set or a removal, or holds it behind the removal under way. */
void qv__write_wait(qv_world *w, task *t, step_fn *step);

/* Reads stop showing waiting writes: one, one component's, or all. */
void qv__stop_showing_write(qv_world *w, task *t);
void qv__stop_showing(qv_world *w, const type_record *r, uint32_t slot);
void qv__forget_waiting(qv_world *w);

#endif
