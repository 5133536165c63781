/* The table of entities. An id is a 32-bit slot, which indexes the table, below a generation, which
 * counts that slot's uses. Each slot also records which pools hold a value for it, by their ranks.
 * A pool's rank is its place in the order of first writes. */
#ifndef QV_STORE_ENTITIES_H
#define QV_STORE_ENTITIES_H

#include "base/bits.h"
#include "base/sparse_table.h"

enum {
    ENTITY_DEAD = 1 << 0,
    ENTITY_DYING = 1 << 1,
    ENTITY_READ_ONLY = 1 << 2,      /* in teardown, so read-only */
    ENTITY_REFUSES_EVENTS = 1 << 3, /* too late for events */
    ENTITY_OWNER = 1 << 4,          /* something ends with it, such as a link */
    ENTITY_WATCHED = 1 << 5,        /* some trigger has named it */
    ENTITY_TRACKED = 1 << 6,        /* the store's listener wants its changes */
    ENTITY_RELATED = 1 << 7,        /* has been a parent or a child */
    ENTITY_OVERFLOW = 1 << 8,       /* has an entry in `overflow` */
    ENTITY_NOTED = 1 << 9,  /* its set of components has changed since it was last grouped */
    ENTITY_PROXY = 1 << 10, /* stands in for a signal that is observed */

    ENTITY_FLAG_BITS = 11,
    ENTITY_FLAGS = (1 << ENTITY_FLAG_BITS) - 1,
    ENTITY_UNWRITABLE = ENTITY_DEAD | ENTITY_READ_ONLY,
    LAST_GENERATION = (1 << (32 - ENTITY_FLAG_BITS)) - 1,
    INLINE_RANKS = 64,

    /* Spawns pass over the generations from this up to the last, which previews have to themselves.
     */
    FIRST_PREVIEW_GENERATION = (LAST_GENERATION + 1) / 2,
};

#define NO_RANK UINT32_MAX

/* Every read and write starts here, so it is kept small. */
typedef struct entity_record {
    uint32_t stamp; /* the generation above the flags */
    uint32_t row;   /* the same in every pool; 0 if it has none */
} entity_record;

/* What a slot's record does not show once the world has been restored. Both are generations, and
 * LAST_GENERATION means that the slot is used up. */
typedef struct slot_past {
    uint32_t unused_from; /* as of the latest restore */
    uint32_t successor;   /* the lowest that may follow its present one */
} slot_past;

typedef struct entities {
    entity_record *records;
    uint64_t
        *ranks; /* a bit for each pool that holds a value for it; if it is free, the next one */
    uint32_t count, capacity;
    uint32_t first_free;
    table overflow; /* sorted arrays of the ranks past the inline ones */

    slot_past *pasts;
    uint32_t past_count, past_capacity;
    uint64_t run; /* the name under which these ids are saved, or 0 before it is needed */
    bool uses_every_generation; /* as format version 1 did */

    /* A preview's entities take slots past the others, and share a generation until one is dropped.
     * When those run out, they start again from a slot that none has had. */
    uint32_t previews, first_preview_slot, preview_slots_end;
    bool is_preview_spent;
} entities;

/* Makes slot 0, which is never alive, and the world's entity. */
bool qv__entities_init(entities *es, const allocator *a);
void qv__entities_free(entities *es, const allocator *a);

bool qv__entities_reserve(entities *es, const allocator *a, size_t count);

/* Lets a slot that holds no values be used again, under its next generation. */
void qv__entity_recycle(entities *es, const allocator *a, uint32_t slot);

/* A *held* slot is dead, but keeps its id until it is recycled, so that the entity can come back.
 */
void qv__entity_hold(entities *es, const allocator *a, uint32_t slot);

/* The first gives QV_NONE if there is no memory. The second takes the newest away again, and leaves
 * `count` slots. */
qv_entity qv__create_preview_entity(entities *es, const allocator *a);
void qv__drop_preview_entity(entities *es, const allocator *a, uint32_t slot, uint32_t count);

