/* An array of machines, with a switch for each. */
#include "critter.h"

typedef struct {
    Critter critter;
    uint8_t state;
} Machine;

static void step_moods(Machine *all, uint32_t count) {
    for (Machine *m = all; m < all + count; m++) {
        Critter *c = &m->critter;
        switch (m->state) {
        case IDLE: idle(c); break;
        case WALK: walk(c); break;
        case RUN: run(c); break;
        case EAT: eat(c); break;
        default: sing(c);
        }
        if (--c->left == 0) m->state = (uint8_t)next_mood(c, m->state);
    }
}

enum { AWAKE, ASLEEP };

static void step_sleepers(Machine *all, uint32_t count) {
    for (Machine *m = all; m < all + count; m++) {
        Critter *c = &m->critter;
        switch (m->state) {
        case AWAKE:
            walk(c);
            if (--c->left == 0) m->state = ASLEEP, c->left = SLEEP_STEPS;
            break;
        default:
            if (--c->left == 0) m->state = AWAKE, c->left = WALK_STEPS;
        }
    }
}

static Machine *populate(uint32_t size, uint32_t first_stay) {
    Machine *all = bench_array(size, sizeof *all);
    uint32_t seed = 0;
    for (uint32_t i = 0; i < size; i++) all[i].critter = new_critter(&seed, first_stay);
    return all;
}

static void measure(void (*step)(Machine *, uint32_t), uint32_t size, uint32_t rounds,
                    uint32_t first_stay, uint32_t warm_up) {
    Machine *all = populate(size, first_stay);
    for (uint32_t i = 0; i < warm_up; i++) step(all, size);
    bench_start();
    for (uint32_t i = 0; i < rounds; i++) step(all, size);
    bench_stop((uint64_t)size * rounds);
    for (uint32_t i = 0; i < size; i++) tally_critter(&all[i].critter);
}

JOB(crowd, "crowd") { measure(step_moods, size, rounds, LONGEST_MOOD, MIXING_STEPS); }
JOB(crowd_asleep, "crowd-asleep") { measure(step_sleepers, size, rounds, DAY, DAY); }

JOB(crowd_memory, "crowd-memory") {
    bench_start();
    Machine *all = populate(size, LONGEST_MOOD);
    for (int i = 0; i < LONGEST_MOOD; i++) step_moods(all, size);
    bench_stop(size);
    for (uint32_t i = 0; i < size; i++) tally_critter(&all[i].critter);
}
