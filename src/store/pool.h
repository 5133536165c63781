/* One component type's values: a sparse set whose values sit in pages, so growth moves none. */
#ifndef QV_STORE_POOL_H
#define QV_STORE_POOL_H

#include "base/table.h"

/* Being the largest number, it fails every comparison with a count. */
#define NO_ROW UINT32_MAX

/* A large pool takes its pages many at a time, so that a query streams through memory. */
enum { PAGES_IN_A_BLOCK = 32 };

typedef struct pool {
    table rows;      /* slot -> row + 1 */
    uint32_t *slots; /* row -> slot */
    char **pages;
    uint32_t count;
    uint32_t room; /* rows that both `slots` and `pages` can hold */
    uint32_t size;
    uint32_t page_shift, page_mask;
    uint32_t rank; /* its place in the order of first writes, or NO_RANK */
    uint32_t align;
    uint32_t slot_capacity, page_capacity;
    const struct pool_index *index; /* for the built-in components */
    uint64_t moves;                 /* erasures and swaps so far */

    /* This many rows were found to be of the same entities as another pool's. */
    struct {
        const struct pool *pool;
        uint64_t moves; /* of both, at the time */
        uint32_t rows;
    } twin;
} pool;

void qv__pool_init(pool *p, uint32_t size, uint32_t align);
void qv__pool_free(pool *p, const allocator *a);
bool qv__pool_grow(pool *p, const allocator *a);
void qv__pool_swap(pool *p, uint32_t first, uint32_t second);

static inline uint32_t qv__pool_row(const pool *p, uint32_t slot) {
    return LIKELY(qv__table_has(&p->rows, slot)) ? *TABLE_AT(&p->rows, uint32_t, slot) - 1 : NO_ROW;
}

static inline bool qv__pool_has(const pool *p, uint32_t slot) {
    return qv__pool_row(p, slot) != NO_ROW;
}

static inline void *qv__pool_value(const pool *p, uint32_t row) {
    return p->pages[row >> p->page_shift] + (size_t)(row & p->page_mask) * p->size;
}

static inline void *qv__pool_find(const pool *p, uint32_t slot) {
    uint32_t row = qv__pool_row(p, slot);
    return row == NO_ROW ? NULL : qv__pool_value(p, row);
}

/* How many rows from this one on are contiguous. */
static inline uint32_t qv__pool_page_rest(const pool *p, uint32_t row) {
    uint32_t block = (uint32_t)PAGES_IN_A_BLOCK << p->page_shift;
    uint32_t contiguous = row < block ? p->page_mask + 1 : block;
    return contiguous - (row & (contiguous - 1));
}

static inline bool qv__pool_reserve(pool *p, const allocator *a, uint32_t slot) {
    return (LIKELY(p->count < p->room) || qv__pool_grow(p, a)) &&
           TABLE_ENSURE(&p->rows, a, uint32_t, slot);
}

/* Returns the place for the value. Room must have been reserved. */
static inline void *qv__pool_append(pool *p, uint32_t slot) {
    uint32_t row = p->count++;
    p->slots[row] = slot;
    *TABLE_AT(&p->rows, uint32_t, slot) = row + 1;
    return qv__pool_value(p, row);
}

/* The last value moves into the hole, so no callback may be holding a pointer. */
static inline void qv__pool_erase(pool *p, uint32_t slot) {
    uint32_t *entry = TABLE_AT(&p->rows, uint32_t, slot);
    uint32_t row = *entry - 1;
    uint32_t last = --p->count;
    *entry = 0;
    p->moves++;
    if (row == last) return;
    uint32_t moved = p->slots[last];
    p->slots[row] = moved;
    *TABLE_AT(&p->rows, uint32_t, moved) = row + 1;
    qv__copy_bytes(qv__pool_value(p, row), qv__pool_value(p, last), p->size);
}

#endif
