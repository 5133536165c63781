/* The entries of stamps, of computeds' runs and of effects that wake. */
#include "signal/graph/logged_graph.h"

#include "signal/derived/derived.h"

/* Stamps. A store source may be freed meanwhile, so these go by id. */

typedef struct logged_stamp {
    log_entry entry;
    uint64_t id, stamp;
} logged_stamp;

static void undo_stamp(qv_world *w, void *entry) {
    const logged_stamp *logged = entry;
    node *n = qv__slab_find(&qv__graph(w)->signals, logged->id);
    if (!n) return;
    n->stamp = logged->stamp;
    qv__mark_readers(w, n);
}

bool qv__log_stamp(qv_world *w, const node *n) {
    static const log_kind kind = {.undo = undo_stamp};
    logged_stamp *made = LOG_ENTRY(w, logged_stamp, &kind);
    if (made) *made = (logged_stamp){made->entry, qv__slab_id(&n->item), n->stamp};
    return made;
}

/* Runs */

typedef struct logged_run {
    log_entry entry;
    node *node;
    edge *sources;
    failure *failure;
    uint64_t stamp; /* of its value */
    bool was_dirty, was_present;
} logged_run;

/* A store source lasts only while it has edges, so those are parked there. */
static void set_aside(edge *sources) {
    for (edge *e = sources; e; e = e->next) {
        qv__chain_remove(&e->among_readers);
        if (e->source->flags & NODE_STORE) qv__chain_push(&e->source->parked, &e->among_readers);
    }
}

static void link_again(graph *g, edge *sources) {
    for (edge *e = sources; e; e = e->next) {
        qv__chain_remove(&e->among_readers);
        if (e->source->flags & NODE_ENDED) {
            qv__detach_edge(g, e);
        } else {
            qv__chain_push(&e->source->readers, &e->among_readers);
        }
    }
}

static void forget_run(qv_world *w, void *entry) {
    logged_run *run = entry;
    qv__drop_edges(w, &run->sources);
    qv__release_failure(w, run->failure);
}

/* A release function may end a node for good as an inner trial is dropped. */
static void undo_run(qv_world *w, void *entry) {
    logged_run *run = entry;
    node *n = run->node;
    if (n->flags & NODE_ENDED) {
        forget_run(w, run);
        return;
    }
    qv__drop_edges(w, &n->sources);
    n->sources = run->sources;
    link_again(qv__graph(w), n->sources);
    qv__clear_failure(w, n);
    n->stamp = run->stamp;
    if (run->failure) qv__hold_failure(n, run->failure);
    if (n->flags & NODE_DERIVED) {
        qv__derived_value(n)->is_present = run->was_present;
        qv__wake_derived(w, n);
    }
    n->flags |= NODE_STALE | NODE_NOTIFIED | (run->was_dirty ? NODE_DIRTY : 0U);
    qv__mark_readers(w, n);
}

bool qv__log_run(qv_world *w, node *n) {
    static const log_kind kind = {.undo = undo_run, .seal = forget_run};
    logged_run *run = LOG_ENTRY(w, logged_run, &kind);
    if (!run) return false;
    bool has_failed = n->flags & NODE_FAILED;
    *run = (logged_run){.entry = run->entry,
                        .node = n,
                        .sources = n->sources,
                        .failure = has_failed ? n->extras->failure : NULL,
                        .stamp = has_failed ? n->extras->value_stamp : n->stamp,
                        .was_dirty = n->flags & NODE_DIRTY,
                        .was_present = n->flags & NODE_DERIVED && qv__derived_value(n)->is_present};
    if (has_failed) run->failure->holders++;
    set_aside(n->sources);
    n->sources = NULL;
    return true;
}

/* Effects */

typedef struct logged_waking {
    log_entry entry;
    node *effect;
    struct logged_waking *next;
} logged_waking;

/* Older entries have yet to mark their readers, so it is withdrawn later. */
static void undo_waking(qv_world *w, void *entry) {
    logged_waking *waking = entry;
    waking->next = qv__graph(w)->undone_wakings;
    qv__graph(w)->undone_wakings = waking;
}

void qv__log_waking(qv_world *w, node *effect) {
    static const log_kind kind = {.undo = undo_waking};
    logged_waking *made = LOG_ENTRY(w, logged_waking, &kind);
    if (made) made->effect = effect;
}

static void withdraw_effects(graph *g) {
    for (; g->undone_wakings; g->undone_wakings = g->undone_wakings->next) {
        node *n = g->undone_wakings->effect, *next_in_queue = n->next;
        if (n->flags & NODE_ENDED) continue;
        qv__rearm(n);
        n->next = next_in_queue;
        n->flags |= NODE_NOTIFIED | NODE_WITHDRAWN;
    }
}

static bool is_about_to_end(const qv_world *w, const node *n) {
    const derived_value *v = n->flags & NODE_DERIVED ? qv__derived_value(n) : NULL;
    return v ? !qv__fits_rule(w, v->rule, v->entity) : n->flags & NODE_HIDDEN;
}

/* An effect depends on what its cancelled block read, but as that is now. Otherwise the cancelling
 * would wake it, and it would run the block again without end. */
static void forget_what_was_seen(qv_world *w, edge **from) {
    tracked_run *r = qv__current_run(w);
    const edge *unread = *r->cursor;
    for (edge *e; (e = *from) != unread;) {
        if (is_about_to_end(w, e->source)) {
            *from = e->next;
            e->next = NULL;
            e->source->read_in = 0;
            qv__drop_edges(w, &e);
        } else {
            e->seen = e->source->stamp;
            from = &e->next;
        }
    }
    r->cursor = from;
}

void qv__on_attempt(qv_world *w, attempt_news news) {
    graph *g = qv__graph(w);
    graph_level *level = qv__graph_level(w);
    if (news == ATTEMPT_BEGINS) {
        const tracked_run *r = qv__current_run(w);
        *level = (graph_level){.last_stamp = g->last_stamp};
        if (r && r->reader->flags & NODE_BUSY) level->first_read = qv__next_read(w);
        if (qv__derived(w)) qv__note_derived_queue(w, level);
        g->prepared |= NODE_COMPUTED;
        return;
    }
    if (qv__store(w)->log.depth == 1) g->prepared &= ~(unsigned)NODE_COMPUTED;
    if (news == ATTEMPT_IS_KEPT) return;
    if (level->first_read) forget_what_was_seen(w, level->first_read);
    withdraw_effects(g);
    if (qv__derived(w)) qv__withdraw_derived(w, level);
}
