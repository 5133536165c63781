/* A difference is the net change between the world and one that is about to replace it with no
 * rule running, as in a load. It is how hooks, mirrors and the store's listener hear of that.
 *
 * Whoever changes the store first adds each change and calls qv__difference_finish, which is all
 * that can fail. It then calls the other functions in the order given here, inside one call on a
 * world at rest. What mirrors ask for meanwhile happens when that call ends. */
#ifndef QV_WORLD_DIFFERENCE_H
#define QV_WORLD_DIFFERENCE_H

#include "world/world.h"

typedef struct change {
    type_record *record; /* the untyped one for an entity's life, or a filter's */
    qv_entity entity;

    /* For a QV_CHANGE. Each is read only while the other is the one in the store. */
    const void *before, *after;

    uint32_t serial;
    uint8_t kind; /* QV_ADD, QV_CHANGE or QV_REMOVE; for a filter, QV_MATCH or QV_UNMATCH */
    bool ends;    /* the entity does, though another may then have its id */
} change;

typedef struct link_change {
    type_record *record;
    qv_entity source, target;
    const void *before; /* for a QV_RELINK, once the new value is in the store */
    uint8_t kind;       /* QV_LINK, QV_RELINK or QV_UNLINK */
} link_change;

/* A zeroed one is empty. */
typedef struct difference {
    change *changes;
    uint32_t count, capacity;
    link_change *links;
    uint32_t link_count, link_capacity;

    /* The changes by entity, if any hook or mirror could hear them. */
    struct changed_entity *entities;
    uint32_t *order;
    uint32_t entity_count;

    bool is_made; /* the store has changed already, so what has gone is in `before` */
} difference;

/* An entity's values are heard of in the order in which they are added here. If nothing could
 * hear of any change, only the removals from entities that live on are kept. */
bool qv__difference_add(qv_world *w, difference *d, change c);

/* Mirrors hear of unlinks before all else, and of the rest last. A relation's tag comes and goes as
 * a change of its own, for the filters. */
bool qv__difference_add_link(qv_world *w, difference *d, link_change c);

/* Adds the end of an entity, with all that it holds. */
bool qv__difference_add_ending(qv_world *w, difference *d, uint32_t slot);

bool qv__difference_finish(qv_world *w, difference *d);

/* For the entries of the change log since the mark, which have been made. Only mirrors are told of
 * such a difference. It is finished too. */
bool qv__difference_since(qv_world *w, difference *d, log_mark since);

/* Before the store changes. The first makes the entities that end read-only. */
void qv__tell_mirrors_of_departures(qv_world *w, difference *d);
void qv__run_departure_hooks(qv_world *w, const difference *d);

/* Afterwards. The store's listener must have been told of no change, other than the removals and
 * the ends. */
void qv__touch_arrivals(qv_world *w, const difference *d);
void qv__run_arrival_hooks(qv_world *w, const difference *d);
void qv__tell_mirrors_of_arrivals(qv_world *w, difference *d);

void qv__difference_free(qv_world *w, difference *d);

#endif
