/* Transitions, jumps and child states. */
#include "fixture.h"

#define SAYS(state_name, text) .name = state_name, .update = say_user, .user = text

GUARD(ask) {
    note("%s?", (const char *)user);
    return false;
}

MACHINE_TEST(an_update_jumps_then_follows_then_runs_then_follows) {
    begin(CHART(QV_STATES({SAYS("A", "a")}, {SAYS("B", "b")}),
                QV_TRANSITIONS({.to = "A", .guard = ask, .user = "any"},
                               {.to = "B", .guard = ask, .user = "into-the-active"},
                               {.from = "B", .to = "A", .guard = ask, .user = "1"},
                               {.from = "A", .to = "B", .guard = ask, .user = "inactive"},
                               {.from = "B", .to = "B", .guard = ask, .user = "2"})));
    qv_machine_jump(it(), "B");
    assert_log("");
    update(1);
    assert_log("-A +B A>B 1? 2? any? b 1? 2? any?");
}

MACHINE_TEST(a_cycle_moves_eight_times_before_the_run_and_eight_after_with_one_report) {
    bool cycles = false;
    begin(qv_chart_create(.on_error = note_error, .enter = note_enter,
                          QV_STATES({SAYS("A", "a")}, {SAYS("B", "b")}),
                          QV_TRANSITIONS({.from = "A", .to = "B", .guard = is_set, .user = &cycles},
                                         {.from = "B", .to = "A"})));
    cycles = true;
    assert_status(update(1), QV_LOOP);
    assert_log("+B +A +B +A +B +A +B +A !QV_LOOP a +B +A +B +A +B +A +B +A");
    assert_said("\"A\" -> \"B\"");
    update(1);
    assert_log("+B +A +B +A +B +A +B +A a +B +A +B +A +B +A +B +A");
    assert_int_equal(qv_machine_capped(it()), 4);
}

STATE_FN(jump_to) { qv_machine_jump(m, user); }

MACHINE_TEST(a_jump_happens_at_the_next_update) {
    begin(CHART(QV_STATES({.name = "A", .update = jump_to, .user = "b"},
                          {.name = "B", .enter = jump_to, .user = "C"}, {.name = "C"})));
    update(1);
    assert_log("");
    update(1);
    assert_log("-A +B A>B");
    update(1);
    assert_log("-B +C B>C");
}

MACHINE_TEST(a_transition_that_comes_first_cancels_a_jump) {
    begin(CHART(QV_STATES({.name = "A"}, {.name = "B"}, {.name = "C"}),
                QV_TRANSITIONS({.from = "A", .to = "C", .event = qv_type_of(Pong)})));
    qv_machine_jump(it(), "B");
    qv_machine_send(it(), Pong);
    update(1);
    assert_log("-A +C A>C");
}

MACHINE_TEST(a_jump_to_an_unknown_name_is_reported_and_leaves_the_pending_one) {
    begin(CHART(QV_STATES({.name = "A"}, {.name = "B"})));
    qv_machine_jump(it(), "B");
    assert_status(qv_machine_jump(it(), "Z"), QV_MISUSE);
    update(1);
    assert_log("!QV_MISUSE -A +B A>B");
}

MACHINE_TEST(a_transition_needs_its_event_its_delay_and_its_guard) {
    static bool open;
    open = true;
    begin(CHART(QV_STATES({.name = "A"}, {.name = "B"}), QV_TRANSITIONS({.from = "A",
                                                                         .to = "B",
                                                                         .event = qv_type_of(Pong),
                                                                         .seconds = 1,
                                                                         .guard = is_set,
                                                                         .user = &open})));
    qv_machine_send(it(), Pong);
    update(1);
    qv_machine_send(it(), Ping);
    open = false;
    qv_machine_send(it(), Pong);
    assert_log("");
    open = true;
    qv_machine_send(it(), Pong);
    assert_log("-A +B A>B");
}

MACHINE_TEST(thirty_frames_of_a_thirtieth_make_a_second) {
    begin(CHART(QV_STATES({.name = "A"}), QV_TRANSITIONS({.from = "A", .to = "A", .seconds = 1})));
    for (int i = 0; i < 29; i++) update(1.0 / 30);
    assert_log("");
    update(1.0 / 30);
    assert_log("-A +A A>A");
    assert_true(qv_machine_time(it()) < 30e-6);
}

