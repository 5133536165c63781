#include "machine/interpreter.h"

#include "machine/bodies.h"
#include "machine/deferred.h"
#include "machine/readers.h"
#include "machine/selection.h"
#include "machine/tracing.h"

enum { MOST_MOVES_IN_UPDATE = 8, MOST_MOVES = 1000, MOST_RAISED = 1000 };

static bool has_regions(const qv_machine *m) { return qv__chart_of(m)->lane_count > 1; }

static void take(qv_machine *m, machine_move *moves, uint32_t count, unsigned how) {
    if (has_regions(m)) {
        qv__take_moves(m, moves, count, how);
    } else {
        qv__take_move(m, moves, how);
    }
}

/* Following transitions that have no event */

/* How long ago a delay ended. If that was before this update, it was the guard that held it up. */
static micros overdue_by(const qv_machine *m, const chart_transition *e, micros leaf_age) {
    micros late = qv__sooner(qv__age_of(m, qv__timing_state(m, e)) - e->after, leaf_age);
    micros slack = m->runner->slack;
    return late < slack ? late : e->guard ? 0 : slack;
}

static COLD void hit_cap(qv_machine *m, const machine_move *next, int most) {
    runner *r = m->runner;
    qv__env_keep(&r->env, QV_LOOP);
    if (r->capped++ > 0) return;
    const chart_state *leaf = qv__leaf_in(m, next->lane);
    ASSUME(m->state);
    const char *from = leaf ? leaf->name : m->state->name;
    qv__env_report(&r->env, NULL, QV_LOOP,
                   "transitions still pass after %d moves, such as \"%s\" -> \"%s\"; look for a "
                   "cycle of guards that are all true",
                   most, from, next->to ? next->to->name : from);
}

typedef struct following {
    int steps, most;
    bool has_delay; /* delays that are short beside the frame meet the cap too, and are no loop */
    micros carried; /* how long ago the last move was due */
} following;

/* Gives false if it has met the cap. */
static bool take_followed(qv_machine *m, following *f, machine_move *moves, uint32_t count) {
    micros carried = 0;
    for (machine_move *move = moves; move < moves + count; move++) {
        micros leaf_age = qv__age_of(m, qv__leaf_in(m, move->lane));
        f->has_delay |= move->by->after && !move->by->fired_at;
        move->age =
            move->by->after ? overdue_by(m, move->by, leaf_age) : qv__sooner(f->carried, leaf_age);
        if (carried < move->age) carried = move->age;
    }
    if (f->steps++ == f->most) {
        if (!f->has_delay && !moves->by->after) hit_cap(m, moves, f->most);
        return false;
    }
    f->carried = carried;
    take(m, moves, count, AS_CHANGE);
    return true;
}

static NOINLINE bool follow_in_regions(qv_machine *m, following *f) {
    selection chosen;
    qv__select(m, NULL, &chosen);
    return chosen.count > 0 && take_followed(m, f, chosen.moves, chosen.count);
}

static ALWAYS_INLINE bool follow_one(qv_machine *m, following *f) {
    const chart_transition *e = qv__select_one(m, NULL);
    if (!e) return false;
    machine_move move = qv__move_by(m, e);
    return take_followed(m, f, &move, 1);
}

static void follow(qv_machine *m, int most) {
    following f = {.most = most};
    while (m->state->follows && (has_regions(m) ? follow_in_regions(m, &f) : follow_one(m, &f)))
        continue;
}

/* Outside an update. Under a journal of format version 1, only updates followed transitions. */
static ALWAYS_INLINE void follow_at_once(qv_machine *m) {
    if (m->state->polls && qv__machine_advances(m) && !qv__keeps_old_time(m->runner->env.world))
        follow(m, MOST_MOVES);
}

/* Events */

static NOINLINE void defer(qv_machine *m) {
    runner *r = m->runner;
    qv__defer_event(&r->env, qv__deferred_of(m), r->event, r->payload);
}

static NOINLINE void react_in_regions(qv_machine *m) {
    selection chosen;
    qv__select(m, m->runner->event, &chosen);
    if (chosen.is_deferred) {
        defer(m);
        return;
    }
    uint64_t moved_lanes = 0;
    for (uint32_t i = 0; i < chosen.count; i++)
        moved_lanes |= chosen.moves[i].to ? qv__lane_bits(chosen.moves[i].domain) : 0;
    qv__take_moves(m, chosen.moves, chosen.count, AS_CHANGE);
    if (m->state->has_bodies) qv__tell_bodies(m, moved_lanes);
}

