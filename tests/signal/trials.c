/* Signals, lists and derived components in atomic blocks, trials and undo. */
#include <quiver/binding.h>
#include <quiver/derived.h>
#include <quiver/undo.h>

#include "nodes.h"
#include "replica.h"
#include "validate.h"

typedef struct {
    int n;
} Vigour, Might;
static QV_COMPONENT(Vigour, QV_FIELDS(n));
static QV_COMPONENT(Might, QV_FIELDS(n));

/* With no fields, it is never equal to another. */
typedef struct {
    int n;
} Opaque;
static QV_DATA(Opaque);

static struct {
    qv_signal source, other, result, made;
    qv_list rows, view;
    qv_effect effect;
    qv_binding binding;
    qv_entity hero;
    int runs;
} the;

static qv_world *open_with_source(void) {
    qv_world *w = open_world();
    the.source = new_int(w, 1);
    the.other = new_int(w, 10);
    the.hero = qv_spawn_with(w, qv_value_of(Vigour, {5}));
    the.runs = 0;
    return w;
}

static void check_and_close(qv_world *w) {
    assert_log("");
    validate_graph(w);
    close_world(w);
}

TRACKED(refuse) { qv_veto(w, "no"); }

/* Runs the function in a block that is cancelled, in a preview and in a vetoed trial. */
TRACKED(run_and_refuse) {
    (*(qv_trial_fn **)user)(w, NULL);
    refuse(w, NULL);
}

static void drop_each_way(qv_world *w, qv_trial_fn *run) {
    assert_status(qv_atomic(w, .run = run_and_refuse, .user = &run), QV_VETOED);
    assert_ok(qv_preview(w, .run = run));
    assert_status(qv_try(w, .run = run, .look = refuse), QV_VETOED);
}

TRACKED(choose) {
    the.runs++;
    int n = get_int(w, the.source);
    if (n == 3) qv_set_failure(w, QV_INVALID, "three");
    qv_set_result(w, Opaque, {n == 1 ? qv_get(w, the.hero, Vigour)->n : get_int(w, the.other)});
}

TRACKED(show_choice) {
    const Opaque *choice = qv_signal_try_get(w, the.result, Opaque);
    note("%d", choice ? choice->n : -1);
}

TRACKED(change_everything) {
    qv_set(w, the.hero, Vigour, {6});
    set_int(w, the.source, 1);
    assert_int_equal(qv_signal_get(w, the.result, Opaque).n, 6);
    set_int(w, the.source, 3);
    assert_string_equal(qv_signal_failure(w, the.result), "three");
    set_int(w, the.source, 2);
    assert_int_equal(qv_signal_get(w, the.result, Opaque).n, 10);
}

TEST(what_is_dropped_wakes_no_effect_and_leaves_a_computed_its_value_and_sources) {
    qv_world *w = open_with_source();
    the.result = qv_computed_create(w, Opaque, .run = choose);
    qv_effect_create(w, .run = show_choice);
    assert_log("5");
    drop_each_way(w, change_everything);
    assert_int_equal(the.runs, 1 + 3 * 3);
    set_int(w, the.other, 11);
    assert_log("");
    qv_set(w, the.hero, Vigour, {7});
    set_int(w, the.other, 10);
    set_int(w, the.source, 3);
    assert_log("7 -1");
    drop_each_way(w, change_everything);
    assert_string_equal(qv_signal_failure(w, the.result), "three");
    check_and_close(w);
}

TRACKED(set_two) { set_int(w, the.source, 2); }
TRACKED(note_look) { note("look"); }

TRACKED(keep_an_inner_one) {
    assert_ok(qv_try(w, .run = set_two));
    note_look(w, NULL);
}

