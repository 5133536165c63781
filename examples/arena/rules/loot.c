/* The dead drop coins, which go to the first living fighter to stand beside them. */
#include "rules/parts.h"

static void drop_loot(qv_world *w, const qv_notice *n, void *user) {
    qv_entity loot = qv_spawn_with(w, qv_value_of(Loot, {roll(w, 3, 9)}));
    place(w, loot, *qv_get(w, n->entity, Position));
}

static void try_to_collect(qv_world *w, qv_entity collector, qv_entity thing) {
    const Fighter *fighter = qv_get(w, collector, Fighter);
    const Loot *loot = qv_get(w, thing, Loot);
    if (!fighter || !loot || qv_dying(w, collector) || qv_dying(w, thing)) return;
    qv_edit(w, fighter->player, Score)->points += loot->coins;
    qv_despawn(w, thing);
}

/* Either may be the one that has just come. */
static void collect(qv_world *w, const qv_notice *n, void *grid) {
    Nearby around = grid_near(grid, *qv_after(n, Position), 1);
    for (size_t i = 0; i < around.count; i++) {
        try_to_collect(w, n->entity, around.entities[i]);
        try_to_collect(w, around.entities[i], n->entity);
    }
}

void loot_install(qv_world *w, Grid *grid) {
    qv_observe(w, .on = {qv_on_event(Died)}, .without = QV_TYPES(Barrel), .run = drop_loot);
    qv_observe(w, .on = {qv_on_add(Position), qv_on_change(Position)}, .run = collect,
               .user = grid);
}
