/* The globals that scripts see. */
#ifndef QV_LUA_SANDBOX_H
#define QV_LUA_SANDBOX_H

#include "lua/script.h"

/* Fills SHELF_LIBRARY, and pushes it. */
void qv__push_library(lua_State *L);

/* Pushes the globals for one load, which have dice of their own. */
void qv__push_globals(lua_State *L);

/* If the error is of using something that the sandbox leaves out, pushes and gives one that says
 * so, and what to use. Otherwise gives `error`. */
const char *qv__explain_absence(lua_State *L, const char *error);

/* Seeds math.random in the globals at `index`, differently for each `round`. */
void qv__seed(lua_State *L, int index, uint32_t round);

/* Replaces the function on top of the stack with a coroutine that will run it, and whose errors go
 * through qv__explain_error. */
lua_State *qv__new_coroutine(lua_State *L);

/* These stand in for Lua's own, whose order differs from run to run. */
int qv__next(lua_State *L);
int qv__pairs(lua_State *L);
int qv__sort(lua_State *L);

#endif