TEST(effects_wait_until_the_outermost_trial_is_kept) {
    qv_world *w = open_with_source();
    qv_effect_create(w, .run = show_int, .user = &the.source);
    assert_ok(qv_preview(w, .run = note_look, .look = keep_an_inner_one));
    assert_log("1 look look");
    assert_ok(qv_try(w, .run = note_look, .look = keep_an_inner_one));
    assert_log("look look 2");
    check_and_close(w);
}

TRACKED(make_things) {
    the.made = qv_signal_create(w, qv_value_of(qv_string, "new"), .owner = qv_owned_by(the.hero));
    the.rows = qv_list_create(w, int);
    qv_list_insert(w, the.rows, 0, int, 4);
    the.effect = qv_effect_create(w, .run = show_int, .user = &the.source);
    qv_observe(w, .on = {qv_on_signal(w, the.source)}, .run = say, .user = "heard");
}

TEST(what_a_dropped_trial_made_ends_and_its_handles_stay_stale) {
    qv_world *w = open_with_source();
    drop_each_way(w, make_things);
    for (int i = 0; i < 9; i++) qv_effect_create(w, .run = show_int, .user = &the.other);
    for (int i = 0; i < 9; i++) new_int(w, i);
    take_log();
    assert_null(qv_signal_type(w, the.made));
    assert_status(qv_list_insert(w, the.rows, 0, int, 5), QV_STALE);
    assert_false(qv_effect_alive(w, the.effect));
    set_two(w, NULL);
    assert_log("");
    assert_ok(qv_try(w, .run = make_things));
    set_int(w, the.source, 3);
    assert_log("2 heard 3");
    check_and_close(w);
}

TRACKED(make_a_child) {
    note("run");
    the.made = new_int(w, 8);
    qv_effect_cleanup(w, say_released, "cleanup");
}

TRACKED(dispose_things) {
    assert_ok(qv_effect_dispose(w, the.effect));
    assert_ok(qv_signal_dispose(w, the.source));
    assert_ok(qv_list_dispose(w, the.rows));
    assert_status(qv_signal_dispose(w, the.source), QV_STALE);
    assert_false(qv_effect_alive(w, the.effect) || qv_signal_type(w, the.made));
    assert_int_equal(qv_list_count(w, the.view), 0);
    assert_int_equal(get_int(w, the.result), 10);
}

TEST(a_disposal_shows_at_once_and_can_be_taken_back_and_its_cleanups_wait) {
    qv_world *w = open_with_source();
    sum both = {.a = the.source, .b = the.other};
    the.result = new_sum(w, &both);
    the.effect = qv_effect_create(w, .run = make_a_child);
    the.rows = qv_list_create(w, int);
    the.view = qv_list_view_create(w, the.rows);
    qv_list_insert(w, the.rows, 0, int, 4);
    qv_effect_create(w, .run = show_int, .user = &the.result);
    assert_log("run 11");
    drop_each_way(w, dispose_things);
    assert_int_equal(get_int(w, the.made) + qv_list_get(w, the.view, 0, int), 12);
    set_two(w, NULL);
    assert_log("12");
    assert_ok(qv_try(w, .run = dispose_things, .look = note_look));
    assert_log("look released:cleanup 10");
    check_and_close(w);
}

TRACKED(despawn_hero) { qv_despawn(w, the.hero); }
TRACKED(note_whether_made) { note("%s", qv_signal_type(w, the.made) ? "there" : "gone"); }

TEST(a_long_chain_of_owners_is_hidden_with_its_first) {
    qv_world *w = open_with_source();
    qv_list l = qv_list_create(w, int, .owner = qv_owned_by(the.hero));
    for (int i = 0; i < 20000; i++) l = qv_list_view_create(w, l);
    the.made = qv_list_aggregate(w, l, QV_COUNT);
    assert_ok(qv_preview(w, .run = despawn_hero, .look = note_whether_made));
    note_whether_made(w, NULL);
    assert_log("gone there");
    check_and_close(w);
}

static int descending(qv_world *w, const void *a, const void *b, void *user) {
    return *(const int *)b - *(const int *)a;
}

