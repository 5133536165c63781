/* What trial.c offers to the bindings of undo stacks. */
#ifndef QV_LUA_TRIAL_H
#define QV_LUA_TRIAL_H

#include "lua/bindings/handles/handle.h"

/* One of the core's calls that runs at once or is queued. */
typedef struct trial_kind {
    const char *name;
    qv_status (*call)(qv_world *w, qv_undo_stack stack, const qv_trial_desc *desc);
    enum { TRIES, PREVIEWS, STEPS, UNDOES } role;
} trial_kind;

/* The whole of a Lua function, whose arguments are a function unless it UNDOES, perhaps a look, and
 * options. */
int qv__run_trial(lua_State *L, const trial_kind *kind, qv_undo_stack stack);

#endif
