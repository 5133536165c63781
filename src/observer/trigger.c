/* Checking triggers, and adding them to and dropping them from their channels. */
#include "executor/attempt.h"
#include "executor/error_report.h"
#include "observer/filter.h"
#include "observer/listeners.h"
#include "observer/registry.h"
#include "store/matcher.h"

enum { FEW_TRIGGERS = 8 };

static bool is_state_kind(qv_notice_kind kind) { return kind >= QV_EXIT && kind <= QV_ENTER; }
static bool is_link_kind(qv_notice_kind kind) { return kind >= QV_LINK; }
static bool is_match_kind(qv_notice_kind kind) { return kind == QV_MATCH || kind == QV_UNMATCH; }

static const char *role_fault(const qv_trigger *spec, const type_record *r) {
    if (spec->kind == QV_EMIT)
        return r->traits & TRAIT_NO_EVENT ? "needs a type declared with QV_EVENT" : NULL;
    if (is_state_kind(spec->kind))
        return r->traits & TRAIT_STATE ? NULL : "needs a type declared with QV_STATE";
    if (is_link_kind(spec->kind))
        return r->type->role == QV_ROLE_RELATION ? NULL : "needs a type declared with QV_RELATION";
    if (!(WRITE_KINDS & KIND_BIT(spec->kind))) return "is of a kind that takes no type";
    bool of_signal = spec->kind == QV_CHANGE && spec->entity && r->type->role == QV_ROLE_DATA;
    if (of_signal) return NULL;
    if (r->type->role == QV_ROLE_RELATION)
        return "names a relation, which is heard with qv_on_link, qv_on_relink and qv_on_unlink";
    return r->traits & TRAIT_NO_COMPONENT ? "needs a component or a state" : NULL;
}

/* With no `with`, a filter would fit every new entity, and a spawn makes no notice. That is just
 * what qv_on_enable wants. */
static bool has_filter(const qv_trigger *spec) {
    return (spec->with && spec->with[0]) ||
           (spec->kind == QV_MATCH && spec->without &&
            spec->without[0] == qv_type_of(qv_disabled) && !spec->without[1]);
}

static const char *option_fault(const qv_trigger *spec) {
    if (spec->kind == QV_BY_HAND || (unsigned)spec->kind >= NOTICE_KINDS)
        return "has no known kind";
    if ((spec->delivery || spec->aimed) && spec->kind != QV_EMIT)
        return "is no event trigger, so it takes no .delivery or .aimed";
    if (spec->at_target && !is_link_kind(spec->kind)) return "is no link's, so it has no target";
    if (spec->delivery == QV_BROADCAST_ONLY && spec->entity)
        return "wants broadcasts to one entity";
    if (is_match_kind(spec->kind) ? !has_filter(spec) : spec->with || spec->without)
        return "must have a component in .with if it is a match or unmatch, and no filter if not";
    if (!spec->from && !spec->to) return NULL;
    if (!is_state_kind(spec->kind) || !spec->type) return "has patterns, so it needs a state";
    if (spec->kind == QV_ENTER ? spec->from : spec->kind == QV_EXIT ? spec->to : NULL)
        return "has .from and .to the wrong way round; a transition trigger takes both";
    const char *fault = qv__matcher_fault(spec->from, spec->type);
    return fault ? fault : qv__matcher_fault(spec->to, spec->type);
}

static COLD qv_status reject(qv_world *w, label who, const char *where, const char *fault) {
    message m = {0};
    qv__message_add(&m, "observer ");
    qv__add_source(&m, who);
    qv__message_add(&m, ": %s: %s", where, fault);
    return qv__report(w, QV_MISUSE, &m);
}

qv_status qv__trigger_check(qv_world *w, const qv_trigger *spec, label who, const char *where,
                            type_record **out) {
    const char *fault = option_fault(spec);
    *out = qv__untyped(w);
    if (!fault && spec->type) {
        qv_status status = qv__record_for(w, spec->type, 0, "qv_observe", out);
        if (status) return status;
        fault = role_fault(spec, *out);
    }
    if (fault) return reject(w, who, where, fault);
    if (spec->entity && !qv__entity_alive(qv__entities(w), spec->entity)) return QV_GONE;
    return is_match_kind(spec->kind) ? qv__filter_for(w, spec->with, spec->without, out) : QV_OK;
}

/* Those that want only broadcasts watch slot 0, so that no targeted event has to pass them. Those
 * for one entity's links of any relation are among those for any entity, as a link has two. */
static trigger **list_of(channel *c, const trigger *t) {
    if (is_link_kind(t->kind) && t->record == 0) return &c->any_entity;
    bool watches = t->slot || (t->is_extra && CONTAINER_OF(t, extra_trigger, trigger)->delivery ==
                                                  QV_BROADCAST_ONLY);
    return watches ? TABLE_AT(&c->by_entity, trigger *, t->slot) : &c->any_entity;
}

static bool has_conditions(const qv_trigger *spec) {
    return spec->delivery || spec->aimed || is_state_kind(spec->kind) ||
           (is_link_kind(spec->kind) && spec->entity);
}

