/* The graph in the change log.
 *
 * Dropping puts back each value with its stamp, and each computed that ran with its edges. Their
 * readers are then marked, as for any write, and find that nothing has changed. An incremental
 * computed is not put back: it is worked out again, and its stamp depends only on its result.
 *
 * A node that is disposed while the log is open is only *hidden*: no handle finds it, and its
 * readers count it as changed. An effect or a derived value that was woken only by what has been
 * dropped is *withdrawn*: it is still queued, but the next change counts as the one that woke it.
 */
#ifndef QV_SIGNAL_GRAPH_LOGGED_GRAPH_H
#define QV_SIGNAL_GRAPH_LOGGED_GRAPH_H

#include "signal/graph/graph.h"

/* logged_runs.c. The first three are for while the log is open. */

/* Before the stamp of a signal or a store source changes. */
bool qv__log_stamp(qv_world *w, const node *n);

/* Before a computed runs. It is left with no edges. */
bool qv__log_run(qv_world *w, node *n);

void qv__log_waking(qv_world *w, node *effect);

attempt_fn qv__on_attempt;

/* Of the innermost block or trial, even while that is being dropped. */
static inline graph_level *qv__graph_level(const qv_world *w) {
    return &qv__graph(w)->levels[qv__store(w)->log.depth];
}

/* logged_nodes.c */

typedef void node_fn(qv_world *w, node *n);

/* The last step of making a node. */
qv_status qv__log_new_node(qv_world *w, node *n);

/* Inside a call, ends it: now, or when the open log is kept. */
qv_status qv__dispose_node(qv_world *w, node *n);

hide_tie_fn qv__hide_tied_node;

/* For a read by a handle that finds nothing. If its node is hidden, it may yet come back. */
void qv__track_if_hidden(qv_world *w, qv_signal handle);

/* These are for what faces outward. The first calls the function now, or when the open log is kept.
 * The second calls it only if that is dropped. It may not run users' code. */
qv_status qv__call_when_kept(qv_world *w, node_fn *call, node *n);
qv_status qv__call_if_dropped(qv_world *w, node_fn *call, node *n);

#endif
