#include "react/root.h"

#include "react/delivery.h"
#include "react/relay.h"

qv_status qv__resume_at_root(qv_world *w, trigger *rest, uint32_t fuel, step_fn *run) {
    qv__relay_land(w);
    task *t = &w->root;
    t->last_heard_by = w->running;
    t->cursors[0] = rest;
    t->cursor_count = rest && !(t->flags & TASK_STOPPED);
    t->phase = NOTICE_UNDER_WAY;
    t->step.run = run;

    /* The observers may have spent fuel of their own, or been refuelled. */
    uint32_t spent = w->guard.first_fuel - fuel;
    w->fuel -= spent < w->fuel ? spent : w->fuel;

    /* It is older than anything that its observers have queued. */
    list *beneath = t->step.cause ? &t->step.cause->step.link : &w->agenda;
    if (w->floor == beneath) w->floor = &t->step.link;
    qv__list_insert_before(beneath, &t->step.link);
    return qv__finish_tree(w, QV_OK);
}

static ALWAYS_INLINE qv_status carry_on(qv_world *w, trigger *rest, uint32_t fuel,
                                        in_place_mode mode) {
    while (w->stirred == STIRRED_BY_BATON && qv__relay_take_baton(w)) {
        if (mode == WITNESSED) w->root.reason = w->relay.baton.reason;
        rest = qv__run_in_place(w, w->relay.listeners, &fuel, mode);
    }
    if (rest || w->stirred) return qv__resume_at_root(w, rest, fuel, qv__notice_step);
    if (mode == WITNESSED) w->reason = w->root.reason = 0;
    qv__relay_finish(w);
    return qv__come_to_rest(w);
}

qv_status qv__carry_on(qv_world *w, trigger *rest, uint32_t fuel) {
    qv__cancel_encore(w);
    return carry_on(w, rest, fuel, PLAINLY);
}

static NOINLINE qv_status deliver_witnessed(qv_world *w, trigger *first) {
    uint32_t fuel = w->guard.first_fuel;
    trigger *rest = qv__run_in_place(w, first, &fuel, WITNESSED);
    return carry_on(w, rest, fuel, WITNESSED);
}

qv_status qv__deliver_in_place(qv_world *w, trigger *first) {
    if (UNLIKELY(w->witness)) return deliver_witnessed(w, first);
    uint32_t fuel = w->guard.first_fuel;
    trigger *rest = qv__run_in_place(w, first, &fuel, PLAINLY);
    return UNLIKELY(rest || w->stirred) ? qv__carry_on(w, rest, fuel) : qv__come_to_rest(w);
}
