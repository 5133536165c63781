#include "observer/listeners.h"

#include "executor/attempt.h"
#include "executor/call_frame.h"
#include "observer/filter.h"
#include "store/matcher.h"

const subscription qv__mixed_listeners;

static void update_channel(const qv_world *w, const type_record *r, unsigned kind) {
    channel *c = &qv__observed(r)->channels[kind];
    bool is_mixed = qv__registry(w)->heard_everywhere & KIND_BIT(kind);
    c->unwatched = is_mixed ? &qv__mixed_listeners : (const subscription *)c->any_entity;
}

void qv__init_observed_type(qv_world *w, type_record *r) {
    for (unsigned kind = 0; kind < NOTICE_KINDS; kind++) update_channel(w, r, kind);
    uint32_t usual = KIND_BIT(r->traits & TRAIT_NO_EVENT ? QV_CHANGE : QV_EMIT);
    r->traits &= ~(uint32_t)TRAIT_MIXED;
    if (qv__registry(w)->heard_everywhere & usual) r->traits |= TRAIT_MIXED;
}

/* A tracer is told of every notice of some kinds, and of the others that somebody hears. */
void qv__update_listeners(qv_world *w, const type_record *r, qv_notice_kind kind) {
    update_channel(w, r, kind);
    if (r->index != 0) return;
    registry *g = qv__registry(w);
    uint32_t everywhere = qv__is_traced(w) ? KIND_BIT(NOTICE_KINDS) - 1 : 0;
    g->heard_anyway = qv__observed(r)->heard | everywhere;
    for (unsigned k = 0; k < NOTICE_KINDS; k++) {
        if (qv__observed(r)->channels[k].any_entity) everywhere |= KIND_BIT(k);
    }
    if (everywhere == g->heard_everywhere) return;
    g->heard_everywhere = everywhere;
    for (uint32_t i = 0; i < qv__record_count(w); i++)
        qv__init_observed_type(w, qv__record_at(w, i));
}

bool qv__is_watched_for(const qv_world *w, const type_record *r, qv_notice_kind kind,
                        uint32_t slot) {
    return qv__watching(&qv__observed(r)->channels[kind], slot) ||
           qv__watching(&qv__observed(qv__untyped(w))->channels[kind], slot);
}

static const filter_terms *needed_terms(const trigger *t) {
    const observer_extras *x = qv__extras_of(qv__owner_of(t));
    return x && x->filter && x->filter->with_count ? x->filter : NULL;
}

bool qv__has_filtered_listener(const qv_world *w, const type_record *event) {
    const type_record *records[] = {event, qv__untyped(w)};
    for (size_t i = 0; i < COUNT_OF(records); i++) {
        const trigger *t = qv__observed(records[i])->channels[QV_EMIT].any_entity;
        while (t && !needed_terms(t)) t = qv__next_in_list(t);
        if (t) return true;
    }
    return false;
}

/* Merges the lists: the cursor takes the earliest of their heads. */
static void move_cursor_to_earliest(task *t) {
    for (size_t i = 0; i < COUNT_OF(t->other_lists); i++) {
        const subscription *other = t->other_lists[i];
        if (!other) continue;
        if (t->cursor && !qv__runs_before(qv__trigger_of(other), qv__trigger_of(t->cursor)))
            continue;
        t->other_lists[i] = t->cursor;
        t->cursor = other;
    }
}

/* The lists for one record: of any entity, and of the notice's own. Either may be NULL. */
static ALWAYS_INLINE void find_lists(const task *t, const type_record *r, const trigger **lists) {
    const channel *c = &qv__observed(r)->channels[t->notice.kind];
    lists[0] = t->notice.entity == t->notice.target || t->flags & TASK_FILTERED_ROUTE
                   ? c->any_entity
                   : NULL;
    lists[1] = qv__watching(c, qv__slot(t->notice.entity));
}

/* The steps of a teardown or a transition that nobody hears would only crowd the record. */
static bool is_worth_tracing(const task *t) {
    return t->cursor || ALWAYS_TRACED & KIND_BIT(t->notice.kind) ||
           ((t->notice.kind == QV_REMOVE || t->notice.kind == QV_UNLINK) && !t->notice.despawning);
}