static trigger *make_extra(qv_world *w, observer *o, const qv_trigger *spec) {
    const allocator *a = qv__allocator(w);
    observer_extras *extras = qv__ensure_extras(w, o);
    extra_trigger *x = extras ? qv__alloc_zeroed(a, sizeof *x) : NULL;
    if (!x) return NULL;
    x->from = spec->from ? qv__matcher_copy(spec->from, a) : NULL;
    x->to = spec->to ? qv__matcher_copy(spec->to, a) : NULL;
    if (!x->from != !spec->from || !x->to != !spec->to) {
        qv__free(a, x->from);
        qv__free(a, x->to);
        qv__free(a, x);
        return NULL;
    }
    x->delivery = spec->delivery;
    x->aimed = spec->aimed;
    x->at_target = spec->at_target;
    x->trigger = (trigger){.subscription = {NULL, &o->listener, qv__tick(w)}, .is_extra = true};
    qv__list_insert_before(&extras->triggers, &x->siblings);
    extras->trigger_count++;

    if (o->first.live) extras->kinds |= KIND_BIT(o->first.kind);
    if (extras->kinds & KIND_BIT(spec->kind)) o->listener.checks |= OBSERVER_OVERLAPS;
    if (has_conditions(spec)) o->listener.checks |= OBSERVER_CONDITIONAL;
    extras->kinds |= KIND_BIT(spec->kind);
    return &x->trigger;
}

static bool reserve_watching(qv_world *w, channel *c, uint32_t slot) {
    return TABLE_ENSURE(&c->by_entity, qv__allocator(w), trigger *, slot) &&
           TABLE_ENSURE(&qv__registry(w)->watchers, qv__allocator(w), chain *, slot);
}

static void enlist(qv_world *w, channel *c, trigger *t) {
    qv__trigger_list_insert(w, list_of(c, t), t);
    if (t->slot || list_of(c, t) != &c->any_entity)
        qv__flag(qv__entities(w), t->slot, ENTITY_WATCHED);
    if (t->slot) qv__chain_push(qv__watchers(w, t->slot), &t->watch);
}

static void delist(qv_world *w, channel *c, trigger *t) {
    qv__trigger_list_remove(w, list_of(c, t), t);
    qv__chain_remove(&t->watch);
}

qv_status qv__trigger_add(qv_world *w, observer *o, const qv_trigger *spec, type_record *r,
                          bool is_first) {
    channel *c = &qv__observed(r)->channels[spec->kind];
    uint32_t slot = qv__slot(spec->entity);
    if ((slot || spec->delivery == QV_BROADCAST_ONLY) && !reserve_watching(w, c, slot))
        return QV_NO_MEMORY;

    trigger *t = is_first && !has_conditions(spec) ? &o->first : make_extra(w, o, spec);
    if (!t) return QV_NO_MEMORY;
    t->slot = slot;
    t->record = r->index & (MOST_RECORDS - 1);
    t->kind = spec->kind & 0xFU;
    t->live = true;

    enlist(w, c, t);
    c->count++;
    qv__observed(r)->heard |= KIND_BIT(spec->kind);
    qv__update_listeners(w, r, spec->kind);
    return QV_OK;
}

bool qv__trigger_move(qv_world *w, trigger *t, uint32_t slot) {
    channel *c = &qv__observed(qv__record_at(w, t->record))->channels[t->kind];
    if (!reserve_watching(w, c, slot)) return false;
    delist(w, c, t);
    t->slot = slot;
    enlist(w, c, t);
    return true;
}

void qv__trigger_drop(qv_world *w, trigger *t) {
    type_record *r = qv__record_at(w, t->record);
    channel *c = &qv__observed(r)->channels[t->kind];
    delist(w, c, t);
    if (--c->count == 0) qv__observed(r)->heard &= ~KIND_BIT(t->kind);
    qv__update_listeners(w, r, t->kind);
    t->live = false;
    t->subscription.listener->checks |= OBSERVER_CONDITIONAL;
    qv__needs_cleanup(w);
    if (!t->is_extra) return;

    qv__list_remove(&CONTAINER_OF(t, extra_trigger, trigger)->siblings);
    qv__extras_of(qv__owner_of(t))->trigger_count--;
    t->prev = qv__registry(w)->retired;
    qv__registry(w)->retired = t;
}

trigger *qv__next_trigger(observer *o, trigger *after) {
    if (!after && o->first.live) return &o->first;
    if (!qv__extras_of(o)) return NULL;
    list *head = &qv__extras_of(o)->triggers;
    list *next = after && after->is_extra
                     ? CONTAINER_OF(after, extra_trigger, trigger)->siblings.next
                     : head->next;
    return next == head ? NULL : &CONTAINER_OF(next, extra_trigger, siblings)->trigger;
}

/* It searches the observer's triggers or the channel's, so that neither being many is slow. */
bool qv__triggers_drop_like(qv_world *w, observer *o, const qv_trigger *spec, type_record *r) {
    const channel *c = &qv__observed(r)->channels[spec->kind];
    uint32_t slot = qv__slot(spec->entity);
    bool in_two_lists = slot ? is_link_kind(spec->kind) && !spec->type : qv__watching(c, 0) != NULL;
    bool by_observer =
        !qv__extras_of(o) || qv__extras_of(o)->trigger_count <= FEW_TRIGGERS || in_two_lists;
    trigger *t = by_observer ? qv__next_trigger(o, NULL)
                 : slot      ? qv__watching(c, slot)
                             : c->any_entity;
    bool found = false;
    for (; t; t = by_observer ? qv__next_trigger(o, t) : qv__next_in_list(t)) {
        if (qv__owner_of(t) == o && t->record == r->index && t->kind == spec->kind &&
            t->slot == slot && !t->is_hidden &&
            (!is_link_kind(spec->kind) ||
             qv__hears_link(t, spec->at_target ? 0 : slot, spec->at_target ? slot : 0))) {
            (qv__is_logging(w) ? qv__hide_trigger : qv__trigger_drop)(w, t);
            found = true;
        }
    }
    return found;
}
