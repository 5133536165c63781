/* Observers, and their triggers in the channels' lists. A world begins with the registry, and that
 * begins with the executor. Code outside this folder uses the functions, and never its fields.
 *
 * A trigger that is dropped leaves its list at once but keeps its `next`, and is freed only when
 * the tree ends. So a delivery that was interrupted can always carry on from where it was. */
#ifndef QV_OBSERVER_REGISTRY_H
#define QV_OBSERVER_REGISTRY_H

#include "base/owner_link.h"
#include "base/slab.h"
#include "executor/type_record.h"

typedef struct trigger {
    subscription subscription;
    struct trigger *prev; /* the first one's is the last; once retired, the next retired one */
    chain watch;          /* among those that watch its entity */
    uint32_t slot;        /* of that entity, or 0 */
    unsigned record : 24;
    unsigned kind : 4;
    unsigned live : 1;
    unsigned is_extra : 1;
    unsigned is_hidden : 1; /* see logged_observers.c */
} trigger;

/* Any trigger but an observer's first, and any with conditions of its own. */
typedef struct extra_trigger {
    trigger trigger;
    list siblings;
    qv_delivery delivery;
    bool at_target;
    const qv_type *aimed;
    qv_pattern *from, *to;
} extra_trigger;

/* The checks of an observer's listener. */
enum {
    OBSERVER_ENDED = LISTENER_MUTED << 1,
    OBSERVER_PAUSED = LISTENER_MUTED << 2,
    OBSERVER_ONCE = LISTENER_MUTED << 3,
    OBSERVER_FILTERS = LISTENER_MUTED << 4,     /* has with, without or when */
    OBSERVER_CONDITIONAL = LISTENER_MUTED << 5, /* a trigger has conditions, or has been dropped */
    OBSERVER_OVERLAPS = LISTENER_MUTED << 6,    /* two triggers might match one notice */
    OBSERVER_MIRROR = LISTENER_MUTED << 7,
    OBSERVER_HIDDEN = LISTENER_MUTED << 8, /* see logged_observers.c */
};

typedef struct observer {
    slab_item item;
    listener listener;
    trigger first; /* its time of birth is the observer's, even if it is not live */
} observer;

/* The options that most observers lack, which are allocated only when needed. */
typedef struct observer_extras {
    listener_options options;
    observer *observer;
    bool outlives_triggers; /* it was made with none */
    bool is_routine;        /* so a trial says that its end was held back */
    bool hears_waiting;     /* settled events that were sent before a trigger was added */
    tie owner;              /* once the observer has ended, its place among the releases due */
    qv_release_fn *release;
    list triggers;
    uint32_t trigger_count;
    uint32_t kinds; /* of all the triggers that it has had */

    struct filter_terms *filter;
    type_record *when;
    qv_entity when_entity;
    qv_pattern *when_patterns;
} observer_extras;

/* The triggers of one kind. Each list is in the order of delivery. */
typedef struct channel {
    const subscription *unwatched; /* who hears of an entity that no trigger names */
    trigger *any_entity;
    table by_entity;
    uint32_t count;
} channel;

enum {
    TRAIT_FILTERED = FIRST_FREE_TRAIT,
    TRAIT_MIXED = FIRST_FREE_TRAIT
                  << 1, /* its events or its changes have mixed listeners everywhere */
    FIRST_WORLD_TRAIT = FIRST_FREE_TRAIT << 2,
};

/* Each type record is the start of one of these. The untyped one has the triggers for any type. */
typedef struct observed_type {
    type_record record;
    uint32_t heard; /* a bit for each kind that has a trigger */
    bool incoming;  /* counts as present while a write's matches are worked out */
    channel channels[NOTICE_KINDS];

    type_record **filters; /* those that mention this type, by name */
    uint32_t filter_count, filter_capacity;
    struct filter_terms *terms; /* if it is a filter itself */
} observed_type;

typedef struct registry {
    executor executor;
    uint32_t heard_anyway;     /* kinds of notice that may be wanted whatever their type */
    uint32_t heard_everywhere; /* and whatever their entity */
    bool has_filters, has_had_mirrors;
    slab observers;
    trigger *retired; /* a delivery may still point at these */
    chain *releases;
    bool releasing;
    table watchers;
    map bookmarks; /* trigger_list.c */
} registry;

static ALWAYS_INLINE registry *qv__registry(const qv_world *w) { return (registry *)(void *)w; }

static ALWAYS_INLINE observed_type *qv__observed(const type_record *r) {
    return (observed_type *)(void *)r;
}

static inline bool qv__has_had_mirrors(const qv_world *w) {
    return qv__registry(w)->has_had_mirrors;
}

