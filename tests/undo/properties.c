/* Seeded properties of trials and undo, over random games. SEED and SEEDS in the environment choose
 * others. */
#include <stdlib.h>

#include "executor/executor.h"
#include "undo/random_game.h"

enum { MOVES = 60, DEEPEST = 2 };

static uint64_t from_environment(const char *name, uint64_t otherwise) {
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

#define EACH_SEED(seed, count)                                                                     \
    for (uint64_t seed = from_environment("SEED", 1),                                              \
                  end_ = seed + from_environment("SEEDS", count);                                  \
         seed < end_; seed++)

#define assert_same(a, b, seed, move)                                                              \
    if ((a) != (b)) fail_msg("seed %d, move %d: " #a " and " #b " differ", (int)(seed), move)

static void play_at_root(game *g) {
    qv_batch_begin(g->world);
    play(g->world, g);
    qv_batch_end(g->world);
}

/* What is put in and dropped */

static uint32_t own_roll(game *g, uint32_t bound) { return random_below(&g->own_seed, bound); }

static void play_otherwise(qv_world *w, void *user) {
    game *g = user;
    shake_dice(g, own_roll(g, UINT32_MAX));
    play(w, g);
}

static void play_and_veto(qv_world *w, void *g) {
    play_otherwise(w, g);
    qv_veto(w, "no");
}

static void veto(qv_world *w, void *g) { qv_veto(w, "no"); }

static void look_deeper(qv_world *w, void *user) {
    game *g = user;
    for (uint32_t count = g->muted > DEEPEST ? 0 : own_roll(g, 3); count > 0; count--) {
        g->muted++;
        (own_roll(g, 2) ? qv_try_using : qv_preview_using)(
            w, &(qv_trial_desc){play_otherwise, look_deeper, .user = g});
        g->muted--;
    }
}

static void nest_blocks(qv_world *w, void *g) {
    qv_atomic(w, .run = play_otherwise, .user = g);
    qv_atomic(w, .run = play_and_veto, .user = g);
    qv_veto(w, "no");
}

static void cancel_a_block(game *g) {
    g->muted++;
    qv_status status =
        qv_atomic(g->world, .run = own_roll(g, 3) ? play_and_veto : nest_blocks, .user = g);
    assert_int_not_equal(status, QV_OK);
    g->muted--;
}

/* In a trial that is to be dropped, blocks may be kept too, and rules may veto. */
static void interrupt(game *g) {
    uint32_t choice = own_roll(g, 40);
    if (choice < 3 && g->muted < 5) cancel_a_block(g);
    if (choice == 3 && qv_in_trial(g->world)) qv_atomic(g->world, .run = play_otherwise, .user = g);
    if (choice == 4 && qv_in_trial(g->world) && !own_roll(g, 4)) qv_veto(g->world, "no");
}

static void drop_a_trial(game *g, bool only_previews) {
    uint32_t choice = only_previews ? 0 : own_roll(g, 4);
    g->muted++;
    if (choice == 0) qv_preview(g->world, .run = play_otherwise, .look = look_deeper, .user = g);
    if (choice == 1) assert_int_not_equal(qv_try(g->world, .run = play_and_veto, .user = g), QV_OK);
    if (choice == 2)
        assert_int_not_equal(qv_try(g->world, .run = play_otherwise, .look = veto, .user = g),
                             QV_OK);
    if (choice == 3) cancel_a_block(g);
    g->muted--;
}

typedef struct record {
    uint64_t rules, mirrors, releases, world, checksum;
} record;

static record record_of(game *g, bool timers) {
    record r = {g->rules, g->mirrors, g->releases, .world = hash_game(g, timers)};
    assert_ok(qv_checksum(g->world, NULL, &r.checksum));
    return r;
}

static void check_for_traces(uint64_t seed, bool only_previews) {
    record plain[MOVES];
    for (int with_trials = 0; with_trials < 2; with_trials++) {
        game g = {.own_seed = seed, .interrupt = with_trials && !only_previews ? interrupt : NULL};
        open_game(&g, seed);
        for (int move = 0; move < MOVES; move++) {
            if (with_trials) drop_a_trial(&g, only_previews);
            play_at_root(&g);
            if (move % 3 == 0) pass_time(&g, 0.25);
            record now = record_of(&g, true);
            if (!with_trials) plain[move] = now;
            assert_same(now.rules, plain[move].rules, seed, move);
            assert_same(now.mirrors, plain[move].mirrors, seed, move);
            assert_same(now.releases, plain[move].releases, seed, move);
            assert_same(now.world, plain[move].world, seed, move);
            if (only_previews) assert_same(now.checksum, plain[move].checksum, seed, move);
        }
        assert_true(g.rule_count > MOVES / 6);
        close_game(&g);
    }
}

TEST(a_dropped_trial_or_block_leaves_no_trace) {
    EACH_SEED(seed, 40) check_for_traces(seed, false);
}

TEST(a_preview_changes_no_id_and_no_checksum) { EACH_SEED(seed, 40) check_for_traces(seed, true); }

/* Ids and rows may differ, as the dead keep theirs until the trial is kept. */
TEST(a_kept_trial_does_what_the_same_calls_do_without_one) {
    EACH_SEED(seed, 40) {
        record plain[MOVES];
        for (int in_trials = 0; in_trials < 2; in_trials++) {
            game g = {.ignores_rows = true};
            open_game(&g, seed);
            for (int move = 0; move < MOVES; move++) {
                if (in_trials) assert_ok(qv_try(g.world, .run = play, .user = &g));
                if (!in_trials) play_at_root(&g);
                if (move % 3 == 0) pass_time(&g, 0.25);
                record now = record_of(&g, true);
                if (!in_trials) plain[move] = now;
                assert_same(now.rules, plain[move].rules, seed, move);
                assert_same(now.mirrors, plain[move].mirrors, seed, move);
                assert_same(now.world, plain[move].world, seed, move);
            }
            close_game(&g);
        }
    }
}

/* Undo */

static void move_through(game *g, qv_undo_stack stack, const uint64_t *worlds, int *at, int to,
                         uint64_t seed) {
    while (*at != to) {
        long rules = g->rule_count;
        qv_outcome outcome;
        assert_ok((*at > to ? qv_undo_using : qv_redo_using)(
            g->world, stack, &(qv_trial_desc){.outcome = &outcome}));
        *at += *at > to ? -1 : 1;
        assert_same(hash_game(g, false), worlds[*at], seed, *at);
        assert_same(g->rule_count, rules, seed, *at);
        assert_same(outcome.left_out, 0, seed, *at);
    }
}

TEST(undoing_every_step_gives_the_first_world_and_redoing_them_the_last) {
    EACH_SEED(seed, 40) {
        game g = {.is_all_data = true, .own_seed = seed};
        open_game(&g, seed);
        qv_undo_stack stack = qv_undo_stack_create(g.world);
        uint64_t worlds[MOVES + 1] = {hash_game(&g, false)};
        int at = 0;
        for (int move = 0; move < MOVES; move++) {
            bool merges = at > 0 && !qv_redo_count(g.world, stack) && !own_roll(&g, 4);
            assert_ok(
                qv_undo_step(g.world, stack, .run = play_otherwise, .user = &g, .merge = merges));
            at += !merges;
            worlds[at] = hash_game(&g, false);
            if (!own_roll(&g, 10)) move_through(&g, stack, worlds, &at, at - (at > 1) - 1, seed);
        }
        int last = at + (int)qv_redo_count(g.world, stack);
        for (int round = 0; round < 2; round++) {
            move_through(&g, stack, worlds, &at, 0, seed);
            assert_status(qv_undo(g.world, stack), QV_ABSENT);
            move_through(&g, stack, worlds, &at, last, seed);
        }
        close_game(&g);
    }
}

TEST(undos_among_other_changes_leave_the_world_whole) {
    EACH_SEED(seed, 40) {
        game g = {.own_seed = seed};
        open_game(&g, seed);
        qv_undo_stack stack = qv_undo_stack_create(g.world, .limit = 5);
        for (int move = 0; move < MOVES; move++) {
            uint32_t choice = own_roll(&g, 6);
            if (choice < 2)
                assert_ok(qv_undo_step(g.world, stack, .run = play_otherwise, .user = &g));
            if (choice == 2) pass_time(&g, 0.5);
            if (choice == 3 || choice == 4) qv_undo(g.world, stack);
            if (choice == 5) qv_redo(g.world, stack);
            assert_ok(qv_checksum(g.world, NULL, &(uint64_t){0}));
        }
        close_game(&g);
    }
}

/* Memory */

static void start_refusing(long nth) {
    memory.fail_at = memory.requests + nth;
    memory.keep_failing = true;
}

/* Gives whether any request was refused. */
static bool stop_refusing(void) {
    bool was_refused = memory.requests >= memory.fail_at;
    memory.fail_at = 0;
    memory.keep_failing = false;
    take_errors();
    return was_refused;
}

static void play_and_count(qv_world *w, void *user) {
    game *g = user;
    shake_dice(g, g->own_seed);
    play(w, g);
}

/* Each entry of the log has a chunk to itself, so each can be the one that fails. Nothing at all is
 * granted after the first refusal. */
static void fail_each_allocation_of(game *g, qv_undo_stack stack, int kind, uint64_t seed,
                                    int move) {
    qv_world *w = g->world;

    /* An undo that was kept may have lacked the memory to announce a derived value. */
    qv_preview(w, .run = veto);
    record before = record_of(g, true);
    qv_trial_desc desc = {.run = kind < 4 ? play_and_count : NULL, .user = g};
    g->own_seed = seed * MOVES + (uint64_t)move;
    for (long nth = 1;; nth++) {
        start_refusing(nth);
        qv_status status = kind == 0   ? qv_preview_using(w, &desc)
                           : kind == 1 ? qv_atomic(w, .run = play_and_veto, .user = g)
                           : kind == 2 ? qv_try(w, .run = play_and_count, .look = veto, .user = g)
                           : kind == 3 ? qv_undo_step_using(w, stack, &desc)
                                       : qv_undo_using(w, stack, &desc);
        bool was_refused = stop_refusing();
        qv_batch_begin(w);
        qv_batch_end(w);
        if (kind >= 3 && (qv_undo_count(w, stack) == 1) == (kind == 3)) return;
        assert_true(status != QV_OK || kind == 0);
        assert_same(hash_game(g, true), before.world, seed, move);
        if (!was_refused) return;
    }
}

TEST(a_trial_or_an_undo_that_lacks_memory_changes_nothing) {
    EACH_SEED(seed, 3) {
        game g = {.muted = 1};
        open_game(&g, seed);
        qv__store(g.world)->log.chunk_size = 1;
        qv_undo_stack stack = qv_undo_stack_create(g.world);
        for (int move = 0; move < MOVES / 2; move++) {
            for (int kind = 0; kind < 3; kind++)
                fail_each_allocation_of(&g, stack, kind, seed, move);
            play_at_root(&g);
            pass_time(&g, 0.25);
        }
        close_game(&g);

        game data = {.muted = 1, .is_all_data = true};
        open_game(&data, seed);
        qv__store(data.world)->log.chunk_size = 1;
        stack = qv_undo_stack_create(data.world);
        for (int move = 0; move < MOVES / 2; move++) {
            for (int kind = 3; kind < 5; kind++)
                fail_each_allocation_of(&data, stack, kind, seed, move);
            play_at_root(&data);
        }
        close_game(&data);
    }
}
