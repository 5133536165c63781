#include <quiver/quiver.h>

#include "critter.h"

#define MOOD(name, act, mood)                                                                      \
    static void name(const qv_members *members, void *user) {                                      \
        Critter *all = members->data;                                                              \
        for (size_t i = 0, count = members->count; i < count; i++) {                               \
            act(&all[i]);                                                                          \
            if (--all[i].left == 0) qv_members_jump(members, i, next_mood(&all[i], mood));         \
        }                                                                                          \
    }

MOOD(all_idle, idle, IDLE)
MOOD(all_walk, walk, WALK)
MOOD(all_run, run, RUN)
MOOD(all_eat, eat, EAT)
MOOD(all_sing, sing, SING)

static void tally(qv_machine *m, void *data, void *user) { tally_critter(data); }

static qv_crowd *populate(qv_chart *chart, uint32_t size, uint32_t first_stay) {
    qv_crowd *crowd = qv_crowd_create(chart, .data_size = sizeof(Critter));
    qv_chart_release(chart);
    uint32_t seed = 0;
    for (uint32_t i = 0; i < size; i++) {
        Critter critter = new_critter(&seed, first_stay);
        qv_crowd_join(crowd, &critter);
    }
    return crowd;
}

static void measure(qv_chart *chart, uint32_t size, uint32_t rounds, uint32_t first_stay,
                    uint32_t warm_up) {
    qv_crowd *crowd = populate(chart, size, first_stay);
    for (uint32_t i = 0; i < warm_up; i++) qv_crowd_step(crowd, 1);
    bench_start();
    for (uint32_t i = 0; i < rounds; i++) qv_crowd_step(crowd, 1);
    bench_stop((uint64_t)size * rounds);
    qv_crowd_destroy(crowd);
}

static qv_chart *chart_moods(void) {
    return qv_chart_create(QV_STATES(
        {.name = "idle", .update_many = all_idle, .destroy = tally},
        {.name = "walk", .update_many = all_walk}, {.name = "run", .update_many = all_run},
        {.name = "eat", .update_many = all_eat}, {.name = "sing", .update_many = all_sing}));
}

JOB(crowd, "crowd") { measure(chart_moods(), size, rounds, LONGEST_MOOD, MIXING_STEPS); }

JOB(crowd_memory, "crowd-memory") {
    bench_start();
    qv_crowd *crowd = populate(chart_moods(), size, LONGEST_MOOD);
    for (int i = 0; i < LONGEST_MOOD; i++) qv_crowd_step(crowd, 1);
    bench_stop(size);
    qv_crowd_destroy(crowd);
}

enum { AWAKE, ASLEEP };

static void walk_then_sleep(const qv_members *members, void *user) {
    Critter *all = members->data;
    for (size_t i = 0, count = members->count; i < count; i++) {
        walk(&all[i]);
        if (--all[i].left > 0) continue;
        all[i].left = WALK_STEPS;
        qv_members_jump(members, i, ASLEEP);
    }
}

JOB(crowd_asleep, "crowd-asleep") {
    qv_chart *chart = qv_chart_create(
        QV_STATES({.name = "awake", .update_many = walk_then_sleep, .destroy = tally},
                  {.name = "asleep"}),
        QV_TRANSITIONS({.from = "asleep", .to = "awake", .seconds = SLEEP_STEPS}));
    measure(chart, size, rounds, DAY, DAY);
}

static QV_EVENT_TAG(Next);

static void tally_state(qv_machine *m, void *data, void *weight) { bench_tally(*(int *)weight); }

JOB(machine, "machine") {
    static int weights[] = {1, 2, 3};
    qv_chart *light =
        qv_chart_create(QV_STATES({.name = "green", .enter = tally_state, .user = &weights[0]},
                                  {.name = "amber", .enter = tally_state, .user = &weights[1]},
                                  {.name = "red", .enter = tally_state, .user = &weights[2]}),
                        QV_TRANSITIONS({.from = "green", .to = "amber", .event = qv_type_of(Next)},
                                       {.from = "amber", .to = "red", .event = qv_type_of(Next)},
                                       {.from = "red", .to = "green", .event = qv_type_of(Next)}));
    qv_machine *m = qv_machine_create(light);
    for (uint32_t i = 0; i < size; i++) qv_machine_send(m, Next);
    bench_start();
    for (uint32_t i = 0; i < size * rounds; i++) qv_machine_send(m, Next);
    bench_stop((uint64_t)size * rounds);
    qv_machine_destroy(m);
    qv_chart_release(light);
}
