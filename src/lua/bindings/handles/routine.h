/* What routine.c offers to bindings that wait for an event of their own. */
#ifndef QV_LUA_ROUTINE_H
#define QV_LUA_ROUTINE_H

#include "lua/runtime/call.h"

/* Raises an error unless the running code is a routine that can wait. */
qv_routine *qv__current_routine(lua_State *L);

/* Return this from a Lua function. `then` takes over when the event comes. */
int qv__wait_for_event(lua_State *L, const qv_type *event, lua_KFunction then);

#endif
