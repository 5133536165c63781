/* Where a crowd keeps its members. Each is a row in a bucket, and a bucket is a stack of pages with
 * no gaps: the last row fills the hole that another leaves. A *place* is a page and a row in it;
 * a *slot* is a member's for life, and leads to its place.
 *
 * Walking a bucket backwards from a mark visits each row once, even if rows leave as they are
 * visited and others arrive, because whatever moves is beyond the row being visited.
 *
 * A member costs 15 bytes: a stamp (9), a pending jump (1) and its slot (5). */
#ifndef QV_MACHINE_ROSTER_H
#define QV_MACHINE_ROSTER_H

#include "base/table.h"
#include "machine/host.h"

enum { PLACE_BITS = 24, CLOCK_BITS = 47, PAUSED_BIT = 0x8000, BLOCK_ROWS = 32 };
enum { MOST_ROWS_SHIFT = 10, MOST_ROWS = 1 << MOST_ROWS_SHIFT };

#define NO_PAGE UINT32_MAX
#define NO_PLACE UINT32_MAX
#define CLOCK_MASK ((UINT64_C(1) << CLOCK_BITS) - 1)

/* Packed, because a million of each are kept. */
typedef struct __attribute__((packed)) timestamp {
    uint32_t time_low;  /* when it entered its state, by the clock's low bits; its age if paused */
    uint16_t time_high; /* and PAUSED_BIT */
    uint8_t slot[3];
} timestamp;

typedef struct __attribute__((packed)) slot_entry {
    uint8_t place[3];    /* while free, the next free slot plus one */
    uint16_t generation; /* odd while in use */
} slot_entry;

/* Sleepers are found through lower bounds on when one is due: for each bucket, each page and each
 * block of rows. Those that fall asleep together stay together, so few blocks are looked at. */
typedef struct page {
    char *memory; /* columns: data, notes, the blocks' bounds, stamps and jumps */
    micros earliest;
    uint32_t below; /* in its bucket, or among the spare pages */
    uint32_t bucket;
} page;

/* The first `count` rows of a page. */
typedef struct span {
    uint32_t page, count, below;
} span;

typedef struct bucket {
    uint32_t top, count;
    span marked;
    bool asleep;
    micros earliest;
    micros wake_age; /* of every sleeper here, unless each has its own */
} bucket;

typedef struct roster {
    const allocator *memory;
    micros clock;
    uint32_t count;

    size_t data_size, notes_size;
    size_t wake_at; /* each sleeper's own wake age, in its notes; SIZE_MAX if they have none */
    size_t notes_at, bounds_at, stamps_at, jumps_at, page_size;
    uint32_t shift, mask; /* of rows in a page */

    page *pages;
    uint32_t page_count, page_capacity, first_spare;
    bucket *buckets;
    uint32_t bucket_count, buckets_in_use;

    table slots;
    uint32_t slot_count, first_free;
} roster;

/* The sizes, `wake_at` and the buckets are filled in first. */
void qv__roster_lay_out(roster *r);
void qv__roster_free(roster *r);

/* Adds a zeroed row, and enough spare pages that no move can fail. */
qv_status qv__roster_add(roster *r, uint32_t to, uint32_t *place);
void qv__roster_remove(roster *r, uint32_t place);
void qv__roster_move(roster *r, uint32_t place, uint32_t to);

/* Lowers the bounds that cover a sleeper. */
void qv__roster_note_sleeper(roster *r, uint32_t place);

span qv__roster_top(const roster *r, uint32_t of);

/* Marks the end of every bucket. */
void qv__roster_mark(roster *r);

uint64_t qv__roster_id(const roster *r, uint32_t slot);

/* NO_PLACE for a member that has left. */
uint32_t qv__roster_find(const roster *r, uint64_t id);

/* One member's columns. */
typedef struct cells {
    char *data, *notes;
    timestamp *stamp;
    uint8_t *jump;
    uint32_t bucket;
} cells;

static ALWAYS_INLINE cells qv__roster_row(const roster *r, uint32_t place) {
    const page *p = &r->pages[place >> r->shift];
    size_t i = place & r->mask;
    return (cells){.data = p->memory + i * r->data_size,
                   .notes = p->memory + r->notes_at + i * r->notes_size,
                   .stamp = (timestamp *)(p->memory + r->stamps_at) + i,
                   .jump = (uint8_t *)p->memory + r->jumps_at + i,
                   .bucket = p->bucket};
}

static inline micros *qv__roster_bounds(const roster *r, uint32_t page_index) {
    return (micros *)(void *)(r->pages[page_index].memory + r->bounds_at);
}

static inline uint32_t qv__get24(const uint8_t *at) {
    return (uint32_t)at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16;
}

static inline void qv__put24(uint8_t *at, uint32_t value) {
    at[0] = (uint8_t)value;
    at[1] = (uint8_t)(value >> 8);
    at[2] = (uint8_t)(value >> 16);
}

static inline slot_entry *qv__roster_entry(const roster *r, uint32_t slot) {
    return TABLE_AT(&r->slots, slot_entry, slot);
}

static inline bool qv__stamp_paused(const timestamp *s) { return s->time_high & PAUSED_BIT; }

static inline micros qv__roster_age(const roster *r, const timestamp *s) {
    uint64_t time = (uint64_t)s->time_high << 32 | s->time_low;
    return (micros)((qv__stamp_paused(s) ? time : (uint64_t)r->clock - time) & CLOCK_MASK);
}

static inline void qv__roster_set_age(const roster *r, timestamp *s, micros age, bool paused) {
    uint64_t time = (uint64_t)(paused ? age : r->clock - age) & CLOCK_MASK;
    s->time_low = (uint32_t)time;
    s->time_high = (uint16_t)(time >> 32 | (paused ? PAUSED_BIT : 0));
}

static inline micros qv__roster_due(const roster *r, cells at) {
    micros wake = r->buckets[at.bucket].wake_age;
    if (r->wake_at != SIZE_MAX) memcpy(&wake, at.notes + r->wake_at, sizeof wake);
    if (qv__stamp_paused(at.stamp) || wake >= NEVER) return NEVER;
    return r->clock - qv__roster_age(r, at.stamp) + wake;
}

/* The place of the last row of a bucket that is not empty. */
static inline uint32_t qv__roster_last(const roster *r, uint32_t of) {
    const bucket *b = &r->buckets[of];
    return b->top << r->shift | ((b->count - 1) & r->mask);
}

/* `count` is 0 past the bottom of the bucket. */
static inline span qv__roster_below(const roster *r, span s) {
    if (s.below == NO_PAGE) return (span){0};
    return (span){s.below, r->mask + 1, r->pages[s.below].below};
}

#define EACH_MARKED(s, r, b)                                                                       \
    for (span s = (r)->buckets[b].marked; s.count > 0; s = qv__roster_below(r, s))

#endif
