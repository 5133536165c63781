#include "machine/configuration.h"

#include "base/bits.h"

void qv__copy_leaves(const qv_machine *m, const chart_state *n, uint8_t *into) {
    const qv_chart *chart = qv__chart_of(m);
    uint32_t first = qv__first_lane(n);
    if (chart->lane_count == 1) {
        *into = qv__leaf_byte(m->state);
    } else {
        memcpy(into, qv__lanes(m) + first, qv__end_lane(chart, n) - first);
    }
}

void qv__push_configuration(qv_machine *m) {
    qv__history_push(qv__history_of(m), m->runner->history_limit);
    qv__copy_leaves(m, NULL, qv__history_entry(m, 0));
}

bool qv__is_on_top_of_history(const qv_machine *m) {
    uint8_t leaves[QV_MAX_REGIONS];
    qv__copy_leaves(m, NULL, leaves);
    return qv__history_of(m)->count > 0 &&
           memcmp(qv__history_entry(m, 0), leaves, qv__chart_of(m)->lane_count) == 0;
}

static void plan_state(entry_plan *plan, const chart_state *n) {
    plan->leaves[n->lane] = qv__leaf_byte(n);
}

void qv__plan_targets(const qv_chart *chart, entry_plan *plan, const chart_transition *e) {
    for (uint32_t i = 0; i < e->target_count; i++) plan_state(plan, &chart->states[e->targets[i]]);
}

/* Any one of them, or NULL. */
static const chart_state *planned_below(const qv_chart *chart, const entry_plan *plan,
                                        const chart_state *top) {
    for (uint32_t lane = qv__first_lane(top); lane < qv__end_lane(chart, top); lane++) {
        const chart_state *n = qv__state_in_byte(chart, plan->leaves[lane]);
        if (n && qv__state_below(n, top)) return n;
    }
    return NULL;
}

/* Plans what `n` was last in. Gives false if it has never been left. */
static bool plan_history(const qv_machine *m, entry_plan *plan, const chart_state *n,
                         uint8_t kind) {
    const qv_chart *chart = qv__chart_of(m);
    bool has_any = false;
    for (uint32_t i = 0; i < n->lane_count; i++) {
        const chart_state *leaf = qv__state_in_byte(chart, (uint8_t)m->storage[n->history_at + i]);
        if (!leaf) continue;
        plan_state(plan, kind == QV_HISTORY_DEEP ? leaf : qv__child_towards(chart, n, leaf));
        has_any = true;
    }
    return has_any;
}

static void plan_initial(const qv_chart *chart, entry_plan *plan, const chart_state *n) {
    const chart_transition *e = n ? n->outgoing.initial : chart->any.initial;
    if (!e && !n) plan_state(plan, chart->states);
    if (!e) return;
    qv__plan_targets(chart, plan, e);
    qv__set_bit(plan->defaults, n ? n->index : ROOT_INDEX);
    plan->has_actions |= e->action != NULL;
}

/* Settles where entering `n` leads, and gives a state on the way; NULL for its first child. */
static const chart_state *aim_below(const qv_machine *m, entry_plan *plan, const chart_state *n) {
    const qv_chart *chart = qv__chart_of(m);
    if (!planned_below(chart, plan, n) &&
        !(n && n->history && plan_history(m, plan, n, n->history)))
        plan_initial(chart, plan, n);
    const chart_state *aim = planned_below(chart, plan, n);
    if (!n || !aim || !aim->is_history || aim->parent != n) return aim;
    plan->leaves[aim->lane] = 0;
    if (!plan_history(m, plan, n, aim->history)) plan_initial(chart, plan, aim);
    return planned_below(chart, plan, n);
}

void qv__complete_plan(const qv_machine *m, entry_plan *plan, const chart_state *top) {
    const qv_chart *chart = qv__chart_of(m);
    if (top && !top->first_child) {
        plan_state(plan, top);
        return;
    }
    const chart_state *aim = aim_below(m, plan, top);
    if (top && top->is_parallel) {
        EACH_CHILD(region, chart, top) qv__complete_plan(m, plan, region);
    } else {
        qv__complete_plan(m, plan,
                          aim ? qv__child_towards(chart, top, aim) : qv__first_child(chart, top));
    }
}

void qv__add_to_leaves(const qv_chart *chart, uint8_t *leaves, const chart_state *top,
                       const chart_state *n) {
    uint32_t first = qv__first_lane(top);
    if (!qv__state_below(n, top)) return;
    for (uint32_t i = 0; i < qv__end_lane(chart, top) - first; i++) {
        const chart_state *other = qv__state_in_byte(chart, leaves[i]);
        if (other && !qv__in_different_regions(chart, qv__state_meant(other), qv__state_meant(n)))
            return;
    }
    leaves[n->lane - first] = qv__leaf_byte(n);
}

void qv__take_leaves(qv_machine *m, const entry_plan *plan, const chart_state *top) {
    const qv_chart *chart = qv__chart_of(m);
    uint32_t first = qv__first_lane(top);
    if (first == 0) m->state = &chart->states[plan->leaves[0] - 1];
    if (chart->lane_count > 1)
        memcpy(qv__lanes(m) + first, plan->leaves + first, qv__end_lane(chart, top) - first);
}

void qv__place_machine(qv_machine *m, const uint8_t *leaves) {
    entry_plan plan = {0};
    if (leaves) memcpy(plan.leaves, leaves, qv__chart_of(m)->lane_count);
    qv__complete_plan(m, &plan, NULL);
    qv__take_leaves(m, &plan, NULL);
}

void qv__set_jump(qv_machine *m, uint32_t lane, const chart_state *target) {
    uint32_t lane_count = qv__chart_of(m)->lane_count;
    *m->jump = target ? qv__leaf_byte(target) : 0;
    if (lane_count == 1) return;
    qv__jumps(m)[lane] = *m->jump;
    for (uint32_t i = lane_count; i-- > 0;) {
        if (qv__jumps(m)[i]) *m->jump = qv__jumps(m)[i];
    }
}
