/* Giving out rows. Entities that have the same components are a group, with pages of its own, so
 * that a query's runs are long. That is only ever a matter of speed: an entity in another group's
 * page is still right. Sets of components that few entities share go in the mixed group.
 *
 * The row that comes next depends only on what a save holds, which is each page's number, group,
 * entities and noted rows, the order of each group's pages with room, and which group is likely. */
#ifndef QV_STORE_ROW_GROUPS_H
#define QV_STORE_ROW_GROUPS_H

#include "base/map.h"
#include "store/pool.h"

typedef struct row_group {
    uint64_t key;   /* the sum of its pools' hashes, and 0 for the mixed group */
    list with_room; /* its pages that are not full; the first is filled first */
    uint32_t row_count, page_count;
    chain fragmented;
    bool is_permanent; /* so it lasts with no entities */
    uint32_t pool_count;
    pool **pools; /* by hash */
} row_group;

typedef struct row_page {
    list with_room;
    row_group *group;
    uint32_t number, count;
    uint64_t used[PAGE_WORDS];
    uint64_t noted[PAGE_WORDS];    /* the rows of entities with ENTITY_NOTED */
    uint64_t disabled[PAGE_WORDS]; /* see disabling.h */
    uint32_t slots[PAGE_ROWS];
} row_page;

typedef struct row_table {
    row_page **pages;
    uint64_t *taken, *noted; /* a bit for each page that exists, and that may have noted rows */
    uint32_t capacity;       /* in pages, and a multiple of 64 */
    uint32_t count, noted_count, disabled_count;
    bool must_sort; /* however few are noted */
    uint32_t peak;  /* of `count`, to the nearest page, since the store was last trimmed */
    row_group mixed;
    row_group *likely; /* where an entity goes whose components are not yet known */
    map groups;        /* by key */
    chain *fragmented; /* the groups that have too many holes */
} row_table;

void qv__rows_init(row_table *rs);
void qv__rows_free(row_table *rs, const allocator *a);

/* The group with the key, or else the mixed one. */
row_group *qv__group_for(row_table *rs, uint64_t key);

/* Finds or makes the group of these pools. A new one lasts only if it is given a page. */
row_group *qv__group_ensure(row_table *rs, const allocator *a, pool *const *pools, uint32_t count);
void qv__group_free_if_unused(row_table *rs, const allocator *a, row_group *g);
bool qv__group_has(const row_group *g, const pool *p);

/* Gives the group an empty page with this number, which must be free, or for 0 the lowest free. */
row_page *qv__page_add(row_table *rs, const allocator *a, row_group *g, uint32_t number);

/* The page must be empty. */
void qv__page_remove(row_table *rs, const allocator *a, uint32_t number);

/* Lets go of a row that holds no values, and of its page and group if they are left empty. */
void qv__row_release(row_table *rs, const allocator *a, uint32_t row);

static inline row_page *qv__page(const row_table *rs, uint32_t row) {
    return rs->pages[qv__page_of(row)];
}

static inline uint32_t qv__slot_in_row(const row_table *rs, uint32_t row) {
    return qv__page(rs, row)->slots[qv__in_page(row)];
}

/* The row that the group would give out next, or NO_ROW if there is no memory. */
static inline uint32_t qv__free_row(row_table *rs, const allocator *a, row_group *g) {
    if (UNLIKELY(qv__list_empty(&g->with_room)) && !qv__page_add(rs, a, g, 0)) return NO_ROW;
    const row_page *first = CONTAINER_OF(g->with_room.next, row_page, with_room);
    uint32_t word = 0;
    while (!~first->used[word]) word++;
    return first->number << PAGE_SHIFT | word * 64 | qv__lowest_bit(~first->used[word]);
}

static inline void qv__row_take(row_table *rs, uint32_t row, uint32_t slot) {
    row_page *in = qv__page(rs, row);
    ASSERT(!qv__has_bit(in->used, qv__in_page(row)));
    qv__set_bit(in->used, qv__in_page(row));
    in->slots[qv__in_page(row)] = slot;
    in->group->row_count++;
    rs->count++;
    if (++in->count < PAGE_ROWS) return;
    qv__list_remove(&in->with_room);
    if (rs->count > rs->peak) rs->peak = rs->count;
}

/* The exact reverse of qv__row_take. */
static inline void qv__row_give_back(row_table *rs, uint32_t row) {
    row_page *in = qv__page(rs, row);
    ASSERT(qv__has_bit(in->used, qv__in_page(row)) && !qv__has_bit(in->noted, qv__in_page(row)));
    qv__clear_bit(in->used, qv__in_page(row));
    in->group->row_count--;
    rs->count--;
    if (in->count-- == PAGE_ROWS) qv__list_insert_before(in->group->with_room.next, &in->with_room);
}

static inline void qv__toggle_disabled(row_table *rs, uint32_t row) {
    uint64_t *bits = qv__page(rs, row)->disabled;
    bits[qv__in_page(row) / 64] ^= UINT64_C(1) << row % 64;
    rs->disabled_count += qv__has_bit(bits, qv__in_page(row)) ? 1 : UINT32_MAX;
}

static inline void qv__note_row(row_table *rs, uint32_t row) {
    qv__set_bit(qv__page(rs, row)->noted, qv__in_page(row));
    qv__set_bit(rs->noted, qv__page_of(row));
    rs->noted_count++;
}

static inline void qv__unnote_row(row_table *rs, uint32_t row) {
    qv__clear_bit(qv__page(rs, row)->noted, qv__in_page(row));
    rs->noted_count--;
}

#endif
