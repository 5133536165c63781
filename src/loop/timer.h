#ifndef QV_LOOP_TIMER_H
#define QV_LOOP_TIMER_H

#include <quiver/timer.h>

#include "loop/parcel.h"

/* What cancelling touches comes first. */
typedef struct timer {
    slab_item item;
    bool running, ended; /* one that ends during its run is freed afterwards */
    qv_release_fn *release;
    void *user;
    tie tie;
    parcel parcel; /* a pending delayed event, if it has a type */
    alarm_entry alarm;
    qv_time every;
    qv_timer_fn *run;
    const char *site;
} timer;

void qv__close_timers(event_loop *l);

#endif
