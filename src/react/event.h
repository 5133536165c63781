/* Events: sending them, bubbling, and those that wait until the world has settled. */
#ifndef QV_REACT_EVENT_H
#define QV_REACT_EVENT_H

#include "react/world.h"

void qv__bubbling_step(qv_world *w, task *t);

/* False if the notice is an event that bubbles, and the observer has heard it lower down. */
bool qv__first_hearing(qv_world *w, const task *t, observer *o);

/* qv_broadcast_value, for one that is no encore. */
qv_status qv__broadcast(qv_world *w, const qv_type *type, const void *payload);

#endif
