/* Naming a machine's state where a state type and a matcher would go. */

#include "base/text.h"
#include "lua/values/argument.h"

/* Replaces the name with the constant that stands for it, and pushes that constant's type. */
static void resolve_name(lua_State *L, int shown_by, int name) {
    suggestion g = {.wrong = qv__check_text(L, name, "a state's name")};
    for (lua_Integer i = 1; lua_rawgeti(L, shown_by, i) == LUA_TSTRING; i += 3) {
        const char *known = lua_tostring(L, -1);
        lua_pop(L, 1);
        qv__consider(&g, known);
        if (!qv__same_but_for_case(known, g.wrong, SIZE_MAX)) continue;
        lua_rawgeti(L, shown_by, i + 2);
        lua_replace(L, name);
        lua_rawgeti(L, shown_by, i + 1);
        return;
    }
    qv__error(L, "the machine has no state \"%s\"%s", g.wrong, qv__hint(L, &g));
}

void qv__resolve_machine_states(lua_State *L, int machine, int last) {
    if (!qv__test_object(L, machine, CLASS_MACHINE)) return;
    int shown_by = lua_gettop(L) + 1, type = shown_by + 1;
    qv__push_shown_states(L, machine);
    for (int name = machine + 1; name <= last; name++) {
        if (lua_type(L, name) != LUA_TSTRING) continue;
        resolve_name(L, shown_by, name);
        if (!lua_rawequal(L, type, -1))
            qv__error(L, "these two states have different parents; use on_exit or on_enter");
        lua_settop(L, type);
    }
    if (lua_gettop(L) == type) lua_replace(L, machine);
    lua_settop(L, shown_by - 1);
}
