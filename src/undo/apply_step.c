/* The items for values, links and lives. They go straight to the store, so no rule hears. */
#include "undo/step.h"

#include <quiver/entity.h>

#include "executor/value_callbacks.h"
#include "image/image_private.h"
#include "state/entity_states.h"
#include "store/hierarchy.h"
#include "world/links.h"
#include "world/teardown.h"

static bool is_writable(const qv_world *w, qv_entity e) {
    return qv__entity_writable(qv__entities(w), e);
}

static qv_status leave_out(qv_world *w) {
    qv__attempt(w)->outcome.left_out++;
    return QV_OK;
}

/* The step keeps its own value, in case the undo fails. */
static qv_status copy_out(qv_world *w, const value_item *v, void **copy) {
    const type_record *r = v->record;
    *copy = r->traits & TRAIT_OWNS_MEMORY ? r->removed_value : v->item.value;
    return *copy == v->item.value ? QV_OK : qv__copy_value(w, r, *copy, v->item.value);
}

/* Values */

static void remove_value(qv_world *w, type_record *r, uint32_t slot) {
    if (qv__stored(w, r, slot) && qv__take_out_logged(w, r, slot) && r->traits & TRAIT_TIED)
        qv__end_component_ties(w, r, slot);
}

static void take_old_place(qv_world *w, const value_item *v) {
    type_record *r = v->record;
    const void *own = qv__stored(w, r, qv__slot(v->item.entity));
    const void *others = is_writable(w, v->other) ? qv__stored(w, r, qv__slot(v->other)) : NULL;
    if (others && qv__equal_values(w, r, own, others))
        r->pool.index->move(qv__store(w), qv__slot(v->item.entity), own, qv__slot(v->other));
}

static qv_status put_back_value(qv_world *w, const step_item *item) {
    const value_item *v = (const value_item *)item;
    type_record *r = v->record;
    store *s = qv__store(w);
    uint32_t slot = qv__slot(item->entity);
    if (!is_writable(w, item->entity)) return QV_OK;
    if (!v->item.value) {
        remove_value(w, r, slot);
        return QV_OK;
    }
    void *copy;
    qv_status status = r->traits & TRAIT_STATE ? qv__hold_state(w, item->entity, r) : QV_OK;
    if (!status) status = qv__store_reserve(s, &r->pool, slot, v->item.value, 1);
    if (status == QV_GONE || status == QV_CYCLE) return leave_out(w);
    if (!status) status = copy_out(w, v, &copy);
    if (status) return status;

    void *stored = qv__stored(w, r, slot);
    if (stored && r->traits & TRAIT_OWNS_MEMORY) qv__log_take_value(s, stored);
    if (stored) qv__store_replace(s, &r->pool, slot, stored, copy, NULL, false);
    if (!stored) qv__store_add(s, &r->pool, slot, copy);
    if (v->other) take_old_place(w, v);
    return QV_OK;
}

static qv_status end_unfit_scopes(qv_world *w, const step_item *item) {
    if (((const value_item *)item)->record->traits & TRAIT_STATE)
        qv__recheck_scopes(w, item->entity);
    return QV_OK;
}

const item_ops qv__value_item = {{[PUT_BACK] = put_back_value, [END_SCOPES] = end_unfit_scopes},
                                 NULL};

/* Links */

static qv_status relink(qv_world *w, const value_item *v, uint32_t number) {
    store *s = qv__store(w);
    relation *rel = v->record->relation;
    if (!qv__log_link(s, rel, qv__slot(v->item.entity), qv__slot(v->other), number))
        return QV_NO_MEMORY;
    void *copy;
    qv_status status = copy_out(w, v, &copy);
    if (status) return status;
    if (v->record->traits & TRAIT_OWNS_MEMORY) qv__log_take_value(s, qv__link_value(rel, number));
    qv__store_replace_link(s, rel, number, copy, NULL);
    return QV_OK;
}

