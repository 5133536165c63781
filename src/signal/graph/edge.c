#include "signal/graph/edge.h"

#include "signal/derived/derived.h"
#include "signal/graph/computed.h"
#include "signal/graph/dependency_set.h"
#include "signal/graph/effect.h"
#include "signal/graph/logged_graph.h"

enum { EDGES_PER_BLOCK = 128 };

typedef struct edge_block {
    struct edge_block *next;
    edge edges[EDGES_PER_BLOCK];
} edge_block;

static bool add_block(qv_world *w, graph *g) {
    edge_block *block = qv__alloc(qv__allocator(w), sizeof *block);
    if (!block) return false;
    block->next = g->edge_blocks;
    g->edge_blocks = block;
    for (size_t i = EDGES_PER_BLOCK; i-- > 0;) {
        block->edges[i].next = g->spare_edges;
        g->spare_edges = &block->edges[i];
    }
    return true;
}

void qv__edges_free(qv_world *w) {
    for (edge_block *block = qv__graph(w)->edge_blocks, *next; block; block = next) {
        next = block->next;
        qv__free(qv__allocator(w), block);
    }
}

static void add_edge(qv_world *w, graph *g, node *source) {
    if (!g->spare_edges && !add_block(w, g)) {
        qv__run_lacks_memory(w);
        return;
    }
    tracked_run *r = qv__current_run(w);
    edge *e = g->spare_edges;
    g->spare_edges = e->next;
    *e = (edge){.source = source, .reader = r->reader, .next = *r->cursor, .seen = source->stamp};
    qv__chain_push(&source->readers, &e->among_readers);
    *r->cursor = e;
    r->cursor = &e->next;
}

static void forget_read(qv_world *w, derived_value *v) { v->node.read_in = 0; }

/* Before they wrap, so that no run is mistaken for an old one. */
static COLD void restart_serials(qv_world *w, graph *g) {
    EACH_DERIVED_RULE(rule, w) qv__each_derived(w, rule, forget_read);
    EACH_IN_SLAB(node, n, &g->signals) n->read_in = 0;
    g->serial = 0;
}

static void take_serial(qv_world *w, graph *g, tracked_run *r) {
    if (UNLIKELY(g->serial > INT32_MAX) && !r->outer && !g->unwinding) restart_serials(w, g);
    r->serial = ++g->serial;
}

void qv__read_in_any_order(qv_world *w) {
    take_serial(w, qv__graph(w), qv__current_run(w));
    qv__current_run(w)->next = &qv__graph(w)->relinking;
}

/* Marks the sources read so far, so that reading one again adds no edge. */
static void begin_relinking(qv_world *w, graph *g, tracked_run *r) {
    take_serial(w, g, r);
    for (r->cursor = &r->reader->sources; *r->cursor != r->next; r->cursor = &(*r->cursor)->next)
        (*r->cursor)->source->read_in = r->serial;
    r->next = &g->relinking;
}

void qv__track_and_relink(qv_world *w, node *source) {
    graph *g = qv__graph(w);
    tracked_run *r = qv__current_run(w);
    if (r->next != &g->relinking) begin_relinking(w, g, r);
    if (source->read_in == r->serial) return;
    if (UNLIKELY(r->reader->flags & NODE_INCREMENTAL)) {
        qv__add_dependency(w, source);
        return;
    }
    source->read_in = r->serial;
    edge *e = *r->cursor;
    if (!e || e->source != source) {
        add_edge(w, g, source);
        return;
    }
    e->seen = source->stamp;
    r->cursor = &e->next;
}

edge **qv__next_read(qv_world *w) {
    graph *g = qv__graph(w);
    if (qv__current_run(w)->next != &g->relinking) begin_relinking(w, g, qv__current_run(w));
    return qv__current_run(w)->cursor;
}

void qv__drop_unread(qv_world *w) { qv__drop_edges(w, qv__next_read(w)); }

void qv__unlink_edge(qv_world *w, edge *e) {
    qv__chain_remove(&e->among_readers);
    if (e->source->flags & NODE_STORE) qv__free_source_if_unread(w, e->source);
}

void qv__drop_edges(qv_world *w, edge **from) {
    graph *g = qv__graph(w);
    while (*from) {
        edge *e = *from;
        *from = e->next;
        qv__unlink_edge(w, e);
        e->next = g->spare_edges;
        g->spare_edges = e;
    }
}

void qv__detach_edge(graph *g, edge *e) {
    qv__chain_remove(&e->among_readers);
    e->source = &g->gone;
    e->seen = ~g->gone.stamp;
}

