/* Entities and their values. Every change goes through the functions here and in links.h, so an
 * index or the listener cannot miss one. A write first reserves, which may fail and changes nothing
 * that shows, and then commits, which cannot fail. The store runs no callbacks but a type's `move`.
 * While the change log is open, see logged_changes.h as well. */
#ifndef QV_STORE_STORE_H
#define QV_STORE_STORE_H

#include "base/bit_set.h"
#include "base/small_copy.h"
#include "store/change_log.h"
#include "store/entities.h"
#include "store/item_follower.h"
#include "store/row_groups.h"

typedef struct store store;

/* A lookup structure that follows a pool's values. */
typedef struct pool_index {
    qv_status (*reserve)(store *s, uint32_t slot, const void *value);
    void (*update)(store *s, uint32_t slot, const void *before, const void *after);

    /* If it keeps an order: the slot that follows one with this value, or 0. The second moves the
     * last one to just before `next`, which has an equal value. */
    uint32_t (*next)(const store *s, uint32_t slot, const void *value);
    void (*move)(store *s, uint32_t slot, const void *value, uint32_t next);
} pool_index;

typedef struct store_listener {
    void (*changed)(store *s, const pool *p, uint32_t slot); /* as the pool's extras ask */
    void (*upkeep_due)(store *s);                            /* regrouping, or trimming */
    void (*switched)(store *s, uint32_t slot);               /* it has been disabled or enabled */
    void (*toggled)(store *s, const pool *p, uint32_t slot); /* for POOL_TRACK_PRESENCE */

    /* For the change log: a spawn has been taken back, and a value is no longer needed. */
    void (*life_changed)(store *s, uint32_t slot);
    void (*destroy)(const pool *p, void *value);
} store_listener;

/* An order of visits that is kept beside the store, and overrides that of the rows. */
typedef struct store_order {
    bool (*reserve)(store *s, const pool *p, uint32_t slot);
    void (*add)(store *s, const pool *p, uint32_t slot);
    void (*erase)(store *s, const pool *p, uint32_t slot);
    uint32_t (*next)(const store *s, const pool *p, uint32_t *cursor);
} store_order;

struct store {
    entities entities;
    allocator allocator;
    memory_meter *meters;
    change_log log;
    row_table rows;
    pool **ranked;
    uint32_t rank_count, rank_capacity;
    struct selection *selections; /* innermost first */
    const store_listener *listener;
    const store_order *order;
    table hierarchy; /* hierarchy.c */
    table namesakes; /* name_index.c */
    map first_named;
    bit_set spawned;            /* since the step that is under way began */
    bool lists_spawns;          /* in that */
    struct relation *relations; /* links.c */
    uint64_t link_serial;
    const pool *disabled_tag; /* NULL until the world meets it */
    const pool *children;     /* the same, for qv__children */
    item_follower *follower;  /* may be NULL */
};

bool qv__store_init(store *s, allocator a, const store_listener *listener);
void qv__store_free(store *s);

static ALWAYS_INLINE void qv__item_changed(const store *s, item_kind kind, const void *item,
                                           uint32_t number) {
    if (UNLIKELY(s->follower)) s->follower->changed(s->follower, kind, item, number);
}

/* Reading */

static ALWAYS_INLINE bool qv__store_has(const store *s, const pool *p, uint32_t slot) {
    return qv__pool_has(p, s->entities.records[slot].row);
}

/* The entity must have the component. */
static ALWAYS_INLINE void *qv__store_at(const store *s, const pool *p, uint32_t slot) {
    return qv__pool_value(p, s->entities.records[slot].row);
}

/* NULL if the entity lacks the component. */
static ALWAYS_INLINE void *qv__store_value(const store *s, const pool *p, uint32_t slot) {
    if (!qv__store_has(s, p, slot)) return NULL;
    void *value = qv__store_at(s, p, slot);
    ASSUME(value);
    return value;
}

/* The next slot that has the component, in the order of visits, or 0. Start the cursor at 0. */
uint32_t qv__store_next(const store *s, const pool *p, uint32_t *cursor);
#define EACH_IN_POOL(slot, s, p) for (uint32_t at_ = 0, slot; (slot = qv__store_next(s, p, &at_));)

