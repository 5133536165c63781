#include "loop/tick.h"

#include "executor/tracer.h"
#include "loop/disabling.h"
#include "loop/timer.h"
#include "world/gate.h"

#define HIGHEST_RATE 1e6

enum { DEFAULT_CATCH_UP = 8 };

static void free_tick(event_loop *l, tick *t) {
    qv__list_remove(&t->link);
    qv__rearm_before_waiting(l);
    qv__remove_entry(l, &t->entry);
    qv__slab_give_back(&l->ticks, &t->item);
}

static void end_tick(event_loop *l, tick *t) {
    t->ended = true;
    qv__untie(&t->tie);
    qv__end_systems(l, t);
    if (!t->running) free_tick(l, t);
}

static void end_with_owner(qv_world *w, tie *t) {
    end_tick(qv__loop_of(w), CONTAINER_OF(t, tick, tie));
}

void qv__close_ticks(event_loop *l) {
    EACH_IN_SLAB(tick, t, &l->ticks) end_tick(l, t);
}

static void run_tick(event_loop *l, tick *t, double dt) {
    t->number++;
    t->running = true;
    qv__run_systems(l, t, dt);
    if (qv__is_traced(l->world) && !t->made.marked) qv__rest(l->world, AFTER_TICK);
    t->running = false;
}

/* Each is worked out from the start, so rounding does not add up. */
static nanos next_deadline(const tick *t) {
    double nth = (double)(t->number + t->dropped + 1);
    nanos span = qv__time_from(nth * NANOS_PER_SECOND / t->rate);
    return qv__time_shift(span, t->started);
}

static void drop_up_to(tick *t, nanos turn_end) {
    uint64_t due = (uint64_t)((double)(turn_end - t->started) * t->rate / NANOS_PER_SECOND);
    if (due > t->number + t->dropped + 1) t->dropped = due - t->number - 1;
    while (next_deadline(t) <= turn_end) t->dropped++;
}

static void fire(event_loop *l, schedule_entry *a) {
    tick *t = CONTAINER_OF(a, tick, entry);
    t->running = true;

    /* A replay may lack a transient tick, such as a server's, so that must change nothing. */
    if (!t->made.marked) qv__move_tweens(l, false);
    run_tick(l, t, 1 / t->rate);
    if (t->ended) {
        free_tick(l, t);
        return;
    }
    if (!l->lossless && l->streak >= (t->catch_up ? t->catch_up : DEFAULT_CATCH_UP)) {
        drop_up_to(t, qv__entry_time_at(a, qv__turn_end(l)));
    } else if (t->catch_up && l->streak >= t->catch_up &&
               next_deadline(t) <= qv__entry_time_at(a, qv__turn_end(l))) {
        qv__cut_turn(l);
    }
    qv__set_deadline(l, a, next_deadline(t));
}

void qv__tick_resume(event_loop *l, tick *t, nanos age, uint64_t number, uint64_t dropped) {
    t->number = number;
    t->dropped = dropped;
    qv__resume_systems(t);
    qv__rearm_before_waiting(l);
    qv__unset(l, &t->entry);
    t->entry.order = qv__tick(l->world);
    t->started = qv__entry_time(l, &t->entry) - age;

    /* One that is running sets its own deadline afterwards. */
    if (t->rate > 0 && !t->running) qv__set_deadline(l, &t->entry, next_deadline(t));
}

void qv__tick_take_time(qv_world *w, qv_tick handle, qv_tick old) {
    tick *t = qv__find_tick(w, handle);
    const tick *was = qv__find_tick(w, old);
    if (!t || !was) return;
    uint64_t outer = qv__swap_order(w, was->entry.order - 1);
    event_loop *l = qv__loop_of(w);
    qv__tick_resume(l, t, qv__entry_time(l, &was->entry) - was->started, was->number, was->dropped);
    qv__swap_order(w, outer);
}

