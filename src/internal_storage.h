/* A world's *storage* keeps a copy of it up to date on a disk; libquiver-sqlite is one. This is the
 * part of internal.h by which a storage follows its world, and by which other libraries use one
 * without depending on it. */
#ifndef QV_INTERNAL_STORAGE_H
#define QV_INTERNAL_STORAGE_H

#include <quiver/sqlite.h>

#include "base/text.h"
#include "internal.h"

/* Its owner keeps it in place while it waits, and may give up with qv__list_leave(&it->link). */
typedef struct stored_waiter {
    list link; /* zeroed unless it is waiting */

    /* Called once, as outside code with the world at rest, in the order in which the waits began.
     * Any status but QV_OK says that the storage has closed without storing it all. When the world
     * is being destroyed, this comes before its ordinary cleanups. */
    void (*run)(qv_world *w, struct stored_waiter *self, qv_status status);

    uint64_t transaction; /* for the storage */
} stored_waiter;

/* Waits until all that has been done is on the disk, with the rest of any tree that is running.
 * Gives false, and never calls `run`, if the world has no storage. It needs no memory. A waiter
 * that is waiting already goes to the back of the queue, and waits for the present. */
QV_API bool qv__wait_until_stored(qv_world *w, stored_waiter *waiter);

#define SUBTREE_KEY_RULE "a key is 1 to " QV_LINE_(QV_MAX_DATABASE_KEY) " bytes of UTF-8"

static inline bool qv__is_subtree_key(const char *key) {
    size_t length = key ? strnlen(key, QV_MAX_DATABASE_KEY + 1) : 0;
    return length > 0 && length <= QV_MAX_DATABASE_KEY && qv__is_utf8(key, length);
}

typedef enum request_kind { REQUEST_WAIT, REQUEST_PUT_AWAY, REQUEST_FETCH } request_kind;

typedef struct world_storage {
    void (*add_waiter)(struct world_storage *self, stored_waiter *waiter);

    /* The calls of sqlite.h. The handle is a transient timer's, and cancelling that cancels it. */
    qv_timer (*request)(struct world_storage *self, request_kind kind,
                        const qv_database_request_desc *desc);

    /* Whether a request or a waiter is yet to be answered. */
    bool (*is_awaited)(const struct world_storage *self);

    /* The rest are for its tracker. The first asks whether the loop must turn before it sleeps. The
     * second comes before a type changes, and must destroy every delta. The third comes as the
     * world is destroyed, and says whether that is between trees. */
    bool (*needs_turn)(struct world_storage *self);
    void (*give_up_deltas)(struct world_storage *self);
    void (*world_ends)(struct world_storage *self, bool is_at_rest);

    bool has_loaded; /* so the world's qv_subtrees is of what this storage holds */
} world_storage;

/* NULL if it has none. */
QV_API world_storage *qv__storage_of(const qv_world *w);

/* For a source of extras. A tracker lists those again only after the first. The second is
 * qv__add_extra for a number that changes in between, which is read where it lies. */
QV_API void qv__note_extras_changed(qv_world *w);
QV_API qv_status qv__add_live_extra(extra_list *into, const char *key, const uint64_t *number);

/* Deltas
 *
 * A *delta* is a copy of what has changed in a world since the last one, as *rows*. Each row takes
 * the place of any earlier one of its kind that has the same key, or says that it `is_gone`. No
 * time in a row changes merely because time passes, apart from the last two kinds. */

typedef enum row_kind {
    ROW_TYPE,   /* by `value.type`, whose place in the order of first writes is `number`, or 0 */
    ROW_ENTITY, /* by `entity`; the `facts` give the order of its states */
    ROW_SPARE,  /* by slot, in `number`; its next id is `entity`, or 0 if it is used up */
    ROW_VALUE,  /* by `value.type` and `entity` */
    ROW_LINK,   /* by `value.type` and `number`, from `entity` to `target` */
    ROW_TIE,    /* by `serial` */

    /* By `number`. Its fact's time is by its own clock, or what is left if it `stands_still`. */
    ROW_TIMER,

    /* By `name`, which is its crowd's, and `entity`. Unless it `stands_still`, each age among its
     * facts is less the crowd's time. */
    ROW_MEMBER,
    ROW_CROWD, /* by `name`; it is only ever gone, and takes its members' rows with it */

    ROW_WORLD, /* by `name`: the facts of some kind that belong to no entity */
    ROW_TIME,  /* the crowd with this `name`, or else clock `number`, shows `serial` nanoseconds */
} row_kind;

typedef struct delta_row {
    row_kind kind;
    bool is_gone, stands_still;
    qv_entity entity;
    union {
        struct {
            qv_entity next_sibling, next_namesake, successor; /* of an entity */
        };
        struct {
            uint64_t number, serial; /* rows of a kind were made in the order of their serials */
            qv_entity target;
        };
    };
    const char *name;
    qv_value value;
    const qv_fact *facts;
    uint32_t fact_count;
} delta_row;

/* Whether the fact's time is how long a member has been in a state. */
static inline bool qv__is_age(const qv_fact *f) {
    return f->kind == QV_FACT_MEMBER ? f->state != NULL
                                     : f->kind == QV_FACT_DETAIL && strcmp(f->key, "time") == 0;
}

typedef struct world_delta world_delta;

/* Whether it has every row, so that all earlier ones are void. Every delta has every ROW_TIME. */
QV_API bool qv__delta_is_whole(const world_delta *delta);

/* It may be called on any thread. The row is good until the function returns. */
typedef qv_status delta_row_fn(const delta_row *row, void *user);
QV_API qv_status qv__describe_delta(const world_delta *delta, delta_row_fn *tell, void *user);

/* NULL is ignored. */
QV_API void qv__delta_destroy(world_delta *delta);

/* A *tracker* makes a world's deltas, and reports what they cannot hold as a mistake. A world has
 * one at a time, and must have a loop. `skip` is not copied. Gives NULL if there is no memory. */
typedef struct change_tracker change_tracker;
QV_API change_tracker *qv__tracker_create(qv_world *w, world_storage *storage,
                                          const qv_type *const *skip);
QV_API void qv__tracker_destroy(change_tracker *t);

/* At rest. It checks those that are made later by itself. */
QV_API void qv__tracker_check_callbacks(change_tracker *t);

/* The passing of time is no change. */
QV_API bool qv__tracker_has_changes(change_tracker *t);

/* For a delta that was lost. The next is whole, as the first is. */
QV_API void qv__tracker_start_over(change_tracker *t);

/* With the world at rest. If there is no memory it gives NULL, and starts over. */
QV_API world_delta *qv__take_delta(change_tracker *t);

#endif
