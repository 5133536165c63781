/* Gathering the values that may have changed into rounds. The order in which they went stale
 * follows the graph's edges, which a load does not bring back, so each round is sorted. */
#include "signal/derived/derived.h"

static uint64_t place_of(const derived_value *v) {
    return (uint64_t)v->rule->order << 32 | qv__slot(v->entity);
}

static derived_value *merge(derived_value *x, derived_value *y) {
    derived_value *first, **end = &first;
    while (x && y) {
        derived_value **lesser = place_of(y) < place_of(x) ? &y : &x;
        *end = *lesser;
        end = &(*lesser)->next;
        *lesser = *end;
    }
    *end = x ? x : y;
    return first;
}

/* A merge sort, which needs no memory. `sorted[i]` is empty, or has 2 to the power i of them. */
static NOINLINE derived_value *sort(derived_value *unsorted) {
    derived_value *sorted[64], *all = NULL;
    size_t count = 0;
    for (derived_value *v; (v = unsorted);) {
        unsorted = v->next;
        v->next = NULL;
        size_t i = 0;
        for (; i < count && sorted[i]; sorted[i++] = NULL) v = merge(sorted[i], v);
        sorted[i] = v;
        count += i == count;
    }
    for (size_t i = 0; i < count; i++) all = merge(sorted[i], all);
    return all;
}

/* The rule's own pool is looked through too, for values that should go. */
static bool scan(qv_world *w, derived_rule *rule) {
    const store *s = qv__store(w);
    const pool *fewest = &rule->terms[0]->pool;
    for (uint32_t i = 1; i < rule->with_count; i++) {
        if (rule->terms[i]->pool.count < fewest->count) fewest = &rule->terms[i]->pool;
    }
    EACH_IN_POOL(slot, s, fewest) {
        qv_entity e = qv__entity_at(&s->entities, slot);
        if (qv__fits_rule(w, rule, e) && !qv__ensure_derived(w, rule, e)) return false;
    }
    EACH_IN_POOL(slot, s, &rule->record->pool) {
        if (!qv__ensure_derived(w, rule, qv__entity_at(&s->entities, slot))) return false;
    }
    return true;
}

static void make_ordinary(qv_world *w, derived_rule **link) {
    derived_rule *rule = *link;
    *link = rule->next;
    rule->record->traits &= ~(uint32_t)TRAIT_READ_ONLY;
    qv__pool_use_name(&rule->record->pool);
    qv__table_free(&rule->values, qv__allocator(w));
    *qv__type_details(rule->record) = NULL;
    qv__free(qv__allocator(w), rule);
}

static NOINLINE void see_to_rules(qv_world *w, derived_part *d) {
    bool has_failed = d->failed_in == qv__tree(w);
    d->has_rule_to_see = false;
    for (derived_rule **link = &d->rules, *rule; (rule = *link);) {
        if (rule->must_scan && !has_failed && (rule->must_scan = !scan(w, rule))) {
            d->failed_in = qv__tree(w);
            qv__dropped(w, QV_NO_MEMORY, "the working out of", rule->record->name);
        }
        if (!rule->run && !rule->value_count && !rule->record->pool.count && !qv__is_logging(w)) {
            make_ordinary(w, link);
            continue;
        }
        d->has_rule_to_see |= rule->must_scan || !rule->run;
        link = &rule->next;
    }
}

void qv__add_to_next_round(derived_part *d, derived_value **queue) {
    for (derived_value *v; (v = *queue);) {
        *queue = v->next;
        v->next = d->next_round;
        d->next_round = v;
    }
}

static bool is_as_announced(qv_world *w, derived_value *v) {
    if (v->node.flags & NODE_STALE && qv__refresh(w, &v->node)) return false;
    return v->node.flags & NODE_FAILED || !qv__derived_difference(w, v);
}

/* In a round, one could change again before its turn, and would then be announced too early. */
static NOINLINE void leave_out_withdrawn(qv_world *w, derived_part *d) {
    derived_value *all = d->next_round;
    d->next_round = NULL;
    d->has_withdrawn = false;
    for (derived_value *v; (v = all);) {
        all = v->next;
        v->is_queued = !(v->node.flags & NODE_WITHDRAWN) || !is_as_announced(w, v);
        v->node.flags &= ~(unsigned)NODE_WITHDRAWN;
        if (v->is_queued) {
            v->next = d->next_round;
            d->next_round = v;
        } else if (!(v->node.flags & NODE_FAILED)) {
            qv__note_announced(w, v);
        }
    }
}

derived_value *qv__take_round(qv_world *w) {
    derived_part *d = qv__derived(w);
    if (UNLIKELY(d->has_withdrawn)) leave_out_withdrawn(w, d);
    if (UNLIKELY(d->failed) && d->failed_in != qv__tree(w)) qv__add_to_next_round(d, &d->failed);
    if (UNLIKELY(d->has_rule_to_see)) see_to_rules(w, d);
    derived_value *round = d->next_round;
    d->next_round = NULL;
    return round && round->next ? sort(round) : round;
}

void qv__retry_derived_later(qv_world *w, derived_value *v) {
    derived_part *d = qv__derived(w);
    if (v->is_queued) return;
    v->is_queued = true;
    v->next = d->failed;
    d->failed = v;
    d->failed_in = qv__tree(w);
}

/* One that has failed would only fail again, so it waits for a source to change. */
derived_value *qv__take_current(qv_world *w, derived_value **round) {
    derived_value *v = *round;
    *round = v->next;
    v->is_queued = false;
    qv_status status = v->node.flags & NODE_STALE ? qv__refresh(w, &v->node) : QV_OK;
    if (LIKELY(!status && !(v->node.flags & NODE_FAILED))) return v;
    if (status) {
        qv__retry_derived_later(w, v);
    } else {
        qv__report_failure(w, &v->node);
    }
    return NULL;
}

qv_notice_kind qv__derived_difference(qv_world *w, const derived_value *v) {
    const type_record *r = v->rule->record;
    if (!qv__entity_alive(qv__entities(w), v->entity)) return 0;
    const void *stored = qv__stored(w, r, qv__slot(v->entity));
    if (!v->is_present || !stored) return v->is_present ? QV_ADD : stored ? QV_REMOVE : 0;
    bool is_same = LIKELY(v->announced) ? v->node.stamp == v->announced
                                        : qv__equal_values(w, r, stored, qv__box_value(v->box));
    return is_same ? 0 : QV_CHANGE;
}

void qv__note_announced(qv_world *w, derived_value *v) {
    if (qv__is_logging(w) && !qv__log_announcement(w, v)) {
        v->announced = 0;
        qv__retry_derived_later(w, v);
        return;
    }
    v->announced = v->node.stamp;
    v->was_announced_present = v->is_present;
    if (!v->is_queued && !qv__is_needed(w, v) && !qv__is_logging(w)) qv__free_derived(w, v);
}