void qv__run_frame_ticks(event_loop *l) {
    if (qv__list_empty(&l->frame_ticks)) return;
    l->frames++;
    qv__now(l);
    if (UNLIKELY(l->listener)) qv__tell_listener(l, (qv_input){.kind = QV_INPUT_FRAME});
    l->in_frame = l->listener != NULL;
    qv__set_in_input(l->world, true);
    for (list *at = l->frame_ticks.next; at != &l->frame_ticks;) {
        tick *t = CONTAINER_OF(at, tick, link);
        bool is_new = t->last_frame == l->frames;
        if (!is_new && !t->entry.holds) {
            nanos elapsed = qv__later(qv__entry_time(l, &t->entry) - t->last_time, 0);
            t->last_time += elapsed;
            run_tick(l, t, (double)elapsed / NANOS_PER_SECOND);
        }
        at = at->next;
        if (t->ended) free_tick(l, t);
    }
    qv__set_in_input(l->world, false);
    l->in_frame = false;
}

static void run_frame(event_loop *l) {
    qv__run_frame_ticks(l);
    qv__arm_if_stale(l);

    /* A database may have had its look already, and the loop is about to sleep. */
    item_follower *follower = qv__store(l->world)->follower;
    if (follower && follower->needs_turn(follower)) uv_async_send(&l->when_posted);
    if (qv__is_closing(l->world) && l->driver == DRIVEN_BY_RUN) uv_stop(l->uv);
    if (l->driver == DRIVEN_BY_HOST && qv__list_empty(&l->frame_ticks))
        uv_prepare_stop(&l->each_turn);
}

static void on_each_turn(uv_prepare_t *handle) {
    event_loop *l = handle->data;
    if (l->driver != DRIVEN_BY_STEP) qv__while_pinned(l, run_frame);
}

void qv__start_frames(event_loop *l) { uv_prepare_start(&l->each_turn, on_each_turn); }

static tick *new_tick(event_loop *l, const qv_tick_desc *desc, loop_clock *c) {
    tick *t = qv__slab_take(&l->ticks, &l->allocator);
    if (!t) return NULL;
    *t = (tick){
        .item = t->item,
        .made = qv__provenance(l->world, desc->transient, &desc->owner),
        .site = desc->site,
        .rate = desc->rate,
        .catch_up = desc->catch_up,
        .entry.fire = fire,
        .last_frame = l->frames,
    };
    t->entry.is_late = t->made.is_late;
    qv__list_init(&t->systems);
    qv__list_init(&t->link);
    if (!qv__add_entry(l, &t->entry, c)) {
        qv__slab_give_back(&l->ticks, &t->item);
        return NULL;
    }
    return t;
}

qv_status qv__start_tick(event_loop *l, const qv_tick_desc *desc, uint64_t *id) {
    if (!(desc->rate >= 0 && desc->rate <= HIGHEST_RATE)) {
        return qv__mistake(l->world, "qv_tick_start: .rate is %g, and not from 0 to a million",
                           desc->rate);
    }
    loop_clock *c = qv__find_clock(l, desc->clock);
    if (!c) return QV_STALE;
    tick *t = new_tick(l, desc, c);
    if (!t) return QV_NO_MEMORY;
    qv_status status = qv__tie(l->world, &t->tie, end_with_owner, &desc->owner);
    if (!status) status = qv__log_new(l->world, &t->tie);
    if (status) {
        end_tick(l, t);
        return status;
    }
    qv__set_subject(l, &t->entry, QV_NONE, &desc->owner);
    t->started = qv__delay_start(l, &t->entry, NANOS_NEVER);
    t->last_time = qv__entry_time(l, &t->entry);
    if (t->rate > 0) {
        qv__set_deadline(l, &t->entry, next_deadline(t));
    } else {
        qv__list_insert_before(&l->frame_ticks, &t->link);
        qv__start_frames(l);
    }
    *id = qv__slab_id(&t->item);
    qv__item_changed(qv__store(l->world), ITEM_NEW_TICK, t, 0);
    return QV_OK;
}

qv_status qv_tick_cancel(qv_world *w, qv_tick handle) {
    tick *t = qv__find_tick(w, handle);
    if (!t) return QV_STALE;
    if (qv__admit_rule_change(w, t->made, "qv_tick_cancel")) return QV_MISUSE;
    qv_status status = qv__begin_ending(w);
    if (!status) status = qv__end_tie(w, &t->tie);
    return qv__end(w, status);
}

uint64_t qv_tick_dropped(qv_world *w, qv_tick handle) {
    const tick *t = qv__find_tick(w, handle);
    return t ? t->dropped : 0;
}

double qv__tick_speed(const qv_world *w, qv_tick handle) {
    const tick *t = qv__find_tick(w, handle);
    return t ? qv__entry_speed(qv__loop_of(w), &t->entry) : 0;
}
