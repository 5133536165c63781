/* What an observer may ask of, and do to, the notice that it is hearing. */
#include "executor/call_frame.h"
#include "executor/value_callbacks.h"

static task *task_of(const qv_notice *n) { return CONTAINER_OF(n, task, notice); }

const void *qv_notice_mismatch_(const qv_notice *n, const qv_type *asked, const char *side,
                                const char *site) {
    qv_world *w = task_of(n)->record->world;
    if (n->type != asked || !asked) {
        qv__report_at(w, site, QV_MISUSE,
                      "an observer read a notice about %s as %s; check n->type first",
                      n->type ? n->type->name : "no type", asked ? asked->name : "NULL");
    } else if (asked->size > 0) {
        qv__report_at(w, site, QV_MISUSE, "this notice about %s has no value %s; check n->%s first",
                      asked->name, side, side);
    }
    return qv__scratch(w, qv__known(w, asked));
}

static qv_status check_event(const qv_notice *n, const char *call, const char *site) {
    qv_world *w = task_of(n)->record->world;
    if (n->kind != QV_EMIT)
        return qv__report_at(w, site, QV_MISUSE, "%s works on events only", call);
    qv__use_site(w, site);
    qv_status status = qv__check_mirror(w, "amend or stop an event", NULL);
    qv__use_site(w, NULL);
    return status;
}

void *qv_amend_at_(const qv_notice *n, const qv_type *type, const char *site) {
    qv_world *w = task_of(n)->record->world;
    if (check_event(n, "qv_amend", site)) return qv__scratch(w, qv__known(w, type));

    /* The payload is the task's own copy. */
    return (void *)qv_notice_value_(n, type, n->after, "after", site);
}

void *qv_amend_value(const qv_notice *n, const qv_type *type) {
    return qv_amend_at_(n, type, NULL);
}

static qv_status keep_from_bubbling(const qv_notice *n, const char *call) {
    qv_status status = check_event(n, call, NULL);
    if (!status) task_of(n)->flags |= TASK_STOPS_BUBBLING;
    return status;
}

qv_status qv_stop_bubbling(const qv_notice *n) { return keep_from_bubbling(n, "qv_stop_bubbling"); }

qv_status qv_stop(const qv_notice *n) {
    qv_status status = keep_from_bubbling(n, "qv_stop");
    if (status) return status;
    task *t = task_of(n);
    qv__stop_from_listener(t->record->world, t);
    if (t->flags & TASK_HAS_RECEIPT) *t->as.event.stopped = true;
    return QV_OK;
}

bool qv_aimed_at_type(const qv_notice *n, const qv_type *component) {
    const task *t = task_of(n);
    if (!(t->flags & TASK_AIMED)) return false;
    const qv_type *const *aimed = t->as.event.aimed;
    while (*aimed && *aimed != component) aimed++;
    return *aimed != NULL;
}
