/* The entries of nodes that are made or disposed. */
#include "signal/graph/logged_graph.h"

#include "signal/graph/effect.h"
#include "signal/graph/failure.h"
#include "signal/proxy_entity.h"

typedef struct logged_node {
    log_entry entry;
    node *node;
    node_fn *call;
} logged_node;

static qv_status log_node(qv_world *w, const log_kind *kind, node *n, node_fn *call) {
    logged_node *made = LOG_ENTRY(w, logged_node, kind);
    if (made) *made = (logged_node){made->entry, n, call};
    return made ? QV_OK : QV_NO_MEMORY;
}

/* The node may have been freed, unless there is a call to make. */
static void make_call(qv_world *w, void *entry) {
    const logged_node *logged = entry;
    if (logged->call && !(logged->node->flags & NODE_ENDED)) logged->call(w, logged->node);
}

qv_status qv__call_when_kept(qv_world *w, node_fn *call, node *n) {
    static const log_kind kind = {.seal = make_call};
    if (qv__is_logging(w)) return log_node(w, &kind, n, call);
    call(w, n);
    return QV_OK;
}

qv_status qv__call_if_dropped(qv_world *w, node_fn *call, node *n) {
    static const log_kind kind = {.undo = make_call};
    return qv__is_logging(w) ? log_node(w, &kind, n, call) : QV_OK;
}

/* Making */

static void unmake(qv_world *w, void *entry) {
    logged_node *logged = entry;
    logged->node->flags |= NODE_HIDDEN;
    if (logged->node->flags & NODE_EXTRAS) qv__untie(&logged->node->extras->owner.tie);
    logged->call = qv__node_end;
}

qv_status qv__log_new_node(qv_world *w, node *n) {
    static const log_kind kind = {.undo = unmake, .free = make_call};
    return qv__is_logging(w) ? log_node(w, &kind, n, NULL) : QV_OK;
}

/* Hiding */

static chain *ties_of(const node *n) { return n->flags & NODE_EXTRAS ? n->extras->ties : NULL; }

static void show(qv_world *w, node *n) {
    n->flags &= ~(unsigned)NODE_HIDDEN;
    for (chain *c = ties_of(n); c; c = c->next) CONTAINER_OF(c, tie, link)->endings--;
    if (!(n->flags & NODE_EFFECT)) qv__mark_readers(w, n);
}

/* Owners may nest to any depth, so one loop hides what each of them owns. */
static qv_status hide(qv_world *w, node *n) {
    graph *g = qv__graph(w);
    if (n->flags & (NODE_HIDDEN | NODE_ENDED)) return QV_OK;
    qv_status status = qv__call_if_dropped(w, show, n);
    if (status) return status;
    n->flags |= NODE_HIDDEN;
    if (!(n->flags & NODE_EFFECT)) qv__mark_readers(w, n);
    if (!ties_of(n)) return QV_OK;
    n->extras->next_to_hide = g->to_hide;
    g->to_hide = n;
    if (g->is_hiding) return QV_OK;

    g->is_hiding = true;
    while ((n = g->to_hide)) {
        g->to_hide = n->extras->next_to_hide;
        EACH_IN_CHAIN_OLDEST_FIRST(link, n->extras->ties) {
            qv__hide_tie(w, CONTAINER_OF(link, tie, link));
        }
    }
    g->is_hiding = false;
    return QV_OK;
}

void qv__hide_tied_node(qv_world *w, tie *t) {
    if (t->end == qv__end_tied_node) hide(w, CONTAINER_OF(t, node_tie, tie)->node);
    qv__hide_proxy(w, t);
}

qv_status qv__dispose_node(qv_world *w, node *n) {
    static const log_kind kind = {.keep = make_call};
    if (!qv__is_logging(w)) {
        qv__node_end(w, n);
        return QV_OK;
    }
    qv_status status = log_node(w, &kind, n, qv__node_end);
    return status ? status : hide(w, n);
}

void qv__track_if_hidden(qv_world *w, qv_signal handle) {
    node *n = qv__follows_reads(w) ? qv__slab_find(&qv__graph(w)->signals, handle.id) : NULL;
    if (n && (n->flags & (NODE_HIDDEN | NODE_ENDED)) == NODE_HIDDEN) qv__track_unfinished(w, n);
}
