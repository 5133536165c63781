/* Working out what a transition will do, before any observer hears of it. */
#include "executor/call_frame.h"
#include "executor/limits.h"
#include "observer/filter.h"
#include "state/entity_states.h"
#include "world/write.h"

static qv_status add_derived_states(qv_world *w, entity_states *es) {
    for (uint32_t i = 0; i < es->count; i++) {
        const state_rule *rule = qv__rule(es->states[i]->record);
        for (uint32_t d = 0; d < rule->dependent_count; d++) {
            if (!qv__ensure_state(w, es, rule->dependents[d])) return QV_NO_MEMORY;
        }
    }
    return QV_OK;
}

static uint32_t depth_of(const state *st) { return qv__rule(st->record)->depth; }

static void sort_by_depth(entity_states *es) {
    for (uint32_t i = 1; i < es->count; i++) {
        state *st = es->states[i];
        uint32_t at = i;
        for (; at > 0 && depth_of(es->states[at - 1]) > depth_of(st); at--)
            es->states[at] = es->states[at - 1];
        es->states[at] = st;
    }
}

void qv__involve_all(entity_states *es) {
    qv__list_init(&es->involved);
    for (uint32_t i = 0; i < es->count; i++) {
        es->states[i]->index = i;
        qv__list_insert_before(&es->involved, &es->states[i]->involved);
    }
}

static void involve(entity_states *es, state *st) {
    if (st->involved_in == es->serial) return;
    st->involved_in = es->serial;
    list *next = &es->involved;
    while (next->prev != &es->involved &&
           CONTAINER_OF(next->prev, state, involved)->index > st->index)
        next = next->prev;
    qv__list_insert_before(next, &st->involved);
}

/* What is derived from a state comes after it, so one pass reaches everything. */
static void involve_those_asked(entity_states *es) {
    qv__list_init(&es->involved);
    es->serial++;
    chain *oldest_first = NULL;
    qv__chain_move_all(&es->asked, &oldest_first);
    while (oldest_first) {
        involve(es, CONTAINER_OF(oldest_first, state, asked));
        qv__chain_remove(oldest_first);
    }
    EACH_INVOLVED(st, es) {
        const state_rule *rule = qv__rule(st->record);
        for (uint32_t i = 0; i < rule->dependent_count; i++)
            involve(es, qv__find_state(es, rule->dependents[i]));
    }
}

static const void *coming_value(const entity_states *es, const state *st) {
    return !st ? NULL : st->changing ? st->next : qv__state_value(es, st);
}

/* `write`, which may be NULL, takes the place of the one that held the next value. */
static void take_next(qv_world *w, state *st, task *write) {
    if (st->write) qv__task_discard(w, st->write);
    st->write = write;
    st->next = write ? write->notice.after : NULL;
}

static qv_status copy_as_next(qv_world *w, const entity_states *es, state *st, const void *value) {
    task *write;
    qv_status status = qv__write_create(w, st->record, es->entity, value, &write);
    if (!status) take_next(w, st, write);
    return status;
}

static qv_status patch(qv_world *w, const entity_states *es, state *st, const task *request) {
    if (!st->next) return QV_OK;
    qv_status status = st->write ? QV_OK : copy_as_next(w, es, st, st->next);
    if (status) return status;
    st->write->reason = request->reason;
    nested_scope outer = qv__scope_begin(w, QV_MISUSE);
    request->as.patch.run(w, (void *)st->next, request->as.patch.user);
    qv__scope_end(w, outer);
    qv__sync_value(w, st->record, st->next, true, st->record->traits);
    return QV_OK;
}

static qv_status apply_requests(qv_world *w, const entity_states *es, state *st) {
    qv_status status = QV_OK;
    while (st->requests.first && !status) {
        task *request = qv__task_list_take(&st->requests);
        if (request->notice.kind == QV_ADD) {
            take_next(w, st, request);
            continue;
        }
        if (request->notice.kind == QV_REMOVE) take_next(w, st, NULL);
        if (request->notice.kind == QV_CHANGE) status = patch(w, es, st, request);
        qv__task_free(w, request);
    }
    st->reentry |= st->wants_reentry;
    return status;
}

