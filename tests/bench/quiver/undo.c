/* Undoing one change under a live list, and making that change by hand. */
#include "units.h"

static int by_health(qv_world *w, qv_entity a, qv_entity b, void *user) {
    return qv_get(w, a, Health)->hp - qv_get(w, b, Health)->hp;
}

static void show_rows(qv_world *w, const qv_diff *diffs, size_t count, void *user) {
    for (size_t i = 0; i < count; i++) bench_tally(diffs[i].index);
}

typedef struct {
    qv_entity entity;
    Health before, after;
} change;

static void make_change(qv_world *w, void *user) {
    const change *c = user;
    qv_set(w, c->entity, Health, c->after);
}

/* Both jobs make the same steps, and then go back through them. */
static void go_back(uint32_t size, uint32_t rounds, bool undoes) {
    enum { STEPS = 100, MOST_HP = 1000000 };
    qv_world *w = qv_world_create(NULL);
    qv_entity *all = bench_array(size, sizeof *all);
    uint32_t seed = 0, count = rounds * STEPS;
    for (uint32_t i = 0; i < size; i++)
        all[i] =
            qv_spawn_with(w, qv_value_of(Health, {.hp = (int32_t)bench_random(&seed, MOST_HP)}));
    qv_list sorted = qv_live_list_create(w, .with = QV_TYPES(Health), .compare = by_health);
    qv_list_watch(w, sorted, .run = show_rows);
    qv_undo_stack stack = qv_undo_stack_create(w, .limit = count);
    change *changes = bench_array(count, sizeof *changes);
    for (uint32_t i = 0; i < count; i++) {
        qv_entity e = all[bench_random(&seed, size)];
        changes[i] =
            (change){e, *qv_get(w, e, Health), {.hp = (int32_t)bench_random(&seed, MOST_HP)}};
        qv_undo_step(w, stack, .run = make_change, .user = &changes[i]);
    }

    bench_start();
    for (uint32_t i = count; i-- > 0;) {
        if (undoes) qv_undo(w, stack);
        if (!undoes) qv_set(w, changes[i].entity, Health, changes[i].before);
    }
    bench_stop(count);
    qv_world_destroy(w);
}

JOB(undo, "undo") { go_back(size, rounds, true); }
JOB(change_back, "change-back") { go_back(size, rounds, false); }
