/* Notices for one observer alone: a run by hand, and catching up on what exists. */
#include "react/delivery.h"
#include "react/filter.h"

static void step_for_one(qv_world *w, task *t) {
    if (t->phase == NOTICE_QUEUED) {
        if (qv__give_way_in_lane(w, t)) return;
        t->phase = NOTICE_UNDER_WAY;
        trigger *via = t->as.only;
        qv__deliver_to(w, t, via->observer, t->notice.kind == QV_BY_HAND ? NULL : via);
    }
    if (!qv__interrupted(w, t)) qv__task_finish(w, t);
}

qv_status qv__run_by_hand(qv_world *w, observer *o, qv_entity e) {
    if (e != QV_NONE && !qv__entity_lacks(qv__entities(w), e, ENTITY_DEAD | ENTITY_DEAF))
        return QV_GONE;
    task *t;
    qv_status status = qv__task_create(w, QV_BY_HAND, &w->any, e, 0, &t);
    if (status) return status;
    t->as.only = &o->first;
    qv__history_join(w, t);
    qv__queue(w, t, step_for_one);
    return QV_OK;
}

/* Whether another of the observer's triggers, wider or earlier, tells it the same. */
static bool is_told_anyway(const qv_world *w, trigger *via, const subject *s, uint32_t slot) {
    observer *o = via->observer;
    if (via->kind == QV_ENTER) return false;
    for (trigger *t = qv__next_trigger(o, NULL); t != via; t = qv__next_trigger(o, t)) {
        bool same_subject = t->subject == s->index || t->subject == w->any.index;
        if (t->kind == via->kind && same_subject && (t->slot == 0 || t->slot == slot)) return true;
    }
    return false;
}

/* What is already on its way out is left out, as its removal may not be heard. */
static qv_status tell(qv_world *w, trigger *via, subject *s, uint32_t slot, list **notices) {
    qv_entity e = qv__entity_at(qv__entities(w), slot);
    bool exists = s->type ? qv__pool_has(&s->pool, slot) : qv__filter_fits(s, slot);
    if (!exists || !qv__entity_writable(qv__entities(w), e) || qv__leaving(qv__lane(s, slot)) ||
        is_told_anyway(w, via, s, slot)) {
        return QV_OK;
    }
    task *t;
    qv_status status = qv__task_create(w, via->kind, s, e, 0, &t);
    if (!status && s->type) status = qv__task_keep_value(w, t, qv__pool_find(&s->pool, slot));
    if (status) return status;
    t->as.only = via;
    qv__ring_append(notices, &t->step.link);
    return QV_OK;
}

static qv_status tell_of_subject(qv_world *w, trigger *via, subject *s, list **notices) {
    if (via->slot) return tell(w, via, s, via->slot, notices);
    const pool *candidates = s->type ? &s->pool : &qv__filter_lead(s)->pool;
    qv_status status = QV_OK;
    for (uint32_t row = 0; row < candidates->count && !status; row++) {
        status = tell(w, via, s, candidates->slots[row], notices);
    }
    return status;
}

static qv_status tell_of_trigger(qv_world *w, trigger *via, list **notices) {
    subject *s = w->subjects[via->subject];
    if (via->kind != QV_ADD && via->kind != QV_MATCH && via->kind != QV_ENTER) return QV_OK;
    if (s != &w->any) return tell_of_subject(w, via, s, notices);

    qv_status status = QV_OK;
    for (uint32_t rank = 0; rank < w->store.rank_count && !status; rank++) {
        s = qv__ranked(w, rank);
        if (via->kind == QV_ADD || s->traits & TRAIT_GATED)
            status = tell_of_subject(w, via, s, notices);
    }
    return status;
}

qv_status qv__catch_up(qv_world *w, observer *o) {
    list *notices = NULL;
    qv_status status = qv__prepare(w);
    for (trigger *t = NULL; !status && (t = qv__next_trigger(o, t));) {
        status = tell_of_trigger(w, t, &notices);
    }
    if (status) qv__discard_ring(w, &notices);
    qv__queue_ring(w, &notices, step_for_one);
    return status;
}
