/* The Lua that both sides of lua-event run. It tallies in Lua, as calling C would cost more than
 * what is being measured. */
#ifndef QV_BENCH_LUA_EVENT_H
#define QV_BENCH_LUA_EVENT_H

#include <lua.h>

#include "harness.h"

#define LUA_TALLY "local calls, sum = 0, 0 function totals() return calls, sum end "
#define LUA_HEAR(amount) "calls, sum = calls + 1, sum + " amount

/* Calls `totals`, which is on top of the stack. */
static inline void take_totals(lua_State *L) {
    lua_call(L, 0, 2);
    bench_calls = (uint64_t)lua_tointeger(L, -2);
    bench_checksum = (uint64_t)lua_tointeger(L, -1);
}

#endif