static ALWAYS_INLINE void react(qv_machine *m, const qv_type *event) {
    const chart_transition *e = qv__select_one(m, event);
    if (e && UNLIKELY(e->is_deferral)) {
        defer(m);
        return;
    }
    if (e) {
        machine_move move = qv__move_by(m, e);
        qv__take_move(m, &move, AS_CHANGE);
    }
    if (UNLIKELY(m->state->has_bodies)) qv__tell_bodies(m, e && e->to);
}

static ALWAYS_INLINE void handle(qv_machine *m, const qv_type *event, const void *payload) {
    runner *r = m->runner;
    ASSUME(event);
    r->event = event;
    r->payload = payload ? payload : event; /* a tag's is only ever compared with NULL */
    if (UNLIKELY(has_regions(m))) {
        react_in_regions(m);
    } else {
        react(m, event);
    }
    follow_at_once(m);
    r->event = NULL;
}

static NOINLINE void handle_later_event(qv_machine *m, const qv_type *event, const void *payload) {
    handle(m, event, payload);
}

typedef struct raised_events {
    qv_machine *machine;
    uint32_t count;
} raised_events;

static void handle_raised(void *target, const machine_call *c) {
    raised_events *raised = target;
    qv_machine *m = raised->machine;
    if (!m->enabled || raised->count > MOST_RAISED) return;
    if (raised->count++ == MOST_RAISED) {
        qv__env_fail(&m->runner->env, QV_LOOP,
                     "over %d events were raised in a row, so the rest are dropped; the last was "
                     "in \"%s\"",
                     MOST_RAISED, m->state->name);
    } else if (c->kind == CALL_DONE) {
        handle_later_event(m, qv_type_of(qv_done), &(qv_done){c->state->name});
    } else {
        handle_later_event(m, c->event, c->payload);
    }
}

static NOINLINE void handle_waiting_events(qv_machine *m) {
    runner *r = m->runner;
    raised_events raised = {.machine = m};
    for (;;) {
        while (qv__perform_next_call(&r->raised, &r->env, handle_raised, &raised)) continue;
        deferred_event *d = qv__chart_of(m)->defers ? qv__take_undeferred(m) : NULL;
        if (!d) return;
        handle_later_event(m, d->type, d->payload);
        qv__free_deferred(&r->env, d);
    }
}

static ALWAYS_INLINE void complete(qv_machine *m) {
    if (UNLIKELY(m->runner->raised.count || qv__chart_of(m)->defers)) handle_waiting_events(m);
}

void qv__machine_send(qv_machine *m, const qv_type *event, const void *payload) {
    if (!qv__machine_advances(m)) return;
    handle(m, event, payload);
    complete(m);
}

/* Calls */

/* Gives the lanes that it has changed. */
static uint64_t move_to(qv_machine *m, const chart_state *target, unsigned how) {
    machine_move move = {.to = target, .domain = qv__active_domain(m, target->parent)};
    take(m, &move, 1, how);
    return qv__lane_bits(move.domain);
}

static void disable(qv_machine *m) {
    if (!m->enabled) return;
    qv__exit_all_states(m);
    qv__drop_deferred(m);
}

/* What the exits raised was for the states that have gone. */
static void enable(qv_machine *m, bool resumes) {
    if (m->enabled && !m->runner->options.enable_restarts) return;
    disable(m);
    complete(m);
    uint8_t leaves[QV_MAX_REGIONS] = {0};
    if (resumes) qv__copy_leaves(m, NULL, leaves);
    take(m, &(machine_move){.to = m->state, .leaves = leaves}, 1, PUSH_IF_NEW);
}

/* Adds a move for each state, from `n` down, whose active child is not on the way to the leaves. */
static void find_differences(const qv_machine *m, const chart_state *n, const uint8_t *leaves,
                             selection *found) {
    const qv_chart *chart = qv__chart_of(m);
    const chart_state *leaf = qv__state_in_byte(chart, leaves[qv__first_lane(n)]);
    if (n && !n->first_child) return;
    if (n && n->is_parallel) {
        EACH_CHILD(region, chart, n) find_differences(m, region, leaves, found);
    } else if (qv__state_within(leaf, qv__active_child(m, n))) {
        find_differences(m, qv__active_child(m, n), leaves, found);
    } else {
        found->moves[found->count++] = (machine_move){.to = leaf, .domain = n, .leaves = leaves};
    }
}

