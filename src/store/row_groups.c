#include "store/row_groups.h"

#include <stdlib.h>

/* A group may have this many holes, and one more for each page's worth of entities. */
enum { FEW_HOLES = 8 };

void qv__rows_init(row_table *rs) {
    *rs = (row_table){.mixed.is_permanent = true};
    rs->likely = &rs->mixed;
    qv__list_init(&rs->mixed.with_room);
}

static map_key key_of(uint64_t key) { return (map_key){1, key}; }

row_group *qv__group_for(row_table *rs, uint64_t key) {
    const map_value *found = key ? qv__map_find(&rs->groups, key_of(key)) : NULL;
    return found ? found->pointer : &rs->mixed;
}

static int by_hash(const void *x, const void *y) {
    uint64_t first = (*(pool *const *)x)->hash;
    uint64_t second = (*(pool *const *)y)->hash;
    return (first > second) - (first < second);
}

row_group *qv__group_ensure(row_table *rs, const allocator *a, pool *const *pools, uint32_t count) {
    uint64_t key = 0;
    for (uint32_t i = 0; i < count; i++) key += pools[i]->hash;
    row_group *g = qv__group_for(rs, key);
    if (g->key == key) return g;

    g = qv__alloc(a, sizeof *g + count * sizeof(pool *));
    map_value *entry = g ? qv__map_ensure(&rs->groups, a, key_of(key)) : NULL;
    if (!entry) {
        qv__free(a, g);
        return NULL;
    }
    *g = (row_group){.key = key, .pools = (pool **)(g + 1)};
    qv__list_init(&g->with_room);
    for (uint32_t i = 0; i < count; i++) {
        if (pools[i]->hash) g->pools[g->pool_count++] = pools[i];
    }
    qsort(g->pools, g->pool_count, sizeof(pool *), by_hash);
    return entry->pointer = g;
}

void qv__group_free_if_unused(row_table *rs, const allocator *a, row_group *g) {
    if (g->page_count || g->is_permanent) return;
    if (rs->likely == g) rs->likely = &rs->mixed;
    qv__chain_remove(&g->fragmented);
    qv__map_remove(&rs->groups, key_of(g->key));
    qv__free(a, g);
}

bool qv__group_has(const row_group *g, const pool *p) {
    return g->pool_count && bsearch(&p, g->pools, g->pool_count, sizeof(pool *), by_hash);
}

/* The pointers and both sets of bits share one block. */
static bool reach_page(row_table *rs, const allocator *a, uint32_t number) {
    if (number < rs->capacity) return true;
    if (number >= MOST_PAGES) return false;
    size_t capacity = rs->capacity ? rs->capacity : 64;
    while (capacity <= number) capacity *= 2;
    row_page **pages = qv__alloc_zeroed(a, capacity * sizeof(row_page *) + 2 * capacity / 8);
    if (!pages) return false;
    uint64_t *taken = (uint64_t *)(pages + capacity);
    uint64_t *noted = taken + capacity / 64;
    if (rs->pages) {
        memcpy(pages, rs->pages, rs->capacity * sizeof(row_page *));
        memcpy(taken, rs->taken, rs->capacity / 8);
        memcpy(noted, rs->noted, rs->capacity / 8);
        qv__free(a, rs->pages);
    }
    rs->pages = pages;
    rs->taken = taken;
    rs->noted = noted;
    rs->capacity = (uint32_t)capacity;
    return true;
}

/* The size of a column's blocks follows from its page's group, so when that changes, no empty
 * column may be left over. */
static void drop_idle_blocks(const row_group *g, const allocator *a, uint32_t number) {
    for (uint32_t i = 0; i < g->pool_count; i++) {
        pool *p = g->pools[i];
        if (qv__page_of(p->idle_row) == number) qv__pool_set_idle(p, a, NO_ROW);
    }
}

row_page *qv__page_add(row_table *rs, const allocator *a, row_group *g, uint32_t number) {
    if (!number) number = rs->capacity ? qv__next_bit(rs->taken, 1, rs->capacity, false) : 1;
    row_page *added = reach_page(rs, a, number) ? qv__alloc(a, sizeof *added) : NULL;
    if (!added) return NULL;
    memset(added, 0, offsetof(row_page, slots));
    added->group = g;
    added->number = number;
    qv__list_insert_before(&g->with_room, &added->with_room);
    g->page_count++;
    rs->pages[number] = added;
    qv__set_bit(rs->taken, number);
    drop_idle_blocks(g, a, number);
    return added;
}

void qv__page_remove(row_table *rs, const allocator *a, uint32_t number) {
    row_page *empty = rs->pages[number];
    drop_idle_blocks(empty->group, a, empty->number);
    qv__list_remove(&empty->with_room);
    empty->group->page_count--;
    rs->pages[empty->number] = NULL;
    qv__clear_bit(rs->taken, empty->number);
    qv__clear_bit(rs->noted, empty->number);
    qv__free(a, empty);
}

static row_page *last_with_room(const row_group *g) {
    return CONTAINER_OF(g->with_room.prev, row_page, with_room);
}

/* An empty page stays if it is its group's only room, so that one entity can come and go. */
static void remove_empty_pages(row_table *rs, const allocator *a, row_page *empty) {
    row_group *g = empty->group;
    if (g->with_room.next != g->with_room.prev) qv__page_remove(rs, a, empty->number);
    if (g->row_count || g->is_permanent) return;
    while (g->page_count) qv__page_remove(rs, a, last_with_room(g)->number);
    qv__group_free_if_unused(rs, a, g);
}

void qv__row_release(row_table *rs, const allocator *a, uint32_t row) {
    row_page *in = qv__page(rs, row);
    row_group *g = in->group;
    qv__row_give_back(rs, row);
    if (!in->count) {
        remove_empty_pages(rs, a, in);
        return;
    }
    uint32_t holes = (g->page_count - 1) * PAGE_ROWS - (g->row_count - last_with_room(g)->count);
    if (holes > FEW_HOLES + g->row_count / PAGE_ROWS && !g->fragmented.link)
        qv__chain_push(&rs->fragmented, &g->fragmented);
}

void qv__rows_free(row_table *rs, const allocator *a) {
    for (uint32_t number = 0; number < rs->capacity; number++) {
        if (!rs->pages[number]) continue;
        row_group *g = rs->pages[number]->group;
        qv__free(a, rs->pages[number]);
        g->page_count--;
        qv__group_free_if_unused(rs, a, g);
    }
    qv__free(a, rs->pages);
    qv__map_free(&rs->groups, a);
}
