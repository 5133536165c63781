/* Turns what a player types into the game's input events. */
#ifndef ARENA_COMMANDS_H
#define ARENA_COMMANDS_H

#include "rules/rules.h"

/* Sends the player a Refused event if the line is no command. It may overwrite `line`. */
void run_command(qv_world *w, qv_entity player, char *line, size_t length);

#endif
