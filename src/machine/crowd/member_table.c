#include "machine/crowd/member_table.h"

#include <quiver/crowd.h>

enum { FEWEST_ROWS_SHIFT = 6, PAGE_BYTES = 32768, SMALL_PAGE_BYTES = 8192, CACHE_LINE = 64 };

_Static_assert(MOST_ROWS == QV_MAX_BATCH, "a batch is a page");

void qv__members_lay_out(member_table *t, bool has_small_pages) {
    size_t most_bytes = has_small_pages ? SMALL_PAGE_BYTES : PAGE_BYTES;
    t->is_bare = t->storage_size + t->entity_size == 0;
    size_t row_size = t->data_size + t->storage_size + t->entity_size + sizeof(timestamp) + 1;
    t->shift = MOST_ROWS_SHIFT;
    while (t->shift > FEWEST_ROWS_SHIFT && row_size << t->shift > most_bytes) t->shift--;
    size_t rows = (size_t)1 << t->shift;
    t->mask = (uint32_t)rows - 1;
    t->storage_at = rows * t->data_size;
    t->entities_at = t->storage_at + rows * t->storage_size;
    t->bounds_at = t->entities_at + rows * t->entity_size;
    t->stamps_at = t->bounds_at + rows / BLOCK_ROWS * sizeof(micros);
    t->jumps_at = t->stamps_at + rows * sizeof(timestamp);
    t->page_size = t->jumps_at + rows;
    t->first_spare = NO_PAGE;
    for (uint32_t b = 0; b < t->bucket_count; b++) {
        t->buckets[b].top = NO_PAGE;
        t->buckets[b].earliest = NEVER;
    }
}

void qv__members_free(member_table *t) {
    for (uint32_t i = 0; i < t->page_count; i++) qv__free_aligned(t->memory, t->pages[i].memory);
    qv__free(t->memory, t->pages);
    qv__table_free(&t->slots, t->memory);
}

static void spare_page(member_table *t, uint32_t index) {
    t->pages[index].below = t->first_spare;
    t->first_spare = index;
}

/* A row that moves is in two buckets, and at worst every bucket has one page that is partly full.
 */
static bool reserve_pages(member_table *t, uint32_t members) {
    uint32_t rows = members + 1, partial = rows < t->buckets_in_use ? rows : t->buckets_in_use;
    while (t->page_count < (rows >> t->shift) + partial) {
        if (!RESERVE(t->memory, t->pages, t->page_capacity, t->page_count + 1)) return false;
        char *memory = qv__alloc_aligned(t->memory, t->page_size, CACHE_LINE);
        if (!memory) return false;
        memset(memory + t->jumps_at, 0, t->mask + 1); /* read a word at a time, past the last row */
        t->pages[t->page_count].memory = memory;
        spare_page(t, t->page_count++);
    }
    return true;
}

static NOINLINE void push_page(member_table *t, uint32_t to) {
    uint32_t index = t->first_spare;
    member_page *p = &t->pages[index];
    t->first_spare = p->below;
    *p = (member_page){p->memory, NEVER, t->buckets[to].top, to};
    t->buckets[to].top = index;
    micros *bounds = qv__members_bounds(t, index);
    for (uint32_t i = 0; i <= t->mask / BLOCK_ROWS; i++) bounds[i] = NEVER;
}

static ALWAYS_INLINE uint32_t append(member_table *t, uint32_t to) {
    bucket *b = &t->buckets[to];
    if ((b->count & t->mask) == 0) push_page(t, to);
    return b->top << t->shift | (b->count++ & t->mask);
}

static ALWAYS_INLINE void note_sleeper(member_table *t, uint32_t row, member_fields at) {
    micros due = qv__member_due(t, at);
    micros *bound = &qv__members_bounds(t, row >> t->shift)[(row & t->mask) / BLOCK_ROWS];
    member_page *p = &t->pages[row >> t->shift];
    bucket *b = &t->buckets[at.bucket];
    *bound = qv__sooner(*bound, due);
    p->earliest = qv__sooner(p->earliest, due);
    b->earliest = qv__sooner(b->earliest, due);
}

void qv__members_note_sleeper(member_table *t, uint32_t row) {
    note_sleeper(t, row, qv__member_at(t, row));
}

static NOINLINE void copy_storage(const member_table *t, uint32_t to_row, uint32_t from_row) {
    member_fields to = qv__member_at(t, to_row), from = qv__member_at(t, from_row);
    if (t->storage_size) qv__copy_bytes(to.storage, from.storage, t->storage_size);
    if (t->entity_size) *to.entity = *from.entity;
}

static ALWAYS_INLINE void copy_row(member_table *t, uint32_t row, member_fields to,
                                   uint32_t from_row, member_fields from, bool is_bare) {
    *to.stamp = *from.stamp;
    *to.jump = *from.jump;
    qv__copy_bytes(to.data, from.data, t->data_size);
    if (!is_bare) copy_storage(t, row, from_row);
    qv__put24(qv__member_slot(t, qv__get24(from.stamp->slot))->row, row);
    if (t->buckets[to.bucket].asleep) note_sleeper(t, row, to);
}

