/* Worlds are left to the process's exit: ecs_fini would run the remove observers, and tally. */
#include <flecs.h>

#include "harness.h"
#include "values.h"

static ECS_COMPONENT_DECLARE(Hit);
static ECS_COMPONENT_DECLARE(Gauge);
static ECS_COMPONENT_DECLARE(Position);
static ECS_COMPONENT_DECLARE(Velocity);

static ecs_world_t *create_world(void) {
    ecs_world_t *w = ecs_mini();
    ECS_COMPONENT_DEFINE(w, Hit);
    ECS_COMPONENT_DEFINE(w, Gauge);
    ECS_COMPONENT_DEFINE(w, Position);
    ECS_COMPONENT_DEFINE(w, Velocity);
    return w;
}

static ecs_entity_t *create_many(ecs_world_t *w, uint32_t count) {
    ecs_entity_t *entities = bench_array(count, sizeof *entities);
    for (uint32_t i = 0; i < count; i++) entities[i] = ecs_new(w);
    return entities;
}

static void hear(ecs_iter_t *it) {
    bench_tally(((const Hit *)it->param)->amount ^ (uintptr_t)it->ctx);
}

static void observe_hits(ecs_world_t *w, ecs_entity_t entity, uintptr_t index) {
    void *weight = (void *)(index + 1); /* NOLINT(performance-no-int-to-ptr) */
    ecs_observer(w, {.query.terms = {{.id = EcsAny, .src.id = entity}},
                     .events = {ecs_id(Hit)},
                     .callback = hear,
                     .ctx = weight});
}

static void emit_hit(ecs_world_t *w, ecs_entity_t entity, uint32_t amount) {
    ecs_emit(w,
             &(ecs_event_desc_t){.event = ecs_id(Hit), .entity = entity, .param = &(Hit){amount}});
}

/* Every event has a source, so one entity stands in for a broadcast. */
static void broadcast(uint32_t observers, uint32_t events) {
    ecs_world_t *w = create_world();
    ecs_entity_t source = ecs_new(w);
    for (uint32_t i = 0; i < observers; i++) observe_hits(w, source, i);
    bench_start();
    for (uint32_t i = 0; i < events; i++) emit_hit(w, source, i);
    bench_stop(events);
}

JOB(event_1, "event-1") { broadcast(1, size * rounds); }
JOB(event_16, "event-16") { broadcast(16, size * rounds); }

static void emit_at_random(ecs_world_t *w, const ecs_entity_t *entities, uint32_t count,
                           uint32_t events) {
    uint32_t seed = 0;
    for (uint32_t i = 0; i < events; i++) emit_hit(w, entities[bench_random(&seed, count)], i);
}

JOB(targeted, "targeted") {
    ecs_world_t *w = create_world();
    ecs_entity_t *entities = create_many(w, size);
    for (uint32_t i = 0; i < size; i++) observe_hits(w, entities[i], i);
    bench_start();
    emit_at_random(w, entities, size, rounds);
    bench_stop(rounds);
}

JOB(observe, "observe") {
    ecs_world_t *w = create_world();
    ecs_entity_t *entities = create_many(w, size);
    bench_start();
    for (uint32_t i = 0; i < size; i++) observe_hits(w, entities[i], i);
    bench_stop(size);
    emit_at_random(w, entities, size, SAMPLED_OBSERVERS);
}

static void set_all(ecs_world_t *w, const ecs_entity_t *entities, uint32_t count, uint32_t level) {
    for (uint32_t i = 0; i < count; i++) ecs_set(w, entities[i], Gauge, {i, level});
}

static void hear_gauge(ecs_iter_t *it) {
    const Gauge *gauge = ecs_field(it, Gauge, 0);
    for (int i = 0; i < it->count; i++) bench_tally(gauge[i].level);
}

static void change_all(uint32_t size, uint32_t rounds, bool observed) {
    ecs_world_t *w = create_world();
    ecs_entity_t *entities = create_many(w, size);
    set_all(w, entities, size, 0);
    if (observed)
        ecs_observer(
            w,
            {.query.terms = {{.id = ecs_id(Gauge)}}, .events = {EcsOnSet}, .callback = hear_gauge});
    bench_start();
    for (uint32_t round = 1; round <= rounds; round++) set_all(w, entities, size, round);
    bench_stop((uint64_t)size * rounds);
    for (uint32_t i = 0; i < size; i++) bench_tally(ecs_get(w, entities[i], Gauge)->level);
}

JOB(change, "change") { change_all(size, rounds, true); }
JOB(change_unheard, "change-unheard") { change_all(size, rounds, false); }

