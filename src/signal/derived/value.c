/* Making derived values, working them out and reading them. */
#include "signal/derived/derived.h"

#include "internal_signals.h"
#include "world/deferred_writes.h"

void qv__wake_derived(qv_world *w, node *n) {
    derived_part *d = qv__derived(w);
    derived_value *v = qv__derived_value(n);
    if (UNLIKELY(qv__is_undoing(w)) && v->is_queued) return;
    n->flags &= ~(unsigned)NODE_WITHDRAWN;
    v->origin = qv__origin(w);
    v->reason = qv__reason(w);
    qv__request_announcing(w);
    if (UNLIKELY(d->latest_rule) && !d->has_fed_back) {
        d->has_fed_back = true;
        d->fed_back_by = qv__running_callback(w);
    }
    if (v->is_queued) return;
    v->is_queued = true;
    v->next = d->next_round;
    d->next_round = v;
}

void qv__invalidate_derived(qv_world *w, derived_value *v) {
    if (!(v->node.flags & NODE_NOTIFIED)) qv__wake_derived(w, &v->node);
    qv__invalidate(w, &v->node);
}

bool qv__fits_rule(const qv_world *w, const derived_rule *rule, qv_entity e) {
    if (!rule->run || !qv__entity_alive(qv__entities(w), e)) return false;
    for (uint32_t i = 0; i < rule->term_count; i++) {
        bool has = qv__store_has(qv__store(w), &rule->terms[i]->pool, qv__slot(e));
        if (has != (i < rule->with_count)) return false;
    }
    return true;
}

/* The same, by what qv_get gives. */
static ALWAYS_INLINE bool fits_now(qv_world *w, const derived_rule *rule, qv_entity e) {
    if (!rule->run || !qv__entity_alive(qv__entities(w), e)) return false;
    for (uint32_t i = 0; i < rule->term_count; i++) {
        type_record *r = rule->terms[i];
        bool has = UNLIKELY(r->traits & TRAIT_READ_ONLY) ? qv__get_derived(w, r, e)
                                                         : qv__visible(w, r, qv__slot(e));
        if (has != (i < rule->with_count)) return false;
    }
    return true;
}

/* One that comes back to what was announced gets that stamp again, so that nobody is disturbed. */
static void restamp(qv_world *w, derived_value *v, bool is_as_announced) {
    v->node.stamp = is_as_announced && v->announced ? v->announced : qv__new_stamp(w);
}

/* What the old value owns must outlast the callback that read it. */
static qv_status keep_value(qv_world *w, derived_value *v, const void *value) {
    const type_record *r = v->rule->record;
    if (LIKELY(v->box && !(r->traits & TRAIT_OWNS_MEMORY))) {
        if (!qv__log_box(w, v->box)) return QV_NO_MEMORY;
        qv__copy_bytes(qv__box_value(v->box), value, r->pool.size);
        return QV_OK;
    }
    box *b;
    qv_status status = qv__box_create(w, r, value, &b);
    return status ? status : qv__replace_box(w, &v->box, b);
}

static ALWAYS_INLINE bool are_equal(qv_world *w, const derived_rule *rule, const void *x,
                                    const void *y) {
    return rule->compares_bytes ? memcmp(x, y, rule->record->pool.size) == 0
                                : qv__equal_values(w, rule->record, x, y);
}

qv_status qv__set_derived_result(qv_world *w, derived_value *v, const void *value) {
    type_record *r = v->rule->record;
    if (UNLIKELY(qv__graph(w)->failure)) return qv__graph(w)->failure;
    if (!value) value = qv__scratch(w, r);
    v->has_result = true;
    if (v->is_present && are_equal(w, v->rule, qv__box_value(v->box), value)) return QV_OK;
    const void *stored = v->node.stamp != v->announced && v->was_announced_present
                             ? qv__stored(w, r, qv__slot(v->entity))
                             : NULL;
    bool is_as_announced = stored && are_equal(w, v->rule, stored, value);
    qv_status status = keep_value(w, v, value);
    if (UNLIKELY(status)) {
        qv__run_lacks_memory(w);
        return status;
    }
    v->is_present = true;
    restamp(w, v, is_as_announced);
    return QV_OK;
}

static void work_out(qv_world *w, void *user) {
    derived_value *v = user;
    v->has_result = false;
    qv__deepen_run(w, LEVELS_OF_A_SCRIPT);
    if (fits_now(w, v->rule, v->entity)) v->rule->run(w, v->entity, v->rule->user);
    qv__deepen_run(w, -LEVELS_OF_A_SCRIPT);
    if (UNLIKELY(!v->has_result) && v->is_present && !qv__graph(w)->failure) {
        v->is_present = false;
        restamp(w, v, !v->was_announced_present);
    }
}

static derived_value *find(const derived_rule *rule, qv_entity e) {
    derived_value *const *place = TABLE_FIND(&rule->values, derived_value *, qv__slot(e));
    return place && *place && (*place)->entity == e ? *place : NULL;
}

void qv__forget_derived(qv_world *w, derived_value *v) {
    qv__clear_failure(w, &v->node);
    if (v->box) qv__box_discard(w, v->box);
    v->box = NULL;
    v->is_present = false;
    v->announced = 0;
    v->node.stamp = qv__new_stamp(w);
}

