/* What random_charts.c leaves out: calls, times and jumps in regions, names, limits and faults. */
#include <stdio.h>

#include "fixture.h"

/* Two regions, each with two states, and a state outside them. */
#define REGIONS(...)                                                                               \
    QV_STATES({.name = "P", .parallel = true}, {.name = "A", .parent = "P"},                       \
              {.name = "B", .parent = "P"}, {.name = "a1", .parent = "A"},                         \
              {.name = "b1", .parent = "B"}, {.name = "out"}, __VA_ARGS__)
#define A2(...)                                                                                    \
    { .name = "a2", .parent = "A", __VA_ARGS__ }
#define B2(...)                                                                                    \
    { .name = "b2", .parent = "B", __VA_ARGS__ }
#define TWO_REGIONS REGIONS(A2(), B2())

static void note_active(qv_machine *m) {
    for (size_t i = 0; qv_machine_active(m, i); i++) note("%s", qv_machine_active(m, i));
}

#define assert_active(expected) (take_log(), note_active(it()), assert_log(expected))

STATE_FN(say_where) {
    note("%s:%d", qv_machine_current(m) ? qv_machine_current(m) : "none", qv_machine_in(m, "C"));
}

MACHINE_TEST(a_parents_enter_and_exit_do_not_see_its_child) {
    start(QUIET_CHART(QV_STATES({.name = "P", .enter = say_where, .exit = say_where},
                                {.name = "C", .parent = "P", .enter = say_where, .exit = say_where},
                                {.name = "Q"}),
                      QV_TRANSITIONS({"C", "Q", .event = qv_type_of(Pong), .action = say_where})));
    assert_log("P:0 C:1");
    qv_machine_send(it(), Pong);
    assert_log("C:1 P:0 none:0");
}

MACHINE_TEST(a_change_moves_only_its_own_region) {
    start(CHART(TWO_REGIONS));
    assert_log("+P +A +a1 +B +b1");
    qv_machine_change(it(), "b2");
    assert_log("-b1 +b2 b1>b2");
    qv_machine_force(it(), "b2");
    assert_log("-b2 +b2");
    assert_string_equal(qv_machine_current(it()), "a1");
    qv_machine_change(it(), "out");
    assert_log("-b2 -B -a1 -A -P +out a1>out");
    qv_machine_change(it(), "b2");
    assert_active("a1 b2");
}

MACHINE_TEST(back_undoes_the_last_move_of_any_region) {
    begin(CHART(TWO_REGIONS));
    qv_machine_change(it(), "a2");
    qv_machine_change(it(), "b2");
    qv_machine_change(it(), "out");
    qv_machine_back(it());
    assert_active("a2 b2");
    qv_machine_back(it());
    assert_log("-b2 +b1 b2>b1");
    qv_machine_back(it());
    assert_active("a1 b1");
}

MACHINE_TEST(enabling_resumes_every_region) {
    begin(CHART(TWO_REGIONS), .enable_resumes = true);
    qv_machine_change(it(), "b2");
    qv_machine_disable(it());
    assert_active("");
    qv_machine_enable(it());
    assert_active("a1 b2");
}

STATE_FN(say_time) { note("%s@%g", qv_machine_current(m), qv_machine_time(m)); }

MACHINE_TEST(each_region_keeps_its_own_time) {
    begin(QUIET_CHART(REGIONS(A2(.enter = say_time), B2(.enter = say_time)),
                      QV_TRANSITIONS({"a1", "a2", .seconds = 1}, {"a2", "a1", .seconds = 1},
                                     {"b1", "b2", .seconds = 2.5}, {"P", "out", .seconds = 4})));
    for (int i = 0; i < 3; i++) update(1);
    assert_log("a2@0 a2@0 b2@0.5");
    update(1);
    assert_active("out");
}

MACHINE_TEST(a_delay_from_any_state_is_timed_in_its_targets_region) {
    begin(QUIET_CHART(REGIONS(A2(), B2(.enter = say_time)),
                      QV_TRANSITIONS({.to = "b2", .seconds = 2}, {.to = "b1", .seconds = 2})));
    for (int i = 0; i < 7; i++) update(1);
    assert_log("b2@0 b2@0");
}

