#include "script.h"

#include <stdio.h>

#ifdef ARENA_HAS_LUA
#include <quiver/lua.h>
#include <quiver/reflect.h>

#include "rules/types.h"

static void announce(qv_world *w, const qv_source *sources, size_t count, qv_status status,
                     void *user) {
    if (status == QV_OK) printf("The rules in %s are in force.\n", sources->name);
}

bool script_install(qv_world *w, const char *path, uint64_t seed) {
    /* A script can name any type that the world has met, and some are first used in a match. */
    qv_register(w, Door, Player, Score, Ready, Position, Fighter, Loot, Barrel);
    qv_register(w, Thorns, Rage, Monster, Mood, Say, Refused, Died, MatchOver);
    qv_script *script = qv_script_open(w, .seed = seed, .loaded = announce);
    return qv_script_load(script, path) == QV_OK && qv_script_watch(script, true) == QV_OK;
}
#else
bool script_install(qv_world *w, const char *path, uint64_t seed) {
    fputs("arena: --rules needs Lua 5.4, which this build lacks\n", stderr);
    return false;
}
#endif
