/* The world's clock turns a source of time, real or manual, into two times: that of the main clock,
 * which can be paused and scaled, and real time, which cannot. A moment has both. */
#ifndef QV_LOOP_CLOCK_H
#define QV_LOOP_CLOCK_H

#include "base/time.h"

/* No clock passes this, after 146 years, so a deadline that saturates is never due. */
#define END_OF_TIME (NANOS_NEVER / 2)

typedef struct moment {
    nanos main, real;
} moment;

typedef struct world_clock {
    bool manual, paused;
    double scale;
    bool is_stopped; /* by a debugger, so that it reads as a manual one does */
    nanos manual_source;
    nanos source_at_change; /* when the speed last changed */
    moment at_change;
} world_clock;

moment qv__clock_read(const world_clock *c);

/* Takes the present moment to be `time`. Call it before changing `paused` or `scale`. */
void qv__clock_rebase(world_clock *c, moment time);

/* Between true and false no time passes, of either kind. */
void qv__clock_stop(world_clock *c, bool is_stopped);

/* How much of the source must pass before either time reaches its deadline; or NANOS_NEVER. */
nanos qv__clock_wait(const world_clock *c, moment deadline);

static inline nanos qv__later(nanos a, nanos b) { return a > b ? a : b; }

/* Both take amounts that are not negative, and stop at NANOS_NEVER. */
static inline nanos qv__time_add(nanos a, nanos b) {
    return b > NANOS_NEVER - a ? NANOS_NEVER : a + b;
}

/* The same for a span of either sign. It stops at 0, and NANOS_NEVER stays so. */
static inline nanos qv__time_shift(nanos time, nanos span) {
    if (span >= 0 || time == NANOS_NEVER) return span >= 0 ? qv__time_add(time, span) : time;
    return qv__later(time + span, 0);
}

static inline nanos qv__time_from(double nanoseconds) {
    return nanoseconds >= (double)NANOS_NEVER ? NANOS_NEVER : (nanos)nanoseconds;
}

#endif
