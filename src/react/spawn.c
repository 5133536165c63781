/* Making entities, and tying them to owners. */
#include <quiver/entity.h>

#include "react/delivery.h"
#include "react/filter.h"
#include "react/hooks.h"
#include "react/teardown.h"
#include "react/write.h"

static qv_status add_write(qv_world *w, qv_entity e, const qv_value *value, uint32_t together,
                           list **writes) {
    subject *s;
    qv_status status = qv__subject_for(w, value->type, TRAIT_NO_COMPONENT, "qv_spawn_with", &s);
    if (status) return status;
    if (s->incoming) return qv__mistake(w, "qv_spawn_with: %s is given twice", s->name);

    task *t;
    status = qv__write_create(w, s, e, value->data, &t);
    if (status) return status;
    qv__ring_append(writes, &t->step.link);
    s->incoming = true;
    if (s->traits & TRAIT_GATED) return w->gate->reserve(w, s, e, false);
    return qv__store_reserve(&w->store, &s->pool, qv__slot(e), t->notice.after, together);
}

static qv_status make_writes(qv_world *w, qv_entity e, const qv_value *values, list **writes) {
    uint32_t count = 0;
    while (values[count].type) count++;
    qv_status status = QV_OK;
    for (uint32_t i = 0; i < count && !status; i++)
        status = add_write(w, e, &values[i], count, writes);
    for (uint32_t i = 0; i < count; i++) {
        subject *s = qv__known(w, values[i].type);
        if (s) s->incoming = false;
    }
    return status;
}

static qv_status give_components(qv_world *w, qv_entity e, const qv_value *values) {
    list *writes = NULL;
    list *matches = NULL;
    qv_status status = make_writes(w, e, values, &writes);
    if (!status && writes && w->has_filters) status = qv__find_first_matches(w, writes, &matches);
    if (status) {
        qv__discard_ring(w, &matches);
        qv__discard_ring(w, &writes);
        return status;
    }
    while (writes) {
        task *t = qv__ring_take(&writes);
        if (t->subject->traits & TRAIT_GATED) {
            w->gate->submit(w, t);
        } else {
            qv__write_store(w, t);
            qv__write_announce(w, t);
        }
    }
    qv__queue_ring(w, &matches, qv__notice_step);
    qv__run_due_hooks(w);
    return QV_OK;
}

qv_entity qv_spawn_with_values(qv_world *w, const qv_value *values) {
    qv_status status = qv__begin(w);
    qv_entity e = status ? QV_NONE : qv__entity_create(qv__entities(w), qv__allocator(w));
    if (!status && e == QV_NONE) status = QV_NO_MEMORY;
    if (!status && values) status = give_components(w, e, values);
    if (status && e != QV_NONE) {
        qv__end_what_it_owns(w, qv__slot(e));
        qv__entity_recycle(qv__entities(w), qv__allocator(w), qv__slot(e));
    }
    return qv__end_with_handle(w, status, e);
}

qv_entity qv_spawn(qv_world *w) {
    if (UNLIKELY(w->refusal)) return qv_spawn_with_values(w, NULL);
    qv_entity e = qv__entity_create(qv__entities(w), qv__allocator(w));
    w->last_status = e == QV_NONE ? QV_NO_MEMORY : QV_OK;
    return e;
}

/* Its despawn is set aside now, so that the owner can end when there is no memory. */
typedef struct leash {
    tie to_owner, to_entity;
    qv_entity entity;
    qv_owner owner; /* but for its patterns */
    task *despawn;
} leash;

static void free_leash(qv_world *w, leash *l) {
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

static bool is_held_by(const tie *t, const qv_owner *owner) {
    if (t->end != entity_ended) return false;
    const qv_owner *own = &CONTAINER_OF(t, leash, to_entity)->owner;
    return !owner || (own->kind == owner->kind && own->id == owner->id && own->type == owner->type);
}

bool qv__unleash(qv_world *w, uint32_t slot, const qv_owner *owner) {
    bool found = false;
    chain **link = qv__entity_ties(w, slot);
    while (link && *link) {
        tie *t = CONTAINER_OF(*link, tie, link);
        if (!is_held_by(t, owner)) {
            link = &t->link.next;
            continue;
        }
        leash *l = CONTAINER_OF(t, leash, to_entity);
        if (link == &l->to_owner.link.next) link = l->to_owner.link.link; /* it owns itself */
        free_leash(w, l);
        found = true;
    }
    return found;
}

qv_status qv_untie(qv_world *w, qv_entity e, qv_owner owner) {
    qv_status status = qv__begin_ending(w);
    if (!status && !qv__entity_alive(qv__entities(w), e)) status = QV_GONE;
    if (!status && !qv__unleash(w, qv__slot(e), &owner)) status = QV_ABSENT;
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
    if (status) free_leash(w, l);
    return status;
}

qv_status qv_tie(qv_world *w, qv_entity e, qv_owner owner) {
    qv_status status = qv__begin(w);
    if (!status) status = put_on_leash(w, e, &owner);
    return qv__end(w, status);
}
