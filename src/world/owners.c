#include "world/owners.h"

#include "executor/error_report.h"
#include "world/deferred_writes.h"
#include "world/links.h"

static ALWAYS_INLINE qv_status find_entity_ties(qv_world *w, qv_entity e, chain ***ties) {
    if (!qv__entity_alive(qv__entities(w), e)) return QV_GONE;
    *ties = TABLE_ENSURE(&w->ties, qv__allocator(w), chain *, qv__slot(e));
    qv__flag(qv__entities(w), qv__slot(e), ENTITY_OWNER);
    return *ties ? QV_OK : QV_NO_MEMORY;
}

static void mark_tied(qv_world *w, type_record *r) {
    type_record **link = &w->first_tied;
    while (*link && (*link)->index < r->index) link = &qv__world_type(*link)->next_tied;
    qv__world_type(r)->next_tied = *link;
    *link = r;
    r->traits |= TRAIT_TIED;
}

void qv__end_ties_of_absent(qv_world *w, uint32_t slot) {
    for (const type_record *r = w->first_tied; r; r = qv__world_type(r)->next_tied) {
        if (!qv__stored(w, r, slot)) qv__end_component_ties(w, r, slot);
    }
}

/* The components go in the order in which a teardown hands their ties to the entity. */
void qv__hide_what_it_owns(qv_world *w, uint32_t slot) {
    chain **ties = qv__entity_ties(w, slot);
    if (ties) qv__hide_ties(w, ties, &qv_owned_by(qv__entity_at(qv__entities(w), slot)));
    for (uint32_t below = NO_RANK;;) {
        const type_record *next = NULL;
        for (const type_record *r = w->first_tied; r; r = qv__world_type(r)->next_tied) {
            ties = qv__component_ties(r, slot);
            if (ties && *ties && r->pool.rank < below && (!next || r->pool.rank > next->pool.rank))
                next = r;
        }
        if (!next) return;
        below = next->pool.rank;
        qv__end_component_ties(w, next, slot);
    }
}

static qv_status find_component_ties(qv_world *w, const qv_owner *owner, chain ***ties) {
    type_record *r;
    qv_status status =
        qv__record_for(w, owner->type, TRAITS_OF_UNWRITABLE, "qv_owned_by_component", &r);

    /* A teardown hands the component's ties to the entity. */
    if (!status) status = find_entity_ties(w, owner->id, ties);
    if (status) return status;

    uint32_t slot = qv__slot(owner->id);
    task *waiting = qv__waiting_write(w, r, slot);
    if (waiting ? waiting->flags & TASK_REMOVAL : !qv__stored(w, r, slot)) return QV_ABSENT;
    if (!(r->traits & TRAIT_TIED)) mark_tied(w, r);
    *ties = TABLE_ENSURE(&qv__world_type(r)->ties, qv__allocator(w), chain *, slot);
    if (!*ties) return QV_NO_MEMORY;
    if (waiting) *ties = &waiting->as.write.ties;
    return QV_OK;
}

qv_status qv__state_record(qv_world *w, const qv_type *type, const char *call, type_record **out) {
    qv_status status = qv__record_for(w, type, 0, call, out);
    if (status || (*out)->traits & TRAIT_STATE) return status;
    return qv__mistake(w, "%s: %s was not declared with QV_STATE", call, type->name);
}

static qv_status find_scope_ties(qv_world *w, const qv_owner *owner, chain ***ties) {
    type_record *r;
    qv_status status = qv__state_record(w, owner->type, "qv_owned_by_state", &r);
    return status ? status : w->state_ops->find_scope(w, owner, ties);
}

qv_status qv__find_ties(qv_world *w, const qv_owner *owner, chain ***ties) {
    switch (owner->kind) {
    case QV_OWNER_NONE: return QV_OK;
    case QV_OWNER_ENTITY: return find_entity_ties(w, owner->id, ties);
    case QV_OWNER_COMPONENT: return find_component_ties(w, owner, ties);
    case QV_OWNER_SCOPE: return find_scope_ties(w, owner, ties);
    case QV_OWNER_LINK: return qv__find_link_ties(w, owner, ties);
    case QV_OWNER_EFFECT:
        return w->find_effect_ties ? w->find_effect_ties(w, owner->id, ties) : QV_STALE;
    }
    return qv__mistake(w, "an owner has an unknown kind; make it with qv_owned_by");
}

qv_status qv__tie(qv_world *w, tie *t, void (*end)(qv_world *, tie *), const qv_owner *owner) {
    *t = (tie){.end = end};
    chain **ties = NULL;
    qv_status status = owner->kind == QV_OWNER_ENTITY ? find_entity_ties(w, owner->id, &ties)
                                                      : qv__find_ties(w, owner, &ties);
    if (!status && ties) qv__chain_push(ties, &t->link);
    return status;
}
