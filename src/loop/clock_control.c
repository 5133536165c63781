/* The calls that make, read, advance, pause and scale a world's clocks. */
#include "loop/other_clocks.h"
#include "loop/timer.h"
#include "world/gate.h"

qv_time qv_now(qv_world *w) { return qv__to_seconds(qv__exact_now(w)); }

nanos qv__exact_now(qv_world *w) {
    event_loop *l;
    return qv__loop_ensure(w, &l) ? 0 : qv__now(l);
}

nanos qv__time_shown(const qv_world *w) { return qv__loop_of(w) ? qv__loop_of(w)->now : 0; }

nanos qv__lead_shown(const qv_world *w) {
    const event_loop *l = qv__loop_of(w);
    return l ? l->real_now - l->now : 0;
}

static const loop_clock *find(qv_world *w, qv_clock handle) {
    event_loop *l = qv__loop_of(w);
    return l || (handle.id <= REAL_TIME && !qv__loop_ensure(w, &l)) ? qv__find_clock(l, handle)
                                                                    : NULL;
}

nanos qv__time_of_clock(qv_world *w, qv_clock handle, bool read) {
    const loop_clock *c = find(w, handle);
    if (!c) return -1;
    if (read) qv__now(qv__loop_of(w));
    return qv__clock_time_at(c, qv__present(qv__loop_of(w))) + c->offset;
}

qv_time qv_clock_now(qv_world *w, qv_clock handle) {
    return qv__to_seconds(qv__later(qv__time_of_clock(w, handle, true), 0));
}

bool qv_clock_alive(qv_world *w, qv_clock handle) {
    return handle.id <= REAL_TIME || find(w, handle);
}

bool qv_find_clock(qv_world *w, const char *name, qv_clock *clock) {
    const loop_clock *c = name ? find(w, (qv_clock){qv__id_of_clock_name(name)}) : NULL;
    if (c && clock) *clock = (qv_clock){c->id};
    return c != NULL;
}

bool qv_clock_paused(qv_world *w, qv_clock handle) {
    const loop_clock *c = find(w, handle);
    return c &&
           (c->id == MAIN_CLOCK ? qv__loop_of(w)->clock.paused : c->entry.holds & HELD_BY_PAUSE);
}

double qv_clock_scale_of(qv_world *w, qv_clock handle) {
    const loop_clock *c = find(w, handle);
    if (!c) return 0;
    return c->id == MAIN_CLOCK ? qv__loop_of(w)->clock.scale : c->id == REAL_TIME ? 1 : c->scale;
}

static qv_status advance(event_loop *l, qv_time elapsed) {
    if (!l->clock.manual) {
        return qv__mistake(l->world, "qv_clock_advance: the clock is real; call qv_loop_open with "
                                     ".manual_clock first");
    }
    const char *fault = qv__delay_fault(elapsed);
    if (fault) return qv__mistake(l->world, "qv_clock_advance: the time %s", fault);
    if (!qv__log_main_clock(l)) return QV_NO_MEMORY;
    l->clock.manual_source =
        qv__time_add(l->clock.manual_source, qv__round_to_nanos(elapsed, true));
    return QV_OK;
}

static qv_status end_clock_change(qv_world *w, qv_status status) {
    if (!status) qv__arm(qv__loop_of(w));
    return qv__end(w, status);
}

qv_status qv_clock_advance(qv_world *w, qv_time elapsed) {
    event_loop *l;
    qv_status status = qv__loop_begin(w, NULL, &l);
    return end_clock_change(w, status ? status : advance(l, elapsed));
}

qv_clock qv_clock_create_using(qv_world *w, const qv_clock_desc *desc) {
    if (qv__is_missing(w, desc, "qv_clock_create")) return QV_MAIN_CLOCK;
    event_loop *l;
    uint64_t id = 0;
    qv_status status = qv__loop_begin(w, desc->site, &l);
    if (!status) status = qv__create_clock(l, desc, &id);
    return (qv_clock){qv__end_with_handle(w, status, id)};
}

