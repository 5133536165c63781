#ifndef QV_BENCH_SPAWN_H
#define QV_BENCH_SPAWN_H

#include <quiver/quiver.h>

#include "harness.h"

static inline qv_entity *spawn_many(qv_world *w, uint32_t count) {
    qv_entity *entities = bench_array(count, sizeof *entities);
    for (uint32_t i = 0; i < count; i++) entities[i] = qv_spawn(w);
    return entities;
}

#endif
