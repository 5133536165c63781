#ifndef ARENA_HIGHLIGHT_H
#define ARENA_HIGHLIGHT_H

#include <quiver/quiver.h>

/* Prints how the biggest reaction tree in the world's trace began, and any loop that
 * it ran into. */
void highlight_print(qv_world *w);

#endif
