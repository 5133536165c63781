/* `quiver run`, and the functions that it adds for scripts. */
#include <lauxlib.h>
#include <quiver/quiver.h>
#include <stdio.h>
#include <stdlib.h>

#include "command.h"
#include "host.h"
#include "session.h"

static session *session_of(lua_State *L) { return lua_touserdata(L, lua_upvalueindex(1)); }

static int quit(lua_State *L) {
    lua_Integer status = luaL_optinteger(L, 1, 0);
    luaL_argcheck(L, status >= 0 && status <= 255, 1, "a status is from 0 to 255");
    session_of(L)->status = (int)status;
    session_end(session_of(L));
    return 0;
}

static int read_input(lua_State *L) {
    int error = input_start(session_of(L));
    if (error) return luaL_error(L, "standard input cannot be read: %s", uv_strerror(error));
    qv_lua_push_type(L, qv_type_of(Line));
    qv_lua_push_type(L, qv_type_of(EndOfInput));
    return 2;
}

static void extend(lua_State *L, void *user) {
    static const luaL_Reg functions[] = {{"quit", quit}, {"input", read_input}, {0}};
    host_extend(L);
    lua_pushlightuserdata(L, user);
    luaL_setfuncs(L, functions, 1);
}

static void on_load(qv_world *w, const qv_source *sources, size_t count, qv_status status,
                    void *user) {
    session *s = user;
    if (s->is_running && status == QV_OK)
        fprintf(stderr, "quiver: reloaded %s\n%s", sources->name, qv_script_report(s->script));
    s->has_script = true;
}

/* When watching, a script that fails is waited on until it is mended. A database cannot wait, as
 * it goes by the script's start-up spawns. */
static bool start_script(session *s) {
    const run_options *o = &s->options;
    session_outlast_terminal(s);
    s->script = qv_script_open(
        s->world, .trusted = o->trusted, .seed = o->seed, .instruction_limit = o->instruction_limit,
        .memory_limit = o->memory_limit, .net = host_net(o->replay != NULL, o->port),
        .work = host_work(), .extend = extend, .loaded = on_load,
        .save_slot = persistence_save_slot, .load_slot = persistence_load_slot, .user = s);
    if (!s->script) return false;
    bool loaded = persistence_loads_script(s) || qv_script_load(s->script, o->file) == QV_OK;
    if (!loaded && !((o->watch || o->replay) && s->has_script && !o->data)) return false;
    return persistence_start(s) && (!o->watch || qv_script_watch(s->script, true) == QV_OK);
}

static bool start(session *s) {
    return session_open(s) && inspector_open(s) && persistence_open(s) && start_script(s) &&
           database_open(s) && persistence_load(s);
}

int run_command(int argc, char **argv) {
    static session s;
    s.options = read_run_options(argc, argv);
    bool started = start(&s);
    while (inspector_wants_replay(&s)) {
        qv_world_destroy(s.world);
        s = (session){.options = s.options, .replay_inspector = s.replay_inspector};
        started = start(&s);
    }
    if (started && !s.options.replay) session_run(&s);
    database_close(&s);
    if (started) persistence_finish(&s);
    qv_world_destroy(s.world);
    inspector_close(&s);
    if (s.status) return s.status;
    return started && s.errors == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
