/* The calls on a timer that has started, and how input names one. */
#include <quiver/entity.h>

#include "executor/tracer.h"
#include "executor/value_callbacks.h"
#include "loop/tween.h"
#include "world/gate.h"

/* Handles differ from run to run, so input names a timer by what it does and when. */
static NOINLINE qv_status admit_slowly(qv_world *w, const timer *t, qv_input_kind kind,
                                       const char *call, qv_time after) {
    if (t->run || t->made.is_late || t->entry.index == ENTRY_UNSET) return QV_OK;
    if (t->action == QV_TIMER_TWEEN && !t->event.type) return QV_OK;
    qv_input in = qv__input_of_timer(kind, t->action, t->event.target,
                                     (qv_value){t->event.type, t->event.value});
    message path = {0};
    if (qv__tween_of(t))
        in.tween.field = qv__name_number(t->event.type, qv__tween_of(t)->number.offset, &path);
    qv__now(qv__loop_of(w));
    in.call = call;
    in.after = after;
    in.every = qv__to_seconds(t->every);
    in.clock.id = qv__living_clock(t->entry.clock)->id;
    in.exact_until = qv__due_by_main_clock(qv__loop_of(w), &t->entry);
    in.paused = t->entry.holds & HELD_BY_PAUSE;
    return qv__admit_slowly(w, &in);
}

static qv_status admit_change(qv_world *w, const timer *t, qv_input_kind kind, const char *call,
                              qv_time after) {
    return UNLIKELY(qv__is_gated(w)) ? admit_slowly(w, t, kind, call, after) : QV_OK;
}

static bool is_like_input(const event_loop *l, const timer *t, const qv_input *in,
                          const qv_type *type, nanos deadline) {
    if (t->ended || t->tie.endings || t->run || t->event.target != in->entity ||
        t->action != in->action || t->event.type != type || qv__to_seconds(t->every) != in->every ||
        qv__living_clock(t->entry.clock)->id != in->clock.id ||
        !(t->entry.holds & HELD_BY_PAUSE) == in->paused ||
        qv__due_by_main_clock(l, &t->entry) != deadline)
        return false;
    qv_field number;
    return !qv__tween_of(t) || (type && qv__find_number(type, in->tween.field, &number) &&
                                number.offset == qv__tween_of(t)->number.offset);
}

qv_timer qv__timer_of_input(event_loop *l, const qv_input *in, nanos deadline) {
    qv_value value = in->action == QV_TIMER_SEND ? in->event : in->component;
    const timer *found = NULL;
    bool has_same_value = false;
    EACH_IN_SLAB(timer, t, &l->timers) {
        if (!is_like_input(l, t, in, value.type, deadline)) continue;
        bool is_same = value.data && t->event.value &&
                       qv__equal_values(l->world, qv__known(l->world, t->event.type),
                                        t->event.value, value.data);
        if (found && (is_same == has_same_value ? t->entry.order > found->entry.order : !is_same))
            continue;
        found = t;
        has_same_value = is_same;
    }
    return (qv_timer){found ? qv__slab_id(&found->item) : 0};
}

/* Gives the timer, unless `*status` says why it cannot be changed. */
static timer *find_to_change(qv_world *w, qv_timer handle, const char *call, qv_status *status) {
    timer *t = qv__find_timer(w, handle);
    *status = !t ? QV_STALE : t->run ? qv__admit_rule_change(w, t->made, call) : QV_OK;
    if (*status) return NULL;
    qv__timer_changed(qv__loop_of(w), t);
    return t;
}

qv_status qv_timer_cancel(qv_world *w, qv_timer handle) {
    qv_status status;
    timer *t = find_to_change(w, handle, "qv_timer_cancel", &status);
    if (!t) return status;
    status = qv__begin_ending(w);
    if (!status) status = admit_change(w, t, QV_INPUT_CANCEL, NULL, 0);
    if (!status) qv__end_timer(qv__loop_of(w), t);
    return qv__end(w, status);
}

