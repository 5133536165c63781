/* The frame around every call that can change the world, and around users' code that runs inside
 * its caller. The outermost call runs the tree when it ends.
 *
 *     qv_status status = qv__begin(w);
 *     if (!status) status = do_the_work(w);
 *     return qv__end(w, status);
 */
#ifndef QV_EXECUTOR_CALL_FRAME_H
#define QV_EXECUTOR_CALL_FRAME_H

#include "executor/limits.h"

/* The result of a call that meets a refusal. It is QV_OK in a mirror, for whose limits see below.
 */
qv_status qv__refuse(qv_world *w);

/* For a call that would change what is saved, such as "spawn". It reports one from a mirror, unless
 * that is to a transient type. `type` may be NULL. */
COLD qv_status qv__refuse_mirror(qv_world *w, const char *doing, const qv_type *type);

static ALWAYS_INLINE qv_status qv__check_mirror(qv_world *w, const char *doing,
                                                const qv_type *type) {
    return UNLIKELY(qv__refusal(w) == IN_MIRROR) ? qv__refuse_mirror(w, doing, type) : QV_OK;
}

/* In a call on a world at rest: runs each listener of a notice that is on no list, and `ran` after
 * it. What they ask for waits until the call ends, as if one callback had asked for it all. */
void qv__deliver_at_once(qv_world *w, task *t, void (*ran)(qv_world *w));

/* Runs the tree. If it gives QV_CLOSED, the world may be gone. */
qv_status qv__finish_tree(qv_world *w, qv_status status);

/* For a call that runs no users' code itself, and so can do without the frame. At the root, it must
 * make at most one task, and end with qv__deliver_at_root if it does. Gives whether it is there. */
static ALWAYS_INLINE bool qv__enter_without_frame(qv_world *w) {
    executor *x = qv__executor(w);
    if (x->depth > 0) return false;
    x->tree++;
    return true;
}

/* Runs a tree that starts with this notice, and goes to the agenda only if there is more to do.
 * It must have listeners and no step. A write must be in the history if it has more than one
 * listener, or owns a value. */
qv_status qv__deliver_at_root(qv_world *w, task *t);

/* Whether a call in the usual frame may end that way too, with a notice that it has not queued. */
static ALWAYS_INLINE bool qv__is_only_work(const qv_world *w, const task *t) {
    return qv__depth(w) == 1 && !qv__executor(w)->pending && t->cursor &&
           !(t->flags & TASK_TO_TRACE);
}

/* The other way to end such a call, once it has queued its task. */
static inline qv_status qv__finish_from_root(qv_world *w) {
    qv__executor(w)->depth = 1;
    qv__restart_callback_count(w);
    return qv__finish_tree(w, QV_OK);
}

static ALWAYS_INLINE void qv__enter(qv_world *w) {
    executor *x = qv__executor(w);
    if (x->depth++ > 0) return;
    x->tree++;
    qv__restart_callback_count(w);
}

/* For a call that has begun while writes are checked. */
qv_status qv__check_call(qv_world *w, const char *site);

/* Gives the reason if writes are refused. The call must be ended either way. */
static ALWAYS_INLINE qv_status qv__begin(qv_world *w) {
    qv__enter(w);
    return UNLIKELY(qv__checks_writes(w)) ? qv__check_call(w, NULL) : QV_OK;
}

/* Until the call ends, reports of mistakes begin with this QV_SITE's file and line. A call that has
 * no frame ends that by giving NULL. */
static inline void qv__use_site(qv_world *w, const char *site) {
    qv__executor(w)->site = site;
    qv__executor(w)->site_depth = qv__depth(w);
}

/* Users' code that the call runs is deeper, and so is not taken for the call. */
static inline const char *qv__site_of_call(const qv_world *w) {
    return qv__executor(w)->site_depth == qv__depth(w) ? qv__executor(w)->site : NULL;
}

static ALWAYS_INLINE qv_status qv__begin_at(qv_world *w, const char *site) {
    qv__enter(w);
    qv__use_site(w, site);
    return UNLIKELY(qv__checks_writes(w)) ? qv__check_call(w, site) : QV_OK;
}

/* For calls that end something, which work past any limit and while the world closes. */
static inline qv_status qv__begin_ending(qv_world *w) {
    qv__enter(w);
    return UNLIKELY(qv__refusal(w) == QV_MISUSE) ? qv__refuse(w) : QV_OK;
}

/* While the change log is open. */
COLD void qv__note_failed_call(qv_world *w, qv_status status);

