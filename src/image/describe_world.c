/* Telling the facts of a live world. */
#include "executor/call_frame.h"
#include "executor/task_stack.h"
#include "image/image_private.h"
#include "image/set_aside.h"
#include "internal.h"
#include "machine/crowd/crowd.h"
#include "store/hierarchy.h"
#include "store/store.h"
#include "world/owners.h"

static qv_status describe_entities(const subset *v) {
    qv_fact fact = {.kind = QV_FACT_ENTITY};
    qv_status status = QV_OK;
    for (uint32_t cursor = 0, slot; !status && (slot = qv__subset_next(v, &cursor));) {
        fact.entity = qv__id_of_slot(v->world, slot);
        status = v->tell(&fact, v->user);
    }
    return status;
}

/* Signals are not saved, so the ids of their proxy entities are told as spare ones. They come
 * first, so that a world which observes as many signals takes the same ids when it is restored. */
static qv_status describe_proxies(const subset *v) {
    const entities *es = qv__entities(v->world);
    qv_status status = QV_OK;
    for (uint32_t slot = QV_WORLD; slot < es->count && !status; slot++) {
        if (qv__entity_unlisted(es, slot) && !qv__flagged(es, slot, ENTITY_DEAD))
            status =
                qv__tell(v, (qv_fact){QV_FACT_SPARE, .entity = qv__id_of_slot(v->world, slot)});
    }
    return status;
}

/* Nor are undo stacks, so the ids that they hold are spare too. */
static qv_status describe_held_ids(const subset *v) {
    const entities *es = qv__entities(v->world);
    qv_status status = QV_OK;
    for (uint32_t slot = QV_WORLD; slot < es->count && !status; slot++) {
        qv_entity next = qv__slot_is_held(es, slot) ? qv__id_after(es, slot) : QV_NONE;
        if (next) status = qv__tell(v, (qv_fact){QV_FACT_SPARE, .entity = next});
    }
    return status;
}

static qv_status describe_spares(const subset *v) {
    const entities *es = qv__entities(v->world);
    qv_fact fact = {.kind = QV_FACT_SPARE};
    uint32_t last = es->count - 1;
    bool last_is_known = !qv__flagged(es, last, ENTITY_DEAD) ||
                         (qv__slot_is_held(es, last) && qv__id_after(es, last));
    for (uint32_t slot = es->first_free; slot; slot = (uint32_t)es->ranks[slot]) {
        last_is_known |= slot == last;
        fact.entity = qv__id_of_slot(v->world, slot);
        qv_status status = v->tell(&fact, v->user);
        if (status) return status;
    }

    /* A slot that has used up its generations is told as a gap, so something must follow it. */
    fact.entity = es->count;
    return last_is_known ? QV_OK : v->tell(&fact, v->user);
}

static qv_status describe_type(const subset *v, const type_record *r) {
    bool whole = qv__subset_is_whole(v);
    bool introduced = whole;
    qv_fact type = {QV_FACT_TYPE, .value.type = r->type};
    qv_fact value = {QV_FACT_VALUE, .value.type = r->type};
    qv_status status = whole ? v->tell(&type, v->user) : QV_OK;
    for (uint32_t cursor = 0, slot;
         !status && (slot = whole ? qv__store_next(qv__store(v->world), &r->pool, &cursor)
                                  : qv__subset_next(v, &cursor));) {
        value.entity = qv__id_of_slot(v->world, slot);
        value.value.data = qv__stored(v->world, r, slot);
        if (!whole && !(value.value.data && qv__subset_keeps(v, r, slot))) continue;
        if (!introduced) status = v->tell(&type, v->user);
        if (!status) status = v->tell(&value, v->user);
        introduced = true;
    }
    return status;
}

static qv_status describe_values(const subset *v) {
    qv_status status = QV_OK;
    for (uint32_t rank = 0; rank < qv__store(v->world)->rank_count && !status; rank++) {
        const type_record *r = qv__ranked(v->world, rank);
        if (!qv__subset_skips(v, r)) status = describe_type(v, r);
    }
    return status;
}

typedef uint32_t successor_fn(const store *s, const pool *p, uint32_t slot);

/* For siblings, or entities with one name. Restoring a value puts its entity last among those, so
 * facts are needed only from where their order departs from that of their rows. */
static qv_status describe_order(const subset *v, const type_record *r, uint32_t first,
                                successor_fn *after) {
    const store *all = qv__store(v->world);
    uint32_t slot = first;
    for (uint32_t next; (next = after(all, &r->pool, slot)); slot = next) {
        if (all->order || all->entities.records[next].row < all->entities.records[slot].row) break;
    }
    qv_status status = QV_OK;
    while (!status && (slot = after(all, &r->pool, slot))) {
        status = qv__tell(v, (qv_fact){QV_FACT_PLACE, .entity = qv__id_of_slot(v->world, slot),
                                       .value.type = r->type});
    }
    return status;
}

static uint32_t next_sibling(const store *s, const pool *p, uint32_t slot) {
    return qv__hierarchy_node(s, slot)->next;
}

