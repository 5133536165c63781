/* Lua mods in a running world. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "mods/game.h"
#include "json/folder.h"

TEST(two_mods_keep_types_of_one_name_apart) {
    qv_world *w = open_host();
    assert_ok(load_rules(open_mod(w, "ann"),
                         "qv.world[qv.component('Weapon', { angle = 'int' })] = "
                         "{ angle = 3 } note(qv.types.Weapon.name)"));
    assert_ok(load_rules(open_mod(w, "bob"),
                         "qv.world[qv.component('Weapon', { bolts = 'int' })] = "
                         "{ bolts = 4 } note(qv.types.Weapon.name)"));
    assert_log("ann.Weapon bob.Weapon");
    assert_string_equal(value_of(w, QV_WORLD, "ann.Weapon"), "{'angle':3}");
    assert_string_equal(value_of(w, QV_WORLD, "bob.Weapon"), "{'bolts':4}");
    assert_null(qv_find_type(w, "Weapon"));
    close_world(w);
}

TEST(an_exported_type_is_shared_and_has_one_mod) {
    qv_world *w = open_host();
    qv_script *ann = open_mod(w, "ann"), *bob = open_mod(w, "bob");
    const char *declares = "qv.world[qv.component('Mana', 'int', { export = true })] = 5";
    assert_ok(load_rules(ann, declares));
    assert_ok(qv_mod_unload(qv_script_mod(ann)));
    assert_status(load_rules(bob, declares), QV_MISUSE);
    assert_error("bob/rules.lua:1: Mana is declared already, by the mod ann");
    assert_status(load_rules(bob, "qv.component('Hero', nil, { export = true })"), QV_MISUSE);
    assert_error("Hero is declared already, by the game");
    assert_state(w, "bob", QV_MOD_OFF);
    assert_ok(load_rules(bob, "note(qv.world[qv.types.Mana])"));
    assert_log("5");
    close_world(w);
}

TEST(scripts_with_no_name_say_that_they_clash_and_take_up_what_a_closed_one_left) {
    qv_world *w = open_host();
    qv_script *first = open_mod(w, NULL), *second = open_mod(w, NULL);
    assert_ok(load_rules(first, "qv.world[qv.component('Blade', { a = 'int' })] = { a = 7 }"));
    const char *wider = "note(qv.world[qv.component('Blade', { a = 'int', b = 'int' })].a)";
    assert_status(load_rules(second, wider), QV_MISUSE);
    assert_error("Blade is declared already, by another script");
    assert_ok(qv_script_close(first));
    assert_ok(load_rules(open_mod(w, NULL), wider));
    assert_log("7");
    close_world(w);
}

TEST(errors_traces_and_limits_carry_the_name) {
    qv_world *w = open_host();
    qv_trace_start(w);
    qv_script *ann = open_script(w, (qv_script_desc){.name = "ann", .instruction_limit = 100000});
    assert_status(load_rules(ann, "("), QV_MISUSE);
    assert_error("ann/rules.lua:1:");
    assert_status(qv_script_load_sources(ann, &(qv_source){"main.lua", "\x1bLua", 4}, 1),
                  QV_MISUSE);
    assert_error("ann/main.lua");
    assert_ok(load_rules(ann, "qv.on(qv.types.Ping, function()\nwhile true do end end)"));
    qv_broadcast(w, Ping);
    assert_error("ann/rules.lua:2: stopped after");
    qv_trace *trace = qv_trace_take(w, 0);
    assert_string_equal(qv_trace_at(trace, qv_trace_count(trace) - 2)->name, "ann/rules.lua:1");
    qv_trace_destroy(trace);
    close_world(w);
}

static void say_frame(qv_world *w, const qv_frame *frame, void *word) { note("%s", (char *)word); }

TEST(a_mod_joins_the_hosts_tick_at_a_priority_and_keeps_its_place_in_a_reload) {
    qv_world *w = open_host();
    qv_system_add(w, .tick = host_tick, .run = say_frame, .user = "move");
    qv_script *ann = open_mod(w, "ann");
    const char *text = "qv.system(function(dt) note(dt) end, { priority = 1 })"
                       "qv.system(function() note 'steer' end)"
                       "qv.system(function() note 'late' end, { priority = -1, every = 2 })";
    assert_ok(load_rules(ann, text));
    qv_system_add(w, .tick = host_tick, .run = say_frame, .user = "draw");
    pass_time(w, 0.1);
    assert_ok(load_rules(ann, text));
    pass_time(w, 0.1);
    assert_ok(qv_mod_unload(qv_script_mod(ann)));
    pass_time(w, 0.1);
    assert_log("0.1 move steer draw 0.1 move steer draw late move draw");
    assert_status(load_rules(open_script(w, (qv_script_desc){0}), text), QV_MISUSE);
    assert_error("no .tick to join");
    close_world(w);
}

TEST(unloading_ends_spawns_and_callbacks_and_leaves_data_and_timed_changes) {
    qv_world *w = open_host();
    qv_entity hero = qv_find(w, "hero");
    qv_script *mod = open_mod(w, "blades");
    assert_ok(load_rules(mod, blades));
    pass_time(w, 1);
    qv_broadcast(w, Ping);
    assert_ok(qv_mod_unload(qv_script_mod(mod)));
    assert_state(w, "blades", QV_MOD_OFF);
    assert_int_equal(count_facts(w, QV_FACT_ENTITY), 2);
    assert_int_equal(count_facts(w, QV_FACT_TIMER), 1);
    qv_broadcast(w, Ping);
    assert_int_equal(qv_get(w, hero, Speed)->value, 9);
    pass_time(w, 2);
    assert_int_equal(qv_get(w, hero, Speed)->value, 1);

    assert_ok(load_rules(mod, blades));
    qv_broadcast(w, Ping);
    assert_log("2:2:2:10:low:nil 3:2:2:0:high:low");
    close_world(w);
}

TEST(each_mod_has_its_own_clocks_and_a_continued_one_repeats_no_tween) {
    const char *text = "local clock = qv.clock() note(clock.paused) clock:pause()"
                       "local Glow = qv.component('Glow', 'float')"
                       "note(qv.spawn(Glow(0)):tween(Glow, 8, 4).paused)";
    qv_world *w = open_host();
    assert_ok(load_rules(open_mod(w, "ann"), text));
    assert_ok(load_rules(open_mod(w, "bob"), text));
    w = continue_elsewhere(w);
    assert_ok(load_rules(open_mod(w, "ann"), text));
    assert_log("false false false false true false");
    assert_int_equal(count_facts(w, QV_FACT_TIMER), 2);
    close_world(w);
}

TEST(a_mod_that_fails_to_switch_on_loses_no_member) {
#define DECLARES "local Walk = qv.machine('Walk', { { 'still' }, { 'moving' }, rate = 0 })"
    qv_world *w = open_host();
    qv_script *mod = open_mod(w, "ann");
    assert_ok(load_rules(mod, DECLARES "qv.find('hero')[Walk] = true"));
    assert_ok(qv_mod_unload(qv_script_mod(mod)));
    assert_status(load_rules(mod, DECLARES "error 'a slip'"), QV_MISUSE);
    assert_error("a slip");
    assert_int_equal(count_facts(w, QV_FACT_MEMBER), 1);
    assert_ok(load_rules(mod, DECLARES));
    assert_int_equal(qv_crowd_count(qv_find_crowd(w, "ann.Walk"), "still"), 1);
    assert_ok(qv_mod_unload(qv_script_mod(mod)));
    assert_int_equal(count_facts(w, QV_FACT_MEMBER), 1);
    close_world(w);
}

TEST(what_a_mod_owns_ends_while_its_rules_still_run) {
    qv_world *w = open_host();
    qv_script *mod = open_mod(w, "ann");
    assert_ok(load_rules(mod, "qv.cleanup(qv.mod, function() note 'undone' end)"
                              "qv.on_dying(function(e) note(e.name) end)"
                              "qv.on(qv.types.Ping, function()"
                              "  qv.spawn 'loot' qv.spawn('pet', { owner = qv.mod }) end)"));
    qv_broadcast(w, Ping);
    qv_cleanup_create(w, qv_owned_by_mod(qv_script_mod(mod)), say_released, "host");
    assert_ok(qv_script_close(mod));
    assert_log("undone released:host pet");
    assert_true(qv_find(w, "loot"));
    close_world(w);
}

TEST(events_that_a_mod_repeats_end_with_it_even_after_a_load) {
    qv_world *w = open_host();
    qv_script *mod = open_mod(w, "ann");
    assert_ok(load_rules(mod, "local Ping = qv.types.Ping qv.every(0.5, Ping)"
                              "qv.on(Ping, function() qv.find('hero'):every(1, Ping) end,"
                              "      { once = true })"));
    pass_time(w, 0.6);
    reload_world(w);
    assert_int_equal(count_facts(w, QV_FACT_TIMER), 2);
    assert_ok(qv_mod_unload(qv_script_mod(mod)));
    assert_int_equal(count_facts(w, QV_FACT_TIMER), 0);
    close_world(w);
}

TEST(so_do_those_of_a_script_with_no_name) {
    qv_world *w = open_host();
    qv_observe(w, .on = {qv_on_event(Ping)}, .run = say, .user = "ping");
    qv_script *script = open_mod(w, NULL);
    assert_ok(load_rules(script, "qv.every(0.5, qv.types.Ping)"));
    reload_world(w);
    pass_time(w, 0.5);
    assert_ok(qv_script_close(script));
    pass_time(w, 2);
    assert_log("ping");
    close_world(w);
}

TEST(a_mod_that_is_loaded_again_changes_its_types_as_a_reload_does) {
    qv_world *w = open_host();
    qv_script *mod = open_mod(w, "ann");
    assert_ok(load_rules(mod, "qv.world[qv.component('Bag', { gold = 'int' })] = { gold = 7 }"));
    assert_ok(qv_script_close(mod));
    mod = open_mod(w, "ann");
    assert_status(load_rules(mod, "qv.spawn() qv.component('Bag', { coins = 'int' })"), QV_MISUSE);
    assert_error("ann.Bag would lose \"gold\"");
    assert_int_equal(count_facts(w, QV_FACT_ENTITY), 2);
    assert_ok(load_rules(mod, "qv.component('Bag', { coins = 'float', keys = 'int' },"
                              "             { rename = { gold = 'coins' } })"));
    assert_string_equal(value_of(w, QV_WORLD, "ann.Bag"), "{'coins':7.0,'keys':0}");
    close_world(w);
}

static void switch_ten_times(bool closes) {
    qv_world *w = open_host();
    qv_script *mod = open_mod(w, "blades");
    size_t entities = 0, timers = 0;
    long blocks = 0;
    int lua_kib = 0;
    for (int i = 0; i < 10; i++) {
        assert_ok(load_rules(mod, blades));
        qv_broadcast(w, Ping);
        reload_world(w);
        pass_time(w, 1.5);
        assert_int_equal(count_facts(w, QV_FACT_ENTITY), 4);
        assert_ok(closes ? qv_script_close(mod) : qv_mod_unload(qv_script_mod(mod)));
        if (closes) mod = open_mod(w, "blades");
        reload_world(w);
        lua_gc(qv_script_state(mod), LUA_GCCOLLECT);
        lua_gc(qv_script_state(mod), LUA_GCCOLLECT);
        if (i == 0) {
            entities = count_facts(w, QV_FACT_ENTITY);
            timers = count_facts(w, QV_FACT_TIMER);
            blocks = memory.live;
            lua_kib = lua_gc(qv_script_state(mod), LUA_GCCOUNT);
        }
        assert_int_equal(count_facts(w, QV_FACT_ENTITY), entities);
        assert_int_equal(count_facts(w, QV_FACT_TIMER), timers);
        assert_in_range(memory.live, 0, blocks);
        assert_in_range(lua_gc(qv_script_state(mod), LUA_GCCOUNT), 0, lua_kib + 2);
    }
    assert_string_equal(value_of(w, qv_find(w, "hero"), "blades.Weapon"),
                        "{'edge':'keen','level':11}");
    take_log();
    close_world(w);
}

TEST(ten_times_on_and_off_leave_no_more_than_one) {
    switch_ten_times(false);
    switch_ten_times(true);
}

TEST(a_mod_that_keeps_running_away_is_switched_off_and_named) {
    qv_world *w = open_host();
    qv_script *bad = open_script(
        w, (qv_script_desc){.name = "bad", .tick = host_tick, .instruction_limit = 100000});
    const char *text = "qv.spawn 'junk' qv.system(function() note 'bad' while true do end end)";
    assert_ok(load_rules(bad, text));
    assert_ok(load_rules(open_mod(w, "good"), "qv.system(function() note 'good' end)"));
    qv_clock_advance(w, 0.5);
    qv_loop_step(w, NULL);
    assert_log("bad good bad good bad good good good");
    assert_error("the mod bad has run away 3 times, and is switched off");
    assert_state(w, "bad", QV_MOD_RAN_AWAY);
    assert_false(qv_find(w, "junk"));
    assert_ok(load_rules(bad, "qv.system(function() note 'mended' end)"));
    pass_time(w, 0.1);
    assert_log("good mended");
    close_world(w);
}

TEST(so_is_one_whose_reactions_never_end) {
    qv_world *w = open_world_with((qv_world_desc){.callback_limit = 1000});
    qv_loop_open(w, .manual_clock = true);
    set_up_host(w);
    assert_ok(
        load_rules(open_mod(w, "bad"),
                   "local Grow = qv.event 'Grow' qv.on(Grow, function() qv.spawn():emit(Grow) "
                   "end) qv.system(function() qv.emit(Grow) end)"));
    pass_time(w, 0.3);
    assert_error("the mod bad has run away");
    assert_state(w, "bad", QV_MOD_RAN_AWAY);
    close_world(w);
}

TEST(a_mod_goes_on_when_the_world_is_cleared_for_a_new_game) {
    qv_world *w = open_host();
    qv_script *mod = open_mod(w, "ann");
    assert_ok(load_rules(
        mod, "qv.on_add(qv.types.Hero, function() qv.spawn 'pet' end, { catch_up = true })"));
    assert_ok(qv_world_clear(w));
    qv_spawn_with(w, qv_value_of(Hero));
    assert_true(qv_find(w, "pet"));
    assert_ok(qv_mod_unload(qv_script_mod(mod)));
    assert_false(qv_find(w, "pet"));
    close_world(w);
}

TEST(scripts_whose_files_have_one_name_are_told_apart_by_their_folders) {
    qv_world *w = open_host();
    char paths[2][300];
    for (int i = 0; i < 2; i++) {
        static const char text[] = "local qv = require 'quiver' qv.on(qv.types.Ping, error)";
        const char *folder = fresh_path();
        assert_int_equal(mkdir(folder, 0700), 0);
        snprintf(paths[i], sizeof paths[i], "%s/main.lua", folder);
        write_file(paths[i], text, strlen(text));
        assert_ok(qv_script_load(open_mod(w, NULL), paths[i]));
        assert_int_equal(remove(paths[i]), 0);
        assert_int_equal(remove(folder), 0);
        snprintf(paths[i], sizeof paths[i], "%s/main.lua:1: ", strrchr(folder, '/') + 1);
    }
    qv_broadcast(w, Ping);
    const char *errors = take_errors();
    assert_contains(errors, paths[0], __FILE__, __LINE__);
    assert_contains(errors, paths[1], __FILE__, __LINE__);
    close_world(w);
}

OBSERVER(unload) { assert_status(qv_mod_unload(user), QV_MISUSE); }

TEST(mistakes_with_mods_are_reported) {
    qv_world *w = open_host();
    assert_null(qv_script_open(w, .name = "a.b"));
    assert_error(".name must be 1 to 48");
    qv_script *ann = open_mod(w, "ann");
    assert_null(qv_script_open(w, .name = "ann"));
    assert_error("the mod ann is open already");
    assert_ok(load_rules(ann, ""));
    qv_observe(w, .on = {qv_on_event(Ping)}, .run = unload, .user = qv_script_mod(ann));
    qv_broadcast(w, Ping);
    assert_error("called from a callback");
    assert_string_equal(qv_mod_name(qv_next_mod(w, NULL)), "ann");
    assert_null(qv_next_mod(w, qv_script_mod(ann)));
    assert_state(w, "ann", QV_MOD_ON);
    close_world(w);
}

TEST(a_mods_derived_values_go_with_it_and_come_back_with_it) {
    static const char rules[] =
        "local Speed = qv.types.Speed\n"
        "qv.derived('Pace', 'int', { with = Speed }, function(e) return 2 * e[Speed].value end)\n"
        "local changes = qv.changes(Speed)\n"
        "qv.on(qv.types.Ping, function()\n"
        "    for e in qv.each(Speed, { changed = changes }) do note(e[qv.types.Pace]) end\n"
        "end)";
    qv_world *w = open_host();
    qv_script *ann = open_mod(w, "ann");
    qv_entity hero = qv_find(w, "hero");
    qv_set(w, hero, Speed, {3});
    for (int i = 0; i < 2; i++) {
        assert_ok(load_rules(ann, rules));
        qv_broadcast(w, Ping);
        reload_world(w);
        qv_broadcast(w, Ping);
        assert_log("6");
        assert_string_equal(value_of(w, hero, "ann.Pace"), "6");
        assert_ok(qv_mod_unload(qv_script_mod(ann)));
        assert_string_equal(value_of(w, hero, "ann.Pace"), "none");
    }
    close_world(w);
}
