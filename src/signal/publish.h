/* Telling a list's watchers what has changed. */
#ifndef QV_SIGNAL_PUBLISH_H
#define QV_SIGNAL_PUBLISH_H

#include <quiver/signal.h>

/* The effect that serves a row_list. */
qv_tracked_fn qv__publish;

#endif
