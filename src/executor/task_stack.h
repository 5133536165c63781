/* The agenda is the stack of tasks that a tree has yet to do. It takes the place of the C stack.
 *
 * What a callback asks for goes on top when it returns, in the order asked, so the tree runs depth
 * first. Nothing here needs memory once a task exists, so work that was accepted always finishes.
 */
#ifndef QV_EXECUTOR_TASK_STACK_H
#define QV_EXECUTOR_TASK_STACK_H

#include "executor/entity_queues.h"
#include "executor/error_report.h"

/* Each of these gives NULL if there is no room, and qv__arena_failure then says why. */
void *qv__tree_alloc(qv_world *w, size_t size);
task *qv__task_alloc(qv_world *w, type_record *r, size_t extra);

void qv__tree_free(qv_world *w, void *block, size_t size);

/* At rest. */
void qv__free_spare_tasks(qv_world *w);

/* Makes a task's notice a new one, which later subscriptions do not hear. */
static ALWAYS_INLINE void qv__task_renew(const qv_world *w, task *t) {
    t->born = qv__executor(w)->clock;
}

static ALWAYS_INLINE void qv__task_init(const qv_world *w, task *t, qv_notice_kind kind,
                                        qv_entity e) {
    const executor *x = qv__executor(w);
    t->notice.kind = kind;
    t->notice.entity = t->notice.target = e;
    t->notice.tree = x->tree;
    t->notice.origin = x->origin;
    qv__task_renew(w, t);
}

/* The rest of a new task, for a caller that does not know it yet. */
static ALWAYS_INLINE void qv__task_clear(const qv_world *w, task *t) {
    t->notice.before = t->notice.after = NULL;
    t->cursor = NULL;
    t->reason = qv__executor(w)->reason;
}

/* For a task in the caller's own memory. `flags` says whether that is embedded or on the heap. */
void qv__task_init_in_place(qv_world *w, task *t, uint32_t flags, type_record *r,
                            qv_notice_kind kind, qv_entity e);

/* The record must have a spare task. The caller sets its values and its cursor, and its reason if
 * there is a tracer. */
static ALWAYS_INLINE task *qv__task_reuse(qv_world *w, type_record *r, qv_notice_kind kind,
                                          qv_entity e) {
    task *t = r->spare_tasks;
    ASSUME(t->record == r);
    r->spare_tasks = t->next;
    t->flags = 0;
    qv__task_init(w, t, kind, e);
    return t;
}

/* Gives NULL if there is no room, and qv__arena_failure then says why. */
static ALWAYS_INLINE task *qv__task_create(qv_world *w, type_record *r, qv_notice_kind kind,
                                           qv_entity e) {
    if (UNLIKELY(!r->spare_tasks) && !(r->spare_tasks = qv__task_alloc(w, r, 0))) return NULL;
    task *t = qv__task_reuse(w, r, kind, e);
    qv__task_clear(w, t);
    return t;
}

/* The same, with `extra` bytes after its values. */
static inline task *qv__task_create_with(qv_world *w, type_record *r, qv_notice_kind kind,
                                         qv_entity e, size_t extra) {
    if (!extra) return qv__task_create(w, r, kind, e);
    task *t = qv__task_alloc(w, r, extra);
    if (t) qv__task_init(w, t, kind, e);
    return t;
}

/* The same for a removal or a despawn. From a root call it cannot fail. */
static ALWAYS_INLINE task *qv__request_create(qv_world *w, type_record *r, qv_notice_kind kind,
                                              qv_entity e) {
    if (qv__depth(w) > 1 || r->spare_tasks) return qv__task_create(w, r, kind, e);
    task *t = &qv__executor(w)->request;
    qv__task_init_in_place(w, t, TASK_EMBEDDED, r, kind, e);
    return t;
}

/* Room for the value after, and for a component then the value before. */
static ALWAYS_INLINE char *qv__task_values(task *t, uint32_t traits) {
    char *values = (char *)t + TASK_SIZE;
    return UNLIKELY(traits & TRAIT_OVER_ALIGNED) ? qv__align_up(values, t->record->type->align)
                                                 : values;
}

