#include "signal/graph/effect.h"

#include "executor/error_report.h"
#include "internal.h"
#include "signal/graph/computed.h"
#include "world/gate.h"

/* A hook does not count as part of the effect whose write set it off. */
static node *running_effect(const qv_world *w) {
    node *n = qv__current_run(w) && !qv__in_hook(w) ? qv__current_run(w)->reader : NULL;
    return n && n->flags & NODE_EFFECT ? n : NULL;
}

node *qv__owning_effect(const qv_world *w) {
    node *n = running_effect(w);
    return n && !(n->flags & NODE_BUILT_IN) ? n : NULL;
}

/* One that has ended while it runs still takes cleanups, and runs them when it returns. */
qv_status qv__find_effect_ties(qv_world *w, uint64_t id, chain ***ties) {
    node *n = qv__slab_find(&qv__graph(w)->effects, id);
    if (!n || (n->flags & NODE_GONE && !(n->flags & NODE_BUSY))) return QV_STALE;
    if (!qv__node_extras(w, n)) return QV_NO_MEMORY;
    *ties = &n->extras->ties;
    return QV_OK;
}

void qv__forget_name(qv_world *w, const char *name) {
    qv__forget_name_in(&qv__graph(w)->waker.label, name);
    qv__guard_forget_name(w, name);
}

/* An effect's first run in a tree is not counted until there is a second. */
static NOINLINE bool may_repeat(qv_world *w, node *n) {
    uint64_t *runs = qv__tally(w, n, QV_NONE);
    if (!runs) return false;
    if (*runs == 0) *runs = 1;
    n->flags |= NODE_REPEATED;
    message name;
    name.length = 0;
    qv__add_name(&name, qv__node_label(n));
    return qv__may_repeat(w, n, QV_NONE, "runs of effect", name.text, qv__graph(w)->waker);
}

/* Its cleanups are no part of its run. It is still marked, so what they write does not wake it. */
static NOINLINE void clean_up(qv_world *w, tracked_run *r, node *n) {
    qv__set_current_run(w, r->outer);
    qv__end_ties(w, &n->extras->ties);
    qv__set_current_run(w, r);
    qv__unpark(n);
}

static ALWAYS_INLINE void run_effect(qv_world *w, graph *g, tracked_run *r, node *n) {
    callback_run self = {.label = qv__node_label(n)};
    const callback_run *caller = qv__set_running_callback(w, &self);
    trace_span run = qv__trace_begin(w, (trace_event){.kind = TRACED_EFFECT, .label = self.label});
    n->read_in = (uint32_t)qv__tree(w);
    bool is_late = n->made.is_late;
    if (UNLIKELY(is_late)) qv__count_late_runs(w, 1);
    if (n->flags & NODE_EXTRAS && n->extras->ties) clean_up(w, r, n);
    if (LIKELY(!(n->flags & NODE_ENDED))) {
        n->flags = (n->flags & ~(unsigned)(NODE_OUT_OF_DATE | NODE_WITHDRAWN)) | NODE_BUSY;
        qv__run_tracked(w, r, n);
        qv__follow_reads(w, NULL);
        n->flags &= ~(unsigned)NODE_BUSY;
        if (UNLIKELY(n->flags & NODE_ENDED)) qv__node_retire(w, n);
    }
    if (UNLIKELY(is_late)) qv__count_late_runs(w, -1);
    qv__trace_end(w, run);
    qv__set_running_callback(w, caller);
}

static COLD bool check_after_postponed(qv_world *w, graph *g, tracked_run *r, node *effect) {
    bool changed = true;
    while (g->postponed) {
        r->reader = effect;
        qv__update_postponed(w);
        changed = g->failure || qv__check_sources(w, g, r, effect);
    }
    return changed;
}

/* Between effects no batch or edit is open, so a lighter scope will do than for a read. */
static ALWAYS_INLINE bool sources_changed(qv_world *w, graph *g, tracked_run *r, node *effect) {
    qv_status outer = qv__read_only_begin(w);
    g->computing = true;
    g->outer_depth = 0;
    bool changed = qv__check_sources(w, g, r, effect);
    if (UNLIKELY(g->postponed)) changed = check_after_postponed(w, g, r, effect);
    qv__follow_reads(w, NULL);
    g->computing = false;
    g->failure = QV_OK;
    qv__read_only_end(w, outer);
    return changed;
}

static ALWAYS_INLINE void run_if_changed(qv_world *w, graph *g, tracked_run *r, node *n) {
    qv__recall_reason(w, n);
    if (UNLIKELY(qv__is_exhausted(w))) {
        qv__rearm(n);
    } else if (!sources_changed(w, g, r, n)) {
        n->flags &= ~(unsigned)(NODE_OUT_OF_DATE | NODE_WITHDRAWN);
    } else if (LIKELY((!qv__ran_in_this_tree(w, n) || may_repeat(w, n)) &&
                      (qv__count_callback_quickly(w) ||
                       qv__check_callback_limit(w, qv__node_label(n))))) {
        qv__use_origin(w, n->origin);
        run_effect(w, g, r, n);
    } else {
        n->flags |= NODE_DIRTY;
        qv__rearm(n);
    }
}

