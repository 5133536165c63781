#include <math.h>

#include "state/app.h"

typedef struct {
    struct {
        int8_t small;
        uint64_t large;
    } inner;
    float level;
    const char *name;
    char code[4];
} Sample;
static QV_COMPONENT(Sample);

static bool has_many_lives(const void *value, void *user) {
    return ((const App *)value)->lives > *(int *)user;
}

#define assert_fits(...) assert_int_equal(qv_holds(w, qv_in(QV_WORLD, Sample, __VA_ARGS__)), true)
#define assert_misses(...)                                                                         \
    assert_int_equal(qv_holds(w, qv_in(QV_WORLD, Sample, __VA_ARGS__)), false)

TEST(comparisons_go_by_value_whatever_the_types) {
    qv_world *w = open_world();
    qv_set(w, QV_WORLD, Sample, {{-1, UINT64_MAX}, 0.5F, "orc", "ab"});
    assert_fits(QV_ALL(QV_EQ(Sample, inner.small, -1), QV_NE(Sample, inner.small, 255)));
    assert_fits(QV_ALL(QV_LT(Sample, inner.small, 0UL), QV_LT(Sample, inner.small, -0.5)));
    assert_fits(QV_ALL(QV_GT(Sample, inner.large, -1), QV_GE(Sample, inner.large, UINT64_MAX)));
    assert_misses(QV_EQ(Sample, inner.large, -1), QV_LE(Sample, inner.large, INT64_MAX));
    assert_fits(
        QV_ALL(QV_GT(Sample, level, 0), QV_LE(Sample, level, 0.5), QV_LT(Sample, level, 1)));
    assert_fits(
        QV_ALL(QV_EQ(Sample, name, "orc"), QV_LT(Sample, name, "ord"), QV_EQ(Sample, code, "ab")));
    assert_fits(QV_ONE_OF(Sample, inner.small, 3, -1));
    assert_misses(QV_ONE_OF(Sample, inner.small, 3, 1), QV_NOT(QV_ANY));
    assert_fits(QV_EITHER(QV_EQ(Sample, level, 9),
                          QV_NOT(QV_EQ(Sample, level, 8), QV_EQ(Sample, level, 7))));

    qv_set(w, QV_WORLD, Sample, {.level = NAN});
    assert_misses(QV_LT(Sample, level, 0), QV_GE(Sample, level, 0), QV_EQ(Sample, name, "orc"));
    assert_fits(QV_NE(Sample, level, 0));
    close_world(w);
}

static void assert_fires(qv_trigger trigger, App from, App to, const char *expected) {
    qv_world *w = open_world();
    qv_set_value(w, QV_WORLD, qv_type_of(App), &from);
    qv_observe(w, .on = {trigger}, .run = say, .user = "fires");
    qv_batch_begin(w);
    qv_set_value(w, QV_WORLD, qv_type_of(App), &to);
    if (qv_value_equal(w, qv_type_of(App), &from, &to)) qv_reenter(w, QV_WORLD, App);
    qv_batch_end(w);
    assert_log(expected);
    close_world(w);
}

static const App menu = {.screen = MENU};
static const App options = {.screen = OPTIONS};
static const App running = {.screen = GAME, .lives = 3};
static const App paused = {.screen = GAME, .lives = 3, .paused = true};

static QV_MATCHER(in_game, QV_EQ(App, screen, GAME));

TEST(a_pattern_that_both_values_fit_stops_the_matcher) {
    qv_trigger trigger = qv_on_exit(App, QV_USE(in_game), QV_EVERY(QV_ANY));
    assert_fires(trigger, menu, options, "fires");
    assert_fires(trigger, menu, running, "fires");
    assert_fires(trigger, running, menu, "fires");
    assert_fires(trigger, running, paused, "");
}

TEST(enter_swaps_the_values_and_every_or_reentry_fires_anyway) {
    assert_fires(qv_on_enter(App, QV_USE(in_game)), menu, running, "fires");
    assert_fires(qv_on_enter(App, QV_USE(in_game)), running, menu, "");
    assert_fires(qv_on_enter(App, QV_USE(in_game)), running, paused, "");
    assert_fires(qv_on_enter(App, QV_EVERY(QV_USE(in_game))), running, paused, "fires");
    assert_fires(qv_on_enter(App, QV_USE(in_game)), running, running, "fires");
    assert_fires(qv_on_enter(App, QV_ANY), menu, running, "");
    assert_fires(qv_on_enter(App), menu, running, "fires");
}

