/* The event and the components that every side's core jobs use. */
#ifndef QV_BENCH_VALUES_H
#define QV_BENCH_VALUES_H

#include <stdint.h>

typedef struct {
    uint32_t amount;
} Hit;

typedef struct {
    uint32_t amount;
} Heal;

typedef struct {
    uint32_t index, level;
} Gauge;

typedef struct {
    float x, y;
} Position;

typedef struct {
    float x, y;
} Velocity;

/* How many of the observers that `observe` registered are then sent an event, as a check. */
enum { SAMPLED_OBSERVERS = 4 };

#endif
