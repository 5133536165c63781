/* Moving one field between Lua and a value's bytes. */
#include <strings.h>

#include "lua/class.h"
#include "lua/view.h"

static const qv_constant *constants_of(const qv_field *shape) {
    return shape->type && shape->kind != QV_KIND_STRUCT ? shape->type->constants : NULL;
}

static const char *read_string(const char *at) {
    const char *text;
    memcpy(&text, at, sizeof text);
    return text;
}

static void push_integer(lua_State *L, const qv_field *shape, const char *at) {
    int64_t number;
    uint64_t huge = 0;
    if (!qv_read_int(shape, at, &number)) {
        qv_read_uint(shape, at, &huge);
        lua_pushnumber(L, (lua_Number)huge);
        return;
    }
    const qv_constant *named = constants_of(shape) ? qv_constant_of(shape->type, number) : NULL;
    if (named) {
        lua_pushstring(L, named->name);
    } else {
        lua_pushinteger(L, number);
    }
}

void qv__push_scalar(lua_State *L, const qv_field *shape, const char *at) {
    double real = 0;
    qv_entity e;
    switch (shape->kind) {
    case QV_KIND_BOOL: lua_pushboolean(L, *at != 0); break;
    case QV_KIND_FLOAT:
        qv_read_float(shape, at, &real);
        lua_pushnumber(L, real);
        break;
    case QV_KIND_STRING: lua_pushstring(L, read_string(at)); break;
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
        for (const qv_constant *c = constants_of(shape); !found && c->name; c++) {
            if (strcasecmp(c->name, name) == 0) found = c;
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

bool qv__try_store(lua_State *L, int index, const qv_field *shape, char *at) {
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
    default: return (constants_of(shape) ? try_constant : try_number)(L, index, shape, at);
    }
}

const char *qv__push_path(lua_State *L, const field_path *p) {
    if (!p->outer) return lua_pushstring(L, p->name);
    qv__push_path(L, p->outer);
    if (p->name) {
        lua_pushfstring(L, ".%s", p->name);
    } else {
        lua_pushfstring(L, "[%I]", p->element);
    }
    lua_concat(L, 2);
    return lua_tostring(L, -1);
}

static const char *expectation(lua_State *L, const qv_field *shape) {
    unsigned bits = 8 * shape->size;
    if (shape->count) return lua_pushfstring(L, "a list of at most %d", (int)shape->count);
    if (constants_of(shape)) return "one of its names";
    switch (shape->kind) {
    case QV_KIND_STRUCT: return "a table of its fields";
    case QV_KIND_BOOL: return "true or false";
    case QV_KIND_FLOAT:
        return shape->size == sizeof(float) ? "a number that fits 32 bits" : "a number";
    case QV_KIND_STRING: return "a string with no zero byte";
    case QV_KIND_CHARS: return lua_pushfstring(L, "a string of under %d bytes", (int)shape->size);
    case QV_KIND_ENTITY: return "an entity or nil";
    case QV_KIND_UINT:
        if (bits == 64) return "a whole number that is not negative and fits 64 bits";
        return lua_pushfstring(L, "a whole number from 0 to %I", ((lua_Integer)1 << bits) - 1);
    default: {
        lua_Integer most = LUA_MAXINTEGER >> (64 - bits) % 64;
        return lua_pushfstring(L, "a whole number from %I to %I", -most - 1, most);
    }
    }
}

static _Noreturn void refuse(lua_State *L, int index, const qv_field *shape,
                             const field_path *name) {
    const char *what = qv__push_path(L, name);
    if (shape->count || !constants_of(shape) || lua_type(L, index) != LUA_TSTRING) {
        qv__wrong(L, index, what, expectation(L, shape));
    }
    guess g = qv__guess(lua_tostring(L, index));
    for (const qv_constant *c = constants_of(shape); c->name; c++) qv__consider(&g, c->name);
    qv__error(L, "%s cannot be \"%s\"%s", what, g.wrong, qv__hint(L, &g));
}

void qv__no_such_field(lua_State *L, const qv_field *shape, const char *name) {
    guess g = qv__guess(name);
    for (const qv_field *f = shape->type->fields; f && f->name; f++) qv__consider(&g, f->name);
    qv__error(L, "%s has no field \"%s\"%s", shape->type->name, name, qv__hint(L, &g));
}

const qv_field *qv__check_field(lua_State *L, int index, const qv_field *shape) {
    if (lua_type(L, index) != LUA_TSTRING) {
        index = lua_absindex(L, index);
        qv__wrong(L, index, lua_pushfstring(L, "a key of %s", shape->type->name), "a field's name");
    }
    const char *name = lua_tostring(L, index);
    const qv_field *f = qv_find_field(shape->type, name);
    if (!f) qv__no_such_field(L, shape, name);
    return f;
}

void qv__store_fields(lua_State *L, int index, const qv_field *shape, char *at,
                      const field_path *name) {
    if (!lua_istable(L, index) || shape->kind != QV_KIND_STRUCT) refuse(L, index, shape, name);
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        const qv_field *f = qv__check_field(L, -2, shape);
        qv__store(L, -1, f, at + f->offset, &(field_path){name, .name = f->name});
    }
}

static void store_elements(lua_State *L, int index, const qv_field *shape, char *at,
                           const field_path *name) {
    qv_field element = qv__element_of(shape, 0);
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        lua_Integer i = lua_isinteger(L, -2) ? lua_tointeger(L, -2) : 0;
        if (i < 1 || i > shape->count) refuse(L, index, shape, name);
        qv__store(L, -1, &element, at + (size_t)(i - 1) * shape->size,
                  &(field_path){name, .element = i});
    }
}

static bool same_shape(const qv_field *x, const qv_field *y) {
    return x->kind == y->kind && x->size == y->size && x->count == y->count && x->type == y->type;
}

void qv__store(lua_State *L, int index, const qv_field *shape, char *at, const field_path *name) {
    index = lua_absindex(L, index);
    if (!qv__is_compound(shape) && qv__try_store(L, index, shape, at)) return;
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    size_t size = (size_t)shape->size * (shape->count ? shape->count : 1);
    place from;
    if (qv__is_compound(shape) && lua_istable(L, index)) {
        memset(at, 0, size);
        (shape->count ? store_elements : qv__store_fields)(L, index, shape, at, name);
    } else if (qv__to_place(L, index, &from) && same_shape(&from.shape, shape)) {
        memmove(at, qv__bytes_of(L, &from) + from.shape.offset, size);
    } else if (size > 0 || !lua_isboolean(L, index)) {
        refuse(L, index, shape, name);
    }
}

qv_status qv__assign(qv_world *w, const qv_field *shape, char *to, const char *from) {
    qv_status status = QV_OK;
    if (shape->count) {
        qv_field element = qv__element_of(shape, 0);
        for (size_t at = 0; at < (size_t)shape->count * shape->size && !status; at += shape->size)
            status = qv__assign(w, &element, to + at, from + at);
    } else if (shape->kind == QV_KIND_STRUCT) {
        for (const qv_field *f = shape->type->fields; f && f->name && !status; f++)
            status = qv__assign(w, f, to + f->offset, from + f->offset);
    } else if (shape->kind == QV_KIND_STRING) {
        status = qv_assign_string(w, (const char **)(void *)to, read_string(from));
    } else {
        memcpy(to, from, shape->size);
    }
    return status;
}
