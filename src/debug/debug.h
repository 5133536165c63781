/* The parts of internal_debug.h that need to know of signals, machines or the loop. */
#ifndef QV_DEBUG_DEBUG_H
#define QV_DEBUG_DEBUG_H

#include "trace/recorder.h"

/* Each gives NULL if there is no memory. */
qv_trace *qv__take_why_of_signal(qv_world *w, qv_signal handle);
qv_trace *qv__take_why_of_machine(qv_world *w, const char *name, qv_entity e);

#endif
