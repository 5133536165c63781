/* Bringing a computed up to date: checking its sources, and running it if one has changed. */
#ifndef QV_SIGNAL_GRAPH_COMPUTED_H
#define QV_SIGNAL_GRAPH_COMPUTED_H

#include "signal/graph/edge.h"
#include "signal/graph/failure.h"

/* Inside a call, for a stale computed. It gives QV_CYCLE if that is under way already, and the
 * reason if its run is abandoned. A failure that it comes to hold is no failure of this call. */
qv_status qv__refresh(qv_world *w, node *n);

/* For a stale source of the running node's next edge; see qv__read_again. */
const void *qv__update_and_read_again(qv_world *w, node *n);

/* Once the runs around a postponed one have been abandoned, does that one. */
void qv__update_postponed(qv_world *w);

/* See `prepared` in the graph. Gives false if the run is abandoned. */
bool qv__prepare_run(qv_world *w, node *n);

/* Gives false, and abandons the computeds under way, past the callback limit. */
bool qv__refuel_computed(qv_world *w, const node *n);

/* Abandoning leaves a node, and all that wait for it, stale. Gives true. */
bool qv__give_up(node *n, const node *top);

/* One of its sources has changed. Gives false if its run is abandoned. */
static ALWAYS_INLINE bool qv__recompute(qv_world *w, graph *g, tracked_run *r, node *n) {
    if (!qv__count_callback_quickly(w) && !qv__refuel_computed(w, n)) return false;
    if (UNLIKELY(n->flags & g->prepared) && !qv__prepare_run(w, n)) return false;
    qv__run_tracked(w, r, n);
    return LIKELY(!g->failure) || qv__keep_failure(w, n);
}

/* Walks up to the stale sources and settles them on the way back. Gives whether `top` must run.
 * A source that is busy is a cycle, which the run will find. */
static ALWAYS_INLINE bool qv__check_sources(qv_world *w, graph *g, tracked_run *r, node *top) {
    enum { UNREADABLE = NODE_BUSY | NODE_HIDDEN, UNUSUAL = UNREADABLE | NODE_DIRTY | NODE_PARKED };
    qv__unpark(top);
    node *n = top;
    edge *e = n->sources;
    for (;;) {
        bool dirty = n->flags & NODE_DIRTY;

        /* Chains are common, and this is the next loop with less to look at. */
        while (!dirty && e && (e->source->flags & (NODE_STALE | UNUSUAL)) == NODE_STALE) {
            n = e->source;
            n->flags |= NODE_BUSY | NODE_NOTIFIED;
            n->via = e;
            e = n->sources;
        }
        while (e && !dirty) {
            node *source = e->source;
            unsigned flags = source->flags;
            if ((flags & (NODE_STALE | UNREADABLE)) == NODE_STALE) {
                source->flags = flags | NODE_BUSY | NODE_NOTIFIED;
                qv__unpark(source);
                source->via = e;
                n = source;
                e = n->sources;
                dirty = flags & NODE_DIRTY;
            } else {
                dirty = e->seen != source->stamp || flags & UNREADABLE;
                e = e->next;
            }
        }

        /* Back down, for as long as each change makes the next reader run. */
        do {
            if (n == top) return dirty;
            if (dirty && UNLIKELY(!qv__recompute(w, g, r, n))) return qv__give_up(n, top);
            n->flags &= ~(unsigned)(NODE_BUSY | NODE_OUT_OF_DATE);
            e = n->via;
            dirty = e->seen != n->stamp;
            n = e->reader;
        } while (LIKELY(dirty));
        e = e->next;
    }
}

#endif
