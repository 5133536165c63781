/* The rats of every room are one crowd. A rat sleeps until it is hit or the match drags on, and
 * then steps or bites once a second. Every transition waits for a time or an event, so between its
 * moves a rat costs nothing. */
#include <limits.h>
#include <stdlib.h>

#include "rules/parts.h"

enum { RAT_HP = 8, BITE_DAMAGE = 2, NAP_SECONDS = 45, SECONDS_PER_MOVE = 1 };

typedef struct {
    qv_entity fighter; /* QV_NONE if none is left */
    Position at;
    int distance;
} Prey;

static int distance(Position a, Position b) { return abs(a.x - b.x) + abs(a.y - b.y); }

static Prey nearest_prey(qv_world *w, Position from) {
    Prey nearest = {.distance = INT_MAX};
    qv_entity players[SEATS];
    size_t count = players_in(w, from.room, players);
    for (size_t i = 0; i < count; i++) {
        qv_entity fighter = fighter_of(w, players[i]);
        if (!fighter) continue;
        Position at = *qv_get(w, fighter, Position);
        if (distance(from, at) < nearest.distance)
            nearest = (Prey){fighter, at, distance(from, at)};
    }
    return nearest;
}

static Position position_of(qv_machine *rat) {
    return *qv_get(qv_machine_world(rat), qv_machine_entity(rat), Position);
}

static bool has_prey_in_reach(qv_machine *rat, void *data, void *user) {
    return nearest_prey(qv_machine_world(rat), position_of(rat)).distance == 1;
}

static void step_closer(qv_machine *rat, void *data, void *grid) {
    qv_world *w = qv_machine_world(rat);
    Position from = position_of(rat);
    Prey prey = nearest_prey(w, from);
    for (int direction = NORTH; prey.fighter && direction <= WEST; direction++) {
        Position to = step_toward(from, (Direction)direction);
        if (distance(to, prey.at) > prey.distance || !is_free(w, grid, to)) continue;
        qv_set(w, qv_machine_entity(rat), Position, to);
        return;
    }
}

static void bite(qv_machine *rat, void *data, void *user) {
    qv_world *w = qv_machine_world(rat);
    qv_emit(w, nearest_prey(w, position_of(rat)).fighter, Hit,
            {.attacker = qv_machine_entity(rat), .damage = BITE_DAMAGE});
}

/* The states are in the order of Mood, which the crowd keeps on each rat's entity. */
static qv_chart *chart_rats(Grid *grid) {
    return qv_chart_create(.name = "rats",
                           QV_STATES({.name = "asleep"},
                                     {.name = "chasing", .enter = step_closer, .user = grid},
                                     {.name = "biting", .enter = bite}),
                           QV_TRANSITIONS({"asleep", "chasing", .event = qv_type_of(Hit)},
                                          {"asleep", "chasing", .seconds = NAP_SECONDS},
                                          {"chasing", "biting", .seconds = SECONDS_PER_MOVE,
                                           .guard = has_prey_in_reach},
                                          {"chasing", "chasing", .seconds = SECONDS_PER_MOVE},
                                          {"biting", "biting", .seconds = SECONDS_PER_MOVE,
                                           .guard = has_prey_in_reach},
                                          {"biting", "chasing", .seconds = SECONDS_PER_MOVE}));
}

/* A member leaves the crowd with its entity, which goes with the match. */
static void let_in_rats(qv_world *w, const qv_notice *n, void *rats) {
    for (int x = 0; x < FLOOR_WIDTH; x += FLOOR_WIDTH - 1) {
        qv_entity rat = qv_spawn_with(w, qv_value_of(qv_name, {"a rat"}), qv_value_of(Monster),
                                      qv_value_of(Health, {.hp = RAT_HP}));
        place(w, rat, (Position){n->entity, x, FLOOR_HEIGHT / 2});
        qv_crowd_attach(rats, rat, NULL);
    }
}

static void step_rats(qv_world *w, const qv_frame *frame, void *rats) {
    qv_crowd_step(rats, frame->dt);
}

bool monsters_install(qv_world *w, Grid *grid, qv_tick tick) {
    qv_chart *chart = chart_rats(grid);
    qv_crowd *rats = chart ? qv_crowd_create(chart, .world = w, .state = qv_type_of(Mood)) : NULL;
    qv_chart_release(chart);
    if (!rats) return false;
    qv_observe(w, .on = {qv_on_enter(Phase, QV_IS(Phase, PLAYING))}, .run = let_in_rats,
               .user = rats);
    qv_system_add(w, .tick = tick, .run = step_rats, .user = rats);
    return true;
}
