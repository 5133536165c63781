/* Computeds that fail, cycles, and chains that are too long to nest. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"
#include "nodes.h"
#include "validate.h"

static qv_signal divisor;
static int divisions;

TRACKED(divide) {
    int by = get_int(w, divisor);
    divisions++;
    if (by == 0) {
        qv_set_failure(w, QV_INVALID, "division by zero");
    } else {
        qv_set_result(w, int, 12 / by);
    }
}

static qv_signal new_quotient(qv_world *w, int by) {
    divisor = new_int(w, by);
    divisions = 0;
    return qv_computed_create(w, int, .run = divide);
}

TRACKED(show_or_explain) {
    const char *why = qv_signal_failure(w, *(qv_signal *)user);
    if (why) {
        note("%s(%s)", qv_status_name(qv_last_status(w)), why);
    } else {
        show_int(w, user);
    }
}

TEST(a_failure_is_cached_spreads_to_readers_and_clears) {
    qv_world *w = open_world();
    sum more = {.a = new_quotient(w, 4), .b = new_int(w, 0)};
    qv_signal total = new_sum(w, &more);
    qv_effect_create(w, .run = show_or_explain, .user = &total);
    set_int(w, divisor, 0);
    assert_null(qv_signal_try_get(w, total, int));
    assert_null(qv_signal_try_get(w, more.a, int));
    assert_int_equal(divisions, 2);
    set_int(w, more.b, 1);
    set_int(w, more.b, 0);
    validate_graph(w);
    set_int(w, divisor, 4);
    assert_log("3 QV_INVALID(division by zero) 3");
    close_world(w);
}

TRACKED(or_minus_one) {
    const int *value = qv_signal_try_get(w, *(qv_signal *)user, int);
    qv_set_result(w, int, value ? *value : -1);
}

TEST(a_computed_that_tries_handles_the_failure) {
    qv_world *w = open_world();
    qv_signal quotient = new_quotient(w, 0);
    qv_signal safe = qv_computed_create(w, int, .run = or_minus_one, .user = &quotient);
    qv_effect_create(w, .run = show_int, .user = &safe);
    set_int(w, divisor, 100);
    set_int(w, divisor, 0);
    assert_log("-1 0 -1");
    close_world(w);
}

TEST(a_failure_that_nobody_handles_is_reported_once_and_reads_as_the_earlier_value) {
    qv_world *w = open_world();
    qv_signal quotient = new_quotient(w, 4);
    for (int i = 0; i < 2; i++) qv_effect_create(w, .run = show_int, .user = &quotient);
    set_int(w, divisor, 0);
    const char *report = strstr(take_errors(), "has failed: division by zero");
    assert_true(report && !strstr(report + 1, "has failed"));
    assert_log("3 3 3 3");
    close_world(w);
}

TRACKED(peek_at) { qv_set_result(w, int, qv_signal_peek(w, *(qv_signal *)user, int)); }

TEST(a_reader_that_only_peeked_recovers_too) {
    qv_world *w = open_world();
    qv_signal quotient = new_quotient(w, 0);
    qv_signal copy = qv_computed_create(w, int, .run = peek_at, .user = &quotient);
    assert_string_equal(qv_signal_failure(w, copy), "division by zero");
    set_int(w, divisor, 6);
    assert_int_equal(get_int(w, copy), 2);
    close_world(w);
}

TRACKED(fail_with_success) { qv_set_failure(w, QV_OK, NULL); }

TEST(only_a_computed_can_fail_and_only_with_a_failure) {
    qv_world *w = open_world();
    assert_status(qv_set_failure(w, QV_INVALID, NULL), QV_MISUSE);
    assert_error("no computed is running");
    get_int(w, qv_computed_create(w, int, .run = fail_with_success));
    assert_error("QV_OK is no failure");
    assert_non_null(qv_signal_failure(w, (qv_signal){0}));
    assert_status(qv_last_status(w), QV_STALE);
    close_world(w);
}

/* A cell adds 1 to each of the two cells that it names, if it names any. */
typedef struct cell {
    qv_signal value, names[2];
    int shown; /* -1 for a cycle */
} cell;

static cell *cells;
static long runs;

TRACKED(work_out_cell) {
    const cell *c = user;
    int total = 1;
    runs++;
    for (int i = 0; i < 2; i++) {
        int other = get_int(w, c->names[i]);
        if (other >= 0) total += get_int(w, cells[other].value);
    }
    qv_set_result(w, int, total % 1000003);
}

TRACKED(show_cell) {
    cell *c = user;
    const int *value = qv_signal_try_get(w, c->value, int);
    c->shown = value ? *value : -1;
    if (!value) assert_status(qv_last_status(w), QV_CYCLE);
}

