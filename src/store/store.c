#include "store/store.h"

#include "store/disabling.h"
#include "store/logged_changes.h"
#include "store/marks.h"
#include "store/query_scan.h"
#include "store/value.h"

/* A proxy gets its row only when it needs one. */
static bool reserve_row(store *s, uint32_t slot) {
    entity_record *record = &s->entities.records[slot];
    if (record->row) return true;
    record->row = s->log.is_open ? qv__log_row(s, &s->rows.mixed)
                                 : qv__free_row(&s->rows, &s->allocator, &s->rows.mixed);
    if (record->row) qv__row_take(&s->rows, record->row, slot);
    return record->row;
}

bool qv__store_init(store *s, allocator a, const store_listener *listener) {
    *s = (store){.allocator = a, .listener = listener};
    s->allocator.meters = &s->meters;
    s->log.at.newest = &s->log.start;
    qv__rows_init(&s->rows);
    return qv__entities_init(&s->entities, &a) && reserve_row(s, QV_WORLD);
}

void qv__store_free(store *s) {
    const allocator *a = &s->allocator;
    qv__entities_free(&s->entities, a);
    qv__rows_free(&s->rows, a);
    qv__free(a, s->ranked);
    qv__table_free(&s->hierarchy, a);
    qv__table_free(&s->namesakes, a);
    qv__map_free(&s->first_named, a);
    qv__free_relations(s);
    qv__log_free(&s->log, a);
    qv__bit_set_free(&s->spawned, a);
}

uint32_t qv__store_next(const store *s, const pool *p, uint32_t *cursor) {
    if (s->order) return s->order->next(s, p, cursor);
    uint32_t row = *cursor + 1;
    for (uint32_t number; (number = qv__pool_next_page(p, qv__page_of(row)));) {
        uint32_t from = number == qv__page_of(row) ? qv__in_page(row) : 0;
        uint32_t found = qv__next_bit(qv__column_at(p, number)->present, from, PAGE_ROWS, true);
        row = (number << PAGE_SHIFT) + found;
        if (found < PAGE_ROWS) return qv__slot_in_row(&s->rows, *cursor = row);
    }
    return 0;
}

/* Spawning */

static ALWAYS_INLINE qv_entity give_row(store *s, qv_entity e, uint32_t row) {
    s->entities.records[qv__slot(e)].row = row;
    qv__row_take(&s->rows, row, qv__slot(e));
    qv__item_changed(s, ITEM_ENTITY, NULL, qv__slot(e));
    return e;
}

/* One that gets no row stays, empty, until the block or trial that this fails is dropped. */
static NOINLINE qv_entity spawn_logged(store *s, qv_entity held, row_group *g) {
    qv_entity e = qv__log_spawn(s, held);
    uint32_t row = e ? qv__log_row(s, g) : NO_ROW;
    return row ? give_row(s, e, row) : QV_NONE;
}

static ALWAYS_INLINE row_group *group_to_start_in(store *s, uint64_t key) {
    return key ? qv__group_for(&s->rows, key) : s->rows.likely;
}

qv_entity qv__store_spawn(store *s, uint64_t key) {
    row_group *g = group_to_start_in(s, key);
    if (UNLIKELY(s->log.is_open)) return spawn_logged(s, QV_NONE, g);
    uint32_t row = qv__free_row(&s->rows, &s->allocator, g);
    qv_entity e = LIKELY(row) ? qv__entity_create(&s->entities, &s->allocator) : QV_NONE;
    return LIKELY(e) ? give_row(s, e, row) : QV_NONE;
}

bool qv__store_revive(store *s, qv_entity held, uint64_t key) {
    return spawn_logged(s, held, group_to_start_in(s, key));
}

void qv__store_end_filling(store *s, uint32_t slot, uint64_t key) {
    qv__unflag(&s->entities, slot, ENTITY_NOTED);
    if (qv__page(&s->rows, s->entities.records[slot].row)->group->key != key)
        qv__store_note(s, slot);
}

