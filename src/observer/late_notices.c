/* A mirror hears a trial only once it is kept. Until then, each notice for it waits in the change
 * log, as it stood at the mirror's turn. */
#include "executor/attempt.h"
#include "executor/call_frame.h"
#include "executor/value_callbacks.h"
#include "observer/listeners.h"

/* Its values follow it. */
typedef struct late_notice {
    log_entry entry;
    const trigger *via;
    type_record *record;
    qv_notice notice;
    uint64_t cause;
    const qv_type **aimed; /* may be NULL */
} late_notice;

static void deliver(qv_world *w, void *entry) {
    const late_notice *late = entry;
    task t;
    qv__task_init_in_place(w, &t, TASK_EMBEDDED | TASK_LATE, late->record, late->notice.kind,
                           late->notice.entity);
    t.notice = late->notice;
    t.position = (position){0};
    t.reason = late->cause;
    t.as.event.aimed = late->aimed;
    if (late->aimed) t.flags |= TASK_AIMED;
    qv__set_only_listener(&t, late->via);
    qv__use_origin(w, t.notice.origin);
    qv__deliver_at_once(w, &t, qv__observer_ran);
}

static void destroy_values(qv_world *w, void *entry) {
    const late_notice *late = entry;
    if (late->notice.before) qv__destroy_value(w, late->record, (void *)late->notice.before);
    if (late->notice.after) qv__destroy_value(w, late->record, (void *)late->notice.after);
}

static size_t size_of_aimed(const task *t) {
    size_t count = 0;
    while (t->flags & TASK_AIMED && t->as.event.aimed[count++]) continue;
    return count * sizeof(qv_type *);
}

static void keep_copy(qv_world *w, const type_record *r, const void **kept, void *place,
                      const void *value) {
    qv_status status = value ? qv__copy_value(w, r, place, value) : QV_OK;
    if (status) qv__fail_attempt(w, status, NULL);
    *kept = value && !status ? place : NULL;
}

void qv__postpone_notice(qv_world *w, const task *t, const trigger *via) {
    static const log_kind kind = {.keep = deliver, .free = destroy_values};
    type_record *r = t->record;
    size_t aimed = size_of_aimed(t), size = r->pool.size, align = r->type ? r->type->align : 1;
    late_notice *late = qv__log_entry(w, &kind, sizeof *late + aimed + align + 2 * size);
    if (!late) return;
    *late = (late_notice){late->entry,
                          via,
                          r,
                          t->notice,
                          qv__trace_id(t),
                          aimed ? memcpy(late + 1, t->as.event.aimed, aimed) : NULL};
    char *values = qv__align_up((char *)(late + 1) + aimed, align);
    keep_copy(w, r, &late->notice.before, values, t->notice.before);
    keep_copy(w, r, &late->notice.after, values + size, t->notice.after);
}
