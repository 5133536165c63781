/* Extra rules from a Lua script, which reloads whenever it is saved. */
#ifndef ARENA_SCRIPT_H
#define ARENA_SCRIPT_H

#include <quiver/base.h>

/* Gives false, having said why, if the script does not load. */
bool script_install(qv_world *w, const char *path, uint64_t seed);

#endif