static qv_status compute(qv_world *w, const entity_states *es, state *st, const derivation *rule) {
    const void *sources[QV_MAX_SOURCES];
    bool any_present = false;
    bool any_changing = !st->worked_out;
    for (uint32_t i = 0; i < rule->source_count; i++) {
        const state *source = qv__find_state(es, rule->sources[i]);
        sources[i] = coming_value(es, source);
        any_present |= sources[i] != NULL;
        any_changing |= source && source->changing;
        st->reentry |= source && source->changing && source->reentry;
    }
    if (!any_changing) return QV_OK;
    st->next = NULL;
    if (!any_present) return QV_OK;

    /* This place is free between steps. What is left there is borrowed, so it is not destroyed. */
    void *value = memset(st->record->removed_value, 0, st->record->pool.size);
    nested_scope outer = qv__scope_begin(w, QV_MISUSE);
    bool exists = rule->compute(sources, value, rule->user);
    qv__scope_end(w, outer);
    return exists ? copy_as_next(w, es, st, value) : QV_OK;
}

static qv_status follow_parent(qv_world *w, const entity_states *es, state *st,
                               const derivation *rule) {
    const state *parent = qv__find_state(es, rule->sources[0]);
    if (!parent || !qv__value_fits(w, rule->patterns, coming_value(es, parent))) {
        st->next = NULL;
        return QV_OK;
    }
    st->reentry = parent->changing && (rule->strict || parent->reentry);
    qv_status status = st->next && !st->reentry ? QV_OK : copy_as_next(w, es, st, rule->initial);
    if (st->write) st->write->reason = 0; /* so the trace gives the parent's change as why */
    return status ? status : apply_requests(w, es, st);
}

static void abandon(qv_world *w, state *st) {
    take_next(w, st, NULL);
    st->changing = st->reentry = false;
}

static qv_status work_out(qv_world *w, const entity_states *es, state *st) {
    const derivation *rule = &qv__rule(st->record)->from;
    const void *now = qv__state_value(es, st);
    st->next = now;
    st->stored = false;
    qv_status status = rule->compute        ? compute(w, es, st, rule)
                       : rule->source_count ? follow_parent(w, es, st, rule)
                                            : apply_requests(w, es, st);
    qv__state_drop_requests(w, st);
    if (status) return status;

    st->reentry = st->reentry && now && st->next;
    st->changing = st->reentry || (now && st->next ? !qv__equal_values(w, st->record, now, st->next)
                                                   : now != st->next);
    if (!st->changing) abandon(w, st);
    return QV_OK;
}

static qv_status plan_state(qv_world *w, entity_states *es, state *st) {
    type_record *r = st->record;
    bool asked = st->requests.first || st->wants_reentry;
    qv_status status = work_out(w, es, st);

    /* Past the limit its requests are skipped, but it still follows its sources. */
    if (!status && asked && st->changing &&
        !qv__may_repeat(w, r, es->entity, "transitions of", r->name, st->asked_by)) {
        abandon(w, st);
        status = work_out(w, es, st);
    }
    if (status || !st->changing) return status;

    if (!st->next) {
        st->write = qv__task_create(w, r, QV_REMOVE, es->entity);
        return st->write ? QV_OK : qv__arena_failure(w);
    }
    if (!st->write) status = copy_as_next(w, es, st, st->next);
    return status ? status
                  : qv__store_reserve(qv__store(w), &r->pool, qv__slot(es->entity), st->next,
                                      es->count);
}

qv_status qv__plan(qv_world *w, entity_states *es) {
    qv_status status = QV_OK;
    if (es->rules_seen == qv__states(w)->rules_version) {
        involve_those_asked(es);
    } else {
        status = add_derived_states(w, es);
        sort_by_depth(es);
        qv__item_changed(qv__store(w), ITEM_ENTITY, NULL, qv__slot(es->entity));
        qv__involve_all(es);
    }
    es->rules_seen = qv__states(w)->rules_version;
    EACH_INVOLVED(st, es) {
        if (!status) status = plan_state(w, es, st);
        if (!st->worked_out && LOG_BYTES(w, st->worked_out)) st->worked_out = true;
    }
    if (!status) return QV_OK;
    es->rules_seen = 0;
    for (uint32_t i = 0; i < es->count; i++) {
        es->states[i]->worked_out = false;
        abandon(w, es->states[i]);
    }
    qv__drop_all_requests(w, es);
    return status;
}
