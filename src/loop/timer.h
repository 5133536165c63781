/* A timer calls a function, sends an event or changes its target when its entry in a schedule is
 * due. */
#ifndef QV_LOOP_TIMER_H
#define QV_LOOP_TIMER_H

#include <quiver/timer.h>

#include "loop/clock_tree.h"
#include "loop/pending_event.h"

typedef struct timer {
    slab_item item;
    bool running, ended; /* one that ends during its run is freed afterwards */
    provenance made;
    uint8_t action; /* a qv_timer_action, if it has no `run` */
    qv_release_fn *release;
    void *user;
    tie tie;
    pending_event event; /* what it sends or sets; a removal has a type and no value */
    nanos every;
    qv_timer_fn *run;
    const char *site;
    schedule_entry entry;
} timer;

static inline void qv__timer_changed(const event_loop *l, const timer *t) {
    qv__item_changed(qv__store(l->world), ITEM_TIMER, t, 0);
}

/* Whether saves and undo take it to be part of the game. Start-up code makes its timers only once,
 * so those are. */
static inline bool qv__is_games_timer(const timer *t) {
    return !t->ended && !t->made.marked && t->made.maker != BY_MIRROR &&
           !(t->event.type && t->event.type->transient);
}

/* The timer that the tie is part of, or NULL. */
timer *qv__tied_timer(const tie *t);

qv_status qv__start_timer(event_loop *l, const qv_timer_desc *desc, uint64_t *id);
void qv__close_timers(event_loop *l);

/* For a type that takes the place of the timer's own. It needs no memory. */
void qv__set_timer_type(event_loop *l, timer *t, const qv_type *type);

/* NULL if it has ended. */
static inline timer *qv__find_timer(const qv_world *w, qv_timer handle) {
    const event_loop *l = qv__loop_of(w);
    timer *t = l ? qv__slab_find(&l->timers, handle.id) : NULL;
    return t && !t->ended && !t->tie.endings ? t : NULL;
}

/* The steps of starting one, for a tween. The second ties it to the component of that type, which
 * may be NULL, unless it has another owner. After a failure of that, the timer must be ended. */
qv_status qv__new_timer(event_loop *l, const qv_timer_desc *desc, provenance made, timer **out);
qv_status qv__tie_change(qv_world *w, timer *t, const qv_owner *owner, const qv_type *component);
void qv__end_timer(event_loop *l, timer *t);

/* Inside a call: does what the timer does, as outside code if it `is_outside`. */
void qv__do_action(qv_world *w, timer *t, bool is_outside);

static inline qv_input qv__input_of_timer(qv_input_kind kind, qv_timer_action action, qv_entity e,
                                          qv_value value) {
    qv_input in = {kind, .action = action, .entity = e};
    *(action == QV_TIMER_SEND ? &in.event : &in.component) = value;
    return in;
}

/* timer_control.c: the timer that a QV_INPUT_CANCEL or its kin means, or a zero handle. */
qv_timer qv__timer_of_input(event_loop *l, const qv_input *in, nanos deadline);

/* For an undo: gives a timer the time left, and the rest, that it once had. */
typedef struct timer_setting {
    uint64_t order;
    nanos left, period;
    bool is_paused;
} timer_setting;

qv_status qv__put_timer_back(event_loop *l, timer *t, const timer_setting *was);

/* The last two are put back by other entries, and are here for an undo's step. */
typedef struct logged_deadline {
    log_entry entry;
    schedule_entry *place, was;
    nanos period; /* of a timer; see qv__period_of */
    double scale; /* of a clock */
} logged_deadline;

extern const log_kind qv__deadline_entry;

/* logged_time.c: each comes before a change, and gives false if the log is full. */
bool qv__log_deadline_slowly(qv_world *w, schedule_entry *a);
bool qv__log_scale(qv_world *w, loop_clock *c);
bool qv__log_main_clock(event_loop *l);

static inline bool qv__log_deadline(qv_world *w, schedule_entry *a) {
    return !qv__is_logging(w) || qv__log_deadline_slowly(w, a);
}

/* timer_dispatch.c */
/* The main clock's time, which stands still during a tree. Every other follows this reading. */
nanos qv__now(event_loop *l);

void qv__take_turn(event_loop *l);
void qv__fire_until(event_loop *l, moment turn_end, bool lossless);

/* Leaves whatever is due after the present for the next turn. */
void qv__cut_turn(event_loop *l);

/* Whether the chain of firings that is running has run too long to go on with this delay. */
bool qv__skips_to_present(const event_loop *l, nanos delay);

/* What the entry's delay counts from: now, or the turn's end if it skips to that. */
nanos qv__delay_start(event_loop *l, const schedule_entry *a, nanos delay);

/* For an entry that is not set. With the third, one that is due already waits for the next turn. */
void qv__set_deadline(event_loop *l, schedule_entry *a, nanos deadline);
void qv__set_delay(event_loop *l, schedule_entry *a, nanos delay);
void qv__resume_at(event_loop *l, schedule_entry *a, nanos deadline);

/* For an entry that is not set, and has its deadline. */
void qv__put_in_schedule(event_loop *l, schedule_entry *a);

/* Gives the entry a reason to stand still, or takes that away. */
void qv__hold(event_loop *l, schedule_entry *a, unsigned reason, bool holds);

/* Has libuv wake for the next deadline, or not at all. */
void qv__arm(event_loop *l);

/* Unsetting an entry leaves libuv as it was, until it is about to wait. */
void qv__rearm_before_waiting(event_loop *l);

static inline moment qv__next_deadlines(const event_loop *l) {
    nanos real = qv__schedule_next(&l->real.schedule);
    return (moment){qv__schedule_next(&l->main.schedule),
                    real < l->tweens_due ? real : l->tweens_due};
}

static inline void qv__arm_if_stale(event_loop *l) {
    moment next = qv__next_deadlines(l);
    if (l->armed_for.main != next.main || l->armed_for.real != next.real) qv__arm(l);
}

/* Follows whatever may set a tween moving. */
static inline void qv__wake_tweens(event_loop *l) {
    if (!qv__list_empty(&l->tweens) && l->tweens_due == NANOS_NEVER)
        l->tweens_due = l->real_now + NANOS_PER_SECOND / 60;
}

/* A replay does not know the main clock's scale, so it looks at them in every turn. */
static inline bool qv__move_tweens(event_loop *l, bool ends_turn) {
    bool may_have_moved = l->tweens_due != NANOS_NEVER || (l->held && l->tween_ops);
    return UNLIKELY(may_have_moved) && !qv__is_closing(l->world) &&
           l->tween_ops->move(l, ends_turn);
}

#endif
