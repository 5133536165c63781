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
    /* A lone task would have to join the history, which may fail; each write sees to that itself.
     */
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

qv_status qv_remove_value(qv_world *w, qv_entity e, const qv_type *type) {
    qv_status status = qv__begin(w);
    if (!status) status = request(w, e, type);
    return qv__end(w, status);
}
