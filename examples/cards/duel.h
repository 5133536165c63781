/* A card duel. Each turn a player casts one card, and then their first minion strikes the other's.
 * Minions are children of their player, and a player with none has lost. */
#ifndef CARDS_DUEL_H
#define CARDS_DUEL_H

#include <quiver/quiver.h>

typedef struct {
    int attack, health;
} Stats;

typedef struct {
    int blocks;
} Armour;

typedef struct {
    int attack;
} Attack;

/* As an event, it is sent to its caster. */
typedef struct {
    const char *name;
    int cost;
    int damage;   /* to every enemy */
    int blessing; /* attack, for the caster's first minion */
    bool counters;
} Card;

typedef struct {
    int mana;
    QV_LIST_OF(Card) hand;
} Player;

typedef struct {
    int amount;
} Damage;

QV_EXTERN(Stats);
QV_EXTERN(Armour);
QV_EXTERN(Attack);
QV_EXTERN(Card);
QV_EXTERN(Player);
QV_EXTERN(Damage);
QV_EXTERN_TAG(Strike);
QV_EXTERN_TAG(Explosive);
QV_EXTERN_TAG(Counterspell);
QV_EXTERN_TAG(Opposes);

/* A card past the end of the hand is a pass. */
typedef struct {
    qv_entity player;
    uint32_t card;
} move;

/* rules.c */

void add_rules(qv_world *w);

/* A trial's function, whose `user` is a move. */
void make_move(qv_world *w, void *user);

/* opponent.c */

move choose_move(qv_world *w, qv_entity player);

#endif
