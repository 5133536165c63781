/* A notice's listeners are the observers whose triggers match it. They are in up to four lists: for
 * its type or any, and for its entity or any. This finds them, and the executor calls them. */
#ifndef QV_OBSERVER_LISTENERS_H
#define QV_OBSERVER_LISTENERS_H

#include "executor/task_stack.h"
#include "executor/tracer.h"
#include "observer/registry.h"

/* Stands for listeners that are not one plain list: there may be several lists, or a tracer. */
extern const subscription qv__mixed_listeners;

/* Whether anything listens for one of these kinds of notice about the type, on any entity. */
static ALWAYS_INLINE bool qv__heard(const qv_world *w, const type_record *r, uint32_t kinds) {
    return (qv__observed(r)->heard | qv__registry(w)->heard_anyway) & kinds;
}

/* Who would hear a notice at its target, or NULL if nobody would. */
static ALWAYS_INLINE const subscription *qv__listeners(const qv_world *w, const type_record *r,
                                                       qv_notice_kind kind, uint32_t slot) {
    const channel *c = &qv__observed(r)->channels[kind];
    if (LIKELY(!qv__flagged(qv__entities(w), slot, ENTITY_WATCHED))) return c->unwatched;
    if (UNLIKELY(qv__registry(w)->heard_anyway & KIND_BIT(kind))) return &qv__mixed_listeners;
    const trigger *own = qv__watching(c, slot);
    if (!own) return c->unwatched;

    /* With an observer for each entity, they may not fit the cache. Most have one trigger. */
    PREFETCH(&own->subscription.born);
    PREFETCH(&CONTAINER_OF(own, observer, first)->listener.run);
    return c->unwatched ? &qv__mixed_listeners : &own->subscription;
}

/* The same, for an entity without ENTITY_WATCHED. */
static ALWAYS_INLINE const subscription *qv__unwatched_listeners(const type_record *r,
                                                                 qv_notice_kind kind) {
    return qv__observed(r)->channels[kind].unwatched;
}

/* Whether some trigger names the entity for this kind of notice about the type. */
bool qv__is_watched_for(const qv_world *w, const type_record *r, qv_notice_kind kind,
                        uint32_t slot);

/* Whether an observer of the event on any entity has a `with` filter, which an ancestor may fit. */
bool qv__has_filtered_listener(const qv_world *w, const type_record *event);

/* Whether some rule that a replay would have too hears of any entity's entering this value. */
bool qv__rule_hears_entering(qv_world *w, const type_record *state, const void *value);

/* Two lists seldom interleave, and can then be heard one after the other with no checks.
 * Either may be NULL. Gives false if they do. */
static ALWAYS_INLINE bool qv__chain_lists(task *t, const trigger *x, const trigger *y) {
    if (!x || !y) {
        t->cursor = (const subscription *)(x ? x : y);
        return true;
    }
    bool is_x_first = qv__runs_before(x->prev, y);
    if (!is_x_first && !qv__runs_before(y->prev, x)) return false;
    t->cursor = &(is_x_first ? x : y)->subscription;
    t->other_lists[0] = &(is_x_first ? y : x)->subscription;
    t->flags |= TASK_HAS_NEXT_LIST;
    return true;
}

/* For a new task whose listeners are mixed. If they are just its entity's list and its type's, and
 * those do not interleave, it chains them. Otherwise it gives false and does nothing. */
static ALWAYS_INLINE bool qv__chain_listeners(const qv_world *w, task *t, const type_record *r,
                                              qv_notice_kind kind, uint32_t slot) {
    const channel *c = &qv__observed(r)->channels[kind];
    return !(qv__registry(w)->heard_anyway & KIND_BIT(kind)) &&
           qv__chain_lists(t, qv__watching(c, slot), c->any_entity);
}

/* Gives the task the listeners of its notice as it now stands. */
void qv__find_listeners(qv_world *w, task *t);

/* The same for a notice about a link, which those who watch either end may hear. */
void qv__find_link_listeners(qv_world *w, task *t);

/* The same, with what qv__listeners gave for it. */
static ALWAYS_INLINE void qv__set_listeners(qv_world *w, task *t, const subscription *listeners) {
    t->cursor = listeners;
    if (UNLIKELY(listeners == &qv__mixed_listeners)) qv__find_listeners(w, t);
}

/* Makes one trigger the task's only listener. */
static inline void qv__set_only_listener(task *t, const trigger *via) {
    t->cursor = &via->subscription;
    t->flags |= TASK_CHECKED | TASK_FOR_ONE;
}

/* Gives the task only the listeners that name its entity and its type. */
static inline void qv__set_own_listeners(task *t) {
    const channel *c = &qv__observed(t->record)->channels[t->notice.kind];
    t->cursor = (const subscription *)qv__watching(c, qv__slot(t->notice.entity));
}

/* Has a notice join its entity's history, and queues it. `kind` is the notice's. */
static ALWAYS_INLINE void qv__post(qv_world *w, task *t, qv_notice_kind kind) {
    const uint32_t ordered = WRITE_KINDS | KIND_BIT(QV_MATCH) | KIND_BIT(QV_UNMATCH);
    uint32_t slot = qv__slot(t->notice.target);
    if (ordered & KIND_BIT(kind)) {
        qv__history_join(w, t, qv__component_queue(t->record, slot));
    } else if (slot) {
        qv__history_join(w, t, qv__unordered_queue(slot));
    }
    qv__queue(w, t);
}

/* Posts notices that have their listeners. */
void qv__post_all(qv_world *w, task_list *notices);

/* From a step: starts delivering the task's notice as it now stands. If that gives true, the step
 * must return, and is called again once everything that the notice causes has finished. */
bool qv__start_delivery(qv_world *w, task *t);

/* The same for a task that makes several notices in turn: the next, made now. */
static inline bool qv__start_notice(qv_world *w, task *t, qv_notice_kind kind, type_record *r,
                                    const void *before, const void *after) {
    if (!qv__heard(w, r, KIND_BIT(kind))) return false;
    qv__task_renew(w, t);
    t->record = r;
    t->notice.kind = kind;
    t->notice.type = r->type;
    t->notice.before = before;
    t->notice.after = after;
    return qv__start_delivery(w, t);
}

/* For a settled event whose turn has come, so that no other notice is under way. Lets the triggers
 * of observers that hear waiting events count as older than it. */
void qv__include_waiting_listeners(const task *t);

/* late_notices.c: in a trial, keeps the notice for the mirror whose turn it is. */
void qv__postpone_notice(qv_world *w, const task *t, const trigger *via);

/* executor_ops.accepts */
bool qv__accepts(qv_world *w, task *t, const subscription *via);

/* For when a trigger has come or gone. */
void qv__update_listeners(qv_world *w, const type_record *r, qv_notice_kind kind);

/* It may be NULL. */
static inline void qv__set_tracer(qv_world *w, const tracer *t) {
    qv__use_tracer(w, t);
    qv__update_listeners(w, qv__untyped(w), QV_ADD);
}

#endif
