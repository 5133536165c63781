/* Making and ending the graph and its nodes. */
#include "signal/graph/graph.h"

#include "signal/graph/effect.h"
#include "signal/graph/failure.h"
#include "signal/graph/logged_graph.h"
#include "signal/graph/value.h"

static void end_all(qv_world *w, const slab *nodes) {
    EACH_IN_SLAB(node, n, nodes) {
        if (!(n->flags & NODE_STORE)) qv__node_end_quietly(w, n);
    }
}

/* Effects go first, so that their cleanups can read signals. */
static void close_graph(qv_world *w, part *self) {
    graph *g = qv__graph(w);
    end_all(w, &g->effects);
    end_all(w, &g->signals);
    while (qv__graph_sweep(w)) continue;
}

static void free_graph(qv_world *w, part *self) {
    graph *g = qv__graph(w);
    const allocator *a = qv__allocator(w);
    qv__edges_free(w);
    qv__slab_free(&g->signals, a);
    qv__slab_free(&g->effects, a);
    qv__map_free(&g->store_sources, a);
    qv__table_free(&g->followers, a);
    qv__free(a, g->queue.heap);
    qv__free(a, g);
    qv__attach_part(w, PART_SIGNALS, NULL);
}

static void trim_graph(qv_world *w, part *self) {
    qv__slab_trim(&qv__graph(w)->effects, qv__allocator(w));
    qv__slab_trim(&qv__graph(w)->signals, qv__allocator(w));
    qv__map_trim(&qv__graph(w)->store_sources, qv__allocator(w));
}

graph *qv__ensure_graph(qv_world *w) {
    if (qv__graph(w)) return qv__graph(w);
    graph *g = qv__alloc_zeroed(qv__allocator(w), sizeof *g);
    if (!g) return NULL;
    g->part = (part){.close = close_graph, .free = free_graph, .trim = trim_graph};
    g->signals.item_size = g->effects.item_size = sizeof(node);
    g->ended_end = &g->ended;
    g->prepared = NODE_FAILED | (qv__store(w)->log.depth ? NODE_COMPUTED : 0U);
    g->gone.flags = NODE_ENDED;
    g->relinking.source = &g->gone;
    qv__attach_part(w, PART_SIGNALS, &g->part);
    qv__follow_changes(w, qv__on_store_change);
    qv__follow_attempts(w, qv__on_attempt);
    qv__provide_node_ties(w, qv__find_effect_ties, qv__hide_tied_node);
    return g;
}

node *qv__node_create(qv_world *w, unsigned flags) {
    graph *g = qv__ensure_graph(w);
    if (!g) return NULL;
    node *n = qv__slab_take(flags & NODE_EFFECT ? &g->effects : &g->signals, qv__allocator(w));
    if (n) *n = (node){.item = n->item, .flags = flags};
    return n;
}

node_extras *qv__node_extras(qv_world *w, node *n) {
    if (n->flags & NODE_EXTRAS) return n->extras;
    node_extras *x = qv__alloc_zeroed(qv__allocator(w), sizeof *x);
    if (!x) return NULL;
    x->owner.node = n;
    x->label.site = n->site;
    n->extras = x;
    n->flags |= NODE_EXTRAS;
    return x;
}

qv_owner qv__owner_or_running(const qv_world *w, const qv_owner *given) {
    const node *running = qv__owning_effect(w);
    if (given->kind || !running) return *given;
    return (qv_owner){.kind = QV_OWNER_EFFECT, .id = qv__slab_id(&running->item)};
}

void qv__end_tied_node(qv_world *w, tie *t) {
    qv__node_end(w, CONTAINER_OF(t, node_tie, tie)->node);
}

qv_status qv__node_adopt(qv_world *w, node *n, const qv_owner *given, label name,
                         qv_release_fn *release) {
    qv_owner owner = qv__owner_or_running(w, given);
    if (!(n->flags & NODE_EXTRAS) && !owner.kind && !name.name && !release) {
        n->site = name.site;
        return qv__log_new_node(w, n);
    }
    node_extras *x = qv__node_extras(w, n);
    if (!x) return QV_NO_MEMORY;
    x->label = (label){name.name ? qv__copy_string(qv__allocator(w), name.name) : NULL, name.site};
    if (name.name && !x->label.name) return QV_NO_MEMORY;
    qv_status status = qv__tie(w, &x->owner.tie, qv__end_tied_node, &owner);
    if (!status) status = qv__log_new_node(w, n);
    if (!status) x->release = release;
    return status;
}