TRACKED(shuffle_rows) {
    qv_list_remove(w, the.rows, 0);
    qv_list_insert(w, the.rows, 1, int, 9);
    qv_list_move(w, the.rows, 0, 2);
    assert_int_equal(qv_list_get(w, the.view, 0, int), 9);
    qv_list_assign(w, the.rows, int, ((int[]){7, 2}), 2);
    assert_true(qv_signal_get(w, the.result, double) == 9);
}

TRACKED(show_sum) { note("sum%g", qv_signal_get(w, the.result, double)); }

TEST(a_list_keeps_its_rows_and_its_watchers_hear_nothing_of_what_is_dropped) {
    qv_world *w = open_with_source();
    the.rows = qv_list_create(w, int);
    qv_list_assign(w, the.rows, int, ((int[]){1, 2, 3}), 3);
    the.view = qv_list_view_create(w, the.rows, .compare = descending);
    the.result = qv_list_aggregate(w, the.view, QV_SUM);
    qv_list_watch(w, the.view, .run = note_diffs);
    qv_effect_create(w, .run = show_sum);
    qv_signal first = qv_list_row(w, the.rows, 0);
    assert_log("+0 +1 +2 sum6");
    drop_each_way(w, shuffle_rows);
    assert_log("");
    assert_int_equal(qv_list_row(w, the.view, 2).id, first.id);
    assert_ok(qv_try(w, .run = shuffle_rows, .look = note_look));
    assert_log("look -2 -0 +0 sum9");
    check_and_close(w);
}

TRACKED(write_read_and_refuse) {
    qv_set(w, the.hero, Vigour, {50});
    set_int(w, the.source, 50);
    qv_entity e = qv_spawn_with(w, qv_value_of(Vigour, {1}));
    int total = get_int(w, the.source) + get_int(w, new_int(w, 1));
    assert_int_equal(total + qv_get(w, the.hero, Might)->n + qv_get(w, e, Might)->n, 153);
    refuse(w, NULL);
}

TRACKED(cancel_a_block) {
    note("run");
    assert_status(qv_atomic(w, .run = write_read_and_refuse), QV_VETOED);
}

static void double_vigour(qv_world *w, qv_entity e, void *user) {
    qv_set_result(w, Might, {2 * qv_get(w, e, Vigour)->n});
}

TEST(an_effect_depends_on_what_its_cancelled_block_read_and_is_not_woken_by_it) {
    qv_world *w = open_with_source();
    qv_derive(w, Might, .with = QV_TYPES(Vigour), .run = double_vigour);
    qv_effect_create(w, .run = cancel_a_block);
    assert_log("run");
    set_two(w, NULL);
    qv_set(w, the.hero, Vigour, {6});
    assert_log("run run");
    check_and_close(w);
}

OBSERVER(note_might) {
    note("%d>%d", n->before ? qv_before(n, Might)->n : 0, n->after ? qv_after(n, Might)->n : 0);
}

TRACKED(strengthen) { qv_set(w, the.hero, Vigour, {6}); }

TEST(a_derived_component_is_announced_in_a_trial_and_again_when_it_really_changes) {
    qv_world *w = open_with_source();
    qv_derive(w, Might, .with = QV_TYPES(Vigour), .run = double_vigour);
    qv_observe(w, .on = {qv_on_change(Might), qv_on_remove(Might)}, .run = note_might);
    assert_ok(qv_preview(w, .run = strengthen));
    assert_ok(qv_preview(w, .run = despawn_hero));
    assert_log("10>12 10>0");
    validate_graph(w);
    strengthen(w, NULL);
    assert_ok(qv_try(w, .run = despawn_hero));
    assert_log("10>12 12>0");
    check_and_close(w);
}

OBSERVER(note_might_of_dead) {
    const Might *might = qv_get(w, n->entity, Might);
    note("%d", might ? might->n : -1);
}

