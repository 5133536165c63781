/* A member table holds a crowd's members. Each is a row in a *bucket*. A bucket is a stack of pages
 * with no gaps, as its last row fills the hole that another leaves. A row's number gives its page
 * and its index there, and so changes when it moves. A member's *slot* never does, and holds that
 * number.
 *
 * Walking a bucket backwards from a mark visits each row once, even if rows leave as they are
 * visited and others arrive, because whatever moves is beyond the row being visited.
 *
 * A member costs 15 bytes: a timestamp (9), a pending jump (1) and its slot (5). */
#ifndef QV_MACHINE_CROWD_MEMBER_TABLE_H
#define QV_MACHINE_CROWD_MEMBER_TABLE_H

#include "base/sparse_table.h"
#include "machine/environment.h"

enum { ROW_BITS = 24, CLOCK_BITS = 47, PAUSED_BIT = 0x8000, BLOCK_ROWS = 32 };
enum { MOST_ROWS_SHIFT = 10, MOST_ROWS = 1 << MOST_ROWS_SHIFT };

#define NO_PAGE UINT32_MAX
#define NO_MEMBER UINT32_MAX
#define CLOCK_MASK ((UINT64_C(1) << CLOCK_BITS) - 1)

/* Packed, because a million of each are kept. */
typedef struct PACKED timestamp {
    uint32_t time_low;  /* when it entered its state, by the clock's low bits; its age if paused */
    uint16_t time_high; /* and PAUSED_BIT */
    uint8_t slot[3];
} timestamp;

typedef struct PACKED slot_entry {
    uint8_t row[3];      /* while free, the next free slot plus one */
    uint16_t generation; /* odd while in use */
} slot_entry;

/* A *sleeper* needs no update until it is due. Each bucket, page and block of rows keeps a lower
 * bound on when its sleepers are. Those that fall asleep together stay together, so few blocks are
 * looked at. */
typedef struct member_page {
    char *memory; /* columns: data, storage, entities, the blocks' bounds, stamps and jumps */
    micros earliest;
    uint32_t below; /* in its bucket, or among the spare pages */
    uint32_t bucket;
} member_page;

/* The first `count` rows of a page. */
typedef struct page_span {
    uint32_t page, count, below;
} page_span;

typedef struct bucket {
    uint32_t top, count;
    page_span marked;
    bool asleep;
    micros earliest;
    micros wake_age; /* of every sleeper here, unless each has its own */
} bucket;

typedef struct member_table {
    const allocator *memory;
    micros clock;
    uint32_t count, hidden_count;

    size_t data_size, storage_size;
    size_t entity_size; /* 0 outside a world */
    bool is_bare;       /* it has neither storage nor entities */
    size_t wake_at; /* each sleeper's own wake age, in its storage; SIZE_MAX if they have none */
    size_t storage_at, entities_at, bounds_at, stamps_at, jumps_at, page_size;
    uint32_t shift, mask; /* of rows in a page */

    member_page *pages;
    uint32_t page_count, page_capacity, first_spare;
    bucket *buckets;
    uint32_t bucket_count, buckets_in_use;

    table slots;
    uint32_t slot_count, first_free;
} member_table;

/* The sizes, `wake_at` and the buckets are filled in first. */
void qv__members_lay_out(member_table *t, bool has_small_pages);
void qv__members_free(member_table *t);

/* Adds a zeroed row, and enough spare pages that no move can fail. */
qv_status qv__members_add(member_table *t, uint32_t to, uint32_t *row);
void qv__members_remove(member_table *t, uint32_t row);
void qv__members_move(member_table *t, uint32_t row, uint32_t to);

/* The same, but faster, for a table that `is_bare`. */
void qv__members_move_bare(member_table *t, uint32_t row, uint32_t to);

/* The reverse of a move, whose gap was filled by the member in `filler`, unless that is its own
 * slot. It gives the row, all of which the caller must write. */
uint32_t qv__members_move_back(member_table *t, uint32_t row, uint32_t to, uint32_t filler);

/* A hidden member keeps its row, in the bucket given, but is neither found nor counted. */
void qv__members_hide(member_table *t, uint32_t row, uint32_t to);
void qv__members_show(member_table *t, uint32_t slot);

