#include "store/hierarchy.h"

#include <quiver/entity.h>

#include "store/disabling.h"

QV_COMPONENT(qv_parent, QV_FIELDS(QV_ENTITY(entity)), .skip_equal = true);

qv_type qv__children = {.name = "the children", .align = 1};
qv_type qv__whole_hierarchy = {.name = "restore of the hierarchy", .align = 1};

static hierarchy_node *at(const store *s, uint32_t slot) {
    return TABLE_AT(&s->hierarchy, hierarchy_node, slot);
}

static ALWAYS_INLINE void note_place(store *s, uint32_t child) {
    if (LIKELY(!s->follower)) return;
    qv__item_changed(s, ITEM_ENTITY, NULL, child);
    qv__item_changed(s, ITEM_ENTITY, NULL, at(s, child)->prev);
}

static void detach(store *s, uint32_t child) {
    hierarchy_node *node = at(s, child);
    hierarchy_node *parent = at(s, node->parent);
    *(node->prev ? &at(s, node->prev)->next : &parent->first_child) = node->next;
    *(node->next ? &at(s, node->next)->prev : &parent->last_child) = node->prev;
    note_place(s, child);
    node->parent = node->next = node->prev = 0;
}

static void attach(store *s, uint32_t child, uint32_t parent_slot, uint32_t next) {
    hierarchy_node *node = at(s, child);
    hierarchy_node *parent = at(s, parent_slot);
    uint32_t *next_back = next ? &at(s, next)->prev : &parent->last_child;
    node->parent = parent_slot;
    node->next = next;
    node->prev = *next_back;
    *next_back = child;
    *(node->prev ? &at(s, node->prev)->next : &parent->first_child) = child;
    note_place(s, child);
}

void qv__hierarchy_reorder(store *s, uint32_t child, uint32_t next) {
    uint32_t parent = at(s, child)->parent;
    detach(s, child);
    attach(s, child, parent, next);
    if (s->children) qv__store_edited(s, s->children, parent);
}

uint32_t qv__next_in_subtree(const store *s, uint32_t slot, uint32_t top) {
    return at(s, slot)->first_child ? at(s, slot)->first_child
                                    : qv__next_past_subtree(s, slot, top);
}

uint32_t qv__next_past_subtree(const store *s, uint32_t slot, uint32_t top) {
    while (slot != top && !at(s, slot)->next) slot = at(s, slot)->parent;
    return slot == top ? 0 : at(s, slot)->next;
}

/* A descendant is fewer steps below `top` than its subtree has members. Walking both at once costs
 * the lesser of depth and size, so a long chain is built in linear time from either end. */
static bool is_within(const store *s, uint32_t slot, uint32_t top) {
    for (uint32_t walk = top; slot && walk; walk = qv__next_in_subtree(s, walk, top)) {
        if (slot == top) return true;
        slot = at(s, slot)->parent;
    }
    return false;
}

static qv_status reserve(store *s, uint32_t slot, const void *value) {
    qv_entity parent = ((const qv_parent *)value)->entity;
    if (!qv__entity_writable(&s->entities, parent)) return QV_GONE;
    if (slot == QV_WORLD) return QV_CYCLE;
    if (!TABLE_ENSURE(&s->hierarchy, &s->allocator, hierarchy_node, slot) ||
        !TABLE_ENSURE(&s->hierarchy, &s->allocator, hierarchy_node, qv__slot(parent)) ||
        !qv__reserve_inheriting(s, slot, qv__slot(parent))) {
        return QV_NO_MEMORY;
    }
    return is_within(s, qv__slot(parent), slot) ? QV_CYCLE : QV_OK;
}

static NOINLINE void follow_move(store *s, uint32_t slot, const qv_parent *before,
                                 const qv_parent *after) {
    if (s->children && before) qv__store_edited(s, s->children, qv__slot(before->entity));
    if (s->children && after) qv__store_edited(s, s->children, qv__slot(after->entity));
    if (qv__any_disabled(s)) qv__inherit_disabling(s, slot);
}

static void update(store *s, uint32_t slot, const void *before, const void *after) {
    if (before) detach(s, slot);
    if (after) {
        uint32_t parent = qv__slot(((const qv_parent *)after)->entity);
        qv__flag(&s->entities, slot, ENTITY_RELATED);
        qv__flag(&s->entities, parent, ENTITY_RELATED);
        attach(s, slot, parent, 0);
    }
    if (UNLIKELY(s->children || qv__any_disabled(s))) follow_move(s, slot, before, after);
}

static uint32_t next_sibling(const store *s, uint32_t slot, const void *value) {
    return at(s, slot)->next;
}

static void move(store *s, uint32_t slot, const void *value, uint32_t next) {
    qv__hierarchy_reorder(s, slot, next);
}

const pool_index qv__hierarchy_index = {reserve, update, next_sibling, move};
