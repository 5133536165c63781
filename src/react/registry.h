/* Observers, and their triggers in the channels' lists.
 *
 * A trigger that is dropped leaves its list at once but keeps its `next`, and is freed only when
 * the tree ends. So a delivery that was interrupted can always carry on from where it was. */
#ifndef QV_REACT_REGISTRY_H
#define QV_REACT_REGISTRY_H

#include "react/tie.h"

struct trigger {
    trigger *next;
    observer *observer;
    uint64_t born;
    trigger *prev; /* the first one's is the last; once retired, the next retired one */
    chain watch;   /* among those that watch its entity */
    uint32_t slot; /* of that entity, or 0 */
    unsigned subject : 24;
    unsigned kind : 4;
    unsigned live : 1;
    unsigned is_extra : 1;
};

enum { MOST_SUBJECTS = 1 << 24 };

/* Any trigger but an observer's first, and any with conditions of its own. */
typedef struct extra_trigger {
    trigger trigger;
    list siblings;
    qv_delivery delivery;
    const qv_type *aimed;
    qv_pattern *from, *to;
} extra_trigger;

/* What most observers do without. */
typedef struct observer_extras {
    observer *observer;
    tie owner; /* once the observer has ended, its place among the releases due */
    qv_release_fn *release;
    char *name;
    list triggers;
    uint32_t trigger_count;
    uint32_t kinds; /* of all the triggers that it has had */
    uint32_t family_limit;

    subject **with, **without; /* NULL-terminated, in one block */
    subject *when;
    qv_entity when_entity;
    qv_pattern *when_patterns;
} observer_extras;

/* An observer with none of these runs with no further test. */
enum {
    OBSERVER_ENDED = 1 << 0,
    OBSERVER_PAUSED = 1 << 1,
    OBSERVER_ONCE = 1 << 2,
    OBSERVER_MUTED = 1 << 3,    /* on some entity, in some tree */
    OBSERVER_FILTERS = 1 << 4,  /* has with, without or when */
    OBSERVER_PICKY = 1 << 5,    /* a trigger has conditions, or has been dropped */
    OBSERVER_OVERLAPS = 1 << 6, /* two triggers might match one notice */
};

struct observer {
    slab_item item;
    qv_observer_fn *run;
    void *user;
    uint32_t open; /* reactions */
    uint16_t flags;
    int16_t priority;
    trigger first; /* its `born` is the observer's place in the order, even if it is not live */
    const char *site;
    observer_extras *extras;
};

static inline label qv__observer_label(const observer *o) {
    return (label){o->extras ? o->extras->name : NULL, o->site};
}

static inline bool qv__runs_before(const observer *x, const observer *y) {
    return x->priority != y->priority ? x->priority > y->priority : x->first.born < y->first.born;
}

static inline trigger *qv__watching(const channel *c, uint32_t slot) {
    return qv__table_has(&c->by_entity, slot) ? *TABLE_AT(&c->by_entity, trigger *, slot) : NULL;
}

/* Finds the triggers for a notice, which may be none, unless they are in more than one list. */
static ALWAYS_INLINE bool qv__sole_list(const qv_world *w, const subject *s, qv_notice_kind kind,
                                        qv_entity e, trigger **first) {
    const channel *c = &s->channels[kind];
    trigger *own = qv__watching(c, qv__slot(e));
    *first = own ? own : c->any_entity;
    return !(own && c->any_entity) && !(w->any.heard & KIND_BIT(kind));
}

/* For when the trigger's list changes, or its observer comes to need a check. */
static inline void qv__forget_callee(const qv_world *w, const trigger *t) {
    callee *c = TABLE_FIND(&w->subjects[t->subject]->callees, callee, t->slot);
    if (c) c->run = NULL;
}

/* trigger.c */

/* Checks a trigger as a program wrote it, and finds its subject. `where` is for reports. */
qv_status qv__trigger_check(qv_world *w, const qv_trigger *spec, label who, const char *where,
                            subject **out);
qv_status qv__trigger_add(qv_world *w, observer *o, const qv_trigger *spec, subject *s,
                          bool is_first);
void qv__trigger_drop(qv_world *w, trigger *t);

/* Has it watch another entity, while no notice is under way. Gives false if there is no memory. */
bool qv__trigger_move(qv_world *w, trigger *t, uint32_t slot);

/* Gives false if the observer has none like `spec`. */
bool qv__triggers_drop_like(qv_world *w, observer *o, const qv_trigger *spec, const subject *s);

/* For visiting an observer's live triggers: start from NULL. */
trigger *qv__next_trigger(observer *o, trigger *after);

/* observer.c */

observer_extras *qv__extras(qv_world *w, observer *o);
void qv__observer_end(qv_world *w, observer *o);
void qv__observer_ran(qv_world *w, observer *o);
void qv__end_watchers(qv_world *w, chain **watchers); /* which may be NULL */
void qv__end_observers(qv_world *w);
void qv__free_retired(qv_world *w);

/* catch_up.c: notices for one observer. */

qv_status qv__catch_up(qv_world *w, observer *o);
qv_status qv__run_by_hand(qv_world *w, observer *o, qv_entity e);

#endif
