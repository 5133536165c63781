/* Each allocation of a script's life fails in turn: the world's, the library's and Lua's. */
#include <quiver/lua.h>
#include <string.h>

#include "fixture.h"
#include "support/failing_allocator.h"

#define FOLDER SOURCE_FOLDER "/out_of_memory/"

static const char *file;

static void check_load_still_works(qv_world *w, qv_script *script) {
    stop_failing();
    qv_source rules = {"fine.lua", "require 'quiver'.spawn 'fine'", 0};
    rules.size = strlen(rules.text);
    if (script) assert_ok(qv_script_load_sources(script, &rules, 1));
    if (script) assert_true(qv_find(w, "fine"));
    close_test_world(w);
}

static void opening(void) {
    qv_world *w = open_test_world();
    start_failing();
    qv_script *script = qv_script_open(w, .seed = 1);
    if (!script) assert_false(succeeded(qv_last_status(w)));
    check_load_still_works(w, script);
}

TEST(a_script_that_is_short_of_memory_opens_or_says_so) {
    fail_each_allocation(opening, TWO_REFUSALS, 300);
}

/* Running out of memory is one more error of a script's, and is reported as such. */
static bool went_well(qv_status status) {
    if (status && status != QV_NO_MEMORY) assert_error("memory");
    assert_true(!status || allocation_failed());
    return !status;
}

static void running(void) {
    qv_world *w = open_test_world();
    qv_script *script = qv_script_open(w, .seed = 1);
    start_failing();
    if (went_well(qv_script_load(script, file))) {
        went_well(qv_script_watch(script, true));
        qv_clock_advance(w, QV_SECONDS(1));
        qv_loop_step(w, NULL);
        assert_true(allocation_failed() || qv_find(w, "done"));
    }
    check_load_still_works(w, script);
}

TEST(rules_that_are_short_of_memory_load_or_say_so) {
    file = FOLDER "rules.lua";
    fail_each_allocation(running, TWO_REFUSALS | LASTING, 200);
}

TEST(signals_and_routines_that_are_short_of_memory_load_or_say_so) {
    file = FOLDER "signals_and_routines.lua";
    fail_each_allocation(running, TWO_REFUSALS | LASTING, 200);
}

TEST(lists_that_are_short_of_memory_change_or_say_so) {
    file = FOLDER "lists.lua";
    fail_each_allocation(running, TWO_REFUSALS | LASTING, 200);
}

/* Each version has its own field, and says its name in whatever it does. */
#define VERSION(name)                                                                              \
    "local Buff = qv.component('Buff', { text = 'string', " name " = 'int',"                       \
    "  ranks = { { n = 'int', " name                                                               \
    " = 'string[]' }, '[]' } }, { default = { ranks = { { n = 1 } } } })"                          \
    "local Hit = qv.event('Hit', { why = 'string', " name " = 'int' })"                            \
    "local Mood = qv.state('Mood', { '" name "', 'calm', 'angry' })"                               \
    "local Guard = qv.machine('Guard', { { 'up', run = function() qv.wait(1) note 'woke' end } })" \
    "local orc = qv.spawn('orc', Buff { text = 'haste' }, Mood 'calm', Guard)"                     \
    "qv.kept.last, string." name " = '" name "', true\n"                                           \
    "orc:after(1.5, Hit { why = 'late' }, { owner = { orc, Mood, 'calm' } })"                      \
    "qv.every(2, function() note 'beat' end)"                                                      \
    "qv.hook(Buff, { remove = function() note 'removed' end })"                                    \
    "qv.on(Hit, function(e, hit)"                                                                  \
    "  note('" name "', hit.why, e[Buff].text, e[Mood], qv.kept.last, string.old, string.new)"     \
    "  e[Buff] = nil "                                                                             \
    "end)"

static void reloading(void) {
    qv_world *w = open_test_world();
    qv_script *script = open_script(w, (qv_script_desc){0});
    use_default_collector(qv_script_state(script));
    assert_ok(load_rules(script, VERSION("old")));
    pass_time(w, 0.5);
    qv_image *image = qv_image_capture(w, QV_WORLD, NULL);
    start_failing();
    bool passed = went_well(load_rules(script, VERSION("new")));
    stop_failing();

    assert_int_equal(qv_find_field(qv_find_type(w, "Buff"), "new") != NULL, passed);
    take_errors();
    pass_time(w, 1.6);
    assert_log(passed ? "woke new:late:haste:calm:new:nil:true removed beat"
                      : "woke old:late:haste:calm:old:true:nil removed beat");
    assert_ok(qv_image_restore(image, NULL, NULL));
    qv_image_destroy(image);
    assert_ok(load_rules(
        script, VERSION("last") "assert(orc[Buff].text == 'haste' and orc[Buff].ranks[1].n == 1)"));
    check_load_still_works(w, script);
    take_log();
}

TEST(a_reload_that_is_short_of_memory_happens_whole_or_not_at_all) {
    fail_each_allocation(reloading, TWO_REFUSALS | LASTING, 100);
}

static void restoring(void) {
    qv_world *w = open_test_world();
    qv_script *script = qv_script_open(w, .seed = 1);
    assert_ok(load_rules(script, "qv.spawn 'orc' qv.every(1, qv.event 'Toll')"));
    qv_image *image = qv_image_capture(w, QV_WORLD, NULL);
    qv_entity later = qv_spawn(w);
    start_failing();
    qv_status status = qv_image_restore(image, NULL, NULL);
    stop_failing();
    assert_int_equal(qv_alive(w, later), !succeeded(status));
    qv_image_destroy(image);
    close_test_world(w);
}

TEST(a_restore_is_whole_or_refused_when_a_script_is_short_of_memory) {
    fail_each_allocation(restoring, LASTING, 30);
}

static void reading_a_computed(void) {
    qv_world *w = open_test_world();
    qv_script *script = qv_script_open(w, .seed = 1);
    start_failing();
    load_rules(script, "local N = qv.component('N', 'int')"
                       "local total = qv.computed(function() return qv.count(N) end)"
                       "qv.effect(function() return total.value end)");
    stop_failing();
    assert_null(strstr(take_errors(), "a nil was raised"));
    close_test_world(w);
}

TEST(a_computed_that_lacked_memory_says_so_though_a_second_read_would_work) {
    fail_each_allocation(reading_a_computed, ONE_REFUSAL | TWO_REFUSALS, 30);
}