qv_status qv__node_tie_to(qv_world *w, node *n, node *owner) {
    if (!qv__node_extras(w, n) || !qv__node_extras(w, owner)) return QV_NO_MEMORY;
    qv__untie(&n->extras->owner.tie);
    n->extras->owner.tie.end = qv__end_tied_node;
    qv__chain_push(&owner->extras->ties, &n->extras->owner.tie.link);
    return QV_OK;
}

/* Owners may nest to any depth, so one loop ends what each of them owns, depth first. */
static void unwind(qv_world *w, graph *g) {
    tracked_run *running = qv__current_run(w);
    qv__set_current_run(w, NULL);
    while (g->unwinding) {
        node *n = g->unwinding;
        if (n->flags & NODE_EXTRAS && n->extras->ties) {
            tie *oldest = CONTAINER_OF(n->extras->ties, tie, link);
            qv__untie(oldest);
            oldest->end(w, oldest);
            continue;
        }
        g->unwinding = n->next_ended;
        n->next_ended = NULL;
        *g->ended_end = n;
        g->ended_end = &n->next_ended;
    }
    qv__set_current_run(w, running);
    qv__request_effects(w);
}

void qv__node_retire(qv_world *w, node *n) {
    graph *g = qv__graph(w);
    qv__drop_edges(w, &n->sources);
    if (n->flags & NODE_EXTRAS) {
        chain *oldest_first = NULL;
        qv__chain_move_all(&n->extras->ties, &oldest_first);
        qv__move_ties(&oldest_first, &n->extras->ties);
    }
    n->next_ended = g->unwinding;
    g->unwinding = n;
    if (!n->next_ended) unwind(w, g);
}

void qv__node_end_quietly(qv_world *w, node *n) {
    if (n->flags & NODE_ENDED) return;
    n->flags |= NODE_ENDED;
    if (n->flags & NODE_EXTRAS) qv__untie(&n->extras->owner.tie);
    if (!(n->flags & NODE_EFFECT)) qv__detach_readers(qv__graph(w), n);
    if (!(n->flags & NODE_BUSY)) qv__node_retire(w, n);
}

void qv__node_end(qv_world *w, node *n) {
    if (!(n->flags & NODE_EFFECT)) qv__mark_readers(w, n);
    qv__node_end_quietly(w, n);
}

uint64_t qv__end_creating(qv_world *w, qv_status status, node *n, qv_release_fn *release,
                          void *user) {
    if (status && n) qv__node_end(w, n);
    if (status) qv__release(w, release, user);
    return qv__end_with_handle(w, status, n && !status ? qv__slab_id(&n->item) : 0);
}

static void free_node(qv_world *w, graph *g, node *n) {
    if (n->flags & NODE_REPEATED) qv__drop_tally(w, n, QV_NONE);
    if (n->flags & NODE_EXTRAS) {
        node_extras *x = n->extras;
        qv__clear_failure(w, n);
        qv__release(w, x->release, n->user);
        if (x->box) qv__box_discard(w, x->box);
        if (x->label.name) qv__forget_name(w, x->label.name);
        qv__free(qv__allocator(w), x->label.name);
        qv__free(qv__allocator(w), x);
    }
    qv__slab_give_back(n->flags & NODE_EFFECT ? &g->effects : &g->signals, &n->item);
}

bool qv__graph_sweep(qv_world *w) {
    graph *g = qv__graph(w);
    node *ended = g->ended;
    if (!ended && !g->replaced) return false;

    /* What a release ends waits for the next sweep, as it may be in the queue. */
    g->ended = NULL;
    g->ended_end = &g->ended;
    for (node *next; ended; ended = next) {
        next = ended->next_ended;
        free_node(w, g, ended);
    }
    qv__boxes_free(w);
    qv__trim_if_sparse(w, &g->effects);
    qv__trim_if_sparse(w, &g->signals);
    return true;
}
