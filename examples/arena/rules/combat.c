/* One hit runs through thorns, shield and health to death, and on to loot and score in loot.c.
 * Each link is an observer that knows nothing of the others. */
#include "rules/parts.h"

enum { FULL_HEALTH = 20, FULL_SHIELD = 5, BLAST_DAMAGE = 10, TICKS_PER_RECHARGE = 20 };

void arm(qv_world *w, qv_entity fighter) {
    qv_set(w, fighter, Health, {.hp = FULL_HEALTH});
    qv_set(w, fighter, Shield, {FULL_SHIELD});
}

static void hit_all(qv_world *w, const Nearby *targets, Hit hit) {
    qv_send(w, qv_value_of(Hit, hit), .targets = targets->entities, .target_count = targets->count);
}

static void attack(qv_world *w, const qv_notice *n, void *grid) {
    qv_entity fighter = fighter_of(w, n->entity);
    Position at = step_toward(*qv_get(w, fighter, Position), qv_payload(n, Attack)->direction);
    Nearby there = grid_near(grid, at, 0);
    if (there.count == 0) {
        refuse(w, n, "there is nothing there to hit");
        return;
    }
    int damage = roll(w, 4, 7) * (qv_has(w, fighter, Rage) ? 2 : 1);
    hit_all(w, &there, (Hit){.attacker = fighter, .damage = damage});
}

/* Two fighters in thorns would pass a hit back and forth for ever, and nothing here prevents it.
 * Quiver's guard mutes this observer on one of them and reports the cycle, so the hit lands. */
static void reflect(qv_world *w, const qv_notice *n, void *user) {
    const Hit *hit = qv_payload(n, Hit);
    qv_emit(w, hit->attacker, Hit, {n->entity, hit->damage, hit->bounces + 1});
    qv_stop(n);
}

static void absorb(qv_world *w, const qv_notice *n, void *user) {
    Hit *hit = qv_amend(n, Hit);
    Shield *shield = qv_edit(w, n->entity, Shield);
    int absorbed = hit->damage < shield->strength ? hit->damage : shield->strength;
    shield->strength -= absorbed;
    hit->damage -= absorbed;
    if (hit->damage == 0) qv_stop(n);
}

static void wound(qv_world *w, const qv_notice *n, void *user) {
    const Hit *hit = qv_payload(n, Hit);
    int hp = qv_get(w, n->entity, Health)->hp;
    if (hp > 0) qv_set(w, n->entity, Health, {hp - hit->damage, hit->attacker});
}

static void die_at_zero(qv_world *w, const qv_notice *n, void *user) {
    const Health *health = qv_after(n, Health);
    if (health->hp > 0 || qv_dying(w, n->entity)) return;
    qv_emit(w, n->entity, Died, {health->last_hit_by});
    qv_despawn(w, n->entity);
}

/* Whoever set off the first barrel is behind the whole chain. */
static void explode(qv_world *w, const qv_notice *n, void *grid) {
    Nearby caught = grid_near(grid, *qv_get(w, n->entity, Position), 1);
    hit_all(w, &caught, (Hit){.attacker = qv_payload(n, Died)->killer, .damage = BLAST_DAMAGE});
}

static void recharge_rows(qv_world *w, const qv_rows *rows, void *user) {
    Shield *shields = qv_edit_column(rows, Shield);
    for (size_t i = 0; i < rows->count; i++)
        shields[i].strength += shields[i].strength < FULL_SHIELD;
}

static void recharge_shields(qv_world *w, const qv_frame *frame, void *user) {
    qv_query(w, .terms = {qv_edits(Shield)}, .run = recharge_rows);
}

void combat_install(qv_world *w, Grid *grid, qv_tick tick) {
    qv_observe(w, .on = {qv_on_event(Attack)}, .run = attack, .user = grid);
    qv_observe(w, .on = {qv_on_event(Hit)}, .with = QV_TYPES(Thorns), .run = reflect);
    qv_observe(w, .on = {qv_on_event(Hit)}, .with = QV_TYPES(Shield), .run = absorb);
    qv_observe(w, .on = {qv_on_event(Hit)}, .with = QV_TYPES(Health), .run = wound);
    qv_observe(w, .on = {qv_on_change(Health)}, .run = die_at_zero);
    qv_observe(w, .on = {qv_on_event(Died)}, .with = QV_TYPES(Barrel), .run = explode,
               .user = grid);
    qv_system_add(w, .tick = tick, .every = TICKS_PER_RECHARGE, .run = recharge_shields);
}
