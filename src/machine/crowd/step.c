/* Stepping a crowd. Every member goes through one phase of an update before any goes through the
 * next. Each pass first marks the ends of the buckets, so a member that moves is not met again. */
#include "base/bits.h"
#include "machine/crowd/logged_members.h"

/* The search for those that are due has raised a sleeper's bounds. */
static void prepare(qv_crowd *c, uint32_t row) {
    if (!qv__may_change_row(c, row)) {
        qv__members_note_sleeper(&c->table, row);
        return;
    }
    qv__machine_prepare(qv__crowd_select(c, row));
    qv__crowd_store(c);
}

/* For a member of `leaf` that has jumped, or else is due. With no storage to keep and no callback
 * to run, its move is only a change of bucket. */
static ALWAYS_INLINE bool move_silently(qv_crowd *c, const chart_state *leaf, uint32_t row) {
    member_table *t = &c->table;
    if (!leaf->silent || !t->is_bare) return false;
    member_fields at = qv__member_at(t, row);
    const chart_state *to =
        *at.jump ? &c->runner.options.chart->states[*at.jump - 1] : leaf->timeout;
    if (!to || !to->silent || to == leaf) return false;
    micros age = 0;
    if (!*at.jump) {
        age = qv__sooner(qv__member_age(t, at.stamp) - leaf->wake, c->runner.slack);
        if (to->follows && age >= to->wake) return false;
    }
    *at.jump = 0;
    qv__member_set_age(t, at.stamp, age, false);
    qv__members_move_bare(t, row, to->updates ? qv__awake_bucket(to) : qv__asleep_bucket(to));
    return true;
}

/* Rows of one bucket, from the top down, so that no move disturbs those that come later. */
typedef struct row_buffer {
    uint32_t count;
    uint32_t rows[2 * MOST_ROWS];
} row_buffer;

static ALWAYS_INLINE void prefetch_row(const member_table *t, uint32_t row) {
    member_fields at = qv__member_at(t, row);
    PREFETCH_TO_WRITE(at.stamp);
    PREFETCH_TO_WRITE(at.data);
}

static ALWAYS_INLINE void prefetch_slot(const member_table *t, uint32_t row) {
    PREFETCH_TO_WRITE(qv__member_slot(t, qv__get24(qv__member_at(t, row).stamp->slot)));
}

/* A move waits mostly for memory: its row, the row that fills its gap, and the slot of each. These
 * are asked for a few moves ahead, and not all at once, as a processor drops a burst. */
static void prepare_listed(qv_crowd *c, const chart_state *leaf, uint32_t b, row_buffer *listed) {
    enum { SLOTS_AHEAD = 4, ROWS_AHEAD = 2 * SLOTS_AHEAD };
    const member_table *t = &c->table;
    for (uint32_t i = 0; i < listed->count; i++) {
        if (i + ROWS_AHEAD < listed->count) {
            prefetch_row(t, listed->rows[i + ROWS_AHEAD]);
            prefetch_slot(t, listed->rows[i + SLOTS_AHEAD]);
            uint32_t last = qv__members_last(t, b);
            if ((last & t->mask) >= ROWS_AHEAD) {
                prefetch_row(t, last - ROWS_AHEAD);
                prefetch_slot(t, last - SLOTS_AHEAD);
            }
        }
        if (!move_silently(c, leaf, listed->rows[i])) prepare(c, listed->rows[i]);
    }
    listed->count = 0;
}

/* Lists the block's rows that are due, and gives the bound of the rest. */
static micros find_due(const member_table *t, page_span s, uint32_t first, row_buffer *due) {
    micros earliest = NEVER;
    for (uint32_t i = s.count < first + BLOCK_ROWS ? s.count : first + BLOCK_ROWS; i-- > first;) {
        uint32_t row = s.page << t->shift | i;
        micros when = qv__member_due(t, qv__member_at(t, row));
        if (when <= t->clock) {
            due->rows[due->count++] = row;
        } else {
            earliest = qv__sooner(earliest, when);
        }
    }
    return earliest;
}

static void wake_page(qv_crowd *c, const chart_state *leaf, page_span s) {
    member_table *t = &c->table;
    micros *bounds = qv__members_bounds(t, s.page);
    micros earliest = NEVER;
    row_buffer due;
    due.count = 0;
    for (uint32_t block = (t->mask + 1) / BLOCK_ROWS; block-- > 0;) {
        if (bounds[block] <= t->clock) bounds[block] = find_due(t, s, block * BLOCK_ROWS, &due);
        earliest = qv__sooner(earliest, bounds[block]);
    }
    t->pages[s.page].earliest = earliest;
    prepare_listed(c, leaf, qv__asleep_bucket(leaf), &due);
}

