/* Entity ids, and which pools hold a value for each. An id is a generation above a 32-bit slot. */
#ifndef QV_STORE_ENTITIES_H
#define QV_STORE_ENTITIES_H

#include "base/table.h"

enum {
    ENTITY_DEAD = 1 << 0,
    ENTITY_DYING = 1 << 1,
    ENTITY_FROZEN = 1 << 2,    /* in teardown, so read-only */
    ENTITY_DEAF = 1 << 3,      /* too late for events */
    ENTITY_BUSY = 1 << 4,      /* has unfinished notices */
    ENTITY_OWNER = 1 << 5,     /* something ends with it */
    ENTITY_GATED = 1 << 6,     /* has used a type whose writes go through a gate */
    ENTITY_RELATED = 1 << 7,   /* has been a parent or a child */
    ENTITY_OVERFLOW = 1 << 8,  /* has an entry in `overflow` */
    ENTITY_RELAYED = 1 << 9,   /* a leg of the relay is about it */
    ENTITY_STAND_IN = 1 << 10, /* for a signal that is observed */

    ENTITY_FLAG_BITS = 11,
    ENTITY_FLAGS = (1 << ENTITY_FLAG_BITS) - 1,
    ENTITY_UNWRITABLE = ENTITY_DEAD | ENTITY_FROZEN,
    INLINE_RANKS = 64,
};

#define NO_RANK UINT32_MAX

typedef struct entity_record {
    uint32_t stamp;                    /* the generation above the flags */
    uint32_t ranks[INLINE_RANKS / 32]; /* a bit for each pool; while free, the next free slot */
} entity_record;

typedef struct entities {
    entity_record *records;
    uint32_t count, capacity;
    uint32_t first_free;
    table overflow; /* sorted arrays of the ranks past the inline ones */
} entities;

/* Makes slot 0, which is never alive, and the world's entity. */
bool qv__entities_init(entities *es, const allocator *a);
void qv__entities_free(entities *es, const allocator *a);

/* Lets a slot that holds no values be used again, under its next generation. */
void qv__entity_recycle(entities *es, const allocator *a, uint32_t slot);

bool qv__overflow_reserve(entities *es, const allocator *a, uint32_t slot, uint32_t extra);
void qv__overflow_add(entities *es, uint32_t slot, uint32_t rank);
void qv__overflow_remove(entities *es, uint32_t slot, uint32_t rank);
uint32_t qv__overflow_below(const entities *es, uint32_t slot, uint32_t bound);

static inline uint32_t qv__slot(qv_entity e) { return (uint32_t)e; }

static inline qv_entity qv__entity_at(const entities *es, uint32_t slot) {
    return (uint64_t)(es->records[slot].stamp >> ENTITY_FLAG_BITS) << 32 | slot;
}

/* The slot must exist. */
static inline bool qv__generation_is_current(const entities *es, qv_entity e) {
    return es->records[qv__slot(e)].stamp >> ENTITY_FLAG_BITS == e >> 32;
}

/* Whether the id is current and has none of the flags. */
static inline bool qv__entity_lacks(const entities *es, qv_entity e, uint32_t flags) {
    return LIKELY(qv__slot(e) < es->count && qv__generation_is_current(es, e)) &&
           !(es->records[qv__slot(e)].stamp & flags);
}

static inline bool qv__entity_alive(const entities *es, qv_entity e) {
    return qv__entity_lacks(es, e, ENTITY_DEAD);
}

static inline bool qv__entity_writable(const entities *es, qv_entity e) {
    return qv__entity_lacks(es, e, ENTITY_UNWRITABLE);
}

static inline bool qv__flagged(const entities *es, uint32_t slot, uint32_t flags) {
    return es->records[slot].stamp & flags;
}

static inline void qv__flag(entities *es, uint32_t slot, uint32_t flags) {
    es->records[slot].stamp |= flags;
}

static inline void qv__unflag(entities *es, uint32_t slot, uint32_t flags) {
    es->records[slot].stamp &= ~flags;
}

/* Gives QV_NONE if there is no memory. */
static inline qv_entity qv__entity_create(entities *es, const allocator *a) {
    uint32_t slot = es->first_free;
    if (slot) {
        entity_record *record = &es->records[slot];
        es->first_free = record->ranks[0];
        *record = (entity_record){.stamp = record->stamp & ~(uint32_t)ENTITY_FLAGS};
        return qv__entity_at(es, slot);
    }
    if (!RESERVE(a, es->records, es->capacity, es->count + 1)) return QV_NONE;
    es->records[es->count] = (entity_record){0};
    return es->count++;
}

static inline void qv__rank_add(entities *es, uint32_t slot, uint32_t rank) {
    if (LIKELY(rank < INLINE_RANKS)) {
        es->records[slot].ranks[rank / 32] |= 1U << rank % 32;
    } else {
        qv__overflow_add(es, slot, rank);
    }
}

static inline void qv__rank_remove(entities *es, uint32_t slot, uint32_t rank) {
    if (LIKELY(rank < INLINE_RANKS)) {
        es->records[slot].ranks[rank / 32] &= ~(1U << rank % 32);
    } else {
        qv__overflow_remove(es, slot, rank);
    }
}

/* A bit for each of the entity's ranks, unless it has ENTITY_OVERFLOW. */
static inline uint64_t qv__inline_ranks(const entities *es, uint32_t slot) {
    return (uint64_t)es->records[slot].ranks[1] << 32 | es->records[slot].ranks[0];
}

/* The entity's highest rank below `bound`, or NO_RANK. Start from NO_RANK to walk them all. */
static inline uint32_t qv__rank_below(const entities *es, uint32_t slot, uint32_t bound) {
    if (UNLIKELY(qv__flagged(es, slot, ENTITY_OVERFLOW))) {
        uint32_t rank = qv__overflow_below(es, slot, bound);
        if (rank != NO_RANK) return rank;
    }
    uint64_t bits = qv__inline_ranks(es, slot);
    if (bound < INLINE_RANKS) bits &= (UINT64_C(1) << bound) - 1;
    return bits ? 63 - (uint32_t)__builtin_clzll(bits) : NO_RANK;
}

/* Whether listings and images leave it out: it is dead, or a stand-in that holds nothing. */
static inline bool qv__entity_unlisted(const entities *es, uint32_t slot) {
    if (qv__flagged(es, slot, ENTITY_DEAD)) return true;
    return qv__flagged(es, slot, ENTITY_STAND_IN) && !qv__flagged(es, slot, ENTITY_RELATED) &&
           qv__rank_below(es, slot, NO_RANK) == NO_RANK;
}

#endif