static qv_status link_again(qv_world *w, const value_item *v) {
    type_record *r = v->record;
    qv_entity source = v->item.entity, target = v->other;
    if (qv__link_in_the_way(r, qv__slot(source), qv__slot(target))) return leave_out(w);
    qv_status status = r->type->acyclic ? qv__seek_cycle(w, r, source, target, false) : QV_OK;
    if (status == QV_CYCLE) return leave_out(w);

    tie *despawn = NULL;
    void *copy;
    if (!status) status = qv__prepare_despawn(w, r, source, &despawn);
    if (!status) status = qv__reserve_link(w, r, qv__slot(source), qv__slot(target));
    if (!status) status = copy_out(w, v, &copy);
    if (status) {
        qv__despawn_tie_destroy(w, despawn);
        return status;
    }
    uint32_t number = qv__add_link(w, r, qv__slot(source), qv__slot(target), copy, despawn);
    qv__link_set_put_back(&r->relation->links, number, &v->place);
    return QV_OK;
}

static qv_status put_back_link(qv_world *w, const step_item *item) {
    const value_item *v = (const value_item *)item;
    if (!is_writable(w, item->entity) || !is_writable(w, v->other))
        return v->item.value ? leave_out(w) : QV_OK;
    uint32_t number =
        qv__find_link(&v->record->relation->links, qv__slot(item->entity), qv__slot(v->other));
    if (v->item.value) return number ? relink(w, v, number) : link_again(w, v);
    if (number) qv__destroy_link(w, v->record, number);
    return QV_OK;
}

const item_ops qv__link_item = {{[PUT_BACK] = put_back_link}, NULL};

/* Lives */

static bool is_held(const qv_world *w, qv_entity e) {
    return qv__entity_lacks(qv__entities(w), e, 0) &&
           qv__slot_is_held(qv__entities(w), qv__slot(e));
}

static qv_status revive(qv_world *w, const step_item *item) {
    ASSERT(is_held(w, item->entity));
    if (!qv__store_revive(qv__store(w), item->entity, ((const life_item *)item)->key))
        return QV_NO_MEMORY;
    qv__touch_life(w, qv__slot(item->entity));
    return QV_OK;
}

static void let_id_go(qv_world *w, step_item *item) {
    if (is_held(w, item->entity)) qv__store_despawn(qv__store(w), qv__slot(item->entity));
}

const item_ops qv__death_item = {{[REVIVE] = revive}, let_id_go};

static qv_status mark_dying(qv_world *w, const step_item *item) {
    if (is_writable(w, item->entity)) qv__mark_dying(w, qv__slot(item->entity));
    return QV_OK;
}

/* What is left to part it from was done outside the step. */
static bool counts_as_left_out(const qv_world *w, uint32_t other) {
    return !qv__flagged(qv__entities(w), other, ENTITY_DYING);
}

static void part_from_children(qv_world *w, uint32_t slot) {
    const hierarchy_node *node = qv__hierarchy_node(qv__store(w), slot);
    for (uint32_t child; node && (child = node->first_child) && !qv__store(w)->log.is_full;) {
        if (counts_as_left_out(w, child)) leave_out(w);
        remove_value(w, qv__known(w, qv_type_of(qv_parent)), child);
    }
}

static void unlink_end(qv_world *w, relation *rel, link_end end, uint32_t slot) {
    for (uint32_t number;
         (number = qv__link_list(&rel->links, end, slot)->first) && !qv__store(w)->log.is_full;) {
        bool is_saved = !rel->values->type->transient;
        if (is_saved && counts_as_left_out(w, rel->links.nodes[number].slots[!end])) leave_out(w);
        qv__destroy_link(w, qv__record_of(rel->values), number);
    }
}

static qv_status take_away(qv_world *w, const step_item *item) {
    uint32_t slot = qv__slot(item->entity);
    if (!is_writable(w, item->entity)) return QV_OK;
    qv__trace(w, (trace_event){.kind = QV_DYING, .entity = item->entity});
    qv_status status = qv__take_members_away(w, item->entity);
    if (status) return status;
    part_from_children(w, slot);
    EACH_RELATION(rel, qv__store(w)) {
        unlink_end(w, rel, AT_TARGET, slot);
        unlink_end(w, rel, AT_SOURCE, slot);
    }
    qv__destroy_entity(w, slot);
    qv__recheck_scopes(w, item->entity);
    qv__end_what_it_owns(w, slot);
    return QV_OK;
}

const item_ops qv__spawn_item = {{[MARK_DYING] = mark_dying, [TAKE_AWAY] = take_away}, NULL};