/* The id that recycling would make spare, or QV_NONE if the slot is used up. */
qv_entity qv__id_after(const entities *es, uint32_t slot);

bool qv__overflow_reserve(entities *es, const allocator *a, uint32_t slot, uint32_t extra);
void qv__overflow_add(entities *es, uint32_t slot, uint32_t rank);
void qv__overflow_remove(entities *es, uint32_t slot, uint32_t rank);
uint32_t qv__overflow_below(const entities *es, uint32_t slot, uint32_t bound);

static inline uint32_t qv__slot(qv_entity e) { return (uint32_t)e; }

static inline qv_entity qv__entity_at(const entities *es, uint32_t slot) {
    return (uint64_t)(es->records[slot].stamp >> ENTITY_FLAG_BITS) << 32 | slot;
}

/* The generation that will follow a living entity's. */
static inline uint32_t qv__next_generation(const entities *es, uint32_t slot) {
    uint32_t next = (es->records[slot].stamp >> ENTITY_FLAG_BITS) + 1;
    if (UNLIKELY(slot < es->past_count) && es->pasts[slot].successor > next)
        next = es->pasts[slot].successor;
    if (UNLIKELY(next == FIRST_PREVIEW_GENERATION) && !es->uses_every_generation)
        return LAST_GENERATION;
    return next < LAST_GENERATION ? next : LAST_GENERATION;
}

/* Whether the id is current and has none of the flags. */
static ALWAYS_INLINE bool qv__entity_lacks(const entities *es, qv_entity e, uint32_t flags) {
    if (UNLIKELY(qv__slot(e) >= es->count)) return false;
    uint32_t stamp = es->records[qv__slot(e)].stamp;
    return LIKELY(stamp >> ENTITY_FLAG_BITS == e >> 32) && !(stamp & flags);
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

/* It is true at the end of a teardown too. */
static inline bool qv__slot_is_held(const entities *es, uint32_t slot) {
    return (es->records[slot].stamp & ENTITY_UNWRITABLE) == ENTITY_UNWRITABLE;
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
        es->first_free = (uint32_t)es->ranks[slot];
        es->ranks[slot] = 0;
        qv__unflag(es, slot, ENTITY_FLAGS);
        return qv__entity_at(es, slot);
    }
    if (es->count == es->capacity && !qv__entities_reserve(es, a, (size_t)es->count + 1))
        return QV_NONE;
    es->records[es->count] = (entity_record){0};
    es->ranks[es->count] = 0;
    return es->count++;
}

/* The entity's highest rank below `bound`, or NO_RANK. The slot must not be free. */
static ALWAYS_INLINE uint32_t qv__rank_below(const entities *es, uint32_t slot, uint32_t bound) {
    uint64_t bits = es->ranks[slot];
    if (LIKELY(bound < INLINE_RANKS)) {
        bits &= (UINT64_C(1) << bound) - 1;
    } else if (UNLIKELY(qv__flagged(es, slot, ENTITY_OVERFLOW))) {
        uint32_t rank = qv__overflow_below(es, slot, bound);
        if (rank != NO_RANK) return rank;
    }
    return bits ? qv__highest_bit(bits) : NO_RANK;
}

#define EACH_RANK(rank, es, slot)                                                                  \
    for (uint32_t rank = NO_RANK; (rank = qv__rank_below(es, slot, rank)) != NO_RANK;)

/* Whether listings and images leave it out: it is dead, or a proxy that holds nothing. */
static inline bool qv__entity_unlisted(const entities *es, uint32_t slot) {
    if (qv__flagged(es, slot, ENTITY_DEAD)) return true;
    return qv__flagged(es, slot, ENTITY_PROXY) && !qv__flagged(es, slot, ENTITY_RELATED) &&
           qv__rank_below(es, slot, NO_RANK) == NO_RANK;
}

#endif
