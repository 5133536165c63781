/* The functions that take `has_regions` are compiled twice, so a chart with none pays nothing. */
#include "machine/microstep.h"

#include "base/bits.h"
#include "machine/bodies.h"
#include "machine/tracing.h"

void qv__call_traced_part(qv_machine *m, const chart_part *p, qv_state_fn *fn, qv_callback_ which) {
    trace_span run = qv__trace_part(m->runner, m->entity, p, which);
    qv__call_part(m, p, fn);
    qv__trace_end(m->runner->env.world, run);
}

static ALWAYS_INLINE trace_span begin_callback(const qv_machine *m, const chart_state *n,
                                               void *user, qv_callback_ which) {
    return UNLIKELY(m->runner->is_traced) ? qv__trace_callback(m->runner, m->entity, n, user, which)
                                          : (trace_span){0};
}

/* The chart's own enter or exit. */
static NOINLINE void visit(qv_machine *m, const chart_state *n, qv_visit_fn *fn,
                           qv_callback_ which) {
    trace_span run = begin_callback(m, n, NULL, which);
    fn(m, m->data, n->name, qv__chart_of(m)->env.user);
    qv__trace_end(m->runner->env.world, run);
}

bool qv__has_entered(const qv_machine *m, const chart_state *n) {
    const microstep *s = m->runner->running == m ? m->runner->microstep : NULL;
    if (!qv__is_active(m, n)) return false;
    if (!s || (s->edge && n->order <= s->edge->order)) return true;
    for (uint32_t i = 0; i < s->count; i++) {
        if (s->moves[i].to && qv__state_below(n, s->moves[i].domain)) return false;
    }
    return true;
}

static const chart_state *last_leaf(const qv_machine *m, const chart_state *n) {
    uint32_t lane = qv__end_lane(qv__chart_of(m), n) - 1;
    while (!qv__leaf_in(m, lane)) lane--;
    return qv__leaf_in(m, lane);
}

static ALWAYS_INLINE void exit_below(qv_machine *m, microstep *s, const chart_state *domain,
                                     bool has_regions) {
    const qv_chart *chart = qv__chart_of(m);
    for (const chart_state *n = has_regions ? last_leaf(m, domain) : m->state; n != domain;
         n = has_regions && n->previous_region ? last_leaf(m, n->previous_region) : n->parent) {
        if (!n->does_something_on_exit) continue;
        s->edge = n;
        if (has_regions) m->runner->lane = n->lane;
        if (UNLIKELY(n->has_bodies)) qv__cancel_bodies(m, n);
        EACH_PART(p, n) qv__run_part(m, p, p->does.exit, QV_EXIT_);
        if (chart->exit) visit(m, n, chart->exit, QV_EXIT_);
        if (UNLIKELY(n->remembers)) qv__copy_leaves(m, n, (uint8_t *)m->storage + n->history_at);
    }
}

static void act(qv_machine *m, const chart_transition *e) {
    if (e->fired_at) m->storage[e->fired_at] = true;
    m->runner->lane = (uint8_t)qv__first_lane(e->from);
    if (!e->action) return;
    trace_span run = begin_callback(m, e->from, e->user, QV_ACTION_);
    e->action(m, m->data, e->user);
    qv__trace_end(m->runner->env.world, run);
}

static NOINLINE void take_planned_leaves(qv_machine *m, const machine_move *move,
                                         entry_plan *plan) {
    const qv_chart *chart = qv__chart_of(m);
    uint32_t first = qv__first_lane(move->domain),
             count = qv__end_lane(chart, move->domain) - first;
    memset(plan->leaves + first, 0, count);
    if (!plan->has_actions) memset(plan->defaults, 0, sizeof plan->defaults);
    if (move->leaves) {
        memcpy(plan->leaves + first, move->leaves + first, count);
    } else if (move->by) {
        qv__plan_targets(chart, plan, move->by);
    } else {
        plan->leaves[move->to->lane] = qv__leaf_byte(move->to);
    }
    qv__complete_plan(m, plan, move->domain);
    qv__take_leaves(m, plan, move->domain);
}

