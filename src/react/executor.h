/* Running a tree to its end. */
#ifndef QV_REACT_EXECUTOR_H
#define QV_REACT_EXECUTOR_H

#include "react/agenda.h"
#include "react/call.h"

void qv__see_to_loose_ends(qv_world *w);

/* After an observer, a step, a tier's work or a batch: its edits end, its waiting writes go out of
 * sight, and what is queued next goes on top of what it queued. */
static inline void qv__end_callback(qv_world *w) {
    bool observer_ends = w->running && w->running->flags & (OBSERVER_ONCE | OBSERVER_ENDED);
    if (UNLIKELY(w->edits || w->waiting || w->batches || observer_ends)) qv__see_to_loose_ends(w);
    w->running = NULL;
    w->floor = NULL;
    w->origin = w->inherited_origin;
    w->stirred = false;
}

#endif
