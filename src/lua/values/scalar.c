/* Moving one number, string, boolean or entity between Lua and a value's bytes. */

#include "base/text.h"
#include "lua/values/value.h"

static void push_integer(lua_State *L, const qv_field *shape, const char *at) {
    int64_t number;
    uint64_t huge = 0;
    if (!qv_read_int(shape, at, &number)) {
        qv_read_uint(shape, at, &huge);
        lua_pushnumber(L, (lua_Number)huge);
        return;
    }
    const qv_constant *named = qv__constants_of(shape) ? qv_constant_of(shape->type, number) : NULL;
    if (named) {
        lua_pushstring(L, named->name);
    } else {
        lua_pushinteger(L, number);
    }
}

void qv__push_scalar(lua_State *L, const qv_field *shape, const char *at) {
    double real = 0;
    const char *text;
    qv_entity e;
    switch (shape->kind) {
    case QV_KIND_BOOL: lua_pushboolean(L, *at != 0); break;
    case QV_KIND_FLOAT:
        qv_read_float(shape, at, &real);
        lua_pushnumber(L, real);
        break;
    case QV_KIND_STRING:
        memcpy(&text, at, sizeof text);
        lua_pushstring(L, text);
        break;
    case QV_KIND_CHARS: lua_pushlstring(L, at, strnlen(at, shape->size)); break;
    case QV_KIND_ENTITY:
        memcpy(&e, at, sizeof e);
        qv__push_entity(L, e);
        break;
    default: push_integer(L, shape, at);
    }
}

static bool try_number(lua_State *L, int index, const qv_field *shape, char *at) {
    if (lua_type(L, index) != LUA_TNUMBER) return false;
    return lua_isinteger(L, index) ? qv_write_int(shape, at, lua_tointeger(L, index))
                                   : qv_write_float(shape, at, lua_tonumber(L, index));
}

/* C's constants are mostly in capitals, which a script need not copy. */
static bool try_constant(lua_State *L, int index, const qv_field *shape, char *at) {
    const qv_constant *found = NULL;
    if (lua_isinteger(L, index)) found = qv_constant_of(shape->type, lua_tointeger(L, index));
    if (lua_type(L, index) == LUA_TSTRING) {
        const char *name = lua_tostring(L, index);
        found = qv_find_constant(shape->type, name);
        for (const qv_constant *c = qv__constants_of(shape); !found && c->name; c++) {
            if (qv__same_but_for_case(c->name, name, SIZE_MAX)) found = c;
        }
    }
    return found && qv_write_int(shape, at, found->value);
}

static bool try_text(lua_State *L, int index, const qv_field *shape, char *at) {
    size_t length = 0;
    const char *text = lua_type(L, index) == LUA_TSTRING ? lua_tolstring(L, index, &length) : NULL;
    if (text ? strlen(text) != length : !lua_isnil(L, index)) return false;
    if (shape->kind == QV_KIND_STRING) {
        memcpy(at, &text, sizeof text);
        return true;
    }
    if (length >= shape->size) return false;
    strncpy(at, text ? text : "", shape->size);
    return true;
}

bool qv__try_from_lua(lua_State *L, int index, const qv_field *shape, char *at) {
    qv_entity e = qv__to_entity(L, index);
    switch (shape->kind) {
    case QV_KIND_BOOL:
        return lua_isboolean(L, index) && qv_write_int(shape, at, lua_toboolean(L, index));
    case QV_KIND_STRING:
    case QV_KIND_CHARS: return try_text(L, index, shape, at);
    case QV_KIND_ENTITY:
        if (e == QV_NONE && !lua_isnil(L, index)) return false;
        memcpy(at, &e, sizeof e);
        return true;
    default: return (qv__constants_of(shape) ? try_constant : try_number)(L, index, shape, at);
    }
}