/* This ignores the mark, since a bound must cover newcomers too; none of them is due. */
static void wake_sleepers(qv_crowd *c, const chart_state *leaf) {
    member_table *t = &c->table;
    uint32_t b = qv__asleep_bucket(leaf);
    if (t->buckets[b].earliest > t->clock) return;
    for (page_span s = qv__members_top(t, b); s.count > 0; s = qv__members_below(t, s)) {
        if (t->pages[s.page].earliest <= t->clock) wake_page(c, leaf, s);
    }
    micros earliest = NEVER;
    for (uint32_t p = t->buckets[b].top; p != NO_PAGE; p = t->pages[p].below)
        earliest = qv__sooner(earliest, t->pages[p].earliest);
    t->buckets[b].earliest = earliest;
}

/* Compilers make one load of this. */
static uint32_t little_endian_32(const uint8_t *at) {
    return qv__get24(at) | (uint32_t)at[3] << 24;
}

/* A bit for each of the eight bytes that is not zero, the first byte's being the lowest. */
static uint64_t nonzero_bytes(const uint8_t *bytes) {
    const uint64_t low = 0x7F7F7F7F7F7F7F7F;
    uint64_t word = (uint64_t)little_endian_32(bytes + 4) << 32 | little_endian_32(bytes);
    return ((((word & low) + low) | word) & ~low) * 0x0002040810204081 >> 56;
}

/* Few members jump, and a branch for each would be mispredicted at every one that does. */
static void find_jumps(const member_table *t, page_span s, row_buffer *found) {
    const uint32_t base = s.page << t->shift;
    const uint8_t *jumps = qv__member_at(t, base).jump;
    uint32_t count = found->count;
    for (uint32_t word = (s.count + 63) / 64; word-- > 0;) {
        uint32_t first = 64 * word;
        uint64_t bits = 0;
        for (uint32_t i = 0; i < 64; i += 8) bits |= nonzero_bytes(jumps + first + i) << i;
        if (s.count - first < 64) bits &= qv__low_bits(s.count - first);
        while (bits) {
            uint32_t highest = qv__highest_bit(bits);
            found->rows[count++] = base + first + highest;
            bits ^= UINT64_C(1) << highest;
        }
    }
    found->count = count;
}

static void take_jumps(qv_crowd *c, const chart_state *leaf) {
    uint32_t b = qv__awake_bucket(leaf);
    row_buffer found;
    found.count = 0;
    EACH_MARKED(s, &c->table, b) {
        find_jumps(&c->table, s, &found);
        if (found.count > MOST_ROWS) prepare_listed(c, leaf, b, &found);
    }
    prepare_listed(c, leaf, b, &found);
}

/* Where there is no transition to poll, only those that have jumped need a look. */
static void prepare_state(qv_crowd *c, const chart_state *leaf) {
    wake_sleepers(c, leaf);
    if (!leaf->follows) {
        take_jumps(c, leaf);
        return;
    }
    EACH_MARKED(s, &c->table, qv__awake_bucket(leaf)) {
        for (uint32_t i = s.count; i-- > 0;) prepare(c, s.page << c->table.shift | i);
    }
}

/* `state` is what update_many is told that the members are in. */
static void run_part(qv_crowd *c, const chart_state *state, const chart_state *n,
                     const chart_part *p, uint32_t first, uint32_t count) {
    if (p->does.update_many) {
        member_fields start = qv__member_at(&c->table, first);
        member_batch b = {.members = {.count = count,
                                      .data = start.data,
                                      .state = state->index,
                                      .entities = c->table.entity_size ? start.entity : NULL,
                                      .jumps_ = start.jump},
                          .runner = &c->runner,
                          .first_row = first};
        qv__machine_run_batch(&b, p);
    }
    if (p->does.update || p->does.body.run) {
        for (uint32_t i = 0; i < count; i++)
            qv__machine_run_part(qv__crowd_select(c, first + i), n, p);
    }
    c->runner.running = NULL;
}

static void run_rows(qv_crowd *c, const chart_state *state, const chart_state *n, uint32_t first,
                     uint32_t count) {
    uint64_t began = qv__runner_begin_timing(&c->runner, n);
    for (uint32_t i = 0; i < n->part_count; i++) run_part(c, state, n, &n->parts[i], first, count);
    qv__runner_end_timing(&c->runner, n, began, count);
}

