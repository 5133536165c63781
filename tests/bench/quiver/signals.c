#include <quiver/quiver.h>

#include "harness.h"

enum { DEPTH = 50, BREADTH = 50, SIDES = 5 };

static void add_one(qv_world *w, void *source) {
    qv_set_result(w, int, qv_signal_get(w, *(qv_signal *)source, int) + 1);
}

static void add_up(qv_world *w, void *sides) {
    int sum = 0;
    for (int i = 0; i < SIDES; i++) sum += qv_signal_get(w, ((qv_signal *)sides)[i], int);
    qv_set_result(w, int, sum);
}

static void tally(qv_world *w, void *source) {
    bench_tally((uint64_t)qv_signal_get(w, *(qv_signal *)source, int));
}

static qv_signal successor(qv_world *w, qv_signal *source) {
    return qv_computed_create(w, int, .run = add_one, .user = source);
}

/* The first round is not timed, since the peer's compiler needs it. */
static void time_writes(qv_world *w, qv_signal head, uint32_t size, uint32_t rounds) {
    for (uint32_t round = 0; round <= rounds; round++) {
        if (round == 1) bench_start();
        for (uint32_t i = 1; i <= size; i++) qv_signal_set(w, head, int, (int)i);
    }
    bench_stop((uint64_t)size * rounds);
    qv_world_destroy(w);
}

JOB(signal_deep, "signal-deep") {
    qv_world *w = qv_world_create(NULL);
    qv_signal chain[DEPTH + 1] = {qv_signal_create(w, qv_value_of(int))};
    for (int i = 0; i < DEPTH; i++) chain[i + 1] = successor(w, &chain[i]);
    qv_effect_create(w, .run = tally, .user = &chain[DEPTH]);
    time_writes(w, chain[0], size, rounds);
}

JOB(signal_broad, "signal-broad") {
    qv_world *w = qv_world_create(NULL);
    qv_signal head = qv_signal_create(w, qv_value_of(int));
    qv_signal first[BREADTH], second[BREADTH];
    for (int i = 0; i < BREADTH; i++) {
        first[i] = successor(w, &head);
        second[i] = successor(w, &first[i]);
        qv_effect_create(w, .run = tally, .user = &second[i]);
    }
    time_writes(w, head, size, rounds);
}

JOB(signal_diamond, "signal-diamond") {
    qv_world *w = qv_world_create(NULL);
    qv_signal head = qv_signal_create(w, qv_value_of(int));
    qv_signal sides[SIDES];
    for (int i = 0; i < SIDES; i++) sides[i] = successor(w, &head);
    qv_signal sum = qv_computed_create(w, int, .run = add_up, .user = sides);
    qv_effect_create(w, .run = tally, .user = &sum);
    time_writes(w, head, size, rounds);
}

/* Per node, edges included, of chains of a signal, a computed and an effect. */
JOB(signal_memory, "signal-memory") {
    qv_world *w = qv_world_create(NULL);
    qv_signal *heads = bench_array(size, sizeof *heads);
    qv_signal *middles = bench_array(size, sizeof *middles);
    bench_start();
    for (uint32_t i = 0; i < size; i++) {
        heads[i] = qv_signal_create(w, qv_value_of(int, (int)i));
        middles[i] = successor(w, &heads[i]);
        qv_effect_create(w, .run = tally, .user = &middles[i]);
    }
    bench_stop(3 * (uint64_t)size);
    qv_world_destroy(w);
}
