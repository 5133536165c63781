/* A spatial index. Hooks on Position keep it, so it is right before any observer hears of a move,
 * and no rule has to remember it. */
#ifndef ARENA_GRID_H
#define ARENA_GRID_H

#include "rules/types.h"

typedef struct Grid Grid;

/* More than one floor ever holds. */
enum { MOST_NEARBY = 64 };

typedef struct {
    size_t count;
    qv_entity entities[MOST_NEARBY];
} Nearby;

/* The world owns it. Returns NULL if there is no memory. */
Grid *grid_install(qv_world *w);

/* What lies within `reach` squares of `centre`, diagonals included, in reading order. */
Nearby grid_near(Grid *grid, Position centre, int reach);

#endif
