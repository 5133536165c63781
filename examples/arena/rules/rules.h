/* The game. It knows nothing of sockets or text: a front end sends it the input events of types.h,
 * and observes what follows. The same seed, input and clock give the same match. */
#ifndef ARENA_RULES_H
#define ARENA_RULES_H

#include "rules/types.h"

/* Observer priorities. Input is checked first; then a front end hears of a cause before the rules,
 * at 0, work out its effects. */
enum { CHECK_PRIORITY = 200, WITNESS_PRIORITY = 100 };

/* Returns false if there is no memory. */
bool rules_install(qv_world *w, uint64_t seed);

/* Sends Arrive, and gives the player that it made. Not from a callback. */
qv_entity rules_admit(qv_world *w);

/* Fills in a room's players in the order that they joined, and returns how many there are. */
size_t players_in(qv_world *w, qv_entity room, qv_entity players[SEATS]);

const char *name_of(qv_world *w, qv_entity entity);

#endif
