/* Storing derived values with no rule running, as after a load. */
#include "signal/derived/derived.h"

#include "base/reserve.h"
#include "world/difference.h"
#include "world/teardown.h"

/* A value that reads a query of derived values needs a round after those. */
enum { MOST_ROUNDS = 100 };

static void free_copy(qv_world *w, const type_record *r, const void *copy) {
    if (copy) qv__destroy_value(w, r, (void *)copy);
    qv__free_aligned(qv__allocator(w), (void *)copy);
}

/* Mirrors may make the value change again, so the change has a copy. That is exchanged with the
 * stored value, and so serves as both `before` and `after`. */
static bool add_change(qv_world *w, difference *changes, const derived_value *v) {
    type_record *r = v->rule->record;
    change c = {.record = r, .entity = v->entity, .kind = (uint8_t)qv__derived_difference(w, v)};
    if (c.kind != QV_ADD && c.kind != QV_CHANGE)
        return !c.kind || qv__difference_add(w, changes, c);
    void *copy = qv__alloc_aligned(qv__allocator(w), r->pool.size, r->type->align);
    if (!copy || qv__copy_value(w, r, copy, qv__box_value(v->box))) {
        qv__free_aligned(qv__allocator(w), copy);
        return false;
    }
    c.after = copy;
    c.before = c.kind == QV_CHANGE ? copy : NULL;
    if (qv__difference_add(w, changes, c)) return true;
    free_copy(w, r, copy);
    return false;
}

/* Gives false if there is no memory. */
static bool store_change(qv_world *w, change *c) {
    type_record *r = c->record;
    store *s = qv__store(w);
    uint32_t slot = qv__slot(c->entity);
    void *copy = (void *)c->after;
    if (c->kind == QV_REMOVE) {
        qv__take_out(w, r, slot);
        if (r->traits & TRAIT_OWNS_MEMORY) qv__destroy_value(w, r, r->removed_value);
    } else if (c->kind == QV_CHANGE) {
        qv__store_replace(s, &r->pool, slot, qv__stored(w, r, slot), copy, r->removed_value, false);
        qv__store_move_value(&r->pool, copy, r->removed_value);
    } else if (c->kind == QV_ADD) {
        if (qv__store_reserve(s, &r->pool, slot, copy, 1)) return false;
        qv__store_add(s, &r->pool, slot, copy);
        qv__free_aligned(qv__allocator(w), copy);
        c->after = NULL;
    }
    return true;
}

static COLD void report_loss(qv_world *w, const type_record *r) {
    qv__dropped(w, QV_NO_MEMORY, "the new value of", r->name);
}

static void try_again(qv_world *w, const change *c) {
    derived_rule *rule = qv__derived_rule(c->record);
    derived_value *v = qv__ensure_derived(w, rule, c->entity);
    report_loss(w, c->record);
    if (v) {
        v->announced = 0;
        qv__retry_derived_later(w, v);
    } else {
        rule->must_scan = qv__derived(w)->has_rule_to_see = true;
    }
}

static NOINLINE void trace_value(qv_world *w, const derived_value *v) {
    qv_notice_kind kind = qv__derived_difference(w, v);
    if (!kind) return;
    const type_record *r = v->rule->record;
    trace_span sources = qv__trace_sources(w, v);
    qv__trace_change(w, r, v->entity, QV_NONE, qv__stored(w, r, qv__slot(v->entity)),
                     kind == QV_REMOVE ? NULL : qv__box_value(v->box));
    qv__trace_end(w, sources);
}

static void gather(qv_world *w, difference *changes, derived_value *round) {
    while (round) {
        qv__restart_callback_count(w);
        derived_value *v = qv__take_current(w, &round);
        if (!v) continue;
        if (add_change(w, changes, v)) {
            if (qv__is_traced(w)) trace_value(w, v);
            qv__note_announced(w, v);
        } else {
            report_loss(w, v->rule->record);
            qv__retry_derived_later(w, v);
        }
    }
}

void qv__show_to_mirrors(qv_world *w, derived_value *round, bool uses_reserve) {
    const allocator *a = qv__allocator(w);
    difference changes = {0};
    qv__reserve_open(a, uses_reserve);
    gather(w, &changes, round);
    bool is_ready = qv__difference_finish(w, &changes);
    qv__reserve_open(a, false);

    if (is_ready) qv__tell_mirrors_of_departures(w, &changes);
    qv__reserve_open(a, uses_reserve);
    for (change *c = changes.changes; c && c < changes.changes + changes.count; c++) {
        if (c->record->type && !(is_ready && store_change(w, c))) try_again(w, c);
    }
    qv__reserve_open(a, false);
    if (is_ready) qv__tell_mirrors_of_arrivals(w, &changes);

    for (change *c = changes.changes; c && c < changes.changes + changes.count; c++)
        free_copy(w, c->record, c->after);
    qv__difference_free(w, &changes);
}

/* Every value leaves the store and comes back, so entities are not looked at one by one. */
void qv__begin_restoring_derived(qv_world *w) {
    EACH_DERIVED_RULE(rule, w) rule->must_scan = qv__derived(w)->has_rule_to_see = true;
}

/* The store may have lost its value, with an entity whose id has come back. */
static void work_out_afresh(qv_world *w, derived_value *v) {
    v->announced = 0;
    qv__invalidate_derived(w, v);
}

static void show_rounds(qv_world *w, bool uses_reserve) {
    for (int rounds = 0; qv__derived(w) && rounds < MOST_ROUNDS; rounds++) {
        qv__reserve_open(qv__allocator(w), uses_reserve);
        derived_value *round = qv__take_round(w);
        qv__reserve_open(qv__allocator(w), false);
        if (!round) {
            qv__cancel_tier(w, TIER_DERIVED);
            return;
        }
        qv__show_to_mirrors(w, round, uses_reserve);
    }
}

void qv__finish_restoring_derived(qv_world *w) {
    EACH_DERIVED_RULE(rule, w) qv__each_derived(w, rule, work_out_afresh);
    show_rounds(w, true);
}

void qv__show_stale_to_mirrors(qv_world *w) { show_rounds(w, false); }
