/* Describing and restoring the order of an entity's states, and their scopes. */
#include "image/image_private.h"
#include "state/entity_states.h"

static bool values_show_order(const entity_states *es) {
    for (uint32_t i = 0; i < es->count; i++) {
        const state *st = es->states[i];
        if (!qv__state_value(es, st)) return false;
        if (i > 0 && es->states[i - 1]->record->pool.rank > st->record->pool.rank) return false;
    }
    return true;
}

qv_status qv__describe_state_order(const subset *v, qv_entity e) {
    const entity_states *es = qv__entity_states(v->world, e);
    if (!es || values_show_order(es)) return QV_OK;
    qv_status status = QV_OK;
    for (uint32_t i = 0; i < es->count && !status; i++) {
        const type_record *r = es->states[i]->record;
        if (qv__subset_skips(v, r)) continue;
        status = qv__tell(v, (qv_fact){QV_FACT_PLACE, .entity = e, .value.type = r->type});
    }
    return status;
}

void qv__forget_idle_states(qv_world *w, qv_entity e) {
    entity_states *es = qv__entity_states(w, e);
    if (!es) return;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < es->count; i++) {
        state *st = es->states[i];
        qv__end_empty_scopes(w, st);
        if (qv__state_value(es, st) || !qv__list_empty(&st->scopes) || st->asked.link) {
            es->states[kept++] = st;
        } else {
            qv__state_free(w, es, st);
        }
    }
    es->count = kept;
    es->rules_seen = 0;
}

qv_status qv__place_state(qv_world *w, qv_entity e, type_record *r) {
    qv_status status = qv__hold_state(w, e, r);
    if (status) return status;
    entity_states *es = qv__entity_states(w, e);
    state *st = qv__find_state(es, r);

    uint32_t i = 0;
    while (es->states[i] != st) i++;
    for (; i + 1 < es->count; i++) es->states[i] = es->states[i + 1];
    es->states[i] = st;
    es->rules_seen = 0;
    return QV_OK;
}

void qv__recheck_scopes(qv_world *w, qv_entity e) {
    const entity_states *es = qv__entity_states(w, e);
    for (uint32_t i = 0; es && i < es->count; i++) {
        /* To its scopes, this looks like a transition that is about to store the value. */
        state *st = es->states[i];
        st->next = qv__state_value(es, st);
        st->changing = true;
        st->stored = false;
        qv__end_unfit_scopes(w, es, st);
        st->changing = false;
    }
}
