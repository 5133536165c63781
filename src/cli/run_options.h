/* The command line of `quiver run`. */
#ifndef QV_CLI_RUN_OPTIONS_H
#define QV_CLI_RUN_OPTIONS_H

#include "base/time.h"

enum { MOST_DROPS = 64 };

typedef struct run_options {
    const char *drop[MOST_DROPS + 1]; /* NULL ends it */
    const char *file;
    const char *save, *load, *record, *replay, *data;
    bool watch, manual_clock, trusted, inspect;
    int port;
    uint32_t trace_size; /* 0 for the default */
    nanos span;          /* NANOS_NEVER for no limit */
    uint64_t seed, instruction_limit;
    size_t memory_limit;
} run_options;

/* Exits after --help, or after explaining a mistake. */
run_options read_run_options(int argc, char **argv);

#endif
