#include "lua/values/argument.h"

enum { LONGEST_QUOTED = 64 };

static const char *describe_class(lua_State *L, class_id id) {
    qv__push_metatable(L, id);
    lua_getfield(L, -1, "__name");
    const char *name = lua_tostring(L, -1);
    return lua_pushfstring(L, "%s %s", strchr("aeiou", *name) ? "an" : "a", name);
}

static const char *describe(lua_State *L, int index) {
    value_view p;
    if (qv__to_entity(L, index)) return "an entity";
    if (qv__to_view(L, index, &p))
        return lua_pushfstring(L, "a %s value", p.shape.name ? p.shape.name : p.type->name);
    const type_object *t = qv__test_object(L, index, CLASS_TYPE);
    if (t) return lua_pushfstring(L, "the %s %s", qv__role_name(t->type), t->type->name);
    switch (lua_type(L, index)) {
    case LUA_TNONE:
    case LUA_TNIL: return "nil";
    case LUA_TBOOLEAN:
    case LUA_TNUMBER: return luaL_tolstring(L, index, NULL);
    case LUA_TSTRING:
        if (lua_rawlen(L, index) > LONGEST_QUOTED) return "a long string";
        return lua_pushfstring(L, "the string \"%s\"", lua_tostring(L, index));
    default: break;
    }
    class_id id = qv__class_of(L, index);
    return id == CLASS_COUNT ? lua_pushfstring(L, "a %s", luaL_typename(L, index))
                             : describe_class(L, id);
}

void qv__type_error(lua_State *L, int index, const char *what, const char *expected) {
    qv__reserve_stack(L, 8);
    qv__error(L, "%s should be %s, not %s", what, expected, describe(L, lua_absindex(L, index)));
}

void *qv__check_object(lua_State *L, int index, class_id id) {
    void *object = qv__test_object(L, index, id);
    if (object) return object;
    index = lua_absindex(L, index);
    if (index > lua_gettop(L)) lua_settop(L, index);
    qv__type_error(L, index, "this", describe_class(L, id));
}

void qv_lua_push_entity(lua_State *state, qv_entity entity) { qv__push_entity(state, entity); }

qv_entity qv_lua_check_entity(lua_State *state, int index) {
    qv_entity e = qv__to_entity(state, index);
    if (e == QV_NONE) qv__type_error(state, index, "this", "an entity");
    return e;
}

void qv__check_function(lua_State *L, int index, const char *what) {
    if (!lua_isfunction(L, index)) qv__type_error(L, index, what, "a function");
}

const char *qv__check_text(lua_State *L, int index, const char *what) {
    if (lua_type(L, index) != LUA_TSTRING) qv__type_error(L, index, what, "a string");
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
    qv__type_error(L, index, what, lua_pushfstring(L, "a whole number from %I to %I", least, most));
}

double qv__check_seconds(lua_State *L, int index, const char *what) {
    double seconds = lua_type(L, index) == LUA_TNUMBER ? lua_tonumber(L, index) : -1;
    if (seconds >= 0 && seconds <= LONGEST_DELAY) return seconds;
    qv__type_error(L, index, what, "from 0 to a billion seconds");
}

int qv__check_choice(lua_State *L, int index, const char *what, const char *const *names) {
    suggestion g = {.wrong = qv__check_text(L, index, what)};
    for (int i = 0; names[i]; i++) {
        if (strcmp(names[i], g.wrong) == 0) return i;
    }
    for (; *names; names++) qv__consider(&g, *names);
    qv__error(L, "\"%s\" is not %s here%s", g.wrong, what, qv__hint(L, &g));
}

const char *qv__check_state_name(lua_State *L, int index, const qv_chart *chart) {
    suggestion g = {.wrong = qv__check_text(L, index, "a state's name")};
    if (qv_chart_find(chart, g.wrong) != QV_NO_STATE) return g.wrong;
    for (int i = 0; i < qv_chart_state_count(chart); i++)
        qv__consider(&g, qv_chart_state_name(chart, i));
    qv__error(L, "the machine has no state \"%s\"%s", g.wrong, qv__hint(L, &g));
}

void qv__push_shown_states(lua_State *L, int machine) {
    if (lua_getiuservalue(L, machine, MACHINE_STATES) == LUA_TTABLE) return;
    qv__error(L, "this is a machine, not a state or a component; give it `observed = true` to use "
                 "it as one, or read entity[Machine]");
}

