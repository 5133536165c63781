#include "signal/graph/computed.h"

#include "executor/error_report.h"
#include "executor/limits.h"
#include "internal_signals.h"
#include "signal/derived/derived.h"
#include "signal/graph/value.h"

static uint32_t nesting(const qv_world *w) {
    return qv__current_run(w) ? qv__current_run(w)->depth : 0;
}

bool qv__prepare_run(qv_world *w, node *n) {
    if (qv__is_logging(w) && !(n->flags & NODE_INCREMENTAL) && !qv__log_run(w, n)) {
        qv__run_lacks_memory(w);
        return false;
    }
    qv__clear_failure(w, n);
    return true;
}

/* Derived values are worked out past the limit, so that the store stays right. */
COLD bool qv__refuel_computed(qv_world *w, const node *n) {
    if (qv__check_callback_limit(w, qv__node_label(n)) || qv__is_closing(w) ||
        n->flags & NODE_DERIVED)
        return true;
    qv__graph(w)->failure = QV_CALLBACK_LIMIT;
    return false;
}

/* Each derived value will be tried in its turn, and must not then walk all this way again. */
COLD bool qv__give_up(node *n, const node *top) {
    for (n->flags |= NODE_DIRTY; n != top; n = n->via->reader) {
        n->flags &= ~(unsigned)NODE_BUSY;
        if (n->flags & NODE_DERIVED) n->flags |= NODE_DIRTY;
    }
    return true;
}

/* It is the reader that is done first, as that may have many more sources to read. */
static COLD void postpone_reader(qv_world *w, graph *g) {
    if (g->failure) return;
    g->failure = QV_FULL;
    g->postponed = qv__current_run(w)->reader;
}

static ALWAYS_INLINE void conclude(qv_world *w, const tracked_run *r, node *n, bool current) {
    n->flags &= ~(unsigned)NODE_BUSY;
    n->flags = LIKELY(current) ? n->flags & ~(unsigned)NODE_OUT_OF_DATE : n->flags | NODE_DIRTY;
    qv__end_run(w, r);
}

/* It must not be busy. If its run is abandoned, the reason is left in the graph. */
static void update(qv_world *w, graph *g, node *n) {
    if (UNLIKELY(g->failure || nesting(w) - g->outer_depth >= QV_MAX_NESTING)) {
        postpone_reader(w, g);
        return;
    }
    n->flags |= NODE_BUSY | NODE_NOTIFIED;
    n->via = NULL;
    tracked_run r;
    qv__begin_run(w, &r, n);
    bool dirty = qv__check_sources(w, g, &r, n);
    conclude(w, &r, n, !dirty || (!g->failure && qv__recompute(w, g, &r, n)));
}

/* Updates each postponed reader from the bottom of the stack, and then the one that waited for it.
 * Those that wait are busy, so that a cycle of any length is found. */
static COLD void update_postponed(qv_world *w, graph *g, node *n) {
    for (node *waiting = NULL;;) {
        if (g->postponed && !qv__is_exhausted(w)) {
            n->flags = (n->flags & ~(unsigned)NODE_NOTIFIED) | NODE_BUSY;
            n->next = waiting;
            waiting = n;
            n = g->postponed;
        } else {
            if (g->postponed) g->failure = QV_CALLBACK_LIMIT;
            g->postponed = NULL;
            if (!waiting) return;
            if (g->failure) qv__rearm(n);
            n = waiting;
            waiting = n->next;
            n->flags &= ~(unsigned)NODE_BUSY;
            if (g->failure) continue;
        }
        g->postponed = NULL;
        g->failure = QV_OK;
        update(w, g, n);
    }
}

void qv__update_postponed(qv_world *w) {
    graph *g = qv__graph(w);
    node *n = g->postponed;
    g->postponed = NULL;
    g->failure = QV_OK;
    g->outer_depth = nesting(w);
    update(w, g, n);
    update_postponed(w, g, n);
    if (g->failure) qv__rearm(n);
}

bool qv__run_is_postponed(const qv_world *w) {
    const graph *g = qv__graph(w);
    return g && g->failure && g->postponed;
}

bool qv__run_has_ended_early(const qv_world *w) { return qv__graph(w)->failure != QV_OK; }
void qv__deepen_run(qv_world *w, int levels) { qv__current_run(w)->depth += (uint32_t)levels; }
void qv__fail_run(qv_world *w) { qv__run_lacks_memory(w); }

qv_status qv__refresh(qv_world *w, node *n) {
    graph *g = qv__graph(w);
    if (UNLIKELY(n->flags & NODE_BUSY)) return QV_CYCLE;
    nested_scope outer = qv__scope_begin(w, QV_MISUSE);
    bool outermost = !g->computing;
    g->computing = true;
    if (outermost) g->outer_depth = nesting(w);
    update(w, g, n);
    if (UNLIKELY(g->postponed) && outermost) update_postponed(w, g, n);
    qv__scope_end(w, outer);
    qv_status status = g->failure;
    if (!outermost) return status;
    g->computing = false;
    g->failure = QV_OK;
    if (status) qv__rearm(n);
    return status;
}

