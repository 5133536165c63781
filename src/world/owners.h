/* An owner is what a thing ends with. Each entity, component, link, scope and effect keeps a chain
 * of ties, and this finds the chain for a qv_owner. */
#ifndef QV_WORLD_OWNERS_H
#define QV_WORLD_OWNERS_H

#include "base/owner_link.h"
#include "world/world.h"

/* Finds what ends with an owner. With no owner, it leaves `*ties` as it is. */
qv_status qv__find_ties(qv_world *w, const qv_owner *owner, chain ***ties);

/* Inside a call. With no owner, the tie never ends. Ties end when the world closes, too. */
qv_status qv__tie(qv_world *w, tie *t, void (*end)(qv_world *, tie *), const qv_owner *owner);

/* logged_ties.c
 *
 * A thing that has a tie takes part in trials through these calls, and by reading as ended while
 * the tie has `endings`. Its `end` is never called while the change log is open. */

/* The last step of making a thing. On failure the caller ends it at once, as for any other. */
qv_status qv__log_new_slowly(qv_world *w, tie *t);

static ALWAYS_INLINE qv_status qv__log_new(qv_world *w, tie *t) {
    return qv__is_logging(w) ? qv__log_new_slowly(w, t) : QV_OK;
}

/* Unties a thing and calls `end`, or else its own: now, or when the open log is kept. */
qv_status qv__end_tie_with(qv_world *w, tie *t, void (*end)(qv_world *, tie *));

static inline qv_status qv__end_tie(qv_world *w, tie *t) { return qv__end_tie_with(w, t, t->end); }

/* The same for all that an owner had. It stands for its patterns only until the log is closed. */
void qv__hide_ties(qv_world *w, chain **ties, const qv_owner *owner);

/* One of those. The caller's entry must take one from its `endings` if that is undone. */
void qv__hide_tie(qv_world *w, tie *t);

#define qv__owner_ends(w, ties, ...)                                                               \
    (qv__is_logging(w) ? qv__hide_ties(w, ties, &(qv_owner){__VA_ARGS__}) : qv__end_ties(w, ties))

/* For a waiting write that is dropped. What was tied to it is as new as it is. */
void qv__end_waiting_ties(qv_world *w, chain **ties);

typedef struct logged_owner {
    log_entry entry;
    qv_owner owner;
    chain *ties, **home;
} logged_owner;

/* An entry holds its ties in a chain, which one leaves if it ends first for another reason. */
typedef struct logged_tie {
    log_entry entry;
    tie *tie;
    chain *held;
    void (*end)(qv_world *w, tie *t);
} logged_tie;

extern const log_kind qv__owner_entry, qv__new_tie_entry, qv__ended_tie_entry;

/* register_observer.c: the `end` of an observer's tie. */
void qv__end_owned_observer(qv_world *w, tie *t);

/* Gives an observer a second owner. Whoever holds it must untie it when the observer is released.
 */
typedef struct observer_tie {
    tie tie;
    qv_observer observer;
} observer_tie;

/* logged_ties.c: the `end` of one. */
void qv__end_tied_observer(qv_world *w, tie *t);

/* What ends with the entity, or NULL. */
static inline chain **qv__entity_ties(const qv_world *w, uint32_t slot) {
    return TABLE_FIND(&w->ties, chain *, slot);
}

/* What ends with the component, or NULL. */
static inline chain **qv__component_ties(const type_record *r, uint32_t slot) {
    return TABLE_FIND(&qv__world_type(r)->ties, chain *, slot);
}

static inline void qv__end_component_ties(qv_world *w, const type_record *r, uint32_t slot) {
    chain **ties = qv__component_ties(r, slot);
    if (ties && *ties)
        qv__owner_ends(w, ties, .kind = QV_OWNER_COMPONENT,
                       .id = qv__entity_at(qv__entities(w), slot), .type = r->type);
}

/* With the log open, at the end of a teardown: hides all that the entity and its components owned.
 */
void qv__hide_what_it_owns(qv_world *w, uint32_t slot);

/* Ends what is tied to components that the entity has lost without a removal. */
void qv__end_ties_of_absent(qv_world *w, uint32_t slot);

/* cleanup_callbacks.c: runs the cleanups that have no owner. */
void qv__end_cleanups(qv_world *w);

typedef struct cleanup {
    slab_item item;
    tie tie;
    qv_release_fn *run;
    void *user;
    const char *site; /* see qv__set_cleanup_site */
} cleanup;

/* NULL if it has run or been cancelled. */
static inline cleanup *qv__find_cleanup(const qv_world *w, qv_cleanup handle) {
    return qv__slab_find(&w->cleanups, handle.id);
}

/* owned_entity.c */
/* qv_tie, inside a call. A tie that is there already is made again only if it `may_repeat`. */
qv_status qv__give_owner(qv_world *w, qv_entity e, const qv_owner *owner, bool may_repeat);

/* The entity that the tie would despawn, or QV_NONE if it is of another kind. */
qv_entity qv__tied_entity(const tie *t);

/* A tie that is in no owner's chain, for a link that despawns its source. Its `end` despawns the
 * entity and frees it. The first gives NULL if there is no memory, and the second ignores NULL. */
tie *qv__despawn_tie_create(qv_world *w, qv_entity e);
void qv__despawn_tie_destroy(qv_world *w, tie *t);

/* With the log open, does what `end` would for the rules, if the tie is of this kind. */
void qv__hide_owned_entity(qv_world *w, tie *t);

/* For a tie that ends when its entity does, and gives that entity an owner: the tie to that owner.
 */
tie *qv__tie_to_owner(const tie *t, qv_owner *owner, chain ***owners_ties);

/* When a tie that has a qv__tied_entity was made, as qv__tick counts. */
uint64_t qv__order_of_tie(const tie *t);

/* For when a record has come to go by another type. */
void qv__replace_type_in_ties(qv_world *w, const qv_type *from, const qv_type *to);

/* Frees the entity from all its owners. */
void qv__untie_entity(qv_world *w, uint32_t slot);

#endif
