#include "lua/runtime/script_state.h"

#include "base/reserve.h"

#include <stdlib.h>

static const char registry_key = 0;

void qv__throw(lua_State *L) {
    lua_error(L);
    UNREACHABLE_CODE();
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

qv_script *qv__find_script(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &registry_key);
    qv_script *s = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return s;
}

qv_script *qv__script(lua_State *L) {
    qv_script *s = qv__find_script(L);
    if (!s || !s->world) qv__error(L, "the script has been closed");
    return s;
}

void qv__push_registry(lua_State *L, registry_table which) {
    lua_rawgeti(L, LUA_REGISTRYINDEX, qv__script(L)->registry[which]);
}

void qv__set_registry(lua_State *L, registry_table which) {
    lua_rawseti(L, LUA_REGISTRYINDEX, qv__script(L)->registry[which]);
}

void qv__clear_registry(lua_State *L, registry_table which) {
    lua_newtable(L);
    qv__set_registry(L, which);
}

void qv__push_subtable(lua_State *L, registry_table which, const char *key) {
    qv__push_registry(L, which);
    luaL_getsubtable(L, -1, key);
    lua_remove(L, -2);
}

bool qv__check(lua_State *L, qv_status status) {
    qv__script(L);
    switch (status) {
    case QV_MISUSE: qv__error(L, "the call was refused, for the reason just reported");
    case QV_NO_MEMORY:
    case QV_CYCLE:
    case QV_SYSTEM: qv__error(L, "%s", qv_status_message(status));
    default: return status == QV_OK;
    }
}

int qv__result(lua_State *L, qv_status status) {
    lua_pushboolean(L, qv__check(L, status));
    return 1;
}

const char *qv__whose(const qv_script *s) {
    if (s->options.name || !s->folder || !s->world) return s->options.name;
    for (script_link *link = NULL; (link = qv__next_script(s->world, link));) {
        if (link != &s->link && strcmp(CONTAINER_OF(link, qv_script, link)->name, s->name) == 0)
            return strrchr(s->folder, '/') + 1;
    }
    return NULL;
}

const char *qv__push_own_name(lua_State *L, const char *name) {
    const char *mod = qv__script(L)->options.name;
    return mod ? lua_pushfstring(L, "%s.%s", mod, name) : lua_pushstring(L, name);
}

void *qv__alloc_for_world(lua_State *L, const char *key, size_t size) {
    void *block = qv__lasting_block(qv__world(L), key, size);
    if (!block) qv__error(L, "%s", qv_status_message(QV_NO_MEMORY));
    return block;
}

void qv__append(lua_State *L, int list_index) {
    list_index = lua_absindex(L, list_index);
    lua_rawseti(L, list_index, (lua_Integer)lua_rawlen(L, list_index) + 1);
}

void *qv__alloc_anchored(lua_State *L, int anchors, size_t size) {
    anchors = lua_absindex(L, anchors);
    void *block = memset(lua_newuserdatauv(L, size, 0), 0, size);
    qv__append(L, anchors);
    return block;
}

bool qv__option(lua_State *L, int index, const char *name) {
    if (!lua_istable(L, index)) return false;
    index = lua_absindex(L, index);
    lua_pushstring(L, name);
    if (lua_rawget(L, index) != LUA_TNIL) return true;
    lua_pop(L, 1);
    return false;
}

static void make_weak(lua_State *L, registry_table which, const char *mode) {
    qv__push_registry(L, which);
    lua_createtable(L, 0, 1);
    lua_pushstring(L, mode);
    lua_setfield(L, -2, "__mode");
    lua_setmetatable(L, -2);
    lua_pop(L, 1);
}

void qv__attach_script(lua_State *L, qv_script *s) {
    lua_pushlightuserdata(L, s);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &registry_key);
    for (size_t i = 0; i < REGISTRY_COUNT; i++) {
        lua_newtable(L);
        s->registry[i] = luaL_ref(L, LUA_REGISTRYINDEX);
    }
    make_weak(L, REGISTRY_CALLBACKS, "v");
    make_weak(L, REGISTRY_ITEM_TABLES, "v");
    make_weak(L, REGISTRY_CURSORS, "k");
    make_weak(L, REGISTRY_OLD_BODIES, "k");
    s->thread = lua_newthread(L);
    s->thread_ref = luaL_ref(L, LUA_REGISTRYINDEX);
}

/* Only fields that exist are cleared, which takes no memory. */
static int detach_script(lua_State *L) {
    qv_script *s = lua_touserdata(L, 1);
    for (size_t i = 0; i < REGISTRY_COUNT; i++) {
        if (s->registry[i]) luaL_unref(L, LUA_REGISTRYINDEX, s->registry[i]);
    }
    if (s->thread_ref) luaL_unref(L, LUA_REGISTRYINDEX, s->thread_ref);
    lua_pushnil(L);
    lua_setmetatable(L, 1);
    if (qv__find_script(L) != s) return 0;
    lua_pushnil(L);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &registry_key);
    if (lua_getfield(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE) != LUA_TTABLE) return 0;
    lua_pushnil(L);
    lua_setfield(L, -2, "quiver");
    return 0;
}

void qv__release_script(qv_script *s) {
    if (--s->references > 0) return;
    if (s->options.state) {
        lua_pushcfunction(s->state, detach_script);
        lua_pushlightuserdata(s->state, s);
        if (lua_pcall(s->state, 1, 0, 0) != LUA_OK) lua_pop(s->state, 1);
        const budget *b = &s->budget;
        if (b->host_allocator) lua_setallocf(s->state, b->host_allocator, b->host_data);
    } else if (s->state) {
        lua_close(s->state);
    }
    if (s->budget.worlds.reserve) qv__allocator_release(&s->budget.worlds);
    qv__c_locale_free(&s->locale);
    free(s->link.sources);
    free(s->wanted);
    free(s->folder);
    free(s->main_name);
    free(s);
}