void qv__store_unnote(store *s, uint32_t slot) {
    if (!qv__flagged(&s->entities, slot, ENTITY_NOTED)) return;
    qv__unflag(&s->entities, slot, ENTITY_NOTED);
    qv__unnote_row(&s->rows, s->entities.records[slot].row);
}

void qv__store_release_row(store *s, uint32_t slot) {
    entity_record *record = &s->entities.records[slot];
    if (!record->row) return;
    ASSERT(!qv__is_disabled(s, slot));
    qv__store_unnote(s, slot);
    qv__row_release(&s->rows, &s->allocator, record->row);
    record->row = NO_ROW;
}

static ALWAYS_INLINE void vacate(store *s, uint32_t slot) {
    ASSERT(qv__rank_below(&s->entities, slot, NO_RANK) == NO_RANK && !s->log.is_open);
    qv__store_release_row(s, slot);
    qv__item_changed(s, ITEM_ENTITY, NULL, slot);
    if (UNLIKELY(s->rows.fragmented || qv__store_trim_is_due(s))) s->listener->upkeep_due(s);
}

void qv__store_despawn(store *s, uint32_t slot) {
    vacate(s, slot);
    qv__entity_recycle(&s->entities, &s->allocator, slot);
}

void qv__store_hold(store *s, uint32_t slot) {
    vacate(s, slot);
    qv__entity_hold(&s->entities, &s->allocator, slot);
}

/* Writing */

void qv__store_note(store *s, uint32_t slot) {
    entity_record *record = &s->entities.records[slot];
    record->stamp |= ENTITY_NOTED;
    qv__note_row(&s->rows, record->row);
    if (qv__sorting_is_due(&s->rows)) s->listener->upkeep_due(s);
}

static ALWAYS_INLINE void move_value(const pool *p, void *to, void *from) {
    qv__copy_bytes(to, from, p->size);
    if (p->extras & POOL_MOVES) qv__value_move(p->type, to, from);
}

void qv__store_move_value(const pool *p, void *to, void *from) { move_value(p, to, from); }

/* No group names a transient or derived type, but entities that are alike tend to be alike in those
 * too. */
static bool is_dense(const pool *p, const row_group *g) {
    return !p->hash ? g->key && p->count >= PAGE_ROWS : qv__group_has(g, p);
}

void qv__store_set_idle(store *s, pool *p, uint32_t row) {
    if (LIKELY(!s->log.depth)) qv__pool_set_idle(p, &s->allocator, row);
}

bool qv__store_reserve_block(store *s, pool *p, uint32_t row, bool dense) {
    if (UNLIKELY(s->log.is_open) && !qv__log_block(s, p, row)) return false;
    qv__store_set_idle(s, p, row);
    return qv__pool_reserve(p, &s->allocator, row, dense);
}

static ALWAYS_INLINE bool reserve_block(store *s, pool *p, uint32_t row) {
    return qv__pool_has_room(p, row) ||
           qv__store_reserve_block(s, p, row, is_dense(p, qv__page(&s->rows, row)->group));
}

static bool reserve_rank(store *s, const pool *p, uint32_t slot, uint32_t together) {
    const allocator *a = &s->allocator;
    uint32_t highest = p->rank;
    if (p->rank == NO_RANK) {
        highest = s->rank_count + together - 1;
        if (!RESERVE(a, s->ranked, s->rank_capacity, highest + 1)) return false;
    }
    return highest < INLINE_RANKS || qv__overflow_reserve(&s->entities, a, slot, together);
}

static ALWAYS_INLINE qv_status reserve(store *s, pool *p, uint32_t slot, const void *value,
                                       uint32_t together) {
    qv_status status = p->index ? p->index->reserve(s, slot, value) : QV_OK;
    if (status || qv__store_has(s, p, slot)) return status;
    EACH_MARK_SET(m, p) {
        if (!qv__bit_set_reserve(&m->slots, &s->allocator, slot)) return QV_NO_MEMORY;
    }
    bool room = (p->extras < POOL_SELECTED || qv__list_remaining_runs(s, p)) &&
                (!s->order || s->order->reserve(s, p, slot)) &&
                reserve_rank(s, p, slot, together) && reserve_row(s, slot) &&
                reserve_block(s, p, s->entities.records[slot].row);
    return room ? QV_OK : QV_NO_MEMORY;
}