static qv_status log_timer(qv_world *w, timer *t) {
    tween *m = qv__tween_of(t);
    bool is_logged = qv__log_deadline(w, &t->entry) && LOG_BYTES(w, t->every) &&
                     (!m || (LOG_BYTES(w, m->length) && LOG_BYTES(w, m->written_at)));
    return is_logged ? QV_OK : QV_NO_MEMORY;
}

static void unset(event_loop *l, timer *t) {
    if (t->entry.index == 0) qv__rearm_before_waiting(l);
    qv__unset(l, &t->entry);
}

qv_status qv_timer_restart(qv_world *w, qv_timer handle, qv_time after) {
    qv_status status;
    timer *t = find_to_change(w, handle, "qv_timer_restart", &status);
    if (!t) return status;
    status = qv__begin(w);
    const char *fault = qv__delay_fault(after);
    if (qv__tween_of(t) && after == QV_NEVER) fault = "of a tween is for ever";
    if (!status && fault) status = qv__mistake(w, "qv_timer_restart: the delay %s", fault);
    if (!status) status = admit_change(w, t, QV_INPUT_RESTART, NULL, after);
    if (!status) status = log_timer(w, t);
    if (status) return qv__end(w, status);
    event_loop *l = qv__loop_of(w);
    unset(l, t);
    if (UNLIKELY(qv__tween_of(t))) {
        l->tween_ops->restart(t, qv__to_nanos(after));
        qv__wake_tweens(l);
        qv__rearm_before_waiting(l);
    }
    qv__set_delay(l, &t->entry, qv__to_nanos(after));
    qv__remember_reason(w, t);
    return qv__end(w, QV_OK);
}

static qv_status set_paused(qv_world *w, qv_timer handle, bool paused) {
    qv_status status;
    timer *t = find_to_change(w, handle, paused ? "qv_timer_pause" : "qv_timer_resume", &status);
    if (!t) return status;
    status = qv__begin(w);
    if (!status) status = admit_change(w, t, QV_INPUT_ADJUST, paused ? "pause" : "resume", 0);
    if (!status) qv__hold(qv__loop_of(w), &t->entry, HELD_BY_PAUSE, paused);
    return qv__end(w, status);
}

qv_status qv_timer_pause(qv_world *w, qv_timer handle) { return set_paused(w, handle, true); }
qv_status qv_timer_resume(qv_world *w, qv_timer handle) { return set_paused(w, handle, false); }

static void change_period(event_loop *l, timer *t, nanos every) {
    qv__now(l);
    nanos now = qv__entry_time(l, &t->entry), due = t->entry.deadline;
    bool was_set = t->entry.index != ENTRY_UNSET;
    if (!was_set || (t->every && due == NANOS_NEVER)) {
        due = qv__time_add(now, every);
    } else if (t->every) {
        nanos last = due - t->every;
        due = qv__later(every == NANOS_NEVER ? every : last + every, now);
    }
    t->every = every;
    if (!every) return;
    unset(l, t);
    qv__resume_at(l, &t->entry, due);
}

qv_status qv_timer_set_period(qv_world *w, qv_timer handle, qv_time every) {
    qv_status status;
    timer *t = find_to_change(w, handle, "qv_timer_set_period", &status);
    if (!t) return status;
    status = qv__begin(w);
    const char *fault =
        qv__tween_of(t) ? "is for a tween, which cannot repeat" : qv__delay_fault(every);
    if (!status && fault) status = qv__mistake(w, "qv_timer_set_period: the period %s", fault);
    if (!status) status = admit_change(w, t, QV_INPUT_ADJUST, "period", every);
    if (!status) status = log_timer(w, t);
    if (!status) change_period(qv__loop_of(w), t, qv__to_nanos(every));
    return qv__end(w, status);
}

