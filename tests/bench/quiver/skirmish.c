#include "skirmish.h"

#include "units.h"

typedef struct {
    qv_entity attacker;
    int32_t power;
} Attack;

typedef struct {
    qv_entity attacker;
    int32_t amount;
    uint32_t dose;
} Damage;

typedef struct {
    uint32_t points;
} Reward;

static QV_EVENT(Attack);
static QV_EVENT(Damage);
static QV_EVENT(Reward);
static QV_COMPONENT(Poison);

static void show_attack(qv_world *w, const qv_notice *n, void *user) {
    bench_tally((uint32_t)qv_payload(n, Attack)->power);
}

static void strike(qv_world *w, const qv_notice *n, void *user) {
    const Attack *attack = qv_payload(n, Attack);
    int32_t amount = attack->power + qv_get(w, attack->attacker, Stats)->strength;
    qv_emit(w, n->entity, Damage, {attack->attacker, amount, dose_of(attack->power)});
}

static void absorb(qv_world *w, const qv_notice *n, void *user) {
    qv_amend(n, Damage)->amount -= qv_get(w, n->entity, Armour)->rating;
}

static void toggle_poison(qv_world *w, const qv_notice *n, void *user) {
    uint32_t dose = qv_payload(n, Damage)->dose;
    if (!dose) return;
    if (qv_has(w, n->entity, Poison))
        qv_remove(w, n->entity, Poison);
    else
        qv_set(w, n->entity, Poison, {dose});
}

static void reward_attacker(qv_world *w, const qv_notice *n, void *user) {
    qv_emit(w, qv_payload(n, Damage)->attacker, Reward, {REWARD_POINTS});
}

static void hurt(qv_world *w, const qv_notice *n, void *user) {
    qv_edit(w, n->entity, Health)->hp -= qv_payload(n, Damage)->amount;
}

static void gain(qv_world *w, const qv_notice *n, void *user) {
    qv_edit(w, n->entity, Experience)->points += qv_payload(n, Reward)->points;
}

static void die_at_zero(qv_world *w, const qv_notice *n, void *user) {
    int32_t hp = qv_after(n, Health)->hp;
    bench_tally((uint32_t)hp);
    if (hp <= 0) qv_despawn(w, n->entity);
}

static void show_experience(qv_world *w, const qv_notice *n, void *user) {
    bench_tally(qv_after(n, Experience)->points);
}

static void show_poisoned(qv_world *w, const qv_notice *n, void *user) {
    bench_tally(qv_after(n, Poison)->dose);
}

static void show_cured(qv_world *w, const qv_notice *n, void *user) {
    bench_tally(qv_before(n, Poison)->dose + 1);
}

static void observe_combat(qv_world *w) {
    qv_observe(w, .on = {qv_on_event(Attack)}, .run = show_attack);
    qv_observe(w, .on = {qv_on_event(Attack)}, .run = strike);
    qv_observe(w, .on = {qv_on_event(Damage)}, .run = absorb, .priority = 1);
    qv_observe(w, .on = {qv_on_event(Damage)}, .run = toggle_poison);
    qv_observe(w, .on = {qv_on_event(Damage)}, .run = reward_attacker);
    qv_observe(w, .on = {qv_on_event(Damage)}, .run = hurt);
    qv_observe(w, .on = {qv_on_event(Reward)}, .run = gain);
    qv_observe(w, .on = {qv_on_change(Health)}, .run = die_at_zero);
    qv_observe(w, .on = {qv_on_change(Experience)}, .run = show_experience);
    qv_observe(w, .on = {qv_on_add(Poison)}, .run = show_poisoned);
    qv_observe(w, .on = {qv_on_remove(Poison)}, .run = show_cured);
}

typedef struct {
    qv_entity *units;
    Turn turn;
    qv_entity survivor; /* the target, or the unit that has replaced it */
} Fight;

static inline void attack(qv_world *w, void *user) {
    const Fight *f = user;
    qv_emit(w, f->units[f->turn.target], Attack, {f->units[f->turn.attacker], f->turn.power});
}

static inline void replace_if_dead(qv_world *w, void *user) {
    Fight *f = user;
    f->survivor = f->units[f->turn.target];
    if (!qv_alive(w, f->survivor)) f->survivor = spawn_unit(w, f->turn.target, FULL_HP);
}

static inline void fight(uint32_t size, uint32_t rounds, bool previews) {
    qv_world *w = qv_world_create(NULL);
    Fight f = {.units = spawn_units(w, size)};
    observe_combat(w);
    uint32_t seed = 0;
    bench_start();
    for (uint32_t i = 0; i < size * rounds; i++) {
        f.turn = next_turn(&seed, size);
        if (previews) {
            qv_preview(w, .run = attack, .look = replace_if_dead, .user = &f);
        } else {
            attack(w, &f);
            replace_if_dead(w, &f);
            f.units[f.turn.target] = f.survivor;
        }
    }
    bench_stop((uint64_t)size * rounds);
    finish_game(w, f.units, size);
}

JOB(skirmish, "skirmish") { fight(size, rounds, false); }
JOB(preview, "preview") { fight(size, rounds, true); }
