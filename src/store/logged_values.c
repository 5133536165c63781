/* The entries of values, and of the blocks, ranks and marks that go with them. */
#include "store/logged_changes.h"

bool qv__is_real_change(const logged_value *v) {
    return !v->had || v->owns_before || !v->pool->owns_memory;
}

/* Marks */

typedef struct logged_mark {
    log_entry entry;
    mark_set *set;
    uint32_t slot;
    bool was_marked, was_waiting;
} logged_mark;

static void put_bit(bit_set *bits, uint32_t slot, bool is_set) {
    if (is_set) {
        qv__bit_set_add(bits, slot);
    } else {
        qv__bit_set_remove(bits, slot);
    }
}

static void undo_mark(qv_world *w, void *entry) {
    const logged_mark *m = entry;
    put_bit(&m->set->slots, m->slot, m->was_marked);
    put_bit(&m->set->waiting, m->slot, m->was_waiting);
}

bool qv__log_mark(store *s, mark_set *m, uint32_t slot) {
    static const log_kind kind = {.undo = undo_mark};
    logged_mark *made = qv__store_log(s, &kind, sizeof *made);
    if (!made) return false;
    *made = (logged_mark){made->entry, m, slot, qv__bit_set_has(&m->slots, slot),
                          qv__bit_set_has(&m->waiting, slot)};
    return true;
}

/* Blocks and ranks */

typedef struct logged_pool {
    log_entry entry;
    pool *pool;
    uint32_t row;
} logged_pool;

static bool log_pool(store *s, const log_kind *kind, pool *p, uint32_t row) {
    logged_pool *made = qv__store_log(s, kind, sizeof *made);
    if (made) *made = (logged_pool){made->entry, p, row};
    return made;
}

static void free_empty_block(qv_world *w, void *entry) {
    const logged_pool *block = entry;
    qv__pool_free_if_empty(block->pool, &qv__store_in(w)->allocator, block->row);
}

bool qv__log_block(store *s, pool *p, uint32_t row) {
    static const log_kind kind = {.undo = free_empty_block, .seal = free_empty_block};
    return log_pool(s, &kind, p, row);
}

static void undo_rank(qv_world *w, void *entry) {
    pool *p = ((logged_pool *)entry)->pool;
    if (p->rank == NO_RANK) return;
    ASSERT(p->count == 0 && p->rank == qv__store_in(w)->rank_count - 1);
    qv__store_in(w)->rank_count--;
    p->rank = NO_RANK;
    p->bit = 0;
}

bool qv__log_rank(store *s, pool *p) {
    static const log_kind kind = {.undo = undo_rank};
    return log_pool(s, &kind, p, 0);
}

/* Values */

static void undo_value(qv_world *w, void *entry) {
    store *s = qv__store_in(w);
    logged_value *v = entry;
    pool *p = v->pool;
    uint32_t slot = qv__slot(v->entity);
    ASSUME(v->before);
    v->was_undone = v->is_unhooked;
    if (UNLIKELY(p->owns_memory) && !qv__is_real_change(v)) return;
    void *stored = qv__store_value(s, p, slot);
    v->was_undone = true;
    v->has_undone = stored;
    v->owns_before = false;
    if (stored && v->had) {
        qv__store_replace(s, p, slot, stored, v->before, qv__undone_value(v), false);
    } else if (stored) {
        qv__store_erase(s, p, slot, qv__undone_value(v));
    } else if (v->had) {
        qv__store_add(s, p, slot, v->before);
    }
    if (UNLIKELY(v->next_in_index))
        p->index->move(s, slot, qv__store_at(s, p, slot), v->next_in_index);
    if (!v->was_noted) qv__store_unnote(s, slot);
}

/* A dead entity holds no values, so its word of ranks can point at a list of these. */
static void seal_value(qv_world *w, void *entry) {
    store *s = qv__store_in(w);
    logged_value *v = entry;
    uint32_t slot = qv__slot(v->entity);
    if (v->had && !qv__store_has(s, v->pool, slot))
        qv__pool_set_idle(v->pool, &s->allocator, s->entities.records[slot].row);
    if (!v->is_of_dead) return;
    v->next = (logged_value *)(uintptr_t)s->entities.ranks[slot]; /* NOLINT(*-int-to-ptr) */
    s->entities.ranks[slot] = (uintptr_t)v;
}

const void *qv__value_at_death(const store *s, const pool *p, qv_entity e) {
    const entities *es = &s->entities;
    if (!qv__entity_lacks(es, e, 0) || !qv__slot_is_held(es, qv__slot(e))) return NULL;
    const logged_value *v = (void *)(uintptr_t)es->ranks[qv__slot(e)]; /* NOLINT(*-int-to-ptr) */
    while (v && v->pool != p) v = v->next;
    return v ? v->before : NULL;
}

void qv__free_logged_value(qv_world *w, void *entry) {
    const store *s = qv__store_in(w);
    const logged_value *v = entry;
    if (LIKELY(!v->pool->owns_memory)) return;
    if (v->owns_before) s->listener->destroy(v->pool, v->before);
    if (v->has_undone) s->listener->destroy(v->pool, qv__undone_value(v));
}

const log_kind qv__value_entry = {undo_value, seal_value, .free = qv__free_logged_value};

logged_value *qv__log_stored(store *s, const log_kind *kind, size_t size, pool *p, void *stored) {
    size_t align = p->type->align;
    logged_value *v = qv__store_log(s, kind, size + align + 2 * (size_t)p->size);
    if (UNLIKELY(!v)) return NULL;
    *v =
        (logged_value){v->entry, p, .before = qv__align_up((char *)v + size, align), .had = stored};
    if (stored) qv__copy_bytes(v->before, stored, p->size);
    return v;
}

static NOINLINE void note_place(const store *s, logged_value *v) {
    const pool *p = v->pool;
    uint32_t next = v->next_in_index = p->index->next(s, qv__slot(v->entity), v->before);
    while (next && qv__bit_set_has(&s->spawned, next))
        next = p->index->next(s, next, qv__store_at(s, p, next));
    v->next_old_in_index = next;
}

bool qv__log_value(store *s, pool *p, uint32_t slot) {
    EACH_MARK_SET(m, p) {
        if (m->is_exact && !qv__log_mark(s, m, slot)) return false;
    }
    logged_value *v =
        qv__log_stored(s, &qv__value_entry, sizeof *v, p, qv__store_value(s, p, slot));
    if (UNLIKELY(!v)) return false;
    v->entity = qv__entity_at(&s->entities, slot);
    v->was_noted = qv__flagged(&s->entities, slot, ENTITY_NOTED);
    v->is_of_dead = qv__flagged(&s->entities, slot, ENTITY_DEAD);
    if (UNLIKELY(p->index) && p->index->next && v->had) note_place(s, v);
    return true;
}

void *qv__log_take_value(store *s, void *place) {
    logged_value *v = (logged_value *)s->log.at.newest;
    ASSERT(v->entry.kind->free == qv__free_logged_value && v->had && !v->owns_before);
    qv__store_move_value(v->pool, v->before, place);
    v->owns_before = s->log.holds_values = true;
    return v->before;
}
