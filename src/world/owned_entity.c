/* Entities that are despawned when their owners end. qv_tie makes them so, and so does a link
 * that despawns its source. */
#include "world/owners.h"

#include "executor/call_frame.h"
#include "executor/error_report.h"
#include "world/gate.h"
#include "world/teardown.h"

/* The task for its despawn is allocated now, so that the owner can end when there is no memory. */
typedef struct owned_entity {
    tie to_owner, to_entity;
    list alike; /* among those of the same entity and owner id, in the world's `owned_entities` */
    qv_entity entity;
    qv_owner owner;      /* but for its patterns */
    chain **owners_ties; /* NULL if they may have been a waiting write's, which move on */
    task *despawn;
    uint64_t order;
} owned_entity;

static map_key key_of(qv_entity e, const qv_owner *owner) {
    return (map_key){e, owner->id + (owner->target << 32)};
}

static void release(qv_world *w, owned_entity *o) {
    qv__item_changed(qv__store(w), ITEM_ENDED_TIE, &o->to_owner, 0);
    if (o->alike.next)
        qv__map_leave_ring(&w->owned_entities, key_of(o->entity, &o->owner), &o->alike);
    qv__untie(&o->to_owner);
    qv__untie(&o->to_entity);
    qv__free(qv__allocator(w), o->despawn);
    qv__free(qv__allocator(w), o);
}

static void entity_ended(qv_world *w, tie *t) {
    release(w, CONTAINER_OF(t, owned_entity, to_entity));
}

static void owner_ended(qv_world *w, tie *t) {
    owned_entity *o = CONTAINER_OF(t, owned_entity, to_owner);
    if (!qv__is_closing(w) &&
        qv__entity_lacks(qv__entities(w), o->entity, ENTITY_DEAD | ENTITY_DYING)) {
        qv__despawn_with(w, o->entity, o->despawn, TASK_ON_HEAP);
        o->despawn = NULL;
    }
    release(w, o);
}

/* In an undo no rule may run, so the entity goes afterwards, unless the undo takes it too. */
void qv__hide_owned_entity(qv_world *w, tie *t) {
    qv_entity e = qv__tied_entity(t);
    if (!qv__is_attempting(w, AS_UNDO) &&
        qv__entity_lacks(qv__entities(w), e, ENTITY_DEAD | ENTITY_DYING))
        qv__despawn_in_log(w, e);
}

uint64_t qv__order_of_tie(const tie *t) { return CONTAINER_OF(t, owned_entity, to_owner)->order; }

tie *qv__tie_to_owner(const tie *t, qv_owner *owner, chain ***owners_ties) {
    if (t->end != entity_ended) return NULL;
    owned_entity *o = CONTAINER_OF(t, owned_entity, to_entity);
    *owner = o->owner;
    *owners_ties = o->owners_ties;
    return &o->to_owner;
}

static void untie(qv_world *w, tie *t) { release(w, CONTAINER_OF(t, owned_entity, to_owner)); }

tie *qv__despawn_tie_create(qv_world *w, qv_entity e) {
    owned_entity *o = qv__alloc(qv__allocator(w), sizeof *o);
    if (!o) return NULL;
    *o = (owned_entity){.to_owner.end = owner_ended,
                        .entity = e,
                        .despawn = qv__alloc(qv__allocator(w), sizeof(task))};
    if (o->despawn) return &o->to_owner;
    release(w, o);
    return NULL;
}

void qv__despawn_tie_destroy(qv_world *w, tie *t) {
    if (t) release(w, CONTAINER_OF(t, owned_entity, to_owner));
}

qv_entity qv__tied_entity(const tie *t) {
    return t->end == owner_ended ? CONTAINER_OF(t, owned_entity, to_owner)->entity : QV_NONE;
}

void qv__untie_entity(qv_world *w, uint32_t slot) {
    for (chain **link = qv__entity_ties(w, slot); link && *link;) {
        tie *t = CONTAINER_OF(*link, tie, link);
        if (t->end != entity_ended) {
            link = &t->link.next;
            continue;
        }
        owned_entity *o = CONTAINER_OF(t, owned_entity, to_entity);
        if (link == &o->to_owner.link.next) link = o->to_owner.link.link; /* it owns itself */
        release(w, o);
    }
}

void qv__replace_type_in_ties(qv_world *w, const qv_type *from, const qv_type *to) {
    for (uint32_t i = 0; i < w->owned_entities.count; i++) {
        const list *ring = qv__map_at(&w->owned_entities, i)->pointer;
        EACH_IN_RING(link, ring) {
            owned_entity *o = CONTAINER_OF(link, owned_entity, alike);
            if (o->owner.type == from) o->owner.type = to;
        }
    }
}

