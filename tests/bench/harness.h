/* A side is a program, `bench-SIDE JOB SIZE ROUNDS`, that runs one job and prints one JSON object:
 * "operations", "calls" and "checksum", which must agree between sides, and what the timed part
 * took in all, as "cpu_ns", "thread_ns" (of the calling thread alone), "wall_ns" and "bytes". */
#ifndef QV_BENCH_HARNESS_H
#define QV_BENCH_HARNESS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void bench_job_fn(uint32_t size, uint32_t rounds);
void bench_register(const char *name, bench_job_fn *run);

/* JOB(event_1, "event-1") { ...set up...; bench_start(); ...work...; bench_stop(operations); } */
#define JOB(function, name)                                                                        \
    static bench_job_fn function;                                                                  \
    __attribute__((constructor)) static void register_##function(void) {                           \
        bench_register(name, function);                                                            \
    }                                                                                              \
    static void function(uint32_t size, uint32_t rounds)

/* Under `valgrind --tool=callgrind --collect-atstart=no`, only what is between these is counted. */
void bench_start(void);
void bench_stop(uint64_t operations);

/* The bytes that the allocator has handed out. */
int64_t bench_heap(void);

/* Zeroed, and freed when the job returns. */
void *bench_array(uint64_t count, uint64_t item_size);

extern uint64_t bench_calls, bench_checksum;

/* Each callback tallies what it was handed, and each job what it left behind. */
static inline void bench_tally(uint64_t value) {
    bench_calls++;
    bench_checksum += value;
}

/* The same sequence on every side, from a `*state` that starts at 0. */
static inline uint32_t bench_random(uint32_t *state, uint32_t bound) {
    *state = *state * 1664525U + 1013904223U;
    return (uint32_t)((uint64_t)*state * bound >> 32);
}

#ifdef __cplusplus
}
#endif

#endif
