/* Statecharts in a world: their shown states, their readers, and single machines on a clock. */
#include "fixture.h"

typedef enum { OFF, ON } Power;
typedef enum { PAUSED, PLAYING } Playback;
typedef enum { LOUD, MUTED } Volume;
static QV_STATE(Power, QV_CONSTANTS(QV_CONSTANT(OFF), QV_CONSTANT(ON)));
static QV_STATE(Playback, QV_CONSTANTS(QV_CONSTANT(PAUSED), QV_CONSTANT(PLAYING)));
static QV_STATE(Volume, QV_CONSTANTS(QV_CONSTANT(LOUD), QV_CONSTANT(MUTED)));
typedef enum { QUIET } Hush;
static QV_STATE(Hush, QV_CONSTANTS(QV_CONSTANT(QUIET)));
static QV_EVENT_TAG(Knock);

static qv_chart *player_chart(const qv_type *volume) {
    return qv_chart_create(
            .name = "player", .shown_as = qv_type_of(Power),
            QV_STATES({.name = "off"}, {.name = "on", .parallel = true},
                      {.name = "playback", .parent = "on", .shown_as = qv_type_of(Playback)},
                      {.name = "volume", .parent = "on", .shown_as = volume},
                      {.name = "paused", .parent = "playback"},
                      {.name = "playing", .parent = "playback"},
                      {.name = "loud", .parent = "volume"}, {.name = "muted", .parent = "volume"}),
            QV_TRANSITIONS({"off", "on", .any_event = true},
                           {"loud", "muted", .event = qv_type_of(Pong)}));
}

static qv_crowd *crowd;
static qv_entity deck;

static qv_machine *member(void) { return qv_crowd_machine(crowd, qv_crowd_member_of(crowd, deck)); }

static qv_world *open_deck(void) {
    qv_world *w = clocked_world();
    qv_chart *chart = player_chart(qv_type_of(Volume));
    crowd = qv_crowd_create(chart, .world = w, .rate = 10);
    qv_chart_release(chart);
    deck = qv_spawn(w);
    qv_crowd_attach(crowd, deck, NULL);
    return w;
}

TEST(each_region_is_observed_queried_and_owns_things_by_itself) {
    qv_world *w = open_deck();
    qv_observe(w, .on = {qv_on_enter(Volume, QV_IS(Volume, MUTED))}, .run = say, .user = "muted");
    qv_observe(w, .on = {qv_on_exit(Playback)}, .run = say, .user = "playback");
    assert_int_equal(qv_count(w, Volume), 0);
    qv_emit(w, deck, Knock);
    assert_int_equal(qv_count(w, Volume), 1);
    qv_cleanup_create(w, qv_owned_by_state(deck, Playback, QV_IS(Playback, PAUSED)), say_released,
                      "unpaused");
    qv_emit(w, deck, Pong);
    assert_log("muted");
    qv_machine_restart(member());
    assert_log("playback released:unpaused");
    qv_machine_change(member(), "off");
    assert_log("playback");
    assert_true(*qv_get(w, deck, Power) == OFF && !qv_has(w, deck, Volume));
    close_world(w);
}

TEST(setting_shown_states_moves_their_regions) {
    qv_world *w = open_deck();
    qv_batch_begin(w);
    qv_set(w, deck, Volume, MUTED);
    qv_set(w, deck, Playback, PLAYING);
    assert_ok(qv_batch_end(w));
    assert_true(qv_machine_in(member(), "playing") && *qv_get(w, deck, Power) == ON);
    qv_machine_change(member(), "on");
    qv_batch_begin(w);
    qv_set(w, deck, Volume, MUTED);
    qv_set(w, deck, Playback, PLAYING);
    assert_ok(qv_batch_end(w));
    assert_true(qv_machine_in(member(), "playing") && qv_machine_in(member(), "muted"));

    assert_status(qv_remove(w, deck, Volume), QV_MISUSE);
    assert_error("was removed while its state is active, and is put back");
    assert_int_equal(*qv_get(w, deck, Volume), MUTED);
    assert_ok(qv_remove(w, deck, Power));
    assert_true(!qv_machine_current(member()) && !qv_has(w, deck, Playback));
    close_world(w);
}

