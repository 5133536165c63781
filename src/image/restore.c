/* Replacing what a world holds with an image, by a plan. Values go straight into the store, so no
 * rule hears of them. A large world could pass the callback limit without looping, so that count is
 * often reset. */
#include "base/reserve.h"
#include "base/text.h"
#include "executor/value_callbacks.h"
#include "image/image_private.h"
#include "image/plan.h"
#include "image/set_aside.h"
#include "internal.h"
#include "loop/loop.h"
#include "signal/derived/derived.h"
#include "signal/proxy_entity.h"
#include "store/hierarchy.h"
#include "store/restore_rows.h"
#include "world/changed_query.h"
#include "world/enabling.h"
#include "world/gate.h"
#include "world/teardown.h"

/* What goes for good */

static void remove_values(const restore_plan *p) {
    qv_world *w = p->all.world;
    for (uint32_t i = 0; i < p->difference.count; i++) {
        const change *c = &p->difference.changes[i];
        if (c->kind != QV_REMOVE || c->ends || c->record->traits & TRAIT_LINK_TAG) continue;
        qv__restart_callback_count(w);
        qv__take_out(w, c->record, qv__slot(c->entity));
        qv__destroy_value(w, c->record, c->record->removed_value);
    }
}

static void clear(const restore_plan *p) {
    const subset *v = &p->all;
    qv_world *w = v->world;
    for (uint32_t i = 0; i < p->pending.count; i++) {
        qv__restart_callback_count(w);
        p->pending.items[i].end(w, p->pending.items[i].id);
    }
    qv__remove_members(v);
    EACH_SLOT(slot, v) qv__untie_entity(w, slot);
    EACH_SLOT(slot, v) {
        qv__restart_callback_count(w);
        if (!qv__lives_on(p, slot)) qv__end_what_it_owns(w, slot);
    }
    qv__remove_links(p);
    qv__run_departure_hooks(w, &p->difference);
    remove_values(p);
    EACH_SLOT(slot, v) {
        if (qv__lives_on(p, slot)) continue;
        qv__restart_callback_count(w);
        qv__destroy_entity(w, slot);
        qv__store_despawn(qv__store(w), slot);
    }
}

/* Rebuilding the store. Even the values that stay the same leave it and come back, which puts every
 * order as it was saved. No users' code runs meanwhile, but for types' `move`. */

static void take_out_column(qv_world *w, const image_column *c, const column_plan *planned) {
    pool *from = &c->record->pool;
    size_t i = 0;
    for (column_cursor row = {.column = c}; qv__next_row(&row); i++) {
        if (!(planned->rows[i] & ROW_HAS_OLD)) continue;
        qv__store_erase(qv__store(w), from, qv__slot(row.entity), planned->old + i * from->size);
        planned->rows[i] |= ROW_HOLDS_OLD;
    }
}

static qv_status fill_column(qv_world *w, const image_column *c, const column_plan *planned) {
    type_record *r = c->record;
    if (!qv__store_rank(qv__store(w), &r->pool)) return QV_NO_MEMORY;
    size_t i = 0;
    for (column_cursor row = {.column = c}; qv__next_row(&row); i++) {
        bool is_same = planned->rows[i] & ROW_IS_SAME;
        char *held = is_same ? planned->old : planned->copies;
        void *value = held ? held + i * r->pool.size : row.value;
        uint32_t slot = qv__slot(row.entity);
        qv_status status = r->traits & TRAIT_STATE ? qv__place_state(w, row.entity, r) : QV_OK;
        if (!status) status = qv__store_reserve(qv__store(w), &r->pool, slot, value, 1);
        if (status) return status;
        qv__store_add_in_place(qv__store(w), &r->pool, slot, value);
        planned->rows[i] &= (uint8_t) ~(is_same ? ROW_HOLDS_OLD : ROW_HOLDS_COPY);
    }
    return QV_OK;
}

static qv_status restore_place(qv_world *w, place_fact p) {
    if (p.record->traits & TRAIT_STATE) return qv__place_state(w, p.entity, p.record);

    /* Updating the index of names or of children moves the entity to the end. */
    pool *indexed = &p.record->pool;
    uint32_t slot = qv__slot(p.entity);
    const void *value = qv__stored(w, p.record, slot);
    if (value) indexed->index->update(qv__store(w), slot, value, value);
    return QV_OK;
}

static bool pool_stays(const pool *p, const void *plan) {
    return qv__type_stays(plan, qv__record_of(p));
}

