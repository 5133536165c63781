#include "nodes.h"

static qv_signal x, y, z;
static qv_effect first, second;

static qv_world *open_with_signals(void) {
    qv_world *w = open_world();
    x = new_int(w, 0);
    y = new_int(w, 0);
    z = new_int(w, 0);
    return w;
}

TRACKED(show_y_or_z) { note("%d", get_int(w, get_int(w, x) ? z : y)); }

TEST(a_branch_no_longer_taken_no_longer_triggers) {
    qv_world *w = open_with_signals();
    qv_effect_create(w, .run = show_y_or_z);
    set_int(w, z, 5);
    set_int(w, y, 1);
    set_int(w, x, 1);
    set_int(w, y, 2);
    set_int(w, z, 6);
    assert_log("0 1 5 6");
    close_world(w);
}

TRACKED(inner) {
    note("inner%d", get_int(w, y));
    qv_effect_cleanup(w, say_released, "inner");
}

TRACKED(outer) {
    note("outer%d", get_int(w, x));
    qv_effect_create(w, .run = inner);
    qv_effect_cleanup(w, say_released, "outer");
    note("done");
}

TEST(an_inner_effect_reruns_alone_and_ends_with_its_owners_run) {
    qv_world *w = open_with_signals();
    qv_effect effect = qv_effect_create(w, .run = outer);
    assert_log("outer0 inner0 done");
    set_int(w, y, 1);
    assert_log("released:inner inner1");
    qv_batch_begin(w);
    set_int(w, y, 2);
    set_int(w, x, 1);
    assert_ok(qv_batch_end(w));
    assert_log("released:inner released:outer outer1 inner2 done");
    assert_ok(qv_effect_dispose(w, effect));
    set_int(w, y, 3);
    assert_log("released:inner released:outer");
    assert_status(qv_effect_dispose(w, effect), QV_STALE);
    close_world(w);
}

TEST(effects_run_in_order_of_creation_whatever_woke_them) {
    qv_world *w = open_world();
    static qv_signal signals[8];
    for (int i = 0; i < 8; i++) {
        signals[i] = new_int(w, -1);
        qv_effect_create(w, .run = show_int, .user = &signals[i]);
    }
    take_log();
    qv_batch_begin(w);
    for (const char *c = "37051624"; *c; c++) set_int(w, signals[*c - '0'], *c - '0');
    assert_ok(qv_batch_end(w));
    assert_log("0 1 2 3 4 5 6 7");
    close_world(w);
}

TRACKED(dispose_when_set) {
    if (get_int(w, x)) assert_ok(qv_effect_dispose(w, *(qv_effect *)user));
    qv_effect_cleanup(w, say_released, "cleanup");
    note("ran");
}

TRACKED(say_freed) { note("freed"); }

TEST(an_effect_that_disposes_itself_finishes_its_run_first) {
    qv_world *w = open_with_signals();
    first = qv_effect_create(w, .run = dispose_when_set, .user = &first, .release = say_freed);
    set_int(w, x, 1);
    set_int(w, x, 2);
    assert_log("ran released:cleanup ran released:cleanup freed");
    assert_false(qv_effect_alive(w, first));
    close_world(w);
}

TEST(an_effect_disposed_while_it_waits_does_not_run) {
    qv_world *w = open_with_signals();
    first = qv_effect_create(w, .run = dispose_when_set, .user = &second);
    second = qv_effect_create(w, .run = show_int, .user = &x);
    set_int(w, x, 1);
    assert_log("ran 0 released:cleanup ran");
    close_world(w);
}

TRACKED(own_two) {
    qv_effect_create(w, .run = dispose_when_set, .user = &first);
    qv_effect_create(w, .run = show_int, .user = &x);
}

TEST(an_effect_that_disposes_its_owner_ends_its_siblings) {
    qv_world *w = open_with_signals();
    first = qv_effect_create(w, .run = own_two);
    set_int(w, x, 1);
    set_int(w, x, 2);
    assert_log("ran 0 released:cleanup ran released:cleanup");
    close_world(w);
}

TRACKED(bump_y) { qv_signal_set(w, y, int, get_int(w, y) + 1); }

TRACKED(show_y_and_bump_it_after) {
    note("y%d", get_int(w, x) * 0 + get_int(w, y));
    qv_effect_cleanup(w, bump_y, NULL);
}

TEST(a_cleanup_that_writes_wakes_no_dead_effect) {
    qv_world *w = open_with_signals();
    first = qv_effect_create(w, .run = show_y_and_bump_it_after);
    qv_effect_create(w, .run = show_int, .user = &y);
    set_int(w, x, 1);
    assert_ok(qv_effect_dispose(w, first));
    assert_log("y0 0 y1 1 2");
    close_world(w);
}

