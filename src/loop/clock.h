/* Turns a source of time, real or manual, into the world's time: paused and scaled. */
#ifndef QV_LOOP_CLOCK_H
#define QV_LOOP_CLOCK_H

#include <quiver/loop.h>

/* No clock passes this, after 146 years, so a deadline that saturates is never due. */
#define END_OF_TIME (QV_NEVER / 2)

typedef struct world_clock {
    bool manual, paused;
    double scale;
    qv_time manual_source;
    qv_time source_at_change, time_at_change; /* when the speed last changed */
} world_clock;

void qv__clock_init(world_clock *c, bool manual);
qv_time qv__clock_read(const world_clock *c);

/* Takes the present moment to be `time`. Call it before changing `paused` or `scale`. */
void qv__clock_rebase(world_clock *c, qv_time time);

/* How much of the source must pass before the clock reads `deadline`; or QV_NEVER. */
qv_time qv__clock_wait(const world_clock *c, qv_time deadline);

/* Both take amounts that are not negative, and stop at QV_NEVER. */
static inline qv_time qv__time_add(qv_time a, qv_time b) {
    return b > QV_NEVER - a ? QV_NEVER : a + b;
}

static inline qv_time qv__time_from(double nanoseconds) {
    return nanoseconds >= (double)QV_NEVER ? QV_NEVER : (qv_time)nanoseconds;
}

#endif
