#include "base/map.h"

enum { FIRST_CAPACITY = 16, KEPT_CAPACITY = 256 };

typedef struct map_entry {
    map_key key;
    map_value value;
} map_entry;

static size_t home_of(const map *m, map_key key) {
    uint64_t hash = (key.a ^ key.b * 0x9E3779B97F4A7C15U) * 0xD6E8FEB86659FD93U;
    hash = (hash ^ hash >> 32) * 0xD6E8FEB86659FD93U;
    return (size_t)(hash >> 32) & (m->capacity - 1);
}

/* The key's entry, or the empty one where it would go. */
static map_entry *probe(const map *m, map_key key) {
    for (size_t i = home_of(m, key);; i = (i + 1) & (m->capacity - 1)) {
        map_entry *entry = &m->entries[i];
        if (!entry->key.a || (entry->key.a == key.a && entry->key.b == key.b)) return entry;
    }
}

map_value *qv__map_find(const map *m, map_key key) {
    if (m->count == 0) return NULL;
    map_entry *entry = probe(m, key);
    return entry->key.a ? &entry->value : NULL;
}

bool qv__map_reserve(map *m, const allocator *a, size_t extra) {
    if (extra > SIZE_MAX / (8 * sizeof(map_entry)) - m->count) return false;
    size_t needed = 2 * (m->count + extra);
    if (needed <= m->capacity) return true;

    map grown = {.capacity = FIRST_CAPACITY, .count = m->count};
    while (grown.capacity < needed) grown.capacity *= 2;
    grown.entries = qv__alloc_zeroed(a, grown.capacity * sizeof(map_entry));
    if (!grown.entries) return false;
    for (size_t i = 0; i < m->capacity; i++) {
        if (m->entries[i].key.a) *probe(&grown, m->entries[i].key) = m->entries[i];
    }
    qv__free(a, m->entries);
    *m = grown;
    return true;
}

map_value *qv__map_ensure(map *m, const allocator *a, map_key key) {
    map_value *found = qv__map_find(m, key);
    if (found) return found;
    if (!qv__map_reserve(m, a, 1)) return NULL;
    map_entry *entry = probe(m, key);
    *entry = (map_entry){.key = key};
    m->count++;
    return &entry->value;
}

/* Later entries shift back into the hole, so lookups need no tombstones. */
void qv__map_remove(map *m, map_key key) {
    map_value *found = qv__map_find(m, key);
    if (!found) return;
    size_t mask = m->capacity - 1;
    size_t hole = (size_t)(CONTAINER_OF(found, map_entry, value) - m->entries);
    for (size_t i = (hole + 1) & mask; m->entries[i].key.a; i = (i + 1) & mask) {
        size_t from_home = (i - home_of(m, m->entries[i].key)) & mask;
        if (from_home >= ((i - hole) & mask)) {
            m->entries[hole] = m->entries[i];
            hole = i;
        }
    }
    m->entries[hole].key.a = 0;
    m->count--;
}

/* A map that once grew large must not make every later clearing slow. */
void qv__map_clear(map *m, const allocator *a) {
    if (m->count == 0) return;
    if (m->capacity > KEPT_CAPACITY && m->count < m->capacity / 16) {
        qv__map_free(m, a);
        return;
    }
    memset(m->entries, 0, m->capacity * sizeof(map_entry));
    m->count = 0;
}

void qv__map_free(map *m, const allocator *a) {
    qv__free(a, m->entries);
    *m = (map){0};
}

bool qv__map_join_ring(map *m, const allocator *a, map_key key, list *member) {
    map_value *first = qv__map_ensure(m, a, key);
    if (!first) return false;
    list *ring = first->pointer;
    qv__ring_append(&ring, member);
    first->pointer = ring;
    return true;
}

void qv__map_leave_ring(map *m, map_key key, list *member) {
    map_value *first = qv__map_find(m, key);
    list *ring = first->pointer;
    qv__ring_remove(&ring, member);
    first->pointer = ring;
    if (!ring) qv__map_remove(m, key);
}