static qv_chart *nested(qv_history history) {
    return CHART(QV_STATES({SAYS("P", "p"), .history = history}, {SAYS("C", "c"), .parent = "P"},
                           {SAYS("G", "g"), .parent = "C"}, {.name = "D", .parent = "P"},
                           {.name = "D1", .parent = "D"}, {.name = "D2", .parent = "D"},
                           {.name = "Out"}),
                 QV_TRANSITIONS({.from = "P", .to = "P", .event = qv_type_of(Ping)},
                                {.from = "P", .to = "Out", .event = qv_type_of(Pong)},
                                {.from = "G", .to = "G", .event = qv_type_of(Pong)},
                                {.from = "P", .to = "Out", .seconds = 10}));
}

MACHINE_TEST(a_child_that_goes_to_itself_leaves_its_parents_alone_and_is_tried_first) {
    start(nested(QV_HISTORY_NONE));
    update(1);
    assert_log("+P +C +G p c g");
    qv_machine_send(it(), Pong);
    assert_log("-G +G G>G");
    assert_true(qv_machine_in(it(), "P") && !qv_machine_in(it(), "D"));
}

MACHINE_TEST(a_parent_that_is_entered_again_exits_all_three_and_enters_the_defaults) {
    begin(nested(QV_HISTORY_NONE));
    qv_machine_change(it(), "D2");
    assert_log("-G -C +D +D2 G>D2");
    qv_machine_send(it(), Ping);
    assert_log("-D2 -D -P +P +C +G D2>G");
    qv_machine_change(it(), "P");
    assert_log("-G -C -P +P +C +G G>G");
}

static void leave_from_d2_and_return(qv_history history) {
    begin(nested(history));
    qv_machine_change(it(), "D2");
    qv_machine_send(it(), Pong);
    take_log();
    qv_machine_change(it(), "P");
}

MACHINE_TEST(shallow_history_remembers_the_child) {
    leave_from_d2_and_return(QV_HISTORY_SHALLOW);
    assert_log("-Out +P +D +D1 Out>D1");
}

MACHINE_TEST(deep_history_remembers_the_innermost_state) {
    leave_from_d2_and_return(QV_HISTORY_DEEP);
    assert_log("-Out +P +D +D2 Out>D2");
}

MACHINE_TEST(a_parents_delay_runs_on_while_its_children_change) {
    begin(nested(QV_HISTORY_NONE));
    update(4);
    qv_machine_change(it(), "D1");
    update(5);
    qv_machine_change(it(), "D2");
    take_log();
    update(0.5);
    assert_log("p");
    update(0.5);
    assert_log("-D2 -D -P +Out D2>Out");
}

static void jump_by_index(const qv_members *members, void *user) {
    note("%zu:%g:%s:%s", members->count, members->dt, (const char *)members->shared,
         qv_machine_current(qv_members_machine(members, 0)));
    assert_null(qv_members_machine(members, 1));
    qv_members_jump(members, 0, 1);
    qv_members_jump(members, 0, 2);
    qv_members_jump(members, 1, 0);
}

MACHINE_TEST(update_many_sees_the_shared_data_and_jumps_by_index) {
    begin(CHART(QV_STATES({.name = "A", .update_many = jump_by_index}, {.name = "B"})),
          .shared = "sky");
    update(0.5);
    update(0.5);
    assert_log("1:0.5:sky:A !QV_MISUSE !QV_MISUSE -A +B A>B");
}

static void say_begin(const char *name, void *user) { note("(%s", name); }
static void say_end(const char *name, void *user) { note("%s)", name); }

MACHINE_TEST(states_can_be_timed_and_profiled) {
    begin(nested(QV_HISTORY_NONE), .timed = true, .begin = say_begin, .end = say_end);
    update(1);
    assert_log("(P p P) (C c C) (G g G)");
    update(1);
    take_log();
    assert_int_equal(qv_machine_timing(it(), "g").calls, 2);
    assert_true(qv_machine_timing(it(), "g").seconds > 0);
    assert_int_equal(qv_machine_timing(it(), "Out").calls, 0);
}
