#include "store/restore_ids.h"

static uint32_t generation_of(qv_entity e) { return (uint32_t)(e >> 32); }
static uint32_t higher(uint32_t a, uint32_t b) { return a > b ? a : b; }

/* The lowest generation that the slot has yet to have, as far as its record shows. */
static uint32_t next_generation(const entities *es, uint32_t slot) {
    uint32_t generation = generation_of(qv__entity_at(es, slot));
    if (qv__flagged(es, slot, ENTITY_DEAD) && !qv__slot_is_held(es, slot)) return generation;
    return qv__next_generation(es, slot);
}

bool qv__prepare_ids(entities *es, const allocator *a, const saved_ids *saved, later_ids later) {
    uint32_t count = higher(higher(es->count, saved->slot_count), es->past_count);
    if (!qv__entities_reserve(es, a, count)) return false;
    if (later == LATER_IDS_ARE_VOID && saved->successors->count == 0) return true;
    if (!RESERVE(a, es->pasts, es->past_capacity, count)) return false;
    while (es->past_count < count) es->pasts[es->past_count++] = (slot_past){0};
    for (uint32_t slot = QV_WORLD + 1; slot < es->count; slot++)
        es->pasts[slot].unused_from =
            higher(es->pasts[slot].unused_from, next_generation(es, slot));
    return true;
}

static void retire(entities *es, uint32_t slot) {
    es->records[slot] = (entity_record){.stamp = ~(uint32_t)ENTITY_FLAGS | ENTITY_DEAD};
    es->ranks[slot] = 0;
}

/* Makes it the next that a spawn gets. */
static void push_spare(entities *es, qv_entity e, later_ids later) {
    uint32_t slot = qv__slot(e);
    uint32_t unused = later == LATER_IDS_RETIRE ? es->pasts[slot].unused_from : 0;
    if (unused == LAST_GENERATION) return;
    uint32_t stamp = higher(generation_of(e), unused) << ENTITY_FLAG_BITS;
    es->records[slot] = (entity_record){.stamp = stamp | ENTITY_DEAD};
    es->ranks[slot] = es->first_free;
    es->first_free = slot;
}

/* Slots that were first used since the save come last, where new ones would have. */
static void restore_spares(entities *es, const saved_ids *saved, later_ids later) {
    es->first_free = 0;
    for (uint32_t slot = es->count; slot-- > saved->slot_count;) push_spare(es, slot, later);
    for (uint32_t i = saved->spares->count; i-- > 0;) push_spare(es, saved->spares->ids[i], later);
}

static uint32_t count_used_slots(const entities *es) {
    uint32_t count = es->past_count;
    while (count > 0 && es->pasts[count - 1].unused_from == 0) count--;
    return count;
}

void qv__restore_ids(entities *es, const saved_ids *saved, later_ids later) {
    uint32_t count =
        higher(saved->slot_count, later == LATER_IDS_RETIRE ? count_used_slots(es) : 0);
    for (uint32_t slot = QV_WORLD + 1; slot < es->past_count; slot++) {
        slot_past *past = &es->pasts[slot];
        if (later == LATER_IDS_ARE_VOID) past->unused_from = 0;
        past->successor = later == LATER_IDS_RETIRE ? past->unused_from : 0;
    }
    for (uint32_t slot = QV_WORLD + 1; slot < count; slot++) {
        if (slot >= es->count || qv__flagged(es, slot, ENTITY_DEAD)) retire(es, slot);
    }
    es->count = count;
    for (uint32_t i = 0; i < saved->living->count; i++) {
        qv_entity e = saved->living->ids[i];
        if (qv__entity_alive(es, e)) continue;
        es->records[qv__slot(e)] = (entity_record){.stamp = generation_of(e) << ENTITY_FLAG_BITS};
    }
    for (uint32_t i = 0; i < saved->successors->count; i++) {
        qv_entity e = saved->successors->ids[i];
        slot_past *past = &es->pasts[qv__slot(e)];
        past->successor = higher(past->successor, generation_of(e));
    }
    restore_spares(es, saved, later);
}

qv_entity qv__first_unused_id(const entities *es, uint32_t slot) {
    uint32_t unused = es->pasts[slot].unused_from;
    bool is_shown = unused <= (slot < es->count ? next_generation(es, slot) : 0);
    return is_shown ? QV_NONE : (qv_entity)unused << 32 | slot;
}

void qv__forget_used_ids(entities *es) {
    for (uint32_t slot = 0; slot < es->past_count; slot++) es->pasts[slot].unused_from = 0;
}

bool qv__use_up_ids(entities *es, const allocator *a, qv_entity first_unused) {
    uint32_t slot = qv__slot(first_unused);
    if (!RESERVE(a, es->pasts, es->past_capacity, (size_t)slot + 1)) return false;
    while (es->past_count <= slot) es->pasts[es->past_count++] = (slot_past){0};
    uint32_t unused = generation_of(first_unused);
    es->pasts[slot].unused_from = unused < LAST_GENERATION ? unused : LAST_GENERATION;
    return true;
}