STATE_FN(jump_to_user) { qv_machine_jump(m, user); }

static void jump_to_b1(const qv_members *members, void *user) { qv_members_jump(members, 0, 4); }

MACHINE_TEST(regions_jump_in_the_same_update_and_neither_cancels_the_other) {
    begin(QUIET_CHART(
        REGIONS(A2(.update = jump_to_user, .user = "a1"), B2(.update_many = jump_to_b1))));
    qv_machine_change(it(), "a2");
    qv_machine_change(it(), "b2");
    update(1);
    assert_active("a2 b2");
    update(1);
    assert_active("a1 b1");
    qv_machine_jump(it(), "b2");
    qv_machine_change(it(), "a1");
    update(1);
    assert_active("a1 b2");
}

MACHINE_TEST(a_delay_that_stays_in_its_state_passes_once_for_each_entry) {
    begin(QUIET_CHART(QV_STATES({.name = "A"}),
                      QV_TRANSITIONS({.from = "A", .seconds = 2, .action = say_time})));
    for (int i = 0; i < 5; i++) assert_ok(update(1));
    assert_log("A@2");
    qv_machine_restart(it());
    update(3);
    assert_log("A@3");
}

STATE_FN(send_then_raise) {
    qv_machine_send(m, Ping, {.amount = 1});
    qv_machine_raise(m, Pong);
}

MACHINE_TEST(a_raised_event_comes_before_a_sent_one) {
    start(CHART(QV_STATES({.name = "A", .enter = send_then_raise}, {.name = "B"}, {.name = "C"}),
                QV_TRANSITIONS({"A", "B", .event = qv_type_of(Pong)},
                               {"B", "C", .event = qv_type_of(Ping)})));
    assert_log("+A -A +B A>B -B +C B>C");
    qv_machine_disable(it());
    take_log();
}

GUARD(is_large) { return qv_machine_event(m, Ping)->amount > 5; }

MACHINE_TEST(a_transition_with_no_event_follows_at_once_and_sees_the_event) {
    begin(QUIET_CHART(
        QV_STATES({.name = "A"}, {.name = "choice"}, {.name = "large"}, {.name = "small"}),
        QV_TRANSITIONS({.to = "choice", .event = qv_type_of(Ping)},
                       {"choice", "large", .guard = is_large}, {.from = "choice", .to = "small"})));
    qv_machine_send(it(), Ping, {.amount = 9});
    assert_active("large");
    qv_machine_send(it(), Ping, {.amount = 1});
    assert_active("small");
}

STATE_FN(raise_pong) { qv_machine_raise(m, Pong); }

MACHINE_TEST(events_that_raise_each_other_are_stopped) {
    begin(QUIET_CHART(QV_STATES({.name = "A"}),
                      QV_TRANSITIONS({.event = qv_type_of(Pong), .action = raise_pong})));
    assert_status(qv_machine_send(it(), Pong), QV_LOOP);
    assert_log("!QV_LOOP");
    assert_said("over 1000 events were raised in a row");
}

MACHINE_TEST(a_final_state_with_no_parent_stops_the_machine_until_it_is_moved) {
    begin(QUIET_CHART(
        QV_STATES({.name = "A"}, {.name = "end", .final = true}),
        QV_TRANSITIONS({"A", "end", .seconds = 1}, {NULL, "A", .event = qv_type_of(Pong)})));
    update(1);
    qv_machine_send(it(), Pong);
    assert_false(qv_machine_running(it()));
    assert_active("end");
    qv_machine_change(it(), "A");
    assert_true(qv_machine_running(it()));
}

STATE_FN(say_ping) { note("%s", qv_machine_event(m, Ping)->text); }

static qv_chart *worker(void) {
    return QUIET_CHART(
        QV_STATES({.name = "idle"}, {.name = "busy", .defers = QV_TYPES(Ping)}),
        QV_TRANSITIONS({"idle", "busy", .event = qv_type_of(Ping), .action = say_ping},
                       {"busy", "idle", .seconds = 1}));
}

