/* Types and observers that the tests of the store and the executor share. */
#ifndef QV_TESTS_GAME_H
#define QV_TESTS_GAME_H

#include "support/world.h"

/* Each is one int, so that one observer can show any of them. */
typedef struct {
    int n;
} Health;
typedef struct {
    int n;
} Shield;
typedef struct {
    int n;
} Mana;
typedef struct {
    int n;
} Hit;
typedef struct {
    int n;
} Click;

QV_EXTERN(Health);
QV_EXTERN(Shield);
QV_EXTERN(Mana);
QV_EXTERN(Hit);
QV_EXTERN(Click); /* bubbles */
QV_EXTERN_TAG(Burning);
QV_EXTERN_TAG(Wet);
QV_EXTERN_TAG(Ping);

/* Owns its number, and counts its copies. */
typedef struct {
    int *n;
} Box;
QV_EXTERN(Box);
extern int live_boxes;

/* Notes what it hears, such as "bar:change(50>150)", with `user` as the prefix if there is one. */
void show(qv_world *w, const qv_notice *n, void *user);

/* Notes the kind and the entity's name, such as "dying:orc". */
void show_who(qv_world *w, const qv_notice *n, void *user);

/* Adds one to the long that `user` points at. */
void count(qv_world *w, const qv_notice *n, void *user);

void despawn_it(qv_world *w, const qv_notice *n, void *user);

#define observe_writes(w, T, ...)                                                                  \
    qv_observe(w, .on = {qv_on_add(T), qv_on_change(T), qv_on_remove(T)}, __VA_ARGS__)

#endif
