#include "react/relay.h"

#include "react/delivery.h"

/* A family has at most one more reaction than there are legs that revisit an entity. */
bool qv__relay_make_room(qv_world *w) {
    relay *r = &w->relay;
    if (r->revisits + 2 >= w->guard.family_limit ||
        !RESERVE(qv__allocator(w), r->legs, r->capacity, r->count + 1)) {
        return false;
    }
    r->room = r->capacity;
    return true;
}

void qv__relay_finish(qv_world *w) {
    relay *r = &w->relay;
    for (uint32_t i = 0; i < r->count; i++)
        qv__unflag(qv__entities(w), r->legs[i].slot, ENTITY_RELAYED);
    r->count = r->revisits = 0;
}

static qv_status land_legs(qv_world *w) {
    qv_status status = QV_OK;
    for (uint32_t i = 0; i < w->relay.count && !status; i++) {
        const leg *l = &w->relay.legs[i];
        qv_entity e = qv__entity_at(qv__entities(w), l->slot);
        status = qv__floor_with_reaction(w, l->observer, l->subject, e);
    }
    w->root.step.cause = w->cause;
    w->floor = NULL;
    qv__relay_finish(w);
    return status;
}

static qv_status land_baton(qv_world *w, const small_values *values) {
    task *t = &w->relay.baton;
    qv_notice handed = t->notice;
    uint64_t reason = t->reason;
    qv__task_init(w, t, handed.kind, t->subject, handed.entity);
    t->reason = reason;
    qv__show_values(t, values);

    /* Nothing had been stirred when it was made. */
    t->notice.origin = w->root.notice.origin;
    t->born = w->root.born;

    qv_status status =
        qv__floor_with_reaction(w, w->running, w->root.subject, w->root.notice.entity);
    if (status) w->floor = w->agenda.next;
    qv__queue(w, t, qv__notice_step);
    w->relay.listeners = NULL;
    return status;
}

void qv__relay_land(qv_world *w) {
    w->stirred = true;
    const small_values *values = qv__baton_values(w);
    qv_status legs = w->relay.count ? land_legs(w) : QV_OK;
    qv_status baton = qv__baton_is_in_the_air(w) ? land_baton(w, values) : QV_OK;
    if (legs || baton) qv__guard_give_up(w, legs ? legs : baton);
}
