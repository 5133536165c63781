#include "session.h"

#include <limits.h>
#include <poll.h>
#include <quiver/quiver.h>
#include <signal.h>
#include <stdio.h>

#include "command.h"
#include "internal_storage.h"
#include "internal_testing.h"

static void on_error(qv_world *w, qv_status status, const char *message, void *user) {
    session *s = user;
    s->has_diverged |= status == QV_DIVERGED;
    s->errors += status != QV_INVALID; /* which only says that a load left data out */
    fflush(stdout);
    fprintf(stderr, "quiver: %s\n", message);
}

bool session_report(session *s, const qv_fault *fault) {
    qv_report(s->world, QV_SYSTEM, fault->text);
    return false;
}

bool session_open(session *s) {
    s->world = qv_world_create(&(qv_world_desc){.on_error = on_error, .user = s});
    if (!s->world) fputs("quiver: out of memory\n", stderr);
    return s->world && qv_loop_open(s->world, .manual_clock = s->options.manual_clock) == QV_OK;
}

void session_end(session *s) {
    s->over = true;
    qv_loop_stop(s->world);
}

/* The pipe that broke may be one of the inspector's sockets. */
static void on_signal(uv_signal_t *watcher, int number) {
    if (number != SIGPIPE || ferror(stdout) || ferror(stderr)) session_end(watcher->data);
}

static void on_deadline(uv_timer_t *timer) { session_end(timer->data); }

/* A second interrupt or request to terminate ends the process at once. A terminal that closes may
 * hang up twice, and each write to a closed pipe raises its signal, so those go on being caught. */
static void end_on_signal(session *s, uv_signal_t *watcher, int number) {
    if (uv_signal_init(qv_loop_uv(s->world), watcher) != 0) return;
    watcher->data = s;
    bool is_insistent = number == SIGINT || number == SIGTERM;
    (is_insistent ? uv_signal_start_oneshot : uv_signal_start)(watcher, on_signal, number);
    uv_unref((uv_handle_t *)watcher);
}

void session_outlast_terminal(session *s) {
    struct sigaction was;
    bool is_under_nohup = sigaction(SIGHUP, NULL, &was) == 0 && was.sa_handler == SIG_IGN;
    if (!is_under_nohup) end_on_signal(s, &s->hang_up, SIGHUP);
    end_on_signal(s, &s->broken_pipe, SIGPIPE);
}

static void run_in_real_time(session *s) {
    if (s->options.span != NANOS_NEVER) {
        uv_timer_init(qv_loop_uv(s->world), &s->deadline);
        s->deadline.data = s;
        uv_update_time(s->deadline.loop);

        /* A little late, so that what is due at that very time runs. */
        uv_timer_start(&s->deadline, on_deadline, (uint64_t)qv__to_whole_ms(s->options.span) + 2,
                       0);
        uv_unref((uv_handle_t *)&s->deadline);
    }
    qv_loop_run(s->world);
}

/* With nothing due, it waits in real time for input or a save. Gives false if there is none. */
static bool wait_for_input(qv_world *w, nanos left) {
    if (!uv_loop_alive(qv_loop_uv(w))) return false;
    int timeout = left / NANOS_PER_MS >= INT_MAX ? -1 : (int)qv__to_whole_ms(left);
    return poll(&(struct pollfd){.fd = qv_loop_fd(w), .events = POLLIN}, 1, timeout) != 0;
}

/* The clock does not jump meanwhile, or the answer would come ages later in the game. */
static bool awaits_a_thread(const session *s) {
    const world_storage *storage = qv__storage_of(s->world);
    return qv__script_has_work(s->script) || (storage && storage->is_awaited(storage));
}

static void run_on_manual_clock(session *s) {
    qv_world *w = s->world;
    nanos left = s->options.span;
    for (int instant_turns = 0; !s->over;) {
        qv_time timeout;
        qv_loop_step(w, &timeout);
        nanos wait = awaits_a_thread(s) ? NANOS_NEVER : qv__to_nanos(timeout);
        if (s->over || (wait == NANOS_NEVER && !wait_for_input(w, left))) return;
        if (wait == NANOS_NEVER) continue;
        instant_turns = wait == 0 && !s->input.is_reading_file ? instant_turns + 1 : 0;
        if (instant_turns > MOST_INSTANT_TURNS) wait = NANOS_PER_MS;
        if (wait > left) {
            qv_clock_advance(w, qv__to_seconds(left));
            qv_loop_step(w, NULL);
            return;
        }
        qv_clock_advance(w, qv__to_seconds(wait));
        if (left != NANOS_NEVER) left -= wait;
    }
}

void session_run(session *s) {
    if (s->over) return;
    s->is_running = true;
    end_on_signal(s, &s->interrupt, SIGINT);
    end_on_signal(s, &s->terminate, SIGTERM);
    (s->options.manual_clock ? run_on_manual_clock : run_in_real_time)(s);
}
