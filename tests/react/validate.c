#include "react/validate.h"

#include "react/registry.h"
#include "store/hierarchy.h"
#include "support/test.h"

static void validate_children(qv_world *w, uint32_t parent, const kin *k) {
    uint32_t prev = 0;
    for (uint32_t child = k->first_child; child; child = qv__kin(&w->store, child)->next) {
        assert_false(qv__flagged(qv__entities(w), child, ENTITY_DEAD));
        assert_int_equal(qv__kin(&w->store, child)->parent, parent);
        assert_int_equal(qv__kin(&w->store, child)->prev, prev);
        prev = child;
    }
    assert_int_equal(k->last_child, prev);
}

static void validate_store(qv_world *w) {
    const entities *es = qv__entities(w);
    size_t values = 0;
    for (uint32_t slot = 0; slot < es->count; slot++) {
        if (qv__flagged(es, slot, ENTITY_DEAD)) continue;
        assert_false(qv__flagged(
            es, slot, ENTITY_DYING | ENTITY_FROZEN | ENTITY_DEAF | ENTITY_BUSY | ENTITY_RELAYED));
        for (uint32_t rank = NO_RANK; (rank = qv__rank_below(es, slot, rank)) != NO_RANK;
             values++) {
            const pool *p = w->store.ranked[rank];
            assert_true(qv__pool_row(p, slot) < p->count);
            assert_int_equal(p->slots[qv__pool_row(p, slot)], slot);
        }
        if (qv__kin(&w->store, slot)) validate_children(w, slot, qv__kin(&w->store, slot));
    }
    for (uint32_t rank = 0; rank < w->store.rank_count; rank++)
        values -= w->store.ranked[rank]->count;
    assert_int_equal(values, 0);
}

static uint32_t validate_list(const trigger *first, uint32_t slot) {
    uint32_t count = 0;
    for (const trigger *t = first; t; t = t->next, count++) {
        assert_true(t->live && t->slot == slot && t->observer->open == 0);
        assert_ptr_equal((t->next ? t->next : first)->prev, t);
        assert_false(t->next && qv__runs_before(t->next->observer, t->observer));
    }
    return count;
}

static void validate_subject(qv_world *w, const subject *s) {
    for (unsigned kind = 0; kind < NOTICE_KINDS; kind++) {
        const channel *c = &s->channels[kind];
        uint32_t count = validate_list(c->any_entity, 0);
        for (uint32_t slot = 0; c->by_entity.pages && slot < qv__entities(w)->count; slot++) {
            count += validate_list(qv__watching(c, slot), slot);
        }
        assert_int_equal(count, c->count);
        assert_int_equal(count > 0, (s->heard >> kind) & 1);
    }
    for (uint32_t slot = 0; s->lanes.pages && slot < qv__entities(w)->count; slot++) {
        const lane *l = qv__lane(s, slot);
        assert_false(l && (l->history || l->waiting || l->next_waiting));
    }
}

void validate_world(qv_world *w) {
    assert_true(w->depth == 0 && !w->refusal);

    /* An error handler that ran outside any call leaves its tidying to the next one. */
    assert_true(w->stirred || (!w->pending_tiers && !w->trouble && w->fuel == w->guard.first_fuel));
    assert_true(!w->lone && !w->floor && !w->running && !w->edits && !w->due && !w->retired);
    assert_true(!w->reason && !w->cause && !w->relay.count && !w->root.flags);
    assert_true(qv__list_empty(&w->agenda) && qv__list_empty(&w->settled));
    assert_int_equal(w->root.born, w->clock);
    validate_store(w);
    for (uint32_t i = 0; i < w->subject_count; i++) validate_subject(w, w->subjects[i]);
}

bool is_in_batch(const qv_world *w) { return w->batches > 0; }
