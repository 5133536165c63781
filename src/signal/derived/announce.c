/* The first tier, which stores each derived value that has changed, and tells its observers. */
#include "signal/derived/derived.h"

#include "world/teardown.h"
#include "world/write.h"

/* Past a limit no rule runs, so only values that feed on each other can need more than a few. */
enum { ROUNDS_PAST_LIMIT = 8 };

static qv_status store_value(qv_world *w, const derived_value *v, qv_notice_kind kind) {
    type_record *r = v->rule->record;
    uint32_t slot = qv__slot(v->entity);
    if (kind == QV_REMOVE) return qv__request_removal(w, r, v->entity);
    if (kind == QV_CHANGE && !(r->traits & TRAIT_OWNS_MEMORY) && !qv__is_logging(w) &&
        !qv__listeners(w, r, QV_CHANGE, slot)) {
        qv__store_replace(qv__store(w), &r->pool, slot, qv__store_at(qv__store(w), &r->pool, slot),
                          qv__box_value(v->box), NULL, false);
        return QV_OK;
    }
    task *t;
    qv_status status = qv__write_create(w, r, v->entity, qv__box_value(v->box), &t);
    return status ? status : qv__write_submit(w, t);
}

static void announce(qv_world *w, derived_part *d, derived_value *v) {
    qv_notice_kind kind = qv__derived_difference(w, v);
    if (!kind) {
        qv__note_announced(w, v);
        return;
    }
    qv__use_origin(w, v->origin);
    qv__use_reason(w, v->reason);
    trace_span sources = qv__is_traced(w) ? qv__trace_sources(w, v) : (trace_span){0};
    d->latest_rule = v->rule;
    d->latest_entity = v->entity;
    qv_status status = store_value(w, v, kind);
    qv__trace_end(w, sources);
    if (LIKELY(!status)) {
        qv__note_announced(w, v);
    } else {
        qv__dropped(w, status, "the new value of", v->rule->record->name);
        qv__retry_derived_later(w, v);
    }
}

/* Only a change that leads to another can be part of a loop, so no other is counted. */
static NOINLINE void count_feedback(qv_world *w, derived_part *d) {
    const derived_rule *rule = d->latest_rule;
    callback_run by = d->fed_back_by;
    if (!by.label.site)
        by = (callback_run){{.site = rule->site}, rule->record->name, d->latest_entity};
    d->has_fed_back = false;
    qv__may_repeat(w, rule, d->latest_entity, "changes of", rule->record->name, by);
}

/* A value that is in a loop is still kept right, with only mirrors told. If it goes on changing
 * even so, it is left as it is. Gives whether it has seen to the first of the round. */
static NOINLINE bool stops_loop(qv_world *w, derived_part *d) {
    derived_value *v = d->round;
    uint64_t *count = qv__find_tally(w, v->rule, v->entity);
    if (!count || *count <= qv__repeat_limit(w)) return false;
    if (qv__is_logging(w)) {
        qv__fail_attempt(w, QV_LOOP, NULL);
        return true;
    }
    d->round = v->next;
    v->next = NULL;
    if (++*count <= qv__repeat_limit(w) + (uint64_t)ROUNDS_PAST_LIMIT) {
        qv__show_to_mirrors(w, v, false);
    } else {
        v->is_queued = false;
        qv__rearm(&v->node);
    }
    return true;
}

static COLD void give_up_round(qv_world *w, derived_part *d) {
    for (derived_value *v; (v = d->round);) {
        d->round = v->next;
        v->is_queued = false;
        qv__rearm(&v->node);
        qv__retry_derived_later(w, v);
    }
}

static bool start_round(qv_world *w, derived_part *d) {
    if (!d->next_round && !d->has_rule_to_see && !d->failed) return false;
    d->round = qv__take_round(w);
    d->rounds_past_limit = qv__is_exhausted(w) ? d->rounds_past_limit + 1 : 0;
    if (UNLIKELY(d->rounds_past_limit > ROUNDS_PAST_LIMIT)) give_up_round(w, d);
    return d->round;
}

bool qv__announce_derived(qv_world *w) {
    derived_part *d = qv__derived(w);
    do {
        if (UNLIKELY(d->has_fed_back)) count_feedback(w, d);
        d->latest_rule = NULL;
        if (UNLIKELY(d->is_held) || qv__is_vetoed(w) || (!d->round && !start_round(w, d)))
            return false;
        if (qv__has_tallies(w) && stops_loop(w, d)) continue;
        derived_value *v = qv__take_current(w, &d->round);
        if (v) announce(w, d, v);
    } while (!qv__tier_must_return(w, TIER_DERIVED));
    return true;
}