qv_status qv__store_reserve_slowly(store *s, pool *p, uint32_t slot, const void *value,
                                   uint32_t together) {
    qv_status status = reserve(s, p, slot, value, together);
    if (status || LIKELY(!s->log.is_open)) return status;
    bool is_logged = (p->rank != NO_RANK || qv__log_rank(s, p)) && qv__log_value(s, p, slot);
    return is_logged ? QV_OK : QV_NO_MEMORY;
}

static void give_rank(store *s, pool *p) {
    p->rank = s->rank_count++;
    p->bit = p->rank < INLINE_RANKS ? UINT64_C(1) << p->rank : 0;
    s->ranked[p->rank] = p;
    if (s->order) p->extras |= POOL_ORDERED;
}

bool qv__store_rank(store *s, pool *p) {
    if (!RESERVE(&s->allocator, s->ranked, s->rank_capacity, s->rank_count + 1)) return false;
    give_rank(s, p);
    return true;
}

void qv__store_add_slowly(store *s, pool *p, uint32_t slot, void *value) {
    if (p->rank == NO_RANK) give_rank(s, p);
    if (p->index) p->index->update(s, slot, NULL, value);
    if (s->order) s->order->add(s, p, slot);
    if (!p->bit) qv__overflow_add(&s->entities, slot, p->rank);
    qv__store_move_value(p, qv__pool_insert(p, s->entities.records[slot].row), value);
    qv__store_toggle(s, p, slot);
    qv__mark(p, &slot, 1, false);
    qv__store_toggled(s, p, slot);
}

void qv__store_replace_slowly(store *s, pool *p, uint32_t slot, void *value, void *before) {
    void *place = qv__store_at(s, p, slot);
    if (p->index) p->index->update(s, slot, place, value);
    if (before) qv__store_move_value(p, before, place);
    if (place != value) qv__store_move_value(p, place, value);
    qv__mark(p, &slot, 1, false);
    qv__store_edited(s, p, slot);
}

void qv__store_erase_slowly(store *s, pool *p, uint32_t slot, void *before) {
    void *place = qv__store_at(s, p, slot);
    if (p->index) p->index->update(s, slot, place, NULL);
    if (s->order) s->order->erase(s, p, slot);
    EACH_MARK_SET(m, p) {
        qv__bit_set_remove(&m->slots, slot);
        qv__bit_set_remove(&m->waiting, slot);
        if (m->erased) m->erased(m, slot);
    }
    if (!p->bit) qv__overflow_remove(&s->entities, slot, p->rank);
    if (before) qv__store_move_value(p, before, place);
    qv__store_erase_row(s, p, s->entities.records[slot].row);
    qv__store_toggle(s, p, slot);
    qv__store_toggled(s, p, slot);
}

/* Moving */

bool qv__store_move(store *s, uint32_t slot, uint32_t row) {
    const entities *es = &s->entities;
    entity_record *record = &es->records[slot];
    uint32_t old_row = record->row;
    ASSERT(!s->selections);
    EACH_RANK(rank, es, slot) {
        if (!reserve_block(s, s->ranked[rank], row)) return false;
    }
    EACH_RANK(rank, es, slot) {
        pool *p = s->ranked[rank];
        void *from = qv__pool_value(p, old_row);
        move_value(p, qv__pool_insert(p, row), from);
        qv__store_erase_row(s, p, old_row);
    }
    qv__row_take(&s->rows, row, slot);
    if (qv__is_disabled(s, slot)) {
        qv__toggle_disabled(&s->rows, row);
        qv__toggle_disabled(&s->rows, old_row);
    }
    bool is_noted = record->stamp & ENTITY_NOTED;
    qv__store_release_row(s, slot);
    record->row = row;
    if (is_noted) qv__store_note(s, slot);
    return true;
}
