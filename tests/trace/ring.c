/* The recorder's limits: what it keeps when it is full, or a value is large. */
#include <string.h>

#include "trace/trace_text.h"

TEST(the_ring_keeps_the_latest_entries_and_allocates_nothing_once_warm) {
    qv_world *w = open_world();
    long heard = 0;
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = count, .user = &heard);
    qv_trace_start(w, .capacity = 3);
    long requests = 0;
    for (int i = -9; i <= 1000; i++) {
        if (i == 1) requests = memory.requests;
        qv_broadcast(w, Hit, {i});
    }
    assert_int_equal(memory.requests, requests);
    assert_trace(w, "tree, whose cause is not in this trace\n  observer count\n"
                    "tree\n  event Hit: {n: 1000}\n    observer count\n");

    qv_trace *latest = qv_trace_take(w, 2019);
    assert_int_equal(qv_trace_count(latest), 1);
    assert_int_equal(qv_trace_at(latest, 0)->id, 2020);
    assert_contains(qv_trace_at(latest, 0)->source, "ring.c:", __FILE__, __LINE__);
    assert_null(qv_trace_at(latest, 1));
    qv_trace_destroy(latest);

    assert_status(qv_trace_start(w, .capacity = QV_MAX_TRACE_CAPACITY + 1), QV_MISUSE);
    assert_error(".capacity is above");
    close_world(w);
}

typedef struct {
    float x, y, z;
} Point;
static QV_COMPONENT(Point, QV_FIELDS(x, y, z));

typedef struct {
    const char *title, *motto;
    char tag[4];
    bool flags[2];
    uint64_t big;
    qv_entity friend, foe;
    Point at;
} Hero;
static QV_COMPONENT(Hero, QV_FIELDS(title, motto, tag, flags, QV_UNSIGNED(big), QV_ENTITY(friend),
                                    QV_ENTITY(foe), QV_STRUCT(at, Point)));

typedef struct {
    int whole;
    float part;
} Unlisted;
static QV_COMPONENT(Unlisted);

typedef struct {
    int cells[1000];
} Grid;
static QV_COMPONENT(Grid, QV_FIELDS(cells));

TEST(values_are_put_into_words_by_their_fields_even_after_they_are_gone) {
    qv_world *w = open_world();
    qv_entity ann = spawn_named(w, "ann");
    qv_trace_start(w);
    qv_set(w, QV_WORLD, Hero,
           {"chief", NULL, {'a', 'b', 'c', 'd'}, {true}, UINT64_MAX, ann, QV_NONE, {1.5F, 0, 0}});
    qv_set(w, QV_WORLD, Unlisted, {-7, 2.5F});
    qv_set(w, QV_WORLD, Point, {1, 2, 3});
    qv_trace_stop(w);
    qv_world_clear(w);
    assert_trace(w, "tree\n  add Hero on world: {title: \"chief\", motto: null, tag: \"abcd\", "
                    "flags: [true, false], big: 18446744073709551615, friend: ann, foe: none, "
                    "at: {x: 1.5, y: 0, z: 0}}\n"
                    "tree\n  add Unlisted on world: <-7 2.5>\n"
                    "tree\n  add Point on world: {x: 1, y: 2, z: 3}\n");
    close_world(w);
}

TEST(long_values_are_cut_and_the_oldest_are_forgotten_first) {
    qv_world *w = open_world();
    qv_trace_start(w, .capacity = 64);
    for (int i = 0; i < 64; i++) qv_set(w, QV_WORLD, Grid, {{i}});
    qv_trace *trace = qv_trace_take(w, 0);
    const char *latest = qv_trace_at(trace, 63)->after;
    assert_string_equal(qv_trace_at(trace, 0)->after, "...");
    assert_memory_equal(latest, "{cells: [63, 0, 0", 17);
    assert_string_equal(latest + strlen(latest) - 8, "0, ...]}");
    qv_trace_destroy(trace);
    close_world(w);
}

OBSERVER(pass_along) { qv_emit(w, n->entity + 1, Ping); }

TEST(a_deep_tree_is_printed_in_linear_space) {
    qv_world *w = open_world();
    for (int i = 0; i < 4000; i++) qv_spawn(w);
    qv_observe(w, .on = {qv_on_event(Ping)}, .run = pass_along);
    qv_trace_start(w);
    qv_set(w, QV_WORLD, Mana);
    qv_emit(w, QV_WORLD, Ping);
    qv_set(w, QV_WORLD, Mana);
    qv_trace *all = qv_trace_take(w, 0);
    qv_trace *biggest = qv_trace_tree(all, qv_trace_biggest_tree(all));
    qv_trace_destroy(all);
    assert_int_equal(qv_trace_count(biggest), 2 * 4001);
    assert_contains(trace_text(biggest), " [8002] observer pass_along\n", __FILE__, __LINE__);
    close_world(w);
}

TEST(each_failed_allocation_gives_no_trace_and_leaks_nothing) {
    for (long failing = 1, done = 0; !done; failing++) {
        qv_world *w = open_world();
        long heard = 0;
        qv_entity e = spawn_named(w, "orc");
        qv_observe(w, .on = {qv_on_despawn()}, .run = count, .user = &heard, .name = "tally");
        memory.fail_at = memory.requests + failing;
        qv_status started = qv_trace_start(w);
        assert_int_equal(qv_tracing(w), started == QV_OK);
        assert_ok(qv_despawn(w, e));
        assert_int_equal(heard, 1);

        char said[200] = "";
        FILE *out = fmemopen(said, sizeof said, "w");
        qv_status status = qv_why(w, e, Health, out);
        fclose(out);
        done = memory.requests < memory.fail_at;
        if (done || status == QV_OK)
            assert_contains(said, done ? "dying orc" : "dying ", __FILE__, __LINE__);
        memory.fail_at = 0;
        close_world(w);
    }
}
