/* Units with a purse, which take hits and die, and helpers to run trials on them. */
#ifndef QV_TESTS_UNDO_FIXTURE_H
#define QV_TESTS_UNDO_FIXTURE_H

#include "support/world.h"

typedef struct {
    int n;
} Hp, Gold, Hit;
typedef struct {
    float x, y;
} Place;
QV_EXTERN(Hp);
QV_EXTERN(Gold);
QV_EXTERN(Hit);
QV_EXTERN(Place);
QV_EXTERN_TAG(Wields);

/* A world on the manual clock, in which a Hit takes from Hp and a unit dies at 0. */
qv_world *open_arena(void);
qv_world *open_arena_with(qv_world_desc desc);
qv_entity spawn_unit(qv_world *w, const char *name, int hp);
void let_pass(qv_world *w, double seconds);

#define hp_of(w, e) (qv_get(w, e, Hp)->n)

/* Defines a trial's function, for which `e` is the entity that `.user` points at. */
#define MOVE(name)                                                                                 \
    static void name##_on(qv_world *w, qv_entity e);                                               \
    static void name(qv_world *w, void *user) { name##_on(w, user ? *(qv_entity *)user : 0); }     \
    static void name##_on(qv_world *w, qv_entity e)

/* Each is such a function. */
void hit_for_3(qv_world *w, void *e);
void kill_it(qv_world *w, void *e);
void refuse(qv_world *w, void *unused);

#endif
