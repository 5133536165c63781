/* A task is an observer that resumes a routine: for an event, or by hand when its timer fires.
 * The observer's handle, owner and release are the task's, and the timer's time is its time. */
#include "machine/task.h"

#include <quiver/task.h>
#include <quiver/timer.h>

#include "executor/call_frame.h"
#include "executor/error_report.h"
#include "machine/routine.h"
#include "observer/listeners.h"
#include "world/owners.h"

#define DEFAULT_FRAME 0.016666667 /* 1/60, rounded up */

typedef struct running_task {
    machine_env env;
    leaf_node *leaves;
    qv_timer timer;
    nanos now;
    observer_tie with_entity;
    qv_time frame;
    bool awaits_frame;
    bool is_held; /* a trial has a notice for it */
} running_task;

static routine_context context_for(running_task *r) {
    qv_world *w = r->env.world;
    if (qv_timer_alive(w, r->timer)) r->now = qv__time_of_timer(w, r->timer);
    return (routine_context){.env = &r->env,
                             .leaves = &r->leaves,
                             .entity = r->env.entity,
                             .now = r->now / NANOS_PER_MICRO,
                             .slack = qv__keeps_old_time(w) ? 0 : qv__micros(r->frame)};
}

static void end_task(qv_world *w, void *user) {
    qv_observer_revoke(w, ((running_task *)user)->env.listener);
}

static void on_timer(qv_world *w, const qv_timer_call *machine_call, void *user) {
    running_task *r = user;
    r->awaits_frame = false;
    if (qv_observer_run(w, r->env.listener, r->env.entity) != QV_OK) end_task(w, r);
}

static bool set_timer(running_task *r, qv_time after) {
    return qv_timer_restart(r->env.world, r->timer, after) == QV_OK;
}

static bool schedule(running_task *r) {
    micros due = qv__routine_due(r->leaves);
    bool has_frame_coming = r->awaits_frame;
    r->awaits_frame = due == 0;
    if (due == 0) return has_frame_coming || set_timer(r, r->frame);
    if (due == NEVER) return set_timer(r, QV_NEVER);
    nanos left = due * NANOS_PER_MICRO - r->now;
    return set_timer(r, left > 0 ? qv__to_seconds(left) : 0);
}

/* Trials */

typedef struct logged_task {
    log_entry entry;
    qv_observer listener;
} logged_task;

static qv_status hear_all(running_task *r,
                          qv_status (*change)(qv_world *, qv_observer, qv_trigger)) {
    qv_trigger on = qv_on_any(QV_EMIT);
    qv_status status = QV_OK;
    if (r->env.entity) {
        status = change(r->env.world, r->env.listener, qv_at(r->env.entity, on));
        on.delivery = QV_BROADCAST_ONLY;
    }
    qv_status last = change(r->env.world, r->env.listener, on);
    return status ? status : last;
}

static void stop_holding(qv_world *w, void *entry) {
    const observer *o = qv__observer_find(w, ((logged_task *)entry)->listener);
    if (!o) return;
    running_task *r = o->listener.user;
    r->is_held = false;
    hear_all(r, qv_observer_drop);
}

/* Nobody knows what the routine will wait for next, so it is kept every event from now on. */
static void hold(qv_world *w, running_task *r, const qv_notice *n) {
    static const log_kind kind = {.keep = stop_holding};
    const observer *o = qv__slab_find(qv__observers(w), r->env.listener.id);
    if (!r->is_held) {
        if (n->kind == QV_EMIT && !qv__routine_awaits(r->leaves, n->type)) return;
        logged_task *logged = LOG_ENTRY(w, logged_task, &kind);
        if (logged) logged->listener = r->env.listener;
        if (!logged || !LOG_BYTES(w, r->is_held)) return;
        r->is_held = true;
        qv__extras_of(o)->hears_waiting = true;
        hear_all(r, qv_observer_add);
    }
    qv__note_held_routine(w);
    qv__postpone_notice(w, CONTAINER_OF(n, task, notice), &o->first);
}

/* Running */

