/* A new world, with whatever its environment asks for. */
#include "trace/recorder.h"
#include "world/world.h"

/* QV_STATE and qv_type_create name it too, so only a program that may have a state links them. */
WEAK const void *qv_state_ops_(void); /* NOLINT(readability-redundant-declaration) */

qv_world *qv_world_create(const qv_world_desc *desc) {
    static const qv_world_desc defaults;
    const void *states = IS_LINKED(qv_state_ops_) ? qv_state_ops_() : NULL;
    qv_world *w = qv__world_create(desc ? desc : &defaults, states);
    if (w) qv__trace_from_environment(w);
    return w;
}
