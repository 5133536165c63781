/* Transient types, what mirrors hear of a restore, and what they may do. */
#include <quiver/crowd.h>
#include <quiver/task.h>

#include "image/sample_world.h"
#include "react/validate.h"

typedef struct {
    int n;
} Sprite;
static QV_COMPONENT(Sprite, QV_FIELDS(n), .transient = true);

typedef int Blink;
static QV_STATE(Blink, .transient = true);

static void restore_and_destroy(qv_image *image) {
    assert_ok(qv_image_restore(image, NULL, NULL));
    qv_image_destroy(image);
}

TEST(a_transient_type_is_not_summed_described_or_restored) {
    qv_world *w = open_sample_world();
    qv_entity orc = qv_spawn_with(w, qv_value_of(Health, {1}));
    uint64_t sum = checksum_of(w);
    qv_set(w, orc, Sprite, {1});
    qv_set(w, orc, Blink, 1);
    assert_true(checksum_of(w) == sum);

    qv_image *image = qv_image_capture(w, QV_WORLD, NULL);
    qv_set(w, orc, Sprite, {2});
    qv_set(w, orc, Blink, 2);
    qv_cleanup_create(w, qv_owned_by_component(orc, Sprite), say_released, "sprite");
    qv_spawn_with(w, qv_value_of(Sprite, {3}));
    restore_and_destroy(image);
    assert_log("");
    assert_true(qv_get(w, orc, Sprite)->n == 2 && *qv_get(w, orc, Blink) == 2);
    assert_int_equal(qv_count(w, Sprite), 1);
    validate_world(w);
    close_world(w);
    assert_log("released:sprite");
}

ROWS(hash_rows) {
    for (size_t i = 0; i < rows->count; i++)
        *(uint64_t *)user = *(uint64_t *)user * 31 + qv_row_entity(rows, i);
}

TEST(a_transient_type_has_no_say_in_the_order_of_visits) {
    uint64_t orders[2] = {0};
    for (int has_sprites = 0; has_sprites < 2; has_sprites++) {
        qv_world *w = open_world();
        for (int i = 0; i < 2000; i++) {
            qv_entity e = qv_spawn_with(w, qv_value_of(Health, {i}));
            if (has_sprites && i % 3) qv_set(w, e, Sprite);
        }
        qv_query(w, .terms = {qv_reads(Health)}, .run = hash_rows, .user = &orders[has_sprites]);
        close_world(w);
    }
    assert_true(orders[0] == orders[1]);
}

OBSERVER(show_restored) {
    static const char *const kinds[] = {"run",   "add",   "change",  "remove", "dying", "despawn",
                                        "event", "match", "unmatch", "exit",   "move",  "enter"};
    if (!n->restored) return;
    char values[32] = "";
    if (n->type && n->type->size == sizeof(int)) {
        snprintf(values, sizeof values, "(%d>%d)", n->before ? *(const int *)n->before : -1,
                 n->after ? *(const int *)n->after : -1);
    }
    note("%s%s:%d%s", kinds[n->kind], n->despawning ? "!" : "", (int)(uint32_t)n->entity, values);
}

TEST(a_mirror_hears_the_net_difference_and_a_rule_hears_nothing) {
    qv_world *w = open_world();
    qv_entity same = qv_spawn_with(w, qv_value_of(Health, {1}));
    qv_entity hurt = qv_spawn_with(w, qv_value_of(Health, {2}), qv_value_of(Wet));
    qv_entity dead = qv_spawn_with(w, qv_value_of(Health, {3}), qv_value_of(Wet));
    qv_entity bare = qv_spawn(w);
    qv_image *image = qv_image_capture(w, QV_WORLD, NULL);
    qv_set(w, same, Health, {9});
    qv_set(w, same, Health, {1});
    qv_set(w, hurt, Health, {8});
    qv_set(w, bare, Health, {7});
    qv_set(w, bare, Wet);
    qv_spawn_with(w, qv_value_of(Health, {6}), qv_value_of(Wet));
    qv_despawn(w, dead);

    for (int is_mirror = 0; is_mirror < 2; is_mirror++) {
        qv_observer o = observe_writes(w, Health, .run = is_mirror ? show_restored : say,
                                       .user = "rule", .mirror = is_mirror);
        qv_observer_add(w, o, qv_on_dying());
        qv_observer_add(w, o, qv_on_despawn());
        qv_observer_add(w, o, qv_on_match(.with = QV_TYPES(Health, Wet)));
        qv_observer_add(w, o, qv_on_unmatch(.with = QV_TYPES(Health, Wet)));
    }
    assert_ok(qv_image_restore(image, NULL, NULL));
    assert_log("dying!:6 unmatch!:6 remove!:6(6>-1) despawn!:6 remove:5(7>-1) "
               "change:3(8>2) add:4(-1>3) match:4 unmatch:5");
    restore_and_destroy(image);
    assert_log("");
    qv_set(w, same, Health, {5});
    assert_log("rule");
    close_world(w);
}

