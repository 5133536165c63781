#include "store/store.h"

bool qv__store_init(store *s, allocator a) {
    *s = (store){.allocator = a};
    return qv__entities_init(&s->entities, &a);
}

void qv__store_free(store *s) {
    const allocator *a = &s->allocator;
    qv__entities_free(&s->entities, a);
    qv__free(a, s->ranked);
    qv__table_free(&s->kin, a);
    qv__table_free(&s->namesakes, a);
    qv__map_free(&s->first_named, a);
}

static bool reserve_row(store *s, pool *p, uint32_t slot, uint32_t together) {
    const allocator *a = &s->allocator;
    uint32_t highest_rank = p->rank;
    if (p->rank == NO_RANK) {
        highest_rank = s->rank_count + together - 1;
        if (!RESERVE(a, s->ranked, s->rank_capacity, highest_rank + 1)) return false;
    }
    return qv__pool_reserve(p, a, slot) &&
           (highest_rank < INLINE_RANKS || qv__overflow_reserve(&s->entities, a, slot, together));
}

qv_status qv__store_reserve(store *s, pool *p, uint32_t slot, const void *value,
                            uint32_t together) {
    qv_status status = p->index ? p->index->reserve(s, slot, value) : QV_OK;
    if (status) return status;
    return qv__pool_has(p, slot) || reserve_row(s, p, slot, together) ? QV_OK : QV_NO_MEMORY;
}

void qv__store_commit(store *s, pool *p, uint32_t slot, const void *value) {
    void *place = qv__pool_find(p, slot);
    if (p->index) p->index->update(s, slot, place, value);
    if (!place) {
        if (p->rank == NO_RANK) {
            p->rank = s->rank_count++;
            s->ranked[p->rank] = p;
        }
        qv__rank_add(&s->entities, slot, p->rank);
        place = qv__pool_append(p, slot);
    }
    qv__copy_bytes(place, value, p->size);
}