TEST(shown_states_must_fit_the_chart) {
    const qv_type *wrong[] = {qv_type_of(Hush), qv_type_of(Playback), qv_type_of(Ping)};
    const char *why[] = {"\"muted\" is child 1, and Hush has no constant",
                         "Playback shows two states", ".shown_as is Ping; give a QV_STATE"};
    qv_world *w = open_world();
    for (int i = 0; i < 3; i++) {
        qv_chart *chart = player_chart(wrong[i]);
        assert_null(qv_crowd_create(chart, .world = w));
        assert_error(why[i]);
        qv_chart_release(chart);
    }
    close_world(w);
}

TEST(members_are_counted_and_listed_by_any_region) {
    qv_world *w = open_deck();
    qv_entity others[3], found[4];
    for (int i = 0; i < 3; i++) {
        others[i] = qv_spawn(w);
        qv_crowd_attach(crowd, others[i], NULL);
        for (int k = 0; k <= i; k++) qv_emit(w, others[i], Pong);
    }
    qv_disable(w, others[2]);
    assert_int_equal(qv_crowd_count(crowd, "volume"), 3);
    assert_int_equal(qv_crowd_count(crowd, "muted"), 2);
    assert_int_equal(qv_crowd_list(crowd, "muted", found, 4), 1);
    assert_int_equal(found[0], others[1]);
    assert_int_equal(qv_crowd_list(crowd, NULL, found, 2), 2);
    close_world(w);
}

static void show_member(qv_world *w, void *user) {
    const char *second = qv_machine_active(member(), 1);
    note("%s", !member() ? "none" : second ? second : "single");
}

static void show_count(qv_world *w, void *user) { note("%d", (int)qv_crowd_count(crowd, "muted")); }

TEST(effects_track_one_member_or_the_whole_crowd) {
    qv_world *w = open_deck();
    qv_entity other = qv_spawn(w);
    qv_crowd_attach(crowd, other, NULL);
    qv_effect_create(w, .run = show_member);
    qv_emit(w, other, Knock);
    qv_emit(w, deck, Knock);
    qv_image *image = qv_image_capture(w, QV_WORLD, NULL);
    qv_emit(w, deck, Pong);
    qv_crowd_leave(crowd, qv_crowd_member_of(crowd, deck));
    qv_image_restore(image, NULL, NULL);
    qv_image_destroy(image);
    assert_log("single loud muted none loud");
    qv_effect_create(w, .run = show_count);
    qv_emit(w, other, Pong);
    assert_log("0 1");
    close_world(w);
}

static void show_single(qv_world *w, void *m) {
    note("%s%s", qv_machine_current(m), qv_machine_paused(m) ? "?" : "");
}

static void is_lit(qv_world *w, void *m) { qv_set_result(w, bool, qv_machine_in(m, "lit")); }

STATE_FN(count_frame) { ++*(int *)data; }

TEST(a_single_machine_runs_on_the_clock_and_is_tracked) {
    qv_world *w = clocked_world();
    int frames = 0;
    qv_chart *chart = qv_chart_create(
        QV_STATES({.name = "dark"}, {.name = "lit"}, {.name = "fading", .update = count_frame}),
        QV_TRANSITIONS({"dark", "lit", .event = qv_type_of(Pong)}, {"lit", "fading", .seconds = 30},
                       {"fading", "dark", .seconds = 1}));
    qv_machine *m = qv_machine_create(chart, .world = w, .rate = 10, .data = &frames);
    qv_machine *other = qv_machine_create(chart, .world = w);
    qv_effect label = qv_effect_create(w, .run = show_single, .user = m);
    qv_signal lit = qv_computed_create(w, bool, .run = is_lit, .user = m);
    assert_true(pass(w, 5) == QV_NEVER && !qv_signal_get(w, lit, bool));
    qv_machine_send(other, Pong);
    qv_machine_send(m, Pong);
    assert_true(pass(w, 10) == 20 && qv_machine_time(m) == 10 && qv_signal_get(w, lit, bool));
    qv_machine_pause(m);
    assert_true(pass(w, 100) == QV_NEVER);
    qv_machine_resume(m);
    pass(w, 19.9);
    assert_log("dark lit lit? lit");
    assert_true(pass(w, 5) == QV_NEVER);
    assert_log("fading dark");
    assert_int_equal(frames, 10);

    assert_null(qv_machine_create(chart, .world = w, .rate = 2000));
    assert_error(".rate is 2000");
    qv_effect_dispose(w, label);
    qv_machine_destroy(m);
    qv_machine_destroy(other);
    qv_chart_release(chart);
    close_world(w);
}
