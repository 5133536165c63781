/* Replacing what a world holds. Values go straight into the store, so no notice is ever made. */
#include "image/parts.h"
#include "loop/loop.h"
#include "react/hooks.h"
#include "react/leash.h"
#include "react/teardown.h"
#include "react/write.h"
#include "signal/stand_in.h"

#define EACH_SLOT(slot, v)                                                                         \
    for (uint32_t cursor_ = 0, slot; (slot = qv__survey_next(v, &cursor_)) != 0;)

static qv_entity id_of(qv_world *w, uint32_t slot) { return qv__entity_at(qv__entities(w), slot); }

static bool lives_on(const qv_image *image, uint32_t slot) {
    return qv__image_find(image, id_of(image->world, slot)) != 0;
}

/* However large a world is, visiting it once is no loop for the guard to stop. */
static void refuel(qv_world *w) { w->fuel = w->guard.first_fuel; }

static bool stays(const survey *v, const qv_image *image, const subject *s) {
    bool saved = qv__map_find(&image->column_by_subject, qv__key(s, 0));
    return !saved && !(s->traits & TRAIT_BUILT_IN) && qv__is_listed(v->skip, s->type);
}

static void run_remove_hooks(const survey *v, const qv_image *image, uint32_t slot) {
    qv_world *w = v->world;
    bool ends = !lives_on(image, slot);
    for (uint32_t rank = NO_RANK;
         (rank = qv__rank_below(qv__entities(w), slot, rank)) != NO_RANK;) {
        subject *s = qv__ranked(w, rank);
        refuel(w);
        if (ends || !stays(v, image, s))
            qv__run_parting_hook(w, s, HOOK_REMOVE, id_of(w, slot), ends);
    }
}

static void empty_pool(qv_world *w, subject *s) {
    while (s->pool.count > 0) {
        refuel(w);
        qv__move_to_limbo(w, s, s->pool.slots[s->pool.count - 1]);
        qv__destroy_value(w, s, s->limbo);
    }
    s->pool.rank = NO_RANK;
}

/* The types that stay move down to the first ranks, which needs no memory. */
static void empty_pools(const survey *v, const qv_image *image) {
    qv_world *w = v->world;
    store *all = &w->store;
    uint32_t kept = 0;
    for (uint32_t rank = 0; rank < all->rank_count; rank++) {
        subject *s = qv__ranked(w, rank);
        if (!stays(v, image, s)) empty_pool(w, s);
    }
    for (uint32_t rank = 0; rank < all->rank_count; rank++) {
        pool *p = all->ranked[rank];
        if (p->rank == NO_RANK) continue;
        for (uint32_t i = 0; i < p->count; i++) {
            qv__rank_remove(&all->entities, p->slots[i], rank);
            qv__rank_add(&all->entities, p->slots[i], kept);
        }
        p->rank = kept;
        all->ranked[kept++] = p;
    }
    all->rank_count = kept;
}

/* Resources go last, as they do when a world is destroyed. */
static void clear(const survey *v, const qv_image *image) {
    qv_world *w = v->world;
    qv__dismiss_members(v);
    EACH_SLOT(slot, v) qv__unleash(w, slot);
    EACH_SLOT(slot, v) {
        refuel(w);
        if (!lives_on(image, slot)) qv__end_what_it_owns(w, slot);
    }
    for (uint32_t slot = qv__entities(w)->count; w->has_hooks && slot-- > QV_WORLD;) {
        if (!qv__flagged(qv__entities(w), slot, ENTITY_DEAD)) run_remove_hooks(v, image, slot);
    }
    EACH_SLOT(slot, v) {
        if (lives_on(image, slot)) continue;
        refuel(w);
        qv__bury(w, slot);
        qv__entity_recycle(qv__entities(w), qv__allocator(w), slot);
    }
    empty_pools(v, image);
    EACH_SLOT(slot, v) qv__forget_idle_states(w, id_of(w, slot));
}

static uint32_t stamp_of(qv_entity e) { return (uint32_t)(e >> 32) << ENTITY_FLAG_BITS; }

static void restore_ids(entities *es, const qv_image *image) {
    const entity_record used_up = {.stamp = ~(uint32_t)ENTITY_FLAGS | ENTITY_DEAD};
    for (uint32_t slot = QV_WORLD + 1; slot < image->slot_count; slot++) {
        if (slot >= es->count || qv__flagged(es, slot, ENTITY_DEAD)) es->records[slot] = used_up;
    }
    es->count = image->slot_count;
    for (uint32_t i = 0; i < image->entities.count; i++) {
        qv_entity e = image->entities.ids[i];
        if (!qv__entity_alive(es, e))
            es->records[qv__slot(e)] = (entity_record){.stamp = stamp_of(e)};
    }
    es->first_free = 0;
    for (uint32_t i = image->spares.count; i-- > 0;) {
        qv_entity e = image->spares.ids[i];
        es->records[qv__slot(e)] = (entity_record){stamp_of(e) | ENTITY_DEAD, {es->first_free}};
        es->first_free = qv__slot(e);
    }
}

