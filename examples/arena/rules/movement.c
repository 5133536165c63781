/* Fighters move a square at a time. Walls, and anything with health, are in the way. */
#include "rules/parts.h"

Position step_toward(Position from, Direction direction) {
    from.x += (direction == EAST) - (direction == WEST);
    from.y += (direction == SOUTH) - (direction == NORTH);
    return from;
}

bool is_free(qv_world *w, Grid *grid, Position at) {
    if (at.x < 0 || at.x >= FLOOR_WIDTH || at.y < 0 || at.y >= FLOOR_HEIGHT) return false;
    Nearby there = grid_near(grid, at, 0);
    for (size_t i = 0; i < there.count; i++) {
        if (qv_has(w, there.entities[i], Health)) return false;
    }
    return true;
}

static void move(qv_world *w, const qv_notice *n, void *grid) {
    qv_entity fighter = fighter_of(w, n->entity);
    Position to = step_toward(*qv_get(w, fighter, Position), qv_payload(n, Move)->direction);
    if (is_free(w, grid, to)) {
        qv_set(w, fighter, Position, to);
    } else {
        refuse(w, n, "the way is blocked");
    }
}

void movement_install(qv_world *w, Grid *grid) {
    qv_observe(w, .on = {qv_on_event(Move)}, .run = move, .user = grid);
}