/* The other states keep their ages, though those are counted from the first leaf's. */
static NOINLINE void reset_ages(qv_machine *m, const machine_move *move) {
    bool has_first_lane = qv__first_lane(move->domain) == 0;
    micros age = has_first_lane ? move->age : m->age;
    EACH_ACTIVE_BELOW(n, m, has_first_lane ? NULL : move->domain) {
        bool is_entered = qv__state_below(n, move->domain);
        qv__extra_ages(m)[n->age_slot] = (is_entered ? move->age : qv__age_of(m, n)) - age;
        if (!is_entered || !n->fires_once) continue;
        EACH_TRANSITION(e, n->outgoing.followed) {
            if (e->fired_at) m->storage[e->fired_at] = false;
        }
    }
    m->age = age;
}

static void drop_jumps(qv_machine *m, const chart_state *domain) {
    uint32_t end = qv__end_lane(qv__chart_of(m), domain);
    for (uint32_t lane = qv__first_lane(domain); *m->jump && lane < end; lane++)
        qv__set_jump(m, lane, NULL);
}

static ALWAYS_INLINE void arrive(qv_machine *m, const machine_move *move, entry_plan *plan,
                                 bool has_regions) {
    if (has_regions || UNLIKELY(move->to->first_child || move->to->is_history || move->leaves)) {
        take_planned_leaves(m, move, plan);
    } else {
        m->state = move->to;
    }
    if (UNLIKELY(qv__chart_of(m)->keeps_ages)) {
        reset_ages(m, move);
    } else {
        m->age = move->age;
    }
    if (has_regions) drop_jumps(m, move->domain);
    if (!has_regions) *m->jump = 0;
}

static ALWAYS_INLINE void push_history(qv_machine *m, unsigned how, bool has_regions) {
    if (!m->runner->history_limit) return;
    history *h = qv__history_of(m);
    if (!has_regions && LIKELY(how & PUSH)) {
        h->entries[qv__history_push(h, m->runner->history_limit)] = qv__leaf_byte(m->state);
    } else if (how & PUSH || (how & PUSH_IF_NEW && !qv__is_on_top_of_history(m))) {
        qv__push_configuration(m);
    }
}

/* That of the state or the root itself, and then that of its history state. */
static NOINLINE void run_initial_actions(qv_machine *m, const entry_plan *plan,
                                         const chart_state *n) {
    const qv_chart *chart = qv__chart_of(m);
    if (qv__has_bit(plan->defaults, n ? n->index : ROOT_INDEX))
        act(m, n ? n->outgoing.initial : chart->any.initial);
    if (!n || !n->remembers) return;
    EACH_STATE(child, chart) {
        if (child->is_history && child->parent == n && qv__has_bit(plan->defaults, child->index))
            act(m, child->outgoing.initial);
    }
}

static bool is_done(const qv_machine *m, const chart_state *n) {
    if (!n->first_child) return false;
    if (!n->is_parallel) {
        const chart_state *child = qv__active_child(m, n);
        return child->is_final && qv__has_entered(m, child);
    }
    EACH_CHILD(region, qv__chart_of(m), n) {
        if (!is_done(m, region)) return false;
    }
    return true;
}

static NOINLINE void raise_done(qv_machine *m, const chart_state *final) {
    runner *r = m->runner;
    for (const chart_state *n = final->parent; n && is_done(m, n); n = n->parent) {
        qv__queue_call(&r->raised, &r->env, &(machine_call){.kind = CALL_DONE, .state = n});
        if (!n->parent || !n->parent->is_parallel) return;
    }
}

static ALWAYS_INLINE void enter_below(qv_machine *m, microstep *s, const chart_state *domain,
                                      const entry_plan *plan, bool has_regions) {
    const qv_chart *chart = qv__chart_of(m);
    if (UNLIKELY(plan->has_actions) && !domain) run_initial_actions(m, plan, NULL);
    const chart_state *n =
        has_regions ? qv__active_child(m, domain) : qv__child_towards(chart, domain, m->state);
    while (n) {
        s->edge = n;
        if (has_regions) m->runner->lane = n->lane;
        if (UNLIKELY(n->has_bodies)) qv__start_bodies(m, n);
        EACH_PART(p, n) qv__run_part(m, p, p->does.enter, QV_ENTER_);
        if (chart->enter) visit(m, n, chart->enter, QV_ENTER_);
        if (UNLIKELY(n->is_final)) raise_done(m, n);
        if (!has_regions && !n->first_child) return;
        if (UNLIKELY(plan->has_actions)) run_initial_actions(m, plan, n);
        n = qv__next_active(m, n, domain);
    }
}

#define EACH_MOVE(move, moves, count)                                                              \
    for (machine_move *move = (moves); move < (moves) + (count); move++)

