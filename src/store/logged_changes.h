/* The store's own entries in the change log: values, links and the lives of entities.
 *
 * Reserving room for a write logs it. Any other change of a value must be logged by its maker,
 * just before it is made. Each function here that gives false has found the log full. */
#ifndef QV_STORE_LOGGED_CHANGES_H
#define QV_STORE_LOGGED_CHANGES_H

#include "store/links.h"
#include "store/marks.h"

/* The start of a value's entry, and of a link's. Room for two values follows the whole entry. */
typedef struct logged_value {
    log_entry entry;
    pool *pool;
    qv_entity entity, target;  /* the second is QV_NONE, except for a link */
    char *before;              /* what was there, if it `had` one */
    struct logged_value *next; /* for whoever lists entries; see net_changes.h */
    bool had;
    bool owns_before;            /* if not, and the type owns memory, the change was never made */
    bool was_undone, has_undone; /* the second if that took a value out, which follows `before` */
    bool was_noted, is_of_dead;
    bool
        is_unhooked; /* hooks have been told that it goes, though a full log may yet prevent that */
    uint32_t next_in_index, next_old_in_index; /* the second passes over new entities */
} logged_value;

typedef struct logged_link {
    logged_value value;
    relation *relation;
    link_place place;
} logged_link;

typedef struct logged_life {
    log_entry entry;
    qv_entity entity;
    uint32_t slot_count; /* before a preview's spawn */
    bool is_held;        /* its id is, for an undo: before a spawn, or after a death */
    bool is_kept;
} logged_life;

extern const log_kind qv__value_entry, qv__link_entry, qv__spawn_entry, qv__death_entry;

/* A world begins with its store. */
static inline store *qv__store_in(qv_world *w) { return (store *)(void *)w; }

static ALWAYS_INLINE void *qv__store_log(store *s, const log_kind *kind, size_t size) {
    return qv__log_append(&s->log, &s->allocator, kind, size);
}

static inline void *qv__undone_value(const logged_value *v) { return v->before + v->pool->size; }

/* Whether the change that the entry was made for has been made. */
bool qv__is_real_change(const logged_value *v);

/* logged_values.c */

/* Before the entity's value is added, replaced, edited or erased. */
bool qv__log_value(store *s, pool *p, uint32_t slot);

/* For a type that owns memory: gives the stored value to the newest entry, and says where it now
 * is. The caller must then replace or erase it, and keep no value before. */
void *qv__log_take_value(store *s, void *place);

/* Before an exact mark set changes in any other way. */
bool qv__log_mark(store *s, mark_set *m, uint32_t slot);

/* For the store's own use. The first has an entry's start filled in, and `stored` may be NULL. */
logged_value *qv__log_stored(store *s, const log_kind *kind, size_t size, pool *p, void *stored);
void qv__free_logged_value(qv_world *w, void *entry);
bool qv__log_block(store *s, pool *p, uint32_t row);
bool qv__log_rank(store *s, pool *p);

/* While a trial is being kept: the value that an entity had when it died in that trial, or NULL. */
const void *qv__value_at_death(const store *s, const pool *p, qv_entity e);

/* logged_links.c: before the link between two is added, replaced or erased. `number` is 0 if there
 * is none yet. */
bool qv__log_link(store *s, relation *rel, uint32_t source, uint32_t target, uint32_t number);

/* logged_lives.c */

/* The row that the entity is about to take, and its page, if that has to be made. */
uint32_t qv__log_row(store *s, row_group *g);

/* As qv__entity_create. With an id that is held, that entity lives again. */
qv_entity qv__log_spawn(store *s, qv_entity held);

/* Before an entity loses its values. If this is kept, it does the work of qv__store_despawn. */
bool qv__log_death(store *s, uint32_t slot);

#endif
