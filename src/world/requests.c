#include "world/requests.h"

#include "executor/attempt.h"
#include "world/deferred_writes.h"
#include "world/links.h"
#include "world/owners.h"

request_mark qv__mark_requests(const qv_world *w) {
    return (request_mark){qv__queue_position(w), w->due_end, w->waiting};
}

static task *holder_of(qv_world *w, const task *t) {
    const type_record *r = t->record;
    uint32_t slot = qv__slot(t->notice.entity);
    if (!r->relation) return qv__removal_under_way(w, r, slot);
    return qv__unlink_under_way(w, r, qv__link_in_the_way(r, slot, qv__slot(t->notice.target)));
}

/* Newer ones have gone already, so if the task is held, it is the last. */
static bool take_if_held(qv_world *w, task *t) {
    task *holder = holder_of(w, t);
    task_list *held = holder ? &holder->as.removal.held : NULL;
    if (!held || !held->first || held->last != t) return false;
    held->last = t->held_after;
    *(held->last ? &held->last->next : &held->first) = NULL;
    return true;
}

/* What the callback sees of links depends on all its waiting writes, so they are shown afresh. */
static void show_links_again(qv_world *w) {
    chain *oldest_first = NULL;
    while (w->waiting) {
        task *t = CONTAINER_OF(w->waiting, task, shown);
        if (t->record->relation) qv__stop_showing_link_write(w, t);
        qv__chain_remove(&t->shown);
        qv__chain_push(&oldest_first, &t->shown);
    }
    while (oldest_first) {
        task *t = CONTAINER_OF(oldest_first, task, shown);
        qv__chain_remove(&t->shown);
        if (t->record->relation) {
            qv__show_link_write(w, t);
        } else {
            qv__chain_push(&w->waiting, &t->shown);
        }
    }
}

task *qv__withdraw_requests(qv_world *w, request_mark since) {
    if (qv__in_hook(w)) *(w->due_end = since.due_end) = NULL;
    task *withdrawn = qv__take_queued_since(w, since.queued_end);
    bool had_links = false;
    while (w->waiting != since.waiting) {
        task *t = CONTAINER_OF(w->waiting, task, shown);
        had_links |= t->record->relation != NULL;
        qv__stop_showing_write(w, t);
        if (!take_if_held(w, t)) continue;
        t->next = withdrawn;
        withdrawn = t;
    }
    if (had_links) show_links_again(w);
    return withdrawn;
}

void qv__discard_requests(qv_world *w, task *withdrawn) {
    for (task *t; (t = withdrawn);) {
        withdrawn = t->next;
        if (t->record->relation && t->flags & TASK_WAITED)
            qv__despawn_tie_destroy(w, t->as.link.despawn);
        qv__history_leave(t);
        qv__task_discard(w, t);
    }
}
