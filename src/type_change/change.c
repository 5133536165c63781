/* One change, of any number of types, from its beginning until it is kept or undone. */
#include "executor/call_frame.h"
#include "signal/derived/derived.h"
#include "state/entity_states.h"
#include "store/links.h"
#include "trace/recorder.h"
#include "type_change/type_change.h"

type_change *qv__type_change_begin(qv_world *w) {
    type_change *change = qv__alloc_zeroed(qv__allocator(w), sizeof *change);
    if (change) change->world = w;
    return change;
}

/* The rows of a pool that may not be the store's. Start from NO_ROW, which also ends them. */
static uint32_t next_row(const pool *p, uint32_t row) {
    for (uint32_t page; (page = qv__pool_next_page(p, qv__page_of(++row))); row--) {
        uint32_t from = page == qv__page_of(row) ? qv__in_page(row) : 0;
        uint32_t found = qv__next_bit(qv__column_at(p, page)->present, from, PAGE_ROWS, true);
        row = (page << PAGE_SHIFT) + found;
        if (found < PAGE_ROWS) return row;
    }
    return NO_ROW;
}

/* A version that is not in use keeps its values in its own pool. */
static void discard_pool(qv_world *w, type_record *version, void *none) {
    pool *p = &version->pool;
    for (uint32_t row = NO_ROW; version->traits & TRAIT_OWNS_MEMORY && (row = next_row(p, row));) {
        qv__restart_callback_count(w);
        qv__destroy_value(w, version, qv__pool_value(p, row));
    }
    qv__pool_free(p, qv__allocator(w));
    qv__pool_init(p, version->type);
}

static void convert_row(conversion *c, uint32_t row) {
    store *s = qv__store(c->world);
    pool *old = &c->record->pool, *p = &c->to->pool;
    const void *value =
        qv__converted(c, qv__pool_value(old, row), c->record->relation ? "a link" : "an entity");
    if (!value) return;
    bool is_dense = c->record->relation || qv__group_has(qv__page(&s->rows, row)->group, old);
    if (!qv__pool_has_room(p, row) && !qv__store_reserve_block(s, p, row, is_dense)) {
        c->status = QV_NO_MEMORY;
        return;
    }
    c->status = qv__copy_value(c->world, c->to, qv__pool_insert(p, row), value);
    if (c->status) qv__store_erase_row(s, p, row);
}

static conversion begin(type_change *change, const qv_type *type, const qv_type *version) {
    qv_world *w = change->world;
    return (conversion){change, w, qv__known(w, type), qv__known(w, type->version_),
                        .to = qv__known(w, version)};
}

static bool is_computed(const type_record *r) {
    return r->traits & TRAIT_DERIVED && qv__rule(r)->from.compute;
}

qv_status qv__change_type(type_change *change, const qv_type *type, const qv_type *version,
                          qv_fault *fault) {
    conversion c = begin(change, type, version);
    ASSUME(c.record && c.to);
    c.fault = fault;
    c.may_lose = is_computed(c.record) || c.record->traits & TRAIT_READ_ONLY;
    for (uint32_t row = NO_ROW; !c.status && (row = next_row(&c.record->pool, row));)
        convert_row(&c, row);
    c.may_lose = false;
    qv__convert_holders(&c);
    qv__swap_in(&c, NULL, NULL, 0, discard_pool);
    if (!c.status) qv__use_version(c.world, c.record, c.to);
    return c.status;
}

qv_status qv__change_substate(type_change *change, const qv_substate_desc *desc) {
    conversion c = begin(change, desc->initial.type, desc->initial.type->version_);
    derivation *rule = &qv__rule(c.record)->from;
    qv__swap_value(&c, &rule->initial, desc->initial.data);
    qv__swap_matcher(&c, &rule->patterns, desc->patterns, false);
    qv__swap_in(&c, &rule->strict, &(bool){desc->strict}, sizeof(bool), NULL);
    return c.status;
}

/* Each entity that has one of the state's sources looks at it afresh. */
static void derive_again(qv_world *w, const type_record *r) {
    const derivation *rule = &qv__rule(r)->from;
    qv__states(w)->rules_version++;
    for (uint32_t i = 0; i < rule->source_count; i++) {
        const pool *p = &rule->sources[i]->pool;
        for (uint32_t cursor = 0, slot; (slot = qv__store_next(qv__store(w), p, &cursor));) {
            entity_states *es = qv__entity_states(w, qv__entity_at(qv__entities(w), slot));
            state *st = qv__find_state(es, r);
            if (st) st->worked_out = false;
            qv__schedule_transition(w, es);
        }
    }
}

static void touch_links(qv_world *w, const type_record *r) {
    EACH_IN_POOL(slot, qv__store(w), r->relation->tag) {
        const link_set *set = &r->relation->links;
        qv__touch(w, r, slot);
        EACH_LINK(number, set, AT_SOURCE, slot)
        qv__touch(w, r, set->nodes[number].slots[AT_TARGET]);
    }
}

static void announce(qv_world *w, const swap *s) {
    const type_record *r = s->record;
    bool changes_rule = r->traits & TRAIT_DERIVED && s->place == &qv__rule(r)->from.strict;
    if (changes_rule || (!s->place && is_computed(r))) derive_again(w, r);
    if (s->place) return;
    qv__keep_traced_version(w, r, s->from);
    if (r->traits & TRAIT_READ_ONLY) qv__derive_in_new_version(w, r, s->from);
    if (r->relation) {
        touch_links(w, r);
        return;
    }
    for (uint32_t cursor = 0, slot; (slot = qv__store_next(qv__store(w), &r->pool, &cursor));)
        qv__touch(w, r, slot);
}

void qv__type_change_end(type_change *change, bool keep) {
    if (!change) return;
    qv_world *w = change->world;
    if (keep && change->count) qv__clear_undo_stacks(w);
    for (uint32_t i = change->count; i-- > 0;) {
        swap *s = &change->swaps[i];
        if (!keep && !s->place) qv__use_version(w, s->record, s->from);
        if (keep) announce(w, s);
        qv__restart_callback_count(w);
        qv__settle_swap(w, s, keep);
    }
    qv__free_converted_lists(change);
    qv__free(qv__allocator(w), change->swaps);
    qv__free(qv__allocator(w), change);
}
