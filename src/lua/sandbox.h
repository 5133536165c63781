/* The globals that scripts see. */
#ifndef QV_LUA_SANDBOX_H
#define QV_LUA_SANDBOX_H

#include "lua/script.h"

/* Fills SHELF_LIBRARY, and pushes it. */
void qvl_push_library(lua_State *L);

/* Pushes the globals for one load, which have dice of their own. */
void qvl_push_globals(lua_State *L);

/* Seeds math.random in the globals at `index`, differently for each `round`. */
void qvl_seed(lua_State *L, int index, uint32_t round);

/* Replaces the function on top of the stack with a coroutine that will run it, and whose errors go
 * through qvl_explain. */
lua_State *qvl_new_coroutine(lua_State *L);

/* These stand in for Lua's own, whose order differs from run to run. */
int qvl_next(lua_State *L);
int qvl_pairs(lua_State *L);
int qvl_sort(lua_State *L);

#endif