/* Begins a call that changes a clock. */
static qv_status begin_change(qv_world *w, qv_clock handle, const char *call, loop_clock **c) {
    event_loop *l;
    qv_status status = qv__loop_begin(w, NULL, &l);
    if (status) return status;
    *c = qv__find_clock(l, handle);
    if (!*c) return QV_STALE;
    if (*c == &l->real) {
        return qv__mistake(w, "%s: real time cannot be changed; make a clock that follows it",
                           call);
    }
    if (!(*c == &l->main ? qv__log_main_clock(l) : qv__log_scale(w, *c))) return QV_NO_MEMORY;
    return *c == &l->main ? QV_OK : qv__check_mirror(w, "change a clock", NULL);
}

qv_status qv_clock_cancel(qv_world *w, qv_clock handle) {
    loop_clock *c;
    qv_status status = begin_change(w, handle, "qv_clock_cancel", &c);
    if (!status && handle.id == MAIN_CLOCK)
        status = qv__mistake(w, "qv_clock_cancel: the main clock lasts as long as its world");
    if (!status) status = qv__admit(w, QV_INPUT_CLOCK, .call = "cancel", .clock = handle);
    if (!status) status = qv__end_tie(w, &c->tie);
    return end_clock_change(w, status);
}

/* A pause from a timer or a tick cuts the turn short, so that nothing later fires. */
static void pause_main(event_loop *l, bool paused) {
    if (l->firing) l->turn_end = l->now;
    l->turn_start = qv__present(l);
    nanos shown = qv__now(l);
    moment read = qv__clock_read(&l->clock);
    bool time_is_pending = l->clock.manual && !l->firing;
    qv__clock_rebase(&l->clock, (moment){time_is_pending ? read.main : shown, read.real});
    l->clock.paused = paused;
    qv__wake_tweens(l);
}

qv_status qv_clock_set_paused(qv_world *w, qv_clock handle, bool paused) {
    loop_clock *c;
    qv_status status = begin_change(w, handle, "qv_clock_set_paused", &c);
    if (status || paused == qv_clock_paused(w, handle)) return end_clock_change(w, status);
    status = qv__admit(w, .kind = paused ? QV_INPUT_PAUSE : QV_INPUT_RESUME, .clock = handle);
    if (status) return qv__end(w, status);
    if (handle.id == MAIN_CLOCK) {
        pause_main(qv__loop_of(w), paused);
    } else {
        qv__hold(qv__loop_of(w), &c->entry, HELD_BY_PAUSE, paused);
    }
    return end_clock_change(w, QV_OK);
}

/* Input has the main clock's times, so its scale needs no record. */
qv_status qv_clock_set_scale(qv_world *w, qv_clock handle, double scale) {
    loop_clock *c;
    qv_status status = begin_change(w, handle, "qv_clock_set_scale", &c);
    if (!status && !(scale >= 0 && scale <= LARGEST_SCALE))
        status = qv__mistake(w, "qv_clock_scale: %g is not from 0 to a million", scale);
    if (status) return qv__end(w, status);
    event_loop *l = qv__loop_of(w);
    if (c == &l->main) {
        qv__clock_rebase(&l->clock, qv__clock_read(&l->clock));
        l->clock.scale = scale;
        qv__wake_tweens(l);
    } else if (scale != c->scale) {
        status = qv__admit(w, QV_INPUT_CLOCK, .call = "scale", .clock = handle, .scale = scale);
        if (!status) qv__scale_clock(l, c, scale);
    }
    return end_clock_change(w, status);
}

qv_status qv__set_clock_time(qv_world *w, qv_clock handle, qv_time time) {
    if (handle.id <= REAL_TIME || !(time >= 0 && time <= qv__to_seconds(END_OF_TIME)))
        return QV_INVALID;
    loop_clock *c;
    qv_status status = begin_change(w, handle, "qv_image_spawn", &c);
    if (!status)
        status = qv__admit(w, QV_INPUT_CLOCK, .call = "set", .clock = handle, .after = time);
    if (!status) c->offset += qv__to_nanos(time) - qv__time_of_clock(w, handle, true);
    return end_clock_change(w, status);
}

qv_status qv_clock_pause(qv_world *w) { return qv_clock_set_paused(w, QV_MAIN_CLOCK, true); }
qv_status qv_clock_resume(qv_world *w) { return qv_clock_set_paused(w, QV_MAIN_CLOCK, false); }

qv_status qv_clock_scale(qv_world *w, double scale) {
    return qv_clock_set_scale(w, QV_MAIN_CLOCK, scale);
}
