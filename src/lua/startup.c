/* Doing start-up code's deeds once, and staging a reload. */
#include "lua/class.h"
#include "lua/load.h"
#include "lua/view.h"

/* A shelf of deeds has a table for each kind, of counts by entity or of results by number. */
static void push_deeds(lua_State *L, shelf which, const char *deed) {
    qv__push_shelf(L, which);
    luaL_getsubtable(L, -1, deed);
    lua_remove(L, -2);
}

static lua_Integer count_deed(lua_State *L, const char *deed, qv_entity e) {
    push_deeds(L, SHELF_NEW_DEEDS, deed);
    lua_rawgeti(L, -1, -(lua_Integer)e);
    lua_Integer count = lua_tointeger(L, -1) + 1;
    lua_pushinteger(L, count);
    lua_rawseti(L, -3, -(lua_Integer)e);
    lua_pop(L, 2);
    return count;
}

bool qv__was_done(lua_State *L, const char *verb, const char *object, qv_entity e) {
    luaL_checkstack(L, 8, NULL);
    const char *deed = lua_pushfstring(L, "%s %s", verb, object);
    lua_Integer count = count_deed(L, deed, e);
    push_deeds(L, SHELF_DEEDS, deed);
    lua_rawgeti(L, -1, -(lua_Integer)e);
    bool done = count <= lua_tointeger(L, -1);
    lua_pop(L, 3);
    return done;
}

lua_Integer qv__recall(lua_State *L, const char *deed) {
    lua_Integer number = count_deed(L, deed, QV_NONE);
    push_deeds(L, SHELF_DEEDS, deed);
    bool done = lua_rawgeti(L, -1, number) != LUA_TNIL;
    lua_remove(L, -2);
    if (!done) lua_pop(L, 1);
    return done ? 0 : number;
}

void qv__remember(lua_State *L, const char *deed, lua_Integer number) {
    push_deeds(L, SHELF_NEW_DEEDS, deed);
    lua_pushvalue(L, -2);
    lua_rawseti(L, -2, number);
    lua_pop(L, 1);
}

static void merge_deeds(lua_State *L, int from, int into) {
    for (lua_pushnil(L); lua_next(L, from); lua_pop(L, 1)) {
        lua_Integer key = lua_tointeger(L, -2);
        lua_rawgeti(L, into, key);
        bool is_news = lua_isnil(L, -1) || lua_tointeger(L, -1) < lua_tointeger(L, -2);
        lua_pop(L, 1);
        if (!is_news) continue;
        lua_pushvalue(L, -1);
        lua_rawseti(L, into, key);
    }
}

void qv__keep_deeds(lua_State *L) {
    qv__push_shelf(L, SHELF_NEW_DEEDS);
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 2)) {
        push_deeds(L, SHELF_DEEDS, lua_tostring(L, -2));
        merge_deeds(L, lua_gettop(L) - 1, lua_gettop(L));
    }
    lua_pop(L, 1);
}

/* An action is a list of the function, the number of arguments, and those. */
void qv__postpone(lua_State *L, lua_CFunction function, int count) {
    int first = lua_gettop(L) - count + 1;
    qv__push_shelf(L, SHELF_ACTIONS);
    lua_createtable(L, count + 2, 0);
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
    qv__append(L, lua_gettop(L) - 1);
    lua_pop(L, 1);
}

bool qv__put_off(lua_State *L, lua_CFunction self, const char *verb, const char *object,
                 qv_entity e) {
    const qv_script *s = qv__writer(L);
    if (!qv__starts_up(s)) return false;
    if (!object || !qv__was_done(L, verb, object, e)) {
        if (!s->load->staged) return false;
        qv__postpone(L, self, lua_gettop(L));
    }
    lua_pushboolean(L, e == QV_NONE || qv_alive(s->world, e));
    return true;
}

static void push_overlay(lua_State *L, const qv_type *type) {
    qv__push_shelf(L, SHELF_OVERLAY);
    luaL_getsubtable(L, -1, type->name);
    lua_remove(L, -2);
}

void qv__overlay(lua_State *L, qv_entity e, const qv_type *type) {
    push_overlay(L, type);
    lua_pushvalue(L, -2);
    lua_rawseti(L, -2, (lua_Integer)e);
    lua_pop(L, 1);
}

const void *qv__staged_value(lua_State *L, qv_entity e, const qv_type *type, const void *stored) {
    qv_world *w = qv__world(L);
    if (!qv_alive(w, e)) return NULL;
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    int top = lua_gettop(L);
    const binding *old = qv__binding(L, type)->replaces;
    const void *old_bytes = old ? qv_get_value(w, e, old->type) : NULL;
    push_overlay(L, type);
    if (lua_rawgeti(L, -1, (lua_Integer)e) == LUA_TNIL && old_bytes) {
        qv__push_carried(L, type, old->type, old_bytes);
        qv__overlay(L, e, type);
    }
    qv_value staged = qv__to_value(L, -1);
    if (lua_isboolean(L, -1) || staged.type == type) stored = staged.data;
    lua_settop(L, top);
    return stored;
}

qv_entity qv__staged_entity(lua_State *L, const char *name) {
    qv_entity found = QV_NONE;
    push_overlay(L, qv_type_of(qv_name));
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
        const qv_name *staged = qv__to_value(L, -1).data;
        qv_entity e = (qv_entity)lua_tointeger(L, -2);
        bool fits = staged && staged->text && strcmp(staged->text, name) == 0;
        if (fits && (found == QV_NONE || e < found)) found = e;
    }
    lua_pop(L, 1);
    return found;
}
