/* The system's clocks and environment. */
#ifndef QV_BASE_PLATFORM_H
#define QV_BASE_PLATFORM_H

#include <stdlib.h>

#include "base/compiler.h"
#include "base/file.h"

/* Not uv_hrtime, as a program that only observes should not need libuv. */
QV_API uint64_t qv__read_nanoseconds(void);

/* What this thread has used, in nanoseconds. A debugger's pause, or a busy machine, adds nothing.
 */
QV_API uint64_t qv__read_processor_time(void);

/* The cheapest steady clock, in its own units. The system's costs more than a reaction does. */
static inline uint64_t qv__read_ticks(void) {
#ifdef READ_CYCLE_COUNTER
    return READ_CYCLE_COUNTER();
#else
    return qv__read_nanoseconds();
#endif
}

/* As UTF-8, and good until the next call. With glibc, it gives NULL in a set-user-ID program. */
const char *qv__read_environment(const char *name);

#endif
