#include "signal/proxy_entity.h"

#include <quiver/entity.h>

#include "observer/registry.h"
#include "signal/graph/logged_graph.h"
#include "world/teardown.h"

static tie *find_tie(chain *ties, void (*end)(qv_world *, tie *)) {
    while (ties && CONTAINER_OF(ties, tie, link)->end != end) ties = ties->next;
    return ties ? CONTAINER_OF(ties, tie, link) : NULL;
}

static void source_ended(qv_world *w, tie *t) {
    proxy *s = CONTAINER_OF(t, proxy, to_source);
    qv__untie(&s->to_entity);
    qv__list_remove(&s->among_detached);
    qv__end_watchers(w, &s->watchers);
    if (s->entity) qv_despawn(w, s->entity);
    qv__free(qv__allocator(w), s);
}

void qv__hide_proxy(qv_world *w, tie *t) {
    if (t->end != source_ended || qv__is_attempting(w, AS_UNDO)) return;
    qv_entity e = CONTAINER_OF(t, proxy, to_source)->entity;
    if (qv__entity_lacks(qv__entities(w), e, ENTITY_DEAD | ENTITY_DYING)) qv__despawn_in_log(w, e);
}

static void entity_ended(qv_world *w, tie *t) {
    CONTAINER_OF(t, proxy, to_entity)->entity = QV_NONE;
}

proxy *qv__proxy_for(qv_world *w, node *source) {
    if (!qv__node_extras(w, source)) return NULL;
    tie *known = find_tie(source->extras->ties, source_ended);
    if (known) return CONTAINER_OF(known, proxy, to_source);
    proxy *s = qv__alloc(qv__allocator(w), sizeof *s);
    if (!s) return NULL;
    *s = (proxy){.to_source.end = source_ended, .source = source};
    qv__list_init(&s->among_detached);
    qv__chain_push(&source->extras->ties, &s->to_source.link);
    return s;
}

static node *announcer_of(const proxy *s) { return s->mirror ? s->mirror : s->source; }

static void take_entity_away(proxy *s) {
    qv__untie(&s->to_entity);
    announcer_of(s)->extras->entity = s->entity = QV_NONE;
}

static void undo_attaching(qv_world *w, node *source) {
    take_entity_away(qv__proxy_for(w, source));
}

/* An entity that is despawned with the log open may yet come back, so none takes its place. */
qv_status qv__proxy_attach(qv_world *w, proxy *s) {
    entities *es = qv__entities(w);
    if (qv__entity_writable(es, s->entity)) return QV_OK;
    bool logs = qv__is_logging(w);
    if (logs && s->entity) return QV_GONE;
    qv_entity e =
        logs ? qv__log_spawn(qv__store(w), QV_NONE) : qv__entity_create(es, qv__allocator(w));
    if (!e || qv__call_if_dropped(w, undo_attaching, s->source)) return QV_NO_MEMORY;
    qv__untie(&s->to_entity);
    if (qv__tie(w, &s->to_entity, entity_ended, &qv_owned_by(e))) {
        if (!logs) qv__entity_recycle(es, qv__allocator(w), qv__slot(e));
        return QV_NO_MEMORY;
    }
    qv__flag(es, qv__slot(e), ENTITY_PROXY);
    announcer_of(s)->flags |= NODE_WATCHED;
    announcer_of(s)->extras->entity = s->entity = e;
    qv__touch_life(w, qv__slot(e)); /* after a rollback, something may have read this id */
    return QV_OK;
}

/* Its triggers stay in their lists meanwhile, which is harmless, as a restore makes no notice. */
static void detach(qv_world *w, proxy *s, list *detached) {
    chain **watchers = qv__watchers(w, qv__slot(s->entity));
    if (watchers) qv__move_ties(watchers, &s->watchers);
    take_entity_away(s);
    qv__list_insert_before(detached, &s->among_detached);
}

void qv__condemn_proxies(qv_world *w) {
    entities *es = qv__entities(w);
    for (uint32_t slot = QV_WORLD; slot < es->count; slot++) {
        if (!qv__flagged(es, slot, ENTITY_DEAD) && qv__entity_unlisted(es, slot))
            qv__flag(es, slot, ENTITY_DYING);
    }
}

void qv__detach_proxies(qv_world *w, list *detached) {
    entities *es = qv__entities(w);
    qv__list_init(detached);
    for (uint32_t slot = QV_WORLD; slot < es->count; slot++) {
        if (!qv__flagged(es, slot, ENTITY_PROXY)) continue;
        qv__unflag(es, slot, ENTITY_PROXY);
        tie *t = find_tie(*qv__entity_ties(w, slot), entity_ended);
        if (t) detach(w, CONTAINER_OF(t, proxy, to_entity), detached);
    }
}

static qv_status reattach(qv_world *w, proxy *s) {
    chain *oldest_first = NULL;
    qv__chain_move_all(&s->watchers, &oldest_first);
    qv_status status = qv__proxy_attach(w, s);
    while (oldest_first && !status) {
        if (!qv__trigger_move(w, CONTAINER_OF(oldest_first, trigger, watch), qv__slot(s->entity)))
            status = QV_NO_MEMORY;
    }
    qv__end_watchers(w, &oldest_first);
    return status;
}

qv_status qv__reattach_proxies(qv_world *w, list *detached) {
    qv_status status = QV_OK;
    while (!qv__list_empty(detached)) {
        list *first = detached->next;
        qv__list_remove(first);
        qv__list_init(first);
        if (reattach(w, CONTAINER_OF(first, proxy, among_detached))) status = QV_NO_MEMORY;
    }
    return status;
}
