/* Registering an observer, and the notices for one alone: catching up, and a run by hand. */
#include "executor/call_frame.h"
#include "executor/value_callbacks.h"
#include "observer/filter.h"
#include "observer/listeners.h"
#include "world/deferred_writes.h"
#include "world/links.h"
#include "world/owners.h"

static qv_status run_by_hand(qv_world *w, observer *o, qv_entity e) {
    if (e != QV_NONE && !qv__entity_lacks(qv__entities(w), e, ENTITY_DEAD | ENTITY_REFUSES_EVENTS))
        return QV_GONE;
    task *t = qv__task_create(w, qv__untyped(w), QV_BY_HAND, e);
    if (!t) return qv__arena_failure(w);
    qv__set_only_listener(t, &o->first);
    qv__post(w, t, QV_BY_HAND);
    return QV_OK;
}

qv_status qv_observer_run(qv_world *w, qv_observer handle, qv_entity e) {
    observer *o = qv__observer_find(w, handle);
    if (!o) return QV_STALE;
    qv_status status = qv__begin(w);
    if (!status) status = run_by_hand(w, o, e);
    return qv__end(w, status);
}

/* Whether another of the observer's triggers, wider or earlier, tells it the same. */
static bool is_told_anyway(const qv_world *w, trigger *via, const type_record *r, uint32_t slot,
                           uint32_t target) {
    observer *o = qv__owner_of(via);
    if (via->kind == QV_ENTER) return false;
    for (trigger *t = qv__next_trigger(o, NULL); t != via; t = qv__next_trigger(o, t)) {
        bool same_type = t->record == r->index || t->record == qv__untyped(w)->index;
        if (t->kind == via->kind && same_type &&
            (target ? qv__hears_link(t, slot, target) : t->slot == 0 || t->slot == slot))
            return true;
    }
    return false;
}

/* What is already on its way out is left out, as its removal may not be heard. */
static qv_status tell(qv_world *w, trigger *via, type_record *r, uint32_t slot,
                      task_list *notices) {
    qv_entity e = qv__entity_at(qv__entities(w), slot);
    bool exists = r->type ? qv__stored(w, r, slot) != NULL : qv__filter_fits(w, r, slot);
    if (!exists || !qv__entity_writable(qv__entities(w), e) || qv__removal_under_way(w, r, slot) ||
        is_told_anyway(w, via, r, slot, 0)) {
        return QV_OK;
    }
    task *t = qv__task_create(w, r, via->kind, e);
    if (!t) return qv__arena_failure(w);
    qv_status status =
        r->type ? qv__task_keep_value(w, t, qv__stored(w, r, slot), r->traits) : QV_OK;
    if (status) return status;
    qv__set_only_listener(t, via);
    qv__task_list_append(notices, t);
    return QV_OK;
}

static qv_status tell_of_type(qv_world *w, trigger *via, type_record *r, task_list *notices) {
    if (via->slot) return tell(w, via, r, via->slot, notices);
    const pool *candidates = r->type ? &r->pool : &qv__filter_lead(r)->pool;
    qv_status status = QV_OK;
    uint32_t cursor = 0;
    for (uint32_t slot; !status && (slot = qv__store_next(qv__store(w), candidates, &cursor));)
        status = tell(w, via, r, slot, notices);
    return status;
}

static qv_status tell_of_link(qv_world *w, trigger *via, type_record *r, uint32_t number,
                              task_list *notices) {
    qv_entity source = qv__link_entity(qv__store(w), &r->relation->links, number, AT_SOURCE);
    qv_entity target = qv__link_entity(qv__store(w), &r->relation->links, number, AT_TARGET);
    if (qv__unlink_under_way(w, r, number) ||
        is_told_anyway(w, via, r, qv__slot(source), qv__slot(target)))
        return QV_OK;
    task *t = qv__task_create(w, r, QV_LINK, source);
    if (!t) return qv__arena_failure(w);
    qv_status status = qv__task_keep_value(w, t, qv__link_value(r->relation, number), r->traits);
    if (status) return status;
    t->notice.target = target;
    qv__set_only_listener(t, via);
    qv__task_list_append(notices, t);
    return QV_OK;
}

