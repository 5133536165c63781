/* `quiver test`. A file is loaded once for each of its tests, into a fresh world, and only that
 * test's body is run. The results are printed as TAP. */
#include <getopt.h>
#include <lauxlib.h>
#include <poll.h>
#include <quiver/quiver.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <uv.h>

#include "base/text.h"
#include "base/time.h"
#include "command.h"
#include "host.h"
#include "internal_testing.h"

enum { DEEPEST_FOLDER = 32, WORK_PATIENCE_MS = 60000, LONGEST_PATH = 4096 };

static const char usage[] =
    "Usage: quiver test [FOLDER or FILE] [OPTION...]\n"
    "Runs the tests in each *_test.lua and test_*.lua there, each in a fresh world on the manual\n"
    "clock. The status is 1 if any failed, or there were none.\n"
    "  --only TEXT        run only the tests whose file or name has this in it\n"
    "  --seed N           for math.random (0)\n"
    "  --trusted          give the scripts all of Lua: files, processes and the rest\n";

typedef struct test_run {
    const char *folder, *only;
    uint64_t seed;
    bool trusted;
    unsigned long count, failures;
} test_run;

/* One load of a file. */
typedef struct test_case {
    qv_script *script;
    int chosen, declared; /* the tests are numbered from 1 */
    char name[256];
    lua_State *body;
    bool is_loaded;
    nanos advance; /* that the body has asked for */
    unsigned long errors;
    char first_error[2048];
} test_case;

static test_case *case_of(lua_State *L) { return lua_touserdata(L, lua_upvalueindex(1)); }

static void on_error(qv_world *w, qv_status status, const char *message, void *user) {
    test_case *t = user;
    if (t->errors++ == 0) snprintf(t->first_error, sizeof t->first_error, "%s", message);
}

static int declare_test(lua_State *L) {
    test_case *t = case_of(L);
    const char *name = luaL_checkstring(L, 1);
    luaL_checktype(L, 2, LUA_TFUNCTION);
    if (t->is_loaded) return luaL_error(L, "qv.test is for the top level");
    if (++t->declared != t->chosen) return 0;
    qv__copy_as_line(t->name, sizeof t->name, name);
    t->body = qv__new_test_thread(L, 2);
    luaL_ref(L, LUA_REGISTRYINDEX);
    return 0;
}

static int advance(lua_State *L) {
    test_case *t = case_of(L);
    double seconds = luaL_optnumber(L, 1, 0);
    luaL_argcheck(L, seconds >= 0 && seconds <= 1e9, 1, "give from 0 to a billion seconds");
    if (L != t->body || !lua_isyieldable(L))
        return luaL_error(L, "only a test's own body can advance the clock, and not in a batch");
    t->advance = qv__to_nanos(seconds);
    return lua_yield(L, 0);
}

static void extend(lua_State *L, void *user) {
    static const luaL_Reg functions[] = {{"test", declare_test}, {"advance", advance}, {0}};
    host_extend(L);
    lua_pushlightuserdata(L, user);
    luaL_setfuncs(L, functions, 1);
}

/* Pool work takes no time on this clock, so that a test repeats. */
static nanos run_what_is_due(qv_world *w, const test_case *t) {
    qv_time wait;
    qv_loop_step(w, &wait);
    while (qv__script_has_work(t->script) && !t->errors) {
        if (poll(&(struct pollfd){.fd = qv_loop_fd(w), .events = POLLIN}, 1, WORK_PATIENCE_MS) == 0)
            qv_report(w, QV_SYSTEM, "pool work has not ended in a minute");
        qv_loop_step(w, &wait);
    }
    return qv__to_nanos(wait);
}

static void pass_time(qv_world *w, const test_case *t, nanos left) {
    for (int instant_turns = 0; !t->errors;) {
        nanos wait = run_what_is_due(w, t);
        instant_turns = wait == 0 ? instant_turns + 1 : 0;
        if (instant_turns > MOST_INSTANT_TURNS) wait = NANOS_PER_MS;
        if (wait > 0 && left == 0) return;
        if (wait > left) wait = left;
        qv_clock_advance(w, qv__to_seconds(wait));
        left -= wait;
    }
}