MACHINE_TEST(deferred_events_are_copied_and_handled_in_order) {
    begin(worker());
    char text[] = "a";
    for (; text[0] < 'e'; text[0]++) qv_machine_send(it(), Ping, {.text = text});
    assert_log("a");
    update(1);
    update(1);
    assert_log("b c");
    qv_machine_disable(it());
    qv_machine_enable(it());
    assert_active("idle");
}

MACHINE_TEST(only_so_many_events_are_deferred) {
    begin(worker());
    for (int i = 0; i <= 256; i++) assert_ok(qv_machine_send(it(), Ping, {.text = "x"}));
    assert_status(qv_machine_send(it(), Ping, {.text = "x"}), QV_FULL);
    assert_log("x !QV_FULL");
    assert_said("256 events are deferred already, so a Ping is dropped");
}

MACHINE_TEST(namesakes_are_known_by_their_parents) {
    start(CHART(QV_STATES({.name = "slow", .parent = "left.busy"},
                          {.name = "hands", .parallel = true}, {.name = "left", .parent = "hands"},
                          {.name = "right", .parent = "hands", .initial = "idle"},
                          {.name = "busy", .parent = "left"}, {.name = "idle", .parent = "left"},
                          {.name = "busy", .parent = "right"}, {.name = "idle", .parent = "right"}),
                QV_TRANSITIONS({"slow", "idle", .event = qv_type_of(Pong)},
                               {"hands.right.IDLE", "busy", .event = qv_type_of(Pong)})));
    assert_log("+hands +left +left.busy +slow +right +right.idle");
    qv_machine_send(it(), Pong);
    assert_active("left.idle right.busy");
    assert_status(qv_machine_change(it(), "idle"), QV_MISUSE);
    assert_said("several states are named \"idle\"");
    qv_machine_change(it(), "left.busy.slow");
    assert_active("slow right.busy");
    qv_machine_disable(it());
    take_log();
}

MACHINE_TEST(a_history_state_with_no_default_has_its_parents) {
    begin(QUIET_CHART(QV_STATES({.name = "off"}, {.name = "on", .initial = "y"},
                                {.name = "resume", .parent = "on", .history = QV_HISTORY_SHALLOW},
                                {.name = "x", .parent = "on"}, {.name = "y", .parent = "on"})));
    qv_machine_change(it(), "resume");
    assert_active("y");
    qv_machine_change(it(), "x");
    qv_machine_change(it(), "off");
    qv_machine_change(it(), "resume");
    assert_active("x");
    qv_machine_change(it(), "on");
    assert_active("y");
}

#define assert_refused(why, ...)                                                                   \
    (assert_null(CHART(__VA_ARGS__)), assert_log("!QV_MISUSE"), assert_said(why))

TEST(faulty_statecharts_are_refused) {
    assert_refused("\"A\" is final, so",
                   QV_STATES({.name = "A", .final = true}, {"B", .parent = "A"}));
    assert_refused("\"F\" is a region", REGIONS({.name = "F", .parent = "P", .final = true}));
    assert_refused("two states are named \"A.a1\"", REGIONS({.name = "a1", .parent = "A"}));
    assert_refused("is \"a1\", which several",
                   REGIONS({"a1", .parent = "B"}, {"x", .parent = "a1"}));
    assert_refused("the .initial of \"C\" leads out", REGIONS({.name = "C", .initial = "a1"}));
    assert_refused("is the history of a state with no others",
                   REGIONS({.name = "H", .parent = "out", .history = QV_HISTORY_DEEP}));
    assert_refused(
        "from one history state to another",
        REGIONS({.name = "H", .parent = "A", .history = QV_HISTORY_DEEP, .initial = "H"}));
    assert_refused("not each in its own region", TWO_REGIONS,
                   QV_TRANSITIONS({.from = "out", QV_TARGETS("a1", "a2")}));
    assert_refused("a state with no children to be done", TWO_REGIONS,
                   QV_TRANSITIONS({"P", "out", .done = "a1"}));
    assert_refused("is that of a final state", REGIONS(A2(.final = true)),
                   QV_TRANSITIONS({.from = "a2", .to = "a1"}));
    assert_refused("so it needs a .from", TWO_REGIONS,
                   QV_TRANSITIONS({.seconds = 1, .action = say_user}));
    assert_refused("is an .initial, so", TWO_REGIONS,
                   QV_TRANSITIONS({"A", "a2", .seconds = 1, .initial = true}));
    assert_refused("is a second .initial", TWO_REGIONS,
                   QV_TRANSITIONS({"A", "a2", .initial = true}, {"A", "a1", .initial = true}));
    assert_refused("has .any_event", TWO_REGIONS,
                   QV_TRANSITIONS({"A", .done = "A", .any_event = true}));
}

