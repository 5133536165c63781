/* The work of the crowd workloads, which is the same code on every side. */
#ifndef QV_BENCH_CRITTER_H
#define QV_BENCH_CRITTER_H

#include "harness.h"

typedef struct {
    uint32_t x, energy;
    uint32_t left; /* steps in this state */
    uint32_t seed;
} Critter;

enum { IDLE, WALK, RUN, EAT, SING, MOODS };

/* A mood lasts 32 steps on average: about half a second at 60 Hz. */
enum { LONGEST_MOOD = 63, MIXING_STEPS = 2 * LONGEST_MOOD };

/* In crowd-asleep, a critter walks for 10 steps in every 1,000. */
enum { WALK_STEPS = 10, SLEEP_STEPS = 990, DAY = WALK_STEPS + SLEEP_STEPS };

static inline Critter new_critter(uint32_t *seed, uint32_t most_steps) {
    uint32_t left = 1 + bench_random(seed, most_steps);
    return (Critter){.left = left, .seed = bench_random(seed, UINT32_MAX)};
}

static inline void idle(Critter *c) { c->energy += 1; }
static inline void walk(Critter *c) { c->x += 1 + (c->energy & 1); }
static inline void run(Critter *c) { c->x += 3, c->energy -= 2; }
static inline void eat(Critter *c) { c->energy += 5 + (c->x & 3); }
static inline void sing(Critter *c) { c->energy ^= c->x; }

/* Always a different one. */
static inline int next_mood(Critter *c, int mood) {
    c->left = 1 + bench_random(&c->seed, LONGEST_MOOD);
    return (mood + 1 + (int)bench_random(&c->seed, MOODS - 1)) % MOODS;
}

static inline void tally_critter(const Critter *c) {
    bench_tally((c->x * 31 + c->energy) & 0xFFFF);
}

#endif
