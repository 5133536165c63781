/* QUIVER_TRACE=FILE. */
#ifndef QV_TRACE_ENVIRONMENT_H
#define QV_TRACE_ENVIRONMENT_H

#include <quiver/base.h>

/* Writes the file, if the world has one that is yet to be written. */
void qv__trace_save_now(qv_world *w);

#endif
