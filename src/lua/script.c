/* Opening a script on a state, and closing it. */
#include <lualib.h>
#include <stdlib.h>

#include "lua/budget.h"
#include "lua/class.h"
#include "lua/handle.h"
#include "lua/load.h"
#include "lua/sandbox.h"
#include "lua/type.h"

static const char registry_key = 0;

qv_script *qvl_find_script(lua_State *L) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &registry_key);
    qv_script *s = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return s;
}

qv_script *qvl_script(lua_State *L) {
    qv_script *s = qvl_find_script(L);
    if (!s || !s->world) qvl_error(L, "the script has been closed");
    return s;
}

void qvl_push_shelf(lua_State *L, shelf which) {
    lua_rawgeti(L, LUA_REGISTRYINDEX, qvl_script(L)->shelves[which]);
}

void qvl_empty_shelf(lua_State *L, shelf which) {
    lua_newtable(L);
    lua_rawseti(L, LUA_REGISTRYINDEX, qvl_script(L)->shelves[which]);
}

bool qvl_check(lua_State *L, qv_status status) {
    qvl_script(L);
    switch (status) {
    case QV_MISUSE: qvl_error(L, "the call was refused, for the reason just reported");
    case QV_NO_MEMORY:
    case QV_CYCLE:
    case QV_SYSTEM: qvl_error(L, "%s", qv_status_message(status));
    default: return status == QV_OK;
    }
}

int qvl_result(lua_State *L, qv_status status) {
    lua_pushboolean(L, qvl_check(L, status));
    return 1;
}

void *qvl_alloc_for_world(lua_State *L, size_t size) {
    qv_world *w = qvl_world(L);
    void *block = qv_alloc(w, size);
    if (!block) qvl_error(L, "%s", qv_status_message(QV_NO_MEMORY));
    if (qv_cleanup_create(w, (qv_owner){0}, qv_free, block).id) return memset(block, 0, size);
    qv_free(w, block);
    qvl_error(L, "%s", qv_status_message(qv_last_status(w)));
}

static void make_weak(lua_State *L, shelf which, const char *mode) {
    qvl_push_shelf(L, which);
    lua_createtable(L, 0, 1);
    lua_pushstring(L, mode);
    lua_setfield(L, -2, "__mode");
    lua_setmetatable(L, -2);
    lua_pop(L, 1);
}

static int no_such_function(lua_State *L) {
    guess g = qvl_guess(luaL_tolstring(L, 2, NULL));
    qvl_consider_keys(L, &g, 1);
    qvl_error(L, "quiver has no \"%s\"%s", g.wrong, qvl_hint(L, &g));
}

static void push_module(lua_State *L) {
    static void (*const parts[])(lua_State *) = {
        qvl_open_entities,       qvl_open_types,   qvl_open_views,   qvl_open_writes,
        qvl_open_events,         qvl_open_handles, qvl_open_owners,  qvl_open_patterns,
        qvl_open_observers,      qvl_open_hooks,   qvl_open_queries, qvl_open_states,
        qvl_open_derived_states, qvl_open_signals, qvl_open_timers,  qvl_open_routines,
        qvl_open_machines,       qvl_open_members, qvl_open_lists,
    };
    qvl_push_shelf(L, SHELF_MODULE);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) parts[i](L);
    lua_pushstring(L, qv_version());
    lua_setfield(L, -2, "version");
    lua_newtable(L);
    lua_setfield(L, -2, "kept");
    lua_pushboolean(L, false);
    lua_setfield(L, -2, "reloading");
    qvl_set_index(L, no_such_function);
}

static int furnish(lua_State *L) {
    qv_script *s = lua_touserdata(L, 1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &registry_key);
    for (size_t i = 0; i < SHELF_COUNT; i++) {
        lua_newtable(L);
        s->shelves[i] = luaL_ref(L, LUA_REGISTRYINDEX);
    }
    make_weak(L, SHELF_CALLBACKS, "v");
    make_weak(L, SHELF_CURSORS, "k");
    s->thread = lua_newthread(L);
    s->thread_ref = luaL_ref(L, LUA_REGISTRYINDEX);
    qvl_prepare_thread(s);

    if (!s->options.state && s->options.trusted) luaL_openlibs(L);
    qvl_push_library(L);
    push_module(L);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    lua_pushvalue(L, 2);
    lua_setfield(L, -2, "quiver");
    lua_settop(L, 2);
    if (s->options.extend) s->options.extend(L, s->options.user);
    return 0;
}