static void resume(qv_world *w, const qv_notice *n, void *user) {
    running_task *r = user;
    bool is_late = CONTAINER_OF(n, task, notice)->flags & TASK_LATE;
    if (!is_late && qv__timer_stands_still(w, r->timer)) {
        if (n->kind != QV_EMIT && !set_timer(r, 0)) end_task(w, r);
        return;
    }
    if (qv__is_logging(w)) {
        hold(w, r, n);
        return;
    }
    routine_context t = context_for(r);
    t.is_last_run = is_late && !qv_observer_alive(w, r->env.listener);
    if (n->kind == QV_EMIT) {
        if (!qv__routine_awaits(r->leaves, n->type)) return;
        t.event = n->type;
        t.payload = n->after ? n->after : n->type;
    }
    qv__routine_resume(&t);
    if (!r->leaves || !schedule(r)) end_task(w, r);
}

bool qv__is_task(const listener *l, qv_entity *entity) {
    if (l->run == resume) *entity = ((const running_task *)l->user)->env.entity;
    return l->run == resume;
}

static void release(qv_world *w, void *user) {
    running_task *r = user;
    routine_context t = context_for(r);
    qv__routine_cancel(&t);
    qv_timer_cancel(w, r->timer);
    qv__untie(&r->with_entity.tie);
    qv__free(qv__allocator(w), r->env.heard);
    qv__free(qv__allocator(w), r);
}

/* The routine comes last, so that a failure never runs its cleanup. */
static qv_status launch(qv_world *w, running_task *r, const qv_task_desc *d) {
    qv_timer_desc timer = {.every = QV_NEVER,
                           .run = on_timer,
                           .target = d->entity,
                           .owner = d->owner,
                           .transient = true,
                           .user = r,
                           .clock = d->clock,
                           .site = d->site};
    r->timer = qv_timer_start_using(w, &timer);
    if (!r->timer.id) return qv_last_status(w);
    r->with_entity.observer = r->env.listener;
    qv_status status =
        d->entity ? qv__tie(w, &r->with_entity.tie, qv__end_tied_observer, &qv_owned_by(d->entity))
                  : QV_OK;
    if (status == QV_OK) status = qv_observer_run(w, r->env.listener, r->env.entity);
    routine_context t = context_for(r);
    return status == QV_OK ? qv__routine_start(&t, &d->body) : status;
}

static qv_status add_task(qv_world *w, const qv_task_desc *d, uint64_t *id) {
    machine_env env = qv__env_in_world(w, "task", NULL);
    env.entity = d->entity;
    const char *fault = qv__delay_fault(d->frame);
    if (fault) return qv__mistake(w, "qv_task_start: .frame %s", fault);
    if (qv__body_check(&env, d->site, &d->body) != QV_OK) return QV_MISUSE;
    running_task *r = qv__alloc(&env.memory, sizeof *r);
    if (!r) return QV_NO_MEMORY;
    *r = (running_task){.env = env, .frame = d->frame > 0 ? d->frame : DEFAULT_FRAME};

    qv_observer_desc watcher = {.run = resume,
                                .user = r,
                                .release = release,
                                .owner = d->owner,
                                .transient = d->transient,
                                .name = d->name,
                                .site = d->site};
    qv_observer made = qv_observe_using(w, &watcher);
    if (!made.id) return qv_last_status(w);
    r->env.listener = made;
    qv__extras_of(qv__observer_find(w, made))->is_routine = true;
    *id = made.id;
    qv_status status = launch(w, r, d);
    if (status != QV_OK) end_task(w, r);
    return status;
}

qv_task qv_task_start_using(qv_world *world, const qv_task_desc *desc) {
    if (qv__is_missing(world, desc, "qv_task_start")) return (qv_task){0};
    uint64_t id = 0;
    qv_status status = qv__begin_at(world, desc->site);
    if (status == QV_OK) status = add_task(world, desc, &id);
    return (qv_task){qv__end_with_handle(world, status, id)};
}

qv_status qv_task_cancel(qv_world *world, qv_task handle) {
    return qv_observer_revoke(world, (qv_observer){handle.id});
}

bool qv_task_alive(qv_world *world, qv_task handle) {
    return qv_observer_alive(world, (qv_observer){handle.id});
}
