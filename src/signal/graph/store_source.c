/* A store source is a node that lets computeds and effects depend on the store. It stands for one
 * component of one entity, for a type on every entity, for one name, or for whether an entity is
 * alive. It lasts while it has readers. */
#include "signal/graph/graph.h"

#include "internal.h"
#include "signal/graph/computed.h"
#include "signal/graph/logged_graph.h"
#include "world/name_reads.h"
#include "world/world.h"

/* An entity that is gone has nothing to track yet. */
static bool track(qv_world *w, type_record *r, qv_entity e) {
    return (qv__slot(e) && !qv__entity_alive(qv__entities(w), e)) ||
           qv__track_value(w, r, qv__slot(e));
}

static bool may_be_spawned(const entities *es, qv_entity e) {
    return qv__slot(e) && (qv__slot(e) >= es->count || e >= qv__entity_at(es, qv__slot(e)));
}

/* A reader that saw no value sees none now either, but must run again to follow the entity's life.
 */
void qv__track_revived_entities(qv_world *w) {
    const graph *g = qv__graph(w);
    for (uint32_t i = 0; g && i < g->signals.count; i++) {
        node *n = qv__slab_at(&g->signals, i);
        if (!n || !(n->flags & NODE_STORE)) continue;
        if (qv__entity_alive(qv__entities(w), n->about)) {
            qv__store_track(qv__store(w), &n->watched->pool, qv__slot(n->about));
        } else if (n->watched->type && may_be_spawned(qv__entities(w), n->about)) {
            n->stamp = qv__new_stamp(w);
            qv__mark_readers(w, n);
        }
    }
}

/* After a restore from memory, a spawn may get an id that still has a source. */
static node *source_for(qv_world *w, type_record *r, qv_entity e) {
    graph *g = qv__graph(w);
    map_value *entry = qv__map_ensure(&g->store_sources, qv__allocator(w), qv__key(r, e));
    if (!entry) return NULL;
    if (entry->pointer) {
        bool is_tracked = !qv__entity_alive(qv__entities(w), e) ||
                          qv__store_tracks(qv__store(w), &r->pool, qv__slot(e));
        return is_tracked || track(w, r, e) ? entry->pointer : NULL;
    }
    node *source = track(w, r, e) ? qv__node_create(w, NODE_STORE) : NULL;
    if (!source) {
        qv__map_remove(&g->store_sources, qv__key(r, e));
        return NULL;
    }
    source->watched = r;
    source->about = e;
    source->stamp = qv__new_stamp(w);
    return entry->pointer = source;
}

void qv__free_source_if_unread(qv_world *w, node *source) {
    if (source->readers || source->parked) return;
    graph *g = qv__graph(w);
    qv__map_remove(&g->store_sources, qv__key(source->watched, source->about));
    qv__slab_give_back(&g->signals, &source->item);
}

static NOINLINE void track_any(qv_world *w, qv_entity e, const qv_type *type) {
    type_record *r = qv__untyped(w);
    qv_status status = type ? qv__record_for(w, type, 0, "qv_get", &r) : QV_OK;
    if (status == QV_MISUSE) return;
    node *source = status ? NULL : source_for(w, r, e);
    if (!source) {
        qv__run_lacks_memory(w);
        return;
    }
    qv__track(w, source);
    qv__free_source_if_unread(w, source);
}

/* A run nearly always reads what the last one did, so the next edge leads straight to the source.
 */
void qv__on_store_read(qv_world *w, qv_entity e, const qv_type *type) {
    tracked_run *run = qv__current_run(w);
    node *next = run->next ? run->next->source : NULL;
    if (next && next->flags & NODE_STORE && next->about == e && next->watched->type == type &&
        (!qv__slot(e) || (qv__slot(e) < qv__entities(w)->count &&
                          qv__store_tracks(qv__store(w), &next->watched->pool, qv__slot(e))))) {
        qv__read_again(run, next);
    } else {
        track_any(w, e, type);
    }

    /* After a rollback a spawn may get this id, and is told only as the start of a life. */
    if (type && qv__slot(e) && UNLIKELY(!qv__entity_alive(qv__entities(w), e)))
        track_any(w, e, NULL);
}

/* Only the stamp that it had when the block or trial began need be logged. A source that has that
 * stamp is as it should be, whatever else is being undone. */
static NOINLINE bool may_restamp(qv_world *w, const node *source) {
    if (source->stamp > qv__graph_level(w)->last_stamp) return true;
    if (qv__is_logging(w)) qv__log_stamp(w, source);
    return !qv__is_undoing(w);
}

static void touch_source(qv_world *w, const type_record *r, qv_entity e) {
    const map_value *entry = qv__map_find(&qv__graph(w)->store_sources, qv__key(r, e));
    if (!entry) return;
    node *source = entry->pointer;
    if (UNLIKELY(qv__store(w)->log.depth) && !may_restamp(w, source)) return;
    source->stamp = qv__new_stamp(w);
    qv__mark_readers(w, source);
}

static NOINLINE void touch_name(qv_world *w, const type_record *r, uint32_t slot) {
    const qv_name *name = slot ? qv__stored(w, r, slot) : NULL;
    if (name && name->text) touch_source(w, r, qv__name_key(name->text));
    if (!slot) touch_source(w, r, ORDER_OF_NAMES);
}

void qv__on_store_change(qv_world *w, type_record *r, uint32_t slot) {
    qv_entity e = qv__entity_at(qv__entities(w), slot);
    touch_source(w, r, e);
    if (!(r->pool.extras & POOL_TRACK_ALL)) return;
    touch_source(w, r, QV_NONE);
    if (r == qv__names(w)) touch_name(w, r, slot);
    chain **followers = TABLE_FIND(&qv__graph(w)->followers, chain *, r->index);
    for (chain *c = followers ? *followers : NULL; c; c = c->next) {
        follower *f = CONTAINER_OF(c, follower, link);
        f->touched(w, f, e);
    }
}

void qv__touch_key(qv_world *w, const qv_type *type, uint64_t key) {
    if (qv__graph(w)) touch_source(w, qv__known(w, type), key);
}

bool qv__follow(qv_world *w, type_record *r, follower *f) {
    chain **followers = TABLE_ENSURE(&qv__graph(w)->followers, qv__allocator(w), chain *, r->index);
    if (!followers || !qv__track_value(w, r, 0)) return false;
    qv__chain_push(followers, &f->link);
    return true;
}