TRACKED(clamp) {
    note("%d", get_int(w, x));
    if (get_int(w, x) > 10) set_int(w, x, 10);
}

TEST(an_effect_that_clamps_its_own_signal_settles) {
    qv_world *w = open_with_signals();
    qv_effect_create(w, .run = clamp);
    set_int(w, x, 50);
    assert_log("0 50 10");
    close_world(w);
}

TRACKED(increment) {
    int value = get_int(w, *(qv_signal *)user);
    note("%s", value > 0 ? "" : "calm");
    if (value > 0) set_int(w, x, value + 1);
}

TEST(an_effect_that_increments_its_own_signal_is_stopped_named_and_still_works) {
    qv_world *w = open_with_signals();
    sum s = {.a = x};
    qv_signal through = new_sum(w, &s);
    qv_effect_create(w, .run = increment, .user = &through);
    assert_status(qv_signal_set(w, x, int, 1), QV_LOOP);
    assert_error("100 runs of effect increment in one tree, and the rest are skipped: "
                 "increment() -> increment(); increment at");
    assert_int_equal(get_int(w, x), 101);
    take_log();
    set_int(w, x, 0);
    assert_log("calm");
    close_world(w);
}

TRACKED(make_another) { qv_effect_create(w, .run = make_another); }

TEST(effects_nested_without_end_are_stopped) {
    qv_world *w = open_world();
    qv_effect_create(w, .run = make_another);
    assert_status(qv_last_status(w), QV_FULL);
    assert_error("make_another at");
    close_world(w);
}

TRACKED(do_nothing) {}

TEST(a_long_line_of_owners_ends_without_recursion) {
    qv_world *w = open_world();
    second = first = qv_effect_create(w, .run = do_nothing);
    for (int i = 0; i < 100000; i++)
        second = qv_effect_create(w, .run = do_nothing, .owner = qv_owned_by_effect(second));
    assert_ok(qv_effect_dispose(w, first));
    assert_false(qv_effect_alive(w, second));
    close_world(w);
}

TRACKED(count_run) {
    get_int(w, *(qv_signal *)user);
    ++*(int *)qv_world_user(w);
}

TEST(each_root_write_has_the_whole_callback_limit) {
    int runs = 0;
    qv_world *w = qv_world_create(&(qv_world_desc){.callback_limit = 32, .user = &runs});
    qv_signal head = new_int(w, 0);
    qv_effect_create(w, .run = count_run, .user = &head);
    qv_signal wide = new_int(w, 0);
    for (int i = 0; i < 32; i++) qv_effect_create(w, .run = count_run, .user = &wide);
    runs = 0;
    set_int(w, head, 1);
    assert_ok(qv_signal_set(w, wide, int, 1));
    assert_int_equal(runs, 33);
    qv_world_destroy(w);
}

TEST(effects_skipped_at_the_callback_limit_run_at_the_next_change) {
    qv_world *w = open_world_with((qv_world_desc){.callback_limit = 5});
    qv_signal head = new_int(w, 0);
    sum sums[3] = {{.a = head}, {.a = head}, {.a = new_int(w, 0), .b = head}};
    qv_signal tails[3];
    for (int i = 0; i < 3; i++) {
        tails[i] = new_sum(w, &sums[i]);
        qv_effect_create(w, .run = show_int, .user = &tails[i]);
    }
    assert_status(qv_signal_set(w, head, int, 1), QV_CALLBACK_LIMIT);
    assert_error("callbacks");
    set_int(w, sums[2].a, 10);
    assert_log("0 0 0 1 1 11");
    close_world(w);
}

TRACKED(read_untracked) {
    note("%d", qv_signal_peek(w, x, int));
    bool was = qv_set_tracking(w, false);
    get_int(w, y);
    qv_set_tracking(w, was);
    get_int(w, z);
}

TEST(untracked_reads_are_no_dependency) {
    qv_world *w = open_with_signals();
    qv_effect_create(w, .run = read_untracked);
    set_int(w, x, 1);
    set_int(w, y, 1);
    assert_log("0");
    set_int(w, z, 1);
    assert_log("1");
    assert_false(qv_set_tracking(w, true));
    close_world(w);
}

TRACKED(show_x_at_the_end) { qv_effect_cleanup(w, show_int, &x); }

TRACKED(destroy_the_world) {
    if (get_int(w, x)) qv_world_destroy(w);
}

TEST(destroying_the_world_from_an_effect_runs_cleanups_and_no_effect) {
    qv_world *w = open_with_signals();
    qv_effect_create(w, .run = show_x_at_the_end, .release = say_freed);
    qv_effect_create(w, .run = destroy_the_world);
    qv_effect_create(w, .run = show_int, .user = &x);
    assert_status(qv_signal_set(w, x, int, 3), QV_CLOSED);
    assert_log("0 3 freed");
    assert_int_equal(memory.live, 0);
}
