/* Random changes of every kind, some in trials and some undone. After each few, the file must hold
 * just what a save would. */
#include <quiver/undo.h>
#include <stdio.h>
#include <stdlib.h>

#include "sqlite/fixture.h"

enum { CAST = 12, TIMERS = 8, CLOCKS = 3, KINDS = 30 };

typedef struct play {
    qv_world *world;
    uint64_t seed;
    qv_entity cast[CAST];
    qv_timer timers[TIMERS];
    qv_clock clocks[CLOCKS];
    qv_image *image;
    qv_undo_stack edits;
    int undos;
} play;

static uint32_t roll(play *p, uint32_t bound) { return random_below(&p->seed, bound); }
static qv_entity anyone(play *p) { return p->cast[roll(p, CAST)]; }
static qv_clock any_clock(play *p) {
    return roll(p, 2) ? QV_MAIN_CLOCK : p->clocks[roll(p, CLOCKS)];
}

static QV_MATCHER(any_phase, QV_IS_ONE_OF(Phase, DAY, NIGHT));

static qv_owner any_owner(play *p) {
    qv_entity e = anyone(p);
    switch (roll(p, 4)) {
    case 0: return qv_owned_by(e);
    case 1: return qv_owned_by_component(e, Haste);
    case 2: return qv_owned_by_link(e, qv_target(p->world, e, Trust), Trust);
    default:
        if (!qv_has(p->world, e, Phase)) return qv_owned_by(e);
        return (qv_owner){QV_OWNER_SCOPE, e, qv_type_of(Phase), .patterns = any_phase};
    }
}

ROWS(tax) {
    for (size_t i = 0; i < rows->count; i++) qv_edit_column(rows, Purse)[i].gold--;
}

static void change_entity(play *p, uint32_t kind, qv_entity e) {
    static const char *const names[] = {"ann", "bob", "it's \"odd\""};
    qv_world *w = p->world;
    qv_entity other = anyone(p);
    int number = (int)roll(p, 100);
    switch (kind) {
    case 0: qv_set(w, e, Purse, {number}); break;
    case 1: qv_set(w, e, Hero, {names[number % 3], other, number / 7.0}); break;
    case 2: qv_remove_value(w, e, number % 2 ? qv_type_of(Purse) : qv_type_of(Haste)); break;
    case 3: qv_set(w, e, qv_name, {names[number % 3]}); break;
    case 4: qv_set(w, e, qv_parent, {p->cast[number % 3]}); break;
    case 5: qv_reorder(w, e, qv_first_child(w, qv_parent_of(w, e))); break;
    case 6: qv_link(w, e, other, Trust, {number}); break;
    case 7: qv_unlink(w, e, other, Trust); break;
    case 8: qv_set(w, e, Phase, number % 2 ? DAY : NIGHT); break;
    case 9:
        number % 2 || !qv_has(w, e, Phase) ? qv_set(w, e, Mood, NIGHT) : qv_remove(w, e, Phase);
        break;
    case 10: qv_set(w, e, Haste); break;
    case 11: qv_tie(w, e, any_owner(p)); break;
    case 12: number % 2 ? qv_untie(w, e, qv_owned_by(other)) : qv_despawn(w, e); break;
    case 13: number % 3 ? qv_enable(w, e) : qv_disable(w, e); break;
    case 14: qv_emit(w, e, Gift, {number}); break;
    case 15: qv_query(w, .terms = {qv_quiet_edits(Purse)}, .run = tax); break;
    default:
        qv_batch_begin(w);
        if (qv_has(w, e, Purse)) qv_quiet_edit(w, e, Purse)->gold = number;
        qv_batch_end(w);
    }
}

