/* The rules alone, on the manual clock. */
#include "rules/rules.h"

#include <stdio.h>
#include <string.h>

#include "support/test.h"

typedef struct {
    qv_world *w;
    qv_entity room, ann, bob;
    char report[512];
} Match;

static void keep_report(qv_world *w, qv_status status, const char *message, void *match) {
    note("%s", qv_status_name(status));
    snprintf(((Match *)match)->report, sizeof((Match *)match)->report, "%s", message);
}

static void log_refusal(qv_world *w, const qv_notice *n, void *user) {
    note("[%s]", qv_payload(n, Refused)->reason);
}

static void wait_for(Match *m, double seconds) {
    qv_clock_advance(m->w, QV_SECONDS(seconds));
    assert_int_equal(qv_loop_step(m->w, NULL), QV_OK);
}

static qv_entity enter(Match *m, const char *name) {
    qv_entity player = rules_admit(m->w);
    qv_emit(m->w, player, Join, {"pit", name});
    return player;
}

static void gather(Match *m, uint64_t seed) {
    m->w = qv_world_create(&(qv_world_desc){.on_error = keep_report, .user = m});
    qv_loop_open(m->w, .manual_clock = true);
    assert_true(rules_install(m->w, seed));
    qv_observe(m->w, .on = {qv_on_event(Refused)}, .run = log_refusal);
    m->ann = enter(m, "ann");
    m->bob = enter(m, "bob");
    m->room = qv_parent_of(m->w, m->ann);
    qv_emit(m->w, m->ann, GetReady);
    qv_emit(m->w, m->bob, GetReady);
}

static qv_entity fighter(Match *m, qv_entity player) {
    return qv_get(m->w, player, Player)->fighter;
}

static Phase phase(Match *m) { return *qv_get(m->w, m->room, Phase); }

/* Starts a match with ann just west of bob, on row `y`. */
static void face_off(Match *m, uint64_t seed, int y) {
    gather(m, seed);
    wait_for(m, 3);
    assert_int_equal(phase(m), PLAYING);
    qv_set(m->w, fighter(m, m->ann), Position, {m->room, 3, y});
    qv_set(m->w, fighter(m, m->bob), Position, {m->room, 4, y});
}

static void log_link(qv_world *w, const qv_notice *n, void *user) { note("%s", n->type->name); }

TEST(one_hit_cascades_through_shield_health_death_loot_and_score) {
    Match m;
    face_off(&m, 1, 0);
    qv_set(m.w, fighter(&m, m.bob), Shield, {1});
    qv_set(m.w, fighter(&m, m.bob), Health, {.hp = 1});
    qv_observer o =
        qv_observe(m.w, .on = {qv_on_change(Shield), qv_on_change(Health), qv_on_event(Died)},
                   .run = log_link, .priority = WITNESS_PRIORITY);
    qv_observer_add(m.w, o, qv_on_add(Loot));
    qv_observer_add(m.w, o, qv_on_change(Score));
    qv_observer_add(m.w, o, qv_on_event(MatchOver));
    qv_emit(m.w, m.ann, Attack, {EAST});
    assert_log("Shield Health Died Loot Score Score MatchOver");
    assert_in_range(qv_get(m.w, m.ann, Score)->points, 13, 19);
    assert_int_equal(qv_count(m.w, Position), 0);
    qv_world_destroy(m.w);
}

static void log_winner(qv_world *w, const qv_notice *n, void *user) {
    note("%s", qv_payload(n, MatchOver)->winner ? "won" : "draw");
}

TEST(barrels_set_each_other_off_and_a_double_death_is_a_draw) {
    Match m;
    face_off(&m, 1, 1);
    qv_set(m.w, fighter(&m, m.ann), Position, {m.room, 4, 3});
    qv_observe(m.w, .on = {qv_on_event(MatchOver)}, .run = log_winner);
    qv_emit(m.w, m.ann, Attack, {NORTH});
    assert_log("draw");
    assert_int_equal(phase(&m), RESULTS);
    qv_world_destroy(m.w);
}

