/* The game in words. It only watches, so a match goes the same way without it. */
#ifndef ARENA_NARRATOR_H
#define ARENA_NARRATOR_H

#include "rules/rules.h"

/* Sent to a player: one line for them to read, with no line ending. */
typedef struct {
    const char *text;
} Line;
QV_EXTERN(Line);

void narrator_install(qv_world *w);

/* Sends a player the floor of their room, and how each fighter stands. */
void describe_room(qv_world *w, qv_entity player);

__attribute__((format(printf, 3, 4))) void tell(qv_world *w, qv_entity player, const char *format,
                                                ...);

#endif
