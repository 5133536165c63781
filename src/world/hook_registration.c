/* Adding hooks to a type, and ending them. */
#include "executor/call_frame.h"
#include "executor/error_report.h"
#include "world/hooks.h"
#include "world/owners.h"

/* A type's ring does not change while a hook runs. */
static void end_set(qv_world *w, tie *t) {
    hook_set *set = CONTAINER_OF(t, hook_set, tie);
    memset(set->run, 0, sizeof set->run);
    qv__untie(t);
    t->end = NULL;
    qv__chain_push(&w->ended_hooks, &t->link);
    if (!w->hooking) qv__free_ended_hooks(w);
}

void qv__free_ended_hooks(qv_world *w) {
    while (w->ended_hooks) {
        hook_set *set = CONTAINER_OF(w->ended_hooks, hook_set, tie.link);
        hook_set ended = *set;
        list **ring = &qv__world_type(set->record)->hooks;
        qv__untie(&set->tie);
        qv__ring_remove(ring, &set->link);
        if (!*ring) set->record->traits &= ~(uint32_t)TRAIT_HOOKED;
        qv__slab_give_back(&w->hook_sets, &set->item);
        qv__release(w, ended.release, ended.user);
    }
}

void qv__end_hooks(qv_world *w) {
    EACH_IN_SLAB(hook_set, set, &w->hook_sets) {
        if (set->tie.end) end_set(w, &set->tie);
    }
}

/* Only a reload makes one that is older than the last. */
static void insert_in_order(list **ring, hook_set *set) {
    list *first = *ring, *next = first;
    while (first && *ring == first &&
           CONTAINER_OF(next->prev, hook_set, link)->order > set->order) {
        next = next->prev;
        if (next == first) *ring = &set->link;
    }
    qv__ring_append(first ? &next : ring, &set->link);
}

static qv_status add_set(qv_world *w, const qv_hook_desc *d, qv_hook *handle) {
    if (w->hooking) return qv__mistake(w, "qv_hook: hooks cannot be added from inside a hook");
    if (!d->add && !d->replace && !d->insert && !d->despawn && !d->remove)
        return qv__mistake(w, "qv_hook: give a hook to add; to end hooks, use qv_hook_cancel");
    type_record *r;
    qv_status status = qv__record_for(w, d->type, TRAITS_OF_UNWRITABLE, "qv_hook", &r);
    if (status) return status;
    hook_set *set = qv__slab_take(&w->hook_sets, qv__allocator(w));
    if (!set) return QV_NO_MEMORY;
    *set = (hook_set){set->item,
                      .run = {d->add, d->replace, d->insert, d->despawn, d->remove},
                      .user = d->user,
                      .site = d->site,
                      .release = d->release,
                      .record = r};
    status = qv__tie(w, &set->tie, end_set, &d->owner);
    if (!status) status = qv__log_new(w, &set->tie);
    if (status) {
        qv__untie(&set->tie);
        qv__slab_give_back(&w->hook_sets, &set->item);
        return status;
    }
    set->order = qv__tick(w);
    insert_in_order(&qv__world_type(r)->hooks, set);
    for (unsigned kind = 0; kind < HOOK_KINDS; kind++) {
        if (set->run[kind]) qv__world_type(r)->hook_kinds |= 1U << kind;
    }
    r->traits |= TRAIT_HOOKED;
    handle->id = qv__slab_id(&set->item);
    return QV_OK;
}

qv_status qv_hook_using(qv_world *w, const qv_hook_desc *desc) {
    if (qv__is_missing(w, desc, "qv_hook")) return QV_MISUSE;
    qv_hook handle = {0};
    qv_status status = qv__begin_at(w, desc->site);
    if (!status) status = add_set(w, desc, &handle);
    if (desc->handle) *desc->handle = handle;
    if (status) qv__release(w, desc->release, desc->user);
    return qv__end(w, status);
}

static void tell_of_values(qv_world *w, const hook_set *set) {
    nested_scope outer = qv__scope_begin(w, QV_RESTORING);
    const pool *p = &set->record->pool;
    for (uint32_t cursor = 0, slot; (slot = qv__store_next(qv__store(w), p, &cursor));) {
        qv__restart_callback_count(w);
        qv__run_stored_hook(w, set, HOOK_ADD, qv__entity_at(qv__entities(w), slot), false);
        qv__run_stored_hook(w, set, HOOK_INSERT, qv__entity_at(qv__entities(w), slot), false);
    }
    qv__drain_hooks(w);
    qv__scope_end(w, outer);
}

qv_status qv__hook_catch_up(qv_world *w, qv_hook handle) {
    const hook_set *set = qv__slab_find(&w->hook_sets, handle.id);
    if (!set) return QV_STALE;
    qv_status status = qv__begin(w);
    if (!status) tell_of_values(w, set);
    return qv__end(w, status);
}

qv_status qv_hook_cancel(qv_world *w, qv_hook handle) {
    hook_set *set = qv__slab_find(&w->hook_sets, handle.id);
    if (!set || !set->tie.end || set->tie.endings) return QV_STALE;
    qv_status status = qv__begin_ending(w);
    if (!status) status = qv__end_tie(w, &set->tie);
    return qv__end(w, status);
}
