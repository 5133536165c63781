/* An effect is a node that runs for its side effects, in the last tier of a tree in which one of
 * its sources has changed. */
#ifndef QV_SIGNAL_GRAPH_EFFECT_H
#define QV_SIGNAL_GRAPH_EFFECT_H

#include "executor/limits.h"
#include "executor/task_stack.h"
#include "executor/tracer.h"
#include "signal/graph/edge.h"
#include "signal/graph/effect_queue.h"
#include "signal/graph/logged_graph.h"

bool qv__run_next_effect(qv_world *w);

static inline void qv__request_effects(qv_world *w) {
    qv__request_tier(w, TIER_EFFECTS, qv__run_next_effect);
}

static inline bool qv__ran_in_this_tree(const qv_world *w, const node *effect) {
    return effect->read_in == (uint32_t)qv__tree(w);
}

static inline void qv__note_waker(qv_world *w, graph *g, node *effect) {
    effect->origin = qv__origin(w);
    qv__remember_reason(w, effect);
    if (UNLIKELY(qv__ran_in_this_tree(w, effect))) g->waker = qv__running_callback(w);
}

static inline void qv__effect_enqueue(qv_world *w, graph *g, node *effect) {
    qv__note_waker(w, g, effect);
    qv__queue_push(&g->queue, effect);
}

/* For a reader that is marked already. */
static inline void qv__wake_if_withdrawn(qv_world *w, node *n) {
    if (LIKELY(!(n->flags & NODE_WITHDRAWN)) || !(n->flags & NODE_EFFECT) || qv__is_undoing(w))
        return;
    n->flags &= ~(unsigned)NODE_WITHDRAWN;
    if (qv__is_logging(w)) qv__log_waking(w, n);
    qv__note_waker(w, qv__graph(w), n);
}

static inline void qv__effect_wake(qv_world *w, node *effect) {
    if (qv__is_logging(w)) qv__log_waking(w, effect);
    qv__effect_enqueue(w, qv__graph(w), effect);
    qv__request_effects(w);
}

/* For a change that no edge stands for. */
static inline void qv__invalidate(qv_world *w, node *reader) {
    bool told = reader->flags & NODE_NOTIFIED;
    reader->flags |= NODE_OUT_OF_DATE;
    if (told) {
        qv__wake_if_withdrawn(w, reader);
    } else if (reader->flags & NODE_EFFECT) {
        qv__effect_wake(w, reader);
    } else {
        qv__mark_readers(w, reader);
    }
}

static inline node *qv__find_effect(const qv_world *w, qv_effect handle) {
    const graph *g = qv__graph(w);
    node *n = g ? qv__slab_find(&g->effects, handle.id) : NULL;
    return n && !(n->flags & NODE_GONE) ? n : NULL;
}

/* The effect that owns what is made just now, or NULL. */
node *qv__owning_effect(const qv_world *w);

qv_status qv__find_effect_ties(qv_world *w, uint64_t id, chain ***ties);

/* Inside a call. On failure the caller runs `.release`. */
qv_status qv__effect_create(qv_world *w, const qv_effect_desc *desc, unsigned flags, node **out);

/* Inside a call, makes a built-in effect that ends with the node that it works for. */
qv_status qv__add_helper_effect(qv_world *w, node *served, qv_tracked_fn *run, void *user,
                                const char *name, node **out);

/* The guard keeps names for its reports, and a node's may be freed before the tree ends. */
void qv__forget_name(qv_world *w, const char *name);

#endif
