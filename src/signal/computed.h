/* Bringing computeds up to date. */
#ifndef QV_SIGNAL_COMPUTED_H
#define QV_SIGNAL_COMPUTED_H

#include "signal/graph.h"

/* Inside a call, for a stale computed. On failure it stays stale, and keeps its value. */
qv_status qv__refresh(qv_world *w, node *n);

/* Updates an effect's sources, in the order read, until one turns out to have changed. */
bool qv__sources_changed(qv_world *w, node *effect);

/* Reports that the running node has lost a dependency or its result. A computed then fails. */
void qv__run_lacks_memory(qv_world *w);

/* Reports that `n` cannot run inside all the runs that are under way. */
qv_status qv__nested_too_deep(qv_world *w, const node *n);

#endif
