/* A subset is the part of a world that is being described or replaced: all entities or one subtree,
 * less the types to skip. These functions walk its entities, and what those own. */
#ifndef QV_IMAGE_SUBSET_H
#define QV_IMAGE_SUBSET_H

#include <quiver/entity.h>
#include <quiver/image.h>

#include "base/time.h"
#include "part_numbers.h"
#include "world/owners.h"

typedef struct subset {
    qv_world *world;
    qv_entity top;
    const qv_type *const *skip;
    qv_fact_fn *tell;
    void *user;

    /* Of a subtree. */
    uint32_t *slots; /* depth first */
    uint32_t count, capacity;
    map members;
    bool ignores_order;              /* so it needs no pages and no extras */
    const struct extra_list *extras; /* of a whole world, while it is described */
} subset;

static inline bool qv__subset_is_whole(const subset *v) { return v->top == QV_WORLD; }

/* The library goes by a fact's exact times, and fills in its seconds only here. */
static inline qv_status qv__tell(const subset *v, qv_fact fact) {
    if (fact.exact_time) fact.time = qv__to_seconds(fact.exact_time);
    if (fact.exact_every) fact.every = qv__to_seconds(fact.exact_every);
    return v->tell(&fact, v->user);
}

/* Fills in `slots` and `members`, which the caller frees. */
qv_status qv__list_subtree(subset *v);

bool qv__is_computed(const type_record *r);
bool qv__subset_covers(const subset *v, qv_entity e);

static inline bool qv__subset_skips(const subset *v, const type_record *r) {
    return qv__is_hidden(r) || r->type->transient || r->traits & TRAIT_READ_ONLY ||
           qv__is_in_types(v->skip, r->type);
}

/* Whether this value of one of its entities is part of it. */
bool qv__subset_keeps(const subset *v, const type_record *r, uint32_t slot);

/* Gives each slot and then 0. `cursor` starts at 0. */
uint32_t qv__subset_next(const subset *v, uint32_t *cursor);

#define EACH_SLOT(slot, v)                                                                         \
    for (uint32_t cursor_ = 0, slot; (slot = qv__subset_next(v, &cursor_)) != 0;)

static inline qv_entity qv__id_of_slot(qv_world *w, uint32_t slot) {
    return qv__entity_at(qv__entities(w), slot);
}

/* Copies the value's bytes and lists, which is enough to hand to a call that copies, and gives each
 * entity field the id that `remap` gives for it. Free it as aligned. */
void *qv__remapped(qv_world *w, qv_value value, qv_remap_fn *remap, void *user);

/* Visits the ties of each owner, oldest first. The owner is good for as long as its ties are. */
typedef qv_status tie_fn(const subset *v, const tie *t, const qv_owner *owner, void *user);
qv_status qv__visit_ties(const subset *v, tie_fn *visit, void *user);
qv_status qv__visit_ties_of(const subset *v, uint32_t slot, tie_fn *visit, void *user);

/* A subtree's copy enters its states afresh. If a rule hears that, it is taken to make again what
 * the state owned, so the calls above pass over those ties. This visits either sort. */
qv_status qv__visit_scopes(const subset *v, qv_entity e, bool made_again, tie_fn *visit,
                           void *user);

#endif
