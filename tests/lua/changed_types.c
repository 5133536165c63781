/* What C code holds of a script's type follows a reload that changes its fields. */
#include <quiver/image.h>
#include <quiver/reflect.h>
#include <quiver/thread.h>
#include <quiver/trace.h>
#include <stdio.h>
#include <string.h>

#include "fixture.h"

static const char first[] = "local Hero = qv.state('Hero', { hp = 'int', name = 'string' })"
                            "local Door = qv.state('Door', { 'shut', 'open', 'stuck' })"
                            "qv.event('Hit', { n = 'int' }) qv.component('Gold', 'int')"
                            "qv.spawn('ann', Hero { hp = 9, name = 'Ann' }, Door 'shut')";
static const char second[] = "qv.state('Hero', { age = 'int64', hp = 'int', name = 'string' })"
                             "qv.state('Door', { 'locked', 'open', 'shut' })"
                             "qv.event('Hit', { by = 'entity', n = 'int' })"
                             "qv.component('Gold', { debt = 'int', value = 'float' })";

static qv_script *script;

static qv_world *open_first(void) {
    qv_world *w = open_clocked_world();
    script = open_script(w, (qv_script_desc){0});
    assert_ok(load_rules(script, first));
    return w;
}

static int64_t field_of(const qv_type *type, const void *value, const char *name) {
    const qv_field *f = qv_find_field(type, name);
    int64_t number = -1;
    assert_true(qv_read_int(f, (const char *)value + f->offset, &number));
    return number;
}

OBSERVER(note_hit) { note("%d", (int)field_of(n->type, n->after, "n")); }

static void note_system(qv_world *w, const qv_frame *frame, void *user) { note("system"); }

TEST(observers_systems_and_delayed_events_of_c_follow_a_changed_type) {
    qv_world *w = open_first();
    const qv_type *door = qv_find_type(w, "Door"), *hit = qv_find_type(w, "Hit");
    const qv_pattern is_open[] = {{QV_OP_ONE_OF, door, QV_KIND_ENUM, .size = 4,
                                   .set = (const int64_t[]){1, 2}, .set_count = 2},
                                  {.op = QV_OP_END}};
    const qv_pattern is_shut[] = {{QV_OP_EQ, door, QV_KIND_ENUM, .size = 4, QV_KIND_INT},
                                  {.op = QV_OP_END}};
    qv_entity ann = qv_find(w, "ann");
    qv_observe(w, .on = {{.kind = QV_ENTER, .type = door, .to = is_open}}, .run = say,
               .user = "open");
    qv_observe(w, .on = {{.kind = QV_EMIT, .type = hit}}, .when = {ann, door, is_shut},
               .run = note_hit);
    qv_system_add(w, .tick = qv_tick_start(w, .rate = 1), .when = {ann, door, is_shut},
                  .run = note_system);
    qv_timer_start(w, .after = 0.5, .event = {hit, &(int){7}});

    assert_ok(load_rules(script, second));
    assert_ptr_equal(qv_find_type(w, "Door"), door);
    pass_time(w, 1);
    assert_log("7 system");
    assert_ok(qv_set_value(w, ann, door, &(int){0}));
    pass_time(w, 1);
    assert_ok(qv_set_value(w, ann, door, &(int){1}));
    assert_log("open");
    close_world(w);
}

TEST(signals_and_outer_types_of_c_survive_a_changed_type) {
    qv_world *w = open_first();
    const qv_type *gold = qv_find_type(w, "Gold"), *hero = qv_find_type(w, "Hero");
    qv_signal purse = qv_signal_create_using(w, &(qv_signal_desc){.initial = {gold, &(int){5}}});
    qv_signal chosen = qv_signal_create_using(
        w, &(qv_signal_desc){.initial = {hero, qv_get_value(w, qv_find(w, "ann"), hero)}});
    const qv_field fields[] = {{"leader", QV_KIND_STRUCT, .size = hero->size, .type = hero}, {0}};
    const qv_type *party = qv_type_create(
        w, &(qv_type){.name = "Party", .size = hero->size, .align = hero->align, .fields = fields});

    assert_ok(load_rules(script, second));
    assert_int_equal(field_of(gold, qv_signal_get_value(w, purse, gold, 0), "value"), 5);
    assert_int_equal(field_of(hero, qv_signal_get_value(w, chosen, hero, 0), "hp"), 9);
    assert_int_equal(party->fields->type->size, party->size);
    assert_false(qv_find_field(party->fields->type, "age"));
    close_world(w);
}

