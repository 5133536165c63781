/* Bringing computeds up to date. */
#ifndef QV_SIGNAL_COMPUTED_H
#define QV_SIGNAL_COMPUTED_H

#include "signal/graph.h"

/* Inside a call, for a stale computed. On failure it stays stale, and keeps its value. */
qv_status qv__refresh(qv_world *w, node *n);

/* For a stale source of the running node's next edge; see qv__read_again. */
const void *qv__update_and_read_again(qv_world *w, node *n);

/* Reports that the running node has lost a dependency or its result. A computed then fails. */
void qv__run_lacks_memory(qv_world *w);

/* Reports that `n` cannot run inside all the runs that are under way. */
qv_status qv__nested_too_deep(qv_world *w, const node *n);

#endif