static qv_status describe_places_of(const subset *v, uint32_t slot) {
    qv_world *w = v->world;
    const hierarchy_node *k = qv__hierarchy_node(qv__store(w), slot);
    const qv_name *name = qv__stored(w, qv__names(w), slot);
    qv_status status = qv__describe_state_order(v, qv__id_of_slot(v->world, slot));
    if (!status && k && k->first_child && !qv__is_in_types(v->skip, qv_type_of(qv_parent))) {
        status =
            describe_order(v, qv__known(w, qv_type_of(qv_parent)), k->first_child, next_sibling);
    }
    if (!status && name && name->text && !qv__is_in_types(v->skip, qv_type_of(qv_name)) &&
        qv__names_find(qv__store(w), &qv__names(w)->pool, name->text) == slot) {
        status = describe_order(v, qv__names(w), slot, qv__names_next);
    }
    return status;
}

static qv_status describe_places(const subset *v) {
    EACH_SLOT(slot, v) {
        qv_status status = describe_places_of(v, slot);
        if (status) return status;
    }
    return QV_OK;
}

static qv_status describe_tie(const subset *v, const tie *t, const qv_owner *owner, void *unused) {
    qv_entity e = qv__tied_entity(t);
    if (!qv__subset_covers(v, e)) return QV_OK;
    return qv__tell(v, (qv_fact){QV_FACT_TIE, .entity = e, .owner = *owner});
}

/* The extras are listed first, as they give some of the timers their keys. */
static qv_status describe_rest(subset *v) {
    extra_list extras;
    qv_status status = qv__list_extras(v->world, &extras, NULL, false);
    v->extras = &extras;
    if (!status) status = qv__describe_timers(v);
    if (!status) status = qv__describe_pages(v);
    if (!status) status = qv__describe_extras(v);
    if (!status) status = qv__describe_change_sets(v);
    if (!status) status = qv__describe_set_aside(v, true);
    if (!status) status = qv__describe_run(v);
    v->extras = NULL;
    qv__free_extras(&extras);
    return status;
}

static qv_status describe(subset *v) {
    qv_status status = qv__subset_is_whole(v) ? QV_OK : qv__list_subtree(v);
    if (!status) status = qv__describe_clock(v);
    if (!status) status = describe_entities(v);
    if (!status && qv__subset_is_whole(v)) status = describe_proxies(v);
    if (!status && qv__subset_is_whole(v)) status = describe_held_ids(v);
    if (!status && qv__subset_is_whole(v)) status = describe_spares(v);
    if (!status) status = describe_values(v);
    if (!status && qv__subset_is_whole(v)) status = describe_places(v);
    if (!status) status = qv__describe_links(v);
    if (!status) status = qv__visit_ties(v, describe_tie, NULL);
    if (!status) status = qv__describe_members(v);
    if (status) return status;
    return qv__subset_is_whole(v) && !v->ignores_order ? describe_rest(v) : qv__describe_timers(v);
}

static bool any_crowd_is_busy(qv_world *w) {
    qv_crowd *c = qv_next_crowd(w, NULL);
    while (c && !c->runner.busy) c = qv_next_crowd(w, c);
    return c != NULL;
}

bool qv__is_idle(qv_world *w, unsigned end_tier) {
    return !qv__in_callback(w) && !qv__refusal(w) && !qv__has_work(w, end_tier) &&
           !any_crowd_is_busy(w);
}

bool qv__is_at_rest(qv_world *w) {
    return !qv__attempt(w) && !qv__store(w)->log.keeping && qv__is_idle(w, TIER_COUNT);
}

qv_status qv__require_rest(qv_world *w, const char *call) {
    if (qv__is_closing(w)) return qv__is_still_whole(w) ? QV_OK : QV_CLOSED;
    if (qv__is_at_rest(w)) return QV_OK;
    if (qv__attempt(w)) return qv__mistake(w, "%s: a trial or an atomic block is under way", call);
    return qv__mistake(w,
                       "%s: reactions are still under way; call it at the root, or first thing in "
                       "a timer or a system",
                       call);
}

qv_status qv__describe_at_rest(subset v) {
    qv_world *w = v.world;
    if (!qv_alive(w, v.top)) return QV_GONE;

    /* A call would use up a tree's number, and describing a world must not change how it runs. */
    nested_scope outer = qv__scope_begin(w, QV_MISUSE);
    qv_status status = describe(&v);
    qv__scope_end(w, outer);
    qv__free(qv__allocator(w), v.slots);
    qv__map_free(&v.members, qv__allocator(w));
    return status;
}

qv_status qv__describe_subset(subset v, const char *call) {
    qv_status status = qv__require_rest(v.world, call);
    return status ? status : qv__describe_at_rest(v);
}

qv_status qv_describe(qv_world *w, qv_entity top, const qv_type *const *skip, qv_fact_fn *tell,
                      void *user) {
    if (!tell) return qv__mistake(w, "qv_describe: the function is NULL");
    return qv__describe_subset((subset){w, top, skip, .tell = tell, .user = user},
                               "describing a world");
}

qv_image *qv__capture_facts(qv_world *w, qv_entity top, const qv_type *const *skip) {
    qv_image *image = qv_image_create(w);
    if (!image) return NULL;
    image->captured = true;
    qv_status status = qv__describe_subset(
        (subset){w, top, skip, .tell = qv__add_captured_fact, .user = image}, "capturing an image");
    if (status) qv_image_destroy(image);
    qv__set_last_status(w, status);
    return status ? NULL : image;
}