static COLD const void *read_earlier_value(qv_world *w, node *n) {
    qv__read_failure(w, n, 0);
    return qv__node_value(n);
}

/* Inside another computed, the world is read-only already. */
static NOINLINE const void *update_and_read(qv_world *w, node *n) {
    graph *g = qv__graph(w);
    if (LIKELY(g->computing && !(n->flags & NODE_BUSY))) {
        update(w, g, n);
        qv__follow_reads(w, qv__current_run(w)->on_read);
    } else {
        qv__refresh(w, n);
    }
    if (UNLIKELY(n->flags & (NODE_STALE | NODE_FAILED))) return read_earlier_value(w, n);
    qv__track(w, n);
    return &n->stamp;
}

static ALWAYS_INLINE bool first_source_has_changed(const node *n) {
    const edge *e = n->sources;
    return e && !(e->source->flags & NODE_STALE) && e->seen != e->source->stamp;
}

const void *qv__update_and_read_again(qv_world *w, node *n) {
    graph *g = qv__graph(w);
    if (UNLIKELY(!g->computing || g->failure || n->flags & (NODE_BUSY | NODE_PARKED)))
        return update_and_read(w, n);
    if (UNLIKELY(qv__current_run(w)->depth >= QV_MAX_NESTING || !first_source_has_changed(n)))
        return update_and_read(w, n);

    n->flags |= NODE_BUSY | NODE_NOTIFIED;
    n->via = NULL;
    tracked_run r;
    qv__begin_run(w, &r, n);
    conclude(w, &r, n, qv__recompute(w, g, &r, n));
    qv__follow_reads(w, r.outer->on_read);
    if (UNLIKELY(n->flags & (NODE_STALE | NODE_FAILED))) return read_earlier_value(w, n);
    return qv__read_again(r.outer, n);
}

static NOINLINE qv_status set_result_in_full(qv_world *w, const qv_type *type, const void *value,
                                             const char *site) {
    node *n = qv__running_computed(w);
    if (!n || n->flags & NODE_INCREMENTAL)
        return qv__report_at(w, site, QV_MISUSE, "qv_set_result: no computed is running");
    derived_value *v = n->flags & NODE_DERIVED ? qv__derived_value(n) : NULL;
    const qv_type *held = v ? v->rule->record->type : n->type;
    if (type != held) {
        return qv__report_at(w, site, QV_MISUSE, "qv_set_result: the %s holds %s, not %s",
                             v ? "derived component" : "computed", held->name,
                             type ? type->name : "NULL");
    }
    if (v) return qv__set_derived_result(w, v, value);
    if (qv__graph(w)->failure || qv__node_equals(w, n, value)) return qv__graph(w)->failure;
    qv_status status = qv__node_replace(w, n, value);
    if (status) qv__run_lacks_memory(w);
    return status;
}

qv_status qv_set_result_at_(qv_world *w, const qv_type *type, const void *value, const char *site) {
    if (UNLIKELY(!qv__current_run(w))) return set_result_in_full(w, type, value, site);
    node *n = qv__current_run(w)->reader;
    if (UNLIKELY(!(n->flags & NODE_PLAIN_RESULT) || type != n->type))
        return set_result_in_full(w, type, value, site);
    if (UNLIKELY(!value || qv__graph(w)->failure)) return set_result_in_full(w, type, value, site);
    n->stamp = qv__node_bits(n, value);
    return QV_OK;
}

qv_status qv_set_result_value(qv_world *w, const qv_type *type, const void *value) {
    return qv_set_result_at_(w, type, value, NULL);
}

static qv_status create(qv_world *w, const qv_computed_desc *desc, node **out) {
    if (!desc->run) return qv__mistake(w, "qv_computed_create: .run is NULL");
    qv_status status =
        qv__value_node_create(w, NODE_COMPUTED | NODE_OUT_OF_DATE, (qv_value){desc->type, NULL},
                              "qv_computed_create", out);
    if (status) return status;
    (*out)->run = desc->run;
    (*out)->user = desc->user;
    return qv__node_adopt(w, *out, &desc->owner, (label){desc->name, desc->site}, desc->release);
}

qv_signal qv_computed_create_using(qv_world *w, const qv_computed_desc *desc) {
    if (qv__is_missing(w, desc, "qv_computed_create")) return (qv_signal){0};
    node *n = NULL;
    qv_status status = qv__begin_at(w, desc->site);
    if (!status) status = create(w, desc, &n);
    return (qv_signal){qv__end_creating(w, status, n, desc->release, desc->user)};
}
