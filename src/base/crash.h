/* A crash is a fault or an abort that is about to end the process. This lets one function run
 * first. The program's own handlers then run, and its exit status is, as they would have without.
 */
#ifndef QV_BASE_CRASH_H
#define QV_BASE_CRASH_H

#include <stdio.h>

#include "base/memory.h"

/* It runs once at most, in a signal handler or on a thread of its own, and is given up if it faults
 * too. So it may take no lock, and only the memory and the stream below. */
typedef void crash_fn(const char *signal_name);

/* The second puts back each handler that has not been replaced since. Callers take turns. */
void qv__watch_for_crash(crash_fn *run);
void qv__stop_watching_for_crash(void);

/* Its blocks come straight from the system. */
allocator qv__crash_allocator(void);

/* A stream that was set up beforehand, and now writes to this descriptor; or NULL. Flush it, but do
 * not close it. */
FILE *qv__crash_stream(int fd);

#endif
