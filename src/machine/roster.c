#include "machine/roster.h"

#include <quiver/crowd.h>

enum { FEWEST_ROWS_SHIFT = 6, PAGE_BYTES = 32768, CACHE_LINE = 64 };

void qv__roster_lay_out(roster *r) {
    size_t row_size = r->data_size + r->notes_size + sizeof(timestamp) + 1;
    r->shift = MOST_ROWS_SHIFT;
    while (r->shift > FEWEST_ROWS_SHIFT && row_size << r->shift > PAGE_BYTES) r->shift--;
    size_t rows = (size_t)1 << r->shift;
    r->mask = (uint32_t)rows - 1;
    r->notes_at = rows * r->data_size;
    r->bounds_at = r->notes_at + rows * r->notes_size;
    r->stamps_at = r->bounds_at + rows / BLOCK_ROWS * sizeof(micros);
    r->jumps_at = r->stamps_at + rows * sizeof(timestamp);
    r->page_size = r->jumps_at + rows;
    r->first_spare = NO_PAGE;
    for (uint32_t b = 0; b < r->bucket_count; b++) {
        r->buckets[b].top = NO_PAGE;
        r->buckets[b].earliest = NEVER;
    }
}

void qv__roster_free(roster *r) {
    for (uint32_t i = 0; i < r->page_count; i++) qv__free_aligned(r->memory, r->pages[i].memory);
    qv__free(r->memory, r->pages);
    qv__table_free(&r->slots, r->memory);
}

static void spare_page(roster *r, uint32_t index) {
    r->pages[index].below = r->first_spare;
    r->first_spare = index;
}

/* At worst every bucket has one page that is partly full, and a row that moves is in two. */
static bool reserve_pages(roster *r, uint32_t members) {
    uint32_t partial = members < r->buckets_in_use ? members : r->buckets_in_use;
    while (r->page_count < (members >> r->shift) + partial + 1) {
        if (!RESERVE(r->memory, r->pages, r->page_capacity, r->page_count + 1)) return false;
        char *memory = qv__alloc_aligned(r->memory, r->page_size, CACHE_LINE);
        if (!memory) return false;
        memset(memory + r->jumps_at, 0, r->mask + 1); /* read a word at a time, past the last row */
        r->pages[r->page_count].memory = memory;
        spare_page(r, r->page_count++);
    }
    return true;
}

static NOINLINE void push_page(roster *r, uint32_t to) {
    uint32_t index = r->first_spare;
    page *p = &r->pages[index];
    r->first_spare = p->below;
    *p = (page){p->memory, NEVER, r->buckets[to].top, to};
    r->buckets[to].top = index;
    micros *bounds = qv__roster_bounds(r, index);
    for (uint32_t i = 0; i <= r->mask / BLOCK_ROWS; i++) bounds[i] = NEVER;
}

static ALWAYS_INLINE uint32_t append(roster *r, uint32_t to) {
    bucket *b = &r->buckets[to];
    if ((b->count & r->mask) == 0) push_page(r, to);
    return b->top << r->shift | (b->count++ & r->mask);
}

static ALWAYS_INLINE void note_sleeper(roster *r, uint32_t place, cells at) {
    micros due = qv__roster_due(r, at);
    micros *bound = &qv__roster_bounds(r, place >> r->shift)[(place & r->mask) / BLOCK_ROWS];
    page *p = &r->pages[place >> r->shift];
    bucket *b = &r->buckets[at.bucket];
    *bound = qv__sooner(*bound, due);
    p->earliest = qv__sooner(p->earliest, due);
    b->earliest = qv__sooner(b->earliest, due);
}

void qv__roster_note_sleeper(roster *r, uint32_t place) {
    note_sleeper(r, place, qv__roster_row(r, place));
}

