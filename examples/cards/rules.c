/* Each rule is one observer, and none knows of the others: armour amends damage, a counterspell
 * stops a card, deaths resolve together, and a death effect reads buffed stats.
 *
 * Rules run in previews too, so they print nothing and keep all their data in the world. */
#include "duel.h"

/* A buff is an entity with this link to its minion. */
typedef struct {
    int attack;
} Buffs;

QV_COMPONENT(Stats);
QV_COMPONENT(Armour);
QV_COMPONENT(Attack, QV_FIELDS(attack));
QV_RELATION(Buffs, .despawn_source = true);
QV_RELATION_TAG(Opposes, .exclusive = true);
QV_TAG(Explosive);
QV_TAG(Counterspell);
QV_EVENT(Card, QV_FIELDS(name, cost, damage, blessing, counters));
QV_COMPONENT(Player, QV_FIELDS(mana, QV_LIST(hand, Card)));
QV_EVENT(Damage);
QV_EVENT_TAG(Strike);
QV_EVENT_TAG(Reap);

enum { BEFORE_IT_LANDS = 1 }; /* a priority: the rules that land things have 0 */

/* Attack is derived, so it follows the minion and its buffs by itself. */
static void add_up_attack(qv_world *w, qv_entity minion, void *user) {
    int attack = qv_get(w, minion, Stats)->attack;
    for (qv_links l = qv_sources(w, minion, Buffs); qv_next_link(&l);)
        attack += qv_linked(w, l.source, minion, Buffs)->attack;
    qv_set_result(w, Attack, {attack});
}

static qv_entity first_standing(qv_world *w, qv_entity player) {
    qv_entity minion = qv_first_child(w, player);
    while (minion && qv_get(w, minion, Stats)->health <= 0) minion = qv_next_sibling(w, minion);
    return minion;
}

static void damage_enemies(qv_world *w, qv_entity player, int amount) {
    qv_entity opponent = qv_target(w, player, Opposes);
    for (qv_entity minion = qv_first_child(w, opponent); minion;
         minion = qv_next_sibling(w, minion))
        if (!qv_dying(w, minion)) qv_emit(w, minion, Damage, {amount});
}

static void resolve_card(qv_world *w, const qv_notice *n, void *user) {
    const Card *card = qv_payload(n, Card);
    qv_entity minion = first_standing(w, n->entity);
    if (card->damage) damage_enemies(w, n->entity, card->damage);
    if (card->blessing && minion) qv_link(w, qv_spawn(w), minion, Buffs, {card->blessing});
    if (card->counters) qv_set(w, n->entity, Counterspell);
}

static void counter_card(qv_world *w, const qv_notice *n, void *user) {
    qv_entity opponent = qv_target(w, n->entity, Opposes);
    if (!qv_has(w, opponent, Counterspell)) return;
    qv_remove(w, opponent, Counterspell);
    qv_stop(n);
}

static void refuse_debt(qv_world *w, const qv_notice *n, void *user) {
    if (qv_after(n, Player)->mana < 0) qv_veto(w, "not enough mana");
}

static void strike(qv_world *w, const qv_notice *n, void *user) {
    qv_entity attacker = first_standing(w, n->entity);
    qv_entity defender = first_standing(w, qv_target(w, n->entity, Opposes));
    if (attacker && defender) qv_emit(w, defender, Damage, {qv_get(w, attacker, Attack)->attack});
    qv_edit(w, n->entity, Player)->mana++;
}

static void block_damage(qv_world *w, const qv_notice *n, void *user) {
    Damage *damage = qv_amend(n, Damage);
    damage->amount -= qv_get(w, n->entity, Armour)->blocks;
    if (damage->amount < 0) damage->amount = 0;
}

static void take_damage(qv_world *w, const qv_notice *n, void *user) {
    qv_edit(w, n->entity, Stats)->health -= qv_payload(n, Damage)->amount;
}

/* A settled event waits until all the damage has landed, and however many are sent, one arrives. */
static void call_the_reaper(qv_world *w, const qv_notice *n, void *user) {
    if (qv_after(n, Stats)->health <= 0) qv_send(w, qv_value_of(Reap), .settled = true);
}

static void despawn_the_dead(qv_world *w, const qv_rows *rows, void *user) {
    const Stats *stats = qv_column(rows, Stats);
    for (size_t i = 0; i < rows->count; i++)
        if (stats[i].health <= 0) qv_despawn(w, qv_row_entity(rows, i));
}

static void reap(qv_world *w, const qv_notice *n, void *user) {
    qv_query(w, .terms = {qv_reads(Stats)}, .run = despawn_the_dead);
}

/* A dying entity still has its links, so its buffs count. */
static void explode(qv_world *w, const qv_notice *n, void *user) {
    damage_enemies(w, qv_parent_of(w, n->entity), qv_get(w, n->entity, Attack)->attack);
}

void add_rules(qv_world *w) {
    qv_derive(w, Attack, .with = QV_TYPES(Stats), .run = add_up_attack);
    qv_observe(w, .on = {qv_on_change(Player)}, .run = refuse_debt);
    qv_observe(w, .on = {qv_on_event(Card)}, .run = resolve_card);
    qv_observe(w, .on = {qv_on_event(Card)}, .run = counter_card, .priority = BEFORE_IT_LANDS);
    qv_observe(w, .on = {qv_on_event(Strike)}, .run = strike);
    qv_observe(w, .on = {qv_on_event(Damage)}, .run = take_damage);
    qv_observe(w, .on = {qv_on_event(Damage)}, .run = block_damage, .with = QV_TYPES(Armour),
               .priority = BEFORE_IT_LANDS);
    qv_observe(w, .on = {qv_on_change(Stats)}, .run = call_the_reaper);
    qv_observe(w, .on = {qv_on_event(Reap)}, .run = reap);
    qv_observe(w, .on = {qv_on_dying()}, .run = explode, .with = QV_TYPES(Explosive));
}

/* The event has its own copy of the card. */
void make_move(qv_world *w, void *user) {
    const move *m = user;
    Player *player = qv_edit(w, m->player, Player);
    if (m->card < player->hand.count) {
        player->mana -= player->hand.items[m->card].cost;
        qv_emit(w, m->player, Card, player->hand.items[m->card]);
        qv_items_remove(w, &player->hand, m->card, Card);
    }
    qv_emit(w, m->player, Strike);
}
