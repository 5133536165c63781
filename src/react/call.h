/* The frame around every call that can change the world, and around users' code that runs inside
 * its caller. The outermost call runs the tree when it ends.
 *
 *     qv_status status = qv__begin(w);
 *     if (!status) status = do_the_work(w);
 *     return qv__end(w, status);
 */
#ifndef QV_REACT_CALL_H
#define QV_REACT_CALL_H

#include "react/world.h"

qv_status qv__refuse(qv_world *w);

/* Runs the tree. If it gives QV_CLOSED, the world may be gone. */
qv_status qv__finish_tree(qv_world *w, qv_status status);

static inline void qv__enter(qv_world *w) {
    if (w->depth++ == 0) w->root.notice.tree++;
}

/* Gives the reason if writes are refused. The call must be ended either way. */
static inline qv_status qv__begin(qv_world *w) {
    qv__enter(w);
    return UNLIKELY(w->refusal) ? qv__refuse(w) : QV_OK;
}

/* For calls that end something, which work past any limit and while the world closes. */
static inline qv_status qv__begin_ending(qv_world *w) {
    qv__enter(w);
    return UNLIKELY(w->refusal == QV_MISUSE) ? qv__refuse(w) : QV_OK;
}

static inline qv_status qv__end(qv_world *w, qv_status status) {
    if (w->depth == 1 && w->stirred) return qv__finish_tree(w, status);
    w->depth--;
    return status;
}

/* Ends a call that returns a handle: gives `id`, or 0 if the call failed or the world is gone. */
static inline uint64_t qv__end_with_handle(qv_world *w, qv_status status, uint64_t id) {
    qv_status ended = qv__end(w, status);
    if (ended == QV_CLOSED && status != QV_CLOSED) return 0;
    w->last_status = ended;
    return status ? 0 : id;
}

/* What the caller's context gets back when a hook, destructor, cleanup or predicate returns. */
typedef struct aside {
    qv_status refusal;
    uint32_t batches;
    uint64_t origin;
    task **edits_end;
    read_fn *on_read; /* an aside's reads are its own */
} aside;

/* Writes fail with `refusal`, unless that is QV_OK. QV_MISUSE is for code that may only read. */
aside qv__aside_begin(qv_world *w, qv_status refusal);

/* The same for code that counts as a callback. It runs past the limit, but its writes then fail. */
aside qv__aside_begin_callback(qv_world *w, label name);

void qv__aside_end(qv_world *w, aside saved);

/* Runs a release or cleanup function, which may be NULL, inside a call. */
void qv__release(qv_world *w, qv_release_fn *release, void *user);

void qv__close_forgotten_batches(qv_world *w);

#endif
