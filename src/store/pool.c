#include "store/pool.h"

#include "base/text.h"
#include "store/entities.h"
#include "store/value.h"

enum { DENSE_BLOCK_BYTES = 16 * 1024, SPARSE_BLOCK_BYTES = 256, CACHE_LINE = 64 };

_Static_assert(sizeof(pool_column) + sizeof(char *) <= COLUMN_HEADER, "the values follow it");

/* Nothing writes to these. */
static const struct {
    uint64_t present[PAGE_WORDS];
    uint32_t shift, mask;
    char *blocks[1];
} no_column = {.shift = PAGE_SHIFT + 1};

#define FOUR(x) x, x, x, x
static const pool_section no_section = {{FOUR(FOUR(FOUR((pool_column *)(void *)&no_column)))}, 0};

static bool exists(const pool_column *c) { return c->shift <= PAGE_SHIFT; }

void qv__pool_init(pool *p, const qv_type *type) {
    *p = (pool){
        .size = type->size,
        .extras = qv__type_has_move(type) ? POOL_MOVES : 0,
        .rank = NO_RANK,
        .owns_memory = type->size > 0 && qv__type_owns_memory(type),
        .type = type,
    };
    qv__pool_use_name(p);
}

void qv__pool_use_name(pool *p) {
    p->hash = p->type->transient ? 0 : qv__hash_text(p->type->name) | 1;
}

/* Of those that are allocated apart from it. */
static uint32_t block_count(const pool_column *c) {
    return c->shift == PAGE_SHIFT ? 0 : PAGE_ROWS >> c->shift;
}

/* The allocator may be one that would not lift the poison of the erased values. */
static void free_block(const pool *p, const allocator *a, pool_column *c, char **block) {
    if (*block) UNPOISON(*block, (size_t)p->size << c->shift);
    if (block_count(c)) qv__free_aligned(a, *block);
    *block = NULL;
}

static void free_column(const pool *p, const allocator *a, pool_column *c) {
    for (uint32_t i = 0; i < (uint32_t)PAGE_ROWS >> c->shift; i++)
        free_block(p, a, c, &c->blocks[i]);
    qv__free_aligned(a, c);
}

void qv__pool_free(pool *p, const allocator *a) {
    for (uint32_t page = 0; (page = qv__pool_next_page(p, page + 1));)
        free_column(p, a, qv__column_at(p, page));
    for (uint32_t i = 0; i < p->section_count; i++) {
        if (p->sections[i] != &no_section) qv__free(a, p->sections[i]);
    }
    qv__free(a, p->sections);
}

void qv__pool_move_values(pool *to, pool *from) {
    to->sections = from->sections;
    to->section_count = from->section_count;
    to->count = from->count;
    to->idle_row = from->idle_row;
    to->size = from->size;
    to->owns_memory = from->owns_memory;
    to->extras = (to->extras & ~(uint32_t)POOL_MOVES) | (from->extras & POOL_MOVES);
    from->sections = NULL;
    from->section_count = from->count = from->idle_row = 0;
}

uint32_t qv__pool_next_page(const pool *p, uint32_t page) {
    for (; page >> SECTION_SHIFT < p->section_count; page = (page | (SECTION_PAGES - 1)) + 1) {
        uint64_t later = p->sections[page >> SECTION_SHIFT]->occupied >> page % SECTION_PAGES;
        if (later) return page + qv__lowest_bit(later);
    }
    return 0;
}

static bool is_empty(const pool_column *c, uint32_t from, uint32_t count) {
    return qv__next_bit(c->present, from, PAGE_ROWS, true) >= from + count;
}

void qv__pool_free_if_empty(pool *p, const allocator *a, uint32_t row) {
    uint32_t page = qv__page_of(row);
    pool_column *c = qv__pool_reaches(p, page) ? qv__column_at(p, page) : NULL;
    if (!c || !exists(c) || !is_empty(c, qv__in_page(row) & ~c->mask, c->mask + 1)) return;
    free_block(p, a, c, &c->blocks[qv__in_page(row) >> c->shift]);
    for (uint32_t i = 0; i < block_count(c); i++) {
        if (c->blocks[i]) return;
    }

    pool_section **in = &p->sections[page >> SECTION_SHIFT];
    free_column(p, a, c);
    (*in)->columns[page % SECTION_PAGES] = no_section.columns[0];
    qv__clear_bit(&(*in)->occupied, page % SECTION_PAGES);
    if ((*in)->occupied) return;
    qv__free(a, *in);
    *in = (pool_section *)&no_section;
}

