#include "loop.h"

#include <stdlib.h>
#include <uv.h>

#include "values.h"

static void on_timer(uv_timer_t *timer) { abort(); }

/* Initialising and closing the handles is not timed. */
JOB(timers, "timers") {
    uv_loop_t *loop = uv_default_loop();
    uv_timer_t *handles = bench_array(size, sizeof *handles);
    for (uint32_t i = 0; i < size; i++) uv_timer_init(loop, &handles[i]);
    const uint32_t *order = shuffled_indexes(size);
    uint32_t seed = 0;
    for (uint32_t round = 0; round <= rounds; round++) {
        if (round == 1) bench_start();
        for (uint32_t i = 0; i < size; i++)
            uv_timer_start(&handles[i], on_timer, random_delay_ms(&seed), 0);
        for (uint32_t i = 0; i < size; i++) bench_tally(uv_timer_stop(&handles[order[i]]) == 0);
    }
    bench_stop((uint64_t)size * rounds);
    for (uint32_t i = 0; i < size; i++) uv_close((uv_handle_t *)&handles[i], NULL);
    uv_run(loop, UV_RUN_DEFAULT);
    uv_loop_close(loop);
}

typedef struct Node {
    struct Node *next;
    Hit hit;
} Node;

typedef struct {
    uv_async_t wake;
    uv_mutex_t lock;
    Node *first, **end;
    uint32_t count;
} Queue;

static void send_all(void *user) {
    Queue *q = user;
    for (uint32_t i = 0; i < q->count; i++) {
        Node *node = malloc(sizeof *node);
        if (!node) abort();
        *node = (Node){NULL, {i}};
        uv_mutex_lock(&q->lock);
        *q->end = node;
        q->end = &node->next;
        uv_mutex_unlock(&q->lock);
        uv_async_send(&q->wake);
    }
}

static void drain(uv_async_t *wake) {
    Queue *q = wake->data;
    uv_mutex_lock(&q->lock);
    Node *node = q->first;
    q->first = NULL;
    q->end = &q->first;
    uv_mutex_unlock(&q->lock);
    for (Node *next; node; node = next) {
        next = node->next;
        bench_tally(node->hit.amount ^ bench_calls);
        free(node);
    }
    if (bench_calls == q->count) uv_stop(wake->loop);
}

JOB(post, "post") {
    uv_loop_t *loop = uv_default_loop();
    Queue q = {.wake.data = &q, .end = &q.first, .count = size * rounds};
    uv_mutex_init(&q.lock);
    uv_async_init(loop, &q.wake, drain);
    uv_thread_t thread;
    bench_start();
    if (uv_thread_create(&thread, send_all, &q) != 0) abort();
    uv_run(loop, UV_RUN_DEFAULT);
    uv_thread_join(&thread);
    bench_stop(q.count);
    uv_close((uv_handle_t *)&q.wake, NULL);
    uv_run(loop, UV_RUN_DEFAULT);
    uv_loop_close(loop);
    uv_mutex_destroy(&q.lock);
}