/* The value of an earlier entity in the slot is still queued, and is freed in its turn. */
derived_value *qv__ensure_derived(qv_world *w, derived_rule *rule, qv_entity e) {
    const allocator *a = qv__allocator(w);
    derived_value **place = TABLE_ENSURE(&rule->values, a, derived_value *, qv__slot(e));
    if (!place) return NULL;
    if (*place && (*place)->entity == e) return *place;
    derived_value *v = qv__alloc(a, sizeof *v);
    if (!v) return NULL;
    *v = (derived_value){.node = {.item.index = UINT32_MAX, /* no handle names it */
                                  .flags = NODE_COMPUTED | NODE_DERIVED | NODE_OUT_OF_DATE,
                                  .stamp = qv__new_stamp(w),
                                  .run = work_out,
                                  .user = v,
                                  .site = rule->site},
                         .rule = rule,
                         .entity = e};
    if (*place) qv__forget_derived(w, *place);
    rule->value_count++;
    qv__wake_derived(w, &v->node);
    return *place = v;
}

void qv__free_derived(qv_world *w, derived_value *v) {
    derived_value **place = TABLE_AT(&v->rule->values, derived_value *, qv__slot(v->entity));
    if (*place == v) *place = NULL;
    qv__drop_edges(w, &v->node.sources);
    if (!qv__is_closing(w)) qv__mark_readers(w, &v->node);
    qv__detach_readers(qv__graph(w), &v->node);
    if (v->box) qv__box_discard(w, v->box);
    qv__clear_failure(w, &v->node);
    if (v->node.flags & NODE_EXTRAS) qv__free(qv__allocator(w), v->node.extras);
    v->rule->value_count--;
    qv__free(qv__allocator(w), v);
}

void qv__each_derived(qv_world *w, const derived_rule *rule,
                      void (*visit)(qv_world *w, derived_value *v)) {
    for (uint32_t page = 0; page < rule->values.page_count; page++) {
        derived_value *const *values =
            TABLE_FIND(&rule->values, derived_value *, page * TABLE_PAGE);
        for (uint32_t i = 0; values && i < TABLE_PAGE; i++) {
            if (values[i]) visit(w, values[i]);
        }
    }
}

static bool names_type(const derived_rule *rule, const type_record *r) {
    for (uint32_t i = 0; i < rule->term_count; i++) {
        if (rule->terms[i] == r) return true;
    }
    return false;
}

void qv__presence_changed(qv_world *w, const type_record *r, uint32_t slot) {
    qv_entity e = qv__entity_at(qv__entities(w), slot);
    EACH_DERIVED_RULE(rule, w) {
        if (!names_type(rule, r)) continue;
        derived_value *v = find(rule, e);
        if (v) {
            qv__invalidate_derived(w, v);
        } else if (!rule->must_scan && qv__fits_rule(w, rule, e) &&
                   !qv__ensure_derived(w, rule, e)) {
            rule->must_scan = qv__derived(w)->has_rule_to_see = true;
            qv__request_announcing(w);
        }
    }
}

/* Reading */

/* A live list is a query, and its functions have their own way of following reads. */
static bool sees_announced(const qv_world *w, const type_record *r, qv_entity e) {
    const tracked_run *run = qv__current_run(w);
    return run ? run->on_read != qv__on_store_read : qv__is_hearing(w, QV_REMOVE, r, e);
}

/* At the root every entity that fits has a value, unless memory was short. */
static NOINLINE const void *get_with_no_value(qv_world *w, derived_rule *rule, qv_entity e) {
    if (!fits_now(w, rule, e)) {
        if (!qv__slot(e)) return NULL;
        qv__note_read(w, e, rule->record->type);
        for (uint32_t i = 0; i < rule->term_count; i++) {
            if (!(rule->terms[i]->traits & TRAIT_READ_ONLY))
                qv__note_read(w, e, rule->terms[i]->type);
        }
        return NULL;
    }
    if (qv__ensure_derived(w, rule, e)) {
        if (qv__depth(w) == 0) qv__cancel_tier(w, TIER_DERIVED);
        return qv__get_derived(w, rule->record, e);
    }
    if (qv__current_run(w)) {
        qv__run_lacks_memory(w);
    } else if (qv__depth(w)) {
        qv__dropped(w, QV_NO_MEMORY, "a read of", rule->record->name);
    } else {
        qv__report_at(w, NULL, QV_NO_MEMORY, "there is no memory to work out %s",
                      rule->record->name);
    }
    return qv__scratch(w, rule->record);
}

const void *qv__get_derived(qv_world *w, type_record *r, qv_entity e) {
    if (UNLIKELY(sees_announced(w, r, e))) {
        if (qv__slot(e)) qv__note_read(w, e, r->type);
        return qv__announced_value(w, e, r->type);
    }
    derived_rule *rule = qv__derived_rule(r);
    derived_value *v = find(rule, e);
    if (UNLIKELY(!v)) return get_with_no_value(w, rule, e);
    bool is_current = !(v->node.flags & (NODE_STALE | NODE_FAILED));
    if (is_current) {
        qv__track_if_following(w, &v->node);
    } else {
        is_current = qv__follow_signal(w, &v->node);
    }
    if (LIKELY(v->is_present)) return qv__box_value(v->box);
    return is_current ? NULL : qv__scratch(w, r);
}