TEST(two_thorns_are_stopped_by_the_guard_and_named) {
    Match m;
    face_off(&m, 1, 0);
    qv_emit(m.w, m.ann, Use, {THORNS});
    qv_emit(m.w, m.bob, Use, {THORNS});
    assert_int_equal(qv_emit(m.w, m.ann, Attack, {EAST}), QV_LOOP);
    assert_log("QV_LOOP");
    assert_non_null(strstr(m.report, "reflect(Hit, ann)"));
    assert_non_null(strstr(m.report, "reflect(Hit, bob)"));
    assert_non_null(strstr(m.report, "combat.c:"));
    assert_int_equal(qv_emit(m.w, m.ann, Move, {WEST}), QV_OK);
    assert_int_equal(qv_get(m.w, fighter(&m, m.ann), Position)->x, 2);
    qv_world_destroy(m.w);
}

TEST(a_second_dose_of_a_buff_lasts_its_full_time) {
    Match m;
    face_off(&m, 1, 0);
    qv_emit(m.w, m.ann, Use, {RAGE});
    wait_for(&m, 3);
    qv_emit(m.w, m.ann, Use, {RAGE});
    wait_for(&m, 4.5);
    assert_true(qv_has(m.w, fighter(&m, m.ann), Rage));
    wait_for(&m, 0.5);
    assert_false(qv_has(m.w, fighter(&m, m.ann), Rage));
    qv_emit(m.w, m.ann, Use, {RAGE});
    assert_log("[you have no buffs left]");
    qv_world_destroy(m.w);
}

TEST(shields_recharge) {
    Match m;
    face_off(&m, 1, 0);
    qv_set(m.w, fighter(&m, m.ann), Shield, {0});
    for (int i = 0; i < 8; i++) wait_for(&m, 0.5);
    assert_int_equal(qv_get(m.w, fighter(&m, m.ann), Shield)->strength, 2);
    assert_int_equal(qv_get(m.w, fighter(&m, m.bob), Shield)->strength, 5);
    qv_world_destroy(m.w);
}

static void log_rat(qv_world *w, const qv_notice *n, void *user) {
    const Position *at = qv_get(w, n->entity, Position);
    if (qv_dying(w, n->entity)) return;
    note("%s@%d,%d", *qv_after(n, Mood) == BITING ? "bite" : "chase", at->x, at->y);
}

static void pass_seconds(Match *m, int seconds) {
    for (int i = 0; i < 2 * seconds; i++) wait_for(m, 0.5);
}

TEST(a_rat_that_is_hit_bites_and_gives_chase_until_it_is_killed) {
    Match m;
    face_off(&m, 1, 0);
    qv_crowd *rats = qv_find_crowd(m.w, "rats");
    qv_entity ann = fighter(&m, m.ann);
    qv_observe(m.w, .on = {qv_on_enter(Mood)}, .run = log_rat);
    qv_set(m.w, ann, Position, {m.room, 1, 2});
    qv_remove(m.w, ann, Shield);
    qv_emit(m.w, m.ann, Attack, {WEST});
    pass_seconds(&m, 2);
    assert_log("chase@0,2 bite@0,2 bite@0,2");
    assert_int_equal(qv_get(m.w, ann, Health)->hp, 16);

    qv_emit(m.w, m.ann, Move, {EAST});
    pass_seconds(&m, 2);
    assert_log("chase@1,2 bite@1,2");
    qv_emit(m.w, m.ann, Attack, {WEST});
    assert_int_equal(qv_crowd_count(rats, NULL), 1);
    assert_int_equal(qv_crowd_count(rats, "asleep"), 1);
    assert_in_range(qv_get(m.w, m.ann, Score)->points, 3, 9);
    qv_world_destroy(m.w);
}