/* Any of the lists may be NULL. */
static ALWAYS_INLINE void use_lists(qv_world *w, task *t, const trigger **lists) {
    size_t count = 0;
    for (size_t i = 0; i < MOST_LISTS; i++) {
        const trigger *first = lists[i];
        lists[i] = NULL;
        if (first) lists[count++] = first;
    }
    if (count > 2 || (count && t->flags & TASK_FILTERED_ROUTE) ||
        !qv__chain_lists(t, lists[0], lists[1])) {
        t->cursor = &lists[0]->subscription;
        for (size_t i = 1; i < MOST_LISTS; i++)
            t->other_lists[i - 1] = (const subscription *)lists[i];
        t->flags |= TASK_CHECKED;
        move_cursor_to_earliest(t);
    }
    if (qv__is_traced(w) && !(t->flags & TASK_TRACED) && is_worth_tracing(t))
        t->flags |= TASK_TO_TRACE;
}

static NOINLINE void find_all_listeners(qv_world *w, task *t) {
    const trigger *lists[MOST_LISTS] = {0};
    find_lists(t, t->record, lists);
    if (t->record->index != 0) find_lists(t, qv__untyped(w), lists + 2);
    use_lists(w, t, lists);
}

void qv__find_link_listeners(qv_world *w, task *t) {
    const channel *c = &qv__observed(t->record)->channels[t->notice.kind];
    uint32_t source = qv__slot(t->notice.entity), target = qv__slot(t->notice.target);
    t->flags &= ~(uint32_t)(TASK_CHECKED | TASK_HEARD | TASK_HAS_NEXT_LIST);
    use_lists(w, t,
              (const trigger *[MOST_LISTS]){
                  c->any_entity, qv__watching(c, source),
                  source == target ? NULL : qv__watching(c, target),
                  qv__observed(qv__untyped(w))->channels[t->notice.kind].any_entity});
}

void qv__find_listeners(qv_world *w, task *t) {
    const trigger *lists[2];
    t->flags &= ~(uint32_t)(TASK_CHECKED | TASK_HEARD | TASK_HAS_NEXT_LIST);
    find_lists(t, t->record, lists);
    if (qv__registry(w)->heard_anyway & KIND_BIT(t->notice.kind) ||
        t->flags & TASK_FILTERED_ROUTE || !qv__chain_lists(t, lists[0], lists[1]))
        find_all_listeners(w, t);
}

void qv__include_waiting_listeners(const task *t) {
    const channel *c = &qv__observed(t->record)->channels[QV_EMIT];
    const channel *any = &qv__observed(qv__untyped(t->record->world))->channels[QV_EMIT];
    uint32_t slot = qv__slot(t->notice.target);
    trigger *lists[] = {c->any_entity, qv__watching(c, slot), any->any_entity,
                        qv__watching(any, slot)};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (trigger *x = lists[i]; x; x = qv__next_in_list(x)) {
            if (x->subscription.born > t->born && x->is_extra &&
                qv__extras_of(qv__owner_of(x))->hears_waiting)
                x->subscription.born = t->born;
        }
    }
}

bool qv__start_delivery(qv_world *w, task *t) {
    qv__find_listeners(w, t);
    if (qv__is_traced(w) && is_worth_tracing(t)) qv__trace_notice(w, t);
    return t->cursor;
}

void qv__post_all(qv_world *w, task_list *notices) {
    for (task *t; (t = qv__task_list_take(notices));) qv__post(w, t, t->notice.kind);
}

static bool patterns_fire(qv_world *w, const extra_trigger *x, const qv_notice *n) {
    nested_scope outer = qv__scope_begin(w, QV_MISUSE);
    bool fires =
        (n->kind == QV_ENTER ||
         qv__matcher_fires(x->from, n->before, n->reentry ? NULL : n->after)) &&
        (n->kind == QV_EXIT || qv__matcher_fires(x->to, n->after, n->reentry ? NULL : n->before));
    qv__scope_end(w, outer);
    return fires;
}

bool qv__rule_hears_entering(qv_world *w, const type_record *state, const void *value) {
    const qv_notice entering = {.kind = QV_ENTER, .after = value};
    for (const trigger *t = qv__observed(state)->channels[QV_ENTER].any_entity; t;
         t = qv__next_in_list(t)) {
        const listener *l = t->subscription.listener;
        if (!t->live || l->checks & OBSERVER_MIRROR || l->made.is_late) continue;
        if (!t->is_extra || patterns_fire(w, CONTAINER_OF(t, extra_trigger, trigger), &entering))
            return true;
    }
    return false;
}

