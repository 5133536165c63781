/* --data, --record and --replay. Each of these does nothing without one of them, and gives false,
 * having said why, if the program should stop. */
#ifndef ARENA_DATA_H
#define ARENA_DATA_H

#include <quiver/base.h>

#include "options.h"

/* Comes before anything else is done to the world. A game that is kept has its own seed. */
bool data_open(qv_world *w, const Options *options, uint64_t *seed);

/* Comes after the rules are installed, and before any input. */
bool data_start(qv_world *w, const Options *options);

bool data_close(qv_world *w, const Options *options);

#endif
