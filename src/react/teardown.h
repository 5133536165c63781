/* The parts of a teardown that owners and a closing world need too. */
#ifndef QV_REACT_TEARDOWN_H
#define QV_REACT_TEARDOWN_H

#include "react/world.h"

/* Despawns an entity that is not dying, with a task from the world's allocator. It cannot fail. */
void qv__despawn_with(qv_world *w, qv_entity e, task *t);

void qv__run_parting_hooks(qv_world *w, qv_entity e, hook_kind kind);

/* The id dies, and its values are destroyed. */
void qv__bury(qv_world *w, uint32_t slot);

void qv__end_what_it_owns(qv_world *w, uint32_t slot);

#endif
