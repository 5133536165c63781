/* One load from start to end: running the top level, and then committing it or abandoning it. */
#include <stdlib.h>

#include "internal_debug.h"
#include "lua/loading/loading.h"
#include "lua/sandbox/sandbox.h"

/* Putting one mistaken spawn right can show up others that are about its entity. */
enum { MOST_RUNS = 4 };

static void set_reloading(lua_State *L, bool reloading) {
    qv__push_registry(L, REGISTRY_MODULE);
    lua_pushliteral(L, "reloading");
    lua_pushboolean(L, reloading);
    lua_rawset(L, -3);
    lua_pop(L, 1);
}

static bool run_unlimited(const script_load *l, lua_CFunction body, const void *context) {
    return qv__run(&(call_frame){&l->by, .kind = FRAME_SERVICE}, body, context);
}

static void call(lua_State *L, lua_CFunction function) {
    lua_pushcfunction(L, function);
    lua_call(L, 0, 0);
}

static int begin_run(lua_State *L) {
    script_load *l = lua_touserdata(L, 1);
    for (registry_table i = REGISTRY_NEW_ACTIONS; i < REGISTRY_PAIRS; i++) qv__clear_registry(L, i);
    if (!l->must_repeat) qv__clear_registry(L, REGISTRY_PAIRS);
    qv__clear_registry(L, REGISTRY_SOURCES);
    if (l->staged) call(L, qv__back_up);
    l->has_backup = l->staged;
    call(L, qv__reset_libraries);
    set_reloading(L, l->staged && !l->resumes);
    return 0;
}

static int start_up(lua_State *L) {
    qv__push_globals(L);
    qv__run_main(L);
    return 0;
}

static int review_run(lua_State *L) {
    script_load *l = lua_touserdata(L, 1);
    set_reloading(L, false);
    call(L, qv__note_library_changes);
    lua_pushcfunction(L, qv__pair_actions);
    lua_call(L, 0, 1);
    l->must_repeat = l->staged && lua_toboolean(L, -1);
    return 0;
}

/* Start-up code gets the same random numbers in each load, so that it takes the same course. */
static qv_status run_top_level(qv_script *s, script_load *l) {
    l->by.generation = ++s->loads_begun;
    l->seeding = 0;
    l->has_backup = false;
    if (!run_unlimited(l, begin_run, l)) return QV_NO_MEMORY;
    *qv__generator(s->thread) = s->first_random;

    budget *b = &s->budget;
    size_t held = b->used + b->world_bytes;
    if (l->staged) b->exempt = held < b->memory_limit ? held : b->memory_limit;
    s->load = l;
    bool passed = qv__run(&(call_frame){&l->by, .kind = FRAME_START_UP}, start_up, l);
    s->load = NULL;
    b->exempt = 0;
    bool reviewed = run_unlimited(l, review_run, l);
    return !passed ? QV_MISUSE : reviewed ? QV_OK : QV_NO_MEMORY;
}

/* All that is left to do and can fail. */
static int prepare(lua_State *L) {
    call(L, qv__keep_earlier_actions);
    qv__change_types(L, lua_touserdata(L, 1));
    call(L, qv__start_replacements);
    return 0;
}

/* From here on nothing needs memory, so Lua's stack is used with no protected call. */

static void adopt(lua_State *L, registry_table which) {
    qv__push_registry(L, which + (REGISTRY_NEW_ACTIONS - REGISTRY_ACTIONS));
    qv__set_registry(L, which);
}

/* Play goes on with its own random numbers, unless the top level has been given a new seed. */
static void commit(qv_script *s, const script_load *l) {
    lua_State *L = s->thread;
    if (l->staged && (!l->seeding || l->seeding == s->seeding)) *qv__generator(L) = l->random;
    s->seeding = l->seeding;
    s->generation = l->by.generation;
    qv__publish_types(L, l);
    if (l->staged) qv__finish_replacing(L);
    for (registry_table i = REGISTRY_ACTIONS; i < REGISTRY_NEW_ACTIONS; i++) adopt(L, i);
}

/* The batch keeps the world still while its types are changed. */
static qv_status replace(qv_script *s, script_load *l) {
    qv_world *w = s->world;
    qv_batch_begin(w);
    s->is_preparing = true;
    bool is_ready = run_unlimited(l, prepare, l);
    s->is_preparing = false;
    qv_status status = is_ready ? QV_OK : s->lacked_memory ? QV_NO_MEMORY : QV_MISUSE;
    if (!is_ready) qv__end_top_level(s->thread, REGISTRY_NEW_TOP_LEVEL);
    qv__type_change_end(l->change, is_ready);
    if (is_ready) commit(s, l);
    qv__forget_declarations(l);
    qv_batch_end(w);
    return status;
}

