/* One component type's values, indexed by row. Adding or erasing a value moves no other.
 *
 * Rows come in pages, and a pool has a column for each page in which it holds anything. A column's
 * values sit in blocks that are made on demand: large ones in a page whose entities mostly have the
 * component, so that a query streams through them, and small ones elsewhere. */
#ifndef QV_STORE_POOL_H
#define QV_STORE_POOL_H

#include <quiver/type.h>

#include "base/bits.h"
#include "base/memory.h"

enum {
    PAGE_SHIFT = 8,
    PAGE_ROWS = 1 << PAGE_SHIFT,
    MOST_PAGES = 1 << (32 - PAGE_SHIFT),
    PAGE_WORDS = PAGE_ROWS / 64,
    SECTION_SHIFT = 6,
    SECTION_PAGES = 1 << SECTION_SHIFT,
    COLUMN_HEADER = 64,
    NO_ROW = 0, /* page 0 is never used */
};

/* A block that is the whole page lies just after the header, so finding a value in it waits for no
 * load from here. */
typedef struct pool_column {
    uint64_t present[PAGE_WORDS];
    uint32_t shift, mask; /* of the rows in a block */
    char *blocks[];
} pool_column;

/* One that the pool lacks is an empty stand-in that all pools share, and so is a column. */
typedef struct pool_section {
    pool_column *columns[SECTION_PAGES];
    uint64_t occupied; /* a bit for each column that exists */
} pool_section;

/* What a change to a pool involves, besides its values. */
enum {
    POOL_INDEXED = 1 << 0,
    POOL_TRACK_ALL = 1 << 1,      /* the store's listener wants every change */
    POOL_TRACK_SOME = 1 << 2,     /* it wants those of entities with ENTITY_TRACKED */
    POOL_MOVES = 1 << 3,          /* the type has a function that moves a value */
    POOL_ORDERED = 1 << 4,        /* the store's `order` follows it */
    POOL_MARKED = 1 << 5,         /* it has a mark set */
    POOL_TRACK_PRESENCE = 1 << 6, /* the store's listener wants each value that comes or goes */
    POOL_SELECTED = 1 << 7,       /* added once for each selection that still reads its bits */
};

typedef struct pool {
    pool_section **sections;
    uint32_t size;
    uint32_t extras;
    uint32_t section_count;
    uint32_t count;
    uint32_t rank;     /* its place in the order of first writes, or NO_RANK */
    uint32_t idle_row; /* in the one block that may be empty, kept in case a value comes back */
    uint64_t bit;      /* of its rank, if that is one of the inline ones */
    uint64_t hash;     /* of its name; 0 if it has no say in how entities are grouped */
    bool owns_memory;  /* its values do */
    const qv_type *type;
    const struct pool_index *index;
    struct chain *marks; /* see marks.h */
} pool;

void qv__pool_init(pool *p, const qv_type *type);

/* Gives it a say in how entities are grouped, unless its type is transient. */
void qv__pool_use_name(pool *p);
void qv__pool_free(pool *p, const allocator *a);

/* `to`, which has no columns, takes those of `from`, and its size of value. */
void qv__pool_move_values(pool *to, pool *from);

/* Makes the row's block. `dense` chooses the size of blocks, if the column is new. The caller lets
 * the block be idle, in case it stays empty. */
bool qv__pool_reserve(pool *p, const allocator *a, uint32_t row, bool dense);

/* The most that it can allocate for this many values in this many pages, up to a highest number. */
uint64_t qv__pool_memory_bound(const pool *p, uint64_t values, uint64_t pages, uint32_t highest);

/* Frees the block that was idle, if it is still empty, and lets this row's block be idle. */
void qv__pool_set_idle(pool *p, const allocator *a, uint32_t row);

void qv__pool_free_if_empty(pool *p, const allocator *a, uint32_t row);

/* The first page from `page` on in which the pool has a column, or 0. */
uint32_t qv__pool_next_page(const pool *p, uint32_t page);

static inline uint32_t qv__page_of(uint32_t row) { return row >> PAGE_SHIFT; }
static inline uint32_t qv__in_page(uint32_t row) { return row & (PAGE_ROWS - 1); }

static ALWAYS_INLINE bool qv__pool_reaches(const pool *p, uint32_t number) {
    return number >> SECTION_SHIFT < p->section_count;
}

/* The pool must reach the page. */
static ALWAYS_INLINE pool_column *qv__column_at(const pool *p, uint32_t number) {
    return p->sections[number >> SECTION_SHIFT]->columns[number & (SECTION_PAGES - 1)];
}

static ALWAYS_INLINE char *qv__block(const pool_column *c, uint32_t row) {
    return c->blocks[qv__in_page(row) >> c->shift];
}

static ALWAYS_INLINE void *qv__column_value(const pool_column *c, uint32_t row, uint32_t size) {
    if (LIKELY(c->shift == PAGE_SHIFT)) return (char *)c + COLUMN_HEADER + qv__in_page(row) * size;
    return qv__block(c, row) + (size_t)(row & c->mask) * size;
}

/* The row's block must exist. */
static ALWAYS_INLINE void *qv__pool_value(const pool *p, uint32_t row) {
    return qv__column_value(qv__column_at(p, qv__page_of(row)), row, p->size);
}

static ALWAYS_INLINE bool qv__pool_has(const pool *p, uint32_t row) {
    return LIKELY(qv__pool_reaches(p, qv__page_of(row))) &&
           qv__has_bit(qv__column_at(p, qv__page_of(row))->present, qv__in_page(row));
}

static ALWAYS_INLINE bool qv__pool_has_room(const pool *p, uint32_t row) {
    return LIKELY(qv__pool_reaches(p, qv__page_of(row))) &&
           qv__block(qv__column_at(p, qv__page_of(row)), row);
}

/* Returns the place for the value. There must be room. */
static ALWAYS_INLINE void *qv__pool_insert(pool *p, uint32_t row) {
    pool_column *c = qv__column_at(p, qv__page_of(row));
    void *place = qv__column_value(c, row, p->size);
    UNPOISON(place, p->size);
    qv__set_bit(c->present, qv__in_page(row));
    p->count++;
    return place;
}

/* Whether the part of the row's block that shares its word of bits is empty. */
static ALWAYS_INLINE bool qv__empty_around(const pool_column *c, uint32_t row) {
    uint64_t word = c->present[qv__in_page(row) / 64] >> (row & ~c->mask & 63);
    return !(word << (~c->mask & 63));
}

/* Gives true if the row's block may now be empty, and should be let be idle. */
static ALWAYS_INLINE bool qv__pool_erase(pool *p, uint32_t row) {
    pool_column *c = qv__column_at(p, qv__page_of(row));
    POISON(qv__column_value(c, row, p->size), p->size);
    qv__clear_bit(c->present, qv__in_page(row));
    p->count--;
    return UNLIKELY(qv__empty_around(c, row)) && (row ^ p->idle_row) > c->mask;
}

#endif
