/* Why, for everything, and long after the ring has come round. */
#include <stdlib.h>
#include <string.h>

#include "trace/trace_text.h"

#define assert_has(text, part) assert_contains(text, part, __FILE__, __LINE__)

static qv_world *w;
static qv_entity orc;
static char said[1 << 14];
static FILE *out;

static void begin(uint32_t capacity) {
    w = open_world();
    qv_loop_open(w, .manual_clock = true);
    assert_ok(qv_trace_start(w, .capacity = capacity));
    orc = spawn_named(w, "orc");
    qv_set(w, orc, Health, {30});
}

static void fill_ring(void) {
    for (int i = 0; i < 2000; i++) qv_set(w, QV_WORLD, Shield, {i});
}

static FILE *listen(void) { return out = fmemopen(said, sizeof said, "w"); }

static const char *heard(qv_status status) {
    fclose(out);
    assert_ok(status);
    assert_null(strstr(said, "src/"));
    return said;
}

#define why_of(e, T) heard(qv_why(w, e, T, listen()))

OBSERVER(hurt) { qv_edit(w, n->entity, Health)->n -= qv_payload(n, Hit)->n; }

static void strike(qv_world *w, const qv_timer_call *call, void *user) {
    qv_emit(w, orc, Hit, {4});
}
OBSERVER(strike_later) { qv_timer_start(w, .after = 3600, .run = strike); }

TEST(a_cause_outlasts_the_ring_and_so_does_what_started_a_timer) {
    begin(64);
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = hurt);
    qv_observe(w, .on = {qv_on_event(Ping)}, .run = strike_later);
    qv_broadcast(w, Ping);
    fill_ring();
    qv_clock_advance(w, 3600);
    qv_loop_step(w, NULL);
    fill_ring();
    const char *text = why_of(orc, Health);
    assert_has(text, "  event Ping at tests/trace/lasting.c:");
    assert_has(text, "observer strike_later at tests/trace/lasting.c:");
    assert_has(text, "timer strike at");
    assert_has(text, "        change Health on orc: {n: 30} -> {n: 26}\n");
    close_world(w);
}

typedef struct {
    int cells[200];
    const char *title;
} Board;
static QV_COMPONENT(Board, QV_FIELDS(cells, title));

TEST(a_wide_value_is_kept_and_shows_what_changed) {
    begin(64);
    Board board = {.title = "a"};
    qv_set_value(w, orc, qv_type_of(Board), &board);
    board.cells[198] = 7;
    qv_set_value(w, orc, qv_type_of(Board), &board);
    for (board.cells[0] = 0; board.cells[0] < 500; board.cells[0]++)
        qv_set_value(w, QV_WORLD, qv_type_of(Board), &board);
    assert_has(why_of(orc, Board),
               "{cells: [... from 198: 0, 0], ...} -> {cells: [... from 198: 7, 0], ...}");
    close_world(w);
}

static void rampage(qv_world *w, void *user) {
    qv_emit(w, orc, Hit, {1});
    fill_ring();
    qv_despawn(w, orc);
}

static void look_at_nothing(qv_world *w, void *user) {}

TEST(a_dropped_trial_is_never_why_even_if_it_outlasts_the_ring) {
    begin(64);
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = hurt);
    assert_ok(qv_preview(w, .run = rampage, .look = look_at_nothing));
    assert_has(why_of(orc, Health), "add Health on orc: {n: 30}");
    assert_status(qv_why(w, QV_WORLD, Shield, listen()), QV_ABSENT);
    fclose(out);
    fill_ring();
    assert_has(why_of(orc, Health), "add Health on orc: {n: 30}");
    close_world(w);
}

static void wound(qv_world *w, void *user) { qv_set(w, orc, Health, {5}); }

