/* Undoing what a step did to timers, tweens and clocks. */
#include "undo/fixture.h"

MOVE(despawn_it) { qv_despawn(w, e); }

TEST(a_revived_entity_has_its_clocks_with_their_times_and_their_timers) {
    qv_world *w = open_arena();
    qv_undo_stack stack = qv_undo_stack_create(w);
    qv_entity orc = qv_spawn_with(w, qv_value_of(Gold, {1}));
    qv_clock outer = qv_clock_create(w, .name = "orc", .owner = qv_owned_by(orc));
    qv_clock inner = qv_clock_create(w, .follows = outer, .owner = qv_owned_by(orc));
    qv_clock_set_scale(w, inner, 0.5);
    qv_timer_start(w, .after = 2, .remove = qv_type_of(Gold), .target = orc, .clock = inner);
    let_pass(w, 2);
    qv_clock_set_paused(w, outer, true);

    assert_ok(qv_undo_step(w, stack, .run = despawn_it, .user = &orc));
    for (int i = 0; i < 2; i++) {
        assert_false(qv_clock_alive(w, outer) || qv_clock_alive(w, inner));
        let_pass(w, 10);
        assert_ok(qv_undo(w, stack));
        if (i == 0) assert_ok(qv_redo(w, stack));
    }
    let_pass(w, 10);
    assert_true(qv_clock_now(w, inner) == 1);
    qv_clock_set_paused(w, outer, false);
    let_pass(w, 1.5);
    assert_true(qv_has(w, orc, Gold));
    let_pass(w, 0.5);
    assert_false(qv_has(w, orc, Gold));
    close_world(w);
}

MOVE(doom) {
    qv_despawn_after(w, e, 2);
    qv_tween(w, e, Place, x, .to = 8, .seconds = 1);
}

TEST(what_a_step_started_ends_with_its_undo_and_goes_on_with_its_redo) {
    qv_world *w = open_arena();
    qv_undo_stack stack = qv_undo_stack_create(w);
    qv_entity orc = qv_spawn_with(w, qv_value_of(Place));
    assert_ok(qv_undo_step(w, stack, .run = doom, .user = &orc));
    let_pass(w, 0.5);
    assert_ok(qv_undo(w, stack));
    let_pass(w, 10);
    assert_true(qv_alive(w, orc) && qv_get(w, orc, Place)->x == 4);
    assert_ok(qv_redo(w, stack));
    let_pass(w, 1.25);
    assert_true(qv_alive(w, orc) && qv_get(w, orc, Place)->x == 8);
    let_pass(w, 0.25);
    assert_false(qv_alive(w, orc));
    close_world(w);
}

TEST(a_stack_of_some_types_takes_back_only_their_timers) {
    qv_world *w = open_arena();
    qv_undo_stack stack = qv_undo_stack_create(w, .types = QV_TYPES(Place));
    qv_entity orc = qv_spawn_with(w, qv_value_of(Place));
    assert_ok(qv_undo_step(w, stack, .run = doom, .user = &orc));
    assert_ok(qv_undo(w, stack));
    let_pass(w, 1.5);
    assert_true(qv_get(w, orc, Place)->x == 0);
    let_pass(w, 0.5);
    assert_false(qv_alive(w, orc));
    close_world(w);
}

static void replace_clock(qv_world *w, void *clock) {
    qv_clock_cancel(w, *(qv_clock *)clock);
    qv_clock_set_scale(w, qv_clock_create(w, .name = "game"), 3);
}

TEST(a_clocks_name_goes_back_to_the_clock_that_had_it) {
    qv_world *w = open_arena();
    qv_undo_stack stack = qv_undo_stack_create(w);
    qv_clock game = qv_clock_create(w, .name = "game");
    let_pass(w, 2);
    assert_ok(qv_undo_step(w, stack, .run = replace_clock, .user = &game));
    assert_ok(qv_undo(w, stack));
    let_pass(w, 1);
    assert_true(qv_clock_now(w, game) == 3);
    assert_ok(qv_redo(w, stack));
    let_pass(w, 2);
    assert_true(qv_clock_now(w, game) == 6);
    close_world(w);
}

enum { UNITS = 4, TIMERS = 8, STEPS = 10 };

typedef struct {
    uint64_t random;
    qv_entity units[UNITS];
    qv_clock clocks[UNITS];
    qv_timer timers[TIMERS];
} Play;

static unsigned roll(Play *p, unsigned sides) {
    p->random = p->random * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(p->random >> 33) % sides;
}

