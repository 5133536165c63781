/* Errors that say what was wrong, and what may have been meant. */
#include <ctype.h>
#include <stdlib.h>

#include "lua/class.h"
#include "lua/view.h"

enum { LONGEST_COMPARED = 64 };

void qv__throw(lua_State *L) {
    lua_error(L);
    __builtin_unreachable();
}

void qv__error(lua_State *L, const char *format, ...) {
    luaL_checkstack(L, 3, NULL);
    luaL_where(L, 1);
    va_list arguments;
    va_start(arguments, format);
    lua_pushvfstring(L, format, arguments);
    va_end(arguments);
    lua_concat(L, 2);
    qv__throw(L);
}

static const char *describe(lua_State *L, int index) {
    place p;
    if (qv__to_entity(L, index)) return "an entity";
    if (qv__to_place(L, index, &p)) return lua_pushfstring(L, "a %s value", qv__place_name(&p));
    const binding *b = qv__test(L, index, CLASS_TYPE);
    if (b) return lua_pushfstring(L, "the %s %s", qv__role_name(b->type), b->type->name);
    switch (lua_type(L, index)) {
    case LUA_TNONE:
    case LUA_TNIL: return "nil";
    case LUA_TBOOLEAN:
    case LUA_TNUMBER: return luaL_tolstring(L, index, NULL);
    case LUA_TSTRING:
        if (lua_rawlen(L, index) > LONGEST_COMPARED) return "a long string";
        return lua_pushfstring(L, "the string \"%s\"", lua_tostring(L, index));
    default: return lua_pushfstring(L, "a %s", luaL_typename(L, index));
    }
}

void qv__wrong(lua_State *L, int index, const char *what, const char *expected) {
    luaL_checkstack(L, 4, NULL);
    qv__error(L, "%s should be %s, not %s", what, expected, describe(L, lua_absindex(L, index)));
}

void qv__check_self(lua_State *L) {
    if (!qv__to_entity(L, 1))
        qv__error(L, "call an entity's method with a colon, as in orc:emit()");
}

static size_t least(size_t x, size_t y) { return x < y ? x : y; }

static bool same_letter(char x, char y) {
    return tolower((unsigned char)x) == tolower((unsigned char)y);
}

/* Counts letters added, dropped, changed or swapped, in any case. */
static size_t distance(const char *x, const char *y) {
    size_t m = strnlen(x, LONGEST_COMPARED);
    size_t n = strnlen(y, LONGEST_COMPARED);
    size_t rows[3][LONGEST_COMPARED + 1] = {{0}};
    for (size_t i = 0; i <= m; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        const size_t *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= n; j++) {
            row[j] = i + j;
            if (i == 0 || j == 0) continue;
            row[j] = least(least(above[j], row[j - 1]) + 1,
                           above[j - 1] + !same_letter(x[i - 1], y[j - 1]));
            if (i > 1 && j > 1 && same_letter(x[i - 1], y[j - 2]) &&
                same_letter(x[i - 2], y[j - 1])) {
                row[j] = least(row[j], two_above[j - 2] + 1);
            }
        }
    }
    return rows[m % 3][n];
}

static void add_choice(guess *g, const char *name) {
    size_t i = g->count++;
    if (i >= MOST_CHOICES) return;
    for (; i > 0 && strcmp(g->choices[i - 1], name) > 0; i--) g->choices[i] = g->choices[i - 1];
    g->choices[i] = name;
}

void qv__consider(guess *g, const char *name) {
    enum { SHORTEST_ABBREVIATION = 3 };
    add_choice(g, name);
    size_t shared = least(strlen(g->wrong), strlen(name));
    size_t d = distance(g->wrong, name);
    if (shared >= SHORTEST_ABBREVIATION && strncmp(g->wrong, name, shared) == 0) d = least(d, 2);
    if (g->best && (d > g->distance || (d == g->distance && strcmp(name, g->best) > 0))) return;
    g->best = name;
    g->distance = d;
}

void qv__consider_keys(lua_State *L, guess *g, int table) {
    table = lua_absindex(L, table);
    for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) {
        if (lua_type(L, -2) == LUA_TSTRING) qv__consider(g, lua_tostring(L, -2));
    }
}

const char *qv__hint(lua_State *L, const guess *g) {
    luaL_checkstack(L, 2, NULL);
    if (g->best && g->distance <= (strlen(g->wrong) + 1) / 2)
        return lua_pushfstring(L, "; did you mean \"%s\"?", g->best);
    lua_pushliteral(L, "");
    for (size_t i = 0; g->count <= MOST_CHOICES && i < g->count; i++) {
        lua_pushfstring(L, "%s\"%s\"", i ? ", " : "; the choices are ", g->choices[i]);
        lua_concat(L, 2);
    }
    return lua_tostring(L, -1);
}
