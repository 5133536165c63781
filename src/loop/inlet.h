/* All that the loop lets into a world from outside passes through these two functions. Given the
 * same answers in the same order, and the same root calls, a world does the same things. */
#ifndef QV_LOOP_INLET_H
#define QV_LOOP_INLET_H

#include "loop/parcel.h"

typedef enum inlet {
    INLET_TURN,    /* a time up to which alarms then ring */
    INLET_READING, /* a time that rings nothing */
    INLET_POST,
    INLET_RESULT,
} inlet;

/* Never earlier than the world's present time. */
qv_time qv__inlet_time(event_loop *l, inlet source);

/* Sends the event as a tree of its own. */
void qv__inlet_event(event_loop *l, inlet source, const parcel *p);

#endif
