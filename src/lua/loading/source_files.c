/* A script's files: reading them, and `require`. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/text.h"
#include "lua/loading/loading.h"

enum { LARGEST_FILE = 16 << 20, MOST_FILES = 4096 };

static bool lies_within(const char *folder, const char *path) {
    size_t length = strlen(folder);
    return strncmp(folder, path, length) == 0 && (path[length] == '/' || folder[length - 1] == '/');
}

/* Gives how much was read, and sets `error` to an errno or to 0. */
static size_t read_whole(const char *path, char *buffer, size_t size, int *error) {
    int fd = qv__open_file(path, OPEN_TO_READ);
    size_t got = 0;
    ptrdiff_t count = fd < 0 ? -1 : 1;
    while (count > 0 && got < size) {
        count = qv__read_file_at(fd, buffer + got, size - got, (int64_t)got);
        if (count > 0) got += (size_t)count;
    }
    *error = count < 0 ? errno : 0;
    if (fd >= 0) qv__close_file(fd);
    return got;
}

const char *qv__read_file(lua_State *L, const char *name, bool confined) {
    const char *folder = qv__script(L)->folder;
    char path[LONGEST_PATH];
    char real[LONGEST_PATH];
    file_facts about;
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= LONGEST_PATH)
        return strerror(ENAMETOOLONG);
    if (!qv__real_path(path, real) || !qv__describe_path(real, &about)) return strerror(errno);
    if (confined && !lies_within(folder, real)) return "it is a link out of the script's folder";
    if (!about.is_regular) return "it is not a regular file";
    if (about.size > LARGEST_FILE) return "it is larger than 16 MiB";

    luaL_Buffer text;
    size_t size = (size_t)about.size;
    int error;
    luaL_pushresultsize(&text, read_whole(real, luaL_buffinitsize(L, &text, size), size, &error));
    if (error) lua_pop(L, 1);
    return error ? strerror(error) : NULL;
}

static const char *read_given(lua_State *L, const script_load *l, const char *name) {
    for (const qv_source *source = l->given; source < l->given + l->given_count; source++) {
        if (strcmp(source->name, name) != 0) continue;
        if (source->size > LARGEST_FILE) return "it is larger than 16 MiB";
        lua_pushlstring(L, source->text, source->size);
        return NULL;
    }
    return "it is not among the sources given";
}

/* Pushes the text, or false. A file that is missing is listed too, so that making it reloads. */
static const char *fetch(lua_State *L, const char *name, bool confined) {
    const script_load *l = qv__script(L)->load;
    const char *fault = l->given ? read_given(L, l, name) : qv__read_file(L, name, confined);
    if (fault) lua_pushboolean(L, false);
    qv__push_registry(L, REGISTRY_SOURCES);
    int sources = lua_gettop(L);
    if (lua_rawlen(L, sources) / 2 >= MOST_FILES)
        qv__error(L, "a script has over %d files", MOST_FILES);
    lua_pushstring(L, name);
    qv__append(L, sources);
    lua_pushvalue(L, -2);
    qv__append(L, sources);
    lua_pop(L, 1);
    return fault;
}

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const char *push_chunk_name(lua_State *L, const char *name) {
    const char *whose = qv__whose(qv__script(L));
    return whose ? lua_pushfstring(L, "@%s/%s", whose, name) : lua_pushfstring(L, "@%s", name);
}

/* Replaces the text on top of the stack with its function. */
static void compile(lua_State *L, const char *name, int globals) {
    const char *text = lua_tostring(L, -1);
    const char *end = text + lua_rawlen(L, -1);
    if (starts_with(text, "\xFF\xFE") || starts_with(text, "\xFE\xFF"))
        qv__error(L, "%s is saved as UTF-16; save it as UTF-8", name);
    text = qv__skip_bom(text, (size_t)(end - text));
    if (*text == '#') text += strcspn(text, "\r\n");
    if (starts_with(text, LUA_SIGNATURE)) qv__error(L, "%s is compiled; give its source", name);
    const char *chunk_name = push_chunk_name(L, name);
    if (luaL_loadbufferx(L, text, (size_t)(end - text), chunk_name, "t") != LUA_OK) qv__throw(L);
    lua_pushvalue(L, globals);
    lua_setupvalue(L, -2, 1);
    lua_replace(L, -3);
    lua_pop(L, 1);
}

/* "traps.spikes" gives "traps/spikes". No part may be empty, so none can be "..". */
static const char *push_stem(lua_State *L, const char *module) {
    const char *stem = luaL_gsub(L, module, ".", "/");
    size_t length = strlen(stem);
    if (!length || *stem == '/' || stem[length - 1] == '/' || strstr(stem, "//") ||
        strchr(stem, '\\')) {
        qv__error(
            L, "cannot require \"%s\": name a file in the script's folder, as in \"traps.spikes\"",
            module);
    }
    return stem;
}

enum { GLOBALS = 1, LOADED, GENERATION };

/* Pushes the module's function, or gives why not. */
static const char *find_module(lua_State *L, const char *module) {
    const script_load *l = qv__script(L)->load;
    if (!l || l->by.generation != lua_tointeger(L, lua_upvalueindex(GENERATION)))
        return "the script has finished loading; require it at the top of a file";
    const char *stem = push_stem(L, module);
    const char *file = lua_pushfstring(L, "%s.lua", stem);
    const char *fault = fetch(L, file, true);
    if (fault) {
        const char *first_try = lua_pushfstring(L, "%s: %s", file, fault);
        file = lua_pushfstring(L, "%s/init.lua", stem);
        if (fetch(L, file, true)) return first_try;
    }
    compile(L, file, lua_upvalueindex(GLOBALS));
    return NULL;
}

static int require(lua_State *L) {
    const int loaded = lua_upvalueindex(LOADED);
    const char *module = qv__check_text(L, 1, "a module's name");
    lua_settop(L, 1);
    if (lua_getfield(L, loaded, module) != LUA_TNIL) {
        if (lua_rawequal(L, -1, loaded))
            qv__error(L, "\"%s\" requires itself, or has failed", module);
        return 1;
    }
    const char *fault = find_module(L, module);
    if (fault &&
        !(qv__script(L)->options.trusted && lua_getglobal(L, "require") == LUA_TFUNCTION)) {
        qv__error(L, "cannot require \"%s\": %s", module, fault);
    }
    if (!fault) {
        lua_pushvalue(L, loaded);
        lua_setfield(L, loaded, module);
    }
    lua_pushvalue(L, 1);
    lua_call(L, 1, 1);
    if (lua_isnil(L, -1)) lua_pushboolean(L, true);
    lua_pushvalue(L, -1);
    lua_setfield(L, loaded, module);
    return 1;
}

void qv__run_main(lua_State *L) {
    qv_script *s = qv__script(L);
    int globals = lua_gettop(L);
    lua_pushvalue(L, globals);
    lua_createtable(L, 0, 1);
    qv__push_registry(L, REGISTRY_MODULE);
    lua_setfield(L, -2, "quiver");
    lua_pushinteger(L, s->load->by.generation);
    lua_pushcclosure(L, require, 3);
    lua_setfield(L, globals, "require");

    const char *name = s->load->by.site;
    const char *fault = fetch(L, name, false);
    if (fault) qv__error(L, "cannot read it: %s", fault);
    compile(L, name, globals);
    s->has_run = true;
    lua_call(L, 0, 0);
}
