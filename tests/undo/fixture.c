#include "undo/fixture.h"

QV_COMPONENT(Hp, QV_FIELDS(n));
QV_COMPONENT(Gold, QV_FIELDS(n));
QV_COMPONENT(Place, QV_FIELDS(x, y));
QV_EVENT(Hit, QV_FIELDS(n));
QV_RELATION_TAG(Wields, .exclusive = true);

OBSERVER(take_hit) { qv_edit(w, n->entity, Hp)->n -= qv_payload(n, Hit)->n; }

OBSERVER(die_at_zero) {
    if (qv_after(n, Hp)->n <= 0) qv_despawn(w, n->entity);
}

qv_world *open_arena(void) { return open_arena_with((qv_world_desc){0}); }

qv_world *open_arena_with(qv_world_desc desc) {
    qv_world *w = open_world_with(desc);
    assert_ok(qv_loop_open(w, .manual_clock = true));
    assert_ok(qv_register(w, Hp, Gold, Place, Hit, Wields));
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = take_hit);
    qv_observe(w, .on = {qv_on_change(Hp)}, .run = die_at_zero);
    return w;
}

qv_entity spawn_unit(qv_world *w, const char *name, int hp) {
    return qv_spawn_with(w, qv_value_of(qv_name, {name}), qv_value_of(Hp, {hp}),
                         qv_value_of(Gold, {100}), qv_value_of(Place, {0, 0}));
}

void let_pass(qv_world *w, double seconds) {
    qv_clock_advance(w, seconds);
    qv_loop_step(w, NULL);
}

void hit_for_3(qv_world *w, void *e) { qv_emit(w, *(qv_entity *)e, Hit, {3}); }
void kill_it(qv_world *w, void *e) { qv_emit(w, *(qv_entity *)e, Hit, {1000}); }
void refuse(qv_world *w, void *unused) { qv_veto(w, "refused"); }
