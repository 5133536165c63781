#include "nodes.h"

qv_signal new_int(qv_world *w, int value) { return qv_signal_create(w, qv_value_of(int, value)); }

int get_int(qv_world *w, qv_signal s) { return qv_signal_get(w, s, int); }

void set_int(qv_world *w, qv_signal s, int value) { assert_ok(qv_signal_set(w, s, int, value)); }

TRACKED(add_up) {
    sum *s = user;
    s->runs++;
    int total = s->add;
    if (s->a.id) total += get_int(w, s->a);
    if (s->b.id) total += get_int(w, s->b);
    qv_set_result(w, int, total);
}

qv_signal new_sum(qv_world *w, sum *s) {
    return qv_computed_create(w, int, .run = add_up, .user = s);
}

void show_int(qv_world *w, void *user) { note("%d", get_int(w, *(qv_signal *)user)); }