static NOINLINE void back(qv_machine *m) {
    history *h = qv__history_of(m);
    if (!h || h->count < 2) return;
    h->top = (uint8_t)((h->top ? h->top : m->runner->history_limit) - 1);
    h->count--;

    /* An entry that was saved under another chart may lack some regions. */
    entry_plan plan = {0};
    memcpy(plan.leaves, qv__history_entry(m, 0), qv__chart_of(m)->lane_count);
    qv__complete_plan(m, &plan, NULL);

    selection found;
    found.count = 0;
    if (m->enabled) find_differences(m, NULL, plan.leaves, &found);
    if (found.count == 0) {
        found.moves[found.count++] =
            (machine_move){.to = m->state,
                           .domain = qv__active_domain(m, m->state->parent),
                           .leaves = plan.leaves};
    }
    take(m, found.moves, found.count, ANNOUNCE);
}

static void clear_history(qv_machine *m) {
    history *h = qv__history_of(m);
    if (h) h->count = m->enabled;
}

/* A state's jump is its own region's, wherever it leads. */
static void jump(qv_machine *m, const chart_state *target) {
    const runner *r = m->runner;
    if (!m->enabled) return;
    bool is_states = r->part || r->microstep || !has_regions(m);
    qv__set_jump(
        m, is_states ? qv__lane_in_use(r) : qv__first_lane(qv__active_domain(m, target->parent)),
        target);
}

static void set_paused(qv_machine *m, bool paused) {
    if (m->paused != paused) qv__tell_readers(m);
    m->paused = paused;
}

/* If its start is taken back, it keeps what the creates made, for the destroys. */
static void start(qv_machine *m) {
    qv__place_machine(m, NULL);
    EACH_STATE(n, qv__chart_of(m)) { EACH_PART(p, n) qv__call_part(m, p, p->does.create); }
    if (m->runner->log_depth && !m->runner->kind->log(m)) return;
    if (!m->runner->options.disabled) enable(m, false);
}

void qv__machine_destroy_states(qv_machine *m) {
    EACH_STATE(n, qv__chart_of(m)) { EACH_PART(p, n) qv__call_part(m, p, p->does.destroy); }
}

static void end(qv_machine *m) {
    disable(m);
    if (!m->runner->log_depth) qv__machine_destroy_states(m);
    m->ended = true;
}

/* Gives false if the call cannot have entered a state. */
static bool perform(qv_machine *m, const machine_call *c) {
    switch (c->kind) {
    case CALL_START: start(m); return true;
    case CALL_END: end(m); return true;
    case CALL_CHANGE: move_to(m, c->state, AS_CHANGE); return true;
    case CALL_RESTART:
        if (m->enabled) move_to(m, m->state, AS_CHANGE);
        return true;
    case CALL_FORCE:
        move_to(m, c->state, !c->state->first_child && qv__is_active(m, c->state) ? 0 : AS_CHANGE);
        return true;
    case CALL_BACK: back(m); return true;
    case CALL_ENABLE: enable(m, m->runner->options.enable_resumes); return true;
    case CALL_DISABLE: disable(m); return true;
    case CALL_SEND: qv__machine_send(m, c->event, c->payload); break;
    case CALL_JUMP: jump(m, c->state); break;
    case CALL_CLEAR_HISTORY: clear_history(m); break;
    case CALL_PAUSE: set_paused(m, true); break;
    case CALL_RESUME: set_paused(m, false); break;
    case CALL_UPDATE:
    case CALL_DONE: break;
    }
    return false;
}

void qv__machine_perform(qv_machine *m, const machine_call *c) {
    if (!perform(m, c)) return;
    follow_at_once(m);
    complete(m);
}

void qv__machine_restore(qv_machine *m, micros age) {
    m->enabled = true;
    m->age = age;
    if (qv__history_of(m)) qv__push_configuration(m);
    EACH_ACTIVE(n, m) qv__start_bodies(m, n);
}