TEST(an_undo_a_redo_and_a_load_say_so) {
    begin(64);
    qv_undo_stack stack = qv_undo_stack_create(w);
    qv_image *image = qv_image_capture(w, QV_WORLD, NULL);
    assert_ok(qv_undo_step(w, stack, .run = wound));
    assert_ok(qv_undo(w, stack));
    fill_ring();
    assert_has(why_of(orc, Health), "  undo at tests/trace/lasting.c:");
    assert_has(said, "    change Health on orc: {n: 5} -> {n: 30}");
    assert_ok(qv_redo(w, stack));
    assert_has(why_of(orc, Health), "  redo at");

    qv_entity rat = spawn_named(w, "rat");
    assert_ok(qv_image_restore(image, NULL, NULL));
    assert_has(why_of(orc, Health),
               "  load a saved world\n    change Health on orc: {n: 5} -> {n: 30}");
    assert_has(why_of(rat, Health), "  load a saved world\n    dying rat");
    qv_image_destroy(image);
    close_world(w);
}

TEST(a_child_dies_with_its_parent_and_a_named_death_outlasts_many_others) {
    begin(64);
    qv_entity axe = spawn_named(w, "axe");
    qv_set(w, axe, qv_parent, {orc});
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = despawn_it);
    qv_emit(w, orc, Hit, {1});
    for (int i = 0; i < 3000; i++) qv_despawn(w, qv_spawn(w));
    assert_has(why_of(axe, Health), "      dying orc\n        dying axe: with its parent\n");
    close_world(w);
}

static qv_signal bonus, power;

static void add_up(qv_world *w, void *user) {
    qv_set_result(w, int, qv_get(w, orc, Health)->n + qv_signal_get(w, bonus, int));
}
static void double_it(qv_world *w, void *user) {
    qv_set_result(w, int, 2 * qv_signal_get(w, power, int));
}
OBSERVER(bless) { qv_signal_set(w, bonus, int, 5); }

TEST(a_computed_is_explained_by_the_latest_write_beneath_it) {
    begin(64);
    bonus = qv_signal_create(w, qv_value_of(int), .name = "bonus");
    power = qv_computed_create(w, int, .run = add_up);
    qv_signal twice = qv_computed_create(w, int, .run = double_it);
    qv_observe(w, .on = {qv_on_event(Ping)}, .run = bless);
    qv_broadcast(w, Ping);
    assert_int_equal(qv_signal_get(w, twice, int), 70);
    fill_ring();
    assert_has(heard(qv_why_signal(w, twice, listen())), "observer bless at");
    assert_has(said, ": 0 -> 5\n        computed add_up at tests/trace/lasting.c:");
    assert_has(said, ": 35, from Health of orc, the signal bonus");
    assert_has(said, "          computed double_it at");

    qv_set(w, orc, Health, {1});
    assert_has(heard(qv_why_signal(w, twice, listen())), "change Health on orc");
    assert_has(said, "70 (not read since)");
    close_world(w);
}

static void roar(qv_machine *m, void *data, void *user) {
    qv_set(w, qv_machine_entity(m), Mana, {9});
}

TEST(a_machine_names_its_moves_and_its_callbacks) {
    begin(64);
    qv_chart *chart =
        qv_chart_create(.name = "mood",
                        QV_STATES({.name = "calm"}, {.name = "angry", .enter = roar}),
                        QV_TRANSITIONS({.from = "calm", .to = "angry", .seconds = 1}));
    qv_crowd_attach(qv_crowd_create(chart, .world = w, .rate = 10), orc, NULL);
    qv_chart_release(chart);
    qv_clock_advance(w, 2);
    qv_loop_step(w, NULL);
    fill_ring();
    assert_has(heard(qv_why_machine(w, orc, "mood", listen())),
               "machine mood on orc at tests/trace/lasting.c:");
    assert_has(why_of(orc, Mana),
               ": calm -> angry\n      state mood.angry enter on orc at tests/trace/lasting.c:");
    assert_null(strstr(said, "step_on_time"));
    close_world(w);
}

typedef enum { DAY, NIGHT } Hour;
typedef bool Dark;
static QV_STATE(Hour, QV_CONSTANTS(QV_CONSTANT(DAY), QV_CONSTANT(NIGHT)));
static QV_STATE(Dark);

static bool is_dark(const void *const *sources, void *value, void *user) {
    *(Dark *)value = *(const Hour *)sources[0] == NIGHT;
    return true;
}

