/* Four clients that play a scripted match over TCP, and print what the first of them is told. */
#ifndef ARENA_BOTS_H
#define ARENA_BOTS_H

#include <quiver/quiver.h>

/* They use the world only for its loop, which they stop when the script ends or goes wrong.
 * `*finished` is set if they reached its end. There is one cast, so call this once. */
void bots_start(qv_world *w, int port, bool *finished);

#endif
