/* What a notice can be about: a type as one world knows it, or a with/without filter. */
#ifndef QV_REACT_SUBJECT_H
#define QV_REACT_SUBJECT_H

#include <quiver/hook.h>

#include "react/task.h"
#include "store/pool.h"

enum { NOTICE_KINDS = QV_ENTER + 1 };

#define KIND_BIT(kind) (1U << (kind))
#define WRITE_KINDS (KIND_BIT(QV_ADD) | KIND_BIT(QV_CHANGE) | KIND_BIT(QV_REMOVE))

/* The largest value that the root task has room for. */
enum { SMALL_VALUE = 64 };

enum {
    TRAIT_NO_COMPONENT = 1 << 0,
    TRAIT_NO_EVENT = 1 << 1,
    TRAIT_OWNS_MEMORY = 1 << 2,
    TRAIT_BULKY = 1 << 3, /* large or over-aligned */
    TRAIT_GATED = 1 << 4,
    TRAIT_BUILT_IN = 1 << 5,
    TRAIT_SKIPS_EQUAL = 1 << 6,
    TRAIT_BUBBLES = 1 << 7,
    TRAIT_HOOKED = 1 << 8,
    TRAIT_FILTERED = 1 << 9,
    TRAIT_DERIVED = 1 << 10,
    TRAIT_TRACKED = 1 << 11,
    TRAIT_OVERHEARD = 1 << 12, /* an event, while the world has an `on_root_send` */

    /* A write or an event takes the short way when its subject has none of these. */
    TRAITS_OF_SLOW_COMPONENT = ~TRAIT_NO_EVENT,
    TRAITS_OF_SLOW_EVENT = ~TRAIT_NO_COMPONENT,
};

/* The triggers of one kind. Each list is in the order of delivery. */
typedef struct channel {
    trigger *any_entity;
    table by_entity;
    uint32_t count;
} channel;

/* The function of an entity's only observer of an event, if that needs no checks. With these side
 * by side, events to many entities do not wait for each one's observer to come from memory. */
typedef struct callee {
    qv_observer_fn *run;
    void *user;
} callee;

/* What is under way for one component of one entity. */
typedef struct lane {
    list *history; /* unfinished notices, oldest first; or the removal that has begun */
    task *waiting; /* the running callback's latest write, if that waits */
    struct lane *next_waiting;
} lane;

typedef enum hook_kind {
    HOOK_ADD,
    HOOK_REPLACE,
    HOOK_INSERT,
    HOOK_DESPAWN,
    HOOK_REMOVE,
    HOOK_KINDS
} hook_kind;

typedef struct hook_set {
    qv_hook_fn *run[HOOK_KINDS];
    void *user;
    qv_release_fn *release;
    const char *site;
} hook_set;

struct subject {
    uint32_t traits;
    uint32_t heard; /* a bit for each kind that has a trigger */
    const qv_type *type;
    uint32_t task_size;
    uint32_t index;
    pool pool;
    channel channels[NOTICE_KINDS];
    table callees; /* filled in by the first event */
    table lanes;
    table ties; /* what ends with each component */
    hook_set hooks;

    subject **filters; /* those that mention this type, by name */
    uint32_t filter_count, filter_capacity;
    bool incoming; /* counts as present while a write's matches are worked out */

    qv_world *world;
    const char *name;
    void *scratch; /* what a refused edit gives */
    void *limbo;   /* a removed value, while it is destroyed */
    void *details; /* one block, freed with the subject: a filter's terms, or a state's rule */

    qv_type made_type; /* `type`, if that was made at run time */
    void *made_lists;
    bool hidden; /* from reflection */
};

void qv__subject_init(qv_world *w, subject *s, const char *name);

/* Adds a subject with no type to the world. */
subject *qv__subject_create(qv_world *w, const char *name);
void qv__subject_free(qv_world *w, subject *s);

/* The world's subject for a type, made on first use. A type that is faulty, or has one of the
 * `unwanted` traits, is reported as a mistake in `call`. */
qv_status qv__subject_for(qv_world *w, const qv_type *type, uint32_t unwanted, const char *call,
                          subject **out);

/* A zeroed value that is thrown away. `s` may be NULL. */
void *qv__scratch(qv_world *w, subject *s);
void qv__scratch_clear(qv_world *w, subject *s);

/* Copies a value, or makes a zero one if `from` is NULL. A copy that fails needs no destroying. */
qv_status qv__copy_value(qv_world *w, const subject *s, void *to, const void *from);

/* Inside a call only, as a destructor may write. */
void qv__destroy_value(qv_world *w, const subject *s, void *value);

bool qv__equal_values(qv_world *w, const subject *s, const void *x, const void *y);

static inline lane *qv__lane(const subject *s, uint32_t slot) {
    return TABLE_FIND(&s->lanes, lane, slot);
}

/* NULL if nothing has been tied to the component, or to one near it. */
static inline chain **qv__component_ties(const subject *s, uint32_t slot) {
    return TABLE_FIND(&s->ties, chain *, slot);
}

#endif