/* Only fields that exist are cleared, which takes no memory. */
static int vacate(lua_State *L) {
    qv_script *s = lua_touserdata(L, 1);
    for (size_t i = 0; i < SHELF_COUNT; i++) {
        if (s->shelves[i]) luaL_unref(L, LUA_REGISTRYINDEX, s->shelves[i]);
    }
    if (s->thread_ref) luaL_unref(L, LUA_REGISTRYINDEX, s->thread_ref);
    lua_pushnil(L);
    lua_setmetatable(L, 1);
    if (qvl_find_script(L) != s) return 0;
    lua_pushnil(L);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &registry_key);
    if (lua_getfield(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE) != LUA_TTABLE) return 0;
    lua_pushnil(L);
    lua_setfield(L, -2, "quiver");
    return 0;
}

static int call_on_state(qv_script *s, lua_CFunction function) {
    lua_pushcfunction(s->state, function);
    lua_pushlightuserdata(s->state, s);
    return lua_pcall(s->state, 1, 0, 0);
}

void qvl_let_go(qv_script *s) {
    if (--s->holds > 0) return;
    if (s->options.state) {
        if (call_on_state(s, vacate) != LUA_OK) lua_pop(s->state, 1);
        qvl_unwrap_allocator(s);
    } else if (s->state) {
        lua_close(s->state);
    }
    free(s->folder);
    free(s->main_name);
    free(s);
}

static void shut(qv_world *w, void *user) {
    qv_script *s = user;
    qvl_stop_watching(s);
    s->closing = true;
    qvl_end_all_handles(s);
    qvl_disown_rules(s);
    s->world = NULL;
    qvl_let_go(s);
}

qv_status qv_script_close(qv_script *script) {
    if (!script) return QV_OK;
    qv_status status = qvl_check_at_rest(script, "qv_script_close");
    if (status) return status;
    qv_world *w = script->world;
    qv_cleanup_cancel(w, script->with_world);
    qv_batch_begin(w);
    shut(w, script);
    return qv_batch_end(w);
}

static const char *fault_in_state(lua_State *L) {
    if (!lua_checkstack(L, 4)) return "qv_script_open: the state's stack is full";
    if (qvl_find_script(L)) return "qv_script_open: the state has a script already";
    lua_pushlightuserdata(L, NULL);
    int taken = lua_getmetatable(L, -1);
    lua_pop(L, 1 + taken);
    return taken ? "qv_script_open: the state's light userdata have a metatable already" : NULL;
}

static bool read_options(qv_script_desc *options, const qv_script_desc *desc, size_t size) {
    if (!desc) return false;
    for (size_t i = sizeof *options; i < size; i++) {
        if (((const char *)desc)[i]) return false;
    }
    memcpy(options, desc, size < sizeof *options ? size : sizeof *options);
    return true;
}

static qv_status start(qv_script *s) {
    qv_world *w = s->world;
    s->state = qvl_open_state(s);
    if (!s->state) return qv_report(w, QV_NO_MEMORY, NULL);
    if (call_on_state(s, furnish) != LUA_OK) {
        bool has_text = lua_type(s->state, -1) == LUA_TSTRING;
        qv_report(w, QV_MISUSE, has_text ? lua_tostring(s->state, -1) : ".extend failed");
        lua_pop(s->state, 1);
        return QV_MISUSE;
    }
    s->with_world = qv_cleanup_create(w, (qv_owner){0}, shut, s);
    return s->with_world.id ? QV_OK : qv_report(w, qv_last_status(w), NULL);
}

qv_script *qv_script_open_sized(qv_world *world, const qv_script_desc *desc, size_t desc_size) {
    qv_script_desc options = {0};
    const char *fault = "qv_script_open: the descriptor is NULL, or has newer options";
    if (read_options(&options, desc, desc_size)) {
        fault = options.state ? fault_in_state(options.state) : NULL;
    }
    qv_script *s = fault ? NULL : calloc(1, sizeof *s);
    if (!s) {
        qv_report(world, fault ? QV_MISUSE : QV_NO_MEMORY, fault);
        return NULL;
    }
    s->world = world;
    s->options = options;
    s->holds = 1;
    s->handles = (ring){&s->handles, &s->handles};
    if (start(s) == QV_OK) return s;
    shut(world, s);
    return NULL;
}

lua_State *qv_script_state(const qv_script *script) { return script->state; }
