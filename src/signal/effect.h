/* Effects, and the tier in which they run. */
#ifndef QV_SIGNAL_EFFECT_H
#define QV_SIGNAL_EFFECT_H

#include "react/agenda.h"
#include "react/guard.h"
#include "signal/queue.h"

bool qv__run_next_effect(qv_world *w);

static inline void qv__request_effects(qv_world *w) {
    qv__request_tier(w, TIER_EFFECTS, qv__run_next_effect);
}

static inline bool qv__ran_in_this_tree(const qv_world *w, const node *effect) {
    return effect->read_in == (uint32_t)w->root.notice.tree;
}

static inline void qv__effect_wake(qv_world *w, node *effect) {
    graph *g = qv__graph(w);
    effect->origin = w->origin;
    if (UNLIKELY(qv__ran_in_this_tree(w, effect))) g->waker = qv__culprit(w);
    qv__queue_push(&g->queue, effect);
    qv__request_effects(w);
}

/* The effect that owns what is made just now, or NULL. */
node *qv__owning_effect(const qv_world *w);

qv_status qv__find_effect_ties(qv_world *w, uint64_t id, chain ***ties);

/* Inside a call. On failure the caller runs `.release`. */
qv_status qv__effect_create(qv_world *w, const qv_effect_desc *desc, unsigned flags, node **out);

/* The guard keeps names for its reports, and a node's may be freed before the tree ends. */
void qv__forget_name(qv_world *w, const char *name);

#endif
