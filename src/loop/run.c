/* Running a loop with qv_loop_run, or one step at a time. */
#include "loop/tick.h"
#include "loop/timer.h"

qv_status qv__start_driving(qv_world *w, loop_driver driver, const char *call) {
    event_loop *l;
    qv_status status = qv__is_closing(w) ? QV_CLOSED : qv__loop_ensure(w, &l);
    if (status) return status;
    if (qv__depth(w) > l->fed_depth || l->driver != DRIVEN_BY_HOST) {
        return qv__mistake(w, "%s: called from a callback or a batch; return to the loop instead",
                           call);
    }
    qv__world_pin(w);
    l->driver = driver;
    l->process = uv_os_getpid();
    l->failure = QV_OK;
    qv__loop_update_liveness(l);
    return QV_OK;
}

qv_status qv__stop_driving(event_loop *l) {
    l->driver = DRIVEN_BY_HOST;
    qv__loop_update_liveness(l);
    return qv__world_unpin(l->world);
}

qv_status qv_loop_run(qv_world *w) {
    qv_status status = qv__start_driving(w, DRIVEN_BY_RUN, "qv_loop_run");
    if (status) return status;
    event_loop *l = qv__loop_of(w);
    qv__start_frames(l);
    uv_run(l->uv, UV_RUN_DEFAULT);
    return qv__stop_driving(l);
}

void qv_loop_stop(qv_world *w) {
    event_loop *l = qv__loop_of(w);
    if (l && l->driver == DRIVEN_BY_RUN) uv_stop(l->uv);
}

qv_status qv_loop_step(qv_world *w, qv_time *timeout) {
    if (timeout) *timeout = QV_NEVER;
    qv_status status = qv__start_driving(w, DRIVEN_BY_STEP, "qv_loop_step");
    if (status) return status;
    event_loop *l = qv__loop_of(w);

    qv__take_turn(l);
    if (!qv__is_closing(w)) uv_run(l->uv, UV_RUN_NOWAIT);
    qv__run_frame_ticks(l);
    qv__arm(l);

    status = qv__stop_driving(l);
    if (status) return status;
    if (timeout) *timeout = qv_loop_timeout(w);
    return l->failure;
}

/* libuv answers 0 for a loop with nothing to do, and also, as is needed, for one whose descriptor
 * does not yet watch everything. */
static nanos libuv_timeout(uv_loop_t *uv) {
    if (!uv_loop_alive(uv)) return NANOS_NEVER;
    uv_update_time(uv);
    int ms = uv_backend_timeout(uv);
    return ms < 0 ? NANOS_NEVER : ms * NANOS_PER_MS;
}

qv_time qv_loop_timeout(qv_world *w) {
    event_loop *l = qv__loop_of(w);
    if (!l || qv__is_closing(w)) return QV_NEVER;
    item_follower *follower = qv__store(w)->follower;
    if (l->deferred || (follower && follower->needs_turn(follower))) return 0;
    qv__arm_if_stale(l);
    nanos ours = qv__clock_wait(&l->clock, qv__next_deadlines(l));
    nanos theirs = libuv_timeout(l->uv);
    return qv__to_seconds(ours < theirs ? ours : theirs);
}