static ALWAYS_INLINE void copy_row(roster *r, uint32_t place, cells to, cells from) {
    *to.stamp = *from.stamp;
    *to.jump = *from.jump;
    qv__copy_bytes(to.data, from.data, r->data_size);
    if (r->notes_size) qv__copy_bytes(to.notes, from.notes, r->notes_size);
    qv__put24(qv__roster_entry(r, qv__get24(from.stamp->slot))->place, place);
    if (r->buckets[to.bucket].asleep) note_sleeper(r, place, to);
}

static ALWAYS_INLINE void close_gap(roster *r, uint32_t place, cells gap) {
    bucket *b = &r->buckets[gap.bucket];
    uint32_t top = b->top;
    uint32_t last = top << r->shift | (--b->count & r->mask);
    if (last != place) copy_row(r, place, gap, qv__roster_row(r, last));
    if (b->count & r->mask) return;
    b->top = r->pages[top].below;
    spare_page(r, top);
}

void qv__roster_move(roster *restrict r, uint32_t place, uint32_t to) {
    cells from = qv__roster_row(r, place);
    uint32_t new_place = append(r, to);
    copy_row(r, new_place, qv__roster_row(r, new_place), from);
    close_gap(r, place, from);
}

static qv_status take_slot(roster *r, uint32_t *slot) {
    if (r->first_free) {
        *slot = r->first_free - 1;
        r->first_free = qv__get24(qv__roster_entry(r, *slot)->place);
        return QV_OK;
    }
    if (r->slot_count == (1U << PLACE_BITS) - 1) return QV_FULL;
    if (!TABLE_ENSURE(&r->slots, r->memory, slot_entry, r->slot_count)) return QV_NO_MEMORY;
    *slot = r->slot_count++;
    return QV_OK;
}

qv_status qv__roster_add(roster *r, uint32_t to, uint32_t *place) {
    if (r->count == QV_MAX_MEMBERS) return QV_FULL;
    if (!reserve_pages(r, r->count + 1)) return QV_NO_MEMORY;
    uint32_t slot;
    qv_status status = take_slot(r, &slot);
    if (status != QV_OK) return status;

    r->count++;
    *place = append(r, to);
    qv__roster_entry(r, slot)->generation++;
    qv__put24(qv__roster_entry(r, slot)->place, *place);
    cells at = qv__roster_row(r, *place);
    memset(at.data, 0, r->data_size);
    memset(at.notes, 0, r->notes_size);
    *at.stamp = (timestamp){0};
    *at.jump = 0;
    qv__put24(at.stamp->slot, slot);
    return QV_OK;
}

void qv__roster_remove(roster *r, uint32_t place) {
    cells gap = qv__roster_row(r, place);
    uint32_t slot = qv__get24(gap.stamp->slot);
    close_gap(r, place, gap);
    r->count--;

    /* A slot whose generations have run out is retired, so no stale handle comes back to life. */
    slot_entry *entry = qv__roster_entry(r, slot);
    if (++entry->generation == 0) return;
    qv__put24(entry->place, r->first_free);
    r->first_free = slot + 1;
}

span qv__roster_top(const roster *r, uint32_t of) {
    const bucket *b = &r->buckets[of];
    if (b->count == 0) return (span){0};
    return (span){b->top, ((b->count - 1) & r->mask) + 1, r->pages[b->top].below};
}

void qv__roster_mark(roster *r) {
    for (uint32_t b = 0; b < r->bucket_count; b++) r->buckets[b].marked = qv__roster_top(r, b);
}

uint64_t qv__roster_id(const roster *r, uint32_t slot) {
    return (uint64_t)qv__roster_entry(r, slot)->generation << 32 | slot;
}

uint32_t qv__roster_find(const roster *r, uint64_t id) {
    if ((uint32_t)id >= r->slot_count) return NO_PLACE;
    const slot_entry *entry = qv__roster_entry(r, (uint32_t)id);
    bool alive = (entry->generation & 1) && entry->generation == id >> 32;
    return alive ? qv__get24(entry->place) : NO_PLACE;
}
