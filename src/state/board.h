/* A board holds one entity's states, the requests that wait for its next transition, and the task
 * that runs its transitions. The values themselves are components in the store. */
#ifndef QV_STATE_BOARD_H
#define QV_STATE_BOARD_H

#include <quiver/state.h>

#include "react/tie.h"
#include "react/witness.h"

/* How a state type is derived. It has no sources if it is not. */
typedef struct derivation {
    subject *sources[QV_MAX_SOURCES];
    uint32_t source_count;

    qv_compute_state_fn *compute; /* NULL for a sub-state */
    void *user;

    qv_pattern *patterns;
    void *initial;
    bool strict;
} derivation;

/* A state type's place among the others. It is its subject's `details`. */
typedef struct state_rule {
    derivation from;
    subject **dependents;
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
} scope;

typedef struct state {
    subject *subject;
    list *requests; /* sets, patches and removals, in order */
    bool wants_reentry;
    bool worked_out; /* at least once */
    culprit asked_by;
    list scopes;

    /* While a transition changes it. */
    bool changing, reentry, stored;
    const void *next; /* NULL for absent */
    task *write;      /* holds `next`, and the old value once that has left the store */
} state;

typedef struct board {
    task transition;
    uint32_t cursor;
    list *matches;
    bool exited; /* for its teardown */

    qv_entity entity;
    tie tie;
    list pending; /* among the boards that wait for their turn */
    bool is_pending;
    uint64_t origin;

    state **states; /* sources before what is derived from them */
    uint32_t count, capacity;
} board;

typedef struct state_part {
    part part;
    table boards;
    list pending;
    map scopes; /* by state and matcher */
} state_part;

static inline state_part *qv__states(const qv_world *w) {
    return (state_part *)w->parts[PART_STATES];
}
static inline state_rule *qv__rule(const subject *s) { return s->details; }

static inline const void *qv__stored(const board *b, const state *st) {
    return qv__pool_find(&st->subject->pool, qv__slot(b->entity));
}

/* board.c */

qv_status qv__state_subject(qv_world *w, const qv_type *type, const char *call, subject **out);
board *qv__board_of(const qv_world *w, qv_entity e);
board *qv__board_create(qv_world *w, qv_entity e);
state *qv__board_find(const board *b, const subject *s);
state *qv__board_ensure(qv_world *w, board *b, subject *s);

/* Its scopes must have ended, and the caller takes it out of the board's list. */
void qv__state_free(qv_world *w, const board *b, state *st);

/* Gives the board a transition, when the earlier tiers have run out. */
void qv__board_schedule(qv_world *w, board *b);
void qv__board_drop_requests(qv_world *w, board *b);
void qv__state_drop_requests(qv_world *w, state *st);

/* plan.c: works out every state's next value. On failure nothing is changing. */
qv_status qv__plan(qv_world *w, board *b);

/* rule.c */
void qv__free_rules(qv_world *w);

/* transition.c */

void qv__start_transition(qv_world *w, board *b);
void qv__exit_all(qv_world *w, qv_entity e);

/* scope.c */

qv_status qv__find_scope(qv_world *w, const qv_owner *owner, chain ***ties);

/* Ends the scopes that the state's change leaves, or all of them. */
void qv__end_scopes(qv_world *w, state *st, bool all);

#endif
