/* Recording what a run reads, and marking those who read what has changed. */
#ifndef QV_SIGNAL_EDGE_H
#define QV_SIGNAL_EDGE_H

#include "signal/graph.h"
#include "signal/probe.h"

void qv__add_edge(qv_world *w, node *source);

/* Drops this edge and those after it. */
void qv__drop_edges(qv_world *w, edge **from);

/* Its readers will find that a source has changed. */
void qv__orphan_readers(graph *g, node *source);

void qv__edges_free(qv_world *w);

void qv__mark_readers(qv_world *w, node *changed);

/* For a reader that has given up with stale sources: the next change passes through them again. */
void qv__rearm(node *reader);

void qv__restart_serials(graph *g);

static inline void qv__track(qv_world *w, node *source) {
    frame *r = qv__graph(w)->frame;
    if (source->read_in == r->serial) return;
    source->read_in = r->serial;
    edge *e = *r->cursor;
    if (UNLIKELY(!e || e->source != source)) {
        qv__add_edge(w, source);
        return;
    }
    e->seen = source->stamp;
    r->cursor = &e->next;
}

static inline void qv__track_if_following(qv_world *w, node *source) {
    if (w->on_read) qv__track(w, source);
}

/* Runs the node's function, and leaves it with the sources that that read. */
static ALWAYS_INLINE void qv__run_tracked(qv_world *w, graph *g, node *n) {
    frame *outer = g->frame;
    if (UNLIKELY(g->serial > INT32_MAX) && !outer && !g->unwinding) qv__restart_serials(g);
    frame r = {n, &n->sources, ++g->serial, outer ? outer->depth + 1 : 1, qv__probe_read, outer};
    g->frame = &r;
    w->on_read = qv__probe_read;
    n->run(w, n->user);
    w->on_read = NULL;
    g->frame = outer;
    if (UNLIKELY(*r.cursor)) qv__drop_edges(w, r.cursor);
}

#endif
