#include "spawn.h"
#include "values.h"

static QV_EVENT(Hit);
static QV_EVENT(Heal);

/* Each observer has a weight of its own, so the checksum tells who heard what. */
static void hear(qv_world *w, const qv_notice *n, void *weight) {
    bench_tally(qv_payload(n, Hit)->amount ^ (uintptr_t)weight);
}

static void *weight_of(uintptr_t index) {
    return (void *)(index + 1); /* NOLINT(performance-no-int-to-ptr) */
}

static void broadcast(uint32_t observers, uint32_t events) {
    qv_world *w = qv_world_create(NULL);
    for (uint32_t i = 0; i < observers; i++)
        qv_observe(w, .on = {qv_on_event(Hit)}, .run = hear, .user = weight_of(i));
    bench_start();
    for (uint32_t i = 0; i < events; i++) qv_broadcast(w, Hit, {i});
    bench_stop(events);
    qv_world_destroy(w);
}

JOB(event_1, "event-1") { broadcast(1, size * rounds); }
JOB(event_16, "event-16") { broadcast(16, size * rounds); }

static void hear_heal(qv_world *w, const qv_notice *n, void *user) {
    bench_tally(qv_payload(n, Heal)->amount);
}

JOB(event_mixed, "event-mixed") {
    qv_world *w = qv_world_create(NULL);
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = hear, .user = weight_of(0));
    qv_observe(w, .on = {qv_on_event(Heal)}, .run = hear_heal);
    bench_start();
    for (uint32_t i = 0; i < size * rounds; i++) {
        qv_broadcast(w, Hit, {i});
        qv_broadcast(w, Heal, {i});
    }
    bench_stop(2 * (uint64_t)size * rounds);
    qv_world_destroy(w);
}

static void observe_each(qv_world *w, const qv_entity *entities, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        qv_observe(w, .on = {qv_at(entities[i], qv_on_event(Hit))}, .run = hear,
                   .user = weight_of(i));
}

static void emit_at_random(qv_world *w, const qv_entity *entities, uint32_t count,
                           uint32_t events) {
    uint32_t seed = 0;
    for (uint32_t i = 0; i < events; i++)
        qv_emit(w, entities[bench_random(&seed, count)], Hit, {i});
}

JOB(targeted, "targeted") {
    qv_world *w = qv_world_create(NULL);
    qv_entity *entities = spawn_many(w, size);
    observe_each(w, entities, size);
    bench_start();
    emit_at_random(w, entities, size, rounds);
    bench_stop(rounds);
    qv_world_destroy(w);
}

JOB(observe, "observe") {
    qv_world *w = qv_world_create(NULL);
    qv_entity *entities = spawn_many(w, size);
    bench_start();
    observe_each(w, entities, size);
    bench_stop(size);
    emit_at_random(w, entities, size, SAMPLED_OBSERVERS);
    qv_world_destroy(w);
}
