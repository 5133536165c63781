#include "spawn.h"
#include "values.h"

static QV_COMPONENT(Gauge);

static void set_all(qv_world *w, const qv_entity *entities, uint32_t count, uint32_t level) {
    for (uint32_t i = 0; i < count; i++) qv_set(w, entities[i], Gauge, {i, level});
}

static void hear_change(qv_world *w, const qv_notice *n, void *user) {
    bench_tally(qv_after(n, Gauge)->level);
}

static void change_all(uint32_t size, uint32_t rounds, bool observed) {
    qv_world *w = qv_world_create(NULL);
    qv_entity *entities = spawn_many(w, size);
    set_all(w, entities, size, 0);
    if (observed) qv_observe(w, .on = {qv_on_change(Gauge)}, .run = hear_change);
    bench_start();
    for (uint32_t round = 1; round <= rounds; round++) set_all(w, entities, size, round);
    bench_stop((uint64_t)size * rounds);
    for (uint32_t i = 0; i < size; i++) bench_tally(qv_get(w, entities[i], Gauge)->level);
    qv_world_destroy(w);
}

JOB(change, "change") { change_all(size, rounds, true); }
JOB(change_unheard, "change-unheard") { change_all(size, rounds, false); }

static void hear_add_or_remove(qv_world *w, const qv_notice *n, void *user) {
    bench_tally((n->kind == QV_ADD ? qv_after(n, Gauge) : qv_before(n, Gauge))->level);
}

JOB(churn, "churn") {
    qv_world *w = qv_world_create(NULL);
    qv_entity *entities = spawn_many(w, size);
    qv_observe(w, .on = {qv_on_add(Gauge), qv_on_remove(Gauge)}, .run = hear_add_or_remove);
    bench_start();
    for (uint32_t round = 1; round <= rounds; round++) {
        set_all(w, entities, size, round);
        for (uint32_t i = 0; i < size; i++) qv_remove(w, entities[i], Gauge);
    }
    bench_stop((uint64_t)size * rounds);
    bench_tally(qv_count(w, Gauge));
    qv_world_destroy(w);
}

typedef struct {
    qv_entity *entities;
    uint32_t length;
} Chain;

static void pass_on(qv_world *w, const qv_notice *n, void *user) {
    const Chain *chain = user;
    const Gauge *gauge = qv_after(n, Gauge);
    uint32_t next = gauge->index + 1;
    bench_tally(gauge->level);
    if (next < chain->length) qv_set(w, chain->entities[next], Gauge, {next, gauge->level + 1});
}

static void pass_on_to_two(qv_world *w, const qv_notice *n, void *user) {
    const Chain *tree = user;
    Gauge gauge = *qv_after(n, Gauge);
    bench_tally(gauge.level);
    for (uint32_t i = 2 * gauge.index + 1; i <= 2 * gauge.index + 2 && i < tree->length; i++)
        qv_set(w, tree->entities[i], Gauge, {i, gauge.level + 1});
}

static void run_chains(uint32_t size, uint32_t rounds, qv_observer_fn *pass, bool traced) {
    qv_world *w = qv_world_create(NULL);
    if (traced) qv_trace_start(w);
    Chain chain = {spawn_many(w, size), size};
    set_all(w, chain.entities, size, 0);
    qv_observe(w, .on = {qv_on_change(Gauge)}, .run = pass, .user = &chain);
    bench_start();
    for (uint32_t round = 1; round <= rounds; round++)
        qv_set(w, chain.entities[0], Gauge, {0, round});
    bench_stop((uint64_t)size * rounds);
    qv_world_destroy(w);
}

JOB(cascade, "cascade") { run_chains(size, rounds, pass_on, false); }
JOB(branches, "branches") { run_chains(size, rounds, pass_on_to_two, false); }
JOB(trace, "trace") { run_chains(size, rounds, pass_on, true); }
