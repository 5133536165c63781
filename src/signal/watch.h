/* Observers of a signal. They watch an entity that stands for it. */
#ifndef QV_SIGNAL_WATCH_H
#define QV_SIGNAL_WATCH_H

#include "signal/graph.h"

/* As qv__cell_replace, for a watched signal: it also queues the notice. */
qv_status qv__replace_and_announce(qv_world *w, node *n, const void *value);

#endif