/* Spawning */

/* `key` is the sum of the hashes of the pools that it is about to join, or 0 if they are not known.
 * Gives QV_NONE if there is no memory. */
qv_entity qv__store_spawn(store *s, uint64_t key);

/* Around adding a new entity's first values, so that one in the right group is not noted. */
static inline void qv__store_begin_filling(store *s, uint32_t slot) {
    qv__flag(&s->entities, slot, ENTITY_NOTED);
}

void qv__store_end_filling(store *s, uint32_t slot, uint64_t key);

/* The entity must hold no values. The second leaves its id held, until the first is called too. */
void qv__store_despawn(store *s, uint32_t slot);
void qv__store_hold(store *s, uint32_t slot);

/* As qv__store_spawn, for an id that is held. The log must be open. */
bool qv__store_revive(store *s, qv_entity held, uint64_t key);

/* Writing */

/* The parts of the functions below that most writes do not need. */
qv_status qv__store_reserve_slowly(store *s, pool *p, uint32_t slot, const void *value,
                                   uint32_t together);
void qv__store_add_slowly(store *s, pool *p, uint32_t slot, void *value);
void qv__store_replace_slowly(store *s, pool *p, uint32_t slot, void *value, void *before);
void qv__store_erase_slowly(store *s, pool *p, uint32_t slot, void *before);
void qv__store_note(store *s, uint32_t slot);

/* Makes the row's block, and lets go of one that may be empty. Blocks stay while the log needs
 * them.
 */
bool qv__store_reserve_block(store *s, pool *p, uint32_t row, bool dense);
void qv__store_set_idle(store *s, pool *p, uint32_t row);

static ALWAYS_INLINE void qv__store_erase_row(store *s, pool *p, uint32_t row) {
    if (qv__pool_erase(p, row)) qv__store_set_idle(s, p, row);
}

/* Moves a value of the pool's type. `from` is not used again, unless its bytes are all it is. */
void qv__store_move_value(const pool *p, void *to, void *from);

/* Whether the entity's value can be added with nothing reserved. */
static ALWAYS_INLINE bool qv__store_has_room(const store *s, const pool *p, uint32_t slot) {
    return LIKELY(!p->extras && p->bit && qv__pool_has_room(p, s->entities.records[slot].row));
}

/* Room for a write of `value`, which may be one of `together` reserved before any commits. Nothing
 * may be erased between this and the commit. */
static ALWAYS_INLINE qv_status qv__store_reserve(store *s, pool *p, uint32_t slot,
                                                 const void *value, uint32_t together) {
    if (qv__store_has_room(s, p, slot) && LIKELY(!s->log.is_open)) return QV_OK;
    return qv__store_reserve_slowly(s, p, slot, value, together);
}

static ALWAYS_INLINE void qv__store_toggle(store *s, const pool *p, uint32_t slot) {
    s->entities.ranks[slot] ^= p->bit;
    if (!qv__flagged(&s->entities, slot, ENTITY_NOTED | ENTITY_READ_ONLY) && p->hash)
        qv__store_note(s, slot);
}

/* Moves `value` in, for an entity that lacks the component. */
static ALWAYS_INLINE void qv__store_add(store *s, pool *p, uint32_t slot, void *value) {
    ASSERT(!qv__store_has(s, p, slot));
    if (UNLIKELY(p->extras || !p->bit)) {
        qv__store_add_slowly(s, p, slot, value);
        return;
    }
    qv__copy_bytes(qv__pool_insert(p, s->entities.records[slot].row), value, p->size);
    qv__store_toggle(s, p, slot);
}

/* Moves the stored value from `place` to `before`, unless that is NULL, and moves `value` in. Only
 * a pool with an index needs room reserved for this. `is_plain` may be true if the caller knows
 * that the value is small, and that no index, `move` function or listener is involved. */
