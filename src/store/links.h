/* A relation is the links of one type. Their values are in the type's own pool, whose rows are the
 * links' numbers and not entities' rows. A hidden tag marks each entity that is the source of any,
 * so that queries and filters need know nothing of links.
 *
 * Every change of a link goes through the four functions here. Each tells the store's listener of
 * both ends, under the pool of values. */
#ifndef QV_STORE_LINKS_H
#define QV_STORE_LINKS_H

#include "store/link_set.h"
#include "store/store.h"

typedef struct relation {
    link_set links;
    pool *values, *tag;
    struct relation *next; /* by name, so that no order depends on which was used first */
} relation;

/* Gives NULL if there is no memory. */
relation *qv__relation_create(store *s, pool *values, pool *tag);
void qv__free_relations(store *s);
void qv__trim_relations(store *s);

#define EACH_RELATION(rel, s) for (relation *rel = (s)->relations; rel; rel = rel->next)

static ALWAYS_INLINE uint32_t qv__link_row(uint32_t number) { return number + PAGE_ROWS - 1; }

static ALWAYS_INLINE void *qv__link_value(const relation *rel, uint32_t number) {
    return qv__pool_value(rel->values, qv__link_row(number));
}

static ALWAYS_INLINE qv_entity qv__link_entity(const store *s, const link_set *set, uint32_t number,
                                               link_end end) {
    return qv__entity_at(&s->entities, set->nodes[number].slots[end]);
}

/* Room for a new link. Nothing may be erased between this and the adding. */
qv_status qv__store_reserve_link(store *s, relation *rel, uint32_t source, uint32_t target);

/* Moves `value` in, for two that are not linked, and gives the link's number. */
uint32_t qv__store_add_link(store *s, relation *rel, uint32_t source, uint32_t target, void *value);

/* Each moves the stored value out to `before`, unless that is NULL. Neither needs memory, and no
 * selection may be under way for the second. If the log is open, call qv__log_link first. */
void qv__store_replace_link(store *s, relation *rel, uint32_t number, void *value, void *before);
void qv__store_erase_link(store *s, relation *rel, uint32_t number, void *before);

/* Makes it the newest at both ends. Moving each of an entity's links in turn changes nothing, so
 * the listener hears only of an end at which it was not the oldest. */
void qv__store_move_link_last(store *s, relation *rel, uint32_t number);

#endif
