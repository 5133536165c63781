/* Firing timers and ticks, and having libuv wake for the next. One *turn* of the loop reads the
 * clock, and fires every entry that is due by then. */
#include "loop/timer.h"
#include "world/gate.h"

/* A turn that is this late has *stalled*, and only then is anything dropped. */
#define LONGEST_LATENESS (NANOS_PER_SECOND / 4)

enum { MOST_IN_ONE_TURN = 250000, SHORTEST_EXACT_DELAY = 1000 };

static moment read_clock(const event_loop *l) {
    moment read = qv__clock_read(&l->clock);
    return (moment){qv__later(read.main, l->now), qv__later(read.real, l->real_now)};
}

static void show(event_loop *l, moment at) {
    l->now = at.main;
    l->real_now = at.real;
}

/* A socket's callback may come after a long wait, so the real clock is read between turns too. */
static ALWAYS_INLINE nanos read_now(event_loop *l) {
    if (l->firing || l->driver == DRIVEN_BY_STEP || l->clock.manual || l->held || l->in_frame)
        return l->now;
    const qv_world *w = l->world;
    if (qv__depth(w) == 0 || l->clock_read_in != qv__tree(w)) {
        l->clock_read_in = qv__tree(w);
        show(l, read_clock(l));
    }
    return l->now;
}

nanos qv__now(event_loop *l) { return read_now(l); }

/* The two roots cross a turn side by side. Given that one goes `step` of the `left` that it has to
 * go, this is how far the other goes. */
static nanos in_proportion(nanos step, nanos left, nanos other_left) {
    if (LIKELY(left == other_left)) return step;
    nanos other = qv__time_from((double)step * (double)other_left / (double)left);
    return other < other_left ? other : other_left;
}

/* It is worked out from the turn's start, so no other firing changes how it rounds. */
static moment moment_of_next(const event_loop *l, const loop_clock *root) {
    const moment from = l->turn_start, now = qv__present(l);
    nanos main_left = l->turn_end - from.main, real_left = l->real_turn_end - from.real;
    nanos due = root->schedule.heap[0].deadline;
    if (root == &l->main) {
        if (due <= now.main) return now;
        nanos real = from.real + in_proportion(due - from.main, main_left, real_left);
        return (moment){due, qv__later(real, now.real)};
    }
    if (due <= now.real) return now;
    nanos time = from.main + in_proportion(due - from.real, real_left, main_left);
    return (moment){qv__later(time, now.main), due};
}

static NOINLINE const loop_clock *earlier_root(const event_loop *l) {
    nanos of_main = moment_of_next(l, &l->main).real, of_real = moment_of_next(l, &l->real).real;
    if (of_main != of_real) return of_main < of_real ? &l->main : &l->real;
    return l->main.schedule.heap[0].order < l->real.schedule.heap[0].order ? &l->main : &l->real;
}

/* NULL once nothing more is due in this turn. */
static const loop_clock *next_root(const event_loop *l) {
    bool main_is_due = qv__schedule_next(&l->main.schedule) <= l->turn_end;
    if (LIKELY(qv__schedule_next(&l->real.schedule) > l->real_turn_end))
        return main_is_due ? &l->main : NULL;
    return main_is_due ? earlier_root(l) : &l->real;
}

static schedule_entry *first_entry(const loop_clock *c) {
    schedule_entry *a = c->schedule.heap[0].entry;
    while (UNLIKELY(!a->fire)) a = CONTAINER_OF(a, loop_clock, entry)->schedule.heap[0].entry;
    return a;
}

void qv__cut_turn(event_loop *l) {
    l->turn_end = l->now;
    l->real_turn_end = l->real_now;
}

/* Gives whether it has put any off, as they were of the other sort. */
static bool fire_due(event_loop *l, bool late_ones) {
    bool has_others = false;
    for (const loop_clock *root; !qv__is_closing(l->world) && (root = next_root(l));) {
        schedule_entry *a = first_entry(root);
        if (UNLIKELY(a->is_late != late_ones) && (l->listener || l->held)) {
            has_others = true;
            qv__unset(l, a);
            qv__schedule_defer(&l->deferred, a);
            continue;
        }
        show(l, moment_of_next(l, root));
        qv__unset(l, a);
        l->streak = a->streak + 1;
        if (UNLIKELY(l->streak >= MOST_IN_ONE_TURN) && l->lossless) qv__cut_turn(l);
        a->fire(l, a);
    }
    return has_others;
}

static ALWAYS_INLINE void put_in_schedule(event_loop *l, schedule_entry *a) {
    if (UNLIKELY(a->holds)) {
        a->index = ENTRY_HELD;
        return;
    }
    nanos due = UNLIKELY(a->lag) ? qv__time_shift(a->deadline, a->lag) : a->deadline;
    qv__schedule_set(&a->clock->schedule, a, due);
    if (a->index != 0) return;
    if (UNLIKELY(a->clock->entry.clock)) qv__reschedule_clock(l, a->clock);
    if (due < l->armed_for.main || a->clock != &l->main) qv__arm_if_stale(l);
}

void qv__put_in_schedule(event_loop *l, schedule_entry *a) { put_in_schedule(l, a); }

