/* You are Red. With --play the moves are read from the keyboard, and otherwise a short game plays
 * itself. */
#include <stdio.h>
#include <string.h>

#include "duel.h"

/* Mirrors hear only what is kept, so previews pass in silence. */
static void narrate(qv_world *w, const qv_notice *n, void *user) {
    const char *name = qv_name_of(w, n->entity);
    if (n->restored) return;
    if (n->type == qv_type_of(Card)) printf("%s casts %s\n", name, qv_payload(n, Card)->name);
    if (n->type == qv_type_of(Counterspell)) printf("  %s counters it\n", name);
    if (n->type == qv_type_of(Damage))
        printf("  %s takes %d\n", name, qv_payload(n, Damage)->amount);
    if (n->type == qv_type_of(Strike)) printf("%s strikes\n", name);
    if (n->kind == QV_DYING) printf("  %s dies\n", name);
}

static void add_narrator(qv_world *w) {
    qv_observe(w, .on = {qv_on_event(Card), qv_on_event(Strike)}, .run = narrate, .mirror = true,
               .priority = 9);
    qv_observe(w, .on = {qv_on_event(Damage), qv_on_remove(Counterspell)}, .run = narrate,
               .mirror = true);
    qv_observe(w, .on = {qv_on_dying()}, .with = QV_TYPES(Stats), .run = narrate, .mirror = true,
               .priority = 9);
}

static void show_minions(qv_world *w, qv_entity player) {
    if (!qv_first_child(w, player)) printf(" nothing");
    for (qv_entity minion = qv_first_child(w, player); minion; minion = qv_next_sibling(w, minion))
        printf(" %s %d/%d", qv_name_of(w, minion), qv_get(w, minion, Attack)->attack,
               qv_get(w, minion, Stats)->health);
}

static void show_board(qv_world *w, qv_entity player) {
    show_minions(w, player);
    printf(" against");
    show_minions(w, qv_target(w, player, Opposes));
}

static void show_result(qv_world *w, void *user) {
    show_board(w, ((const move *)user)->player);
    if (qv_sent_at(w, 0).stopped) printf(" (countered)");
}

/* Each card is shown with what it would do. */
static void show_choices(qv_world *w, qv_entity player) {
    printf("\nWith %d mana:", qv_get(w, player, Player)->mana);
    show_board(w, player);
    uint32_t cards = qv_get(w, player, Player)->hand.count;
    for (uint32_t i = 0; i <= cards; i++) {
        printf("\n  %u %-9s->", i + 1,
               i < cards ? qv_get(w, player, Player)->hand.items[i].name : "pass");
        qv_outcome outcome;
        move m = {player, i};
        if (qv_preview(w, .run = make_move, .look = show_result, .user = &m, .outcome = &outcome))
            printf(" %s", outcome.reason);
    }
    printf("\nA number, u to undo, or q to quit: ");
    fflush(stdout);
}

static bool is_over(qv_world *w, qv_entity player) {
    return !qv_first_child(w, player) || !qv_first_child(w, qv_target(w, player, Opposes));
}

/* The reply merges with the move, so that one undo takes back both. */
static void play_round(qv_world *w, qv_undo_stack rounds, move m) {
    qv_outcome outcome;
    if (qv_undo_step(w, rounds, .run = make_move, .user = &m, .outcome = &outcome)) {
        printf("Refused: %s\n", outcome.reason);
    } else if (!is_over(w, m.player)) {
        move reply = choose_move(w, qv_target(w, m.player, Opposes));
        qv_undo_step(w, rounds, .run = make_move, .user = &reply, .merge = true);
    }
}

static qv_entity summon(qv_world *w, qv_entity player, const char *name, Stats stats) {
    return qv_spawn_with(w, qv_value_of(qv_name, {name}), qv_value_of(qv_parent, {player}),
                         qv_value_of(Stats, stats));
}

static qv_entity deal(qv_world *w) {
    const Card inferno = {"Inferno", 5, .damage = 5}, blizzard = {"Blizzard", 2, .damage = 2};
    const Card spark = {"Spark", 1, .damage = 1}, blessing = {"Blessing", 1, .blessing = 2};
    const Card counter = {"Counter", 1, .counters = true};
    qv_entity red = qv_spawn_with(w, qv_value_of(qv_name, {"Red"}));
    qv_entity blue = qv_spawn_with(w, qv_value_of(qv_name, {"Blue"}));
    qv_set(w, red, Player, {3, QV_ITEMS(Card, inferno, blizzard, spark, blessing)});
    qv_set(w, blue, Player, {1, QV_ITEMS(Card, counter, blessing, blizzard)});
    qv_link(w, red, blue, Opposes);
    qv_link(w, blue, red, Opposes);

    qv_set(w, summon(w, red, "Knight", (Stats){.attack = 2, .health = 7}), Armour, {.blocks = 1});
    summon(w, red, "Squire", (Stats){.attack = 1, .health = 4});
    qv_set(w, summon(w, blue, "Bomber", (Stats){.attack = 1, .health = 5}), Explosive);
    summon(w, blue, "Ogre", (Stats){.attack = 3, .health = 7});
    return red;
}

/* Gives the first letter of a line, or of the script; 'q' at the end of either. */
static int read_command(const char **script) {
    char line[64];
    if (!*script) return fgets(line, sizeof line, stdin) ? line[0] : 'q';
    int command = **script ? *(*script)++ : 'q';
    printf("%c\n", command);
    return command;
}

int main(int argc, char **argv) {
    const char *script = argc > 1 && strcmp(argv[1], "--play") == 0 ? NULL : "13u4322";
    qv_world *w = qv_world_create(NULL);
    if (!w) return 1;
    add_rules(w);
    add_narrator(w);
    qv_entity red = deal(w);
    qv_undo_stack rounds = qv_undo_stack_create(w);

    for (int command = 0; command != 'q' && !is_over(w, red);) {
        show_choices(w, red);
        command = read_command(&script);
        uint32_t card = (uint32_t)(command - '1');
        if (card <= qv_get(w, red, Player)->hand.count) play_round(w, rounds, (move){red, card});
        if (command == 'u') puts(qv_undo(w, rounds) ? "Nothing to take back" : "Taken back");
    }
    if (is_over(w, red)) puts(qv_first_child(w, red) ? "You win" : "You lose");
    qv_world_destroy(w);
}
