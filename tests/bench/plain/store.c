/* A store with no reactions at all: a sparse set of values of any size, with generational ids. */
#include <stdbool.h>
#include <string.h>

#include "harness.h"
#include "values.h"

typedef struct {
    uint32_t *generations;
    uint32_t *rows; /* one more than the entity's row, or 0 */
    char *values;
    uint32_t capacity, count, value_size;
} Store;

/* Exported and kept out of line, as a library's function is. */
__attribute__((noinline)) bool store_set(Store *store, uint64_t entity, const void *value) {
    uint32_t slot = (uint32_t)entity;
    if (slot >= store->capacity || store->generations[slot] != entity >> 32) return false;
    if (!store->rows[slot]) store->rows[slot] = ++store->count;
    memcpy(store->values + (size_t)(store->rows[slot] - 1) * store->value_size, value,
           store->value_size);
    return true;
}

static void set_all(Store *store, const uint64_t *entities, uint32_t count, uint32_t level) {
    for (uint32_t i = 0; i < count; i++) store_set(store, entities[i], &(Gauge){i, level});
}

JOB(change_unheard, "change-unheard") {
    Gauge *gauges = bench_array(size, sizeof *gauges);
    Store store = {.generations = bench_array(size, sizeof(uint32_t)),
                   .rows = bench_array(size, sizeof(uint32_t)),
                   .values = (char *)gauges,
                   .capacity = size,
                   .value_size = sizeof(Gauge)};
    uint64_t *entities = bench_array(size, sizeof *entities);
    for (uint32_t i = 0; i < size; i++) entities[i] = (uint64_t)++store.generations[i] << 32 | i;
    set_all(&store, entities, size, 0);
    bench_start();
    for (uint32_t round = 1; round <= rounds; round++) set_all(&store, entities, size, round);
    bench_stop((uint64_t)size * rounds);
    for (uint32_t i = 0; i < size; i++) bench_tally(gauges[i].level);
}
