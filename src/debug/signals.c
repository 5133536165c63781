/* Showing the graph of signals, and saying why one has its value. A computed's runs are not traced,
 * so that they stay cheap. Its cause is the latest write among all that it is worked out from. */
#include "base/text.h"
#include "debug/why.h"
#include "signal/derived/derived.h"
#include "signal/signal.h"
#include "trace/trace.h"

enum { MOST_SOURCES = 24 };

typedef struct reached_node {
    const node *node;
    uint32_t reader; /* the place of the one that it was reached from */
} reached_node;

/* Nodes in the order in which they were reached, each once. */
typedef struct node_list {
    reached_node *items;
    uint32_t count, capacity;
    map seen;
    bool has_failed;
} node_list;

static void reach(node_list *l, const node *n, uint32_t reader) {
    if (n->flags & NODE_GONE || !qv__is_worth_naming(n) || qv__map_find(&l->seen, qv__key(n, 0)))
        return;
    if (RESERVE(LIBC_ALLOCATOR, l->items, l->capacity, l->count + (size_t)1) &&
        qv__map_ensure(&l->seen, LIBC_ALLOCATOR, qv__key(n, 0))) {
        l->items[l->count++] = (reached_node){n, reader};
    } else {
        l->has_failed = true;
    }
}

static void free_list(node_list *l) {
    qv__free(LIBC_ALLOCATOR, l->items);
    qv__map_free(&l->seen, LIBC_ALLOCATOR);
}

static bool is_of_store(const node *n) { return n->flags & (NODE_STORE | NODE_DERIVED); }
static bool is_reader(const node *n) {
    return n->flags & (NODE_COMPUTED | NODE_EFFECT) && !is_of_store(n);
}

typedef struct node_texts {
    message name, source, value;
} node_texts;

static void describe(qv_world *w, const node *n, node_texts *t) {
    qv__message_clear(&t->name);
    qv__message_clear(&t->source);
    qv__message_clear(&t->value);
    if (is_of_store(n)) {
        qv__add_source_name(w, &t->name, n);
        return;
    }
    qv__add_name(&t->name, qv__node_label(n));
    qv__message_add_place(&t->source, qv__node_label(n).site);
    if (n->flags & NODE_FAILED) {
        qv__message_add(&t->value, "%s", n->extras->failure->text);
    } else if (!(n->flags & NODE_EFFECT) && !(n->flags & NODE_DIRTY && !n->sources)) {
        qv__add_value_text(w, &t->value, qv__node_record(w, n), qv__node_value(n), NULL);
    }
}

/* Why */

static uint64_t latest_of_type(const recorder *r, const type_record *of) {
    uint64_t latest = 0;
    const table *all = of->index < r->latest.type_count ? &r->latest.by_type[of->index] : NULL;
    for (uint32_t slot = 0; all && slot >> TABLE_SHIFT < all->page_count; slot++) {
        const uint64_t *id = TABLE_FIND(all, uint64_t, slot);
        if (id && *id > latest) latest = *id;
    }
    const trace_record *e = qv__find_record(r, latest).record;
    return e && !e->is_dropped ? latest : 0;
}

static uint64_t latest_write(qv_world *w, const node *n) {
    const recorder *r = qv__recorder(w);
    if (n->flags & NODE_DERIVED)
        return qv__latest_write(w, qv__derived_value(n)->rule->record, qv__derived_value(n)->entity,
                                QV_NONE);
    if (n->flags & NODE_STORE)
        return n->about ? qv__latest_write(w, n->watched, n->about, QV_NONE)
                        : latest_of_type(r, n->watched);
    uint64_t id = qv__latest_of(r, qv__signal_subject(qv__slab_id(&n->item)));
    const trace_record *e = qv__find_record(r, id).record;
    return e && e->target == qv__slab_id(&n->item) ? id : 0;
}

/* Adds an entry that no record stands for, beneath the last. */
static qv_trace *append_computed(qv_world *w, qv_trace *t, const node *n) {
    const qv_trace_entry *last = t->count ? &t->entries[t->count - 1] : NULL;
    node_texts texts;
    describe(w, n, &texts);
    if (n->flags & NODE_STALE)
        qv__message_add(&texts.value, "%s(not read since)", texts.value.length ? " " : "");
    if (n->sources) qv__message_add(&texts.value, ", ");
    qv__add_source_names(w, &texts.value, n);
    return qv__trace_append(t, &(qv_trace_entry){.id = qv__recorder(w)->next + t->count,
                                                 .cause = last ? last->id : 0,
                                                 .tree = last ? last->tree : 0,
                                                 .kind = "computed",
                                                 .name = texts.name.text,
                                                 .source = texts.source.text,
                                                 .after = texts.value.text});
}

