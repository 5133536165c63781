/* Listening to what enters a world from outside, and holding it back. */
#include "loop/timer.h"
#include "loop/work.h"
#include "world/gate.h"

static qv_status tell_listener(qv_world *w, const qv_input *in) {
    event_loop *l = qv__loop_of(w);
    qv__now(l);
    return qv__tell_listener(l, *in);
}

static void listen_with(event_loop *l, qv_input_fn *listen, void *user) {
    l->listener = listen;
    l->listener_user = user;
    l->waiting_listener = NULL;
    qv__set_gate(l->world, listen ? tell_listener : NULL);
}

qv_status qv_input_hold(qv_world *w) {
    event_loop *l;
    qv_status status = qv__loop_ensure(w, &l);
    if (status) return status;
    if (l->now > 0) qv__now(l);
    listen_with(l, NULL, NULL);
    l->held = true;
    return QV_OK;
}

qv_status qv_input_resume(qv_world *w, qv_input_fn *listen, void *user) {
    event_loop *l;
    qv_status status = qv__loop_ensure(w, &l);
    if (status) return status;
    if (l->feeds_batch) {
        l->feeds_batch = false;
        l->drop_fed_trials(w);
        if (qv_batch_end(w) == QV_CLOSED) return QV_CLOSED;
    }
    listen_with(l, listen, user);
    if (!l->held || qv__is_closing(w)) return QV_OK;
    l->held = false;
    moment ahead = l->clock.manual ? qv__clock_read(&l->clock) : (moment){0};
    qv__clock_rebase(&l->clock,
                     (moment){qv__later(ahead.main, l->now), qv__later(ahead.real, l->real_now)});
    qv__wake_tweens(l);
    qv__arm(l);
    qv__release_held_jobs(l);
    return QV_OK;
}

bool qv__is_replaying(const qv_world *w) {
    const event_loop *l = qv__loop_of(w);
    const input_keeper *journal = qv__input_keeper(w);
    return (journal && journal->has_replay) || (l && l->held && l->driver == DRIVEN_BY_STEP);
}

void qv__input_renumber(qv_world *w) {
    event_loop *l = qv__loop_of(w);
    if (l) l->jobs_uncounted = l->jobs_started;
}
