/* Saving a mod, loading that elsewhere and switching it, with each allocation refused in turn. */
#include <quiver/journal.h>

#include "mods/game.h"
#include "support/failing_allocator.h"
#include "json/folder.h"

static const char bag[] =
    "local Bag = qv.component('Bag', { gold = 'int', mood = { 'sad', 'glad' } })"
    "local Walk = qv.machine('Walk', { { 'still' }, rate = 0 })"
    "qv.world[Bag] = { gold = 7 } qv.spawn('purse', Bag) qv.find('hero')[Walk] = true";
static char *saved;

static void expect_bag(qv_world *w) {
    assert_string_equal(value_of(w, QV_WORLD, "ann.Bag"), "{'gold':7,'mood':'sad'}");
    assert_int_equal(count_facts(w, QV_FACT_ENTITY), 3);
    assert_int_equal(count_facts(w, QV_FACT_MEMBER), 1);
}

static void load_and_save_while_off(void) {
    qv_world *w = open_test_world();
    set_up_host(w);
    start_failing();
    bool has_loaded = succeeded(qv_load(w, NULL, .text = saved));
    char *text = has_loaded ? qv_save_text(w, QV_WORLD) : NULL;
    stop_failing();
    take_errors();
    assert_ok(qv_load(w, NULL, .text = text ? text : saved));
    free(text);
    expect_bag(w);
    close_test_world(w);
}

static void resume_and_unload(void) {
    qv_world *w = open_test_world();
    set_up_host(w);
    assert_ok(qv_load(w, NULL, .text = saved));
    qv_script *mod = open_mod(w, "ann");
    start_failing();
    load_rules(mod, bag);
    pause_failing();
    expect_bag(w);
    resume_failing();
    qv_mod_unload(qv_script_mod(mod));
    stop_failing();
    take_errors();
    assert_ok(load_rules(mod, bag));
    expect_bag(w);
    close_test_world(w);
}

static void switch_on_again(void) {
    qv_world *w = open_test_world();
    set_up_host(w);
    qv_script *mod = open_mod(w, "ann");
    assert_ok(load_rules(mod, bag));
    assert_ok(qv_mod_unload(qv_script_mod(mod)));
    start_failing();
    load_rules(mod, bag);
    stop_failing();
    take_errors();
    assert_int_equal(count_facts(w, QV_FACT_MEMBER), 1);
    close_test_world(w);
}

static void save_with_mod(const char *text) {
    qv_world *w = open_host();
    assert_ok(load_rules(open_mod(w, "ann"), text));
    saved = qv_save_text(w, QV_WORLD);
    close_world(w);
}

TEST(a_mod_loses_nothing_when_memory_runs_out) {
    save_with_mod(bag);
    fail_each_allocation(load_and_save_while_off, ONE_REFUSAL, 100);
    fail_each_allocation(resume_and_unload, TWO_REFUSALS, 100);
    fail_each_allocation(switch_on_again, ONE_REFUSAL, 10);
    free(saved);
}

static qv_status note_member(const qv_fact *f, void *user) {
    if (f->kind == QV_FACT_MEMBER) note("%s", qv_name_of(user, f->entity));
    return QV_OK;
}

static void switch_walkers_on_again(void) {
    const char *text = "local Walk = qv.machine('Walk', { 'still', rate = 0 })"
                       "qv.on(qv.types.Ping, function()"
                       "    for _, name in ipairs { 'a', 'b', 'c' } do qv.spawn(name, Walk) end "
                       "end)";
    qv_world *w = open_test_world();
    set_up_host(w);
    qv_script *mod = open_mod(w, "ann");
    assert_ok(load_rules(mod, text));
    qv_broadcast(w, Ping);
    assert_ok(qv_mod_unload(qv_script_mod(mod)));
    start_failing();
    load_rules(mod, text);
    stop_failing();
    take_errors();
    assert_ok(qv_describe(w, QV_WORLD, NULL, note_member, w));
    assert_log("a b c");
    close_test_world(w);
}

TEST(a_load_that_lacked_memory_leaves_the_members_in_their_order) {
    fail_each_allocation(switch_walkers_on_again, ONE_REFUSAL | TWO_REFUSALS, 10);
}

static const char greeter[] = "qv.on(qv.types.Ping, function() note 'mod' end)";

static void fail_to_resume_and_try_later(void) {
    qv_world *w = open_test_world();
    set_up_host(w);
    assert_ok(qv_load(w, NULL, .text = saved));
    qv_script *mod = open_mod(w, "ann");
    start_failing();
    assert_int_not_equal(load_rules(mod, "error 'in any case'"), QV_OK);
    stop_failing();
    take_errors();
    qv_observe(w, .on = {qv_on_event(Ping)}, .run = say, .user = "host");
    assert_ok(load_rules(mod, greeter));
    qv_broadcast(w, Ping);
    assert_log("host mod");
    close_test_world(w);
}

TEST(a_load_that_lacked_memory_gives_a_waiting_mod_no_earlier_place) {
    save_with_mod(greeter);
    fail_each_allocation(fail_to_resume_and_try_later, TWO_REFUSALS, 10);
    free(saved);
}

static const char *journal_path;
static bool compacts;

typedef struct {
    qv_world *world;
    qv_journal *journal;
    qv_script *mod;
} Recorded;

static Recorded open_recorded(qv_journal_mode mode) {
    Recorded g = {.world = open_test_world()};
    g.journal = qv_journal_open(g.world, journal_path, mode);
    set_up_host(g.world);
    g.mod = qv_script_open(g.world, .name = "ann");
    assert_ok(qv_journal_start(g.journal, NULL));
    return g;
}

static void switch_on_and_replay(void) {
    Recorded g = open_recorded(QV_RECORD);
    start_failing();
    load_rules(g.mod, "qv.spawn(qv.machine('Walk', { { 'still' }, rate = 0 }))");
    stop_failing();
    take_errors();
    if (compacts) assert_ok(qv_journal_compact(g.journal, NULL));
    assert_ok(qv_journal_close(g.journal, NULL));
    qv_mod_state state = qv_mod_state_of(qv_script_mod(g.mod));
    close_test_world(g.world);

    g = open_recorded(QV_REPLAY);
    assert_state(g.world, "ann", state);
    close_test_world(g.world);
}

TEST(a_journal_replays_after_a_load_that_was_short_of_memory) {
    journal_path = fresh_path();
    for (int i = 0; i < 2; i++) {
        compacts = i == 1;
        fail_each_allocation(switch_on_and_replay, ONE_REFUSAL, 50);
    }
}
