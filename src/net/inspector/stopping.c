/* Stopping the world, stepping it and letting it go on. */
#include <signal.h>

#include "internal.h"
#include "net/inspector/inspector.h"
#include "net/server.h"

/* A page that is reloaded is back within the second of these. */
enum { PULSE_MS = 100, LONGEST_UNWATCHED_MS = 3000 };

enum { LONGEST_UNSERVED = 100 * NANOS_PER_MS };

static const int ending_signals[ENDING_SIGNALS] = {SIGINT, SIGTERM, SIGHUP};

static inspector *inspector_of(trace_follower *f) { return CONTAINER_OF(f, inspector, follower); }

static bool is_watched(const inspector *in) {
    for (size_t i = 0; i < MOST_PAGES; i++) {
        if (in->pages[i].is_open) return true;
    }
    return false;
}

void qv__serve_pages(inspector *in) {
    in->is_serving = true;
    qv__run_inner_work(&in->loop);
    in->is_serving = false;
    in->served_at = uv_hrtime();
}

void qv__serve_pages_if_due(inspector *in, bool is_mid_turn) {
    if (in->is_serving || in->is_stopping || uv_hrtime() - in->served_at < LONGEST_UNSERVED) return;
    in->is_mid_turn = is_mid_turn;
    qv__serve_pages(in);
    in->is_mid_turn = false;
    qv__await_inner_work(&in->loop, in->held_edits);
}

/* While it is stopped */

static void on_pulse(uv_timer_t *pulse) {
    inspector *in = pulse->data;
    uint64_t now = uv_now(&in->loop.uv);
    if (is_watched(in) || in->recording.is_open) in->watched_at = now;
    if (now - in->watched_at > LONGEST_UNWATCHED_MS) in->mode = RUNNING;
    if (!in->world) return;
    EACH_IN_LIST(link, qv__endpoints(in->world))
        qv__http_keep_alive(CONTAINER_OF(link, server, in_world)->http);
}

/* The program hears of it too, once its loop goes on. */
static void on_signal(uv_signal_t *watcher, int number) {
    inspector *in = watcher->data;
    in->is_interrupted = true;
    in->mode = RUNNING;
    qv__set_breakpoints(&in->breakpoints, in->world, NULL, NULL);
}

static void watch_signal(inspector *in, int number) {
    for (size_t i = 0; i < ENDING_SIGNALS; i++) {
        if (ending_signals[i] == number) uv_signal_start(&in->signals[i], on_signal, number);
    }
}

/* Watching any other would change what the signal does. */
static void watch_if_program_does(uv_handle_t *handle, void *user) {
    if (handle->type == UV_SIGNAL && uv_is_active(handle))
        watch_signal(user, ((uv_signal_t *)handle)->signum);
}

static void stop(inspector *in, bool is_mid_turn) {
    in->mode = PAUSED;
    in->stops++;
    in->is_stopping = true;
    in->is_mid_turn = is_mid_turn;
    in->recording.is_seeking = false;
    qv__stop_time(in->world, true);
    uv_walk(qv_loop_uv(in->world), watch_if_program_does, in);
    if (in->recording.is_open) watch_signal(in, SIGINT);
    if (in->recording.is_open) watch_signal(in, SIGTERM);
    uv_update_time(&in->loop.uv);
    in->watched_at = uv_now(&in->loop.uv);
    uv_timer_start(&in->while_stopped, on_pulse, 0, PULSE_MS);
    fflush(stdout);

    in->is_serving = true;
    while (in->world && in->mode == PAUSED) uv_run(&in->loop.uv, UV_RUN_ONCE);
    in->is_serving = false;
    in->served_at = uv_hrtime();

    uv_timer_stop(&in->while_stopped);
    for (size_t i = 0; i < ENDING_SIGNALS; i++) uv_signal_stop(&in->signals[i]);
    if (in->world) qv__stop_time(in->world, false);
    in->hit = 0;
    in->is_stopping = in->is_mid_turn = in->has_stepped = false;
    qv__await_inner_work(&in->loop, true);
}

bool qv__stop_if_asked(inspector *in, bool is_mid_turn) {
    bool is_asked = in->hit || in->mode == PAUSING || (in->mode == TO_NEXT_TREE && in->has_stepped);
    if (!is_asked || !in->world || in->is_serving || in->is_stopping) return false;
    stop(in, is_mid_turn);
    return true;
}

/* Following the trace */

static bool sees(trace_follower *self, const sighting *seen) {
    inspector *in = inspector_of(self);
    if (in->is_stopping || in->recording.is_seeking) return false;
    int met = in->hit || !in->breakpoints.count ? -1 : qv__breakpoint_met(&in->breakpoints, seen);
    if (met >= 0 && is_watched(in)) {
        in->hit = seen->id;
        in->hit_index = met;
        in->hit_is_report = seen->kind == SAW_TROUBLE || seen->kind == SAW_ERROR;
        qv__await_inner_work(&in->loop, true); /* in case no tree is running */
        return true;
    }
    if (in->mode != TO_NEXT_TREE || in->is_serving) return false;
    return in->has_stepped = true;
}

static void drops(trace_follower *self, uint64_t first) {
    inspector *in = inspector_of(self);
    if (in->hit >= first && !in->hit_is_report) in->hit = 0;
}

static bool rests(trace_follower *self, bool is_after_tick) {
    inspector *in = inspector_of(self);
    if (is_after_tick && in->mode == TO_NEXT_TICK) in->mode = PAUSING;

    /* A world that is behind runs several ticks in one turn. */
    if (is_after_tick && !in->recording.is_open) qv__serve_pages_if_due(in, true);
    bool is_changed = qv__stop_if_asked(in, true) || !in->world;
    qv__release_inspector(in);
    return is_changed;
}

void qv__init_stopping(inspector *in) {
    in->follower = (trace_follower){.sees = sees, .drops = drops, .rests = rests};
    uv_timer_init(&in->loop.uv, &in->while_stopped);
    in->while_stopped.data = in;
    for (size_t i = 0; i < ENDING_SIGNALS; i++) {
        uv_signal_init(&in->loop.uv, &in->signals[i]);
        in->signals[i].data = in;
    }
}

void qv__close_stopping(inspector *in) {
    uv_close((uv_handle_t *)&in->while_stopped, NULL);
    for (size_t i = 0; i < ENDING_SIGNALS; i++) uv_close((uv_handle_t *)&in->signals[i], NULL);
    qv__set_breakpoints(&in->breakpoints, NULL, NULL, NULL);
}
