/* A crowd with a `.rate` keeps time by a clock. Each call on it first brings its time up to the
 * clock's, so a member's age counts from the moment of its move and not from the last step. A timer
 * steps it, for as long as some member needs that. */
#include <math.h>

#include "internal.h"
#include "machine/crowd/logged_members.h"

/* A site with no place makes the timer the library's own, which a save leaves out. */
#define LIBRARY_SITE ": .run = that steps a machine"

static qv_clock clock_of(const qv_crowd *c) {
    return qv_clock_alive(c->runner.env.world, c->stepper.clock) ? c->stepper.clock : QV_MAIN_CLOCK;
}

/* Gives the time since the last reading. */
static micros read_clock(qv_crowd *c, bool afresh) {
    crowd_stepper *s = &c->stepper;
    qv_clock clock = clock_of(c);
    micros now = qv__time_of_clock(c->runner.env.world, clock, afresh) / NANOS_PER_MICRO;
    if (now == s->read_at && clock.id == s->read_from.id) return 0;
    if (qv__is_newly_logged(&c->runner) && c->binding.owned.id && !qv__log_crowd(c)) return 0;
    micros passed = clock.id == s->read_from.id && now > s->read_at ? now - s->read_at : 0;
    s->read_from = clock;
    s->read_at = now;
    return passed;
}

void qv__crowd_follow_clock(qv_crowd *c, bool afresh) {
    micros passed = qv__keeps_old_time(c->runner.env.world) ? 0 : read_clock(c, afresh);
    c->table.clock += passed;
}

void qv__crowd_meet_clock(qv_crowd *c) { read_clock(c, false); }

/* A bound may be lower than any sleeper's time, so this looks, and raises those that it finds so.
 */
static bool has_timed_sleeper(member_table *t, uint32_t b) {
    if (t->buckets[b].earliest >= NEVER) return false;
    for (page_span s = qv__members_top(t, b); s.count > 0; s = qv__members_below(t, s)) {
        for (uint32_t i = 0; t->pages[s.page].earliest < NEVER && i < s.count; i++) {
            if (qv__member_due(t, qv__member_at(t, s.page << t->shift | i)) < NEVER) return true;
        }
        t->pages[s.page].earliest = NEVER;
    }
    t->buckets[b].earliest = NEVER;
    return false;
}

bool qv__crowd_needs_steps(qv_crowd *c) {
    EACH_STATE(n, c->runner.options.chart) {
        if (c->buckets[qv__awake_bucket(n)].count ||
            has_timed_sleeper(&c->table, qv__asleep_bucket(n)))
            return true;
    }
    return false;
}

/* A step can end the crowd, and then the timer has been cancelled. */
static void step_on_time(qv_world *w, const qv_timer_call *call, void *crowd) {
    qv_crowd *c = crowd;
    c->stepper.has_moved = false;
    c->stepper.stepped_in = qv__current_tree(w);
    if (qv__keeps_old_time(w)) qv__crowd_meet_clock(c);
    c->stepper.step(c, 1 / c->stepper.rate, qv__keeps_old_time(w));
    if (!qv_timer_alive(w, call->timer) || qv__crowd_needs_steps(c)) return;
    if (!qv__keeps_old_time(w) || !c->stepper.has_moved) qv_timer_cancel(w, call->timer);
}

qv_status qv__crowd_start_stepping(qv_crowd *c) {
    qv_world *w = c->runner.env.world;
    crowd_stepper *s = &c->stepper;
    if (!qv_timer_alive(w, s->timer)) {
        qv_timer_desc steps = {.every = qv__to_seconds(llround(1e9 / s->rate)),
                               .run = step_on_time,
                               .user = c,
                               .clock = clock_of(c),
                               .site = LIBRARY_SITE};

        /* The member that first needs steps is no cause of what the others then do. */
        uint64_t reason = qv__reason(w);
        qv__use_reason(w, 0);
        s->timer = qv_timer_start_using(w, &steps);
        qv__use_reason(w, reason);
    }
    s->is_wanted = !s->timer.id;
    return s->timer.id ? QV_OK : qv_last_status(w);
}
