/* Passes over a whole crowd. A step takes everyone through each stage of an update before the next
 * stage, and each pass marks the buckets first, so a member that moves is not met again. */
#include "machine/crowd.h"

#define EACH_NODE(n, c)                                                                            \
    for (const node *n = (c)->stage.options.chart->nodes,                                          \
                    *end = n + (c)->stage.options.chart->node_count;                               \
         n < end; n++)

static void prepare(qv_crowd *c, uint32_t place) {
    qv__machine_prepare(qv__crowd_focus(c, place));
    qv__crowd_store(c);
}

/* Some rows of one page, in rising order. */
typedef struct shortlist {
    uint32_t count;
    uint16_t rows[MOST_ROWS];
} shortlist;

static void prepare_listed(qv_crowd *c, span s, const shortlist *list) {
    if (list->count == 0) return;
    qv__roster_prefetch(&c->roster, s.page, list->rows, list->count);
    for (uint32_t i = list->count; i-- > 0;) prepare(c, s.page << c->roster.shift | list->rows[i]);
}

/* Lists the block's rows that are due, and gives the bound of the rest. */
static micros find_due(const roster *r, span s, uint32_t first, shortlist *due) {
    micros earliest = NEVER;
    for (uint32_t i = first; i < first + BLOCK_ROWS && i < s.count; i++) {
        micros when = qv__roster_due(r, qv__roster_row(r, s.page << r->shift | i));
        if (when <= r->clock) {
            due->rows[due->count++] = (uint16_t)i;
        } else {
            earliest = qv__sooner(earliest, when);
        }
    }
    return earliest;
}

static void wake_page(qv_crowd *c, span s) {
    roster *r = &c->roster;
    micros *bounds = qv__roster_bounds(r, s.page);
    micros earliest = NEVER;
    shortlist due;
    due.count = 0;
    for (uint32_t block = 0; block <= r->mask / BLOCK_ROWS; block++) {
        if (bounds[block] <= r->clock) bounds[block] = find_due(r, s, block * BLOCK_ROWS, &due);
        earliest = qv__sooner(earliest, bounds[block]);
    }
    r->pages[s.page].earliest = earliest;
    prepare_listed(c, s, &due);
}

/* This ignores the mark, since a bound must cover newcomers too; none of them is due. */
static void wake_bucket(qv_crowd *c, uint32_t b) {
    roster *r = &c->roster;
    if (r->buckets[b].earliest > r->clock) return;
    for (span s = qv__roster_top(r, b); s.count > 0; s = qv__roster_below(r, s)) {
        if (r->pages[s.page].earliest <= r->clock) wake_page(c, s);
    }
    micros earliest = NEVER;
    for (uint32_t p = r->buckets[b].top; p != NO_PAGE; p = r->pages[p].below) {
        earliest = qv__sooner(earliest, r->pages[p].earliest);
    }
    r->buckets[b].earliest = earliest;
}

/* A bit for each of the eight bytes that is not zero, the first byte's being the lowest. */
static uint64_t nonzero_bytes(const uint8_t *bytes) {
    const uint64_t low = 0x7F7F7F7F7F7F7F7F;
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    return ((((word & low) + low) | word) & ~low) * 0x0002040810204081 >> 56;
}

/* Few members jump, and a branch for each would be mispredicted at every one that does. */
static void take_jumps(qv_crowd *c, span s) {
    const uint8_t *jumps = qv__roster_row(&c->roster, s.page << c->roster.shift).jump;
    shortlist found;
    found.count = 0;
    for (uint32_t first = 0; first < s.count; first += 64) {
        uint64_t bits = 0;
        for (uint32_t i = 0; i < 64; i += 8) bits |= nonzero_bytes(jumps + first + i) << i;
        if (s.count - first < 64) bits &= (UINT64_C(1) << (s.count - first)) - 1;
        for (; bits; bits &= bits - 1) {
            found.rows[found.count++] = (uint16_t)(first + (uint32_t)__builtin_ctzll(bits));
        }
    }
    prepare_listed(c, s, &found);
}