static qv_timer start_any(qv_world *w, Play *p, unsigned unit) {
    qv_entity e = p->units[unit], other = p->units[roll(p, UNITS)];
    qv_clock clock = roll(p, 2) ? p->clocks[unit] : QV_MAIN_CLOCK;
    qv_time after = 1 + roll(p, 9);
    qv_value hit = qv_value_of(Hit, {0});
    switch (roll(p, 5)) {
    case 0: return qv_timer_start(w, .every = after, .event = hit, .target = e, .clock = clock);
    case 1: return qv_timer_start(w, .after = after, .event = hit, .owner = qv_owned_by(other));
    case 2: return qv_timer_start(w, .after = after, .event = hit);
    case 3: return qv_remove_after(w, e, after, Gold);
    default: return qv_tween(w, e, Place, x, .to = after, .seconds = after, .clock = clock);
    }
}

static void meddle(qv_world *w, void *play) {
    Play *p = play;
    for (unsigned left = 1 + roll(p, 5); left > 0; left--) {
        unsigned unit = roll(p, UNITS);
        qv_timer *t = &p->timers[roll(p, TIMERS)];
        if (!qv_alive(w, p->units[unit])) continue;
        switch (roll(p, 12)) {
        case 0: qv_timer_cancel(w, *t); break;
        case 1: (roll(p, 2) ? qv_timer_pause : qv_timer_resume)(w, *t); break;
        case 2: qv_timer_restart(w, *t, 1 + roll(p, 9)); break;
        case 3: qv_timer_fire(w, *t); break;
        case 4: qv_clock_set_paused(w, p->clocks[unit], roll(p, 2)); break;
        case 5: qv_clock_set_scale(w, p->clocks[unit], 1 + roll(p, 3)); break;
        case 6:
            if (qv_timer_period(w, *t) > 0) qv_timer_set_period(w, *t, 1 + roll(p, 9));
            break;
        case 7:
            if (roll(p, 4) == 0) qv_despawn(w, p->units[unit]);
            break;
        case 8:
            p->clocks[unit] = qv_clock_create(w, .follows = p->clocks[unit],
                                              .owner = qv_owned_by(p->units[unit]));
            break;
        default: *t = start_any(w, p, unit);
        }
    }
}

static qv_status add_clock(const qv_fact *f, void *sum) {
    if (f->kind == QV_FACT_OTHER_CLOCK)
        *(uint64_t *)sum +=
            f->clock.id * (1000 * (1 + f->number) + 10 * (uint64_t)f->rate + f->paused);
    return QV_OK;
}

static uint64_t sum_of(qv_world *w) {
    uint64_t sum;
    assert_ok(qv_checksum(w, NULL, &sum));
    assert_ok(qv_describe(w, QV_WORLD, NULL, add_clock, &sum));
    return sum;
}

/* Each allocation fails in turn, which must change nothing. */
static void move_at_last(qv_world *w, qv_undo_stack stack, bool redoes) {
    uint64_t before = sum_of(w);
    for (long failing = 1;; failing++) {
        memory.fail_at = memory.requests + failing;
        qv_status status = redoes ? qv_redo(w, stack) : qv_undo(w, stack);
        memory.fail_at = 0;
        take_errors();
        if (status == QV_OK) return;
        assert_int_equal(status, QV_NO_MEMORY);
        assert_int_equal(sum_of(w), before);
    }
}

TEST(undoing_and_redoing_random_steps_gives_each_schedule_again) {
    for (uint64_t seed = 1; seed <= 150; seed++) {
        Play p = {.random = seed};
        qv_world *w = open_arena();
        qv_undo_stack stack = qv_undo_stack_create(w);
        for (int i = 0; i < UNITS; i++) {
            p.units[i] =
                qv_spawn_with(w, qv_value_of(Hp, {9}), qv_value_of(Gold), qv_value_of(Place));
            p.clocks[i] = qv_clock_create(w, .owner = qv_owned_by(p.units[i]));
        }
        for (unsigned i = 0; i < TIMERS; i++) p.timers[i] = start_any(w, &p, i % UNITS);
        let_pass(w, 0.5);

        uint64_t sums[STEPS + 1] = {sum_of(w)};
        for (int i = 0; i < STEPS; i++) {
            assert_ok(qv_undo_step(w, stack, .run = meddle, .user = &p, .merge = roll(&p, 3) == 0));
            sums[qv_undo_count(w, stack)] = sum_of(w);
        }
        for (int round = 0; round < 3; round++) {
            while ((round % 2 ? qv_redo_count : qv_undo_count)(w, stack)) {
                move_at_last(w, stack, round % 2);
                if (sum_of(w) != sums[qv_undo_count(w, stack)]) fail_msg("seed %d", (int)seed);
            }
        }
        close_world(w);
    }
}
