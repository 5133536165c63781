/* Making, clearing and destroying worlds. */
#include <quiver/entity.h>

#include "base/reserve.h"
#include "executor/call_frame.h"
#include "executor/value_callbacks.h"
#include "internal.h"
#include "observer/listeners.h"
#include "store/hierarchy.h"
#include "world/changed_query.h"
#include "world/deferred_writes.h"
#include "world/edit.h"
#include "world/edit_marks.h"
#include "world/enabling.h"
#include "world/gate.h"
#include "world/hooks.h"
#include "world/links.h"
#include "world/owners.h"
#include "world/teardown.h"
#include "world/world.h"

static void init_record(qv_world *w, type_record *r) {
    qv__init_observed_type(w, r);
    qv__world_type(r)->hidden = r->type == &qv__children || r->type == &qv__whole_hierarchy;
    if (r->traits & TRAIT_BUILT_IN) return;
    if (r->type && r->type->mod_) return; /* a save describes it, and a replay makes it */
    qv__world_type(r)->is_late =
        qv__meets_gate(w) || (qv__is_gated(w) && qv__store(w)->log.is_for_preview);
    qv__world_type(r)->is_newer_than_set_up = qv__is_gated(w) || w->gate.is_feeding;
}

static const char *type_fault(const qv_world *w, const qv_type *type) {
    if (w->is_unlisted && w->is_unlisted(w, type))
        return "is declared in a plugin; list it in the plugin's .types";
    return type->role == QV_ROLE_STATE && !w->state_ops ? "must be declared with QV_STATE" : NULL;
}

static void free_tables(qv_world *w, world_type *t) {
    qv__table_free(&t->ties, qv__allocator(w));
    qv__table_free(&t->proposals, qv__allocator(w));
    qv__table_free(&t->despawns, qv__allocator(w));
    qv__link_set_free(&t->proposed_links, qv__allocator(w));
}

static void free_record(qv_world *w, type_record *r) {
    qv__free_observed_type(w, r);
    free_tables(w, qv__world_type(r));
    qv__free(qv__allocator(w), qv__world_type(r)->details);
}

static void end_callback(qv_world *w) {
    if (UNLIKELY(w->gate.in_batch)) qv__end_outside_batch(w);
    qv__observer_ran(w);
    qv__forget_waiting(w);
    qv__recheck_edits(w);
    if (w->marked_edits.has_copies) qv__compare_visited(w);
    qv__end_edit_marks(w);
}

static void trim(qv_world *w) {
    const allocator *a = qv__allocator(w);
    w->trim_is_due = false;
    qv__store_trim(qv__store(w));
    qv__executor_trim(w);
    qv__registry_trim(w);
    qv__slab_trim(&w->cleanups, a);
    qv__map_trim(&w->owned_entities, a);
    qv__map_trim(&w->settled_by_target, a);
    qv__trim_table(qv__store(w), &w->ties);
    for (uint32_t i = 0; i < qv__record_count(w); i++) {
        const type_record *r = qv__record_at(w, i);
        if (!r->relation) qv__trim_table(qv__store(w), &qv__world_type(r)->ties);
        if (r->relation && r->pool.count == 0) free_tables(w, qv__world_type(r));
    }
    for (size_t i = 0; i < MOST_PARTS; i++) {
        if (w->parts[i] && w->parts[i]->trim) w->parts[i]->trim(w, w->parts[i]);
    }
}

static void clean_up(qv_world *w) {
    qv__free_retired(w);
    if (qv__is_closing(w)) return;
    if (w->regrouping_is_due) qv__store_regroup(qv__store(w));
    w->regrouping_is_due = false;
    if (w->trim_is_due || qv__store_trim_is_due(qv__store(w)) || qv__registry_is_sparse(w)) trim(w);
}

static void free_memory(qv_world *w) {
    allocator a = *qv__allocator(w);
    qv__recheck_edits(w);
    qv__end_change_sets(w);
    qv__free(&a, w->marked_edits.items);
    qv__slab_free(&w->cleanups, &a);
    qv__slab_free(&w->hook_sets, &a);
    qv__table_free(&w->ties, &a);
    qv__map_free(&w->owned_entities, &a);
    qv__map_free(&w->settled_by_target, &a);
    qv__gate_free(w);
    qv__free_lasting_blocks(w);
    qv__registry_free(w);
    qv__executor_free(w);
    qv__store_free(qv__store(w));
    qv__free(&a, w);
    qv__allocator_release(&a);
}

static void run_remove_hooks(qv_world *w, uint32_t slot) {
    qv__run_teardown_hooks(w, qv__entity_at(qv__entities(w), slot), HOOK_REMOVE);
}

/* The world's own entity comes last, so that resources outlast what relies on them. */
static void for_each_entity(qv_world *w, void (*visit)(qv_world *, uint32_t)) {
    for (uint32_t slot = qv__entities(w)->count; slot-- > QV_WORLD;) {
        if (!qv__flagged(qv__entities(w), slot, ENTITY_DEAD)) visit(w, slot);
    }
}

