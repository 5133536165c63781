/* The answers to why that need to know of signals or machines. */
#ifndef QV_DEBUG_WHY_H
#define QV_DEBUG_WHY_H

#include "trace/recorder.h"

/* Each gives NULL if there is no memory. */
qv_trace *qv__take_why_of_signal(qv_world *w, qv_signal handle);
qv_trace *qv__take_why_of_machine(qv_world *w, const char *name, qv_entity e);

#endif