static qv_status rebuild(const restore_plan *p) {
    const qv_image *image = p->image;
    qv_world *w = image->world;
    EACH_COLUMN(c, image) take_out_column(w, c, &p->columns[c - image->columns]);
    qv__store_unrank(qv__store(w), pool_stays, p);
    EACH_SLOT(slot, &p->all) qv__forget_idle_states(w, qv__id_of_slot(w, slot));

    qv__restore_ids(qv__entities(w), &p->ids, p->later_ids);
    qv_status status = qv__restore_pages(image);
    EACH_COLUMN(c, image) {
        if (!status) status = fill_column(w, c, &p->columns[c - image->columns]);
    }
    for (uint32_t i = 0; i < image->place_count && !status; i++)
        status = restore_place(w, image->places[i]);
    return status;
}

/* A hash of the order of siblings, or of namesakes, if a signal follows the record `read`. */
static uint64_t hash_order(qv_world *w, const type_record *r, const type_record *read) {
    const store *s = qv__store(w);
    uint64_t sum = 0;
    if (!r || !read || !qv__store_tracks(s, &read->pool, 0)) return 0;
    EACH_IN_POOL(slot, s, &r->pool) {
        const qv_name *name = r == qv__names(w) ? qv__stored(w, r, slot) : NULL;
        uint32_t place[] = {slot, name ? 0 : qv__parent_slot(s, slot),
                            !name        ? qv__hierarchy_node(s, slot)->next
                            : name->text ? qv__names_next(s, &r->pool, slot)
                                         : 0};
        uint64_t hash = qv__hash_bytes(HASH_START, place, sizeof place);
        sum += hash ^ hash >> 29;
    }
    return sum;
}

static void ignore_change(qv_world *w, type_record *r, uint32_t slot) {}

/* The store's listener hears only what has changed once it is rebuilt. */
static qv_status replace_values(const restore_plan *p) {
    qv_world *w = p->all.world;
    const type_record *ordered[] = {qv__known(w, qv_type_of(qv_parent)), qv__names(w)};
    const type_record *read[] = {qv__known(w, &qv__whole_hierarchy), qv__names(w)};
    uint64_t orders[] = {hash_order(w, ordered[0], read[0]), hash_order(w, ordered[1], read[1])};
    change_fn *outer = qv__follow_changes(w, ignore_change);
    held_switches switches = qv__hold_switches(w);
    qv__begin_restoring_derived(w);
    qv__detach_change_sets(w);
    qv_status status = rebuild(p);
    qv__attach_change_sets(w);
    qv__mark_restored(w, &p->difference);
    qv__follow_changes(w, outer);

    qv__track_revived_entities(w);
    qv__release_switches(w, switches);
    qv__touch_arrivals(w, &p->difference);
    for (size_t i = 0; i < COUNT_OF(ordered); i++) {
        if (read[i] && hash_order(w, ordered[i], read[i]) != orders[i]) qv__touch(w, read[i], 0);
    }
    return status;
}

static void end_unowned(const subset *v) {
    qv_world *w = v->world;
    EACH_SLOT(slot, v) {
        qv__restart_callback_count(w);
        if (qv__flagged(qv__entities(w), slot, ENTITY_OWNER)) {
            qv__recheck_scopes(w, qv__id_of_slot(w, slot));
            qv__end_ties_of_absent(w, slot);
        }
    }
}

typedef struct image_part {
    part part;
    uint64_t restores;
} image_part;

static void free_part(qv_world *w, part *self) {
    qv__attach_part(w, PART_IMAGES, NULL);
    qv__free(qv__allocator(w), self);
}

static bool ensure_part(qv_world *w) {
    if (qv__part(w, PART_IMAGES)) return true;
    image_part *p = qv__alloc_zeroed(qv__allocator(w), sizeof *p);
    if (!p) return false;
    p->part.free = free_part;
    qv__attach_part(w, PART_IMAGES, &p->part);
    return true;
}

static qv_status replace(const restore_plan *p) {
    qv_world *w = p->all.world;
    list proxies;
    ((image_part *)qv__part(w, PART_IMAGES))->restores++;
    qv__detach_proxies(w, &proxies);
    clear(p);
    qv_status filled = replace_values(p);
    if (!filled) filled = qv__restore_links(p);
    if (p->later_ids == LATER_IDS_ARE_VOID) qv__begin_run_from(p->image);
    end_unowned(&p->all);
    qv__run_arrival_hooks(w, &p->difference);
    qv_status reattached = qv__reattach_proxies(w, &proxies);
    return filled ? filled : reattached;
}

static qv_status restore_ties_and_members(const qv_image *image) {
    qv_status status = QV_OK;
    for (uint32_t i = 0; i < image->fact_count && !status; i++) {
        const qv_fact *f = &image->facts[i];
        if (f->kind == QV_FACT_TIE)
            status = qv__give_owner(image->world, f->entity, &f->owner, true);
        if (f->kind == QV_FACT_MEMBER) status = qv__restore_member(image, f);
    }
    return status;
}

