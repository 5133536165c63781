#include "react/tie.h"

#include "react/report.h"

static qv_status find_entity_ties(qv_world *w, qv_entity e, chain ***ties) {
    if (!qv__entity_alive(qv__entities(w), e)) return QV_GONE;
    *ties = TABLE_ENSURE(&w->ties, qv__allocator(w), chain *, qv__slot(e));
    qv__flag(qv__entities(w), qv__slot(e), ENTITY_OWNER);
    return *ties ? QV_OK : QV_NO_MEMORY;
}

static qv_status find_component_ties(qv_world *w, const qv_owner *owner, chain ***ties) {
    subject *s;
    qv_status status =
        qv__subject_for(w, owner->type, TRAIT_NO_COMPONENT, "qv_owned_by_component", &s);

    /* A teardown hands the component's ties to the entity. */
    if (!status) status = find_entity_ties(w, owner->id, ties);
    if (status) return status;

    uint32_t slot = qv__slot(owner->id);
    const lane *l = qv__lane(s, slot);
    task *waiting = l ? l->waiting : NULL;
    if (waiting ? waiting->flags & TASK_REMOVAL : !qv__pool_has(&s->pool, slot)) return QV_ABSENT;
    *ties = TABLE_ENSURE(&s->ties, qv__allocator(w), chain *, slot);
    if (!*ties) return QV_NO_MEMORY;
    if (waiting) *ties = &waiting->as.write.ties;
    return QV_OK;
}

static qv_status find_ties(qv_world *w, const qv_owner *owner, chain ***ties) {
    switch (owner->kind) {
    case QV_OWNER_NONE: return QV_OK;
    case QV_OWNER_ENTITY: return find_entity_ties(w, owner->id, ties);
    case QV_OWNER_COMPONENT: return find_component_ties(w, owner, ties);
    case QV_OWNER_SCOPE: return w->gate->find_scope(w, owner, ties);
    case QV_OWNER_EFFECT:
        return w->find_effect_ties ? w->find_effect_ties(w, owner->id, ties) : QV_STALE;
    }
    return qv__mistake(w, "an owner has an unknown kind; make it with qv_owned_by");
}

qv_status qv__tie(qv_world *w, tie *t, void (*end)(qv_world *, tie *), const qv_owner *owner) {
    *t = (tie){.end = end};
    chain **ties = NULL;
    qv_status status = find_ties(w, owner, &ties);
    if (!status && ties) qv__chain_push(ties, &t->link);
    return status;
}

void qv__end_ties(qv_world *w, chain **ties) {
    chain *ending = NULL;
    qv__chain_pour(ties, &ending);
    while (ending) {
        tie *t = CONTAINER_OF(ending, tie, link);
        qv__untie(t);
        t->end(w, t);
    }
}

void qv__move_ties(chain **from, chain **to) {
    chain *oldest_first = NULL;
    qv__chain_pour(from, &oldest_first);
    qv__chain_pour(&oldest_first, to);
}
