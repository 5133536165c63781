/* Keeping a script's functions for C to call later, each with the file and line that gave it. */
#include "lua/runtime/call.h"

/* Pushes a pair: the site's text, and its copy in the world once there is one. */
static void push_site_record(lua_State *L, const char *site) {
    qv__push_subtable(L, REGISTRY_SITES, site);
    if (lua_rawlen(L, -1) > 0) return;
    lua_pushstring(L, site);
    lua_rawseti(L, -2, 1);
}

script_callback qv__caller(lua_State *L) {
    qv_script *s = qv__script(L);
    script_callback by = s->frame ? *s->frame->by : (script_callback){.script = s};
    by.makes_again = false;
    int level = 1;
    lua_Debug at;
    if (!qv__next_caller(L, &level, &at)) return by;

    push_site_record(L, lua_pushfstring(L, "%s:%d", at.short_src, at.currentline));
    lua_rawgeti(L, -1, 1);
    by.site = lua_tostring(L, -1);
    lua_pop(L, 3);
    return by;
}

const char *qv__world_site(lua_State *L, const script_callback *by) {
    if (!by->site) return NULL;
    push_site_record(L, by->site);
    lua_rawgeti(L, -1, 2);
    char *copy = lua_touserdata(L, -1);
    if (!copy) {
        size_t size = strlen(by->site) + 1;
        copy = qv__alloc_for_world(L, lua_pushfstring(L, "site %s", by->site), size);
        lua_pop(L, 1);
        memcpy(copy, by->site, size);
        lua_pushlightuserdata(L, copy);
        lua_rawseti(L, -3, 2);
    }
    lua_pop(L, 2);
    return copy;
}

const char *qv__site_of_function(lua_State *L, int index) {
    lua_Debug at;
    lua_pushvalue(L, index);
    lua_getinfo(L, ">S", &at);
    if (at.linedefined <= 0) return NULL;
    script_callback by = {.site = lua_pushfstring(L, "%s:%d", at.short_src, at.linedefined)};
    const char *site = qv__world_site(L, &by);
    lua_pop(L, 1);
    return site;
}

void *qv__new_callback(lua_State *L, int index, size_t size) {
    index = lua_absindex(L, index);
    script_callback *made = memset(lua_newuserdatauv(L, size, 1), 0, size);
    *made = qv__caller(L);
    lua_pushvalue(L, index);
    lua_setiuservalue(L, -2, 1);
    qv__push_registry(L, REGISTRY_CALLBACKS);
    lua_pushvalue(L, -2);
    lua_rawsetp(L, -2, made);
    lua_pop(L, 1);
    return made;
}

void qv__push_callback(lua_State *L, const void *made) {
    qv__push_registry(L, REGISTRY_CALLBACKS);
    if (lua_rawgetp(L, -1, made) != LUA_TUSERDATA) qv__error(L, "the callback has been collected");
    lua_getiuservalue(L, -1, 1);
    lua_replace(L, -3);
    lua_pop(L, 1);
}