/* A captured image or a checkpoint comes back exactly as it was. */
static qv_status show_unsaved_states(const qv_image *image) {
    qv_status status = QV_OK;
    for (uint32_t i = 0; !image->captured && i < image->fact_count && !status; i++) {
        const qv_fact *f = &image->facts[i];
        if (f->kind == QV_FACT_MEMBER) status = qv__show_unsaved_states(image, f, f->entity);
    }
    return status;
}

/* The reserve is for the restore's own needs, and mirrors' are unknown. */
static qv_status carry_out(restore_plan *p) {
    qv_world *w = p->all.world;
    qv__clear_undo_stacks(w);
    qv__condemn_proxies(w);
    qv__tell_mirrors_of_departures(w, &p->difference);

    qv__reserve_open(qv__allocator(w), true);
    nested_scope outer = qv__scope_begin(w, QV_RESTORING);
    qv_status status = qv__cancel_delayed_events(&p->all);
    if (!status) status = replace(p);
    qv__scope_end(w, outer);
    if (!status) status = restore_ties_and_members(p->image);
    if (!status) status = qv__restore_timers_and_extras(p->image);
    if (!status) status = qv__resume_crowds(w);
    qv__reserve_open(qv__allocator(w), false);

    if (!status) qv__tell_mirrors_of_arrivals(w, &p->difference);
    qv__finish_restoring_derived(w);
    qv__restore_change_sets(p->image, &p->all);
    return status ? status : show_unsaved_states(p->image);
}

/* `given` is the caller's image, which a journal records once the restore is sure to happen. */
static qv_status restore_checked(const qv_image *image, qv_image *given,
                                 const qv_type *const *keep) {
    qv_world *w = image->world;
    event_loop *l;
    qv_status status;
    if (!ensure_part(w)) return QV_NO_MEMORY;
    if (image->has_clock && (status = qv__loop_ensure(w, &l))) return status;

    restore_plan plan;
    qv_image *aside = NULL;
    status = qv__plan_restore(&plan, image, keep);
    if (!status) status = qv__copy_to_set_aside(image, &aside);
    if (!status)
        status = qv__admit(w, QV_INPUT_RESTORE, .image = given, .keep = keep,
                           .captured = given->captured);
    bool was_in_input = qv__set_in_input(w, true);
    if (status) {
        qv_image_destroy(aside);
    } else {
        qv__item_changed(qv__store(w), ITEM_RESTORE, NULL, 0);
        qv__replace_set_aside(w, aside);
        trace_span load = qv__is_traced(w) ? qv__trace_restore(&plan) : (trace_span){0};
        status = carry_out(&plan);
        qv__trace_end(w, load);
    }
    qv__restore_plan_free(&plan);
    qv__set_in_input(w, was_in_input);
    return status;
}

static qv_status restore(qv_image *image, const qv_type *const *keep, qv_fault *fault) {
    qv_status status = qv__image_check(image, fault);
    if (status) return status;
    if (!qv__image_is_whole(image)) {
        return qv__image_fault(image->world, fault,
                               "this is a subtree and not a whole world; spawn it instead");
    }
    if ((status = qv__check_subtrees(image, fault))) return status;
    EACH_COLUMN(c, image) {
        if (qv__is_called_from_outside(image->world) &&
            qv__admit_type(image->world, c->record->type))
            return QV_MISUSE;
    }
    EACH_LINK_COLUMN(c, image) {
        if (qv__is_called_from_outside(image->world) &&
            qv__admit_type(image->world, c->values.record->type))
            return QV_MISUSE;
    }

    qv_image *changed = NULL;
    if (!image->keeps_ids) status = qv__follow_ids(image, keep, &changed);
    if (!status && changed) status = qv__image_check(changed, fault);
    if (!status) status = restore_checked(changed ? changed : image, image, keep);
    qv_image_destroy(changed);
    return status;
}

qv_status qv_image_restore(qv_image *image, const qv_type *const *keep, qv_fault *fault) {
    qv_world *w = image->world;
    qv_status status = qv__require_rest(w, "restoring a world");
    if (status) return qv__fill_fault(fault, status);
    qv__enter(w);
    return qv__fill_fault(fault, qv__end(w, restore(image, keep, fault)));
}

uint64_t qv__restore_count(const qv_world *w) {
    const image_part *p = (const image_part *)qv__part(w, PART_IMAGES);
    return p ? p->restores : 0;
}