qv_trace *qv__take_why_of_signal(qv_world *w, qv_signal handle) {
    const node *asked = qv__find_signal(w, handle);
    if (!asked || !qv__recorder(w)) return qv__take_entry(w, 0, 0);
    node_list l = {0};
    uint64_t latest = 0;
    uint32_t best = 0;
    reach(&l, asked, 0);
    for (uint32_t i = 0; i < l.count; i++) {
        const node *n = l.items[i].node;
        for (const edge *e = is_reader(n) ? n->sources : NULL; e; e = e->next)
            reach(&l, e->source, i);
        uint64_t id = is_reader(n) ? 0 : latest_write(w, n);
        if (id > latest) best = i;
        if (id > latest) latest = id;
    }
    qv_trace *t = l.has_failed || !l.count ? NULL : qv__take_entry(w, latest, UINT32_MAX);
    for (uint32_t at = best; t; at = l.items[at].reader) {
        if (is_reader(l.items[at].node)) t = append_computed(w, t, l.items[at].node);
        if (at == 0) break;
    }
    free_list(&l);
    return t;
}

/* The graph */

static bool has_text(const char *text, const char *sought) {
    for (; *text; text++) {
        if (qv__same_but_for_case(text, sought, strlen(sought))) return true;
    }
    return !*sought;
}

static void seek(node_list *l, const slab *nodes, const char *sought, size_t most, size_t *count) {
    EACH_IN_SLAB(const node, n, nodes) {
        if (n->flags & (NODE_GONE | NODE_STORE | NODE_ROW | NODE_BUILT_IN)) continue;
        message name;
        qv__message_clear(&name);
        if (*sought) qv__add_source(&name, qv__node_label(n));
        if (has_text(name.text, sought) && (*count)++ < most) reach(l, n, 0);
    }
}

static bool visit_node(qv_world *w, const node *n, bool (*visit)(const graph_node *n, void *user),
                       void *user) {
    node_texts texts;
    describe(w, n, &texts);
    uint64_t sources[MOST_SOURCES];
    size_t count = 0;
    for (const edge *e = is_reader(n) ? n->sources : NULL; e && count < MOST_SOURCES; e = e->next)
        sources[count++] = (uintptr_t)e->source;
    bool is_signal = !is_of_store(n) && !(n->flags & NODE_EFFECT);
    qv_entity about = n->flags & NODE_DERIVED ? qv__derived_value(n)->entity
                      : n->flags & NODE_STORE ? n->about
                                              : QV_NONE;
    return visit(&(graph_node){.key = (uintptr_t)n,
                               .signal = is_signal ? qv__signal_handle(n) : (qv_signal){0},
                               .kind = is_of_store(n) ? "store"
                                       : !is_signal   ? "effect"
                                       : is_reader(n) ? "computed"
                                                      : "signal",
                               .name = texts.name.text,
                               .source = texts.source.text,
                               .value = texts.value.text,
                               .entity = qv__entity_alive(qv__entities(w), about) ? about : QV_NONE,
                               .is_stale = is_signal && n->flags & NODE_STALE,
                               .has_failed = n->flags & NODE_FAILED,
                               .sources = sources,
                               .source_count = count},
                 user);
}

bool qv__each_node(qv_world *w, const char *sought, size_t most, size_t *count,
                   bool (*visit)(const graph_node *n, void *user), void *user) {
    node_list l = {0};
    *count = 0;
    if (!qv__graph(w)) return true;
    seek(&l, &qv__graph(w)->signals, sought, most, count);
    seek(&l, &qv__graph(w)->effects, sought, most, count);
    for (uint32_t i = 0; i < l.count && !l.has_failed; i++) {
        const node *n = l.items[i].node;
        const edge *e = is_reader(n) ? n->sources : NULL;
        for (int shown = 0; e && shown < MOST_SOURCES && l.count < 2 * most; e = e->next, shown++)
            reach(&l, e->source, i);
        l.has_failed |= !visit_node(w, n, visit, user);
    }
    free_list(&l);
    return !l.has_failed;
}
