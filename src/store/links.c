#include "store/links.h"

#include "store/logged_changes.h"

relation *qv__relation_create(store *s, pool *values, pool *tag) {
    relation *rel = qv__alloc(&s->allocator, sizeof *rel);
    if (!rel) return NULL;
    relation **place = &s->relations;
    while (*place && strcmp((*place)->values->type->name, values->type->name) <= 0)
        place = &(*place)->next;
    *rel = (relation){.values = values, .tag = tag, .next = *place};
    return *place = rel;
}

void qv__free_relations(store *s) {
    for (relation *rel; (rel = s->relations);) {
        s->relations = rel->next;
        qv__link_set_free(&rel->links, &s->allocator);
        qv__free(&s->allocator, rel);
    }
}

void qv__trim_relations(store *s) {
    EACH_RELATION(rel, s) {
        if (rel->links.count == 0) qv__link_set_free(&rel->links, &s->allocator);
        qv__trim_table(s, &rel->links.lists[AT_SOURCE]);
        qv__trim_table(s, &rel->links.lists[AT_TARGET]);
        qv__map_trim(&rel->links.by_ends, &s->allocator);
    }
}

static ALWAYS_INLINE uint32_t count_targets(const relation *rel, uint32_t source) {
    return TABLE_AT(&rel->links.lists[AT_SOURCE], link_list, source)->count;
}

static ALWAYS_INLINE void tell(store *s, const relation *rel, uint32_t number, uint32_t source,
                               uint32_t target) {
    qv__item_changed(s, ITEM_LINK, rel, number);
    qv__store_edited(s, rel->values, source);
    qv__store_edited(s, rel->values, target);
}

qv_status qv__store_reserve_link(store *s, relation *rel, uint32_t source, uint32_t target) {
    uint32_t row = qv__link_row(qv__next_link_number(&rel->links));
    if (!qv__link_set_reserve(&rel->links, &s->allocator, source, target) ||
        !(qv__pool_has_room(rel->values, row) ||
          qv__store_reserve_block(s, rel->values, row, true)))
        return QV_NO_MEMORY;
    qv_status status =
        count_targets(rel, source) ? QV_OK : qv__store_reserve(s, rel->tag, source, NULL, 1);
    if (status || LIKELY(!s->log.is_open)) return status;
    return qv__log_link(s, rel, source, target, 0) ? QV_OK : QV_NO_MEMORY;
}

uint32_t qv__store_add_link(store *s, relation *rel, uint32_t source, uint32_t target,
                            void *value) {
    uint32_t number = qv__link_set_add(&rel->links, source, target, ++s->link_serial);
    qv__store_move_value(rel->values, qv__pool_insert(rel->values, qv__link_row(number)), value);
    if (count_targets(rel, source) == 1) qv__store_add(s, rel->tag, source, value);
    qv__flag(&s->entities, source, ENTITY_OWNER);
    qv__flag(&s->entities, target, ENTITY_OWNER);
    tell(s, rel, number, source, target);
    return number;
}

void qv__store_replace_link(store *s, relation *rel, uint32_t number, void *value, void *before) {
    void *place = qv__link_value(rel, number);
    const uint32_t *slots = rel->links.nodes[number].slots;
    if (before) qv__store_move_value(rel->values, before, place);
    if (place != value) qv__store_move_value(rel->values, place, value);
    tell(s, rel, number, slots[AT_SOURCE], slots[AT_TARGET]);
}

void qv__store_erase_link(store *s, relation *rel, uint32_t number, void *before) {
    const uint32_t *slots = rel->links.nodes[number].slots;
    uint32_t source = slots[AT_SOURCE], target = slots[AT_TARGET];
    if (before) qv__store_move_value(rel->values, before, qv__link_value(rel, number));
    qv__store_erase_row(s, rel->values, qv__link_row(number));
    qv__link_set_erase(&rel->links, number);
    if (count_targets(rel, source) == 0) qv__store_erase(s, rel->tag, source, NULL);
    tell(s, rel, number, source, target);
}

void qv__store_move_link_last(store *s, relation *rel, uint32_t number) {
    link_node was = rel->links.nodes[number];
    qv__link_set_move_last(&rel->links, number, ++s->link_serial);
    qv__item_changed(s, ITEM_LINK, rel, number);
    for (link_end end = AT_SOURCE; end <= AT_TARGET; end++) {
        if (was.prev[end]) qv__store_edited(s, rel->values, was.slots[end]);
    }
}
