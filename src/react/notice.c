/* What an observer may ask of, and do to, the notice that it is hearing. */
#include "react/report.h"

static task *task_of(const qv_notice *n) { return CONTAINER_OF(n, task, notice); }

const void *qv_notice_mismatch_(const qv_notice *n, const qv_type *asked) {
    qv_world *w = task_of(n)->subject->world;
    qv__mistake(w, "an observer read a notice about %s as %s; check n->type first",
                n->type ? n->type->name : "no type", asked ? asked->name : "NULL");
    return qv__scratch(w, qv__known(w, asked));
}

static qv_status check_event(const qv_notice *n, const char *call) {
    if (n->kind == QV_EMIT) return QV_OK;
    return qv__mistake(task_of(n)->subject->world, "%s works on events only", call);
}

void *qv_amend_value(const qv_notice *n, const qv_type *type) {
    qv_world *w = task_of(n)->subject->world;
    if (check_event(n, "qv_amend")) return qv__scratch(w, qv__known(w, type));

    /* The payload is the task's own copy. */
    return (void *)qv_notice_value_(n, type, n->after);
}

static qv_status stop(const qv_notice *n, uint16_t how, const char *call) {
    task *t = task_of(n);
    qv_status status = check_event(n, call);
    if (status) return status;
    t->flags |= how;
    if (how & TASK_STOPPED) t->cursor_count = 0;
    t->subject->world->stirred = true;
    return QV_OK;
}

qv_status qv_stop(const qv_notice *n) { return stop(n, TASK_STOPPED | TASK_STAYS_PUT, "qv_stop"); }

qv_status qv_stop_bubbling(const qv_notice *n) {
    return stop(n, TASK_STAYS_PUT, "qv_stop_bubbling");
}

bool qv_aimed_at_type(const qv_notice *n, const qv_type *component) {
    const task *t = task_of(n);
    if (!(t->flags & TASK_AIMED)) return false;
    const qv_type *const *aimed = t->as.event.aimed;
    while (*aimed && *aimed != component) aimed++;
    return *aimed != NULL;
}