void qv__task_free_slowly(qv_world *w, task *t);

/* For a task that came from its record, and owns nothing. */
static ALWAYS_INLINE void qv__task_recycle(task *t) {
    type_record *r = t->record;
    t->next = r->spare_tasks;
    r->spare_tasks = t;
}

/* Destroys the values that it owns. No notice may still be showing them. */
static ALWAYS_INLINE void qv__task_free(qv_world *w, task *t) {
    ASSERT(!(t->flags & TASK_IN_HISTORY));
    if (UNLIKELY(t->flags & (TASK_OWNS_VALUES | TASK_NOT_POOLED))) {
        qv__task_free_slowly(w, t);
    } else {
        qv__task_recycle(t);
    }
}

/* Gets rid of a task that is on no list. What it owns is destroyed once the world has settled. */
void qv__task_discard(qv_world *w, task *t);
void qv__discard_tasks(qv_world *w, task_list *tasks);

static ALWAYS_INLINE void qv__queue(qv_world *w, task *t) {
    executor *x = qv__executor(w);
    t->position = x->position;
    t->link = x->queued_end;
    *x->queued_end = t;
    x->queued_end = &t->next;
    x->pending |= PENDING_QUEUED;
}

static inline void qv__queue_step(qv_world *w, task *t, step_fn *step) {
    qv__set_step(t, step);
    qv__queue(w, t);
}

/* Whether the running callback or step has queued anything. */
static ALWAYS_INLINE bool qv__has_queued(const qv_world *w) {
    return qv__executor(w)->pending & PENDING_QUEUED;
}

/* Whether users' code that a step has run left work, so that the step must return first. */
static inline bool qv__step_must_return(const qv_world *w) {
    return qv__executor(w)->pending & PENDING_IN_CALLBACK;
}

/* Whether any task has been started, and is not yet finished. */
static inline bool qv__is_running_tasks(const qv_world *w) {
    return qv__executor(w)->agenda != &qv__executor(w)->bottom;
}

/* It may be true of edits that have ended. */
static ALWAYS_INLINE bool qv__has_open_edits(const qv_world *w) {
    return qv__executor(w)->pending & PENDING_EDITS;
}

/* Whether the present call has anything left to do when it ends, other than cleaning up and the
 * tiers from `end_tier` on. */
static inline bool qv__has_work(const qv_world *w, unsigned end_tier) {
    return qv__is_running_tasks(w) ||
           qv__executor(w)->pending & (PENDING_QUEUED | ((1U << end_tier) - 1));
}

/* From a step: queues a task that lies lower on the agenda. It runs to its end from there. */
void qv__pull(qv_world *w, task *older);

/* From the task's own step: takes it off the agenda. */
static ALWAYS_INLINE void qv__unqueue(qv_world *w, task *t) {
    ASSERT(qv__executor(w)->agenda == t);
    qv__executor(w)->agenda = t->next;
}

static ALWAYS_INLINE void qv__task_finish(qv_world *w, task *t) {
    qv__unqueue(w, t);
    qv__history_leave(t);
    qv__task_free(w, t);
}

/* Queues the task in the settled tier: last, or in the place of one that is there. */
void qv__queue_when_settled(qv_world *w, task *t, step_fn *step, task *replaced);

/* The reverse, for a task that is there. `replaced` may be NULL. */
void qv__unqueue_settled(qv_world *w, task *t, task *replaced);

/* From a listener: nobody else hears the notice as it now stands. */
static inline void qv__stop_from_listener(qv_world *w, task *t) {
    qv__stop_delivery(t);
    qv__executor(w)->pending |= PENDING_CONTEXT;
}

/* For when a task with TASK_OPEN_EDIT is queued. It ends with the callback or nested scope. */
static ALWAYS_INLINE void qv__note_open_edit(qv_world *w) {
    qv__executor(w)->pending |= PENDING_EDITS;
}

/* For walking the running callback's tasks: the one after a link, or NULL. */
static ALWAYS_INLINE task *qv__queued_at(const qv_world *w, task *const *link) {
    return link == qv__executor(w)->queued_end ? NULL : *link;
}

#endif
