/* A failure is what a computed holds in place of a value: a status and a message. It is cached as a
 * value is, and the readers that fail with it share it.
 *
 * A run can also be *abandoned*, for lack of memory, at the callback limit, or because it is nested
 * too deep. That is not cached: the computed stays stale, as do all that were waiting for it. */
#ifndef QV_SIGNAL_GRAPH_FAILURE_H
#define QV_SIGNAL_GRAPH_FAILURE_H

#include "signal/graph/graph.h"

typedef struct failure {
    size_t holders;
    qv_status status;
    uint64_t stamp;       /* a hash, so that failing in the same way again is no change */
    uint64_t reported_in; /* the latest tree to report it */
    char text[];
} failure;

/* What an edge has seen of a source that gave neither a value nor a failure. */
#define NO_STAMP UINT64_C(0x7FF5A3C96E1D84B7)

/* Fails the running computed, unless its run has failed or been abandoned already. */
void qv__fail_computed(qv_world *w, qv_status status, const char *text);

/* After a run that failed. Gives false if it was abandoned. */
bool qv__keep_failure(qv_world *w, node *n);

/* For a computed that has extras and has not failed. The caller's hold on it goes too. */
void qv__hold_failure(node *n, failure *f);

/* Gives a computed its earlier value back. */
void qv__clear_failure(qv_world *w, node *n);

void qv__release_failure(qv_world *w, failure *f);

/* For a failure that no reader has handled. It is reported once in a tree. */
void qv__report_failure(qv_world *w, const node *n);

/* The reader must run again once the source is done, even if that comes out as it was. */
void qv__track_unfinished(qv_world *w, node *n);

/* Ends a read of a computed that has no current value. Unless the flags have QV_GET_TRY, a computed
 * that is reading fails with it, and for any other reader it is reported. */
void qv__read_failure(qv_world *w, node *n, unsigned flags);

/* Names the cycle that a read of a computed that is under way closes. Good until the next call. */
const char *qv__describe_cycle(qv_world *w, const node *n);

/* Reports that the running node has lost a dependency or its result. A computed is abandoned. */
void qv__run_lacks_memory(qv_world *w);

/* Reports that the effect cannot run inside all the runs that are under way. */
qv_status qv__nested_too_deep(qv_world *w, const node *n);

#endif