TEST(a_transition_observer_needs_both_its_matchers_to_fire) {
    qv_trigger to_game = qv_on_transition(App, .to = in_game);
    assert_fires(to_game, menu, running, "fires");
    assert_fires(to_game, options, running, "fires");
    assert_fires(to_game, menu, options, "");
    to_game.from = QV_PATTERNS(QV_EQ(App, screen, MENU));
    assert_fires(to_game, menu, running, "fires");
    assert_fires(to_game, options, running, "");
}

static qv_verdict gained_lives(const void *now, const void *was, void *user) {
    if (!now || !was) return QV_NO_MATCH;
    return ((const App *)now)->lives > ((const App *)was)->lives ? QV_TRANSITION_MATCHES
                                                                 : QV_MAIN_MATCHES;
}

TEST(a_predicate_takes_one_value_or_both) {
    int two = 2;
    assert_fires(qv_on_enter(App, QV_WHERE(has_many_lives, &two)), menu, running, "fires");
    assert_fires(qv_on_enter(App, QV_WHERE(has_many_lives, &two)), running, paused, "");
    assert_fires(qv_on_enter(App, QV_JUDGE(gained_lives, NULL)), menu, running, "fires");
    assert_fires(qv_on_enter(App, QV_JUDGE(gained_lives, NULL), QV_EVERY(QV_ANY)), running, menu,
                 "");
}

TEST(an_observer_can_run_only_while_a_state_fits) {
    qv_world *w = open_world();
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = show,
               .when = qv_in(QV_WORLD, App, QV_USE(in_game)));
    qv_broadcast(w, Hit, {1});
    qv_set(w, QV_WORLD, App, running);
    qv_broadcast(w, Hit, {2});
    qv_set(w, QV_WORLD, App, menu);
    qv_broadcast(w, Hit, {3});
    assert_log("event(2)");
    close_world(w);
}

/* Under -Wpedantic this would not compile if the site quoted the patterns expanded. */
TEST(an_observer_with_a_long_matcher_keeps_its_name) {
    qv_world *w = open_world();
    qv_observe(w,
               .on = {qv_on_enter(Screen, QV_ALL(QV_GT(App, lives, 1), QV_LT(App, lives, 9),
                                                 QV_NE(App, lives, 4), QV_NE(App, lives, 5)))},
               .run = say);
    assert_error("observer say at ");
    close_world(w);
}

TEST(a_faulty_pattern_is_refused_when_it_is_registered) {
    qv_world *w = open_world();
    qv_observe(w, .on = {qv_on_enter(Screen, QV_EQ(App, lives, 1))}, .run = say);
    assert_error("about another type");
    qv_observe(w, .on = {qv_on_enter(App, QV_EQ(App, lives, "one"))}, .run = say);
    assert_error("compares text with a number");
    qv_observe(w, .on = {qv_on_enter(App, QV_WHERE(NULL, NULL))}, .run = say);
    assert_error("a predicate is NULL");
    qv_pattern endless[2] = {QV_USE(endless)};
    qv_observe(w, .on = {qv_on_enter(App, QV_USE(endless))}, .run = say);
    assert_error("nested more than 32 deep");
    close_world(w);
}

#define assert_pattern_fault(message, ...)                                                         \
    (assert_false(qv_holds(w, qv_in(QV_WORLD, App, __VA_ARGS__))), assert_error(message))

TEST(each_fault_of_a_pattern_that_a_binding_builds_is_named) {
    qv_world *w = open_world();
    const qv_type *app = qv_type_of(App);
    qv_set(w, QV_WORLD, App);
    assert_pattern_fault("an unknown operation", {.op = (qv_pattern_op)99});
    assert_pattern_fault("a predicate is NULL", QV_WHERE(NULL, NULL));
    assert_pattern_fault("a predicate is NULL", QV_JUDGE(NULL, NULL));
    assert_pattern_fault("a list is NULL", QV_USE(NULL));
    assert_pattern_fault("no number, enum or string", {QV_OP_EQ, app, QV_KIND_STRUCT, .size = 4});
    assert_pattern_fault("no number, enum or string", {QV_OP_EQ, app, QV_KIND_INT, 99, .size = 4});
    assert_pattern_fault("a set holds integers", {QV_OP_ONE_OF, app, QV_KIND_FLOAT, .size = 4});
    assert_pattern_fault("a set needs", {QV_OP_ONE_OF, app, QV_KIND_INT, .size = 4});
    static qv_pattern many[4097];
    for (int i = 0; i < 4096; i++) many[i].op = QV_OP_ANY;
    assert_pattern_fault("more than 4096 patterns", QV_USE(many));
    close_world(w);
}
