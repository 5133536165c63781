#include "signal/computed.h"

#include "react/guard.h"
#include "react/report.h"
#include "signal/cell.h"
#include "signal/edge.h"

/* A computed whose first source has changed runs, and reads the others from inside its run. Past
 * this depth its old sources are all updated first, needed or not, so that the nesting stops. */
enum { LAZY_NESTING = 64 };

enum { NAMED_RUNS = 8 };

static uint32_t nesting(const graph *g) { return g->frame ? g->frame->depth : 0; }

/* Names `n`, and the runs that led to it, latest first. */
static void add_readers(message *m, const frame *r, const node *n) {
    qv__add_source(m, qv__node_label(n));
    for (size_t named = 0; r && named < NAMED_RUNS; r = r->outer, named++) {
        qv__message_add(m, " <- ");
        qv__add_source(m, qv__node_label(r->reader));
        if (r->reader == n) return;
    }
    if (r) qv__message_add(m, " <- (%u more)", r->depth);
}

COLD qv_status qv__nested_too_deep(qv_world *w, const node *n) {
    message m = {0};
    qv__message_add(&m, "computeds and effects are nested more than %d deep; ", QV_MAX_NESTING);
    qv__message_add(&m, "read a long chain of computeds as you make it: ");
    add_readers(&m, qv__graph(w)->frame, n);
    return qv__trouble(w, QV_FULL, &m);
}

static COLD qv_status report_cycle(qv_world *w, const node *n) {
    message m = {0};
    qv__message_add(&m, "a computed reads itself: ");
    add_readers(&m, qv__graph(w)->frame, n);
    return qv__trouble(w, QV_CYCLE, &m);
}

COLD void qv__run_lacks_memory(qv_world *w) {
    graph *g = qv__graph(w);
    if (g->frame->reader->flags & NODE_COMPUTED) g->failure = QV_NO_MEMORY;
    message name = {0};
    qv__add_source(&name, qv__node_label(g->frame->reader));
    qv__dropped(w, QV_NO_MEMORY, "a dependency or the result of", name.text);
}

/* Its sources have been checked. A failure leaves it, and all that wait for it, stale. */
static ALWAYS_INLINE void settle(qv_world *w, graph *g, node *n) {
    if (n->flags & NODE_DIRTY && LIKELY(!g->failure)) {
        if (LIKELY(qv__spend(w, qv__node_label(n))) || w->doomed) {
            qv__run_tracked(w, g, n);
        } else {
            g->failure = QV_CALLBACK_LIMIT;
        }
    }
    n->flags &= (uint16_t) ~(UNLIKELY(g->failure) ? NODE_BUSY : NODE_BUSY | NODE_OUT_OF_DATE);
}

static inline edge *first_to_check(const node *n, bool lazy) {
    return n->flags & NODE_DIRTY && lazy ? NULL : n->sources;
}

/* Walks up to the stale sources and settles them on the way back. Leaves `top` dirty if it must
 * run. A source that is busy is a cycle, which the run will find and report. */
static void check_sources(qv_world *w, graph *g, node *top) {
    bool lazy = nesting(g) < LAZY_NESTING;
    node *n = top;
    edge *e = first_to_check(n, lazy);
    for (;;) {
        while (e) {
            node *source = e->source;
            if ((source->flags & (NODE_STALE | NODE_BUSY)) == NODE_STALE) {
                source->flags |= NODE_BUSY | NODE_TOLD;
                source->via = e;
                n = source;
                e = first_to_check(n, lazy);
            } else if (e->seen != source->stamp || source->flags & NODE_BUSY) {
                n->flags |= NODE_DIRTY;
                e = lazy ? NULL : e->next;
            } else {
                e = e->next;
            }
        }
        if (n == top) return;
        e = n->via;
        settle(w, g, n);
        n = e->reader;
        if (UNLIKELY(g->failure)) e = NULL;
    }
}

