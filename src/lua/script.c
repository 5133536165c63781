/* The public calls that open a script, load it and close it. */
#include <errno.h>
#include <lualib.h>
#include <quiver/sqlite.h>
#include <stdlib.h>

#include "base/file.h"
#include "lua/bindings/handles/server.h"
#include "lua/loading/loading.h"
#include "lua/sandbox/sandbox.h"

static int no_such_function(lua_State *L) {
    suggestion g = {.wrong = luaL_tolstring(L, 2, NULL)};
    if (qv__push_net_type(L, g.wrong) || qv__push_slot_event(L, g.wrong)) return 1;
    if (strcmp(g.wrong, "PutAway") == 0) {
        qv_lua_push_type(L, qv_type_of(qv_put_away));
        return 1;
    }
    qv__consider_keys(L, &g, 1);
    qv__error(L, "quiver has no \"%s\"%s", g.wrong, qv__hint(L, &g));
}

static void push_module(lua_State *L) {
    static void (*const parts[])(lua_State *) = {
        qv__open_entities, qv__open_types,          qv__open_views,
        qv__open_writes,   qv__open_links,          qv__open_spawning,
        qv__open_events,   qv__open_patterns,       qv__open_queries,
        qv__open_states,   qv__open_derived_states, qv__open_handles,
        qv__open_cleanups, qv__open_observers,      qv__open_hooks,
        qv__open_signals,  qv__open_lists,          qv__open_timers,
        qv__open_clocks,   qv__open_tweens,         qv__open_ticks,
        qv__open_routines, qv__open_machines,       qv__open_members,
        qv__open_images,   qv__open_slots,          qv__open_grids,
        qv__open_work,     qv__open_servers,        qv__open_server_calls,
        qv__open_systems,  qv__open_changes,        qv__open_derived_components,
        qv__open_database, qv__open_trials,         qv__open_histories,
    };
    qv__push_registry(L, REGISTRY_MODULE);
    for (size_t i = 0; i < COUNT_OF(parts); i++) parts[i](L);
    lua_pushstring(L, qv_version());
    lua_setfield(L, -2, "version");
    lua_newtable(L);
    lua_setfield(L, -2, "kept");
    lua_pushboolean(L, false);
    lua_setfield(L, -2, "reloading");
    if (qv__script(L)->link.mod) {
        lua_createtable(L, 2, 0);
        qv__push_entity(L, QV_WORLD);
        qv__append(L, -2);
        qv__push_type(L, qv__mod_owner(qv__script(L)).type);
        qv__append(L, -2);
    } else {
        lua_pushboolean(L, false);
    }
    lua_setfield(L, -2, "mod");
    qv__set_metamethod(L, "__index", no_such_function);
}

static int set_up_state(lua_State *L) {
    qv_script *s = lua_touserdata(L, 1);
    lua_pop(L, 1);
    qv__attach_script(L, s);
    qv__meter(s, s->thread);
    lua_pushcfunction(s->thread, qv__explain_error); /* the handler of outermost frames */

    if (!s->options.state && s->options.trusted) luaL_openlibs(L);
    qv__push_library(L);
    s->generator = (logged_region){.bytes = qv__generator(L), .size = sizeof(random_state)};
    qv__add_logged_region(s->world, &s->generator);
    push_module(L);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    lua_pushvalue(L, 2);
    lua_setfield(L, -2, "quiver");
    lua_settop(L, 2);
    if (s->options.extend) s->options.extend(L, s->options.user);
    return 0;
}

static void stop_holding(qv_script *s, type_object *t) { qv__hold_type(s->world, t->type, -1); }

static void close_script(qv_world *w, void *user) {
    qv_script *s = user;
    if (qv_mod_state_of(s->link.mod) == QV_MOD_ON) qv__end_mod_code(s->link.mod);
    if (s->link.mod) qv__give_mod_code(s->link.mod, NULL, NULL);
    qv__cancel_switching_off(s);
    qv__stop_watching(s);
    qv__close_slots(s);
    qv__remove_extra_source(w, &s->extras);
    s->closing = true;
    qv__destroy_images(s);
    qv__end_all_handles(s);
    qv__detach_rules(s);
    qv__release_types(w, &s->code);
    qv__each_type_object(s, stop_holding);
    qv__stop_metering_world(s);
    qv__chain_remove(&s->generator.link);
    qv__list_remove(&s->link.link);
    s->world = NULL;
    qv__release_script(s);
}

static const char *fault_in_state(lua_State *L) {
    if (!lua_checkstack(L, 4)) return "the state's stack is full";
    if (qv__find_script(L)) return "the state has a script already";
    lua_pushlightuserdata(L, NULL);
    int taken = lua_getmetatable(L, -1);
    lua_pop(L, 1 + taken);
    return taken ? "the state's light userdata have a metatable already" : NULL;
}

static qv_status start(qv_script *s) {
    qv_world *w = s->world;
    qv_status named = s->options.name ? qv__become_mod(s, s->options.name) : QV_OK;
    if (named) return named;
    s->state = qv__c_locale_init(&s->locale) ? qv__open_state(s) : NULL;
    if (!s->state) return qv_report(w, QV_NO_MEMORY, NULL);
    qv__start_metering_world(s);
    lua_pushcfunction(s->state, set_up_state);
    lua_pushlightuserdata(s->state, s);
    if (lua_pcall(s->state, 1, 0, 0) != LUA_OK) {
        bool has_text = lua_type(s->state, -1) == LUA_TSTRING;
        const char *text = has_text ? lua_tostring(s->state, -1) : ".extend failed";
        qv_status status = qv__is_memory_error(text) ? QV_NO_MEMORY : QV_MISUSE;
        qv__report_at(w, s->options.site, status, "%s", text);
        lua_pop(s->state, 1);
        return status;
    }
    if (!s->link.mod && qv__add_extra_source(w, &s->extras))
        return qv_report(w, QV_NO_MEMORY, NULL);
    s->world_cleanup = qv_cleanup_create(w, (qv_owner){0}, close_script, s);
    return s->world_cleanup.id ? QV_OK : qv_report(w, qv_last_status(w), NULL);
}