/* NULL gives NULL. */
static inline trigger *qv__trigger_of(const subscription *s) { return (trigger *)(void *)s; }
static inline trigger *qv__next_in_list(const trigger *t) {
    return qv__trigger_of(t->subscription.next);
}

static inline observer *qv__observer_of(const listener *l) {
    return CONTAINER_OF(l, observer, listener);
}

static inline observer *qv__owner_of(const trigger *t) {
    return qv__observer_of(t->subscription.listener);
}

/* NULL if it has none. */
static inline observer_extras *qv__extras_of(const observer *o) {
    return (observer_extras *)(void *)o->listener.options;
}

static inline bool qv__runs_before(const trigger *x, const trigger *y) {
    const observer *a = qv__owner_of(x);
    const observer *b = qv__owner_of(y);
    if (a->listener.priority != b->listener.priority)
        return a->listener.priority > b->listener.priority;
    return a->first.subscription.born < b->first.subscription.born;
}

/* For a trigger of one of the kinds of link: whether the end that it names, if any, is this one's.
 */
static inline bool qv__hears_link(const trigger *t, uint32_t source, uint32_t target) {
    return !t->slot ||
           t->slot == (CONTAINER_OF(t, extra_trigger, trigger)->at_target ? target : source);
}

static inline trigger *qv__watching(const channel *c, uint32_t slot) {
    return qv__table_has(&c->by_entity, slot) ? *TABLE_AT(&c->by_entity, trigger *, slot) : NULL;
}

/* registry.c */

void qv__registry_init(qv_world *w);
void qv__registry_free(qv_world *w);
void qv__init_observed_type(qv_world *w, type_record *r);
void qv__free_observed_type(qv_world *w, type_record *r);

static inline bool qv__registry_is_sparse(const qv_world *w) {
    return qv__slab_is_sparse(&qv__registry(w)->observers);
}

static inline const slab *qv__observers(const qv_world *w) { return &qv__registry(w)->observers; }

/* At rest, gives back the memory of observers that have gone. */
void qv__registry_trim(qv_world *w);

/* trigger.c */

/* Checks a trigger as a program wrote it, and finds its record. `where` is for reports. */
qv_status qv__trigger_check(qv_world *w, const qv_trigger *spec, label who, const char *where,
                            type_record **out);
qv_status qv__trigger_add(qv_world *w, observer *o, const qv_trigger *spec, type_record *r,
                          bool is_first);
void qv__trigger_drop(qv_world *w, trigger *t);

/* Has it watch another entity, while no notice is under way. Gives false if there is no memory. */
bool qv__trigger_move(qv_world *w, trigger *t, uint32_t slot);

/* Gives false if the observer has none like `spec`. */
bool qv__triggers_drop_like(qv_world *w, observer *o, const qv_trigger *spec, type_record *r);

/* For visiting an observer's live triggers: start from NULL. */
trigger *qv__next_trigger(observer *o, trigger *after);

/* The triggers that watch an entity. May be NULL. */
static inline chain **qv__watchers(const qv_world *w, uint32_t slot) {
    return TABLE_FIND(&qv__registry(w)->watchers, chain *, slot);
}

/* observer.c */

/* Makes an observer with its filters, and with no owner, triggers or release function. Unless
 * `*out` is NULL, it must be ended on failure. */
qv_status qv__observer_create(qv_world *w, const qv_observer_desc *desc, observer **out);
qv_status qv__add_triggers(qv_world *w, observer *o, const qv_observer_desc *desc);

/* NULL if the handle is stale. */
observer *qv__observer_find(const qv_world *w, qv_observer handle);

observer_extras *qv__ensure_extras(qv_world *w, observer *o);
void qv__observer_end(qv_world *w, observer *o);

/* Ends the running observer, if it was to run once or has revoked itself. */
void qv__observer_ran(qv_world *w);

void qv__end_watchers(qv_world *w, chain **watchers); /* which may be NULL */
void qv__end_observers(qv_world *w);
void qv__free_retired(qv_world *w);
static inline bool qv__has_retired(const qv_world *w) { return qv__registry(w)->retired; }

/* logged_observers.c. While the change log is open, the last three stand in for ending. */
bool qv__log_new_observer(qv_world *w, observer *o);
trigger **qv__log_new_trigger(qv_world *w); /* the place to note it in, or NULL */
void qv__hide_observer(qv_world *w, observer *o);
void qv__hide_trigger(qv_world *w, trigger *t);
void qv__hide_watchers(qv_world *w, chain *newest);

/* trigger_list.c */
void qv__trigger_list_insert(qv_world *w, trigger **head, trigger *t);
void qv__trigger_list_remove(qv_world *w, trigger **head, trigger *t);

#endif