OBSERVER(dusk) { qv_set(w, QV_WORLD, Hour, NIGHT); }

TEST(a_computed_state_follows_from_its_source) {
    begin(64);
    assert_ok(qv_computed_state(w, Dark, .sources = QV_TYPES(Hour), .compute = is_dark));
    qv_set(w, QV_WORLD, Hour, DAY);
    qv_observe(w, .on = {qv_on_event(Ping)}, .run = dusk);
    qv_broadcast(w, Ping);
    assert_has(why_of(QV_WORLD, Dark),
               "DAY -> NIGHT\n        derived Dark on world at tests/trace/lasting.c:");
    assert_has(said, "observer dusk");
    close_world(w);
}

static void drain_first(qv_world *w, const qv_rows *rows, void *user) {
    qv_edit_column(rows, Health)[0].n = 1;
}

TEST(a_quiet_query_is_why_only_for_what_it_changed) {
    begin(64);
    qv_entity elf = qv_spawn(w);
    qv_set(w, elf, Health, {8});
    qv_query(w, .terms = {qv_quiet_edits(Health)}, .run = drain_first);
    assert_has(why_of(orc, Health), "quiet edit Health at tests/trace/lasting.c:");
    assert_has(why_of(elf, Health), "add Health");
    close_world(w);
}

static void bump_one(qv_world *w, const qv_rows *rows, void *e) {
    for (size_t i = 0; i < rows->count; i++)
        qv_edit_column(rows, Health)[i].n += qv_row_entity(rows, i) == *(qv_entity *)e;
}

OBSERVER(poison) { qv_query(w, .terms = {qv_quiet_edits(Health)}, .run = bump_one, .user = user); }
OBSERVER(regrow) { qv_query(w, .terms = {qv_quiet_edits(Health)}, .run = bump_one, .user = user); }

static void send_ping(qv_world *w, void *user) { qv_broadcast(w, Ping); }

TEST(each_row_has_the_quiet_query_that_changed_it_however_many_have_run_since) {
    begin(64);
    qv_entity elf = spawn_named(w, "elf"), bat = spawn_named(w, "bat"), victim = orc;
    qv_set(w, elf, Health, {8});
    qv_set(w, bat, Health, {2});
    qv_observe(w, .on = {qv_on_event(Ping)}, .run = poison, .user = &victim);
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = regrow, .user = &elf);
    qv_broadcast(w, Ping);
    for (int i = 1; i <= 500; i++) qv_broadcast(w, Hit, {i});
    victim = elf;
    qv_preview(w, .run = send_ping, .look = look_at_nothing);
    fill_ring();
    assert_has(why_of(orc, Health), "observer poison");
    assert_has(why_of(elf, Health), "event Hit: {n: 500}");
    assert_has(why_of(bat, Health), "add Health");

    qv_despawn(w, orc);
    qv_entity heir = qv_spawn(w);
    assert_int_equal((uint32_t)heir, (uint32_t)orc);
    assert_int_equal(qv_why(w, heir, Health, listen()), QV_ABSENT);
    fclose(out);
    close_world(w);
}

static void again(qv_world *w, const qv_timer_call *call, void *user) {
    qv_edit(w, orc, Health)->n++;
    qv_timer_start(w, .after = 1, .run = again);
}

TEST(an_endless_chain_and_endless_spawns_take_no_more_memory_as_they_go) {
    begin(64);
    qv_timer_start(w, .after = 1, .run = again);
    long requests = 0;
    for (int i = 0; i < 12000; i++) {
        if (i == 6000) requests = memory.requests;
        qv_clock_advance(w, 1);
        qv_loop_step(w, NULL);
        qv_despawn(w, qv_spawn_with(w, qv_value_of(Mana, {i})));
    }
    assert_int_equal(memory.requests, requests);
    assert_has(why_of(orc, Health), "whose cause is not in this trace");
    close_world(w);
}

/* A small ring gives the answers of one that forgets nothing. */

enum { CROWD = 40 };
static qv_entity all[CROWD];
static unsigned seed;

static unsigned roll(unsigned sides) {
    return (seed = seed * 1664525 + 1013904223) / 65536 % sides;
}
static qv_entity anyone(void) { return all[roll(1 + roll(CROWD))]; }