static qv_status load_recorded(script_link *link, const qv_source *sources, size_t count) {
    qv_script *s = CONTAINER_OF(link, qv_script, link);
    return count ? qv_script_load_sources(s, sources, count) : qv__unload_script(s);
}

static void catch_up(script_link *link) {
    qv_script *s = CONTAINER_OF(link, qv_script, link);
    bool is_current = true;
    if ((s->wanted || s->folder) && (!link->mod || qv_mod_state_of(link->mod) == QV_MOD_ON)) {
        qv__run(&(call_frame){&(script_callback){.script = s}, .kind = FRAME_SERVICE},
                qv__runs_wanted_version, &is_current);
    }
    if (!is_current && s->wanted) qv_script_load_sources(s, s->wanted, s->wanted_count);
    if (!is_current && !s->wanted) qv__load_files(s);
}

qv_script *qv_script_open_using(qv_world *world, const qv_script_desc *desc) {
    if (qv__is_missing(world, desc, "qv_script_open")) return NULL;
    const char *fault = desc->state ? fault_in_state(desc->state) : NULL;
    if (desc->name && !qv__is_mod_name(desc->name)) fault = ".name " MOD_NAME_RULE;
    qv_script *s = fault ? NULL : calloc(1, sizeof *s);
    if (!s) {
        if (fault) qv__report_at(world, desc->site, QV_MISUSE, "qv_script_open: %s", fault);
        if (!fault) qv_report(world, QV_NO_MEMORY, NULL);
        return NULL;
    }
    s->world = world;
    s->options = *desc;
    s->references = 1;
    s->extras.list_extras = qv__list_script_extras;
    s->extras.change_ids = qv__change_script_ids;
    s->extras.name = s->name;
    qv__list_init(&s->handles);
    qv__list_init(&s->images);
    s->link = (script_link){.load = load_recorded, .catch_up = catch_up};
    qv__link_script(world, &s->link);
    if (start(s) == QV_OK) return s;
    close_script(world, s);
    return NULL;
}

qv_mod *qv_script_mod(const qv_script *script) { return script ? script->link.mod : NULL; }

lua_State *qv_script_state(const qv_script *script) { return script->state; }

static qv_status check_at_rest(qv_script *s, const char *call) {
    if (!s) return QV_STALE;
    if (!s->frame && !s->load && qv__current_tree(s->world) == 0) return QV_OK;
    return qv__report_at(s->world, NULL, QV_MISUSE,
                         "%s: called from a callback or a batch; call it between trees", call);
}

qv_status qv_script_close(qv_script *script) {
    if (!script) return QV_OK;
    qv_status status = check_at_rest(script, "qv_script_close");
    if (!status) status = qv__admit_script_close(script->world, &script->link);
    if (!status && script->link.mod) status = qv__unload_script(script);
    if (status) return status;
    qv_world *w = script->world;
    qv_cleanup_cancel(w, script->world_cleanup);
    qv_batch_begin(w);
    close_script(w, script);
    return qv_batch_end(w);
}

qv_status qv_script_flush_slots(qv_script *script) {
    qv_status status = check_at_rest(script, "qv_script_flush_slots");
    if (!status) qv__run_slot_requests(script);
    return status;
}

static qv_status choose_file(qv_script *s, const char *path) {
    const char *file = s->options.folder ? path : qv__file_name(path);
    char given[LONGEST_PATH + 1], real[LONGEST_PATH];
    snprintf(given, sizeof given, "%.*s.", (int)(file - path), path);
    bool exists = qv__real_path(s->options.folder ? s->options.folder : given, real);
    char *folder = exists ? strdup(real) : NULL;
    char *name = folder ? strdup(file) : NULL;
    int error = errno;
    if (!name) {
        free(folder);
        return qv__report_at(s->world, NULL, QV_MISUSE, "%.300s: cannot read it: %s", path,
                             strerror(error));
    }
    free(s->folder);
    free(s->main_name);
    s->folder = folder;
    s->main_name = name;
    return QV_OK;
}

qv_status qv_script_load(qv_script *script, const char *path) {
    qv_status status = check_at_rest(script, "qv_script_load");
    if (status) return status;
    if (!path) return qv_report(script->world, QV_MISUSE, "qv_script_load: the path is NULL");
    status = choose_file(script, path);
    return status ? status : qv__load_files(script);
}

qv_status qv_script_load_sources(qv_script *script, const qv_source *sources, size_t count) {
    qv_status status = check_at_rest(script, "qv_script_load_sources");
    if (status) return status;
    bool complete = sources && count > 0;
    for (size_t i = 0; complete && i < count; i++) complete = sources[i].name && sources[i].text;
    if (!complete) {
        return qv_report(
            script->world, QV_MISUSE,
            "qv_script_load_sources: give at least one source, each with a name and a text");
    }
    script->references++;
    status = qv__run_load(script, sources->name, sources, count);
    qv__release_script(script);
    return status;
}