/* Each cell names the next. */
static qv_world *open_cells(int count) {
    qv_world *w = open_world();
    cells = calloc((size_t)count, sizeof *cells);
    for (int i = 0; i < count; i++) {
        cells[i].names[0] = new_int(w, i + 1 < count ? i + 1 : -1);
        cells[i].names[1] = new_int(w, -1);
        cells[i].value = qv_computed_create(w, int, .run = work_out_cell, .user = &cells[i]);
    }
    runs = 0;
    return w;
}

static void close_cells(qv_world *w) {
    validate_graph(w);
    close_world(w);
    free(cells);
}

enum { LONG = 50000 };

static void *show_first_cell(void *w) {
    qv_effect_create(w, .run = show_cell, .user = &cells[0]);
    return NULL;
}

/* The sanitizer makes each frame several times as large. */
#if defined(__SANITIZE_ADDRESS__) || HAS_FEATURE(address_sanitizer)
enum { STACK_SIZE = 4 << 20 };
#else
enum { STACK_SIZE = 1 << 20 };
#endif

TEST(an_effects_first_read_of_a_long_chain_succeeds_on_a_small_stack) {
    qv_world *w = open_cells(LONG);
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK_SIZE);
    assert_int_equal(pthread_create(&thread, &small, show_first_cell, w), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&small);
    assert_int_equal(cells[0].shown, LONG);
    assert_in_range(runs, LONG, 3 * LONG);
    set_int(w, cells[LONG - 2].names[0], -1);
    assert_int_equal(cells[0].shown, LONG - 1);
    close_cells(w);
}

TEST(a_deep_read_that_comes_out_equal_runs_no_effect) {
    qv_world *w = open_cells(2001);
    set_int(w, cells[1000].names[0], -1);
    qv_effect_create(w, .run = show_int, .user = &cells[0].value);
    set_int(w, cells[0].names[0], 1001);
    assert_log("1001");
    close_cells(w);
}

TEST(a_cycle_through_many_watched_cells_is_found_in_linear_time) {
    enum { CELLS = 8000 };
    for (int is_new = 0; is_new < 2; is_new++) {
        qv_world *w = open_cells(CELLS);
        if (is_new) set_int(w, cells[CELLS - 1].names[0], 0);
        for (int i = 0; i < CELLS; i++) qv_effect_create(w, .run = show_cell, .user = &cells[i]);
        set_int(w, cells[CELLS - 1].names[0], 0);
        for (int i = 0; i < CELLS; i++) assert_int_equal(cells[i].shown, -1);
        set_int(w, cells[CELLS / 2].names[0], -1);
        assert_int_equal(cells[CELLS / 2 + 1].shown, CELLS);
        assert_in_range(runs, CELLS, 7 * CELLS);
        close_cells(w);
    }
}

enum { FEW = 12 };

static int value_from_scratch(qv_world *w, int index, int depth, int *known) {
    if (known[index]) return known[index];
    if (depth > FEW) return -1;
    int total = 1;
    for (int i = 0; i < 2 && total > 0; i++) {
        int other = get_int(w, cells[index].names[i]);
        int value = other < 0 ? 0 : value_from_scratch(w, other, depth + 1, known);
        total = value < 0 ? -1 : total + value;
    }
    return known[index] = total;
}

TEST(random_cycles_fail_just_the_cells_that_reach_them) {
    qv_world *w = open_cells(FEW);
    for (int i = 0; i < FEW; i += 2) qv_effect_create(w, .run = show_cell, .user = &cells[i]);
    uint64_t seed = 5;
    int failed = 0;
    for (int round = 0; round < 4000; round++) {
        qv_batch_begin(w);
        for (uint32_t left = 1 + random_below(&seed, 3); left > 0; left--) {
            int other = random_below(&seed, 9) < 4 ? (int)random_below(&seed, FEW) : -1;
            cell *c = &cells[random_below(&seed, FEW)];
            set_int(w, c->names[random_below(&seed, 2)], other);
            int known[FEW] = {0}, read = (int)random_below(&seed, FEW);
            if (random_below(&seed, 2)) continue;
            const int *value = qv_signal_try_get(w, cells[read].value, int);
            int got = value ? *value : -1;
            assert_int_equal(got, value_from_scratch(w, read, 0, known));
        }
        assert_ok(qv_batch_end(w));
        int known[FEW] = {0};
        for (int i = 0; i < FEW; i += 2)
            assert_int_equal(cells[i].shown, value_from_scratch(w, i, 0, known));
        failed += cells[0].shown < 0;
        validate_graph(w);
    }
    assert_in_range(failed, 400, 3600);
    close_cells(w);
}
