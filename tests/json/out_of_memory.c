/* Each allocation fails in turn. A call then works, or says that it had no memory. */
#include <quiver/journal.h>
#include <stdlib.h>
#include <string.h>

#include "support/failing_allocator.h"
#include "json/folder.h"
#include "json/sample_game.h"

#define EVERY_WAY (ONE_REFUSAL | LASTING)

static char *fixture;
static const char *path;

static qv_world *open_realm(void) {
    qv_world *w = open_test_world();
    sample_game_set_up(w);
    return w;
}

static qv_world *open_fixture(void) {
    qv_world *w = open_realm();
    assert_ok(qv_load(w, NULL, .text = fixture));
    return w;
}

static void fail_with_files(void (*scenario)(void), long at_least) {
    fixture = read_file(FIXTURES "/version1.json");
    path = fresh_path();
    fail_each_allocation(scenario, EVERY_WAY, at_least);
    free(fixture);
}

static void a_value(void) {
    qv_world *w = open_test_world();
    Hero hero = {.huge = UINT64_MAX, .code = "a\xff", .bag = {{0.1F, "rope", 1}}}, copy;
    json_t *expected = qv_to_json(w, qv_value_of(Hero, hero));
    start_failing();
    json_t *json = qv_to_json(w, qv_value_of(Hero, hero));
    if (json) assert_true(json_equal(json, expected));
    if (!json) assert_false(succeeded(qv_last_status(w)));
    if (succeeded(qv_from_json(w, expected, &copy, qv_type_of(Hero)))) {
        assert_string_equal(copy.bag[0].label, "rope");
        assert_string_equal(copy.code, hero.code);
        qv_value_destroy(w, qv_type_of(Hero), &copy);
    }
    json_decref(json);
    json_decref(expected);
    close_test_world(w);
}

TEST(a_value_that_is_short_of_memory_is_converted_rightly_or_not_at_all) {
    fail_each_allocation(a_value, EVERY_WAY, 40);
}

static qv_status save_at_once(qv_world *w) { return qv_save(w, path); }

static void keep_status(qv_world *w, qv_status status, const char *fault, void *kept) {
    *(qv_status *)kept = status;
}

static qv_status save_in_background(qv_world *w) {
    qv_status outcome = QV_TIMEOUT;
    qv_status status = qv_save(w, path, .done = keep_status, .user = &outcome);
    while (!status && outcome == QV_TIMEOUT) qv_loop_step(w, NULL);
    return status ? status : outcome;
}

static qv_status save_as_text(qv_world *w) {
    char *text = qv_save_text(w, QV_WORLD);
    if (!text) return qv_last_status(w);
    write_file(path, text, strlen(text));
    free(text);
    return QV_OK;
}

static qv_status (*save)(qv_world *w);

static void a_save(void) {
    qv_world *w = open_fixture();
    char *expected = qv_save_text(w, QV_WORLD);
    const char *old = "{\"format\":\"quiver snapshot\"}";
    write_file(path, old, strlen(old));
    start_failing();
    bool saved = succeeded(save(w));
    close_test_world(w);
    char *text = read_file(path);
    assert_string_equal(text, saved ? expected : old);
    free(text);
    free(expected);
}

TEST(a_save_that_is_short_of_memory_is_whole_or_leaves_the_old_one) {
    qv_status (*const ways[])(qv_world *) = {save_at_once, save_in_background, save_as_text};
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        save = ways[i];
        fail_with_files(a_save, 100);
    }
}

static void a_load(void) {
    qv_world *w = open_realm(), *expected = open_fixture();
    start_failing();
    bool loaded = succeeded(qv_load(w, FIXTURES "/version1.json"));
    stop_failing();
    if (loaded) assert_same_worlds(expected, w);
    close_test_world(w);
    qv_world_destroy(expected);
}

TEST(a_load_that_is_short_of_memory_does_not_blame_the_file) { fail_with_files(a_load, 300); }

static qv_status redo(qv_world *w, const json_t *note, void *user) {
    return qv_set(w, QV_WORLD, Health, {(int)json_integer_value(note)});
}

static qv_journal *open_journal(qv_world *w, qv_journal_mode mode) {
    qv_journal *journal = qv_journal_open(w, path, mode, .redo = redo);
    if (!journal) assert_false(succeeded(qv_last_status(w)));
    pause_failing();
    qv_register(w, Health, Hit, Burning);
    resume_failing();
    return journal;
}

/* They are counted in the world, as a journal that is short of memory compacts itself. */
OBSERVER(count_hit) { qv_quiet_edit(w, QV_WORLD, Story)->hash++; }

static qv_world *open_counting_world(void) {
    qv_world *w = open_test_world();
    qv_set(w, QV_WORLD, Story);
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = count_hit);
    return w;
}

static int hits_in(qv_world *w) { return (int)qv_get(w, QV_WORLD, Story)->hash; }

