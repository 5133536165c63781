#include "signal/graph/failure.h"

#include "base/text.h"
#include "executor/error_report.h"
#include "signal/derived/derived.h"

enum { NAMED_RUNS = 8 };

/* The reader that waits for this one to be updated, if the check of its sources came here. */
static const node *waiting_for(const node *n) {
    return n->flags & NODE_COMPUTED && n->via ? n->via->reader : NULL;
}

static void add_node(qv_world *w, message *m, const node *n) {
    if (n->flags & NODE_DERIVED) {
        qv__add_derived_name(w, m, qv__derived_value(n));
    } else {
        qv__add_source(m, qv__node_label(n));
    }
}

/* Names `n`, and the first few readers that led to it, latest first. */
static void add_readers(qv_world *w, message *m, const node *n) {
    add_node(w, m, n);
    size_t count = 0;
    for (const tracked_run *r = qv__current_run(w); r; r = r->outer) {
        for (const node *reader = r->reader; reader; reader = waiting_for(reader)) {
            qv__message_add(m, " <- ");
            if (count++ == NAMED_RUNS) {
                qv__message_add(m, "...");
                return;
            }
            add_node(w, m, reader);
            if (reader == n) return;
        }
    }
}

COLD qv_status qv__nested_too_deep(qv_world *w, const node *n) {
    message m = {0};
    qv__message_add(&m, "effects are nested more than %d deep: ", QV_MAX_NESTING);
    add_readers(w, &m, n);
    return qv__fail_tree(w, QV_FULL, &m);
}

COLD void qv__run_lacks_memory(qv_world *w) {
    graph *g = qv__graph(w);
    if (g->own_failure || g->postponed) return;
    if (qv__current_run(w)->reader->flags & NODE_COMPUTED) g->failure = QV_NO_MEMORY;
    message name = {0};
    add_node(w, &name, qv__current_run(w)->reader);
    qv__dropped(w, QV_NO_MEMORY, "a dependency or the result of", name.text);
}

static void fail_with(qv_world *w, failure *f) {
    graph *g = qv__graph(w);
    if (g->failure) return;
    g->failure = f->status;
    g->own_failure = f;
    f->holders++;
}

void qv__fail_computed(qv_world *w, qv_status status, const char *text) {
    if (qv__graph(w)->failure) return;
    size_t length = strnlen(text, MESSAGE_CAPACITY - 1);
    failure *f = qv__alloc(qv__allocator(w), sizeof *f + length + 1);
    if (!f) {
        qv__run_lacks_memory(w);
        return;
    }
    *f = (failure){.status = status,
                   .stamp = qv__hash_bytes(HASH_START + (uint64_t)status, text, length),
                   .reported_in = UINT64_MAX};
    memcpy(f->text, text, length);
    f->text[length] = '\0';
    fail_with(w, f);
}

void qv__release_failure(qv_world *w, failure *f) {
    if (f && --f->holders == 0) qv__free(qv__allocator(w), f);
}

void qv__hold_failure(node *n, failure *f) {
    n->flags |= NODE_FAILED;
    n->extras->failure = f;
    n->extras->value_stamp = n->stamp;
    n->stamp = f->stamp;
}

COLD bool qv__keep_failure(qv_world *w, node *n) {
    graph *g = qv__graph(w);
    failure *f = g->own_failure;
    if (!f) return false;
    g->own_failure = NULL;
    g->failure = QV_OK;
    if (!qv__node_extras(w, n)) {
        qv__release_failure(w, f);
        qv__run_lacks_memory(w);
        return false;
    }
    qv__hold_failure(n, f);
    return true;
}

void qv__clear_failure(qv_world *w, node *n) {
    if (!(n->flags & NODE_FAILED)) return;
    n->flags &= ~(unsigned)NODE_FAILED;
    n->stamp = n->extras->value_stamp;
    qv__release_failure(w, n->extras->failure);
}

/* A cycle is also the result of the root call, as a limit that trips is. */
void qv__report_failure(qv_world *w, const node *n) {
    failure *f = n->extras->failure;
    if (f->reported_in == qv__tree(w)) return;
    f->reported_in = qv__tree(w);
    message m = {0};
    if (f->status != QV_CYCLE) {
        add_node(w, &m, n);
        qv__message_add(&m, " has failed: ");
    }
    qv__message_add(&m, "%s", f->text);
    if (f->status == QV_CYCLE && qv__depth(w) > 0) {
        qv__fail_tree(w, f->status, &m);
    } else {
        qv__report(w, f->status, &m);
    }
}

const char *qv__describe_cycle(qv_world *w, const node *n) {
    message *m = &qv__graph(w)->latest_cycle;
    qv__message_clear(m);
    bool is_derived = n->flags & NODE_DERIVED;
    if (is_derived) qv__message_add_site(m, qv__derived_value(n)->rule->site);
    qv__message_add(m, "a %s reads itself: ", is_derived ? "derived component" : "computed");
    add_readers(w, m, n);
    return m->text;
}

void qv__track_unfinished(qv_world *w, node *n) {
    uint64_t stamp = n->stamp;
    n->stamp = NO_STAMP;
    qv__track(w, n);
    n->stamp = stamp;
}

COLD void qv__read_failure(qv_world *w, node *n, unsigned flags) {
    const graph *g = qv__graph(w);
    if (g->own_failure) return; /* the rest of that run counts for nothing */
    bool is_handled = flags & QV_GET_TRY;
    bool spreads = !is_handled && qv__running_computed(w);

    /* A reader that fails with it must recover with it, so it depends on it even if it peeked. */
    if (spreads || (qv__follows_reads(w) && !(flags & QV_GET_UNTRACKED))) {
        if (n->flags & NODE_STALE) {
            qv__track_unfinished(w, n);
        } else {
            qv__track(w, n);
        }
    }
    if (n->flags & NODE_STALE) {
        if (spreads && n->flags & NODE_BUSY && !g->failure)
            qv__fail_computed(w, QV_CYCLE, qv__describe_cycle(w, n));
    } else if (spreads) {
        fail_with(w, n->extras->failure);
    } else if (!is_handled && !(n->flags & NODE_DERIVED)) {
        qv__report_failure(w, n);
    }
}

qv_status qv_set_failure(qv_world *w, qv_status status, const char *text) {
    if (!qv__running_computed(w)) return qv__mistake(w, "qv_set_failure: no computed is running");
    if (!status) return qv__mistake(w, "qv_set_failure: QV_OK is no failure");
    qv__fail_computed(w, status, text ? text : qv_status_message(status));
    return qv__graph(w)->failure;
}
