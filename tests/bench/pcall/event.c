/* The least that calling Lua can cost: a bare lua_pcall with the number as its one argument. */
#include <lauxlib.h>

#include "harness.h"
#include "lua_event.h"

JOB(lua_event, "lua-event") {
    lua_State *L = luaL_newstate();
    if (luaL_dostring(L, LUA_TALLY "return function(amount) " LUA_HEAR("amount") " end")) return;
    int hear = luaL_ref(L, LUA_REGISTRYINDEX);
    uint32_t events = size * rounds;
    bench_start();
    for (uint32_t i = 0; i < events; i++) {
        lua_rawgeti(L, LUA_REGISTRYINDEX, hear);
        lua_pushinteger(L, i);
        if (lua_pcall(L, 1, 0, 0) != LUA_OK) break;
    }
    bench_stop(events);
    lua_getglobal(L, "totals");
    take_totals(L);
    lua_close(L);
}