static bool trigger_accepts(qv_world *w, const task *t, const trigger *via) {
    if (t->notice.kind == QV_BY_HAND) return true;
    if (!via->live || (via->is_hidden && !t->notice.restored)) return false;
    if (!via->is_extra) return true;
    const extra_trigger *x = CONTAINER_OF(via, extra_trigger, trigger);
    if (t->notice.kind >= QV_LINK)
        return qv__hears_link(via, qv__slot(t->notice.entity), qv__slot(t->notice.target));
    if (t->notice.kind >= QV_EXIT) return patterns_fire(w, x, &t->notice);
    qv_delivery unwanted = t->notice.target == QV_NONE ? QV_TARGETED_ONLY : QV_BROADCAST_ONLY;
    return x->delivery != unwanted && (!x->aimed || qv_aimed_at_type(&t->notice, x->aimed));
}

static bool filters_accept(qv_world *w, const observer_extras *x, qv_entity e) {
    if (x->filter) {
        bool alive = qv__entity_alive(qv__entities(w), e);
        if (alive ? !qv__fits(w, x->filter, qv__slot(e)) : x->filter->with_count > 0) return false;
    }
    if (!x->when) return true;
    qv_entity holder = x->when_entity ? x->when_entity : e;
    if (!qv__entity_alive(qv__entities(w), holder)) return false;
    return qv__value_fits(w, x->when_patterns, qv__stored(w, x->when, qv__slot(holder)));
}

/* An observer hears a notice once, however many of its triggers match. Those of one entity come
 * one after another, and those further up an event's route are found by a tally. */
static bool has_just_heard(const task *t, const listener *l) {
    return t->flags & TASK_HEARD && t->last_heard_by == l;
}

static bool is_first_hearing(qv_world *w, task *t, const observer *o) {
    if (t->flags & TASK_BUBBLING) {
        uint64_t *hearings = qv__tally(w, &o->first, t->as.event.serial);
        if (!hearings || ++*hearings > 1) return false;
    }
    t->last_heard_by = &o->listener;
    t->flags |= TASK_HEARD;
    return true;
}

/* A trigger on any entity has its turn at the first entity on the route that has its `with`. */
static bool is_its_stop(qv_world *w, const task *t, const trigger *via) {
    const filter_terms *terms = needed_terms(via);
    if (!terms) return t->notice.entity == t->notice.target;
    if (!qv__entity_alive(qv__entities(w), t->notice.entity)) return false;
    for (uint32_t i = 0; i < terms->with_count; i++) {
        if (!qv__store_has(qv__store(w), &terms->types[i]->pool, qv__slot(t->notice.entity)))
            return false;
    }
    uint64_t *stops = qv__tally(w, &via->watch, t->as.event.serial);
    return stops && ++*stops == 1;
}

bool qv__accepts(qv_world *w, task *t, const subscription *via) {
    if (t->flags & TASK_FOR_ONE) {
        t->cursor = NULL;
    } else if (t->flags & TASK_CHECKED) {
        move_cursor_to_earliest(t);
    }
    listener *l = via->listener;
    const observer *o = qv__observer_of(l);
    qv_entity e = t->notice.entity;
    if (l->checks & OBSERVER_ONCE) qv__call_at_callback_end(w);
    if (t->flags & TASK_LATE) return !(l->checks & OBSERVER_ENDED);
    if (t->flags & TASK_FILTERED_ROUTE && !qv__trigger_of(via)->slot &&
        !is_its_stop(w, t, qv__trigger_of(via)))
        return false;
    if (via->born > t->born || l->checks & (OBSERVER_ENDED | OBSERVER_PAUSED)) return false;
    if (t->notice.restored ? !(l->checks & OBSERVER_MIRROR) : l->checks & OBSERVER_HIDDEN)
        return false;
    if (l->checks & OBSERVER_OVERLAPS && has_just_heard(t, l)) return false;
    if (l->checks & OBSERVER_CONDITIONAL && !trigger_accepts(w, t, qv__trigger_of(via)))
        return false;
    if (l->checks & LISTENER_MUTED && qv__is_muted(w, l, e)) return false;
    if (l->checks & OBSERVER_FILTERS && !filters_accept(w, qv__extras_of(o), e)) return false;
    if (l->checks & OBSERVER_OVERLAPS && !is_first_hearing(w, t, o)) return false;
    if (!(l->checks & OBSERVER_MIRROR) || !qv__is_in_trial(w)) return true;
    qv__postpone_notice(w, t, qv__trigger_of(via));
    return false;
}