/* OnSet stands for an add, since OnAdd comes before the value does. */
JOB(churn, "churn") {
    ecs_world_t *w = create_world();
    ecs_entity_t *entities = create_many(w, size);
    ecs_observer(w, {.query.terms = {{.id = ecs_id(Gauge)}},
                     .events = {EcsOnSet, EcsOnRemove},
                     .callback = hear_gauge});
    bench_start();
    for (uint32_t round = 1; round <= rounds; round++) {
        set_all(w, entities, size, round);
        for (uint32_t i = 0; i < size; i++) ecs_remove(w, entities[i], Gauge);
    }
    bench_stop((uint64_t)size * rounds);
    bench_tally((uint64_t)ecs_count(w, Gauge));
}

typedef struct {
    ecs_entity_t *entities;
    uint32_t length;
} Chain;

static void pass_on(ecs_iter_t *it) {
    const Chain *chain = it->ctx;
    const Gauge *gauge = ecs_field(it, Gauge, 0);
    for (int i = 0; i < it->count; i++) {
        uint32_t next = gauge[i].index + 1;
        bench_tally(gauge[i].level);
        if (next < chain->length)
            ecs_set(it->world, chain->entities[next], Gauge, {next, gauge[i].level + 1});
    }
}

JOB(cascade, "cascade") {
    ecs_world_t *w = create_world();
    Chain chain = {create_many(w, size), size};
    set_all(w, chain.entities, size, 0);
    ecs_observer(w, {.query.terms = {{.id = ecs_id(Gauge)}},
                     .events = {EcsOnSet},
                     .callback = pass_on,
                     .ctx = &chain});
    bench_start();
    for (uint32_t round = 1; round <= rounds; round++)
        ecs_set(w, chain.entities[0], Gauge, {0, round});
    bench_stop((uint64_t)size * rounds);
}

static void hear_add(ecs_iter_t *it) {
    const Position *p = ecs_field(it, Position, 0);
    for (int i = 0; i < it->count; i++) bench_tally((uint32_t)p[i].x);
}

static void observe_adds(ecs_world_t *w) {
    ecs_observer(
        w, {.query.terms = {{.id = ecs_id(Position)}}, .events = {EcsOnSet}, .callback = hear_add});
}

static void create_movers(ecs_world_t *w, ecs_entity_t *entities, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        entities[i] = ecs_new(w);
        ecs_set(w, entities[i], Position, {(float)(i % 1024), 0});
        ecs_set(w, entities[i], Velocity, {1, (float)(i % 4)});
    }
}

JOB(lifecycle, "lifecycle") {
    ecs_world_t *w = create_world();
    ecs_entity_t *entities = bench_array(size, sizeof *entities);
    observe_adds(w);
    bench_start();
    for (uint32_t round = 0; round < rounds; round++) {
        create_movers(w, entities, size);
        for (uint32_t i = 0; i < size; i++) ecs_delete(w, entities[i]);
    }
    bench_stop((uint64_t)size * rounds);
    bench_tally((uint64_t)ecs_count(w, Velocity));
}

JOB(memory, "memory") {
    ecs_world_t *w = create_world();
    ecs_entity_t *entities = bench_array(size, sizeof *entities);
    observe_adds(w);
    bench_start();
    create_movers(w, entities, size);
    bench_stop(size);
    bench_tally((uint64_t)ecs_count(w, Velocity));
}

static void move_all(ecs_world_t *w, ecs_query_t *movers) {
    ecs_iter_t it = ecs_query_iter(w, movers);
    while (ecs_query_next(&it)) {
        Position *p = ecs_field(&it, Position, 0);
        const Velocity *v = ecs_field(&it, Velocity, 1);
        for (int i = 0; i < it.count; i++) {
            p[i].x += v[i].x;
            p[i].y += v[i].y;
        }
    }
}

JOB(iterate, "iterate") {
    ecs_world_t *w = create_world();
    ecs_entity_t *entities = bench_array(size, sizeof *entities);
    ecs_query_t *movers =
        ecs_query(w, {.terms = {{.id = ecs_id(Position)}, {.id = ecs_id(Velocity), .inout = EcsIn}},
                      .cache_kind = EcsQueryCacheAuto});
    create_movers(w, entities, size);
    move_all(w, movers);
    bench_start();
    for (uint32_t round = 0; round < rounds; round++) move_all(w, movers);
    bench_stop((uint64_t)size * rounds);
    for (uint32_t i = 0; i < size; i++) {
        const Position *p = ecs_get(w, entities[i], Position);
        bench_tally((uint32_t)(p->x + p->y));
    }
}
