/* Reloading on save. Folders are watched, not files, since many editors save by renaming. */
#include <stdlib.h>
#include <uv.h>

#include "base/file.h"
#include "lua/loading/loading.h"

/* How long the files must be left alone. */
enum { QUIET_MS = 100 };

/* These are freed as their handles close, which on a borrowed loop may be after the world has. */
typedef struct watched_folder {
    uv_fs_event_t events;
    struct watched_folder *next;
    char path[];
} watched_folder;

typedef struct script_watcher {
    uv_timer_t quiet;
    qv_script *script;
    watched_folder *folders;
} script_watcher;

static void free_handle(uv_handle_t *closed) { free(closed); }

static void close_folders(watched_folder *f) {
    for (; f; f = f->next) uv_close((uv_handle_t *)f, free_handle);
}

void qv__stop_watching(qv_script *s) {
    if (!s->watcher) return;
    close_folders(s->watcher->folders);
    uv_close((uv_handle_t *)s->watcher, free_handle);
    s->watcher = NULL;
}

static const char *push_full_path(lua_State *L, const char *name) {
    return lua_pushfstring(L, "%s/%s", qv__script(L)->folder, name);
}

typedef struct file_check {
    bool changed;
    bool busy;
} file_check;

static int check_files(lua_State *L) {
    enum { SOURCES = 2, NAME, BEFORE, NOW };
    file_check *found = lua_touserdata(L, 1);
    qv__push_registry(L, REGISTRY_SOURCES);
    for (lua_Integer i = 1; lua_rawgeti(L, SOURCES, i) != LUA_TNIL;
         i += 2, lua_settop(L, SOURCES)) {
        const char *name = lua_tostring(L, NAME);
        lua_rawgeti(L, SOURCES, i + 1);
        if (qv__read_file(L, name, i > 1)) lua_pushboolean(L, false);
        if (lua_rawequal(L, BEFORE, NOW)) continue;

        /* A file that has vanished, or been emptied, is on its way to being saved. */
        found->changed |= lua_rawlen(L, NOW) > 0;
        found->busy |= qv__is_being_written(push_full_path(L, name));
    }
    return 0;
}

static bool run_unlimited(qv_script *s, lua_CFunction body, const void *context) {
    return qv__run(
        &(call_frame){&(script_callback){s, .site = s->main_name}, .kind = FRAME_SERVICE}, body,
        context);
}

static bool watch_afresh(qv_script *s);

static void on_quiet(uv_timer_t *timer) {
    qv_script *s = ((script_watcher *)timer)->script;
    file_check found = {0};
    watch_afresh(s);
    if (!s->watcher) return;
    run_unlimited(s, check_files, &found);
    if (found.busy || qv__current_tree(s->world)) {
        uv_timer_start(timer, on_quiet, QUIET_MS, 0);
    } else if (found.changed && !s->is_unloaded) {
        qv__load_files(s);
    }
}

/* A log that grows in the same folder must not put the reload off for ever. */
static void on_event(uv_fs_event_t *events, const char *name, int kinds, int status) {
    script_watcher *self = events->data;
    const char *suffix = name ? strrchr(name, '.') : NULL;
    bool is_source = (suffix && strcmp(suffix, ".lua") == 0) ||
                     (name && strcmp(name, self->script->main_name) == 0);
    if (is_source || !uv_is_active((uv_handle_t *)&self->quiet))
        uv_timer_start(&self->quiet, on_quiet, QUIET_MS, 0);
}

/* Takes the start of a path, and gives a libuv error. */
static int watch_folder(script_watcher *self, const char *path, size_t length) {
    for (const watched_folder *f = self->folders; f; f = f->next) {
        if (strlen(f->path) == length && strncmp(f->path, path, length) == 0) return 0;
    }
    watched_folder *f = calloc(1, sizeof *f + length + 1);
    if (!f) return UV_ENOMEM;
    memcpy(f->path, path, length);
    uv_fs_event_init(self->quiet.loop, &f->events);
    f->events.data = self;
    int error = uv_fs_event_start(&f->events, on_event, f->path, 0);
    if (error) {
        uv_close((uv_handle_t *)f, free_handle);
        return error;
    }
    f->next = self->folders;
    self->folders = f;
    return 0;
}

/* If the file's folder is missing, the nearest one above it will tell when it is made. */
static int watch_folder_of(script_watcher *self, const char *file) {
    int error = UV_ENOENT;
    for (size_t length = strlen(file); length > 0 && (error == UV_ENOENT || error == UV_ENOTDIR);
         length--) {
        if (file[length - 1] == '/') error = watch_folder(self, file, length);
    }
    return error;
}

static int watch_sources(lua_State *L) {
    script_watcher *self = qv__script(L)->watcher;
    qv__push_registry(L, REGISTRY_SOURCES);
    int sources = lua_gettop(L);
    for (lua_Integer i = 1; lua_rawgeti(L, sources, i) != LUA_TNIL;
         i += 2, lua_settop(L, sources)) {
        const char *path = push_full_path(L, lua_tostring(L, -1));
        char real[LONGEST_PATH];
        int error = watch_folder_of(self, path);
        if (!error && qv__real_path(path, real)) error = watch_folder_of(self, real);
        if (error) qv__error(L, "cannot watch %s: %s", path, uv_strerror(error));
    }
    return 0;
}

/* Watches the folders of the latest load's files. A folder that has been removed and made again
 * cannot be told from the one that was being watched, so all are replaced. */
static bool watch_afresh(qv_script *s) {
    watched_folder *old = s->watcher->folders;
    s->watcher->folders = NULL;
    bool passed = run_unlimited(s, watch_sources, NULL);
    close_folders(old);
    return passed;
}

/* A file may have been saved since it was read, and before its folder was watched. */
static void look_soon(qv_script *s) { uv_timer_start(&s->watcher->quiet, on_quiet, QUIET_MS, 0); }

qv_status qv__load_files(qv_script *s) {
    s->references++;
    qv_status status = qv__run_load(s, s->main_name, NULL, 0);
    if (s->watcher) look_soon(s);
    qv__release_script(s);
    return status;
}

qv_status qv_script_watch(qv_script *script, bool watch) {
    if (!script) return QV_STALE;
    if (!watch) qv__stop_watching(script);
    if (!watch || script->watcher) return QV_OK;
    if (!script->folder)
        return qv_report(script->world, QV_MISUSE, "qv_script_watch: call qv_script_load first");
    uv_loop_t *loop = qv_loop_uv(script->world);
    if (!loop) return QV_SYSTEM;
    script->watcher = calloc(1, sizeof *script->watcher);
    if (!script->watcher) return QV_NO_MEMORY;
    script->watcher->script = script;
    uv_timer_init(loop, &script->watcher->quiet);

    look_soon(script);
    if (watch_afresh(script)) return QV_OK;
    qv__stop_watching(script);
    return QV_SYSTEM;
}
