#include "store/entities.h"

typedef struct rank_list {
    uint32_t *ranks;
    uint32_t count, capacity;
} rank_list;

bool qv__entities_reserve(entities *es, const allocator *a, size_t count) {
    uint32_t capacity = es->capacity;
    return RESERVE(a, es->ranks, capacity, count) && RESERVE(a, es->records, es->capacity, count);
}

bool qv__entities_init(entities *es, const allocator *a) {
    if (!qv__entities_reserve(es, a, 2)) return false;
    es->records[QV_NONE] = (entity_record){.stamp = ENTITY_DEAD};
    es->records[QV_WORLD] = (entity_record){0};
    es->ranks[QV_NONE] = es->ranks[QV_WORLD] = 0;
    es->count = 2;
    return true;
}

static void free_overflow(entities *es, const allocator *a, uint32_t slot) {
    if (!qv__flagged(es, slot, ENTITY_OVERFLOW)) return;
    rank_list *extra = TABLE_AT(&es->overflow, rank_list, slot);
    qv__free(a, extra->ranks);
    *extra = (rank_list){0};
}

void qv__entities_free(entities *es, const allocator *a) {
    for (uint32_t slot = 0; slot < es->count; slot++) free_overflow(es, a, slot);
    qv__table_free(&es->overflow, a);
    qv__free(a, es->records);
    qv__free(a, es->ranks);
    qv__free(a, es->pasts);
}

static bool is_used_up(const entities *es, uint32_t slot) {
    return es->records[slot].stamp >> ENTITY_FLAG_BITS == LAST_GENERATION ||
           (slot < es->past_count && es->pasts[slot].successor == LAST_GENERATION);
}

qv_entity qv__id_after(const entities *es, uint32_t slot) {
    return is_used_up(es, slot) ? QV_NONE
                                : qv__next_generation(es, slot) * (UINT64_C(1) << 32) + slot;
}

void qv__entity_recycle(entities *es, const allocator *a, uint32_t slot) {
    free_overflow(es, a, slot);
    bool is_last = is_used_up(es, slot);
    es->records[slot].stamp = qv__next_generation(es, slot) << ENTITY_FLAG_BITS | ENTITY_DEAD;
    if (is_last) return;
    es->ranks[slot] = es->first_free;
    es->first_free = slot;
}

void qv__entity_hold(entities *es, const allocator *a, uint32_t slot) {
    free_overflow(es, a, slot);
    qv__unflag(es, slot, ENTITY_FLAGS & ~ENTITY_TRACKED);
    qv__flag(es, slot, ENTITY_UNWRITABLE);
}

qv_entity qv__create_preview_entity(entities *es, const allocator *a) {
    if (es->is_preview_spent && ++es->previews == LAST_GENERATION - FIRST_PREVIEW_GENERATION) {
        es->previews = 0;
        es->first_preview_slot = es->preview_slots_end;
    }
    es->is_preview_spent = false;
    uint32_t slot = es->count > es->first_preview_slot ? es->count : es->first_preview_slot;
    if (!qv__entities_reserve(es, a, (size_t)slot + 1)) return QV_NONE;
    for (; es->count <= slot; es->count++) {
        es->records[es->count] = (entity_record){.stamp = ENTITY_DEAD};
        es->ranks[es->count] = 0;
    }
    es->records[slot].stamp = (FIRST_PREVIEW_GENERATION + es->previews) << ENTITY_FLAG_BITS;
    if (es->preview_slots_end <= slot) es->preview_slots_end = slot + 1;
    return qv__entity_at(es, slot);
}

void qv__drop_preview_entity(entities *es, const allocator *a, uint32_t slot, uint32_t count) {
    free_overflow(es, a, slot);
    es->count = count;
    es->is_preview_spent = true;
}

bool qv__overflow_reserve(entities *es, const allocator *a, uint32_t slot, uint32_t extra) {
    rank_list *l = TABLE_ENSURE(&es->overflow, a, rank_list, slot);
    if (!l || !RESERVE(a, l->ranks, l->capacity, (size_t)l->count + extra)) return false;
    qv__flag(es, slot, ENTITY_OVERFLOW);
    return true;
}

static uint32_t count_below(const rank_list *l, uint32_t bound) {
    uint32_t low = 0;
    for (uint32_t high = l->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (l->ranks[middle] < bound) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

void qv__overflow_add(entities *es, uint32_t slot, uint32_t rank) {
    rank_list *l = TABLE_AT(&es->overflow, rank_list, slot);
    uint32_t at = count_below(l, rank);
    memmove(l->ranks + at + 1, l->ranks + at, (l->count++ - at) * sizeof rank);
    l->ranks[at] = rank;
}

void qv__overflow_remove(entities *es, uint32_t slot, uint32_t rank) {
    rank_list *l = TABLE_AT(&es->overflow, rank_list, slot);
    uint32_t at = count_below(l, rank);
    memmove(l->ranks + at, l->ranks + at + 1, (--l->count - at) * sizeof rank);
}

uint32_t qv__overflow_below(const entities *es, uint32_t slot, uint32_t bound) {
    const rank_list *l = TABLE_AT(&es->overflow, rank_list, slot);
    uint32_t count = count_below(l, bound);
    return count ? l->ranks[count - 1] : NO_RANK;
}
