#include "store/selection.h"

enum { COMPARED_AT_ONCE = 256 };

void qv__selection_start(selection *s) {
    s->position = 0;
    s->end = UINT32_MAX;
    s->arranged = false;
    for (uint32_t i = 0; i < s->term_count; i++) {
        selection_term *t = &s->terms[i];
        t->bound = t->pool->count;
        if (t->presence == TERM_REQUIRED && t->bound < s->end) {
            s->leader = i;
            s->end = t->bound;
        }
    }
}

static uint32_t lesser(uint32_t x, uint32_t y) { return x < y ? x : y; }

static uint32_t common_length(const uint32_t *x, const uint32_t *y, uint32_t limit) {
    uint32_t length = 0;
    while (limit - length >= COMPARED_AT_ONCE && x[length] == y[length] &&
           memcmp(x + length, y + length, COMPARED_AT_ONCE * sizeof *x) == 0) {
        length += COMPARED_AT_ONCE;
    }
    while (length < limit && x[length] == y[length]) length++;
    return length;
}

/* How many of the slots, from the first, did not have the term's component at the start. */
static uint32_t absent_length(const selection_term *t, const uint32_t *slots, uint32_t limit) {
    uint32_t length = t->bound ? 0 : limit;
    while (length < limit && qv__pool_row(t->pool, slots[length]) >= t->bound) length++;
    return length;
}

/* Also leaves each term's row for the entity. */
static bool is_member(selection *s, uint32_t slot) {
    for (uint32_t i = 0; i < s->term_count; i++) {
        selection_term *t = &s->terms[i];
        t->row = qv__pool_row(t->pool, slot);
        bool present = t->row < t->bound;
        if (!present) t->row = NO_ROW;
        if (t->presence == (present ? TERM_EXCLUDED : TERM_REQUIRED)) return false;
    }
    return true;
}

static uint32_t length_in_step(const pool *leader, pool *p, uint32_t limit) {
    uint64_t moves = leader->moves + p->moves;
    uint32_t known = p->twin.pool == leader && p->twin.moves == moves ? p->twin.rows : 0;
    if (known >= limit) return limit;
    p->twin.pool = leader;
    p->twin.moves = moves;
    p->twin.rows = known + common_length(leader->slots + known, p->slots + known, limit - known);
    return p->twin.rows;
}

static uint32_t length_in_place(const selection *s) {
    const uint32_t *slots = qv__selection_slots(s);
    uint32_t length = s->end;
    for (uint32_t i = 0; i < s->term_count; i++) {
        const selection_term *t = &s->terms[i];
        if (t->presence == TERM_EXCLUDED) length = absent_length(t, slots, length);
        if (t->presence == TERM_REQUIRED && i != s->leader) {
            length = length_in_step(s->terms[s->leader].pool, t->pool, length);
        }
    }
    return length;
}

void qv__selection_arrange(selection *s) {
    const pool *leader = s->terms[s->leader].pool;
    uint32_t placed = s->end ? length_in_place(s) : 0;
    for (uint32_t row = placed; row < s->end; row++) {
        if (!is_member(s, leader->slots[row])) continue;
        for (uint32_t i = 0; i < s->term_count; i++) {
            selection_term *t = &s->terms[i];
            if (t->presence == TERM_REQUIRED) qv__pool_swap(t->pool, t->row, placed);
        }
        placed++;
    }
    s->end = placed;
    s->arranged = true;
}

static uint32_t run_length(const selection *s, uint32_t limit) {
    const uint32_t *slots = qv__selection_slots(s);
    for (uint32_t i = 0; i < s->term_count && limit > 1; i++) {
        const selection_term *t = &s->terms[i];
        bool known = i == s->leader || (s->arranged && t->presence != TERM_OPTIONAL);
        if (t->row == NO_ROW) continue;
        limit = lesser(limit, lesser(qv__pool_page_rest(t->pool, t->row), t->bound - t->row));
        if (!known) limit = common_length(slots, t->pool->slots + t->row, limit);
    }
    /* These cost a lookup for each row, so they go last, when the limit is as low as it gets. */
    for (uint32_t i = 0; i < s->term_count && limit > 1; i++) {
        const selection_term *t = &s->terms[i];
        if (t->row == NO_ROW && (!s->arranged || t->presence == TERM_OPTIONAL)) {
            limit = absent_length(t, slots, limit);
        }
    }
    return limit;
}

uint32_t qv__selection_find_run(selection *s, uint32_t longest) {
    while (s->position < s->end && !is_member(s, *qv__selection_slots(s))) s->position++;
    return s->position < s->end ? run_length(s, lesser(longest, s->end - s->position)) : 0;
}
