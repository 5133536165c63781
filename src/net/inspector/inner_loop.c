#include "net/inspector/inner_loop.h"

#include <poll.h>
#include <stdlib.h>

/* They outlast the inner loop, until the outer one has closed them. */
typedef struct outer_handles {
    uv_poll_t when_ready;
    uv_timer_t when_due;
    int open_count;
    void (*serve)(void *user);
    void *user;
} outer_handles;

static void on_ready(uv_poll_t *handle, int error, int events) {
    const outer_handles *h = handle->data;
    h->serve(h->user);
}

static void on_due(uv_timer_t *handle) {
    const outer_handles *h = handle->data;
    h->serve(h->user);
}

bool qv__join_outer_loop(inner_loop *l, uv_loop_t *outer, void (*serve)(void *user), void *user) {
    outer_handles *h = outer ? malloc(sizeof *h) : NULL;
    if (!h) return false;
    *h = (outer_handles){.open_count = 2, .serve = serve, .user = user};
    if (uv_poll_init(outer, &h->when_ready, uv_backend_fd(&l->uv)) != 0) {
        free(h);
        return false;
    }
    uv_timer_init(outer, &h->when_due);
    h->when_ready.data = h->when_due.data = l->outer = h;
    uv_poll_start(&h->when_ready, UV_READABLE, on_ready);
    uv_run(&l->uv, UV_RUN_NOWAIT); /* only a run makes its descriptor watch anything */
    return true;
}

static void on_closed(uv_handle_t *handle) {
    outer_handles *h = handle->data;
    if (--h->open_count == 0) free(h);
}

void qv__leave_outer_loop(inner_loop *l) {
    if (!l->outer) return;
    uv_close((uv_handle_t *)&l->outer->when_ready, on_closed);
    uv_close((uv_handle_t *)&l->outer->when_due, on_closed);
    l->outer = NULL;
}

/* A request takes several runs, and a busy outer loop may not come round again for a long time. */
void qv__run_inner_work(inner_loop *l) {
    enum { MOST_RUNS = 16 };
    struct pollfd ready = {.fd = uv_backend_fd(&l->uv), .events = POLLIN};
    int runs = 0;
    do uv_run(&l->uv, UV_RUN_NOWAIT);
    while (++runs < MOST_RUNS && uv_loop_alive(&l->uv) &&
           (uv_backend_timeout(&l->uv) == 0 || poll(&ready, 1, 0) > 0));
}

/* A timer that is restarted with no delay would starve the outer loop. */
void qv__await_inner_work(inner_loop *l, bool at_once) {
    if (!l->outer) return;
    int wait = at_once ? 0 : uv_backend_timeout(&l->uv);
    uv_timer_stop(&l->outer->when_due);
    if (wait >= 0) uv_timer_start(&l->outer->when_due, on_due, wait ? (uint64_t)wait : 1, 0);
}

void qv__close_inner_loop(inner_loop *l) {
    qv__leave_outer_loop(l);
    while (uv_loop_close(&l->uv) == UV_EBUSY) uv_run(&l->uv, UV_RUN_NOWAIT);
}
