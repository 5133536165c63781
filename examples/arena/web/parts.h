/* What the web front end adds to the arena's vocabulary. */
#ifndef ARENA_WEB_PARTS_H
#define ARENA_WEB_PARTS_H

#include "rules/rules.h"

/* The rules' names are plain words, so what people call themselves is kept beside them. */
typedef struct {
    const char *nickname;
    int colour; /* different for each in a room, and SEATS outside one */
} Look;
QV_EXTERN(Look);

QV_EXTERN_TAG(Bot);

/* Input, besides that of the rules. */

typedef struct {
    const char *room, *nickname;
} Enter;
QV_EXTERN(Enter);

QV_EXTERN_TAG(AddBot);
QV_EXTERN_TAG(RemoveBot);

void seats_install(qv_world *w);
void pace_install(qv_world *w);
void rivals_install(qv_world *w);

#endif