/* Lowers the bounds that cover a sleeper. */
void qv__members_note_sleeper(member_table *t, uint32_t row);

page_span qv__members_top(const member_table *t, uint32_t of);

/* Marks the end of every bucket. */
void qv__members_mark(member_table *t);

uint64_t qv__members_id(const member_table *t, uint32_t slot);

/* Gives the row, or NO_MEMBER for a member that has left. */
uint32_t qv__members_find(const member_table *t, uint64_t id);

/* One member's columns. */
typedef struct member_fields {
    char *data, *storage;
    qv_entity *entity; /* if the table has them */
    timestamp *stamp;
    uint8_t *jump;
    uint32_t bucket;
} member_fields;

static ALWAYS_INLINE member_fields qv__member_at(const member_table *t, uint32_t row) {
    const member_page *p = &t->pages[row >> t->shift];
    size_t i = row & t->mask;
    return (member_fields){
        .data = p->memory + i * t->data_size,
        .storage = p->memory + t->storage_at + i * t->storage_size,
        .entity = (qv_entity *)(void *)(p->memory + t->entities_at + i * t->entity_size),
        .stamp = (timestamp *)(p->memory + t->stamps_at) + i,
        .jump = (uint8_t *)p->memory + t->jumps_at + i,
        .bucket = p->bucket};
}

static inline micros *qv__members_bounds(const member_table *t, uint32_t page_index) {
    return (micros *)(void *)(t->pages[page_index].memory + t->bounds_at);
}

static inline uint32_t qv__get24(const uint8_t *at) {
    return (uint32_t)at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16;
}

static inline void qv__put24(uint8_t *at, uint32_t value) {
    at[0] = (uint8_t)value;
    at[1] = (uint8_t)(value >> 8);
    at[2] = (uint8_t)(value >> 16);
}

static inline slot_entry *qv__member_slot(const member_table *t, uint32_t slot) {
    return TABLE_AT(&t->slots, slot_entry, slot);
}

static inline uint32_t qv__slot_of_row(const member_table *t, uint32_t row) {
    return qv__get24(qv__member_at(t, row).stamp->slot);
}

/* These two are for a slot that has a row. */
static inline uint32_t qv__row_of_slot(const member_table *t, uint32_t slot) {
    return qv__get24(qv__member_slot(t, slot)->row);
}

static inline bool qv__members_is_hidden(const member_table *t, uint32_t slot) {
    return !(qv__member_slot(t, slot)->generation & 1);
}

static inline bool qv__stamp_paused(const timestamp *s) { return s->time_high & PAUSED_BIT; }

static inline micros qv__member_age(const member_table *t, const timestamp *s) {
    uint64_t time = (uint64_t)s->time_high << 32 | s->time_low;
    return (micros)((qv__stamp_paused(s) ? time : (uint64_t)t->clock - time) & CLOCK_MASK);
}

static inline void qv__member_set_age(const member_table *t, timestamp *s, micros age,
                                      bool paused) {
    uint64_t time = (uint64_t)(paused ? age : t->clock - age) & CLOCK_MASK;
    s->time_low = (uint32_t)time;
    s->time_high = (uint16_t)(time >> 32 | (paused ? PAUSED_BIT : 0));
}

static inline micros qv__member_due(const member_table *t, member_fields at) {
    micros wake = t->buckets[at.bucket].wake_age;
    if (t->wake_at != SIZE_MAX) memcpy(&wake, at.storage + t->wake_at, sizeof wake);
    if (qv__stamp_paused(at.stamp) || wake >= NEVER) return NEVER;
    return t->clock - qv__member_age(t, at.stamp) + wake;
}

/* The last row of a bucket that is not empty. */
static inline uint32_t qv__members_last(const member_table *t, uint32_t of) {
    const bucket *b = &t->buckets[of];
    return b->top << t->shift | ((b->count - 1) & t->mask);
}

/* `count` is 0 past the bottom of the bucket. */
static inline page_span qv__members_below(const member_table *t, page_span s) {
    if (s.below == NO_PAGE) return (page_span){0};
    return (page_span){s.below, t->mask + 1, t->pages[s.below].below};
}

#define EACH_MARKED(s, t, b)                                                                       \
    for (page_span s = (t)->buckets[b].marked; s.count > 0; s = qv__members_below(t, s))

#endif
