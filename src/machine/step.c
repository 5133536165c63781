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

/* For a member of `leaf` that has jumped, or else is due. With no notes to keep and no callback to
 * run, its move is only a change of bucket. */
static ALWAYS_INLINE bool move_silently(qv_crowd *c, const node *leaf, uint32_t place) {
    roster *r = &c->roster;
    if (!leaf->silent || r->notes_size > 0) return false;
    cells at = qv__roster_row(r, place);
    const node *to = *at.jump ? &c->stage.options.chart->nodes[*at.jump - 1] : leaf->timeout;
    if (!to || !to->silent || to == leaf) return false;
    *at.jump = 0;
    qv__roster_set_age(r, at.stamp, 0, false);
    qv__roster_move(r, place, to->updates ? qv__awake_bucket(to) : qv__asleep_bucket(to));
    return true;
}

/* Places in one bucket, from the top down, so that no move disturbs those that come later. */
typedef struct shortlist {
    uint32_t count;
    uint32_t places[2 * MOST_ROWS];
} shortlist;

static ALWAYS_INLINE void prefetch_row(const roster *r, uint32_t place) {
    cells at = qv__roster_row(r, place);
    __builtin_prefetch(at.stamp, 1);
    __builtin_prefetch(at.data, 1);
}

static ALWAYS_INLINE void prefetch_slot(const roster *r, uint32_t place) {
    __builtin_prefetch(qv__roster_entry(r, qv__get24(qv__roster_row(r, place).stamp->slot)), 1);
}

/* A move waits mostly for memory: its row, the row that fills its gap, and the slot of each. These
 * are asked for a few moves ahead, and not all at once, as a processor drops a burst. */
static void prepare_listed(qv_crowd *c, const node *leaf, uint32_t b, shortlist *listed) {
    enum { SLOTS_AHEAD = 4, ROWS_AHEAD = 2 * SLOTS_AHEAD };
    const roster *r = &c->roster;
    for (uint32_t i = 0; i < listed->count; i++) {
        if (i + ROWS_AHEAD < listed->count) {
            prefetch_row(r, listed->places[i + ROWS_AHEAD]);
            prefetch_slot(r, listed->places[i + SLOTS_AHEAD]);
            uint32_t last = qv__roster_last(r, b);
            if ((last & r->mask) >= ROWS_AHEAD) {
                prefetch_row(r, last - ROWS_AHEAD);
                prefetch_slot(r, last - SLOTS_AHEAD);
            }
        }
        if (!move_silently(c, leaf, listed->places[i])) prepare(c, listed->places[i]);
    }
    listed->count = 0;
}

/* Lists the block's rows that are due, and gives the bound of the rest. */
static micros find_due(const roster *r, span s, uint32_t first, shortlist *due) {
    micros earliest = NEVER;
    for (uint32_t i = s.count < first + BLOCK_ROWS ? s.count : first + BLOCK_ROWS; i-- > first;) {
        uint32_t place = s.page << r->shift | i;
        micros when = qv__roster_due(r, qv__roster_row(r, place));
        if (when <= r->clock) {
            due->places[due->count++] = place;
        } else {
            earliest = qv__sooner(earliest, when);
        }
    }
    return earliest;
}

static void wake_page(qv_crowd *c, const node *leaf, span s) {
    roster *r = &c->roster;
    micros *bounds = qv__roster_bounds(r, s.page);
    micros earliest = NEVER;
    shortlist due;
    due.count = 0;
    for (uint32_t block = (r->mask + 1) / BLOCK_ROWS; block-- > 0;) {
        if (bounds[block] <= r->clock) bounds[block] = find_due(r, s, block * BLOCK_ROWS, &due);
        earliest = qv__sooner(earliest, bounds[block]);
    }
    r->pages[s.page].earliest = earliest;
    prepare_listed(c, leaf, qv__asleep_bucket(leaf), &due);
}

/* This ignores the mark, since a bound must cover newcomers too; none of them is due. */
static void wake_sleepers(qv_crowd *c, const node *leaf) {
    roster *r = &c->roster;
    uint32_t b = qv__asleep_bucket(leaf);
    if (r->buckets[b].earliest > r->clock) return;
    for (span s = qv__roster_top(r, b); s.count > 0; s = qv__roster_below(r, s)) {
        if (r->pages[s.page].earliest <= r->clock) wake_page(c, leaf, s);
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
static void find_jumps(const roster *r, span s, shortlist *found) {
    const uint32_t base = s.page << r->shift;
    const uint8_t *jumps = qv__roster_row(r, base).jump;
    uint32_t count = found->count;
    for (uint32_t word = (s.count + 63) / 64; word-- > 0;) {
        uint32_t first = 64 * word;
        uint64_t bits = 0;
        for (uint32_t i = 0; i < 64; i += 8) bits |= nonzero_bytes(jumps + first + i) << i;
        if (s.count - first < 64) bits &= (UINT64_C(1) << (s.count - first)) - 1;
        while (bits) {
            uint32_t highest = 63 - (uint32_t)__builtin_clzll(bits);
            found->places[count++] = base + first + highest;
            bits ^= UINT64_C(1) << highest;
        }
    }
    found->count = count;
}

static void take_jumps(qv_crowd *c, const node *leaf) {
    uint32_t b = qv__awake_bucket(leaf);
    shortlist found;
    found.count = 0;
    EACH_MARKED(s, &c->roster, b) {
        find_jumps(&c->roster, s, &found);
        if (found.count > MOST_ROWS) prepare_listed(c, leaf, b, &found);
    }
    prepare_listed(c, leaf, b, &found);
}

/* Where there is no transition to poll, only those that have jumped need a look. */
static void prepare_state(qv_crowd *c, const node *leaf) {
    wake_sleepers(c, leaf);
    if (!leaf->follows) {
        take_jumps(c, leaf);
        return;
    }
    EACH_MARKED(s, &c->roster, qv__awake_bucket(leaf)) {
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

static bool has_edge_on(edges some, const qv_type *event) {
    for (uint32_t i = 0; i < some.count; i++) {
        if (some.first[i].event == event) return true;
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