void qv__check_keys(lua_State *L, int index, size_t items, const char *const *known) {
    if (lua_isnoneornil(L, index)) return;
    if (!lua_istable(L, index)) qv__type_error(L, index, "the options", "a table");
    index = lua_absindex(L, index);
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        if (!lua_isinteger(L, -2)) {
            qv__check_choice(L, -2, "an option", known);
        } else if ((lua_Unsigned)lua_tointeger(L, -2) - 1 >= items) {
            lua_Integer item = lua_tointeger(L, -2);
            qv__error(
                L, "item %I of this table, %s, would be ignored; it needs a name, or follows a nil",
                item, describe(L, lua_gettop(L)));
        }
    }
}

const qv_type *qv__check_type(lua_State *L, int index, unsigned roles) {
    const type_object *t = qv__test_object(L, index, CLASS_TYPE);
    if (t && roles & 1U << t->type->role) return t->type;
    if (roles & A_STATE && qv__test_object(L, index, CLASS_MACHINE)) {
        qv__push_shown_states(L, index);
        lua_rawgeti(L, -1, 0);
        t = lua_touserdata(L, -1);
        lua_pop(L, 2);
        return t->type;
    }
    qv__type_error(L, index, "this",
                   roles == AN_EVENT     ? "an event"
                   : roles == A_RELATION ? "a relation"
                   : roles == A_STATE    ? "a state"
                                         : "a component");
}

static const qv_type **check_types(lua_State *L, int index, int anchors,
                                   const char *const *options) {
    index = lua_absindex(L, index);
    bool is_list = lua_istable(L, index);
    size_t count = is_list ? lua_rawlen(L, index) : 1;
    if (is_list) qv__check_keys(L, index, count, options);
    const qv_type **types = qv__alloc_anchored(L, anchors, (count + 1) * sizeof *types);
    if (!is_list) types[0] = qv__check_type(L, index, A_TERM);
    for (size_t i = 0; is_list && i < count; i++) {
        lua_rawgeti(L, index, (lua_Integer)i + 1);
        types[i] = qv__check_type(L, -1, A_TERM);
        lua_pop(L, 1);
    }
    return types;
}

const qv_type **qv__check_types(lua_State *L, int index, int anchors) {
    return check_types(L, index, anchors, NO_OPTIONS);
}

void qv__check_filter(lua_State *L, int index, int anchors, const qv_type *const **with,
                      const qv_type *const **without) {
    *with = check_types(L, index, anchors, OPTIONS("without"));
    if (!**with) qv__error(L, "name at least one component to match");
    if (!qv__option(L, index, "without")) return;
    *without = qv__check_types(L, -1, anchors);
    lua_pop(L, 1);
}

bool qv__function_option(lua_State *L, int index, const char *name) {
    if (!qv__option(L, index, name)) return false;
    qv__check_function(L, -1, name);
    return true;
}

const char *qv__text_option(lua_State *L, int index, const char *name, int anchors) {
    if (!qv__option(L, index, name)) return NULL;
    const char *text = qv__check_text(L, -1, name);
    qv__append(L, anchors);
    return text;
}

bool qv__flag_option(lua_State *L, int index, const char *name) {
    if (!qv__option(L, index, name)) return false;
    if (!lua_isboolean(L, -1)) qv__type_error(L, -1, name, "true or false");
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

/* Its upvalues are the shared function's own first one, and that function. */
static int call_on_entity(lua_State *L) {
    if (qv__to_entity(L, 1)) return lua_tocfunction(L, lua_upvalueindex(2))(L);
    qv__error(L, "call an entity's method with a colon, as in orc:emit()");
}

void qv__add_shared_method(lua_State *L, const char *name) {
    if (!lua_getupvalue(L, -1, 1)) lua_pushnil(L);
    lua_insert(L, -2);
    lua_pushcclosure(L, call_on_entity, 2);
    qv__add_method(L, CLASS_ENTITY, name);
}

void qv__add_shared_functions(lua_State *L, const luaL_Reg *functions) {
    luaL_setfuncs(L, functions, 0);
    for (; functions->name; functions++) {
        lua_pushcfunction(L, functions->func);
        qv__add_shared_method(L, functions->name);
    }
}