static ALWAYS_INLINE qv_status qv__end(qv_world *w, qv_status status) {
    executor *x = qv__executor(w);
    if (UNLIKELY(status) && x->is_logged) qv__note_failed_call(w, status);
    x->site = NULL;
    if (x->depth == 1 && x->pending) return qv__finish_tree(w, status);
    x->depth--;
    return status;
}

static inline void qv__set_last_status(qv_world *w, qv_status status) {
    qv__executor(w)->last_status = status;
}

/* Ends a call that returns a handle: gives `id`, or 0 if the call failed or the world is closing.
 */
static inline uint64_t qv__end_with_handle(qv_world *w, qv_status status, uint64_t id) {
    qv__set_last_status(w, status);
    qv_status ended = qv__end(w, status);
    if (ended == QV_CLOSED) return 0;
    qv__set_last_status(w, ended);
    return status ? 0 : id;
}

/* For a hook, destructor, cleanup or predicate: what its caller gets back when it returns. */
typedef struct nested_scope {
    qv_status refusal;
    uint32_t batches;
    uint64_t origin;
    task **queued_end;
    uint32_t edits;
    uint8_t maker;
    read_fn *on_read; /* its reads are its own */
} nested_scope;

/* Writes fail with `refusal`, unless that is QV_OK. QV_MISUSE is for code that may only read. */
static ALWAYS_INLINE nested_scope qv__scope_begin(qv_world *w, qv_status refusal) {
    executor *x = qv__executor(w);
    nested_scope outer = {
        x->refusal, x->batches, x->origin, x->queued_end, x->pending & PENDING_EDITS,
        x->maker,   x->on_read};
    if (refusal && x->refusal != QV_MISUSE) x->refusal = refusal;
    x->batches = 0;
    x->on_read = NULL;
    x->depth++;
    return outer;
}

/* The same for code that counts as a callback. It runs past the limit, but its writes then fail. */
static ALWAYS_INLINE nested_scope qv__scope_begin_callback(qv_world *w, label name) {
    bool may_write = qv__count_callback(w, name) || qv__is_closing(w);
    nested_scope outer = qv__scope_begin(w, may_write ? QV_OK : QV_CALLBACK_LIMIT);
    qv__act_as(w, BY_RULE);
    return outer;
}

/* Makes writes fail for the rest of a scope, unless they do already. */
static inline void qv__refuse_in_scope(qv_world *w, qv_status refusal) {
    if (!qv__refusal(w) || qv__refusal(w) == IN_MIRROR) qv__executor(w)->refusal = refusal;
}

/* Sets the origin for the rest of a scope or a step. */
static inline void qv__use_origin(qv_world *w, uint64_t origin) {
    qv__executor(w)->origin = origin;
}

void qv__close_forgotten_batches(qv_world *w);

static ALWAYS_INLINE void qv__scope_end(qv_world *w, nested_scope outer) {
    executor *x = qv__executor(w);
    if (UNLIKELY(x->batches)) qv__close_forgotten_batches(w);
    x->refusal = UNLIKELY(x->closing) && !outer.refusal ? QV_CLOSED : outer.refusal;
    if (x->pending & PENDING_EDITS) {
        x->ops->end_edits(w, outer.queued_end);
        x->pending &= ~(uint32_t)PENDING_EDITS | outer.edits;
    }
    x->batches = outer.batches;
    x->origin = outer.origin;
    x->maker = outer.maker;
    x->on_read = outer.on_read;
    x->depth--;
}

/* A lighter scope for code that may only read, when no batch or edit is open. */
static ALWAYS_INLINE qv_status qv__read_only_begin(qv_world *w) {
    qv_status outer = qv__refusal(w);
    qv__executor(w)->refusal = QV_MISUSE;
    return outer;
}

static ALWAYS_INLINE void qv__read_only_end(qv_world *w, qv_status outer) {
    if (UNLIKELY(qv__executor(w)->batches)) qv__close_forgotten_batches(w);
    qv__executor(w)->refusal = outer;
}

/* Runs a release or cleanup function, which may be NULL, inside a call. */
void qv__release(qv_world *w, qv_release_fn *release, void *user);

/* A pinned world that is destroyed refuses writes, and lasts until it is unpinned. That gives
 * QV_CLOSED if the world is closing, and perhaps gone. */
static inline void qv__world_pin(qv_world *w) { qv__executor(w)->pins++; }
qv_status qv__world_unpin(qv_world *w);

#endif
