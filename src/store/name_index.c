/* The name index finds entities by the text of their qv_name component. */
#include "store/store.h"

#include <quiver/entity.h>

#include "base/list.h"
#include "base/text.h"

QV_COMPONENT(qv_name, QV_FIELDS(text), .skip_equal = true);

/* Entities whose names hash alike form a ring, oldest first. */
typedef struct name_entry {
    list link;
    uint32_t slot;
} name_entry;

static const char *text_of(const void *name) { return name ? ((const qv_name *)name)->text : NULL; }

static map_key key_of(const char *text) {
    uint64_t hash = qv__hash_text(text);
    return (map_key){1, hash};
}

static qv_status reserve(store *s, uint32_t slot, const void *value) {
    (void)value;
    bool room = TABLE_ENSURE(&s->namesakes, &s->allocator, name_entry, slot) &&
                qv__map_reserve(&s->first_named, &s->allocator, 1);
    return room ? QV_OK : QV_NO_MEMORY;
}

static void note_place(store *s, const name_entry *entry) {
    if (LIKELY(!s->follower)) return;
    qv__item_changed(s, ITEM_ENTITY, NULL, entry->slot);
    qv__item_changed(s, ITEM_ENTITY, NULL, CONTAINER_OF(entry->link.prev, name_entry, link)->slot);
}

static void update(store *s, uint32_t slot, const void *before, const void *after) {
    name_entry *entry = TABLE_AT(&s->namesakes, name_entry, slot);
    entry->slot = slot;
    if (text_of(before)) {
        note_place(s, entry);
        qv__map_leave_ring(&s->first_named, key_of(text_of(before)), &entry->link);
    }
    if (text_of(after)) {
        qv__map_join_ring(&s->first_named, &s->allocator, key_of(text_of(after)), &entry->link);
        note_place(s, entry);
    }
}

static uint32_t next_namesake(const store *s, uint32_t slot, const void *value) {
    if (!text_of(value)) return 0;
    const list *next = TABLE_AT(&s->namesakes, name_entry, slot)->link.next;
    bool is_last = next == qv__map_find(&s->first_named, key_of(text_of(value)))->pointer;
    return is_last ? 0 : CONTAINER_OF(next, name_entry, link)->slot;
}

static void move(store *s, uint32_t slot, const void *value, uint32_t next) {
    name_entry *entry = TABLE_AT(&s->namesakes, name_entry, slot);
    list *successor = &TABLE_AT(&s->namesakes, name_entry, next)->link;
    map_value *first = qv__map_find(&s->first_named, key_of(text_of(value)));
    note_place(s, entry);
    qv__list_remove(&entry->link);
    qv__list_insert_before(successor, &entry->link);
    note_place(s, entry);
    if (first->pointer == successor) first->pointer = &entry->link;
}

const pool_index qv__name_index = {reserve, update, next_namesake, move};

uint32_t qv__names_find(const store *s, const pool *names, const char *text) {
    const map_value *first = qv__map_find(&s->first_named, key_of(text));
    if (!first) return 0;
    const list *link = first->pointer;
    do {
        uint32_t slot = CONTAINER_OF(link, name_entry, link)->slot;
        const char *name = text_of(qv__store_value(s, names, slot));
        if (name && strcmp(name, text) == 0) return slot;
        link = link->next;
    } while (link != first->pointer);
    return 0;
}

uint32_t qv__names_next(const store *s, const pool *names, uint32_t slot) {
    return next_namesake(s, slot, qv__store_value(s, names, slot));
}