TEST(a_mirror_hears_of_parents_first_and_of_their_end_last) {
    qv_world *w = open_world();
    qv_image *empty = qv_image_capture(w, QV_WORLD, NULL);
    qv_entity child = qv_spawn_with(w, qv_value_of(Wet));
    qv_set(w, child, qv_parent, {qv_spawn_with(w, qv_value_of(Wet))});
    qv_image *family = qv_image_capture(w, QV_WORLD, NULL);
    qv_observe(w, .on = {qv_on_add(Wet), qv_on_despawn()}, .run = show_restored, .mirror = true);
    qv_observe(w, .on = {qv_at(child, qv_on_despawn())}, .run = say, .user = "mine", .mirror = true,
               .release = say_released);
    restore_and_destroy(empty);
    restore_and_destroy(family);
    assert_log("despawn!:2 mine despawn!:3 released:mine add:3 add:2");
    close_world(w);
}

OBSERVER(draw_hour) {
    if (n->kind == QV_EXIT) assert_ok(qv_remove(w, n->entity, Sprite));
    if (n->kind != QV_ENTER) return;
    assert_ok(qv_set(w, n->entity, Sprite, {10 + (int)*qv_after(n, Hour)}));
    assert_ok(qv_set(w, n->entity, Blink, 1));
    qv_cleanup_create(w, qv_owned_by_state(n->entity, Hour, QV_IS(Hour, *qv_after(n, Hour))),
                      say_released, "scope");
}

TEST(a_mirror_hears_a_state_exit_before_its_scope_ends_and_then_enter) {
    qv_world *w = open_sample_world();
    qv_set(w, QV_WORLD, Hour, DAY);
    qv_image *image = qv_image_capture(w, QV_WORLD, NULL);
    qv_observe(w, .on = {qv_on_exit(Hour), qv_on_enter(Hour)}, .run = draw_hour, .mirror = true);
    qv_set(w, QV_WORLD, Hour, NIGHT);
    qv_observe(
        w, .run = show_restored, .mirror = true,
        .on = {qv_on_exit(Hour), qv_on_any(QV_TRANSITION), qv_on_enter(Hour), qv_on_change(Hour)});
    restore_and_destroy(image);
    assert_log("exit:1(1>0) released:scope move:1(1>0) enter:1(1>0) change:1(1>0)");
    assert_int_equal(qv_get(w, QV_WORLD, Sprite)->n, 10);
    validate_world(w);
    close_world(w);
    assert_log("released:scope");
}

static void spawn_later(qv_world *w, const qv_timer_call *call, void *user) {
    spawn_named(w, "late");
}

ROWS(ignore_rows) {}

#define REFUSED(call, text) (assert_true(call), assert_error("a mirror cannot " text))

OBSERVER(meddle) {
    qv_entity e = n->entity;
    REFUSED(qv_set(w, e, Health, {2}) == QV_MISUSE, "set Health, which is saved");
    REFUSED(qv_set(w, e, Hour, NIGHT) == QV_MISUSE, "set Hour");
    REFUSED(qv_reenter(w, e, Hour) == QV_MISUSE, "change Hour");
    REFUSED(qv_remove(w, e, Health) == QV_MISUSE, "remove Health");
    REFUSED(!qv_try_edit(w, e, Health), "edit Health");
    REFUSED(qv_query(w, .terms = {qv_edits(Health)}, .run = ignore_rows), "edit Health");
    REFUSED(!qv_spawn(w), "spawn");
    REFUSED(qv_despawn(w, e) == QV_MISUSE, "despawn");
    REFUSED(qv_emit(w, e, Hit) == QV_MISUSE, "send an event");
    REFUSED(qv_tie(w, e, qv_owned_by(QV_WORLD)) == QV_MISUSE, "tie");
    REFUSED(qv_reorder(w, e, QV_NONE) == QV_MISUSE, "reorder");
    REFUSED(!qv_crowd_attach(qv_find_crowd(w, "guards"), e, NULL).id, "give an entity a member");
    REFUSED(qv_stop(n) == QV_MISUSE, "amend or stop");
    assert_reported_here(qv_amend(n, Hit)->n = 9);

    assert_ok(qv_set(w, e, Sprite, {1}));
    qv_edit(w, e, Sprite)->n++;
    assert_ok(qv_signal_set(w, *(qv_signal *)user, int, 3));
    assert_true(qv_timer_start(w, .run = spawn_later).id);
}

