#include "react/delivery.h"

#include "react/event.h"
#include "react/filter.h"
#include "store/matcher.h"

static bool patterns_fire(qv_world *w, const extra_trigger *x, const qv_notice *n) {
    aside saved = qv__aside_begin(w, QV_MISUSE);
    bool fires =
        (n->kind == QV_ENTER ||
         qv__matcher_fires(x->from, n->before, n->reentry ? NULL : n->after)) &&
        (n->kind == QV_EXIT || qv__matcher_fires(x->to, n->after, n->reentry ? NULL : n->before));
    qv__aside_end(w, saved);
    return fires;
}

static bool trigger_accepts(qv_world *w, const task *t, const trigger *via) {
    if (!via->live) return false;
    if (!via->is_extra) return true;
    const extra_trigger *x = CONTAINER_OF(via, extra_trigger, trigger);
    if (t->notice.kind >= QV_EXIT) return patterns_fire(w, x, &t->notice);
    qv_delivery unwanted = t->notice.target == QV_NONE ? QV_TARGETED_ONLY : QV_BROADCAST_ONLY;
    return x->delivery != unwanted && (!x->aimed || qv_aimed_at_type(&t->notice, x->aimed));
}

static bool filters_accept(qv_world *w, const observer_extras *x, qv_entity e) {
    if (x->with) {
        bool alive = qv__entity_alive(qv__entities(w), e);
        if (alive ? !qv__fits(x->with, x->without, qv__slot(e)) : x->with[0] != NULL) return false;
    }
    if (!x->when) return true;
    qv_entity holder = x->when_entity ? x->when_entity : e;
    if (!qv__entity_alive(qv__entities(w), holder)) return false;
    return qv__value_fits(w, x->when_patterns, qv__pool_find(&x->when->pool, qv__slot(holder)));
}

static NOINLINE bool accepts(qv_world *w, task *t, observer *o, const trigger *via) {
    if (o->flags & (OBSERVER_ENDED | OBSERVER_PAUSED) || t->last_heard_by == o) return false;
    if (o->flags & OBSERVER_PICKY && via && !trigger_accepts(w, t, via)) return false;
    if (o->flags & OBSERVER_MUTED && qv__is_muted(w, o, t->notice.entity)) return false;
    if (o->flags & OBSERVER_FILTERS && !filters_accept(w, o->extras, t->notice.entity))
        return false;
    if (o->flags & OBSERVER_OVERLAPS && !qv__first_hearing(w, t, o)) return false;
    t->last_heard_by = o;
    if (o->flags & OBSERVER_ONCE) w->stirred = true;
    return true;
}

static ALWAYS_INLINE void react(qv_world *w, task *t, observer *o, const trigger *via) {
    if (UNLIKELY(o->flags) && !accepts(w, t, o, via)) return;
    if (!qv__family_has_room(w, t, o)) return;
    if (LIKELY(w->fuel > 0)) {
        w->fuel--;
    } else if (!qv__refuel(w, qv__observer_label(o))) {
        t->cursor_count = 0;
        return;
    }

    /* A notice that is with its last observer can hold nothing up. */
    if (w->lone == t && t->cursor_count == 0 && !(t->flags & TASK_REMOVAL)) w->lone = NULL;
    w->running = o;
    if (UNLIKELY(w->witness)) {
        w->witness->run_observer(w, t, o, false);
    } else {
        o->run(w, &t->notice, o->user);
    }
    if (w->stirred) qv__end_callback(w);
    w->running = NULL;
}

/* The steps of a teardown or a transition that nobody hears would only crowd the record. */
void qv__witness_notice(qv_world *w, task *t) {
    bool matters = WITNESSED_KINDS & KIND_BIT(t->notice.kind) ||
                   (t->notice.kind == QV_REMOVE && !t->notice.despawning);
    if ((matters || t->cursor_count > 0) && !(t->flags & TASK_SEEN)) w->witness->see_notice(w, t);
}

void qv__deliver_to(qv_world *w, task *t, observer *o, const trigger *via) {
    t->cursor_count = 0;
    t->last_heard_by = NULL;
    react(w, t, o, via);
}

/* Merges the lists. */
static ALWAYS_INLINE trigger *take_next_trigger(task *t) {
    unsigned best = 0;
    for (unsigned i = 1; i < t->cursor_count; i++) {
        if (qv__runs_before(t->cursors[i]->observer, t->cursors[best]->observer)) best = i;
    }
    trigger *taken = t->cursors[best];
    t->cursors[best] = taken->next ? taken->next : t->cursors[--t->cursor_count];
    return taken;
}

static ALWAYS_INLINE bool deliver(qv_world *w, task *t) {
    while (t->cursor_count > 0 && !qv__interrupted(w, t)) {
        const trigger *via = take_next_trigger(t);
        if (via->born <= t->born) react(w, t, via->observer, via);
    }
    return t->cursor_count == 0;
}

bool qv__deliver(qv_world *w, task *t) { return deliver(w, t); }

void qv__notice_step(qv_world *w, task *t) {
    if (t->phase == NOTICE_QUEUED) {
        if (qv__give_way_in_lane(w, t)) return;
        t->phase = NOTICE_UNDER_WAY;
        qv__start_delivery(w, t);
    }
    if (!deliver(w, t)) return;

    /* Finishing before the last observer's consequences changes no order, and keeps chains small.
     * A destructor could show the difference, so it waits. */
    if (!(t->flags & TASK_OWNS_VALUES) || !qv__interrupted(w, t)) qv__task_finish(w, t);
}