static qv_status tell_of_relation(qv_world *w, trigger *via, const relation *rel,
                                  task_list *notices) {
    link_end end = qv__hears_link(via, via->slot, 0) ? AT_SOURCE : AT_TARGET;
    qv_status status = QV_OK;
    for (uint32_t cursor = 0, slot = via->slot;
         via->slot ? slot : (slot = qv__store_next(qv__store(w), rel->tag, &cursor)); slot = 0) {
        EACH_LINK(number, &rel->links, end, slot) {
            if (!status) status = tell_of_link(w, via, qv__record_of(rel->values), number, notices);
        }
    }
    return status;
}

static qv_status tell_of_links(qv_world *w, trigger *via, task_list *notices) {
    qv_status status = QV_OK;
    EACH_RELATION(rel, qv__store(w)) {
        if (!status && (!via->record || via->record == qv__record_of(rel->values)->index))
            status = tell_of_relation(w, via, rel, notices);
    }
    return status;
}

static qv_status tell_of_trigger(qv_world *w, trigger *via, task_list *notices) {
    type_record *r = qv__record_at(w, via->record);
    if (via->kind == QV_LINK) return tell_of_links(w, via, notices);
    if (via->kind != QV_ADD && via->kind != QV_MATCH && via->kind != QV_ENTER) return QV_OK;
    if (r != qv__untyped(w)) return tell_of_type(w, via, r, notices);

    qv_status status = QV_OK;
    for (uint32_t rank = 0; rank < qv__store(w)->rank_count && !status; rank++) {
        r = qv__ranked(w, rank);
        if (via->kind == QV_ADD ? !(r->traits & TRAIT_LINK_TAG) : r->traits & TRAIT_STATE)
            status = tell_of_type(w, via, r, notices);
    }
    return status;
}

static qv_status catch_up(qv_world *w, observer *o) {
    task_list notices = {0};
    qv_status status = QV_OK;
    for (trigger *t = NULL; !status && (t = qv__next_trigger(o, t));)
        status = tell_of_trigger(w, t, &notices);
    if (status) qv__discard_tasks(w, &notices);
    for (task *t; (t = qv__task_list_take(&notices));) {
        if (t->notice.kind == QV_LINK) {
            qv__post_link_notice(w, t);
        } else {
            qv__post(w, t, t->notice.kind);
        }
    }
    return status;
}

qv_status qv__observer_catch_up(qv_world *w, qv_observer handle) {
    observer *o = qv__observer_find(w, handle);
    if (!o) return QV_STALE;
    if (o->listener.acts_as == BY_RULE) o->listener.acts_as = BY_CATCH_UP;
    qv_status status = qv__begin(w);
    return qv__end(w, status ? status : catch_up(w, o));
}

void qv__end_owned_observer(qv_world *w, tie *t) {
    qv__observer_end(w, CONTAINER_OF(t, observer_extras, owner)->observer);
}

static qv_status observe(qv_world *w, const qv_observer_desc *desc, uint64_t *id) {
    observer *o = NULL;
    qv_status status = qv__observer_create(w, desc, &o);
    if (!o) return status;
    *id = qv__slab_id(&o->item);
    if (!status && desc->owner.kind)
        status = qv__tie(w, &qv__extras_of(o)->owner, qv__end_owned_observer, &desc->owner);
    if (!status) status = qv__add_triggers(w, o, desc);
    if (!status && desc->catch_up) status = catch_up(w, o);
    if (status) {
        qv__observer_end(w, o);
        return status;
    }
    if (desc->release) qv__extras_of(o)->release = desc->release;
    qv__item_changed(qv__store(w), ITEM_NEW_OBSERVER, o, 0);
    return QV_OK;
}

qv_observer qv_observe_using(qv_world *w, const qv_observer_desc *desc) {
    if (qv__is_missing(w, desc, "qv_observe")) return (qv_observer){0};
    uint64_t id = 0;
    qv_status status = qv__begin_at(w, desc->site);
    if (!status) status = observe(w, desc, &id);
    if (status) qv__release(w, desc->release, desc->user);
    return (qv_observer){qv__end_with_handle(w, status, id)};
}