TEST(what_a_restore_starts_again_follows_another_scripts_change) {
    qv_world *w = open_first();
    assert_ok(load_rules(open_script(w, (qv_script_desc){0}),
                         "local Hit, ann = qv.types.Hit, qv.find 'ann'"
                         "qv.on(Hit, function(_, hit) note(hit.n) end)"
                         "qv.every(1, Hit { n = 4 }, { owner = { ann, qv.types.Door, 'shut' } })"));
    qv_image *image = qv_image_capture(w, QV_WORLD, NULL);
    assert_ok(load_rules(script, second));
    assert_ok(qv_image_restore(image, NULL, NULL));
    qv_image_destroy(image);
    pass_time(w, 1);
    assert_log("4");
    close_world(w);
}

TEST(a_type_cannot_change_while_one_of_its_events_is_in_a_mailbox) {
    qv_world *w = open_first();
    const qv_type *hit = qv_find_type(w, "Hit");
    qv_observe(w, .on = {{.kind = QV_EMIT, .type = hit}}, .run = note_hit);
    qv_mailbox *box = qv_mailbox_open(w, 0);
    assert_ok(qv_post_value(box, QV_NONE, hit, &(int){3}));
    assert_status(load_rules(script, second), QV_MISUSE);
    assert_error("Hit cannot change while one waits in a mailbox; the earlier version is still");
    assert_false(qv_find_field(qv_find_type(w, "Hero"), "age"));
    qv_mailbox_close(box);
    assert_ok(qv_loop_run(w));
    assert_log("3");
    assert_ok(load_rules(script, second));
    close_world(w);
}

TEST(a_trace_shows_old_values_with_the_fields_that_they_had) {
    qv_world *w = open_first();
    assert_ok(qv_trace_start(w, .capacity = 64));
    assert_ok(qv_broadcast_value(w, qv_find_type(w, "Hit"), &(int){41}));
    assert_ok(load_rules(script, second));
    qv_trace *trace = qv_trace_take(w, 0);
    assert_contains(qv_trace_at(trace, 0)->after, "41", __FILE__, __LINE__);
    assert_null(strstr(qv_trace_at(trace, 0)->after, "by"));
    qv_trace_destroy(trace);
    close_world(w);
}

TEST(what_a_reload_adds_is_traced_to_its_own_lines) {
    qv_world *w = open_clocked_world();
    script = open_script(w, (qv_script_desc){0});
    assert_ok(qv_trace_start(w));
    assert_ok(load_rules(script, "local N = qv.component('N', 'int')\n"));
    assert_ok(load_rules(script, "local N = qv.component('N', 'int')\n"
                                 "qv.spawn('orc', N(1))\n"
                                 "qv.world[N] = 2\n"));
    qv_trace *trace = qv_trace_take(w, 0);
    const qv_entity written[] = {qv_find(w, "orc"), QV_WORLD};
    const char *lines[] = {".lua:2", ".lua:3"};
    for (size_t i = 0; i < 2; i++) {
        qv_trace *why = qv_trace_why(trace, written[i], "N");
        assert_contains(qv_trace_at(why, 0)->source, lines[i], __FILE__, __LINE__);
        qv_trace_destroy(why);
    }
    qv_trace_destroy(trace);
    close_world(w);
}

TEST(a_changed_type_frees_its_old_values) {
    enum { ENTITIES = 2000, VERSIONS = 10, BLOCKS_FOR_A_VERSION = 16 };
    qv_world *w = open_clocked_world();
    script = open_script(w, (qv_script_desc){0});
    use_default_collector(qv_script_state(script));
    long early = 0;
    for (int version = 0; version <= VERSIONS; version++) {
        char text[256];
        snprintf(text, sizeof text,
                 "local Body = qv.component('Body', { name = 'string', f%d = 'int[64]' })"
                 "for i = 1, %d do qv.spawn(Body { name = 'a' }) end",
                 version, ENTITIES);
        assert_ok(load_rules(script, text));
        if (version == 0) early = memory.live;
    }
    assert_int_equal(qv_count_values(w, qv_find_type(w, "Body")), ENTITIES);
    assert_true(memory.live <= early + (long)VERSIONS * BLOCKS_FOR_A_VERSION);
    close_world(w);
}