TEST(a_rat_can_be_killed_in_its_sleep) {
    Match m;
    face_off(&m, 1, 0);
    qv_set(m.w, fighter(&m, m.ann), Position, {m.room, 1, 2});
    qv_emit(m.w, m.ann, Use, {RAGE});
    assert_int_equal(qv_emit(m.w, m.ann, Attack, {WEST}), QV_OK);
    assert_int_equal(qv_count(m.w, Monster), 1);
    assert_log("");
    qv_world_destroy(m.w);
}

TEST(rats_wake_to_end_a_match_that_drags_on_and_go_with_it) {
    Match m;
    face_off(&m, 1, 0);
    qv_crowd *rats = qv_find_crowd(m.w, "rats");
    pass_seconds(&m, 44);
    assert_int_equal(qv_crowd_count(rats, "asleep"), 2);
    pass_seconds(&m, 1);
    assert_int_equal(qv_crowd_count(rats, "chasing"), 2);
    for (int i = 0; i < 30 && phase(&m) == PLAYING; i++) pass_seconds(&m, 1);
    assert_int_equal(phase(&m), RESULTS);
    assert_int_equal(qv_crowd_count(rats, NULL), 0);
    assert_log("");
    qv_world_destroy(m.w);
}

TEST(the_grid_follows_moves) {
    Match m;
    face_off(&m, 1, 0);
    qv_emit(m.w, m.ann, Move, {EAST});
    qv_emit(m.w, m.ann, Move, {NORTH});
    assert_log("[the way is blocked] [the way is blocked]");
    qv_emit(m.w, m.bob, Move, {EAST});
    qv_emit(m.w, m.ann, Attack, {EAST});
    qv_emit(m.w, m.ann, Move, {EAST});
    assert_log("[there is nothing there to hit]");
    assert_int_equal(qv_get(m.w, fighter(&m, m.ann), Position)->x, 4);
    qv_world_destroy(m.w);
}

TEST(a_countdown_that_is_called_off_takes_its_timer_with_it) {
    Match m;
    gather(&m, 1);
    assert_int_equal(phase(&m), COUNTDOWN);
    qv_emit(m.w, m.bob, Leave);
    wait_for(&m, 10);
    assert_int_equal(phase(&m), LOBBY);
    qv_world_destroy(m.w);
}

TEST(nothing_is_left_when_everyone_has_gone) {
    Match m;
    face_off(&m, 1, 0);
    qv_emit(m.w, m.ann, Use, {THORNS});
    qv_emit(m.w, m.ann, Leave);
    qv_emit(m.w, m.bob, Leave);
    assert_int_equal(qv_count(m.w, qv_name), 0);
    assert_int_equal(qv_count(m.w, Position), 0);
    assert_log("");
    qv_world_destroy(m.w);
}

TEST(the_rules_check_what_a_front_end_may_not_have) {
    Match m;
    face_off(&m, 1, 0);
    qv_emit(m.w, m.ann, Move, {(Direction)9});
    qv_emit(m.w, m.ann, Use, {(Buff)-1});
    assert_log("[that is no direction] [that is no buff]");
    qv_emit(m.w, rules_admit(m.w), Join, {NULL, NULL});
    assert_log("[a name is 1 to 16 letters, digits or underscores]");
    qv_emit(m.w, enter(&m, "cy"), GetReady);
    enter(&m, "dee");
    enter(&m, "eve");
    assert_log("[wait for this match to end] [that room is full]");
    qv_world_destroy(m.w);
}

static int outcome_of(uint64_t seed) {
    Match m;
    face_off(&m, seed, 0);
    int outcome = 0;
    for (int i = 0; i < 3; i++) {
        qv_emit(m.w, m.ann, Attack, {EAST});
        outcome = outcome * 32 + qv_get(m.w, fighter(&m, m.bob), Health)->hp;
    }
    qv_world_destroy(m.w);
    return outcome;
}

TEST(the_seed_decides_the_dice) {
    assert_int_equal(outcome_of(1), outcome_of(1));
    assert_int_not_equal(outcome_of(1), outcome_of(2));
}
