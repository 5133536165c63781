/* Removing one component: its observers run first, and writes of it meanwhile are held. */
#include <quiver/entity.h>

#include "react/delivery.h"
#include "react/edit.h"
#include "react/filter.h"
#include "react/hooks.h"
#include "react/write.h"

static void removal_step(qv_world *w, task *t);

static qv_status submit(qv_world *w, task *t) {
    t->flags |= TASK_REMOVAL;
    qv_status status = qv__write_wait(w, t, removal_step);
    if (status) qv__task_free(w, t);
    return status;
}

static void announce_matches(qv_world *w, subject *s, qv_entity e) {
    list *matches = NULL;
    qv_status status = qv__find_matches(w, s, e, false, &matches);
    if (status) qv__dropped(w, status, "a match notice for the removal of", s->name);
    qv__queue_ring(w, &matches, qv__notice_step);
}

static void apply_held(qv_world *w, task *t) {
    /* A lone task would have to join the history, which may fail; each write sees
     * to that itself. */
    if (!w->floor) qv__lay_floor(w);
    if (t->as.removal.holder) qv__reaction_open(w, t->as.removal.holder);
    qv__stop_showing(w, qv__lane(t->subject, qv__slot(t->notice.entity)));
    while (t->as.removal.held) {
        task *held = qv__ring_take(&t->as.removal.held);
        if (held->flags & TASK_REMOVAL) {
            submit(w, held);
        } else {
            qv__write_resume(w, held);
        }
    }
}

static void complete(qv_world *w, task *t) {
    subject *s = t->subject;
    qv_entity e = t->notice.entity;
    uint32_t slot = qv__slot(e);
    if (s->traits & TRAIT_HOOKED) qv__run_parting_hook(w, s, HOOK_REMOVE, e, false);
    qv__move_to_limbo(w, s, slot);
    if (s->traits & TRAIT_FILTERED) announce_matches(w, s, e);
    qv__end_component_ties(w, s, slot);
    if (s->traits & TRAIT_OWNS_MEMORY) qv__destroy_value(w, s, s->limbo);

    qv__history_leave(w, t);
    if (t->as.removal.held) apply_held(w, t);
    qv__task_finish(w, t);
}

/* No removal of the component can be under way here: one asked for meanwhile is held. */
static bool begin(qv_world *w, task *t) {
    uint32_t slot = qv__slot(t->notice.entity);
    bool writable = qv__entity_writable(qv__entities(w), t->notice.entity);
    bool busy = writable && qv__flagged(qv__entities(w), slot, ENTITY_BUSY);
    task *older = busy ? qv__oldest_in_lane(qv__lane(t->subject, slot)) : NULL;
    if (older) {
        qv__pull(w, older);
        return false;
    }
    if (!writable || !qv__pool_has(&t->subject->pool, slot)) {
        qv__task_finish(w, t);
        return false;
    }
    if (busy) {
        qv__history_join(w, t);
    } else {
        w->lone = t;
    }
    t->phase = NOTICE_UNDER_WAY;
    t->born = w->clock;
    t->as.removal.held = NULL;
    t->as.removal.holder = NULL;
    t->notice.before = qv__pool_find(&t->subject->pool, slot);
    qv__start_delivery(w, t);
    return true;
}

static void removal_step(qv_world *w, task *t) {
    if (t->phase == NOTICE_QUEUED && !begin(w, t)) return;

    /* Other removals may have moved the value since the last observer ran. */
    t->notice.before = qv__pool_find(&t->subject->pool, qv__slot(t->notice.entity));
    if (qv__deliver_fully(w, t)) complete(w, t);
}

static qv_status request(qv_world *w, qv_entity e, const qv_type *type) {
    subject *s;
    qv_status status = qv__subject_for(w, type, TRAIT_NO_COMPONENT, "qv_remove", &s);
    if (status) return status;
    if (!qv__entity_writable(qv__entities(w), e)) return QV_GONE;

    bool gated = s->traits & TRAIT_GATED;
    if (w->depth == 1 && !gated) {
        qv__queue_root(w, QV_REMOVE, s, e, removal_step)->flags = TASK_REMOVAL;
        return QV_OK;
    }
    task *t;
    if (gated) status = w->gate->reserve(w, s, e, true);
    if (!status) status = qv__task_create(w, QV_REMOVE, s, e, 0, &t);
    if (status) return status;
    if (gated) {
        w->gate->submit(w, t);
        return QV_OK;
    }
    qv__end_edit_of(w, s, qv__slot(e));
    return submit(w, t);
}

static NOINLINE qv_status remove_in_full(qv_world *w, qv_entity e, const qv_type *type) {
    qv_status status = qv__begin(w);
    if (!status) status = request(w, e, type);
    return qv__end(w, status);
}

static bool is_plain(const subject *s) {
    return !(s->traits & (uint32_t)TRAITS_OF_SLOW_COMPONENT) && !s->ties.pages;
}

static qv_status remove_heard_at_root(qv_world *w, qv_entity e, subject *s, const void *value,
                                      trigger *first) {
    task *t = &w->root;
    qv__aim(t, s, QV_REMOVE, e);
    t->notice.before = value;
    t->notice.after = NULL;
    t->flags = TASK_REMOVAL;
    t->as.removal.held = NULL;
    t->as.removal.holder = NULL;
    w->depth = 1;

    uint32_t fuel = w->guard.first_fuel;
    trigger *rest = qv__run_in_place(w, first, &fuel, AS_REMOVAL);
    if (UNLIKELY(rest || w->stirred || !is_plain(s)))
        return qv__resume_at_root(w, rest, fuel, removal_step);
    qv__store_erase(&w->store, &s->pool, qv__slot(e));
    t->flags = 0;
    w->lone = NULL;
    return qv__come_to_rest(w);
}

qv_status qv_remove_value(qv_world *w, qv_entity e, const qv_type *type) {
    subject *s = qv__known(w, type);
    trigger *first;
    if (w->depth > 0 || w->witness || !s || !is_plain(s) || !qv__entity_alive(qv__entities(w), e) ||
        !qv__sole_list(w, s, QV_REMOVE, e, &first)) {
        return remove_in_full(w, e, type);
    }
    w->root.notice.tree++;
    const void *value = qv__pool_find(&s->pool, qv__slot(e));
    if (value && first) return remove_heard_at_root(w, e, s, value, first);
    if (value) qv__store_erase(&w->store, &s->pool, qv__slot(e));
    return QV_OK;
}
