#include "loop/inlet.h"

qv_time qv__inlet_time(event_loop *l, inlet source) {
    qv_time time = qv__clock_read(&l->clock);
    return time > l->now ? time : l->now;
}

void qv__inlet_event(event_loop *l, inlet source, const parcel *p) {
    qv__enter(l->world);
    qv__parcel_send(l->world, p, source == INLET_POST ? "a posted" : "the result");
    qv__loop_end_tree(l);
}