/* A late timer stands for outside code, and what any other does is part of this call's input. */
static void fire_now(event_loop *l, timer *t) {
    qv_world *w = l->world;
    bool is_input = qv__is_called_from_outside(w);
    unset(l, t);
    if (t->every) qv__set_delay(l, &t->entry, t->every);
    t->running = true;
    bool was_in_input = qv__set_in_input(w, false);
    qv__set_in_input(w, was_in_input || (is_input && !t->made.is_late && !t->run));
    if (t->event.target == QV_NONE || qv_alive(w, t->event.target))
        qv__do_action(w, t, is_input && (t->made.is_late || t->run));
    qv__set_in_input(w, was_in_input);
    t->running = false;
    if (t->ended || t->entry.index == ENTRY_UNSET) qv__end_timer(l, t);
}

qv_status qv_timer_fire(qv_world *w, qv_timer handle) {
    qv_status status;
    timer *t = find_to_change(w, handle, "qv_timer_fire", &status);
    if (!t) return status;
    status = qv__begin(w);
    if (!status && t->running)
        status = qv__mistake(w, "qv_timer_fire: the timer is firing already");
    if (!status) status = admit_change(w, t, QV_INPUT_ADJUST, "fire", 0);
    if (!status) status = log_timer(w, t);
    if (!status) fire_now(qv__loop_of(w), t);
    return qv__end(w, status);
}

void qv__timer_take_time(qv_world *w, qv_timer handle, qv_timer old) {
    event_loop *l = qv__loop_of(w);
    timer *t = qv__find_timer(w, handle);
    const timer *was = qv__find_timer(w, old);
    if (!t || !was || was->entry.index == ENTRY_UNSET) return;
    unset(l, t);
    qv__hold(l, &t->entry, HELD_BY_PAUSE, was->entry.holds & HELD_BY_PAUSE);
    t->entry.order = was->entry.order;
    t->every = was->every;
    qv__set_deadline(l, &t->entry,
                     qv__deadline_of(l, &t->entry, qv__due_by_main_clock(l, &was->entry)));
}

qv_status qv__put_timer_back(event_loop *l, timer *t, const timer_setting *was) {
    if (log_timer(l->world, t)) return QV_NO_MEMORY;
    qv__timer_changed(l, t);
    qv__hold(l, &t->entry, HELD_BY_PAUSE, was->is_paused);
    unset(l, t);
    t->entry.order = was->order;
    if (qv__tween_of(t) && was->period != qv__period_of(t)) l->tween_ops->restart(t, was->period);
    if (!qv__tween_of(t)) t->every = was->period;
    qv__set_delay(l, &t->entry, was->left);
    return QV_OK;
}

bool qv_timer_alive(qv_world *w, qv_timer handle) { return qv__find_timer(w, handle) != NULL; }

bool qv_timer_paused(qv_world *w, qv_timer handle) {
    const timer *t = qv__find_timer(w, handle);
    return t && t->entry.holds & HELD_BY_PAUSE;
}

bool qv__timer_stands_still(qv_world *w, qv_timer handle) {
    const timer *t = qv__find_timer(w, handle);
    return t && t->entry.holds;
}

qv_time qv_timer_period(qv_world *w, qv_timer handle) {
    const timer *t = qv__find_timer(w, handle);
    return t ? qv__to_seconds(t->every) : 0;
}

nanos qv__time_of_timer(qv_world *w, qv_timer handle) {
    const timer *t = qv__find_timer(w, handle);
    if (t) qv__now(qv__loop_of(w));
    return t ? qv__entry_time(qv__loop_of(w), &t->entry) : 0;
}

qv_time qv_timer_left(qv_world *w, qv_timer handle) {
    const timer *t = qv__find_timer(w, handle);
    if (!t || t->entry.index == ENTRY_UNSET || t->entry.deadline > END_OF_TIME) return QV_NEVER;
    return qv__to_seconds(qv__later(t->entry.deadline - qv__time_of_timer(w, handle), 0));
}
