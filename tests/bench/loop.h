/* What both sides of the loop's jobs share. */
#ifndef QV_BENCH_LOOP_H
#define QV_BENCH_LOOP_H

#include "harness.h"

/* Long enough that none fires. */
static inline uint32_t random_delay_ms(uint32_t *seed) {
    return 600000 + bench_random(seed, 600000);
}

/* The order in which timers are cancelled: each index once. */
static inline uint32_t *shuffled_indexes(uint32_t count) {
    uint32_t *order = bench_array(count, sizeof *order);
    uint32_t seed = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t other = bench_random(&seed, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

#endif
