/* Counting and listing the members that are in a state. Buckets go by the first leaf, so a state of
 * a later region is found by a look at each member that may be in it. */
#include "machine/crowd/crowd.h"
#include "machine/readers.h"
#include "store/disabling.h"

typedef struct census {
    const qv_crowd *crowd;
    const chart_state *state; /* NULL for every member */
    qv_entity *entities;      /* NULL to count */
    size_t count, capacity;
} census;

static void visit_bucket(census *k, uint32_t b) {
    const member_table *t = &k->crowd->table;
    bool are_all_in = !k->state || k->state->lane == 0;
    if (are_all_in && !k->entities) {
        k->count += t->buckets[b].count;
        return;
    }
    for (page_span s = qv__members_top(t, b); s.count > 0; s = qv__members_below(t, s)) {
        for (uint32_t i = 0; i < s.count && k->count < k->capacity; i++) {
            uint32_t row = s.page << t->shift | i;
            if (!are_all_in && !qv__is_in_later_region(k->crowd, row, k->state)) continue;
            qv_entity e = k->entities ? *qv__member_at(t, row).entity : QV_NONE;
            if (!k->entities) k->count++;
            if (e && !qv__is_disabled(qv__store(k->crowd->runner.env.world), qv__slot(e)))
                k->entities[k->count++] = e;
        }
    }
}

static size_t take_census(census k, const char *state) {
    const qv_chart *chart = k.crowd->runner.options.chart;
    k.state = state ? qv__runner_find_state(&k.crowd->runner, NULL, state) : NULL;
    if (state && !k.state) return 0;
    for (uint32_t b = 0; !state && b < FIRST_STATE_BUCKET; b++) visit_bucket(&k, b);
    EACH_STATE(leaf, chart) {
        if (k.state && !qv__may_be_active_with(chart, leaf, k.state)) continue;
        if (k.state && k.state->lane == 0 && !qv__state_within(leaf, k.state)) continue;
        visit_bucket(&k, qv__awake_bucket(leaf));
        visit_bucket(&k, qv__asleep_bucket(leaf));
    }
    return k.count;
}

size_t qv_crowd_count(const qv_crowd *crowd, const char *state) {
    if (!crowd) return 0;
    qv__note_crowd_read(&crowd->runner);
    if (!state) return crowd->table.count;
    return take_census((census){.crowd = crowd, .capacity = SIZE_MAX}, state);
}

size_t qv_crowd_list(const qv_crowd *crowd, const char *state, qv_entity *found, size_t capacity) {
    if (!crowd || !found || !crowd->runner.env.world) return 0;
    qv__note_crowd_read(&crowd->runner);
    return take_census((census){.crowd = crowd, .entities = found, .capacity = capacity}, state);
}
