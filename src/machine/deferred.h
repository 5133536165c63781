/* A deferred event is one that a state has put off. A machine keeps them in a list, oldest first.
 */
#ifndef QV_MACHINE_DEFERRED_H
#define QV_MACHINE_DEFERRED_H

#include "machine/configuration.h"

enum { MOST_DEFERRED = 256 };

typedef struct deferred_event {
    struct deferred_event *next;
    const qv_type *type;
    void *payload;    /* from qv__alloc_aligned */
    qv_entity entity; /* whose it was, once a reload has released it */
    uint32_t holders; /* besides the first; the change log's entries hold it too */
} deferred_event;

/* For a chart that `defers`. */
static inline deferred_event **qv__deferred_of(const qv_machine *m) {
    return (deferred_event **)(void *)(m->storage + qv__chart_of(m)->deferred_at);
}

#define EACH_DEFERRED(d, m)                                                                        \
    for (deferred_event *d = qv__chart_of(m)->defers ? *qv__deferred_of(m) : NULL; d; d = d->next)

/* Adds a copy to the end of a list. Gives NULL, having reported why, on failure. */
deferred_event *qv__defer_event(machine_env *env, deferred_event **first, const qv_type *type,
                                const void *payload);

bool qv__is_deferred(const qv_machine *m, const qv_type *type);

/* Takes out the oldest that no active state defers, or gives NULL. */
deferred_event *qv__take_undeferred(qv_machine *m);

/* Each lets go of events, and frees those that have no other holder: one, that one and those after
 * it, and all of a machine's. */
void qv__release_deferred(machine_env *env, deferred_event *d);
void qv__free_deferred(machine_env *env, deferred_event *first);
void qv__drop_deferred(qv_machine *m);

#endif
