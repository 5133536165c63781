/* A leash despawns an entity when its owner ends. qv_tie makes one. */
#ifndef QV_REACT_LEASH_H
#define QV_REACT_LEASH_H

#include "react/tie.h"

/* The entity that the tie would despawn, or QV_NONE if it is no leash's. */
qv_entity qv__tied_entity(const tie *t);

/* Frees the entity from all its owners. */
void qv__unleash(qv_world *w, uint32_t slot);

#endif
