/* A random game that keeps all its data in the world, its dice and its handles too. So what it does
 * next depends on the world alone. Entities go by serial numbers, as their ids may differ. */
#ifndef QV_TESTS_UNDO_RANDOM_GAME_H
#define QV_TESTS_UNDO_RANDOM_GAME_H

#include "support/world.h"

typedef struct game {
    qv_world *world;
    bool is_all_data;                  /* it makes nothing that an undo would not bring back */
    bool ignores_rows;                 /* nothing depends on the order of visits */
    int muted;                         /* callbacks are not written down */
    uint64_t rules, mirrors, releases; /* hashes of the callbacks so far */
    long rule_count, live_users;

    /* It is called in some rules, and may be NULL. */
    void (*interrupt)(struct game *g);
    uint64_t own_seed; /* for that */

    /* What a hook and a mirror keep in step. */
    int64_t hooked_sum, mirrored_sum;
    long mirrored_links;
    qv_changes moved;
    qv_grid grid;
    qv_tick tick;

    /* Signals that last all game. */
    qv_signal bar, summary, total;
    qv_list ranking, strong, bag;

    qv_crowd *guards, *moles; /* the first steps itself */
    qv_machine *single;
    int machine_depth; /* of their callbacks */
    uint64_t routines; /* a sum of all that they have done, even while muted */
} game;

void open_game(game *g, uint64_t seed);
void close_game(game *g);

/* A few random calls. It is a qv_trial_fn. */
void play(qv_world *w, void *g);

/* Changes the dice, so that what follows differs. */
void shake_dice(game *g, uint64_t seed);

void pass_time(game *g, double seconds);

/* A hash of all that an undo restores, and with `timers` of the timers too. It checks the hook's
 * and the mirror's sums. */
uint64_t hash_game(game *g, bool timers);

#endif
