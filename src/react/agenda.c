#include "react/agenda.h"

qv_status qv__prepare(qv_world *w) {
    if (w->lone && !qv__history_admit_lone(w)) return QV_NO_MEMORY;
    return w->floor ? QV_OK : qv__lay_floor(w);
}

qv_status qv__task_create(qv_world *w, qv_notice_kind kind, subject *s, qv_entity e, size_t extra,
                          task **out) {
    qv_status status = qv__prepare(w);
    if (status) return status;
    task *t = qv__task_take(w, s->task_size + extra, kind, s, e);
    if (!t) return qv__arena_failure(w);
    if (!qv__history_reserve(w, t)) {
        qv__task_free(w, t);
        return QV_NO_MEMORY;
    }
    *out = t;
    return QV_OK;
}

qv_status qv__task_keep_value(qv_world *w, task *t, const void *value) {
    char *copy = qv__task_values(t);
    qv_status status = qv__copy_value(w, t->subject, copy, value);
    if (status) {
        qv__task_free(w, t);
        return status;
    }
    t->notice.after = copy;
    if (t->subject->traits & TRAIT_OWNS_MEMORY) t->flags |= TASK_OWNS_AFTER;
    return QV_OK;
}

void qv__task_destroy_values(qv_world *w, task *t) {
    if (t->flags & TASK_OWNS_BEFORE) qv__destroy_value(w, t->subject, (void *)t->notice.before);
    if (t->flags & TASK_OWNS_AFTER) qv__destroy_value(w, t->subject, (void *)t->notice.after);
}

static void finish(qv_world *w, task *t) { qv__task_finish(w, t); }

/* By then no notice shows the value. And a destructor that writes cannot recurse. */
void qv__task_discard(qv_world *w, task *t) {
    if (t->flags & TASK_OWNS_VALUES) {
        qv__queue_when_settled(w, t, finish);
    } else {
        qv__task_free(w, t);
    }
}

void qv__discard_ring(qv_world *w, list **ring) {
    while (*ring) qv__task_discard(w, qv__ring_take(ring));
}

void qv__queue_ring(qv_world *w, list **ring, step_fn *run) {
    while (*ring) {
        task *t = qv__ring_take(ring);
        qv__history_join(w, t);
        qv__queue(w, t, run);
    }
}

static bool queue_next_settled(qv_world *w) {
    if (qv__list_empty(&w->settled)) return false;
    qv__pull(w, qv__task_of(w->settled.next));
    return true;
}

void qv__queue_when_settled(qv_world *w, task *t, step_fn *run) {
    t->step.run = run;
    t->step.cause = NULL;
    qv__list_insert_before(&w->settled, &t->step.link);
    qv__request_tier(w, TIER_SETTLED, queue_next_settled);
}