static void report(test_run *run, const test_case *t, const char *file) {
    run->failures += t->errors > 0;
    printf("%s %lu - %s%s", t->errors ? "not ok" : "ok", ++run->count, file, *t->name ? ": " : "");
    for (const char *c = t->name; *c; c++) printf("%s%c", *c == '#' ? "\\" : "", *c);
    putchar('\n');
    if (t->errors) printf("# %s\n", t->first_error);
    if (t->errors > 1) printf("# and %lu more\n", t->errors - 1);
}

/* Gives whether the file has a test after this one. One that has none is a test itself. */
static bool run_test(test_run *run, const char *file, int number) {
    test_case t = {.chosen = number};
    qv_world *w = qv_world_create(&(qv_world_desc){.on_error = on_error, .user = &t});
    if (!w) on_error(w, QV_NO_MEMORY, "out of memory", &t);
    if (w && qv_loop_open(w, .manual_clock = true) == QV_OK) {
        t.script = qv_script_open(w, .trusted = run->trusted, .seed = run->seed,
                                  .folder = run->folder, .net = host_net(true, SCRIPTS_PORT),
                                  .work = host_work(), .extend = extend, .user = &t);
    }
    t.is_loaded = t.script && qv_script_load(t.script, file) == QV_OK;
    bool is_wanted = !run->only || strstr(file, run->only) || strstr(t.name, run->only);
    while (is_wanted && t.body && !t.errors && qv__resume_test(t.script, t.body)) {
        pass_time(w, &t, t.advance);
        t.advance = 0;
    }
    qv_world_destroy(w);
    if (is_wanted || !t.is_loaded) report(run, &t, file);
    return t.is_loaded && number < t.declared;
}

static void run_file(test_run *run, const char *file) {
    for (int number = 1; run_test(run, file, number);) number++;
}

static bool ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

/* `inner` is empty, or ends in a slash. libuv gives the names in order. */
static void run_folder(test_run *run, const char *inner, int depth) {
    char path[LONGEST_PATH];
    snprintf(path, sizeof path, "%s/%s", run->folder, inner);
    uv_fs_t listing;
    int error = uv_fs_scandir(NULL, &listing, path, 0, NULL);
    if (error < 0) fprintf(stderr, "quiver: cannot read %s: %s\n", path, uv_strerror(error));
    run->failures += error < 0;
    for (uv_dirent_t entry; error >= 0 && uv_fs_scandir_next(&listing, &entry) == 0;) {
        const char *name = entry.name;
        bool is_folder = entry.type == UV_DIRENT_DIR;
        snprintf(path, sizeof path, "%s%s%s", inner, name, is_folder ? "/" : "");
        if (*name == '.') continue;
        if (is_folder && depth < DEEPEST_FOLDER) run_folder(run, path, depth + 1);
        if (!is_folder && (ends_with(name, "_test.lua") ||
                           (ends_with(name, ".lua") && strncmp(name, "test_", 5) == 0)))
            run_file(run, path);
    }
    uv_fs_req_cleanup(&listing);
}

static void run_path(test_run *run, char *path) {
    struct stat about;
    bool is_file = stat(path, &about) == 0 && !S_ISDIR(about.st_mode);
    char *slash = is_file ? strrchr(path, '/') : NULL;
    if (slash) *slash = '\0';
    run->folder = !is_file ? path : !slash ? "." : slash == path ? "/" : path;
    if (is_file) run_file(run, slash ? slash + 1 : path);
    if (!is_file) run_folder(run, "", 0);
}

int test_command(int argc, char **argv) {
    static const struct option known[] = {{"only", required_argument, NULL, 'o'},
                                          {"seed", required_argument, NULL, 's'},
                                          {"trusted", no_argument, NULL, 't'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    test_run run = {0};
    argv[0] = "quiver";
    for (int key; (key = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        switch (key) {
        case 'o': run.only = optarg; break;
        case 's': run.seed = read_number("--seed", 0, UINT64_MAX); break;
        case 't': run.trusted = true; break;
        case 'h': return fputs(usage, stdout) < 0;
        default: fputs(usage, stderr); return EXIT_USAGE;
        }
    }
    if (optind < argc - 1) {
        fprintf(stderr, "quiver: test takes one folder or file\n%s", usage);
        return EXIT_USAGE;
    }
    run_path(&run, optind < argc ? argv[optind] : (char[]){"."});
    printf("1..%lu\n# %lu failed\n", run.count, run.failures);
    if (!run.count) fputs("quiver: there are no tests; their files end in _test.lua\n", stderr);
    return run.count && !run.failures ? EXIT_SUCCESS : EXIT_FAILURE;
}
