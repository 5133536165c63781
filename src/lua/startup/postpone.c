/* Holding back the calls of a reload until it has succeeded. */
#include "internal_debug.h"
#include "lua/startup/startup.h"

/* A postponed call is a list of the function, the number of arguments, those, and its place for
 * the trace. */
void qv__postpone(lua_State *L, lua_CFunction function, int count) {
    int first = lua_gettop(L) - count + 1;
    qv__push_registry(L, REGISTRY_POSTPONED);
    lua_createtable(L, count + 3, 0);
    lua_pushcfunction(L, function);
    lua_rawseti(L, -2, 1);
    lua_pushinteger(L, count);
    lua_rawseti(L, -2, 2);
    for (int i = 0; i < count; i++) {
        qv_value value = qv__to_value(L, first + i);
        if (value.data) {
            qv__push_value(L, value.type, value.data);
        } else {
            lua_pushvalue(L, first + i);
        }
        lua_rawseti(L, -2, i + 3);
    }
    lua_pushinteger(L, (lua_Integer)qv__place_of_root_calls(qv__world(L)));
    lua_rawseti(L, -2, count + 3);
    qv__append(L, -2);
    lua_pop(L, 1);
}

bool qv__skip_or_postpone(lua_State *L, lua_CFunction self, const char *verb, const char *object,
                          qv_entity e) {
    const qv_script *s = qv__writer(L);
    if (!qv__starts_up(s) && !(object && qv__is_told_again(s))) return false;
    if (qv__starts_up(s) && (!object || !qv__was_done(L, verb, object, e))) {
        if (!s->load->staged) return false;
        qv__postpone(L, self, lua_gettop(L));
    }
    lua_pushboolean(L, e == QV_NONE || qv_alive(s->world, e));
    return true;
}

/* Takes the number of calls begun so far, and goes on from the next. */
static int make_calls(lua_State *L) {
    lua_Integer *made = lua_touserdata(L, 1);
    qv__push_registry(L, REGISTRY_POSTPONED);
    for (; lua_rawgeti(L, 2, ++*made) != LUA_TNIL; lua_settop(L, 2)) {
        lua_rawgeti(L, 3, 2);
        int count = (int)lua_tointeger(L, 4);
        luaL_checkstack(L, count + 2, NULL);
        lua_rawgeti(L, 3, count + 3);
        qv_world *w = qv__script(L)->world;
        if (w) qv__trace_root_calls_from(w, (uint64_t)lua_tointeger(L, -1));
        lua_rawgeti(L, 3, 1);
        for (int i = 0; i < count; i++) lua_rawgeti(L, 3, i + 3);
        lua_call(L, count, 0);
    }
    return 0;
}

void qv__run_postponed(const script_callback *by) {
    lua_Integer made = 0;
    for (lua_Integer before = -1; made > before;) {
        before = made;
        if (qv__run(&(call_frame){by, .kind = FRAME_SERVICE}, make_calls, &made)) return;
    }
}
