/* The states of one entity: the requests that wait for its next transition, its scopes, and the
 * task that runs its transitions. The values themselves are components in the store. */
#ifndef QV_STATE_ENTITY_STATES_H
#define QV_STATE_ENTITY_STATES_H

#include <quiver/state.h>

#include "executor/call_frame.h"
#include "executor/tracer.h"
#include "part_numbers.h"
#include "world/owners.h"

/* How a state type is derived. It has no sources if it is not. */
typedef struct derivation {
    type_record *sources[QV_MAX_SOURCES];
    uint32_t source_count;

    qv_compute_state_fn *compute; /* NULL for a sub-state */
    void *user;

    qv_pattern *patterns;
    void *initial;
    bool strict;
    const char *site;
} derivation;

/* A state type's place among the others. It is the type's details. */
typedef struct state_rule {
    derivation from;
    type_record **dependents;
    uint32_t dependent_count, dependent_capacity;
    uint32_t depth, height; /* of the longest line of sources, and of dependents */
    uint64_t searched_in;
    table states; /* each entity's */
} state_rule;

typedef struct scope {
    list link;
    qv_pattern *patterns;
    map_key key;
    chain *ties;
    uint64_t waits_for; /* the transition that it starts with, or 0 once it has started */
} scope;

typedef struct state {
    type_record *record;
    uint32_t index;     /* in its entity */
    task_list requests; /* sets, patches and removals, in order */
    chain asked;        /* among its entity's states that have requests */
    bool wants_reentry;
    bool worked_out;  /* at least once */
    uint64_t awaited; /* the latest transition that one of its scopes has waited for */
    callback_run asked_by;
    list scopes;
    uint32_t scopes_added, scopes_kept; /* since the empty ones were last dropped, and then */

    /* While a transition involves it. */
    list involved;
    uint64_t involved_in;
    bool changing, reentry, stored;
    const void *next; /* NULL for absent */
    task *write;      /* holds `next`, and the old value once that has left the store */
} state;

typedef struct entity_states {
    task transition;
    list involved; /* the states that it may change, in their order */
    list *cursor;
    uint64_t serial;
    uint64_t transitions; /* how many have begun */
    task_list matches;
    bool exited; /* for its teardown */

    qv_entity entity;
    tie tie;
    list pending; /* among the entities that wait for their turn */
    bool is_pending;
    uint64_t origin;

    state **states; /* sources before what is derived from them */
    uint32_t count, capacity;
    chain *asked;
    uint64_t rules_seen; /* 0 if the next transition must look at every state */
} entity_states;

typedef struct state_part {
    part part;
    table by_entity;
    list pending;
    uint64_t rules_version;
    map scopes; /* by state and matcher */
} state_part;

static inline state_part *qv__states(const qv_world *w) {
    return (state_part *)qv__part(w, PART_STATES);
}
static inline state_rule *qv__rule(const type_record *r) { return *qv__type_details(r); }

static inline const void *qv__state_value(const entity_states *es, const state *st) {
    return qv__stored(st->record->world, st->record, qv__slot(es->entity));
}

/* NULL for the head of the entity's list. */
static inline state *qv__involved(const entity_states *es, list *link) {
    return link == &es->involved ? NULL : CONTAINER_OF(link, state, involved);
}

#define EACH_INVOLVED(st, es)                                                                      \
    for (state *st = qv__involved(es, (es)->involved.next); st;                                    \
         st = qv__involved(es, st->involved.next))

/* entity_states.c */

qv_status qv__state_for(qv_world *w, const qv_type *type, const char *call, type_record **out);
entity_states *qv__entity_states(const qv_world *w, qv_entity e);
entity_states *qv__entity_states_create(qv_world *w, qv_entity e);
state *qv__find_state(const entity_states *es, const type_record *r);
state *qv__ensure_state(qv_world *w, entity_states *es, type_record *r);

/* Its scopes must have ended, and the caller takes it out of the entity's list. */
void qv__state_free(qv_world *w, const entity_states *es, state *st);

/* Makes sure that the entity has a place for the state. */
qv_status qv__hold_state(qv_world *w, qv_entity e, type_record *r);

/* Gives the entity a transition, when the earlier tiers have run out. */
void qv__schedule_transition(qv_world *w, entity_states *es);
void qv__unschedule_transition(entity_states *es);
void qv__drop_all_requests(qv_world *w, entity_states *es);
void qv__state_drop_requests(qv_world *w, state *st);

/* logged_states.c: each gives false if the log is full, and does nothing if it is closed. The last
 * comes before a request, and takes the earlier ones out of the state if it `sets_aside`. */
bool qv__log_new_states(qv_world *w, entity_states *es);
bool qv__log_new_state(qv_world *w, entity_states *es, state *st);
bool qv__log_exits(qv_world *w, entity_states *es);
bool qv__log_requests(qv_world *w, entity_states *es, state *st, bool sets_aside);

/* plan_transition.c */

void qv__involve_all(entity_states *es);

/* Works out the next value of each state that may change. On failure nothing is changing. */
qv_status qv__plan(qv_world *w, entity_states *es);

/* derived_states.c */
void qv__make_underived(qv_world *w, type_record *r); /* in a call or a batch */
void qv__free_rules(qv_world *w, part *self);

/* transition.c */

void qv__start_transition(qv_world *w, entity_states *es);
void qv__exit_all(qv_world *w, qv_entity e);

/* scope.c */

qv_status qv__find_scope(qv_world *w, const qv_owner *owner, chain ***ties);

/* Ends the scopes that the transition leaves, and those that waited for it and do not fit. */
void qv__end_unfit_scopes(qv_world *w, const entity_states *es, state *st);
void qv__end_empty_scopes(qv_world *w, state *st);
void qv__end_all_scopes(qv_world *w, state *st);

#endif