static void close_world(qv_world *w) {
    w->is_still_whole = true;
    qv__end_ties(w, &w->early_cleanups);
    w->is_still_whole = false;
    for (size_t i = 0; i < MOST_PARTS; i++) {
        if (w->parts[i] && w->parts[i]->close) w->parts[i]->close(w, w->parts[i]);
    }
    qv__end_link_ties(w);
    for_each_entity(w, qv__end_what_it_owns);
    qv__end_cleanups(w);
    qv__end_observers(w);
    if (qv__has_hooks(w)) for_each_entity(w, run_remove_hooks);
    qv__destroy_links(w);
    for_each_entity(w, qv__destroy_entity);
    qv__end_hooks(w);
    for (uint32_t i = 0; i < qv__record_count(w); i++) qv__scratch_clear(w, qv__record_at(w, i));
    qv__free_retired(w);
    for (size_t i = 0; i < MOST_PARTS; i++) {
        if (w->parts[i]) w->parts[i]->free(w, w->parts[i]);
    }
    qv__end_attachments(w);
    qv__replace_error_handler(w, NULL, NULL, NULL);
    free_memory(w);
}

static void value_changed(store *s, const pool *p, uint32_t slot) {
    type_record *r = qv__record_of(p);
    r->world->on_change(r->world, r, slot);
}

static void value_toggled(store *s, const pool *p, uint32_t slot) {
    const type_record *r = qv__record_of(p);
    if (r->world->derived_ops) r->world->derived_ops->toggled(r->world, r, slot);
}

void qv__add_meter(qv_world *w, memory_meter *m) {
    m->next = qv__store(w)->meters;
    qv__store(w)->meters = m;
}

void qv__remove_meter(qv_world *w, const memory_meter *m) {
    memory_meter **link = &qv__store(w)->meters;
    while (*link && *link != m) link = &(*link)->next;
    if (*link) *link = m->next;
}

void qv__clear_undo_stacks(qv_world *w) {
    if (w->forget_steps) w->forget_steps(w);
}

list *qv__endpoints(qv_world *w) { return &w->endpoints; }

static void upkeep_due(store *s) {
    qv_world *w = (qv_world *)(void *)s;
    w->regrouping_is_due = true;
    qv__needs_cleanup(w);
}

static void life_changed(store *s, uint32_t slot) { qv__touch_life((qv_world *)(void *)s, slot); }

static void destroy_logged(const pool *p, void *value) {
    const type_record *r = qv__record_of(p);
    qv__destroy_value(r->world, r, value);
}

qv_world *qv__world_create(const qv_world_desc *desc, const state_ops *states) {
    static const store_listener following_the_store = {
        value_changed, upkeep_due, qv__tell_of_switch, value_toggled, life_changed, destroy_logged};
    static const executor_ops ops = {
        .record_size = sizeof(world_type),
        .type_fault = type_fault,
        .init_record = init_record,
        .free_record = free_record,
        .accepts = qv__accepts,
        .end_edits = qv__end_open_edits,
        .end_batch = qv__end_outside_edits,
        .is_late = qv__makes_late_callbacks,
        .end_callback = end_callback,
        .clean_up = clean_up,
        .close = close_world,
    };
    allocator a =
        qv__allocator_create(desc->resize ? desc->resize : qv__resize_with_libc, desc->user);
    if (!a.reserve) return NULL;
    qv_world *w = qv__alloc_zeroed(&a, sizeof *w);
    if (!w) {
        qv__allocator_release(&a);
        return NULL;
    }
    w->state_ops = states;
    w->due_end = &w->due;
    qv__list_init(&w->gate.scripts);
    qv__list_init(&w->endpoints);
    qv__list_init(qv__change_sets(w));
    w->change_sets.item_size = sizeof(change_set);
    w->cleanups.item_size = sizeof(cleanup);
    w->hook_sets.item_size = sizeof(hook_set);
    qv__registry_init(w);
    bool has_store = qv__store_init(qv__store(w), a, &following_the_store);
    if (qv__executor_init(w, desc, &ops) && has_store &&
        !qv__record_for(w, qv_type_of(qv_name), 0, "qv_world_create", &w->names)) {
        return w;
    }
    free_memory(w);
    return NULL;
}

static qv_status request_clearing(qv_world *w) {
    const entities *es = qv__entities(w);
    qv_status status = QV_OK;
    for (uint32_t slot = QV_WORLD + 1; slot < es->count && !status; slot++) {
        if (qv__entity_unlisted(es, slot) || qv__parent_slot(qv__store(w), slot) > QV_WORLD)
            continue;
        status = qv_despawn(w, qv__entity_at(es, slot));
    }
    for (uint32_t rank = NO_RANK;
         !status && (rank = qv__rank_below(es, QV_WORLD, rank)) != NO_RANK;) {
        const type_record *r = qv__ranked(w, rank);
        bool is_of_running_mod = qv__is_mods_tag(r->type) && qv__world_declarer(r);
        if (!(r->traits & (TRAIT_DERIVED | TRAIT_READ_ONLY | TRAIT_LINK_TAG)) && !is_of_running_mod)
            status = qv_remove_value(w, QV_WORLD, r->type);
    }
    EACH_RELATION(rel, qv__store(w)) {
        if (!status && qv__find_link(&rel->links, QV_WORLD, QV_WORLD))
            status = qv_unlink_value(w, QV_WORLD, QV_WORLD, rel->values->type);
    }
    return status;
}

qv_status qv_world_clear(qv_world *w) {
    qv_status status = qv__begin(w);
    outside_scope outside = qv__outside_begin(w, qv__is_called_from_outside(w));
    if (!status) status = request_clearing(w);
    qv__outside_end(w, outside);
    return qv__end(w, status);
}
