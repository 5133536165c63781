/* A world's clocks form two trees, under the main clock and under real time. Each clock has a
 * schedule of its own, and is itself one entry in the schedule of the clock that it follows, due
 * when its earliest entry is. So pausing or scaling a clock moves one entry, and every time in the
 * world follows from the times of the two roots.
 *
 * An entry that is *held*, as it is paused or its entity is disabled, stands still. Each therefore
 * has a time of its own, which lags its clock's by as long as it has stood. Its deadline is in that
 * time. */
#ifndef QV_LOOP_CLOCK_TREE_H
#define QV_LOOP_CLOCK_TREE_H

#include "loop/loop.h"

enum { MAIN_CLOCK, REAL_TIME, MOST_CLOCK_DEPTH = 16 };

/* NULL if it has ended. */
static inline loop_clock *qv__find_clock(event_loop *l, qv_clock handle) {
    if (LIKELY(handle.id == MAIN_CLOCK)) return &l->main;
    if (handle.id == REAL_TIME) return &l->real;
    loop_clock *c = qv__map_pointer(&l->clock_by_id, (map_key){1, handle.id});
    return c && !c->tie.endings ? c : NULL;
}

/* The clock that an entry goes by, which for one that has ended is the clock that it followed. */
static inline const loop_clock *qv__living_clock(const loop_clock *c) {
    while (c->ended) c = c->entry.clock;
    return c;
}

#define EACH_CLOCK(c, l)                                                                           \
    EACH_IN_LIST(link_, &(l)->clocks)                                                              \
        for (loop_clock *c = CONTAINER_OF(link_, loop_clock, link); c; c = NULL)

static inline moment qv__present(const event_loop *l) { return (moment){l->now, l->real_now}; }
static inline moment qv__turn_end(const event_loop *l) {
    return (moment){l->turn_end, l->real_turn_end};
}

nanos qv__clock_time_at(const loop_clock *c, moment at);

static inline nanos qv__entry_time_at(const schedule_entry *a, moment at) {
    if (UNLIKELY(a->holds)) return a->lag;
    return (LIKELY(a->clock->id == MAIN_CLOCK) ? at.main : qv__clock_time_at(a->clock, at)) -
           a->lag;
}

/* As last shown: qv__now reads the source again. */
static inline nanos qv__entry_time(const event_loop *l, const schedule_entry *a) {
    return qv__entry_time_at(a, qv__present(l));
}

/* When it would be due if it ran on the main clock from now on. Saves and input have this. */
nanos qv__due_by_main_clock(const event_loop *l, const schedule_entry *a);

/* The other way: the entry's deadline, for such a time. */
nanos qv__deadline_of(const event_loop *l, const schedule_entry *a, nanos by_main_clock);

/* Whether an entry that is not late is due by then, on this clock or on one that follows it. */
bool qv__has_due_rule(const loop_clock *c, moment until);

/* How fast time passes for it, beside real time. */
double qv__entry_speed(const event_loop *l, const schedule_entry *a);

/* How much of its own time a clock makes of a span of the one that it follows. */
nanos qv__scaled(const loop_clock *c, nanos span);

/* Takes the present for the moment of a change. Call it before changing `scale`. */
void qv__rebase_clock(const event_loop *l, loop_clock *c);

/* Has the clocks from this one up follow a change of its earliest entry, or of its speed. */
void qv__reschedule_clock(event_loop *l, loop_clock *c);

/* Frees it if it has ended and has no entries left, and then those that it follows. */
void qv__free_spent_clocks(event_loop *l, loop_clock *c);

/* Adds an entry that is not set. Gives false if there is no memory. */
static inline bool qv__add_entry(event_loop *l, schedule_entry *a, loop_clock *c) {
    a->clock = c;
    a->lag = 0;
    a->holds = 0;
    a->subject = 0;
    return qv__schedule_register(&c->schedule, &l->allocator, a, qv__tick(l->world));
}

/* Does nothing to one that is not set. */
static inline void qv__unset(event_loop *l, schedule_entry *a) {
    bool was_first = a->index == 0;
    qv__schedule_unset(&a->clock->schedule, a);
    if (was_first && UNLIKELY(a->clock->entry.clock)) qv__reschedule_clock(l, a->clock);
}

static inline void qv__remove_entry(event_loop *l, schedule_entry *a) {
    qv__unset(l, a);
    a->clock->schedule.reserved--;
    if (UNLIKELY(l->has_disabled) && a->subject) qv__chain_remove(&a->of_subject);
    if (UNLIKELY(a->clock->ended)) qv__free_spent_clocks(l, a->clock);
}

#endif