static void set_deferred(event_loop *l) {
    while (l->deferred) {
        schedule_entry *a = CONTAINER_OF(l->deferred, schedule_entry, deferred);
        qv__chain_remove(&a->deferred);
        put_in_schedule(l, a);
    }
}

/* Late entries fire after the rest, so that what they do is the next input, and never in a replay.
 */
void qv__fire_until(event_loop *l, moment turn_end, bool lossless) {
    l->turn_start = qv__present(l);
    l->turn_end = turn_end.main;
    l->real_turn_end = turn_end.real;
    l->lossless = lossless;
    l->firing = true;
    qv__set_in_input(l->world, true);
    bool has_late = fire_due(l, false);
    show(l, qv__turn_end(l));
    has_late |= qv__move_tweens(l, true);
    qv__set_in_input(l->world, false);
    if (UNLIKELY(has_late) && !l->held) {
        set_deferred(l);
        l->fires_late = true;
        fire_due(l, true);
        qv__move_tweens(l, false);
        l->fires_late = false;
    }
    set_deferred(l);
    l->firing = false;
    qv__arm(l);
}

static bool has_stalled(const event_loop *l, moment until) {
    if (l->clock.manual) return false;
    nanos main_due = qv__schedule_next(&l->main.schedule);
    return until.real - LONGEST_LATENESS > qv__schedule_next(&l->real.schedule) ||
           (main_due <= until.main &&
            (double)(until.main - main_due) > LONGEST_LATENESS * l->clock.scale);
}

static bool must_be_told(const event_loop *l, moment until) {
    return qv__has_due_rule(&l->main, until) || qv__has_due_rule(&l->real, until) ||
           (l->tweens_due != NANOS_NEVER && l->tween_ops->has_rule_to_move(l, until));
}

void qv__take_turn(event_loop *l) {
    moment until = read_clock(l);
    bool lossless = !has_stalled(l, until);
    if (UNLIKELY(l->listener) && must_be_told(l, until)) {
        qv__tell_listener(l,
                          (qv_input){QV_INPUT_TURN, .exact_until = until.main,
                                     .lead_until = until.real - until.main, .lossless = lossless});
    }
    qv__fire_until(l, until, lossless);
}

bool qv__skips_to_present(const event_loop *l, nanos delay) {
    return l->firing && l->streak >= QV_TIMER_CATCH_UP &&
           (!l->lossless || delay < SHORTEST_EXACT_DELAY);
}

nanos qv__delay_start(event_loop *l, const schedule_entry *a, nanos delay) {
    if (UNLIKELY(qv__skips_to_present(l, delay))) return qv__entry_time_at(a, qv__turn_end(l));
    read_now(l);
    return qv__entry_time(l, a);
}

static ALWAYS_INLINE void set_deadline(event_loop *l, schedule_entry *a, nanos deadline) {
    a->streak = l->firing && deadline <= qv__entry_time_at(a, qv__turn_end(l)) ? l->streak : 0;
    a->deadline = deadline;
    put_in_schedule(l, a);
}

void qv__set_deadline(event_loop *l, schedule_entry *a, nanos deadline) {
    set_deadline(l, a, deadline);
}

void qv__set_delay(event_loop *l, schedule_entry *a, nanos delay) {
    if (l->firing && delay == 0) {
        qv__resume_at(l, a, qv__entry_time(l, a));
        return;
    }
    set_deadline(l, a, qv__time_add(qv__delay_start(l, a, delay), delay));
}

void qv__resume_at(event_loop *l, schedule_entry *a, nanos deadline) {
    if (!l->firing || a->holds || deadline > qv__entry_time(l, a)) {
        qv__set_deadline(l, a, deadline);
        return;
    }
    a->streak = 0;
    a->deadline = deadline;
    qv__schedule_defer(&l->deferred, a);
}

/* A step takes its one turn itself. */
static void on_due(event_loop *l) {
    if (l->driver == DRIVEN_BY_HOST) l->process = uv_os_getpid();
    if (l->driver != DRIVEN_BY_STEP) qv__while_pinned(l, qv__take_turn);
}

static void on_timer(uv_timer_t *handle) { on_due(handle->data); }
static void on_idle(uv_idle_t *handle) { on_due(handle->data); }

static nanos real_wait(const event_loop *l) {
    nanos wait = qv__clock_wait(&l->clock, l->armed_for);
    if (!l->clock.manual) return wait;
    return wait == 0 || qv__clock_read(&l->clock).main != l->now ? 0 : NANOS_NEVER;
}

void qv__arm(event_loop *l) {
    if (l->firing) return;
    l->armed_for = qv__next_deadlines(l);
    nanos wait = real_wait(l);
    uv_timer_stop(&l->when_due);
    uv_idle_stop(&l->due_now);
    if (wait == 0) {
        uv_idle_start(&l->due_now, on_idle);
    } else if (wait != NANOS_NEVER) {
        /* If libuv's coarser clock wakes it early, the turn finds nothing and arms it again. */
        uv_update_time(l->uv);
        uv_timer_start(&l->when_due, on_timer, (uint64_t)qv__to_whole_ms(wait), 0);
    }
}

static void rearm(uv_prepare_t *handle) {
    uv_prepare_stop(handle);
    qv__arm_if_stale(handle->data);
}

void qv__rearm_before_waiting(event_loop *l) { uv_prepare_start(&l->before_waiting, rearm); }