static ALWAYS_INLINE const chart_state *first_leaf(const qv_machine *m, const machine_move *move,
                                                   bool has_regions) {
    return has_regions ? qv__leaf_in(m, qv__first_lane(move->domain)) : m->state;
}

/* Each move is the cause of what is told of it, and of its enters. */
static NOINLINE void enter_traced(qv_machine *m, microstep *s, machine_move *moves, uint32_t count,
                                  const entry_plan *plan) {
    qv_world *w = m->runner->env.world;
    uint64_t ids[QV_MAX_REGIONS + 1] = {0}, outer = qv__reason(w);
    EACH_MOVE(move, moves, count) {
        if (!move->to) continue;
        const chart_state *to = first_leaf(m, move, true);
        trace_span moved = qv__trace_move(m, move->from, to, move->by);
        m->runner->moved(m, move->from, to, move->domain);
        qv__trace_end(w, moved);
        ids[move - moves] = moved.id;
    }
    EACH_MOVE(move, moves, count) {
        qv__use_reason(w, ids[move - moves]);
        if (move->to) enter_below(m, s, move->domain, plan, true);
    }
    qv__use_reason(w, outer);
}

static ALWAYS_INLINE void enter_all(runner *r, qv_machine *m, microstep *s, machine_move *moves,
                                    uint32_t count, unsigned how, bool has_regions) {
    const qv_chart *chart = r->options.chart;
    entry_plan plan;
    plan.has_actions = false;
    EACH_MOVE(move, moves, count) {
        if (has_regions && !move->to) continue;
        arrive(m, move, &plan, has_regions);
        if (move->from && (how & ANNOUNCE)) m->previous = move->from;
    }
    m->enabled = m->has_moved = true;
    push_history(m, how, has_regions);
    if (UNLIKELY(r->is_traced)) {
        enter_traced(m, s, moves, count, &plan);
    } else {
        EACH_MOVE(move, moves, count) {
            if (r->moved && move->to)
                r->moved(m, move->from, first_leaf(m, move, has_regions), move->domain);
        }
        EACH_MOVE(move, moves, count) {
            if (!has_regions || move->to) enter_below(m, s, move->domain, &plan, has_regions);
        }
    }
    if (!chart->changed || !(how & ANNOUNCE)) return;
    EACH_MOVE(move, moves, count) {
        if (!move->to) continue;
        r->lane = (uint8_t)qv__first_lane(move->domain);
        trace_span run = begin_callback(m, NULL, chart->env.user, QV_CHANGED_);
        chart->changed(m, m->data, move->from ? move->from->name : NULL,
                       first_leaf(m, move, has_regions)->name, chart->env.user);
        qv__trace_end(r->env.world, run);
    }
}

static ALWAYS_INLINE void take(qv_machine *m, machine_move *moves, uint32_t count, unsigned how,
                               bool has_regions) {
    microstep s;
    s.moves = moves;
    s.count = count;
    bool has_target = false;
    runner *r = m->runner;
    r->microstep = &s;
    for (uint32_t i = count; i-- > 0;) {
        has_target |= moves[i].to != NULL;
        if (!moves[i].to || !m->enabled) continue;
        moves[i].from = first_leaf(m, &moves[i], has_regions);
        exit_below(m, &s, moves[i].domain, has_regions);
    }
    s.edge = NULL;
    EACH_MOVE(move, moves, count) {
        if (move->by && UNLIKELY(move->by->action || move->by->fired_at)) act(m, move->by);
    }
    if (has_target) enter_all(r, m, &s, moves, count, how, has_regions);
    r->microstep = NULL;
    if (has_regions) r->lane = 0;
}

void qv__take_move(qv_machine *m, machine_move *move, unsigned how) {
    take(m, move, 1, how, false);
}

void qv__take_moves(qv_machine *m, machine_move *moves, uint32_t count, unsigned how) {
    take(m, moves, count, how, true);
}

void qv__exit_all_states(qv_machine *m) {
    runner *r = m->runner;
    microstep s = {.moves = &(machine_move){.to = m->state}, .count = 1};
    r->microstep = &s;
    exit_below(m, &s, NULL, true);
    r->microstep = NULL;
    r->lane = 0;
    m->enabled = false;
    m->age = 0;
    drop_jumps(m, NULL);
    trace_span moved = r->is_traced ? qv__trace_move(m, m->state, NULL, NULL) : (trace_span){0};
    if (r->moved) r->moved(m, m->state, NULL, NULL);
    qv__trace_end(r->env.world, moved);
}