/* Each state is handed the stretches of the page's members that are in it. */
static NOINLINE void run_later_regions(qv_crowd *c, const chart_state *leaf, page_span s) {
    const qv_chart *chart = c->runner.options.chart;
    uint32_t first = s.page << c->table.shift, end = first + s.count;
    for (uint32_t order = leaf->order + 1U; order < chart->state_count; order++) {
        const chart_state *n = &chart->states[chart->by_order[order]];
        if (!n->runs || !qv__in_different_regions(chart, leaf, n)) continue;
        for (uint32_t row = first; row < end; row++) {
            uint32_t start = row;
            while (row < end && qv__is_in_later_region(c, row, n)) row++;
            if (row > start) run_rows(c, n, n, start, row - start);
        }
    }
}

static NOINLINE bool log_page(qv_crowd *c, page_span s) {
    for (uint32_t i = 0; i < s.count; i++) {
        if (!qv__log_member(c, s.page << c->table.shift | i)) return false;
    }
    return true;
}

/* Nobody moves in this pass: a jump is only noted, and calls are queued. */
static void run_state(qv_crowd *c, const chart_state *leaf) {
    EACH_MARKED(s, &c->table, qv__awake_bucket(leaf)) {
        if (UNLIKELY(c->runner.log_depth) && !log_page(c, s)) return;
        for (unsigned depth = 0; depth <= leaf->depth; depth++) {
            const chart_state *n = &c->runner.options.chart->states[leaf->path[depth]];
            if (n->runs) run_rows(c, leaf, n, s.page << c->table.shift, s.count);
        }
        if (leaf->outermost_parallel) run_later_regions(c, leaf, s);
    }
}

/* This is also where those whose routines have begun to wait fall asleep. */
static void follow_state(qv_crowd *c, const chart_state *leaf) {
    if (!leaf->follows && (leaf->updates || !leaf->has_bodies)) return;
    EACH_MARKED(s, &c->table, qv__awake_bucket(leaf)) {
        for (uint32_t i = s.count; i-- > 0;) {
            uint32_t row = s.page << c->table.shift | i;
            if (!qv__may_change_row(c, row)) return;
            qv__machine_follow(qv__crowd_select(c, row));
            qv__crowd_store(c);
        }
    }
}

static void pass(qv_crowd *c, void (*visit)(qv_crowd *c, const chart_state *leaf)) {
    if (c->end_asked) return;
    if (UNLIKELY(c->binding.switched)) qv__crowd_take_switches(c);
    qv__members_mark(&c->table);
    EACH_STATE(n, c->runner.options.chart) visit(c, n);
    qv__crowd_drain(c);
}

/* An undo gives each member its time back, so its step needs even the sleepers. */
static NOINLINE bool log_step(qv_crowd *c) {
    const member_table *t = &c->table;
    if (!qv__log_crowd(c)) return false;
    if (!qv__store(c->runner.env.world)->lists_spawns) return true;
    for (uint32_t b = FIRST_STATE_BUCKET; b < t->bucket_count; b++) {
        for (page_span s = qv__members_top(t, b); s.count > 0; s = qv__members_below(t, s)) {
            if (!log_page(c, s)) return false;
        }
    }
    return true;
}

qv_status qv__crowd_step(qv_crowd *c, double dt, bool adds_time) {
    if (qv__is_newly_logged(&c->runner) && !log_step(c)) return QV_NO_MEMORY;
    if (!qv__runner_tick(&c->runner, dt)) return QV_OK;
    qv__crowd_open(c);
    if (c->binding.steps_to_hear_all) qv__crowd_count_hearing(c, 1);
    if (adds_time) c->table.clock += c->runner.tick;
    if (c->binding.links.count)
        qv__item_changed(qv__store(c->runner.env.world), ITEM_CROWD_STEP, c, 0);
    pass(c, prepare_state);
    pass(c, run_state);
    pass(c, follow_state);
    return qv__crowd_close(c);
}

qv_status qv_crowd_step(qv_crowd *crowd, double dt) {
    if (!crowd) return QV_STALE;
    runner *r = &crowd->runner;
    if (r->busy) return qv__env_mistake(&r->env, NULL, "its own callbacks cannot step it");
    qv_status status = qv__runner_check_dt(r, dt);
    if (!status) status = qv__check_loggable(r);
    if (!status && qv__crowd_meets_gate(crowd) && crowd->binding.links.count) {
        crowd_input in =
            qv__begin_crowd_input(crowd, QV_NONE, &(machine_call){CALL_UPDATE, .dt = dt});
        return qv__end_crowd_input(in, in.status ? in.status : qv_crowd_step(crowd, dt));
    }
    return status ? status : qv__crowd_step(crowd, dt, true);
}
