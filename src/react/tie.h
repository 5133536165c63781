/* A tie is the part of a thing that ends it when its owner ends. */
#ifndef QV_REACT_TIE_H
#define QV_REACT_TIE_H

#include "react/world.h"

typedef struct tie {
    chain link;
    void (*end)(qv_world *w, struct tie *self); /* called inside a call, once untied */
} tie;

/* Inside a call. With no owner, the tie never ends. Ties end when the world closes, too. */
qv_status qv__tie(qv_world *w, tie *t, void (*end)(qv_world *, tie *), const qv_owner *owner);

static inline void qv__untie(tie *t) { qv__chain_remove(&t->link); }

/* Oldest first. */
void qv__end_ties(qv_world *w, chain **ties);

/* Hands ties to another owner, as its newest. */
void qv__move_ties(chain **from, chain **to);

static inline void qv__end_component_ties(qv_world *w, const subject *s, uint32_t slot) {
    chain **ties = qv__component_ties(s, slot);
    if (ties && *ties) qv__end_ties(w, ties);
}

/* What ends with the entity, or NULL. */
static inline chain **qv__entity_ties(qv_world *w, uint32_t slot) {
    return TABLE_FIND(&w->ties, chain *, slot);
}

/* cleanup.c: runs the cleanups that have no owner. */
void qv__end_cleanups(qv_world *w);

typedef struct cleanup {
    slab_item item;
    tie tie;
    qv_release_fn *run;
    void *user;
} cleanup;

#endif