static ALWAYS_INLINE void qv__store_replace(store *s, pool *p, uint32_t slot, void *place,
                                            void *value, void *before, bool is_plain) {
    if (!is_plain && UNLIKELY(p->extras)) {
        qv__store_replace_slowly(s, p, slot, value, before);
    } else if (before) {
        qv__swap_in_bytes(place, value, before, p->size, is_plain);
    } else {
        qv__copy_sized(place, value, p->size, is_plain);
    }
}

/* Has the listener told of changes to one entity's value, or for slot 0 to every entity's. */
static inline void qv__store_track(store *s, pool *p, uint32_t slot) {
    p->extras |= slot ? POOL_TRACK_SOME : POOL_TRACK_ALL;
    if (slot) qv__flag(&s->entities, slot, ENTITY_TRACKED);
}

/* Whether the listener wants changes to this value. */
static ALWAYS_INLINE bool qv__store_tracks(const store *s, const pool *p, uint32_t slot) {
    return UNLIKELY(p->extras & (POOL_TRACK_ALL | POOL_TRACK_SOME)) &&
           (p->extras & POOL_TRACK_ALL || qv__flagged(&s->entities, slot, ENTITY_TRACKED));
}

/* Says that a value has been changed where it lies. The pool must have no index. */
static ALWAYS_INLINE void qv__store_edited(store *s, const pool *p, uint32_t slot) {
    if (qv__store_tracks(s, p, slot)) s->listener->changed(s, p, slot);
}

/* Says that a value has come or gone, or now reads as if it had. */
static inline void qv__store_toggled(store *s, const pool *p, uint32_t slot) {
    if (UNLIKELY(p->extras & POOL_TRACK_PRESENCE)) s->listener->toggled(s, p, slot);
    qv__store_edited(s, p, slot);
}

/* Moves the stored value out to `before`, unless that is NULL. It needs no memory. No selection
 * may be under way, unless this takes back an add. */
static ALWAYS_INLINE void qv__store_erase(store *s, pool *p, uint32_t slot, void *before) {
    ASSERT(qv__store_has(s, p, slot) && (!s->selections || s->log.is_undoing));
    if (UNLIKELY(p->extras || !p->bit)) {
        qv__store_erase_slowly(s, p, slot, before);
        return;
    }
    if (before) qv__copy_bytes(before, qv__store_at(s, p, slot), p->size);
    qv__store_erase_row(s, p, s->entities.records[slot].row);
    qv__store_toggle(s, p, slot);
}

/* Gives a pool its place in the order of first writes, with no write. */
bool qv__store_rank(store *s, pool *p);

/* Moving */

void qv__store_unnote(store *s, uint32_t slot);

/* The entity must hold no values. */
void qv__store_release_row(store *s, uint32_t slot);

/* Moves an entity and its values to a free row. If there is no memory, it stays where it is. */
bool qv__store_move(store *s, uint32_t slot, uint32_t row);

/* Moves entities to their groups and closes holes, as far as either is due. Nobody may be holding
 * a pointer to a value. */
void qv__store_regroup(store *s);

/* From now on, having this component does not affect which group an entity is in. */
void qv__store_ignore(store *s, pool *p);

/* Whether enough entities are noted to be worth sorting. It grows with the mixed group, because
 * sorting may have to count all of that. */
static inline bool qv__sorting_is_due(const row_table *rs) {
    return rs->must_sort || rs->noted_count >= 32 + rs->count / 1024 + rs->mixed.row_count / 4;
}

/* release_memory.c */

/* Whether most of the entities that there were have gone. */
static inline bool qv__store_trim_is_due(const store *s) {
    return s->rows.count < s->rows.peak / 4 && s->rows.peak >= 8 * TABLE_PAGE;
}

void qv__store_trim(store *s);

/* Frees the pages of a table in which no entity is alive. Their entries must be as good as zero. */
void qv__trim_table(const store *s, table *t);

/* name_index.c */
extern const pool_index qv__name_index;

/* The slot that has had the name longest, or 0. */
uint32_t qv__names_find(const store *s, const pool *names, const char *text);

/* The slot that got the name next after this one, or now and then another name; or 0. */
uint32_t qv__names_next(const store *s, const pool *names, uint32_t slot);

#endif
