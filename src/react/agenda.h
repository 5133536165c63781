/* The executor's explicit stack, and the lives of the tasks on it. What a callback asks for goes on
 * top, in the order asked, so the tree runs depth first. Nothing here needs memory once a task
 * exists, so work that was accepted always finishes. */
#ifndef QV_REACT_AGENDA_H
#define QV_REACT_AGENDA_H

#include "react/guard.h"
#include "react/history.h"
#include "react/relay.h"
#include "react/report.h"

/* The entity's activity must exist. */
static inline void qv__reaction_open(qv_world *w, reaction *r) {
    activity *about = TABLE_AT(&w->activities, activity, qv__slot(r->entity));
    reaction *older = about->open;
    about->open = r;
    r->older = older;
    r->on_entity = older && older->entity == r->entity ? older->on_entity + 1 : 1;
    r->depth = w->cause ? w->cause->depth + 1 : 0;
    r->family = NULL;
    r->shortcuts = NULL;
    r->family_size = r->observer->open++ == 0; /* with no other open, it heads its own family */

    r->step.run = NULL;
    r->step.cause = w->cause;
    qv__list_insert_before(w->floor, &r->step.link);
    w->floor = &r->step.link;
    w->cause = r;
}

static inline void qv__reaction_close(qv_world *w, reaction *r) {
    TABLE_AT(&w->activities, activity, qv__slot(r->entity))->open = r->older;
    r->observer->open--;
    if (UNLIKELY(r->family || r->shortcuts)) qv__leave_family(w, r);
    qv__list_remove(&r->step.link);
    qv__arena_give_back(&w->arena, qv__allocator(w), r, sizeof *r);
}

static ALWAYS_INLINE qv_status qv__floor_with_reaction(qv_world *w, observer *o, subject *s,
                                                       qv_entity e) {
    if (!qv__borrow(w, &w->activities, qv__slot(e))) return QV_NO_MEMORY;
    reaction *r = qv__arena_take(&w->arena, qv__allocator(w), sizeof *r);
    if (UNLIKELY(!r)) return qv__arena_failure(w);
    r->observer = o;
    r->subject = s;
    r->entity = e;
    w->floor = w->agenda.next;
    qv__reaction_open(w, r);
    return QV_OK;
}

static ALWAYS_INLINE qv_status qv__lay_floor(qv_world *w) {
    w->stirred = true;
    if (!w->running) {
        w->floor = w->agenda.next;
        return QV_OK;
    }
    if (UNLIKELY(w->relay.count)) qv__relay_land(w);
    return qv__floor_with_reaction(w, w->running, w->task->subject, w->task->notice.entity);
}

/* Comes before queueing a task or looking at the history. It cannot fail in a step that is running
 * no observer and has no lone task. */
qv_status qv__prepare(qv_world *w);

static inline void qv__task_init(qv_world *w, task *t, qv_notice_kind kind, subject *s,
                                 qv_entity e) {
    t->notice = (qv_notice){
        .kind = kind,
        .entity = e,
        .target = e,
        .type = s->type,
        .tree = w->root.notice.tree,
        .origin = w->origin,
    };
    t->subject = s;
    t->born = w->clock;
    t->reason = t->entry = w->reason;
    t->flags = 0;
    t->phase = 0;
}

/* Gives NULL if there is no room; qv__arena_failure says why. */
static inline task *qv__task_take(qv_world *w, size_t size, qv_notice_kind kind, subject *s,
                                  qv_entity e) {
    task *t = qv__arena_take(&w->arena, qv__allocator(w), size);
    if (UNLIKELY(!t)) return NULL;
    t->size = (uint32_t)size;
    qv__task_init(w, t, kind, s, e);
    return t;
}

/* Room for the value after, and for a component then the value before. */
static inline char *qv__task_values(task *t) {
    return qv__align_up((char *)t + TASK_SIZE, t->subject->type->align);
}

/* Prepares, and makes a task that can join the history. `extra` bytes follow its values. */
qv_status qv__task_create(qv_world *w, qv_notice_kind kind, subject *s, qv_entity e, size_t extra,
                          task **out);

/* Gives the task its own copy of `value`, or zeros, as its value after. Frees it on failure. */
qv_status qv__task_keep_value(qv_world *w, task *t, const void *value);

static inline void qv__task_free(qv_world *w, task *t) {
    if (LIKELY(t->size)) {
        qv__arena_give_back(&w->arena, qv__allocator(w), t, t->size);
    } else if (t->flags & TASK_ON_HEAP) {
        qv__free(qv__allocator(w), t);
    }
}

/* Gets rid of a task that is on no list. What it owns is destroyed once the reactions run out. */
void qv__task_discard(qv_world *w, task *t);

static inline void qv__queue(qv_world *w, task *t, step_fn *run) {
    t->step.run = run;
    t->step.cause = w->cause;
    qv__list_insert_before(w->floor, &t->step.link);
}

/* Starts the root task, from a root call that has done nothing else. */
static inline task *qv__queue_root(qv_world *w, qv_notice_kind kind, subject *s, qv_entity e,
                                   step_fn *run) {
    task *t = &w->root;
    qv__task_init(w, t, kind, s, e);
    t->step.run = run;
    qv__list_insert_before(&w->agenda, &t->step.link);
    w->stirred = true;
    return t;
}

/* Queues the task in the first tier after the reactions. */
void qv__queue_when_settled(qv_world *w, task *t, step_fn *run);

static inline void qv__request_tier(qv_world *w, tier which, tier_fn *run) {
    w->tiers[which] = run;
    w->pending_tiers |= 1U << which;
    w->stirred = true;
}

/* Tasks that are made before any is queued wait in a ring, by their agenda links. */
static inline task *qv__ring_take(list **ring) {
    list *first = *ring;
    if (first) qv__ring_remove(ring, first);
    return qv__task_of(first);
}

void qv__discard_ring(qv_world *w, list **ring);

/* Each joins the history. */
void qv__queue_ring(qv_world *w, list **ring, step_fn *run);

static inline void qv__unqueue(qv_world *w, task *t) {
    if (w->floor == &t->step.link) w->floor = t->step.link.next;
    qv__list_remove(&t->step.link);
}

/* The task runs to its end from there, so its old place is not needed again. */
static inline void qv__pull(qv_world *w, task *older) {
    qv__list_remove(&older->step.link);
    qv__list_insert_before(w->agenda.next, &older->step.link);
}

/* Whether the task must give way to others that now lie above it. */
static inline bool qv__interrupted(const qv_world *w, const task *t) {
    return w->agenda.next != &t->step.link;
}

void qv__task_destroy_values(qv_world *w, task *t);

static inline void qv__task_finish(qv_world *w, task *t) {
    qv__history_leave(w, t);
    qv__unqueue(w, t);
    if (UNLIKELY(t->flags & TASK_OWNS_VALUES)) qv__task_destroy_values(w, t);
    qv__task_free(w, t);
}

#endif
