#include "validate.h"

static bool row_valid(const roster *r, uint32_t b, uint32_t page_index, uint32_t i) {
    uint32_t place = page_index << r->shift | i;
    cells at = qv__roster_row(r, place);
    uint64_t id = qv__roster_id(r, qv__get24(at.stamp->slot));
    if (at.bucket != b || qv__roster_find(r, id) != place) return false;
    if (!r->buckets[b].asleep) return true;
    micros due = qv__roster_due(r, at);
    return due >= r->buckets[b].earliest && due >= r->pages[page_index].earliest &&
           due >= qv__roster_bounds(r, page_index)[i / BLOCK_ROWS];
}

bool roster_is_valid(const roster *r) {
    uint32_t rows = 0;
    for (uint32_t b = 0; b < r->bucket_count; b++) {
        for (span s = qv__roster_top(r, b); s.count > 0; s = qv__roster_below(r, s)) {
            for (uint32_t i = 0; i < s.count; i++, rows++) {
                if (!row_valid(r, b, s.page, i)) return false;
            }
        }
    }
    return rows == r->count;
}
