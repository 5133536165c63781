/* A tie is the part of a thing that ends it when its owner ends. An owner keeps a chain of them. */
#ifndef QV_BASE_OWNER_LINK_H
#define QV_BASE_OWNER_LINK_H

#include <quiver/base.h>

#include "base/compiler.h"
#include "base/list.h"

typedef struct tie {
    chain link;
    void (*end)(qv_world *w, struct tie *self); /* called inside a call, once untied */
    uint32_t endings; /* that are in the change log; with any, the thing must read as ended */
} tie;

static inline void qv__untie(tie *t) { qv__chain_remove(&t->link); }

/* Oldest first. */
static inline void qv__end_ties(qv_world *w, chain **ties) {
    chain *ending = NULL;
    qv__chain_move_all(ties, &ending);
    while (ending) {
        tie *t = CONTAINER_OF(ending, tie, link);
        qv__untie(t);
        t->end(w, t);
    }
}

/* Hands ties to another owner, as its newest. */
static inline void qv__move_ties(chain **from, chain **to) {
    chain *oldest_first = NULL;
    qv__chain_move_all(from, &oldest_first);
    qv__chain_move_all(&oldest_first, to);
}

#endif
