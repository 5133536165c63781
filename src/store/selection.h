/* Finding the entities that have some components and lack others, as runs of contiguous rows.
 * Pools only grow while a callback runs, so "had it at the start" is "its row is below the count
 * at the start", and a selection needs no copy of its members. */
#ifndef QV_STORE_SELECTION_H
#define QV_STORE_SELECTION_H

#include <quiver/query.h>

#include "store/pool.h"

typedef enum presence { TERM_REQUIRED, TERM_OPTIONAL, TERM_EXCLUDED } presence;

typedef struct selection_term {
    pool *pool;
    presence presence;
    uint32_t bound; /* the pool's count at the start */
    uint32_t row;   /* of the current run's first entity, or NO_ROW */
} selection_term;

typedef struct selection {
    selection_term terms[QV_MAX_TERMS];
    uint32_t term_count;
    uint32_t leader;   /* the required term with the fewest values, whose order is followed */
    uint32_t position; /* in the leader's pool */
    uint32_t end;
    bool arranged;
} selection;

/* The terms' pools and presences must be filled in, with at least one required. */
void qv__selection_start(selection *s);

/* Moves the members to the front of each required pool, in one order, so that runs are whole
 * pages. No callback may be running. */
void qv__selection_arrange(selection *s);

/* Finds the next run at or after `position`, and gives its length, up to `longest`, or 0 at the
 * end. The caller moves `position` past the rows that it takes. */
uint32_t qv__selection_find_run(selection *s, uint32_t longest);

static inline const uint32_t *qv__selection_slots(const selection *s) {
    return s->terms[s->leader].pool->slots + s->position;
}

#endif
