/* The *net changes* of some entries of the change log have one item for each value or link that
 * they touch, however often. Listing them needs no memory. */
#ifndef QV_WORLD_NET_CHANGES_H
#define QV_WORLD_NET_CHANGES_H

#include "executor/attempt.h"
#include "world/world.h"

typedef struct net_change {
    type_record *record;
    qv_entity entity, target;   /* the second is QV_NONE, except for a link */
    const void *before, *after; /* either is NULL where there is no value */
    bool is_of_dead;
} net_change;

typedef bool net_change_fn(qv_world *w, const net_change *c, void *user);

/* Visits those since the mark by slot, and stops if that gives false. It passes over a plain value
 * whose bytes are as they were. If the entries have been undone, that is the change. */
bool qv__each_net_change(qv_world *w, log_mark since, net_change_fn *visit, void *user);

/* Runs the remove hooks of the values that have gone, and then the add and insert hooks of those
 * that have come. It needs no memory, and the caller refuses their writes. */
void qv__tell_hooks_of_net_changes(qv_world *w, log_mark since);

#endif
