/* Who may see what, worked out from the store alone. Monsters and clients may stand at posts along
 * a line, clients may watch other rooms, and both may be in a band, whose members see each other's
 * plans. */
#ifndef QV_TESTS_SIMULATION_SIGHT_H
#define QV_TESTS_SIMULATION_SIGHT_H

#include "simulation/clients.h"

enum { SIGHT = 2, MARGIN = 1 };

typedef struct {
    int x, y;
} Post;
typedef struct {
    int when, where;
} Plan;

QV_EXTERN(Post);
QV_EXTERN(Plan);
QV_EXTERN_TAG(InBand);

bool watches_room_of(qv_world *w, const player *p, qv_entity e);
bool depends_on_distance(qv_world *w, qv_entity e);

/* For what is shared, for what is owner-only, and for a plan. */
bool is_in_sight(qv_world *w, const player *p, qv_entity e);
bool is_owned_by(qv_world *w, const player *p, qv_entity e);
bool knows_plan_of(qv_world *w, const player *p, qv_entity e);

#endif
