/* Listing the entities that the image of a subtree holds. */
#include <quiver/entity.h>

#include "image/subset.h"
#include "store/hierarchy.h"

/* A member's number is its place in the list, from 1. */
#define LEFT_OUT 0

static map_value *member_at(const subset *v, uint32_t slot) {
    return qv__map_find(&v->members, (map_key){1, slot});
}

/* No rule of a state makes its own entity, or one that comes before that. */
static qv_status leave_out(const subset *v, const tie *t, const qv_owner *owner, void *place) {
    map_value *owned = qv__tied_entity(t) ? member_at(v, qv__slot(qv__tied_entity(t))) : NULL;
    if (owned && owned->number > *(const uint64_t *)place) owned->number = LEFT_OUT;
    return QV_OK;
}

static void leave_out_what_states_own(subset *v) {
    qv_world *w = v->world;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < v->count; i++) {
        uint32_t slot = v->slots[i];
        qv_entity e = qv__id_of_slot(w, slot);
        uint64_t place = member_at(v, slot)->number;
        if (place == LEFT_OUT || (i > 0 && !member_at(v, qv__slot(qv_parent_of(w, e))))) {
            qv__map_remove(&v->members, (map_key){1, slot});
            continue;
        }
        v->slots[kept++] = slot;
        if (qv__flagged(qv__entities(w), slot, ENTITY_OWNER))
            qv__visit_scopes(v, e, true, leave_out, &place);
    }
    v->count = kept;
}

qv_status qv__list_subtree(subset *v) {
    qv_world *w = v->world;
    const allocator *a = qv__allocator(w);
    uint32_t top = qv__slot(v->top);
    bool alone = !qv__hierarchy_node(qv__store(w), top);
    for (uint32_t slot = top; slot;
         slot = alone ? 0 : qv__next_in_subtree(qv__store(w), slot, top)) {
        map_value *member = RESERVE(a, v->slots, v->capacity, (size_t)v->count + 1)
                                ? qv__map_ensure(&v->members, a, (map_key){1, slot})
                                : NULL;
        if (!member) return QV_NO_MEMORY;
        v->slots[v->count++] = slot;
        member->number = v->count;
    }
    leave_out_what_states_own(v);
    return QV_OK;
}
