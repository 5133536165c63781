/* Checking arguments, and tables of options. Tables are read raw, so no Lua code runs meanwhile. */
#include "lua/class.h"

#define LONGEST_WAIT 1e9

void qv__check_function(lua_State *L, int index, const char *what) {
    if (!lua_isfunction(L, index)) qv__wrong(L, index, what, "a function");
}

const char *qv__check_text(lua_State *L, int index, const char *what) {
    if (lua_type(L, index) != LUA_TSTRING) qv__wrong(L, index, what, "a string");
    size_t length;
    const char *text = lua_tolstring(L, index, &length);
    if (strlen(text) != length) qv__error(L, "%s cannot hold a zero byte", what);
    return text;
}

lua_Integer qv__check_integer(lua_State *L, int index, const char *what, lua_Integer least,
                              lua_Integer most) {
    int whole = false;
    lua_Integer n = lua_type(L, index) == LUA_TNUMBER ? lua_tointegerx(L, index, &whole) : 0;
    if (whole && n >= least && n <= most) return n;
    index = lua_absindex(L, index);
    if (index > lua_gettop(L)) lua_settop(L, index);
    qv__wrong(L, index, what, lua_pushfstring(L, "a whole number from %I to %I", least, most));
}

double qv__check_seconds(lua_State *L, int index, const char *what) {
    double seconds = lua_type(L, index) == LUA_TNUMBER ? lua_tonumber(L, index) : -1;
    if (seconds >= 0 && seconds <= LONGEST_WAIT) return seconds;
    qv__wrong(L, index, what, "from 0 to a billion seconds");
}

int qv__check_choice(lua_State *L, int index, const char *what, const char *const *names) {
    guess g = qv__guess(qv__check_text(L, index, what));
    for (int i = 0; names[i]; i++) {
        if (strcmp(names[i], g.wrong) == 0) return i;
    }
    for (; *names; names++) qv__consider(&g, *names);
    qv__error(L, "\"%s\" is not %s here%s", g.wrong, what, qv__hint(L, &g));
}

void qv__check_options(lua_State *L, int index, const char *const *known) {
    if (lua_isnoneornil(L, index)) return;
    if (!lua_istable(L, index)) qv__wrong(L, index, "the options", "a table");
    index = lua_absindex(L, index);
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        if (!lua_isinteger(L, -2)) qv__check_choice(L, -2, "an option", known);
    }
}

bool qv__option(lua_State *L, int index, const char *name) {
    if (!lua_istable(L, index)) return false;
    index = lua_absindex(L, index);
    lua_pushstring(L, name);
    if (lua_rawget(L, index) != LUA_TNIL) return true;
    lua_pop(L, 1);
    return false;
}

bool qv__flag_option(lua_State *L, int index, const char *name) {
    if (!qv__option(L, index, name)) return false;
    if (!lua_isboolean(L, -1)) qv__wrong(L, -1, name, "true or false");
    bool flag = lua_toboolean(L, -1);
    lua_pop(L, 1);
    return flag;
}

lua_Integer qv__integer_option(lua_State *L, int index, const char *name, lua_Integer least,
                               lua_Integer most) {
    if (!qv__option(L, index, name)) return 0;
    lua_Integer n = qv__check_integer(L, -1, name, least, most);
    lua_pop(L, 1);
    return n;
}
