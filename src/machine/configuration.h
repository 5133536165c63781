/* A machine's *configuration* is the set of its active states. It is held as the leaf in each lane
 * (see chart.h), since their ancestors follow from those. An array of *leaves* has a byte for each
 * lane: a state's index plus one, or 0. A crowd loads each member into a qv_machine too, so members
 * and single machines behave alike. */
#ifndef QV_MACHINE_CONFIGURATION_H
#define QV_MACHINE_CONFIGURATION_H

#include "machine/runner.h"

/* The configurations that a machine has been in: a ring buffer of arrays of leaves. */
typedef struct history {
    uint8_t previous; /* an index plus one; only a crowd keeps it here */
    uint8_t top, count;
    uint8_t entries[];
} history;

static inline size_t qv__history_size(const qv_chart *chart, uint32_t limit) {
    return limit && chart ? sizeof(history) + (size_t)limit * chart->lane_count : 0;
}

struct qv_machine {
    runner *runner;
    const chart_state *state; /* its first leaf; a disabled machine keeps its last leaves */
    const chart_state *previous;
    void *data;
    char *storage;
    uint8_t *jump; /* an index plus one; with regions, the first lane's that has one */
    micros age;    /* time in `state`; every other time is counted from this one */
    qv_entity entity;
    uint32_t row; /* in a crowd */
    bool enabled, paused, ended;
    bool is_held;   /* its entity is disabled */
    bool sleeps_on; /* it is restored as due, but as yet to be woken by a step */
    bool has_moved; /* since a crowd loaded it, so `previous` is known even with no history */
};

static inline const qv_chart *qv__chart_of(const qv_machine *m) { return m->runner->options.chart; }

static inline bool qv__machine_advances(const qv_machine *m) {
    return m->enabled && !m->paused && !m->is_held;
}

static inline uint8_t qv__leaf_byte(const chart_state *n) { return (uint8_t)(n->index + 1); }

static inline const chart_state *qv__state_in_byte(const qv_chart *chart, uint8_t byte) {
    return byte ? &chart->states[byte - 1] : NULL;
}

/* Only a chart with several lanes has these two. */
static inline uint8_t *qv__lanes(const qv_machine *m) {
    return (uint8_t *)m->storage + qv__chart_of(m)->lanes_at;
}
static inline uint8_t *qv__jumps(const qv_machine *m) {
    return (uint8_t *)m->storage + qv__chart_of(m)->jumps_at;
}

/* NULL if the lane is not in use. */
static inline const chart_state *qv__leaf_in(const qv_machine *m, uint32_t lane) {
    return lane ? qv__state_in_byte(qv__chart_of(m), qv__lanes(m)[lane]) : m->state;
}

static inline bool qv__is_active(const qv_machine *m, const chart_state *n) {
    const chart_state *leaf = m->enabled ? qv__leaf_in(m, n->lane) : NULL;
    return leaf && qv__state_within(leaf, n);
}

/* The first active child of an active state that is no leaf, or of the root. */
static inline const chart_state *qv__active_child(const qv_machine *m, const chart_state *n) {
    return qv__child_towards(qv__chart_of(m), n, qv__leaf_in(m, qv__first_lane(n)));
}

/* The active state that follows `n` in document order, or NULL if that is not below `top`. */
static inline const chart_state *qv__next_active(const qv_machine *m, const chart_state *n,
                                                 const chart_state *top) {
    if (n->first_child) return qv__active_child(m, n);
    for (; n != top && n->outermost_parallel; n = n->parent) {
        if (n->parent->is_parallel && n->next_sibling) return n->next_sibling;
    }
    return NULL;
}

#define EACH_ACTIVE_BELOW(n, m, top)                                                               \
    for (const chart_state *n = qv__active_child(m, top); n; n = qv__next_active(m, n, top))
#define EACH_ACTIVE(n, m) EACH_ACTIVE_BELOW(n, m, NULL)

/* A bit for each of the state's lanes. */
static inline uint64_t qv__lane_bits(const chart_state *n) {
    return n ? UINT64_MAX >> (64 - n->lane_count) << n->lane : UINT64_MAX;
}

/* By age slot, if the chart keeps them: how much longer than the first leaf each active state has
 * been so. That is negative for one that is younger. */
static inline micros *qv__extra_ages(const qv_machine *m) { return (micros *)(void *)m->storage; }

/* NULL stands for the first leaf. */
static inline micros qv__age_of(const qv_machine *m, const chart_state *n) {
    return m->age + (n && qv__chart_of(m)->keeps_ages ? qv__extra_ages(m)[n->age_slot] : 0);
}

static inline history *qv__history_of(const qv_machine *m) {
    const runner *r = m->runner;
    return r->history_limit ? (history *)(m->storage + r->options.chart->storage_size) : NULL;
}

/* The entry that is `back` places below the top. */
static inline uint8_t *qv__history_entry(const qv_machine *m, uint32_t back) {
    history *h = qv__history_of(m);
    uint32_t place = h->top >= back ? h->top - back : h->top + m->runner->history_limit - back;
    return h->entries + (size_t)place * qv__chart_of(m)->lane_count;
}

/* Gives the new entry's place in the ring, for the caller to fill. */
static inline uint8_t qv__history_push(history *h, uint32_t limit) {
    if (h->count < limit) h->count++;
    return h->top = h->top + 1U == limit ? 0 : (uint8_t)(h->top + 1);
}

/* Copies the active leaves in the lanes of `n` to the start of `into`. */
void qv__copy_leaves(const qv_machine *m, const chart_state *n, uint8_t *into);
void qv__push_configuration(qv_machine *m);
bool qv__is_on_top_of_history(const qv_machine *m);

/* What is about to be entered. It starts as some states, each in its first lane, and is completed
 * to leaves by history and by default. */
typedef struct entry_plan {
    uint8_t leaves[QV_MAX_REGIONS];
    bool has_actions;
    uint64_t defaults[(QV_MAX_STATES + 64) / 64]; /* whose initial transitions are taken */
} entry_plan;

/* The root's bit among `defaults`. */
enum { ROOT_INDEX = QV_MAX_STATES };

void qv__plan_targets(const qv_chart *chart, entry_plan *plan, const chart_transition *e);
void qv__complete_plan(const qv_machine *m, entry_plan *plan, const chart_state *top);

/* Puts a state among the leaves of `top`, unless it cannot be active with those that are there. */
void qv__add_to_leaves(const qv_chart *chart, uint8_t *leaves, const chart_state *top,
                       const chart_state *n);

/* Makes the plan's leaves below `top` the machine's. */
void qv__take_leaves(qv_machine *m, const entry_plan *plan, const chart_state *top);

/* Gives a new machine these leaves, completed, or with NULL the default ones. It stays disabled. */
void qv__place_machine(qv_machine *m, const uint8_t *leaves);

/* NULL takes a lane's jump away. */
void qv__set_jump(qv_machine *m, uint32_t lane, const chart_state *target);

#endif
