#include "world/deferred_writes.h"

#include "executor/recursion_limit.h"
#include "world/links.h"

void qv__hold_behind(qv_world *w, task *t, task *removal) {
    task_list *held = &removal->as.removal.held;
    if (!removal->as.removal.holder.listener) removal->as.removal.holder = qv__running_reaction(w);
    t->held_after = held->first ? held->last : NULL;
    qv__task_list_append(held, t);
}

void qv__write_wait(qv_world *w, task *t, step_fn *step) {
    uint32_t slot = qv__slot(t->notice.entity);
    task *removal = qv__removal_under_way(w, t->record, slot);
    if (!removal) {
        qv__queue_step(w, t, step);
    } else {
        qv__hold_behind(w, t, removal);
    }
    qv__history_join(w, t, qv__component_queue(t->record, slot) | WAITING_QUEUE);
    qv__chain_push(&w->waiting, &t->shown);
    qv__call_at_callback_end(w);
    qv__store_toggled(qv__store(w), &t->record->pool, slot);
}

static void hide(qv_world *w, task *t) {
    bool is_last = qv__is_alone_in_queue(t);
    qv__chain_remove(&t->shown);
    qv__history_leave(t);
    if (is_last) qv__store_toggled(qv__store(w), &t->record->pool, qv__slot(t->notice.entity));
}

void qv__stop_showing(qv_world *w, const type_record *r, uint32_t slot) {
    for (task *t; (t = qv__waiting_write(w, r, slot));) hide(w, t);
}

void qv__stop_showing_write(qv_world *w, task *t) {
    (t->record->relation ? qv__stop_showing_link_write : hide)(w, t);
}

void qv__forget_waiting(qv_world *w) {
    while (w->waiting) qv__stop_showing_write(w, CONTAINER_OF(w->waiting, task, shown));
}