/* Gives how many hits took effect. */
static int record(void) {
    qv_world *w = open_counting_world();
    json_t *note = json_integer(5);
    start_failing();
    qv_journal *journal = open_journal(w, QV_RECORD);
    if (journal && succeeded(qv_journal_start(journal, NULL))) {
        for (int i = 0; i < 3; i++) succeeded(qv_emit(w, QV_WORLD, Hit, {i, QV_WORLD, "ow"}));
        qv_journal_hold(journal);
        succeeded(qv_journal_note(journal, redo(w, note, NULL) ? NULL : note, NULL));
    }
    succeeded(qv_journal_close(journal, NULL));
    json_decref(note);
    int hits = hits_in(w);
    close_test_world(w);
    return hits;
}

static qv_status replay(qv_journal_mode mode, int *hits, void (*before_opening)(void)) {
    qv_world *w = open_counting_world();
    before_opening();
    qv_journal *journal = open_journal(w, mode);
    qv_status status = journal ? qv_journal_start(journal, NULL) : QV_NO_MEMORY;
    if (!status && mode == QV_RESUME) status = qv_journal_compact(journal, NULL);
    stop_failing();
    assert_ok(qv_journal_close(journal, NULL));
    *hits = hits_in(w);
    close_test_world(w);
    return status;
}

static void a_recording(void) {
    write_file(path, "", 0);
    int hits = record(), replayed = 0;
    if (hits) assert_ok(replay(QV_REPLAY, &replayed, stop_failing));

    /* One may be recorded, and then find no memory to be sent with. */
    assert_in_range(replayed, hits, 3);
}

TEST(a_journal_that_was_short_of_memory_still_replays) { fail_with_files(a_recording, 100); }

static void a_prefab_under_a_journal(void) {
    write_file(path, "", 0);
    qv_world *w = open_test_world();
    qv_journal *journal = qv_journal_open(w, path, .mode = QV_RECORD);
    qv_entity top = qv_spawn_with(w, qv_value_of(qv_name, {"top"}));
    qv_spawn_with(w, qv_value_of(qv_name, {"child"}), qv_value_of(qv_parent, {top}));
    qv_image *prefab = qv_image_capture(w, top, NULL);
    assert_ok(qv_journal_start(journal, NULL));
    start_failing();
    qv_image_spawn(prefab);
    stop_failing();
    qv_image_destroy(prefab);
    assert_ok(qv_journal_close(journal, NULL));
    close_test_world(w);

    w = open_test_world();
    journal = qv_journal_open(w, path, .mode = QV_REPLAY);
    qv_spawn_with(w, qv_value_of(qv_name, {"top"}));
    qv_spawn_with(w, qv_value_of(qv_name, {"child"}), qv_value_of(qv_parent, {top}));
    assert_ok(qv_journal_start(journal, NULL));
    close_test_world(w);
}

TEST(a_copy_that_was_taken_away_for_lack_of_memory_is_not_in_the_replay) {
    path = fresh_path();
    fail_each_allocation(a_prefab_under_a_journal, EVERY_WAY | TWO_REFUSALS, 20);
}

static char *recording;

static void a_resumption(void) {
    int hits = 0;
    write_file(path, recording, strlen(recording));
    if (succeeded(replay(QV_RESUME, &hits, start_failing))) {
        assert_int_equal(hits, 3);
        assert_ok(replay(QV_REPLAY, &hits, stop_failing));
        return;
    }
    char *text = read_file(path);
    assert_int_equal(strncmp(text, recording, strlen(recording)), 0);
    free(text);
}

TEST(a_replay_that_is_short_of_memory_keeps_every_record) {
    path = fresh_path();
    assert_int_equal(record(), 3);
    recording = read_file(path);

    /* A last record with no line's end must not be taken for a torn one. */
    recording[strlen(recording) - 1] = '\0';
    fail_each_allocation(a_resumption, EVERY_WAY, 100);
    free(recording);
}

static size_t entries;

static void a_trace(void) {
    qv_fault fault;
    start_failing();
    qv_trace *trace = qv_trace_load(path, &fault);
    stop_failing();
    if (trace) assert_int_equal(qv_trace_count(trace), entries);
    if (!trace) assert_contains(fault.text, "out of memory", __FILE__, __LINE__);
    qv_trace_destroy(trace);
}

TEST(a_trace_that_is_short_of_memory_loads_whole_or_says_so) {
    qv_world *w = open_realm();
    assert_ok(qv_trace_start(w));
    qv_set(w, spawn_named(w, "orc"), Health, {3});
    qv_trace *trace = qv_trace_take(w, 0);
    entries = qv_trace_count(trace);
    FILE *file = fopen(path = fresh_path(), "w");
    assert_ok(qv_trace_write(trace, QV_TRACE_CHROME, file));
    fclose(file);
    qv_trace_destroy(trace);
    qv_world_destroy(w);
    fail_each_allocation(a_trace, EVERY_WAY, 100);
}
