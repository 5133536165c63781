#include "state/entity_states.h"

#include "executor/task_stack.h"

static void free_part(qv_world *w, part *self) {
    const allocator *a = qv__allocator(w);
    for (uint32_t i = 0; i < qv__record_count(w); i++) {
        const type_record *r = qv__record_at(w, i);
        if (r->traits & TRAIT_STATE && qv__rule(r)) qv__table_free(&qv__rule(r)->states, a);
    }
    qv__table_free(&qv__states(w)->by_entity, a);
    qv__map_free(&qv__states(w)->scopes, a);
    qv__free(a, self);
}

static void trim_part(qv_world *w, part *self) {
    for (uint32_t i = 0; i < qv__record_count(w); i++) {
        const type_record *r = qv__record_at(w, i);
        if (r->traits & TRAIT_STATE && qv__rule(r))
            qv__trim_table(qv__store(w), &qv__rule(r)->states);
    }
    qv__trim_table(qv__store(w), &qv__states(w)->by_entity);
    qv__map_trim(&qv__states(w)->scopes, qv__allocator(w));
}

qv_status qv__state_for(qv_world *w, const qv_type *type, const char *call, type_record **out) {
    qv_status status = qv__state_record(w, type, call, out);
    if (status) return status;
    if (!qv__states(w)) {
        state_part *p = qv__alloc_zeroed(qv__allocator(w), sizeof *p);
        if (!p) return QV_NO_MEMORY;
        p->part = (part){qv__free_rules, free_part, .trim = trim_part};
        p->rules_version = 1;
        qv__list_init(&p->pending);
        qv__attach_part(w, PART_STATES, &p->part);
    }
    void **rule = qv__type_details(*out);
    if (!*rule) *rule = qv__alloc_zeroed(qv__allocator(w), sizeof(state_rule));
    return *rule ? QV_OK : QV_NO_MEMORY;
}

entity_states *qv__entity_states(const qv_world *w, qv_entity e) {
    entity_states **entry =
        qv__states(w) ? TABLE_FIND(&qv__states(w)->by_entity, entity_states *, qv__slot(e)) : NULL;
    return entry && *entry && (*entry)->entity == e ? *entry : NULL;
}

state *qv__find_state(const entity_states *es, const type_record *r) {
    state **entry = es ? TABLE_FIND(&qv__rule(r)->states, state *, qv__slot(es->entity)) : NULL;
    return entry ? *entry : NULL;
}

state *qv__ensure_state(qv_world *w, entity_states *es, type_record *r) {
    const allocator *a = qv__allocator(w);
    state **entry = TABLE_ENSURE(&qv__rule(r)->states, a, state *, qv__slot(es->entity));
    if (!entry || *entry) return entry ? *entry : NULL;
    state *st = RESERVE(a, es->states, es->capacity, es->count + 1)
                    ? qv__alloc_zeroed(a, sizeof *st)
                    : NULL;
    if (!st || !qv__log_new_state(w, es, st)) {
        qv__free(a, st);
        return NULL;
    }
    qv__item_changed(qv__store(w), ITEM_ENTITY, NULL, qv__slot(es->entity));
    st->record = r;
    es->rules_seen = 0;
    qv__list_init(&st->scopes);
    return *entry = es->states[es->count++] = st;
}

void qv__state_free(qv_world *w, const entity_states *es, state *st) {
    *TABLE_AT(&qv__rule(st->record)->states, state *, qv__slot(es->entity)) = NULL;
    qv__free(qv__allocator(w), st);
}

static void free_entity_states(qv_world *w, tie *t) {
    entity_states *es = CONTAINER_OF(t, entity_states, tie);
    *TABLE_AT(&qv__states(w)->by_entity, entity_states *, qv__slot(es->entity)) = NULL;
    for (uint32_t i = 0; i < es->count; i++) {
        qv__end_all_scopes(w, es->states[i]);
        qv__state_free(w, es, es->states[i]);
    }
    qv__free(qv__allocator(w), es->states);
    qv__free(qv__allocator(w), es);
}

entity_states *qv__entity_states_create(qv_world *w, qv_entity e) {
    const allocator *a = qv__allocator(w);
    entity_states **entry =
        TABLE_ENSURE(&qv__states(w)->by_entity, a, entity_states *, qv__slot(e));
    if (!entry) return NULL;
    entity_states *es = qv__alloc_zeroed(a, sizeof *es);
    if (!es || qv__tie(w, &es->tie, free_entity_states, &qv_owned_by(e)) ||
        !qv__log_new_states(w, es)) {
        if (es) qv__untie(&es->tie);
        qv__free(a, es);
        return NULL;
    }
    es->entity = e;
    return *entry = es;
}

qv_status qv__hold_state(qv_world *w, qv_entity e, type_record *r) {
    qv_status status = qv__state_for(w, r->type, "a state request", &r);
    if (status) return status;
    entity_states *es = qv__entity_states(w, e);
    if (!es) es = qv__entity_states_create(w, e);
    return es && qv__ensure_state(w, es, r) ? QV_OK : QV_NO_MEMORY;
}

void qv__unschedule_transition(entity_states *es) {
    if (es->is_pending) qv__list_remove(&es->pending);
    es->is_pending = false;
}

static bool start_next_transition(qv_world *w) {
    list *pending = &qv__states(w)->pending;
    if (qv__list_empty(pending)) return false;
    entity_states *es = CONTAINER_OF(pending->next, entity_states, pending);
    qv__unschedule_transition(es);
    qv__start_transition(w, es);
    return true;
}

void qv__schedule_transition(qv_world *w, entity_states *es) {
    es->origin = qv__origin(w);
    qv__remember_reason(w, es);
    if (es->is_pending) return;
    es->is_pending = true;
    qv__list_insert_before(&qv__states(w)->pending, &es->pending);
    qv__request_tier(w, TIER_TRANSITIONS, start_next_transition);
}

void qv__state_drop_requests(qv_world *w, state *st) {
    qv__discard_tasks(w, &st->requests);
    qv__chain_remove(&st->asked);
    st->wants_reentry = false;
}

void qv__drop_all_requests(qv_world *w, entity_states *es) {
    qv__unschedule_transition(es);
    for (uint32_t i = 0; i < es->count; i++) qv__state_drop_requests(w, es->states[i]);
}
