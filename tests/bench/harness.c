#include "harness.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#if __has_include(<valgrind/callgrind.h>)
#include <valgrind/callgrind.h>
#else
#define CALLGRIND_TOGGLE_COLLECT
#endif

enum { MOST_JOBS = 256, MOST_ARRAYS = 16 };

uint64_t bench_calls, bench_checksum;

static struct {
    const char *name;
    bench_job_fn *run;
} jobs[MOST_JOBS];
static size_t job_count;

static void *arrays[MOST_ARRAYS];
static size_t array_count;

static int64_t cpu_ns, thread_ns, wall_ns, bytes;
static uint64_t operations_done;

void bench_register(const char *name, bench_job_fn *run) {
    if (job_count == MOST_JOBS) abort();
    jobs[job_count].name = name;
    jobs[job_count++].run = run;
}

void *bench_array(uint64_t count, uint64_t item_size) {
    void *array = calloc(count, item_size);
    if (!array || array_count == MOST_ARRAYS) abort();
    return arrays[array_count++] = array;
}

static int64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Includes malloc's own overhead. Only glibc tells; elsewhere the figure is left out. */
int64_t bench_heap(void) {
#ifdef __GLIBC__
    struct mallinfo2 heap = mallinfo2();
    return (int64_t)(heap.uordblks + heap.hblkhd);
#else
    return 0;
#endif
}

void bench_start(void) {
    bytes -= bench_heap();
    wall_ns -= read_clock(CLOCK_MONOTONIC);
    thread_ns -= read_clock(CLOCK_THREAD_CPUTIME_ID);
    cpu_ns -= read_clock(CLOCK_PROCESS_CPUTIME_ID);
    CALLGRIND_TOGGLE_COLLECT;
}

void bench_stop(uint64_t operations) {
    CALLGRIND_TOGGLE_COLLECT;
    cpu_ns += read_clock(CLOCK_PROCESS_CPUTIME_ID);
    thread_ns += read_clock(CLOCK_THREAD_CPUTIME_ID);
    wall_ns += read_clock(CLOCK_MONOTONIC);
    bytes += bench_heap();
    operations_done += operations;
}

/* 0 if the text is not a count. */
static uint32_t parse_count(const char *text) {
    char *end;
    unsigned long long count = strtoull(text, &end, 10);
    return *end || count > UINT32_MAX ? 0 : (uint32_t)count;
}

static int run_job(bench_job_fn *run, uint32_t size, uint32_t rounds) {
    run(size, rounds);
    while (array_count > 0) free(arrays[--array_count]);
    printf("{\"operations\": %" PRIu64 ", \"calls\": %" PRIu64 ", \"checksum\": %" PRIu64
           ", \"cpu_ns\": %" PRId64 ", \"thread_ns\": %" PRId64 ", \"wall_ns\": %" PRId64
           ", \"bytes\": %" PRId64 "}\n",
           operations_done, bench_calls, bench_checksum, cpu_ns, thread_ns, wall_ns, bytes);
    return 0;
}

int main(int argc, char **argv) {
    uint32_t size = argc == 4 ? parse_count(argv[2]) : 0;
    uint32_t rounds = argc == 4 ? parse_count(argv[3]) : 0;
    for (size_t i = 0; size && rounds && i < job_count; i++)
        if (strcmp(jobs[i].name, argv[1]) == 0) return run_job(jobs[i].run, size, rounds);

    fprintf(stderr, "Usage: %s JOB SIZE ROUNDS\nJobs:", argv[0]);
    for (size_t i = 0; i < job_count; i++) fprintf(stderr, " %s", jobs[i].name);
    fputc('\n', stderr);
    return 2;
}
