/* An edge records that a run read a source. These keep the edges, and mark readers stale along
 * them.
 *
 * An edge that leads from a signal or the store to a reader that is marked already is *parked*, out
 * of the way of later writes, until that reader is next checked. */
#ifndef QV_SIGNAL_GRAPH_EDGE_H
#define QV_SIGNAL_GRAPH_EDGE_H

#include "signal/graph/graph.h"

void qv__track_and_relink(qv_world *w, node *source);

/* From now on no read is expected, and each source counts as not yet read. */
void qv__read_in_any_order(qv_world *w);

/* Where the edge of the next source that the run has not yet read will be. */
edge **qv__next_read(qv_world *w);

/* Takes it from its source, which is freed if it stood for something in the store. */
void qv__unlink_edge(qv_world *w, edge *e);

void qv__unpark_edges(node *reader);

static ALWAYS_INLINE void qv__unpark(node *reader) {
    if (UNLIKELY(reader->flags & NODE_PARKED)) qv__unpark_edges(reader);
}

/* Drops the edges that the run did not read. */
void qv__drop_unread(qv_world *w);

/* Drops this edge and those after it. */
void qv__drop_edges(qv_world *w, edge **from);

/* Its readers will find that a source has changed. */
void qv__detach_edge(graph *g, edge *e);
void qv__detach_readers(graph *g, node *source);

void qv__edges_free(qv_world *w);

void qv__mark_readers(qv_world *w, node *changed);

/* Whether its last run read the source, directly or through computeds. None may be running. */
bool qv__depends_on(qv_world *w, const node *reader, const node *source);

/* For a reader that has given up with stale sources: the next change passes through them again. */
void qv__rearm(node *reader);

/* For the source of the next edge. Gives its value, if that is a plain number. */
static ALWAYS_INLINE const void *qv__read_again(tracked_run *r, node *n) {
    edge *e = r->next;
    e->seen = n->stamp;
    r->next = e->next;
    return &n->stamp;
}

static inline void qv__track(qv_world *w, node *source) {
    tracked_run *r = qv__current_run(w);
    if (LIKELY(r->next && r->next->source == source)) {
        qv__read_again(r, source);
    } else {
        qv__track_and_relink(w, source);
    }
}

static inline void qv__track_if_following(qv_world *w, node *source) {
    if (qv__follows_reads(w)) qv__track(w, source);
}

static ALWAYS_INLINE void qv__begin_run(qv_world *w, tracked_run *r, node *reader) {
    tracked_run *outer = qv__current_run(w);
    r->reader = reader;
    r->depth = outer ? outer->depth + 1 : 1;
    r->on_read = qv__on_store_read;
    r->outer = outer;
    qv__set_current_run(w, r);
}

/* Runs the node's function, and leaves it with the sources that that read. */
static ALWAYS_INLINE void qv__run_tracked(qv_world *w, tracked_run *r, node *n) {
    r->reader = n;
    r->next = n->sources;
    qv__follow_reads(w, qv__on_store_read);
    n->run(w, n->user);
    if (UNLIKELY(r->next)) qv__drop_unread(w);
}

static ALWAYS_INLINE void qv__end_run(qv_world *w, const tracked_run *r) {
    qv__set_current_run(w, r->outer);
    qv__follow_reads(w, NULL);
}

#endif
