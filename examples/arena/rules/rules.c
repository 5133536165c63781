#include "rules/parts.h"

enum { TICK_RATE = 10 };

bool rules_install(qv_world *w, uint64_t seed) {
    Grid *grid = grid_install(w);
    qv_tick tick = qv_tick_start(w, .rate = TICK_RATE);
    if (!grid || !tick.id || qv_set(w, QV_WORLD, Dice, {seed}) != QV_OK) return false;

    /* A saved game may name these before any rule has used them. */
    qv_register(w, Door, Score, Ready, Loot, Monster, Mood, Rage, Thorns);

    checks_install(w);
    players_install(w);
    returning_install(w);
    match_install(w);
    movement_install(w, grid);
    buffs_install(w);
    loot_install(w, grid);
    combat_install(w, grid, tick);
    return monsters_install(w, grid, tick);
}

const char *name_of(qv_world *w, qv_entity entity) {
    const qv_name *name = qv_get(w, entity, qv_name);
    return name ? name->text : "someone";
}

/* A linear congruential generator, with Knuth's MMIX constants. */
int roll(qv_world *w, int least, int most) {
    Dice *dice = qv_edit(w, QV_WORLD, Dice);
    dice->state = dice->state * 6364136223846793005U + 1442695040888963407U;
    return least + (int)(dice->state >> 33) % (most - least + 1);
}
