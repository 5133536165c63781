#include "signal/graph/dependency_set.h"

#include "signal/graph/computed.h"

typedef struct dependency {
    edge edge;
    list in_part;
    map_key key;
    uint32_t part; /* NO_PART once it is dropped, if it is still among the marked */
    bool is_marked;
} dependency;

static bool is_one_row(uint32_t which) { return which < THE_SOURCE_LIST; }
static map_key key_of_part(uint32_t which) { return (map_key){1, which}; }

void qv__begin_part(qv_world *w, dependency_set *set, uint32_t which) {
    set->part = which;
    qv__read_in_any_order(w);
}

void qv__note_marked(edge *e) {
    dependency *d = CONTAINER_OF(e, dependency, edge);
    dependency_set *set = qv__dependencies(e->reader);
    e->reader->flags |= NODE_DIRTY;
    if (d->is_marked) return;
    d->is_marked = true;
    e->next = set->marked;
    set->marked = e;
}

/* There must be room in the map. */
static void join_part(qv_world *w, dependency_set *set, dependency *d, uint32_t which) {
    qv__map_join_ring(&set->by_part, qv__allocator(w), key_of_part(which), &d->in_part);
    d->part = which;
    set->of_single_rows += is_one_row(which);
}

static void leave_part(dependency_set *set, dependency *d) {
    qv__map_leave_ring(&set->by_part, key_of_part(d->part), &d->in_part);
    set->of_single_rows -= is_one_row(d->part);
    d->part = NO_PART;
}

static void drop(qv_world *w, dependency_set *set, dependency *d) {
    leave_part(set, d);
    qv__map_remove(&set->by_source, d->key);
    qv__unlink_edge(w, &d->edge);
    d->edge.source = &qv__graph(w)->gone;
    if (!d->is_marked) qv__free(qv__allocator(w), d);
}

void qv__forget_part(qv_world *w, dependency_set *set, uint32_t which) {
    for (list *first; (first = qv__map_pointer(&set->by_part, key_of_part(which)));)
        drop(w, set, CONTAINER_OF(first, dependency, in_part));
}

static dependency *create(qv_world *w, dependency_set *set, node *source, map_key key) {
    const allocator *a = qv__allocator(w);
    dependency *d = qv__map_reserve(&set->by_source, a, 1) ? qv__alloc(a, sizeof *d) : NULL;
    if (!d) return NULL;
    *d = (dependency){.edge = {.source = source, .reader = qv__current_run(w)->reader}, .key = key};
    qv__chain_push(&source->readers, &d->edge.among_readers);
    qv__map_ensure(&set->by_source, a, key)->pointer = d;
    join_part(w, set, d, set->part);
    return d;
}

void qv__add_dependency(qv_world *w, node *source) {
    const tracked_run *r = qv__current_run(w);
    dependency_set *set = qv__dependencies(r->reader);
    map_key key = qv__key(source, is_one_row(set->part) ? EVERY_ROW : set->part);
    dependency *d = qv__map_pointer(&set->by_source, key);

    /* A source that has ended has left its address to this one. */
    if (d && d->edge.source != source) {
        drop(w, set, d);
        d = NULL;
    }
    if (!qv__map_reserve(&set->by_part, qv__allocator(w), 1) ||
        (!d && !(d = create(w, set, source, key)))) {
        qv__run_lacks_memory(w);
        return;
    }
    if (is_one_row(d->part) && d->part != set->part) {
        leave_part(set, d);
        join_part(w, set, d, EVERY_ROW);
    }
    d->edge.seen = source->stamp;
    if (!is_one_row(d->part)) source->read_in = r->serial;
    if ((source->flags & (NODE_STALE | NODE_BUSY)) == NODE_STALE) qv__note_marked(&d->edge);
}

/* Working one row out again costs no more than asking, and that row may have gone. */
static bool has_changed(qv_world *w, const dependency *d) {
    node *source = d->edge.source;
    if (is_one_row(d->part) || source->flags & NODE_HIDDEN) return true;
    if (source->flags & NODE_STALE && qv__refresh(w, source) == QV_CYCLE) return true;
    return d->edge.seen != source->stamp;
}

uint32_t qv__take_changed_part(qv_world *w, dependency_set *set) {
    while (set->marked) {
        dependency *d = CONTAINER_OF(set->marked, dependency, edge);
        uint32_t which = d->part;
        bool is_changed = which && has_changed(w, d);
        if (qv__graph(w)->failure) break;
        set->marked = d->edge.next;
        d->is_marked = false;
        if (!which) qv__free(qv__allocator(w), d);
        if (!is_changed) continue;
        qv__forget_part(w, set, which);
        return which;
    }
    return NO_PART;
}

void qv__dependency_set_free(qv_world *w, dependency_set *set) {
    while (set->by_source.count) drop(w, set, qv__map_at(&set->by_source, 0)->pointer);
    for (edge *e = set->marked, *next; e; e = next) {
        next = e->next;
        qv__free(qv__allocator(w), CONTAINER_OF(e, dependency, edge));
    }
    qv__map_free(&set->by_source, qv__allocator(w));
    qv__map_free(&set->by_part, qv__allocator(w));
}