void qv__machine_reset(qv_machine *m) {
    const qv_chart *chart = qv__chart_of(m);
    if (m->enabled) qv__machine_end_bodies(m);
    qv__drop_deferred(m);
    for (uint32_t lane = 0; lane < chart->lane_count; lane++) qv__set_jump(m, lane, NULL);
    EACH_STATE(n, chart) {
        if (chart->keeps_ages) qv__extra_ages(m)[n->age_slot] = 0;
        if (n->remembers) memset(m->storage + n->history_at, 0, n->lane_count);
        EACH_TRANSITION(e, n->outgoing.followed) {
            if (e->fired_at) m->storage[e->fired_at] = false;
        }
    }
    if (qv__history_of(m)) memset(qv__history_of(m), 0, sizeof(history));
    m->previous = NULL;
    m->enabled = m->paused = false;
    m->age = 0;
}

/* Updates */

/* A jump that one of these causes waits for the next update. */
static NOINLINE void take_jumps_in_regions(qv_machine *m) {
    const qv_chart *chart = qv__chart_of(m);
    uint64_t moved_lanes = 0;
    for (uint32_t lane = 0; lane < chart->lane_count; lane++) {
        const chart_state *target = qv__state_in_byte(chart, qv__jumps(m)[lane]);
        if (!target || moved_lanes >> lane & 1) continue;
        qv__set_jump(m, lane, NULL);
        moved_lanes |= move_to(m, target, AS_CHANGE);
    }
}

void qv__machine_follow(qv_machine *m) {
    if (m->state->follows) follow(m, MOST_MOVES_IN_UPDATE);
    complete(m);
}

void qv__machine_prepare(qv_machine *m) {
    if (*m->jump && has_regions(m)) {
        take_jumps_in_regions(m);
    } else if (*m->jump) {
        move_to(m, &qv__chart_of(m)->states[*m->jump - 1], AS_CHANGE);
    }
    qv__machine_follow(m);
}

void qv__machine_run_part(qv_machine *m, const chart_state *n, const chart_part *p) {
    qv__run_part(m, p, p->does.update, QV_UPDATE_);
    if (p->does.body.run) qv__resume_body(m, n, p);
}

/* The members' own column of jumps has no room for each region's. */
static NOINLINE void run_batch_in_region(member_batch *b, const chart_part *p) {
    runner *r = b->runner;
    uint8_t jumps[QV_MAX_BATCH];
    b->members.jumps_ = memset(jumps, 0, b->members.count);
    p->does.update_many(&b->members, p->does.user);
    for (uint32_t i = 0; i < b->members.count; i++) {
        if (!jumps[i]) continue;
        qv__set_jump(r->kind->batch_member(r, b->first_row + i), p->lane,
                     qv__state_in_byte(r->options.chart, jumps[i]));
    }
    b->members.jumps_ = NULL;
}

void qv__machine_run_batch(member_batch *b, const chart_part *p) {
    runner *r = b->runner;
    b->members.shared = r->options.shared;
    b->members.dt = r->dt;
    b->members.state_count_ = (int)r->options.chart->state_count;
    r->part = p;
    trace_span run =
        UNLIKELY(r->is_traced) ? qv__trace_part(r, QV_NONE, p, QV_UPDATE_) : (trace_span){0};
    if (r->options.chart->lane_count > 1) {
        run_batch_in_region(b, p);
    } else {
        p->does.update_many(&b->members, p->does.user);
    }
    qv__trace_end(r->env.world, run);
    r->part = NULL;
}

micros qv__machine_wake_age(const qv_machine *m) {
    micros wake = m->state->wake;
    EACH_ACTIVE(n, m) {
        micros due = n->updates ? 0 : qv__bodies_due(m, n);
        EACH_TRANSITION(e, n->outgoing.followed) {
            if (!e->fired_at || !m->storage[e->fired_at]) due = qv__sooner(due, e->after);
        }
        if (due != NEVER) wake = qv__sooner(wake, due - (qv__age_of(m, n) - m->age));
    }
    if (!has_regions(m) || qv__has_halted(m)) return wake;
    EACH_TRANSITION(e, qv__chart_of(m)->any.followed) {
        if (!qv__are_targets_active(m, e))
            wake = qv__sooner(wake, e->after - (qv__age_of(m, qv__timing_state(m, e)) - m->age));
    }
    return wake;
}
