/* Entities and their values. A write first reserves, which may fail and changes nothing that shows,
 * and then commits, which cannot fail. The store runs no callbacks. */
#ifndef QV_STORE_STORE_H
#define QV_STORE_STORE_H

#include "base/map.h"
#include "store/entities.h"
#include "store/pool.h"

typedef struct store {
    entities entities;
    allocator allocator;
    pool **ranked;
    uint32_t rank_count, rank_capacity;
    table kin;       /* hierarchy.c */
    table namesakes; /* names.c */
    map first_named;
} store;

/* A lookup structure that follows a pool's values. */
typedef struct pool_index {
    qv_status (*reserve)(store *s, uint32_t slot, const void *value);
    void (*update)(store *s, uint32_t slot, const void *before, const void *after);
} pool_index;

bool qv__store_init(store *s, allocator a);
void qv__store_free(store *s);

/* Room for a write of `value`, which may be one of `together` reserved before any commits. */
qv_status qv__store_reserve(store *s, pool *p, uint32_t slot, const void *value, uint32_t together);

/* Overwrites any old value, which is the caller's to save first. */
void qv__store_commit(store *s, pool *p, uint32_t slot, const void *value);

/* The value, unless it is absent or the id is stale. A slot that has a value needs
 * no other check. */
static ALWAYS_INLINE bool qv__store_find(const store *s, const pool *p, qv_entity e, void **value) {
    uint32_t row = qv__pool_row(p, qv__slot(e));
    if (row == NO_ROW || UNLIKELY(!qv__generation_is_current(&s->entities, e))) return false;
    *value = qv__pool_value(p, row);
    return true;
}

/* The quick way to add to a pool that has no index. Gives NULL if that would need memory. */
static inline void *qv__store_try_append(store *s, pool *p, uint32_t slot) {
    if (p->count == p->room || p->rank >= INLINE_RANKS || !qv__table_has(&p->rows, slot)) {
        return NULL;
    }
    qv__rank_add(&s->entities, slot, p->rank);
    return qv__pool_append(p, slot);
}

static inline void qv__store_erase(store *s, pool *p, uint32_t slot) {
    if (UNLIKELY(p->index)) p->index->update(s, slot, qv__pool_find(p, slot), NULL);
    qv__rank_remove(&s->entities, slot, p->rank);
    qv__pool_erase(p, slot);
}

#endif
