/* Plays the game over TCP, a line at a time. Each command is answered, after whatever it caused,
 * by "ok" or "error: REASON". */
#ifndef ARENA_SERVER_H
#define ARENA_SERVER_H

#include <quiver/quiver.h>

/* Listens on an IPv4 address, on a free port if `port` is 0, until the world is destroyed.
 * Returns the port, or a negative libuv error. */
int server_start(qv_world *w, const char *host, int port);

#endif