static ALWAYS_INLINE void close_gap(member_table *t, uint32_t row, member_fields gap,
                                    bool is_bare) {
    bucket *b = &t->buckets[gap.bucket];
    uint32_t top = b->top;
    uint32_t last = top << t->shift | (--b->count & t->mask);
    if (last != row) copy_row(t, row, gap, last, qv__member_at(t, last), is_bare);
    if (b->count & t->mask) return;
    b->top = t->pages[top].below;
    spare_page(t, top);
}

static ALWAYS_INLINE void move(member_table *restrict t, uint32_t row, uint32_t to, bool is_bare) {
    member_fields from = qv__member_at(t, row);
    uint32_t new_row = append(t, to);
    copy_row(t, new_row, qv__member_at(t, new_row), row, from, is_bare);
    close_gap(t, row, from, is_bare);
}

void qv__members_move(member_table *restrict t, uint32_t row, uint32_t to) {
    move(t, row, to, t->is_bare);
}

void qv__members_move_bare(member_table *restrict t, uint32_t row, uint32_t to) {
    ASSUME(t->wake_at == SIZE_MAX);
    move(t, row, to, true);
}

uint32_t qv__members_move_back(member_table *t, uint32_t row, uint32_t to, uint32_t filler) {
    uint32_t slot = qv__slot_of_row(t, row);
    qv__members_move(t, row, to);
    uint32_t last = qv__row_of_slot(t, slot);
    if (filler == slot) return last;
    uint32_t gap = qv__row_of_slot(t, filler);
    copy_row(t, last, qv__member_at(t, last), gap, qv__member_at(t, gap), false);
    qv__put24(qv__member_slot(t, slot)->row, gap);
    return gap;
}

void qv__members_hide(member_table *t, uint32_t row, uint32_t to) {
    qv__member_slot(t, qv__slot_of_row(t, row))->generation++;
    t->count--;
    t->hidden_count++;
    if (qv__member_at(t, row).bucket != to) qv__members_move(t, row, to);
}

void qv__members_show(member_table *t, uint32_t slot) {
    qv__member_slot(t, slot)->generation--;
    t->count++;
    t->hidden_count--;
}

static qv_status take_slot(member_table *t, uint32_t *slot) {
    if (t->first_free) {
        *slot = t->first_free - 1;
        t->first_free = qv__get24(qv__member_slot(t, *slot)->row);
        return QV_OK;
    }
    if (t->slot_count == (1U << ROW_BITS) - 1) return QV_FULL;
    if (!TABLE_ENSURE(&t->slots, t->memory, slot_entry, t->slot_count)) return QV_NO_MEMORY;
    *slot = t->slot_count++;
    return QV_OK;
}

qv_status qv__members_add(member_table *t, uint32_t to, uint32_t *row) {
    if (t->count == QV_MAX_MEMBERS) return QV_FULL;
    if (!reserve_pages(t, t->count + t->hidden_count + 1)) return QV_NO_MEMORY;
    uint32_t slot;
    qv_status status = take_slot(t, &slot);
    if (status != QV_OK) return status;

    t->count++;
    *row = append(t, to);
    qv__member_slot(t, slot)->generation++;
    qv__put24(qv__member_slot(t, slot)->row, *row);
    member_fields at = qv__member_at(t, *row);
    memset(at.data, 0, t->data_size);
    memset(at.storage, 0, t->storage_size);
    memset(at.entity, 0, t->entity_size);
    *at.stamp = (timestamp){0};
    *at.jump = 0;
    qv__put24(at.stamp->slot, slot);
    return QV_OK;
}

void qv__members_remove(member_table *t, uint32_t row) {
    member_fields gap = qv__member_at(t, row);
    uint32_t slot = qv__get24(gap.stamp->slot);
    close_gap(t, row, gap, t->is_bare);
    t->count--;

    /* A slot whose generations have run out is retired, so no stale handle comes back to life. */
    slot_entry *entry = qv__member_slot(t, slot);
    if (++entry->generation == 0) return;
    qv__put24(entry->row, t->first_free);
    t->first_free = slot + 1;
}

page_span qv__members_top(const member_table *t, uint32_t of) {
    const bucket *b = &t->buckets[of];
    if (b->count == 0) return (page_span){0};
    return (page_span){b->top, ((b->count - 1) & t->mask) + 1, t->pages[b->top].below};
}

void qv__members_mark(member_table *t) {
    for (uint32_t b = 0; b < t->bucket_count; b++) t->buckets[b].marked = qv__members_top(t, b);
}

uint64_t qv__members_id(const member_table *t, uint32_t slot) {
    return (uint64_t)qv__member_slot(t, slot)->generation << 32 | slot;
}

uint32_t qv__members_find(const member_table *t, uint64_t id) {
    if ((uint32_t)id >= t->slot_count) return NO_MEMBER;
    const slot_entry *entry = qv__member_slot(t, (uint32_t)id);
    bool alive = (entry->generation & 1) && entry->generation == id >> 32;
    return alive ? qv__get24(entry->row) : NO_MEMBER;
}
