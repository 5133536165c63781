/* Small computeds and effects that the tests put together. */
#ifndef QV_TESTS_SIGNAL_NODES_H
#define QV_TESTS_SIGNAL_NODES_H

#include "support/world.h"

#define TRACKED(name) static void name(qv_world *w, void *user)

/* A computed of a + b + add. Either source may be left out. */
typedef struct sum {
    qv_signal a, b;
    int add;
    int runs;
} sum;

qv_signal new_int(qv_world *w, int value);
qv_signal new_sum(qv_world *w, sum *s);

int get_int(qv_world *w, qv_signal s);
void set_int(qv_world *w, qv_signal s, int value);

/* Notes the value of the int signal that `user` points at. */
void show_int(qv_world *w, void *user);

#endif