OBSERVER(pass_on) {
    if (roll(3) == 0) qv_set(w, anyone(), Mana, {(int)roll(100)});
    if (roll(20) == 0 && qv_in_trial(w)) qv_veto(w, "no");
}

static void act(qv_world *w, void *user) {
    for (unsigned n = roll(8) ? 1 : roll(60); n > 0; n--)
        qv_set(w, anyone(), Health, {(int)roll(100)});
    if (roll(9) == 0) qv_remove(w, anyone(), Mana);
    if (roll(9) == 0) qv_set_after(w, anyone(), 1 + roll(99), Mana, {-1});
}

static char *answers_with(uint32_t capacity) {
    begin(capacity);
    seed = 1;
    for (size_t i = 0; i < CROWD; i++) all[i] = qv_spawn(w);
    qv_observe(w, .on = {qv_on_change(Health)}, .run = pass_on);
    enum { ROOM = 1 << 20 };
    char *text = calloc(1, ROOM);
    FILE *answers = fmemopen(text, ROOM, "w");
    for (int step = 1; step <= 3000; step++) {
        if (roll(3)) qv_try(w, .run = act);
        if (roll(3) == 0) act(w, NULL);
        qv_clock_advance(w, 0.5);
        qv_loop_step(w, NULL);
        for (size_t i = 0; step % 100 == 0 && i < CROWD; i++) {
            qv_why(w, all[i], Health, answers);
            qv_why(w, all[i], Mana, answers);
        }
    }
    fclose(answers);
    close_world(w);
    return text;
}

static size_t bytes_held;

static void *count_bytes(void *block, size_t size, void *user) {
    max_align_t *header = block ? (max_align_t *)block - 1 : NULL;
    size_t held = 0;
    if (header) memcpy(&held, header, sizeof held);
    bytes_held += size - held;
    if (!size) {
        free(header);
        return NULL;
    }
    header = realloc(header, sizeof *header + size);
    assert_non_null(header);
    return (max_align_t *)memcpy(header, &size, sizeof size) + 1;
}

static void bump_all(qv_world *w, const qv_rows *rows, void *user) {
    for (size_t i = 0; i < rows->count; i++) qv_edit_column(rows, Health)[i].n++;
}

typedef enum writer { BY_RULE, BY_QUERY, BY_QUIET_QUERY } writer;
enum { MEASURED = 20000 };

static size_t most_bytes_with(writer by, bool is_traced) {
    static qv_entity all[MEASURED];
    size_t most = 0;
    w = qv_world_create(&(qv_world_desc){.resize = count_bytes});
    for (int i = 0; i < MEASURED; i++) all[i] = qv_spawn_with(w, qv_value_of(Health));
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = hurt);
    if (is_traced) qv_trace_start(w, .capacity = 64);
    for (int round = 0; round < 5; round++) {
        for (int i = 0; by == BY_RULE && i < MEASURED; i++) qv_emit(w, all[i], Hit, {1});
        if (by == BY_QUERY) qv_query(w, .terms = {qv_edits(Health)}, .run = bump_all);
        if (by == BY_QUIET_QUERY) qv_query(w, .terms = {qv_quiet_edits(Health)}, .run = bump_all);
        fill_ring();
        if (bytes_held > most) most = bytes_held;
    }
    qv_world_destroy(w);
    return most;
}

TEST(a_kept_cause_takes_the_memory_that_the_manual_says) {
    static const size_t most[] = {[BY_RULE] = 1000, [BY_QUERY] = 1000, [BY_QUIET_QUERY] = 12};
    for (writer by = BY_RULE; by <= BY_QUIET_QUERY; by++) {
        size_t extra = most_bytes_with(by, true) - most_bytes_with(by, false);
        assert_in_range(extra / MEASURED, 8, most[by]);
    }
}

TEST(a_small_ring_answers_as_a_large_one_does) {
    char *small = answers_with(1), *large = answers_with(1 << 17);
    assert_true(strlen(large) > 100000);
    assert_string_equal(small, large);
    free(small);
    free(large);
}