static void change_time(play *p, uint32_t kind, qv_entity e) {
    qv_world *w = p->world;
    qv_timer *timer = &p->timers[roll(p, TIMERS)];
    qv_clock *clock = &p->clocks[roll(p, CLOCKS)];
    qv_crowd *guards = qv_find_crowd(w, "guards");
    qv_member member = qv_crowd_member_of(guards, e);
    qv_time delay = 0.25 * (1 + roll(p, 40));
    bool is_heads = roll(p, 2);
    switch (kind) {
    case 17:
        *timer =
            qv_timer_start(w, .every = delay, .event = qv_value_of(Gift, {1}), .target = e,
                           .clock = any_clock(p), .owner = is_heads ? any_owner(p) : (qv_owner){0});
        break;
    case 18: *timer = qv_remove_after(w, e, delay, Haste); break;
    case 19:
        if (qv_has(w, e, Hero))
            *timer = qv_tween(w, e, Hero, size, .to = 50, .seconds = delay, .clock = any_clock(p));
        break;
    case 20: is_heads ? qv_timer_pause(w, *timer) : qv_timer_resume(w, *timer); break;
    case 21: is_heads ? qv_timer_restart(w, *timer, delay) : qv_timer_cancel(w, *timer); break;
    case 22:
        if (clock->id) qv_clock_cancel(w, *clock);
        *clock = qv_clock_create(w, .follows = any_clock(p),
                                 .owner = is_heads ? qv_owned_by(e) : (qv_owner){0});
        break;
    case 23: qv_clock_set_scale(w, *clock, clock->id && is_heads ? 2 : 1); break;
    case 24: qv_clock_set_paused(w, *clock, roll(p, 4) == 0); break;
    case 25: member.id ? qv_crowd_leave(guards, member) : QV_OK; break;
    case 26:
        if (member.id)
            (is_heads ? qv_machine_pause : qv_machine_resume)(qv_crowd_machine(guards, member));
        break;
    case 27:
        if (!member.id) qv_crowd_attach(guards, e, NULL);
        break;
    default:
        if (!qv_in_trial(w)) pass(w, delay / 4);
    }
}

static void change(play *p) {
    qv_entity *e = &p->cast[roll(p, CAST)];
    uint32_t kind = roll(p, KINDS);
    if (!qv_alive(p->world, *e)) *e = qv_spawn(p->world);
    (kind < 17 ? change_entity : change_time)(p, kind, *e);
}

static void change_a_few(qv_world *w, void *user) {
    for (uint32_t changes = 1 + roll(user, 5); changes > 0; changes--) change(user);
}

static void change_or_take_back(play *p) {
    switch (roll(p, 12)) {
    case 0: qv_preview(p->world, .run = change_a_few, .user = p); break;
    case 1:
    case 2: qv_undo_step(p->world, p->edits, .run = change_a_few, .user = p); break;
    case 3: p->undos += qv_undo(p->world, p->edits) == QV_OK; break;
    case 4: qv_redo(p->world, p->edits); break;
    default: change(p);
    }
}

static void go_back_or_remember(play *p) {
    if (p->image) assert_ok(qv_image_restore(p->image, NULL, NULL));
    qv_image *taken = p->image ? NULL : qv_image_capture(p->world, QV_WORLD, NULL);
    qv_image_destroy(p->image);
    p->image = taken;
}

TEST(the_file_follows_every_kind_of_change) {
    const char *asked = getenv("SEEDS");
    for (uint64_t seed = asked ? strtoull(asked, NULL, 10) : 2; seed > 0; seed--) {
        char path[320];
        snprintf(path, sizeof path, "%s", fresh_path());
        play p = {.world = open_game(), .seed = seed};
        qv_database *db = open_database(p.world, path);
        p.edits = qv_undo_stack_create(p.world);
        for (int round = 1; round <= 40; round++) {
            for (uint32_t changes = 1 + roll(&p, 40); changes > 0; changes--)
                change_or_take_back(&p);
            if (round % 15 == 0) go_back_or_remember(&p);
            take_errors();
            assert_ok(qv_database_sync(db, NULL));
            assert_holds(path, p.world);
        }
        assert_true(p.undos > 20);
        qv_image_destroy(p.image);
        close_world(p.world);
    }
}