/* Where there is no transition to poll, only those that have jumped need a look. */
static void prepare_state(qv_crowd *c, const node *leaf) {
    wake_bucket(c, qv__asleep_bucket(leaf));
    EACH_MARKED(s, &c->roster, qv__awake_bucket(leaf)) {
        if (!leaf->follows) {
            take_jumps(c, s);
            continue;
        }
        for (uint32_t i = s.count; i-- > 0;) prepare(c, s.page << c->roster.shift | i);
    }
}

static void run_part(qv_crowd *c, const node *leaf, const node *n, const state_part *p, span s) {
    uint32_t first = s.page << c->roster.shift;
    if (p->does.update_many) {
        cells start = qv__roster_row(&c->roster, first);
        qv__stage_run_batch(&c->stage, p, leaf, start.data, start.jump, s.count, first);
    }
    if (p->does.update || p->does.body.run) {
        for (uint32_t i = 0; i < s.count; i++)
            qv__machine_run_part(qv__crowd_focus(c, first + i), n, p);
    }
    c->stage.running = NULL;
}

/* Nobody moves in this pass: a jump is only noted, and calls are queued. */
static void run_state(qv_crowd *c, const node *leaf) {
    stage *st = &c->stage;
    EACH_MARKED(s, &c->roster, qv__awake_bucket(leaf)) {
        for (unsigned depth = 0; depth <= leaf->depth; depth++) {
            const node *n = &st->options.chart->nodes[leaf->path[depth]];
            if (!n->runs) continue;
            uint64_t began = qv__stage_begin_timing(st, n);
            for (uint32_t i = 0; i < n->part_count; i++) run_part(c, leaf, n, &n->parts[i], s);
            qv__stage_end_timing(st, n, began, s.count);
        }
    }
}

/* This is also where those whose routines have begun to wait fall asleep. */
static void follow_state(qv_crowd *c, const node *leaf) {
    if (!leaf->follows && (leaf->updates || !leaf->has_bodies)) return;
    EACH_MARKED(s, &c->roster, qv__awake_bucket(leaf)) {
        for (uint32_t i = s.count; i-- > 0;) {
            qv__machine_follow(qv__crowd_focus(c, s.page << c->roster.shift | i));
            qv__crowd_store(c);
        }
    }
}

static void pass(qv_crowd *c, void (*visit)(qv_crowd *c, const node *leaf)) {
    if (c->end_asked) return;
    qv__roster_mark(&c->roster);
    EACH_NODE(n, c) visit(c, n);
    qv__crowd_drain(c);
}

qv_status qv_crowd_step(qv_crowd *crowd, double dt) {
    if (!crowd) return QV_STALE;
    stage *s = &crowd->stage;
    if (s->busy) return qv__host_report(&s->host, QV_MISUSE, "its own callbacks cannot step it");
    qv_status status = qv__stage_check_dt(s, dt);
    if (status != QV_OK || !qv__stage_tick(s, dt)) return status;

    qv__stage_open(s);
    crowd->roster.clock += s->tick;
    pass(crowd, prepare_state);
    pass(crowd, run_state);
    pass(crowd, follow_state);
    return qv__crowd_close(crowd);
}

static bool has_edge_on(edges list, const qv_type *event) {
    for (uint32_t i = 0; i < list.count; i++) {
        if (list.first[i].event == event) return true;
    }
    return false;
}

static bool may_hear(const qv_chart *chart, const node *leaf, const qv_type *event) {
    for (const node *n = leaf; n; n = n->parent) {
        if (has_edge_on(n->exits.on_event, event)) return true;
    }
    return leaf->has_bodies || has_edge_on(chart->any.on_event, event);
}

static void send_to_bucket(qv_crowd *c, uint32_t b, const qv_type *event, const void *payload) {
    EACH_MARKED(s, &c->roster, b) {
        for (uint32_t i = s.count; i-- > 0;) {
            qv__machine_send(qv__crowd_focus(c, s.page << c->roster.shift | i), event, payload);
            qv__crowd_store(c);
        }
    }
}

void qv__crowd_send_to_all(qv_crowd *c, const qv_type *event, const void *payload) {
    qv__roster_mark(&c->roster);
    EACH_NODE(n, c) {
        if (!may_hear(c->stage.options.chart, n, event)) continue;
        send_to_bucket(c, qv__awake_bucket(n), event, payload);
        send_to_bucket(c, qv__asleep_bucket(n), event, payload);
    }
}