static bool free_from(qv_world *w, qv_entity e, const qv_owner *owner) {
    const map_value *ring = qv__map_find(&w->owned_entities, key_of(e, owner));
    if (!ring) return false;
    bool found = false;
    list *next = ring->pointer;
    const list *last = next->prev;
    for (bool more = true; more;) {
        owned_entity *o = CONTAINER_OF(next, owned_entity, alike);
        more = next != last;
        next = next->next;
        if (o->owner.kind != owner->kind || o->owner.id != owner->id ||
            o->owner.type != owner->type || o->owner.target != owner->target || o->to_owner.endings)
            continue;
        qv__end_tie_with(w, &o->to_owner, untie);
        found = true;
    }
    return found;
}

/* Nothing would record the end of a transient owner, or the despawn that follows it. */
static qv_status admit(qv_world *w, qv_input_kind kind, qv_entity e, const qv_owner *owner) {
    if (owner->kind != QV_OWNER_EFFECT && !qv__is_unrecorded(w, owner->type))
        return qv__admit(w, kind, .entity = e, .owner = *owner);
    return qv__admit_unrecordable(w, "a tie to an effect or to something transient",
                                  "despawn the entity yourself");
}

qv_status qv_untie(qv_world *w, qv_entity e, qv_owner owner) {
    qv_status status = qv__begin_ending(w);
    if (!status) status = qv__check_mirror(w, "untie an entity", NULL);
    if (!status && !qv__entity_alive(qv__entities(w), e)) status = QV_GONE;
    if (!status) status = admit(w, QV_INPUT_UNTIE, e, &owner);
    if (!status && !free_from(w, e, &owner)) status = QV_ABSENT;
    return qv__end(w, status);
}

static bool is_among(const owned_entity *o, chain *const *ties) {
    if (o->to_owner.endings) return false;
    if (o->owners_ties) return o->owners_ties == ties;
    const chain *link = *ties;
    while (link && link != &o->to_owner.link) link = link->next;
    return link;
}

static bool is_tied_already(const qv_world *w, qv_entity e, const qv_owner *owner, chain **ties) {
    const list *ring = qv__map_pointer(&w->owned_entities, key_of(e, owner));
    EACH_IN_RING(link, ring) {
        if (is_among(CONTAINER_OF(link, owned_entity, alike), ties)) return true;
    }
    return false;
}

typedef struct logged_owned_entity {
    log_entry entry;
    owned_entity *made;
} logged_owned_entity;

static void unmake(qv_world *w, void *entry) { release(w, ((logged_owned_entity *)entry)->made); }

static qv_status log_new(qv_world *w, owned_entity *o) {
    static const log_kind kind = {.undo = unmake};
    if (!qv__is_logging(w)) return QV_OK;
    logged_owned_entity *logged = LOG_ENTRY(w, logged_owned_entity, &kind);
    if (logged) logged->made = o;
    return logged ? QV_OK : QV_NO_MEMORY;
}

qv_status qv__give_owner(qv_world *w, qv_entity e, const qv_owner *owner, bool may_repeat) {
    if (e == QV_WORLD) return qv__mistake(w, "qv_tie: QV_WORLD cannot have an owner");
    if (!qv__entity_alive(qv__entities(w), e)) return QV_GONE;
    chain **ties = NULL;
    qv_status status = qv__find_ties(w, owner, &ties);
    if (status) return status;
    if (!may_repeat && ties && is_tied_already(w, e, owner, ties)) return QV_OK;

    tie *made = qv__despawn_tie_create(w, e);
    if (!made) return QV_NO_MEMORY;
    owned_entity *o = CONTAINER_OF(made, owned_entity, to_owner);
    o->owner = *owner;
    o->owner.patterns = NULL;
    o->owners_ties = w->waiting && owner->kind != QV_OWNER_SCOPE ? NULL : ties;
    o->order = qv__tick(w);
    status = qv__tie(w, &o->to_entity, entity_ended, &qv_owned_by(e));
    if (!status && ties) qv__chain_push(ties, &o->to_owner.link);
    if (!status &&
        !qv__map_join_ring(&w->owned_entities, qv__allocator(w), key_of(e, owner), &o->alike))
        status = QV_NO_MEMORY;
    if (!status) status = log_new(w, o);
    if (status) release(w, o);
    if (!status && ties) qv__item_changed(qv__store(w), ITEM_NEW_TIE, made, qv__slot(owner->id));
    return status;
}

qv_status qv_tie(qv_world *w, qv_entity e, qv_owner owner) {
    qv_status status = qv__begin(w);
    if (!status) status = qv__check_mirror(w, "tie an entity", NULL);
    if (!status) status = admit(w, QV_INPUT_TIE, e, &owner);

    /* A journal that needs the old order of visits has every repeat in its checksums. */
    if (!status) status = qv__give_owner(w, e, &owner, w->visit != NULL);
    return qv__end(w, status);
}