void qv__detach_readers(graph *g, node *source) {
    if (!(source->flags & NODE_COMPUTED)) qv__chain_move_all(&source->parked, &source->readers);
    while (source->readers) qv__detach_edge(g, CONTAINER_OF(source->readers, edge, among_readers));
}

/* A source's last edge costs less to visit than to park. */
static void park(edge *e) {
    if (!e->among_readers.next || e->source->flags & NODE_COMPUTED) return;
    qv__chain_remove(&e->among_readers);
    qv__chain_push(&e->source->parked, &e->among_readers);
    e->reader->flags |= NODE_PARKED;
}

NOINLINE void qv__unpark_edges(node *reader) {
    reader->flags &= ~(unsigned)NODE_PARKED;
    for (edge *e = reader->sources; e; e = e->next) {
        if (e->source->flags & (NODE_COMPUTED | NODE_ENDED) || !e->source->parked) continue;
        qv__chain_remove(&e->among_readers);
        qv__chain_push(&e->source->readers, &e->among_readers);
    }
}

/* Gives whether the reader is a computed whose own readers have yet to be marked. */
static ALWAYS_INLINE bool mark(qv_world *w, graph *g, edge *e, bool logs) {
    node *reader = e->reader;
    unsigned flags = reader->flags;
    reader->flags = flags | NODE_STALE | NODE_NOTIFIED;
    if (LIKELY(!(flags & (NODE_NOTIFIED | NODE_EFFECT | NODE_DERIVED | NODE_INCREMENTAL))))
        return true;
    if (LIKELY((flags & (NODE_NOTIFIED | NODE_EFFECT)) == NODE_EFFECT)) {
        if (logs) qv__log_waking(w, reader);
        qv__effect_enqueue(w, g, reader);
        return false;
    }
    if (UNLIKELY(flags & NODE_INCREMENTAL)) {
        qv__note_marked(e);
    } else if (flags & NODE_NOTIFIED) {
        qv__wake_if_withdrawn(w, reader);
        park(e);
    } else {
        qv__wake_derived(w, reader);
    }
    return !(flags & NODE_NOTIFIED);
}

/* A node's last reader is followed at once, so a chain never touches the stack. */
static ALWAYS_INLINE void mark_readers(qv_world *w, node *changed, bool logs) {
    graph *g = qv__graph(w);
    node *stack = NULL;
    for (chain *c = changed->readers;;) {
        while (c) {
            edge *e = CONTAINER_OF(c, edge, among_readers);
            node *reader = e->reader;
            c = c->next;
            if (!mark(w, g, e, logs)) continue;
            if (LIKELY(!c)) {
                c = reader->readers;
            } else {
                reader->next = stack;
                stack = reader;
            }
        }
        if (!stack) break;
        c = stack->readers;
        stack = stack->next;
    }
    if (g->queue.first || g->queue.heap_count || g->replaced || g->ended) qv__request_effects(w);
}

static NOINLINE void mark_and_log(qv_world *w, node *changed) { mark_readers(w, changed, true); }

void qv__mark_readers(qv_world *w, node *changed) {
    if (qv__is_logging(w)) {
        mark_and_log(w, changed);
    } else {
        mark_readers(w, changed, false);
    }
}

void qv__rearm(node *reader) {
    reader->flags &= ~(unsigned)NODE_NOTIFIED;
    reader->next = NULL;
    for (node *pending = reader; pending;) {
        qv__unpark(pending);
        const edge *e = pending->flags & NODE_INCREMENTAL ? qv__dependencies(pending)->marked
                                                          : pending->sources;
        for (pending = pending->next; e; e = e->next) {
            if (!(e->source->flags & NODE_NOTIFIED)) continue;
            e->source->flags &= ~(unsigned)NODE_NOTIFIED;
            e->source->next = pending;
            pending = e->source;
        }
    }
}

bool qv__depends_on(qv_world *w, const node *reader, const node *source) {
    uint32_t serial = ++qv__graph(w)->serial;
    for (node *pending = NULL; reader; reader = pending, pending = pending ? pending->next : NULL) {
        for (const edge *e = reader->sources; e; e = e->next) {
            if (e->source == source) return true;
            if (!(e->source->flags & NODE_COMPUTED) || e->source->read_in == serial) continue;
            e->source->read_in = serial;
            e->source->next = pending;
            pending = e->source;
        }
    }
    return false;
}

bool qv_set_tracking(qv_world *w, bool tracking) {
    if (!qv__current_run(w)) return false;
    bool previous = qv__follows_reads(w);
    qv__follow_reads(w, tracking ? qv__current_run(w)->on_read : NULL);
    return previous;
}