TEST(a_mirror_can_read_the_derived_component_of_what_a_kept_trial_despawned) {
    qv_world *w = open_with_source();
    qv_derive(w, Might, .with = QV_TYPES(Vigour), .run = double_vigour);
    qv_observe(w, .on = {qv_on_dying()}, .run = note_might_of_dead, .mirror = true);
    assert_ok(qv_try(w, .run = despawn_hero));
    assert_log("10");
    check_and_close(w);
}

TRACKED(derive_might) { qv_derive(w, Might, .with = QV_TYPES(Vigour), .run = double_vigour); }

TEST(deriving_in_a_trial_is_a_mistake) {
    qv_world *w = open_with_source();
    assert_status(qv_try(w, .run = derive_might), QV_MISUSE);
    assert_error("outside any block or trial");
    assert_false(qv_is_derived(w, qv_type_of(Might)));
    check_and_close(w);
}

TRACKED(show_might) {
    const Might *might = qv_get(w, the.hero, Might);
    note("might%d", might ? might->n : 0);
}

TRACKED(edit_and_choose) {
    qv_set(w, the.hero, Vigour, {9});
    strengthen(w, NULL);
    set_two(w, NULL);
}

TEST(effects_and_watchers_see_the_net_difference_of_an_undo_which_leaves_signals_alone) {
    qv_world *w = open_with_source();
    derive_might(w, NULL);
    qv_list_watch(w, qv_live_list_create(w, .with = QV_TYPES(Vigour)), .run = note_diffs);
    qv_effect_create(w, .run = show_might);
    qv_undo_stack edits = qv_undo_stack_create(w);
    assert_ok(qv_undo_step(w, edits, .run = edit_and_choose));
    assert_ok(qv_undo_step(w, edits, .run = despawn_hero));
    assert_log("+0 might10 ~0 might12 -0 might0");
    for (int i = 0; i < 2; i++) assert_ok(qv_undo(w, edits));
    assert_log("+0 might12 ~0 might10");
    assert_int_equal(get_int(w, the.source), 2);
    assert_ok(qv_redo(w, edits));
    assert_log("~0 might12");
    check_and_close(w);
}

static void show_text(qv_world *w, const void *value, void *user) {
    note("'%s'", *(const qv_string *)value);
}

TRACKED(type_seven) { assert_ok(qv_binding_input(w, the.binding, qv_string, "7")); }
TRACKED(reset_source) { set_int(w, the.source, 1); }

TEST(a_view_whose_input_is_refused_shows_its_model_again) {
    qv_world *w = open_with_source();
    the.binding = qv_bind(w, the.source, .view = qv_type_of(qv_string), .show = show_text);
    assert_status(qv_try(w, .run = type_seven, .look = refuse), QV_VETOED);
    assert_log("'1' '1'");
    assert_ok(qv_binding_input(w, the.binding, qv_string, "x"));
    drop_each_way(w, reset_source);
    assert_log("");
    assert_ok(qv_try(w, .run = reset_source));
    assert_log("'1'");
    check_and_close(w);
}

OBSERVER(note_origin) { note("from%d", (int)n->origin); }
TRACKED(copy_source) { qv_set(w, the.hero, Vigour, {get_int(w, the.source)}); }

TRACKED(set_from_elsewhere) {
    qv_set_origin(w, 7);
    set_two(w, NULL);
    refuse(w, NULL);
}

TEST(a_cancelled_block_is_not_taken_for_what_woke_an_effect) {
    qv_world *w = open_with_source();
    qv_effect_create(w, .run = copy_source);
    qv_observe(w, .on = {qv_on_change(Vigour)}, .run = note_origin);
    qv_batch_begin(w);
    assert_status(qv_atomic(w, .run = set_from_elsewhere), QV_VETOED);
    set_int(w, the.source, 3);
    qv_batch_end(w);
    assert_log("from0");
    check_and_close(w);
}