static qv_status restore_value(qv_world *w, subject *s, qv_entity e, const void *value) {
    qv_status status = s->traits & TRAIT_GATED ? qv__place_state(w, e, s) : QV_OK;
    if (!status) status = qv__store_reserve(&w->store, &s->pool, qv__slot(e), value, 1);
    if (!status) status = qv__copy_value(w, s, s->limbo, value);
    if (status) return status;
    qv__store_commit(&w->store, &s->pool, qv__slot(e), s->limbo);
    qv__touch(w, s, qv__slot(e));
    return QV_OK;
}

static qv_status restore_column(qv_world *w, const column *c) {
    store *all = &w->store;
    if (!RESERVE(&all->allocator, all->ranked, all->rank_capacity, all->rank_count + 1))
        return QV_NO_MEMORY;
    c->subject->pool.rank = all->rank_count;
    all->ranked[all->rank_count++] = &c->subject->pool;
    qv_status status = QV_OK;
    for (row r = {.column = c}; !status && qv__next_row(&r);) {
        status = restore_value(w, c->subject, r.entity, r.value);
    }
    return status;
}

static qv_status restore_place(qv_world *w, placing p) {
    if (p.subject->traits & TRAIT_GATED) return qv__place_state(w, p.entity, p.subject);

    /* An index puts what it is told of last. */
    pool *indexed = &p.subject->pool;
    uint32_t slot = qv__slot(p.entity);
    const void *value = qv__pool_find(indexed, slot);
    if (value) indexed->index->update(&w->store, slot, value, value);
    return QV_OK;
}

static void end_orphans(qv_world *w, uint32_t slot) {
    qv__end_unfit_scopes(w, id_of(w, slot));
    for (uint32_t i = 0; i < w->subject_count; i++) {
        subject *s = w->subjects[i];
        if (!qv__pool_has(&s->pool, slot)) qv__end_component_ties(w, s, slot);
    }
}

static void run_insert_hooks(qv_world *w, subject *s) {
    for (uint32_t i = 0; s->traits & TRAIT_HOOKED && i < s->pool.count; i++) {
        qv_entity e = id_of(w, s->pool.slots[i]);
        refuel(w);
        qv__run_parting_hook(w, s, HOOK_ADD, e, false);
        qv__run_parting_hook(w, s, HOOK_INSERT, e, false);
    }
}

static qv_status fill(const survey *v, const qv_image *image) {
    qv_world *w = v->world;
    qv_status status = QV_OK;
    restore_ids(qv__entities(w), image);
    EACH_COLUMN(c, image) {
        if (!status) status = restore_column(w, c);
    }
    for (uint32_t i = 0; i < image->place_count && !status; i++) {
        status = restore_place(w, image->places[i]);
    }
    EACH_SLOT(slot, v) {
        refuel(w);
        if (qv__flagged(qv__entities(w), slot, ENTITY_OWNER)) end_orphans(w, slot);
    }
    EACH_COLUMN(c, image) run_insert_hooks(w, c->subject);
    return status;
}

static qv_status replace(const survey *v, const qv_image *image) {
    qv_world *w = v->world;
    list stand_ins;
    w->restores++;
    qv__evict_stand_ins(w, &stand_ins);
    clear(v, image);
    qv_status filled = fill(v, image);
    qv_status resettled = qv__resettle_stand_ins(w, &stand_ins);
    return filled ? filled : resettled;
}

static qv_status restore_bonds(const qv_image *image) {
    qv_status status = QV_OK;
    for (uint32_t i = 0; i < image->fact_count && !status; i++) {
        const qv_fact *f = &image->facts[i];
        if (f->kind == QV_FACT_TIE) status = qv_tie(image->world, f->entity, f->owner);
        if (f->kind == QV_FACT_MEMBER) status = qv__restore_member(image->world, f, f->entity);
    }
    return status;
}

static qv_status restore(qv_image *image, const qv_type *const *keep, qv_fault *fault) {
    qv_world *w = image->world;
    entities *es = qv__entities(w);
    event_loop *l;
    qv_status status = qv_image_check(image, fault);
    if (status) return status;
    if (!qv__image_is_whole(image)) {
        return qv__invalid(w, fault, "this is a subtree and not a whole world; spawn it instead");
    }
    if (!RESERVE(qv__allocator(w), es->records, es->capacity, image->slot_count))
        return QV_NO_MEMORY;
    if (image->has_clock && (status = qv__loop_ensure(w, &l))) return status;

    const survey v = {w, QV_WORLD, .skip = keep};
    aside saved = qv__aside_begin(w, QV_RESTORING);
    status = qv__cancel_delayed_events(&v);
    if (!status) status = replace(&v, image);
    qv__aside_end(w, saved);
    if (!status) status = restore_bonds(image);
    return status ? status : qv__restore_alarms(image);
}

qv_status qv_image_restore(qv_image *image, const qv_type *const *keep, qv_fault *fault) {
    qv_world *w = image->world;
    qv_status status = qv__require_rest(w, "restoring a world");
    if (status) return qv__explain(fault, status);
    qv__enter(w);
    return qv__explain(fault, qv__end(w, restore(image, keep, fault)));
}

uint64_t qv_restore_count(const qv_world *w) { return w->restores; }
