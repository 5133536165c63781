/* An opponent that knows no rule of the game. It previews each of its moves, and in that preview
 * each reply. */
#include <limits.h>

#include "duel.h"

enum { MOVES_AHEAD = 2, VICTORY = 100 };

typedef struct {
    move move; /* first, as make_move reads it */
    int moves_left;
    int score; /* for the player who moved */
} line;

static int strength(qv_world *w, qv_entity player) {
    int total = qv_first_child(w, player) ? 0 : -VICTORY;
    for (qv_entity minion = qv_first_child(w, player); minion; minion = qv_next_sibling(w, minion))
        total += qv_get(w, minion, Attack)->attack + qv_get(w, minion, Stats)->health;
    return total;
}

static line best_line(qv_world *w, qv_entity player, int moves_left);

static void score_line(qv_world *w, void *user) {
    line *l = user;
    qv_entity other = qv_target(w, l->move.player, Opposes);
    l->score = l->moves_left ? -best_line(w, other, l->moves_left).score
                             : strength(w, l->move.player) - strength(w, other);
}

/* A move that the rules veto is no candidate. */
static line best_line(qv_world *w, qv_entity player, int moves_left) {
    line best = {.score = INT_MIN};
    uint32_t cards = qv_get(w, player, Player)->hand.count;
    for (uint32_t card = 0; card <= cards; card++) {
        line l = {{player, card}, .moves_left = moves_left - 1};
        qv_status status = qv_preview(w, .run = make_move, .look = score_line, .user = &l);
        if (status == QV_OK && l.score > best.score) best = l;
    }
    return best;
}

move choose_move(qv_world *w, qv_entity player) { return best_line(w, player, MOVES_AHEAD).move; }
