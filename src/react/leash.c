#include "react/leash.h"

#include "react/call.h"
#include "react/report.h"
#include "react/teardown.h"

/* Its despawn is set aside now, so that the owner can end when there is no memory. */
typedef struct leash {
    tie to_owner, to_entity;
    list alike; /* among those of the same entity and owner id, in the world's `leashes` */
    qv_entity entity;
    qv_owner owner; /* but for its patterns */
    task *despawn;
} leash;

static map_key key_of(qv_entity e, const qv_owner *owner) { return (map_key){e, owner->id}; }

static void free_leash(qv_world *w, leash *l) {
    if (l->alike.next) qv__map_leave_ring(&w->leashes, key_of(l->entity, &l->owner), &l->alike);
    qv__untie(&l->to_owner);
    qv__untie(&l->to_entity);
    qv__free(qv__allocator(w), l->despawn);
    qv__free(qv__allocator(w), l);
}

static void entity_ended(qv_world *w, tie *t) { free_leash(w, CONTAINER_OF(t, leash, to_entity)); }

static void owner_ended(qv_world *w, tie *t) {
    leash *l = CONTAINER_OF(t, leash, to_owner);
    if (!w->doomed && qv__entity_lacks(qv__entities(w), l->entity, ENTITY_DEAD | ENTITY_DYING)) {
        qv__despawn_with(w, l->entity, l->despawn);
        l->despawn = NULL;
    }
    free_leash(w, l);
}

qv_entity qv__tied_entity(const tie *t) {
    return t->end == owner_ended ? CONTAINER_OF(t, leash, to_owner)->entity : QV_NONE;
}

void qv__unleash(qv_world *w, uint32_t slot) {
    for (chain **link = qv__entity_ties(w, slot); link && *link;) {
        tie *t = CONTAINER_OF(*link, tie, link);
        if (t->end != entity_ended) {
            link = &t->link.next;
            continue;
        }
        leash *l = CONTAINER_OF(t, leash, to_entity);
        if (link == &l->to_owner.link.next) link = l->to_owner.link.link; /* it owns itself */
        free_leash(w, l);
    }
}

static bool free_from(qv_world *w, qv_entity e, const qv_owner *owner) {
    const map_value *ring = qv__map_find(&w->leashes, key_of(e, owner));
    if (!ring) return false;
    bool found = false;
    list *next = ring->pointer;
    const list *last = next->prev;
    for (bool more = true; more;) {
        leash *l = CONTAINER_OF(next, leash, alike);
        more = next != last;
        next = next->next;
        if (l->owner.kind != owner->kind || l->owner.type != owner->type) continue;
        free_leash(w, l);
        found = true;
    }
    return found;
}

qv_status qv_untie(qv_world *w, qv_entity e, qv_owner owner) {
    qv_status status = qv__begin_ending(w);
    if (!status && !qv__entity_alive(qv__entities(w), e)) status = QV_GONE;
    if (!status && !free_from(w, e, &owner)) status = QV_ABSENT;
    return qv__end(w, status);
}

static qv_status put_on_leash(qv_world *w, qv_entity e, const qv_owner *owner) {
    if (e == QV_WORLD) return qv__mistake(w, "qv_tie: QV_WORLD cannot have an owner");
    leash *l = qv__alloc_zeroed(qv__allocator(w), sizeof *l);
    if (!l) return QV_NO_MEMORY;
    l->entity = e;
    l->owner = (qv_owner){owner->kind, owner->id, owner->type, NULL};
    l->despawn = qv__alloc(qv__allocator(w), sizeof(task));
    qv_status status =
        l->despawn ? qv__tie(w, &l->to_entity, entity_ended, &qv_owned_by(e)) : QV_NO_MEMORY;
    if (!status) status = qv__tie(w, &l->to_owner, owner_ended, owner);
    if (!status && !qv__map_join_ring(&w->leashes, qv__allocator(w), key_of(e, owner), &l->alike))
        status = QV_NO_MEMORY;
    if (status) free_leash(w, l);
    return status;
}

qv_status qv_tie(qv_world *w, qv_entity e, qv_owner owner) {
    qv_status status = qv__begin(w);
    if (!status) status = put_on_leash(w, e, &owner);
    return qv__end(w, status);
}