TEST(a_mirror_writes_only_transient_types_and_signals) {
    qv_world *w = open_sample_world();
    qv_entity orc = qv_spawn_with(w, qv_value_of(Health, {1}), qv_value_of(Hour, DAY));
    qv_signal signal = qv_signal_create(w, qv_value_of(int));
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = meddle, .user = &signal, .mirror = true);
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = show);
    uint64_t sum = checksum_of(w);
    assert_ok(qv_emit(w, orc, Hit, {4}));
    assert_contains(take_log(), "4", __FILE__, __LINE__);
    assert_true(checksum_of(w) == sum && qv_get(w, orc, Sprite)->n == 2);
    assert_int_equal(qv_signal_get(w, signal, int), 3);
    qv_loop_step(w, NULL);
    assert_true(qv_find(w, "late"));
    close_world(w);
}

static void show_health(qv_world *w, void *orc) {
    const Health *health = qv_get(w, *(qv_entity *)orc, Health);
    note("hp=%d", health ? health->n : -1);
}

static void show_life(qv_world *w, void *orc) { note("alive=%d", qv_alive(w, *(qv_entity *)orc)); }

static void show_child(qv_world *w, void *orc) {
    note("child=%d", (int)qv_first_child(w, *(qv_entity *)orc));
}

HOOK(say_hooked) { note("hook"); }

TEST(a_restore_reruns_only_the_effects_and_hooks_of_what_it_changes) {
    qv_world *w = open_world();
    qv_entity orc = qv_spawn_with(w, qv_value_of(Health, {1}));
    qv_entity first = qv_spawn_with(w, qv_value_of(qv_parent, {orc}));
    qv_spawn_with(w, qv_value_of(qv_parent, {orc}));
    qv_effect_create(w, .run = show_health, .user = &orc);
    qv_effect_create(w, .run = show_life, .user = &orc);
    qv_effect_create(w, .run = show_child, .user = &orc);
    qv_hook(w, Health, .insert = say_hooked, .remove = say_hooked);
    qv_image *image = qv_image_capture(w, QV_WORLD, NULL);
    take_log();
    assert_ok(qv_image_restore(image, NULL, NULL));
    assert_log("");

    qv_reorder(w, first, QV_NONE);
    assert_ok(qv_image_restore(image, NULL, NULL));
    assert_log("child=4 child=3");

    qv_despawn(w, orc);
    take_log();
    restore_and_destroy(image);
    assert_log("hook hp=1 alive=1 child=3");
    qv_set(w, orc, Health, {2});
    assert_log("hook hp=2");
    close_world(w);
}

static void note_health_of(qv_world *w, void *user) {
    const Health *health = qv_get(w, *(qv_entity *)user, Health);
    note("hp=%d", health ? health->n : -1);
}

static void note_life_of(qv_world *w, void *user) {
    note("alive=%d", qv_alive(w, *(qv_entity *)user));
}

TEST(an_effect_hears_of_a_spawn_that_repeats_an_id_after_a_rollback) {
    qv_world *w = open_world();
    qv_image *image = qv_image_capture(w, QV_WORLD, NULL);
    qv_entity orc = qv_spawn_with(w, qv_value_of(Health, {3}));
    qv_effect_create(w, .run = note_health_of, .user = &orc);
    qv_effect_create(w, .run = note_life_of, .user = &orc);
    assert_ok(qv_image_restore(image, NULL, NULL));
    assert_log("hp=3 alive=1 hp=-1 alive=0");
    assert_int_equal(qv_spawn_with(w, qv_value_of(Health, {5})), orc);
    assert_log("hp=5 alive=1");
    assert_ok(qv_image_restore(image, NULL, NULL));
    take_log();
    assert_int_equal(qv_spawn(w), orc);
    assert_log("hp=-1 alive=1");

    assert_ok(qv_image_restore(image, NULL, NULL));
    take_log();
    qv_spawn_with(w, qv_value_of(Health, {7}));
    assert_log("hp=7 alive=1");

    /* A signal that is observed takes an id too. */
    assert_ok(qv_image_restore(image, NULL, NULL));
    take_log();
    qv_signal level = qv_signal_create(w, qv_value_of(int, 0));
    qv_observe(w, .on = {qv_on_signal(w, level)}, .run = say, .user = "");
    assert_true(qv_alive(w, orc));
    assert_log("hp=-1 alive=1");
    qv_image_destroy(image);
    close_world(w);
}