/* What a first load did before it failed has happened, and must not happen again. */
static void abandon(qv_script *s, script_load *l) {
    lua_State *L = s->thread;
    qv_world *w = s->world;
    qv__forget_declarations(l);
    qv_batch_begin(w);
    qv__end_top_level(L, REGISTRY_NEW_TOP_LEVEL);
    if (l->staged) {
        *qv__generator(L) = l->random;
        if (l->has_backup) run_unlimited(l, qv__restore_backup, NULL);
    } else if (s->has_run) {
        adopt(L, REGISTRY_ACTIONS);
        adopt(L, REGISTRY_LIBRARY_CHANGES);
    }
    qv__push_registry(L, REGISTRY_NEW_ENTITIES);
    for (lua_Integer i = 1; lua_istable(L, -1) && i <= (lua_Integer)lua_rawlen(L, -1); i++) {
        lua_rawgeti(L, -1, i);
        qv__unspawn(w, qv__to_entity(L, -1));
        qv__mark_spawn_slot(L, qv__to_entity(L, -1), false);
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
    qv_batch_end(w);
}

static void forget_run(lua_State *L, registry_table end) {
    for (registry_table i = REGISTRY_NEW_ACTIONS; i < end; i++) {
        lua_pushboolean(L, false);
        qv__set_registry(L, i);
    }
}

typedef struct source_list {
    qv_source *sources;
    size_t count;
    qv_source *copy; /* for a journal */
} source_list;

/* The table of sources anchors the array, at index 0. */
static int list_sources(lua_State *L) {
    source_list *out = lua_touserdata(L, 1);
    qv__push_registry(L, REGISTRY_SOURCES);
    lua_Integer length = (lua_Integer)lua_rawlen(L, 2);
    out->sources = lua_newuserdatauv(L, (size_t)length / 2 * sizeof *out->sources, 0);
    lua_rawseti(L, 2, 0);
    for (lua_Integer i = 1; i < length; i += 2, lua_settop(L, 2)) {
        lua_rawgeti(L, 2, i);
        if (lua_rawgeti(L, 2, i + 1) != LUA_TSTRING) continue;
        out->sources[out->count++] =
            (qv_source){lua_tostring(L, 3), lua_tostring(L, 4), lua_rawlen(L, 4)};
    }
    return 0;
}

/* A journal could not be compacted without the files, so a load that cannot keep them fails. */
static qv_status keep_sources(qv_script *s, const script_load *l, source_list *files) {
    if (!run_unlimited(l, list_sources, files)) return QV_NO_MEMORY;
    if (!files->count || !qv__input_keeper(s->world)) return QV_OK;
    files->copy = qv__copy_sources(files->sources, files->count);
    if (files->copy) return QV_OK;
    qv__note_lack_of_memory(s->world);
    return qv_report(s->world, QV_NO_MEMORY, NULL);
}

/* Any step may end the world. */
static qv_status load(qv_script *s, script_load *l, source_list *files) {
    qv_status status = run_top_level(s, l);
    for (int runs = 1; s->world && !status && l->must_repeat && runs < MOST_RUNS; runs++) {
        abandon(s, l);
        if (s->world) forget_run(s->thread, REGISTRY_PAIRS);
        if (s->world) status = run_top_level(s, l);
    }
    qv_status kept = s->world ? keep_sources(s, l, files) : QV_OK;
    if (!status) status = kept;

    /* Derived values wait until the new handles have opened, and the new lines have acted. */
    if (s->world && !status && l->staged) qv__hold_derived(s->world, true);
    if (s->world && !status && l->staged) status = replace(s, l);
    if (s->world && !status && !l->staged) commit(s, l);
    if (s->world && status) abandon(s, l);
    if (s->world) qv__trace_root_calls_at(s->world, l->by.site);
    if (s->world && !status) qv__run_postponed(&l->by);
    if (s->world && l->staged) qv__hold_derived(s->world, false);
    if (s->world) forget_run(s->thread, REGISTRY_COUNT);
    return status;
}

qv_status qv__run_load(qv_script *s, const char *name, const qv_source *given, size_t count) {
    qv_status refusal = s->world ? qv__begin_recorded_load(s, &name, &given, &count) : QV_CLOSED;
    if (refusal) return refusal;
    script_load l = {{s, .site = name}, s->has_run, .given = given, count};
    if (!*s->name) snprintf(s->name, sizeof s->name, "%s", name);
    qv_status status = s->link.mod ? qv__begin_mod_load(s, &l) : QV_OK;
    if (!s->world) return QV_CLOSED;

    /* A mod's place goes by the load that switches it on, and not by one that has failed. */
    if (!s->first_order || (s->link.mod && !s->generation))
        s->first_order = qv__reserve_order(s->world);
    l.random = *qv__generator(s->thread);
    uint8_t outer = qv__swap_maker(s->world, BY_START_UP);
    s->is_resuming = l.resumes;
    source_list files = {0};
    if (!status) status = load(s, &l, &files);
    s->is_resuming = false;
    if (s->world) qv__trace_root_calls_at(s->world, NULL);
    if (s->world) qv__swap_maker(s->world, outer);
    if (s->world && s->link.mod) qv__end_mod_load(s, &l, !status);

    if (s->world && files.count && s->options.loaded)
        s->options.loaded(s->world, files.sources, files.count, status, s->options.user);
    if (!s->world) {
        free(files.copy);
        return QV_CLOSED;
    }
    qv_status recorded =
        qv__end_recorded_load(s, files.sources, files.count, files.copy, status == QV_OK);
    return status ? status : recorded;
}

const char *qv_script_report(qv_script *script) {
    if (!script || !lua_checkstack(script->thread, 2)) return "";
    qv__push_registry(script->thread, REGISTRY_REPORT);
    const char *text = lua_tostring(script->thread, -1);
    lua_pop(script->thread, 1);
    return text ? text : "";
}
