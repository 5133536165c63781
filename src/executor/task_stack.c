#include "executor/task_stack.h"

#include "executor/value_callbacks.h"

void *qv__tree_alloc(qv_world *w, size_t size) {
    qv__needs_cleanup(w);
    return qv__arena_take(&qv__executor(w)->arena, qv__allocator(w), size);
}

void qv__tree_free(qv_world *w, void *block, size_t size) {
    qv__arena_give_back(&qv__executor(w)->arena, qv__allocator(w), block, size);
}

/* A spare task keeps these from one use to the next. */
static void bind(qv_world *w, task *t, type_record *r, uint32_t flags) {
    t->record = r;
    t->flags = flags;
    t->next = NULL;
    t->notice = (qv_notice){.type = r->type};
    qv__task_clear(w, t);
}

task *qv__task_alloc(qv_world *w, type_record *r, size_t extra) {
    task *t = qv__tree_alloc(w, r->task_size + extra);
    if (!t) return NULL;
    bind(w, t, r, extra ? TASK_OVERSIZE : 0);
    if (!extra) qv__history_expect_task(w);
    t->size = (uint32_t)(r->task_size + extra);
    return t;
}

void qv__task_init_in_place(qv_world *w, task *t, uint32_t flags, type_record *r,
                            qv_notice_kind kind, qv_entity e) {
    bind(w, t, r, flags);
    qv__task_init(w, t, kind, e);
}

void qv__free_spare_tasks(qv_world *w) {
    for (uint32_t i = 0; i < qv__record_count(w); i++) {
        type_record *r = qv__record_at(w, i);

        /* The smaller ones go with the arena's chunks. */
        for (task *t; r->task_size > ARENA_LARGEST && (t = r->spare_tasks);) {
            r->spare_tasks = t->next;
            qv__tree_free(w, t, r->task_size);
        }
        r->spare_tasks = NULL;
    }
    qv__arena_free(&qv__executor(w)->arena, qv__allocator(w));
}

void qv__task_free_slowly(qv_world *w, task *t) {
    type_record *r = t->record;
    if (t->flags & TASK_OWNS_BEFORE) qv__destroy_value(w, r, (void *)t->notice.before);
    if (t->flags & TASK_OWNS_AFTER) qv__destroy_value(w, r, (void *)t->notice.after);
    if (!(t->flags & TASK_NOT_POOLED)) {
        qv__task_recycle(t);
    } else if (t->flags & TASK_OVERSIZE) {
        qv__tree_free(w, t, t->size);
    } else if (t->flags & TASK_ON_HEAP) {
        qv__free(qv__allocator(w), t);
    }
}

/* Its values are destroyed later, when no notice shows them and a destructor's writes cannot
 * recurse. */
void qv__task_discard(qv_world *w, task *t) {
    if (!(t->flags & TASK_OWNS_VALUES)) {
        qv__task_free(w, t);
        return;
    }
    qv__stop_delivery(t);
    t->flags &= ~(uint32_t)TASK_TO_TRACE;
    qv__queue_when_settled(w, t, NULL, NULL);
}

void qv__discard_tasks(qv_world *w, task_list *tasks) {
    while (tasks->first) qv__task_discard(w, qv__task_list_take(tasks));
}

void qv__pull(qv_world *w, task *older) {
    ASSERT(older != qv__executor(w)->agenda && *older->link == older);
    *older->link = older->next;
    older->next->link = older->link;
    uint32_t cause = older->position.cause;
    qv__queue(w, older);
    older->position.cause = cause;
}

static bool queue_next_settled(qv_world *w) {
    executor *x = qv__executor(w);
    task *t = x->settled;
    if (!t) return false;
    x->settled = t->next;
    *(t->next ? &t->next->link : &x->settled_end) = &x->settled;
    qv__queue(w, t);
    return true;
}

void qv__queue_when_settled(qv_world *w, task *t, step_fn *step, task *replaced) {
    executor *x = qv__executor(w);
    qv__set_step(t, step);
    t->link = replaced ? replaced->link : x->settled_end;
    t->next = replaced ? replaced->next : NULL;
    *t->link = t;
    *(t->next ? &t->next->link : &x->settled_end) = &t->next;
    qv__request_tier(w, TIER_SETTLED, queue_next_settled);
}

void qv__unqueue_settled(qv_world *w, task *t, task *replaced) {
    if (replaced) {
        qv__queue_when_settled(w, replaced, replaced->step, t);
        return;
    }
    *t->link = t->next;
    *(t->next ? &t->next->link : &qv__executor(w)->settled_end) = t->link;
}
