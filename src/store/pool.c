#include "store/pool.h"

#include "store/entities.h"

enum { PAGE_BYTES = 16 * 1024, LARGEST_PAGE_SHIFT = 10, CACHE_LINE = 64 };

static uint32_t block_length(uint32_t first_page) {
    return first_page < PAGES_IN_A_BLOCK ? 1 : PAGES_IN_A_BLOCK;
}

void qv__pool_init(pool *p, uint32_t size, uint32_t align) {
    uint32_t shift = LARGEST_PAGE_SHIFT;
    while (shift > 0 && (uint64_t)size << shift > PAGE_BYTES) shift--;
    *p = (pool){
        .size = size,
        .align = align > CACHE_LINE ? align : CACHE_LINE,
        .page_shift = shift,
        .page_mask = (1U << shift) - 1,
        .rank = NO_RANK,
    };
}

void qv__pool_free(pool *p, const allocator *a) {
    for (uint32_t i = 0; i < p->room >> p->page_shift; i += block_length(i))
        qv__free_aligned(a, p->pages[i]);
    qv__free(a, p->pages);
    qv__free(a, p->slots);
    qv__table_free(&p->rows, a);
}

bool qv__pool_grow(pool *p, const allocator *a) {
    uint32_t page = p->room >> p->page_shift;
    uint32_t length = block_length(page);
    uint32_t rows = length << p->page_shift;
    if (!RESERVE(a, p->slots, p->slot_capacity, (size_t)p->room + rows) ||
        !RESERVE(a, p->pages, p->page_capacity, page + length)) {
        return false;
    }
    char *block = qv__alloc_aligned(a, (size_t)rows * p->size, p->align);
    if (!block) return false;
    for (uint32_t i = 0; i < length; i++)
        p->pages[page + i] = block + ((size_t)i << p->page_shift) * p->size;
    p->room += rows;
    return true;
}

static void swap_bytes(char *x, char *y, size_t size) {
    char held[CACHE_LINE];
    for (size_t done = 0; done < size; done += sizeof held) {
        size_t part = size - done < sizeof held ? size - done : sizeof held;
        qv__copy_bytes(held, x + done, part);
        qv__copy_bytes(x + done, y + done, part);
        qv__copy_bytes(y + done, held, part);
    }
}

void qv__pool_swap(pool *p, uint32_t first, uint32_t second) {
    if (first == second) return;
    p->moves++;
    uint32_t first_slot = p->slots[first];
    uint32_t second_slot = p->slots[second];
    p->slots[first] = second_slot;
    p->slots[second] = first_slot;
    *TABLE_AT(&p->rows, uint32_t, second_slot) = first + 1;
    *TABLE_AT(&p->rows, uint32_t, first_slot) = second + 1;
    swap_bytes(qv__pool_value(p, first), qv__pool_value(p, second), p->size);
}