/* The executor gets a turn only after an effect that has asked for something. */
bool qv__run_next_effect(qv_world *w) {
    graph *g = qv__graph(w);
    tracked_run r;
    qv__begin_run(w, &r, &g->gone);
    bool has_asked = false;
    for (node *n; !has_asked && (n = qv__queue_pop(&g->queue));) {
        if (LIKELY(!(n->flags & NODE_ENDED))) run_if_changed(w, g, &r, n);
        has_asked = qv__tier_must_return(w, TIER_EFFECTS);
    }
    qv__end_run(w, &r);
    return has_asked || ((g->ended || g->replaced) && qv__graph_sweep(w));
}

static qv_status run_inner(qv_world *w, graph *g, node *n) {
    if (qv__current_run(w)->depth >= QV_MAX_NESTING) return qv__nested_too_deep(w, n);
    if (!qv__count_callback(w, qv__node_label(n))) return QV_CALLBACK_LIMIT;
    nested_scope outer = qv__scope_begin(w, QV_OK);
    tracked_run r;
    qv__begin_run(w, &r, n);
    run_effect(w, g, &r, n);
    qv__end_run(w, &r);
    qv__scope_end(w, outer);
    return QV_OK;
}

static qv_status start(qv_world *w, graph *g, node *n, const qv_effect_desc *desc) {
    if (!RESERVE(qv__allocator(w), g->queue.heap, g->queue.heap_capacity, g->effects.count))
        return QV_NO_MEMORY;
    n->stamp = qv__tick(w);
    n->read_in = (uint32_t)qv__tree(w) - 1;
    n->made = qv__provenance(w, qv__owning_effect(w) != NULL, &desc->owner);
    n->run = desc->run;
    n->user = desc->user;
    qv_status status =
        qv__node_adopt(w, n, &desc->owner, (label){desc->name, desc->site}, desc->release);
    if (status) return status;
    if (qv__owning_effect(w) && !(n->flags & NODE_BUILT_IN) && !qv__is_logging(w))
        return run_inner(w, g, n);
    qv__effect_wake(w, n);
    return QV_OK;
}

qv_status qv__effect_create(qv_world *w, const qv_effect_desc *desc, unsigned flags, node **out) {
    if (!desc->run) return qv__mistake(w, "qv_effect_create: .run is NULL");
    node *n = qv__node_create(w, NODE_EFFECT | NODE_OUT_OF_DATE | flags);
    if (!n) return QV_NO_MEMORY;
    qv_status status = start(w, qv__graph(w), n, desc);
    if (status) {
        if (n->flags & NODE_EXTRAS) n->extras->release = NULL;
        qv__node_end(w, n);
        return status;
    }
    *out = n;
    return QV_OK;
}

qv_status qv__add_helper_effect(qv_world *w, node *served, qv_tracked_fn *run, void *user,
                                const char *name, node **out) {
    qv_effect_desc desc = {.run = run, .user = user, .name = name};
    qv_status status = qv__effect_create(w, &desc, NODE_BUILT_IN, out);
    if (status) return status;
    status = qv__node_tie_to(w, *out, served);
    if (status) qv__node_end(w, *out);
    return status;
}

qv_effect qv_effect_create_using(qv_world *w, const qv_effect_desc *desc) {
    if (qv__is_missing(w, desc, "qv_effect_create")) return (qv_effect){0};
    node *n = NULL;
    qv_status status = qv__begin_at(w, desc->site);
    if (!status) status = qv__effect_create(w, desc, 0, &n);
    return (qv_effect){qv__end_creating(w, status, n, desc->release, desc->user)};
}

qv_status qv_effect_dispose(qv_world *w, qv_effect handle) {
    node *n = qv__find_effect(w, handle);
    if (!n) return QV_STALE;
    qv_status status = qv__begin_ending(w);
    if (!status) status = qv__dispose_node(w, n);
    return qv__end(w, status);
}

bool qv_effect_alive(qv_world *w, qv_effect handle) { return qv__find_effect(w, handle) != NULL; }

qv_effect qv_effect_self(qv_world *w) {
    const node *n = qv__owning_effect(w);
    return (qv_effect){n ? qv__slab_id(&n->item) : 0};
}

qv_status qv__effect_run_again(qv_world *w, qv_effect handle) {
    node *n = qv__find_effect(w, handle);
    if (!n) return QV_STALE;
    qv_status status = qv__begin(w);
    if (!status) qv__invalidate(w, n);
    return qv__end(w, status);
}