static qv_chart *regions_to_the_number_of(int count) {
    qv_chart_builder *b =
        qv_chart_begin(.on_error = note_error, QV_STATES({"P", .parallel = true}));
    for (int i = 0; i < count; i++) {
        char region[16], first[32];
        snprintf(region, sizeof region, "r%d", i);
        snprintf(first, sizeof first, "%s.x", region);
        qv_chart_add_state(b, &(qv_state_desc){.name = region, .parent = "P"});
        qv_chart_add_state(b, &(qv_state_desc){.name = "x", .parent = region});
        qv_chart_add_state(b, &(qv_state_desc){.name = "y", .parent = region, .final = true});
        qv_chart_add_transition(b, &(qv_transition_desc){first, "y", .event = qv_type_of(Pong)});
    }
    qv_chart_add_transition(b,
                            &(qv_transition_desc){.done = "P", .action = say_user, .user = "all"});
    return qv_chart_finish(b);
}

MACHINE_TEST(the_most_regions_all_move_in_one_step) {
    begin(regions_to_the_number_of(QV_MAX_REGIONS));
    qv_machine_send(it(), Pong);
    assert_log("all");
    assert_string_equal(qv_machine_active(it(), QV_MAX_REGIONS - 1), "r63.y");
    assert_null(regions_to_the_number_of(QV_MAX_REGIONS + 1));
    assert_log("!QV_MISUSE");
    assert_said("over 64 of its regions");
}

static void use_a_statechart(void) {
    qv_chart *chart = QUIET_CHART(
        REGIONS(A2(.final = true), B2(.defers = QV_TYPES(Ping)), {.name = "a1", .parent = "B"}),
        QV_TRANSITIONS({"A.a1", QV_TARGETS("a2", "b2"), .events = QV_TYPES(Ping, Pong)},
                       {"B", "out", .done = "A", .seconds = 9}));
    qv_machine *m = chart ? qv_machine_create(chart) : NULL;
    qv_chart_release(chart);
    for (int i = 0; i < 2; i++) qv_machine_send(m, Ping, {.text = "kept"});
    qv_machine_destroy(m);
}

TEST(any_allocation_of_a_statechart_can_fail) {
    memory = (test_memory){0};
    use_a_statechart();
    assert_log("");
    for (long failing = memory.requests; failing > 0; failing--) {
        memory = (test_memory){.fail_at = failing};
        use_a_statechart();
        assert_log("!QV_NO_MEMORY");
        assert_int_equal(memory.live, 0);
    }
    memory = (test_memory){0};
}

TEST(dot_shows_regions_finals_histories_and_actions) {
    qv_chart *chart =
        CHART(REGIONS(A2(.final = true), B2(.defers = QV_TYPES(Ping)),
                      {.name = "H", .parent = "B", .history = QV_HISTORY_SHALLOW, .initial = "b2"}),
              QV_TRANSITIONS({"out", QV_TARGETS("a2", "H"), .any_event = true},
                             {"P", .done = "A", .action = say_user}));
    char text[2048];
    qv_chart_dot(chart, text, sizeof text);
    const char *const parts[] = {"label=\"A\"; style=dashed;",
                                 "s0 -> s1;\n    s0 -> s2;",
                                 "s6 [label=\"a2\", peripheries=2];",
                                 "s7 [label=\"b2\\nPing / defer\"];",
                                 "s8 [shape=circle, label=\"H\"];",
                                 "s8 -> s7 [label=\"\"];",
                                 "s5 -> s6 [label=\"*\"];\n  s5 -> s8 [label=\"*\"];",
                                 "s0 -> s0 [label=\"done A / action\", style=dashed];"};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        assert_contains(text, parts[i], __FILE__, __LINE__);
    qv_chart_release(chart);
}