void qv__pool_set_idle(pool *p, const allocator *a, uint32_t row) {
    qv__pool_free_if_empty(p, a, p->idle_row);
    p->idle_row = row;
}

static pool_section *reach_section(pool *p, const allocator *a, uint32_t page) {
    uint32_t known = p->section_count;
    if (!RESERVE(a, p->sections, p->section_count, (page >> SECTION_SHIFT) + 1)) return NULL;
    while (known < p->section_count) p->sections[known++] = (pool_section *)&no_section;
    pool_section **in = &p->sections[page >> SECTION_SHIFT];
    if (*in != &no_section) return *in;
    pool_section *made = qv__alloc(a, sizeof *made);
    if (made) *(*in = made) = no_section;
    return made;
}

static pool_column *add_column(pool *p, const allocator *a, uint32_t page, bool dense) {
    uint64_t most = dense ? DENSE_BLOCK_BYTES : SPARSE_BLOCK_BYTES;
    uint32_t shift = PAGE_SHIFT;
    while (shift > 0 && (uint64_t)p->size << shift > most) shift--;

    bool is_whole = shift == PAGE_SHIFT;
    size_t header = sizeof(pool_column) + (PAGE_ROWS >> shift) * sizeof(char *);
    pool_column *c =
        is_whole ? qv__alloc_aligned(a, COLUMN_HEADER + PAGE_ROWS * (size_t)p->size, CACHE_LINE)
                 : qv__alloc_aligned(a, header, _Alignof(pool_column));
    pool_section *in = c ? reach_section(p, a, page) : NULL;
    if (!in) {
        qv__free_aligned(a, c);
        return NULL;
    }
    memset(c, 0, header);
    c->shift = shift;
    c->mask = (1U << shift) - 1;
    if (is_whole) c->blocks[0] = (char *)c + COLUMN_HEADER;
    in->columns[page % SECTION_PAGES] = c;
    qv__set_bit(&in->occupied, page % SECTION_PAGES);
    return c;
}

bool qv__pool_reserve(pool *p, const allocator *a, uint32_t row, bool dense) {
    uint32_t page = qv__page_of(row);
    bool has_column = qv__pool_reaches(p, page) && exists(qv__column_at(p, page));
    pool_column *c = has_column ? qv__column_at(p, page) : add_column(p, a, page, dense);
    if (!c) return false;
    char **block = &c->blocks[qv__in_page(row) >> c->shift];
    size_t align = dense && p->type->align < CACHE_LINE ? CACHE_LINE : p->type->align;
    if (!*block) *block = qv__alloc_aligned(a, (size_t)p->size << c->shift, align);
    return *block != NULL;
}

/* A block is more than half of its largest size, unless it is a whole page. */
uint64_t qv__pool_memory_bound(const pool *p, uint64_t values, uint64_t pages, uint32_t highest) {
    uint64_t padding = p->type->align + 2 * CACHE_LINE;
    uint64_t blocks = 2 * (uint64_t)p->size * PAGE_ROWS / SPARSE_BLOCK_BYTES + 1;
    if (blocks > PAGE_ROWS) blocks = PAGE_ROWS;
    uint64_t by_pages = pages * ((uint64_t)p->size * PAGE_ROWS + blocks * padding);
    uint64_t by_values = values * (p->size + DENSE_BLOCK_BYTES + padding);
    uint64_t header = sizeof(pool_section) + COLUMN_HEADER + blocks * sizeof(char *) + padding;
    uint64_t sections = 4 * (highest / SECTION_PAGES + 4) * sizeof(pool_section *);
    return (by_pages < by_values ? by_pages : by_values) + pages * header + sections;
}
