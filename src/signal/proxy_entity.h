/* A proxy is the entity that a signal's observers watch. It belongs to the signal and not to the
 * world's contents, so it outlasts a clearing, and a restore gives it a new id. */
#ifndef QV_SIGNAL_PROXY_ENTITY_H
#define QV_SIGNAL_PROXY_ENTITY_H

#include "signal/graph/graph.h"

typedef struct proxy {
    tie to_source, to_entity;
    qv_entity entity;

    /* A computed or a row is not written as a signal is, so it has a mirror: a signal that an
     * effect keeps equal to it, and that makes the notices. */
    node *source, *mirror;
    uint64_t mirrored; /* the source's stamp */

    /* While a restore has taken its entity away. */
    list among_detached;
    chain *watchers;
} proxy;

/* Makes it, with no entity, on first use. Gives NULL if there is no memory. */
proxy *qv__proxy_for(qv_world *w, node *source);

/* Gives it an entity unless it has one, and has the source or the mirror announce changes there. */
qv_status qv__proxy_attach(qv_world *w, proxy *s);

/* For any tie that is hidden. If it is a proxy's, the rules hear the entity go in their turn. */
hide_tie_fn qv__hide_proxy;

/* When a restore begins. Their entities are going anyway, so no despawn is queued for an id that
 * the restore may give to another. */
void qv__condemn_proxies(qv_world *w);

/* Around a restore. The first leaves their entities as ordinary ones, and the second gives them new
 * ones in the same order. With no memory for that, a signal's observers end. */
void qv__detach_proxies(qv_world *w, list *detached);
qv_status qv__reattach_proxies(qv_world *w, list *detached);

#endif
