/* Observers of every step of a transition make random requests, ties and despawns. Whatever they
 * do, enters and exits alternate, derived states agree, and scoped things end with their scopes. */
#include <string.h>

#include "react/validate.h"
#include "state/app.h"

enum { ROOMS = 3, FUEL = 40 };

static struct {
    uint64_t seed;
    int fuel;
    qv_entity rooms[ROOMS];
    int entered[ROOMS][2]; /* the value plus one, or 0 */
    int scoped[ROOMS];
} trial;

static uint32_t roll(uint32_t bound) { return random_below(&trial.seed, bound); }

static void untie(qv_world *w, void *scoped) { --*(int *)scoped; }

static void act(qv_world *w) {
    for (uint32_t left = roll(3); left > 0 && trial.fuel > 0; left--) {
        uint32_t room = roll(ROOMS);
        qv_entity e = trial.rooms[room];
        uint32_t choice = roll(40);
        trial.fuel--;
        if (choice < 16) qv_set(w, e, Screen, (Screen)roll(3));
        if (choice / 8 == 2) qv_set(w, e, Pause, (Pause)roll(2));
        if (choice / 2 == 12) qv_remove(w, e, Screen);
        if (choice / 2 == 13) qv_reenter(w, e, Screen);
        if (choice == 28) qv_keep(w, e, Screen);
        if (choice == 29) qv_despawn(w, e);
        if (choice < 30) continue;
        qv_owner scope = qv_owned_by_state(e, Screen, QV_IS(Screen, GAME));
        trial.scoped[room] += qv_cleanup_create(w, scope, untie, &trial.scoped[room]).id != 0;
    }
}

OBSERVER(act_at_random) { act(w); }

OBSERVER(keep_account) {
    int *entered = trial.entered[n->entity - trial.rooms[0]];
    bool is_child = n->type == qv_type_of(Pause);
    if (n->kind == QV_EXIT) {
        assert_int_equal(entered[is_child], *(const int *)n->before + 1);
        assert_int_equal(entered[is_child], *(const int *)qv_get_value(w, n->entity, n->type) + 1);
    } else {
        assert_int_equal(entered[is_child], 0);
    }
    if (is_child) assert_true(entered[0] > MENU + 1);
    entered[is_child] = n->kind == QV_EXIT ? 0 : *(const int *)n->after + 1;
}

static void check_at_rest(qv_world *w) {
    validate_world(w);
    for (int room = 0; room < ROOMS; room++) {
        const Screen *screen = qv_get(w, trial.rooms[room], Screen);
        const Pause *pause = qv_get(w, trial.rooms[room], Pause);
        assert_int_equal(trial.entered[room][0], screen ? *screen + 1 : 0);
        assert_int_equal(trial.entered[room][1], pause ? *pause + 1 : 0);
        assert_int_equal(pause != NULL, screen && *screen != MENU);
        assert_true(trial.scoped[room] == 0 || (screen && *screen == GAME));
    }
}

TEST(random_requests_keep_the_promises_of_states) {
    for (uint64_t seed = 0; seed < 1500; seed++) {
        memset(&trial, 0, sizeof trial);
        trial.seed = seed;
        trial.fuel = FUEL;
        qv_world *w = open_world();
        declare_pause(w, seed % 2);
        for (int room = 0; room < ROOMS; room++) trial.rooms[room] = qv_spawn(w);
        qv_observe(w, .on = {qv_on_any(QV_EXIT), qv_on_any(QV_ENTER)}, .run = keep_account,
                   .priority = (int16_t)((int)roll(3) - 1));
        for (int i = 0; i < 3; i++) {
            static const qv_notice_kind kinds[] = {QV_EXIT,   QV_TRANSITION, QV_ENTER,
                                                   QV_CHANGE, QV_REMOVE,     QV_DYING};
            qv_notice_kind kind = kinds[roll(6)];
            qv_observe(w, .on = {qv_on_any(kind)}, .run = act_at_random);
        }
        while (trial.fuel > 0) {
            qv_batch_begin(w);
            act(w);
            assert_ok(qv_batch_end(w));
            check_at_rest(w);
        }
        close_world(w);
    }
}