bool qv__sources_changed(qv_world *w, node *effect) {
    graph *g = qv__graph(w);
    aside saved = qv__aside_begin(w, QV_MISUSE);
    g->computing = true;
    check_sources(w, g, effect);
    g->computing = false;
    qv__aside_end(w, saved);
    bool failed = g->failure;
    g->failure = QV_OK;
    return failed || effect->flags & NODE_DIRTY;
}

static void update(qv_world *w, graph *g, node *n) {
    if (n->flags & NODE_BUSY) {
        g->failure = QV_CYCLE;
        report_cycle(w, n);
    } else if (nesting(g) >= QV_MAX_NESTING) {
        g->failure = QV_FULL;
        qv__nested_too_deep(w, n);
    } else {
        n->flags |= NODE_BUSY | NODE_TOLD;
        aside saved = qv__aside_begin(w, QV_MISUSE);
        check_sources(w, g, n);
        settle(w, g, n);
        qv__aside_end(w, saved);
    }
}

qv_status qv__refresh(qv_world *w, node *n) {
    graph *g = qv__graph(w);
    if (g->failure) return g->failure;
    bool outermost = !g->computing;
    g->computing = true;
    update(w, g, n);
    qv_status status = g->failure;
    if (!outermost) return status;
    g->computing = false;
    g->failure = QV_OK;
    if (status) qv__rearm(n);
    return status;
}

static NOINLINE qv_status set_result_in_full(qv_world *w, node *n, const qv_type *type,
                                             const void *value) {
    if (!n || !(n->flags & NODE_COMPUTED))
        return qv__mistake(w, "qv_set_result: no computed is running");
    if (type != qv__cell_subject(w, n)->type) {
        return qv__mistake(w, "qv_set_result: the computed holds %s, not %s",
                           qv__cell_subject(w, n)->name, type ? type->name : "NULL");
    }
    if (qv__graph(w)->failure || qv__cell_equals(w, n, value)) return qv__graph(w)->failure;
    qv_status status = qv__cell_replace(w, n, value);
    if (status) qv__run_lacks_memory(w);
    return status;
}

qv_status qv_set_result_value(qv_world *w, const qv_type *type, const void *value) {
    const graph *g = qv__graph(w);
    node *n = g && g->frame ? g->frame->reader : NULL;
    if (UNLIKELY(!n || (n->flags & (NODE_COMPUTED | NODE_BOXED | NODE_FLOAT)) != NODE_COMPUTED ||
                 type != qv__cell_subject(w, n)->type || !value || g->failure)) {
        return set_result_in_full(w, n, type, value);
    }
    n->stamp = qv__cell_bits(w, n, value);
    return QV_OK;
}

static qv_status create(qv_world *w, const qv_computed_desc *desc, uint64_t *id) {
    if (!desc->run) return qv__mistake(w, "qv_computed_new: .run is NULL");
    node *n;
    qv_status status = qv__cell_create(w, NODE_COMPUTED | NODE_OUT_OF_DATE,
                                       (qv_value){desc->type, NULL}, "qv_computed_new", &n);
    if (status) return status;
    n->run = desc->run;
    n->user = desc->user;
    *id = qv__slab_id(&n->item);
    status = qv__node_adopt(w, n, &desc->owner, (label){desc->name, desc->site}, desc->release);
    if (status) qv__node_end(w, n);
    return status;
}

qv_signal qv_computed_create(qv_world *w, const qv_computed_desc *given, size_t size) {
    qv_computed_desc spare;
    const qv_computed_desc *desc = qv__descriptor(given, size, &spare, sizeof spare);
    uint64_t id = 0;
    qv_status status = qv__begin(w);
    if (!status) status = desc ? create(w, desc, &id) : qv__bad_descriptor(w, "qv_computed_new");
    if (status && desc) qv__release(w, desc->release, desc->user);
    return (qv_signal){qv__end_with_handle(w, status, id)};
}
