#include <quiver/quiver.h>

#include "harness.h"
#include "values.h"

static QV_COMPONENT(Position);
static QV_COMPONENT(Velocity);

static void hear_add(qv_world *w, const qv_notice *n, void *user) {
    bench_tally((uint32_t)qv_after(n, Position)->x);
}

static void spawn_movers(qv_world *w, qv_entity *entities, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        entities[i] = qv_spawn(w);
        qv_set(w, entities[i], Position, {(float)(i % 1024), 0});
        qv_set(w, entities[i], Velocity, {1, (float)(i % 4)});
    }
}

JOB(lifecycle, "lifecycle") {
    qv_world *w = qv_world_create(NULL);
    qv_entity *entities = bench_array(size, sizeof *entities);
    qv_observe(w, .on = {qv_on_add(Position)}, .run = hear_add);
    bench_start();
    for (uint32_t round = 0; round < rounds; round++) {
        spawn_movers(w, entities, size);
        for (uint32_t i = 0; i < size; i++) qv_despawn(w, entities[i]);
    }
    bench_stop((uint64_t)size * rounds);
    bench_tally(qv_count(w, Velocity));
    qv_world_destroy(w);
}

JOB(memory, "memory") {
    qv_world *w = qv_world_create(NULL);
    qv_entity *entities = bench_array(size, sizeof *entities);
    qv_observe(w, .on = {qv_on_add(Position)}, .run = hear_add);
    bench_start();
    spawn_movers(w, entities, size);
    bench_stop(size);
    bench_tally(qv_count(w, Velocity));
    qv_world_destroy(w);
}

static void move_rows(qv_world *w, const qv_rows *rows, void *user) {
    Position *p = qv_edit_column(rows, Position);
    const Velocity *v = qv_column(rows, Velocity);
    for (size_t i = 0; i < rows->count; i++) {
        p[i].x += v[i].x;
        p[i].y += v[i].y;
    }
}

static void move_all(qv_world *w) {
    qv_query(w, .terms = {qv_edits(Position), qv_reads(Velocity)}, .run = move_rows);
}

JOB(iterate, "iterate") {
    qv_world *w = qv_world_create(NULL);
    qv_entity *entities = bench_array(size, sizeof *entities);
    spawn_movers(w, entities, size);
    move_all(w);
    bench_start();
    for (uint32_t round = 0; round < rounds; round++) move_all(w);
    bench_stop((uint64_t)size * rounds);
    for (uint32_t i = 0; i < size; i++) {
        const Position *p = qv_get(w, entities[i], Position);
        bench_tally((uint32_t)(p->x + p->y));
    }
    qv_world_destroy(w);
}
