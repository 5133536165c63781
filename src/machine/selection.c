#include "machine/selection.h"

#include <quiver/crowd.h>

#include "base/bits.h"

bool qv__are_targets_active(const qv_machine *m, const chart_transition *e) {
    for (uint32_t i = 0; i < e->target_count; i++) {
        if (!qv__is_active(m, qv__state_meant(&qv__chart_of(m)->states[e->targets[i]])))
            return false;
    }
    return e->to != NULL;
}

bool qv__conditions_hold(const qv_machine *m, const chart_transition *e) {
    if (e->after && qv__age_of(m, qv__timing_state(m, e)) < e->after) return false;
    if (e->fired_at && m->storage[e->fired_at]) return false;
    if (e->on_any_event && m->runner->event == qv_type_of(qv_moved)) return false;
    if (e->done) {
        const char *state = ((const qv_done *)m->runner->payload)->state;
        if (!state || strcmp(state, e->done->name) != 0) return false;
    }
    return e->from || !qv__are_targets_active(m, e);
}

const chart_state *qv__active_domain(const qv_machine *m, const chart_state *n) {
    while (n && (n->is_parallel || !qv__is_active(m, n))) n = n->parent;
    return n;
}

/* No state is tried twice: whatever lies above one that was has been offered already. */
static uint32_t gather_offers(qv_machine *m, const qv_type *event, machine_move *offers) {
    const qv_chart *chart = qv__chart_of(m);
    uint64_t tried[(QV_MAX_STATES + 63) / 64] = {0};
    uint32_t count = 0;
    bool reaches_root = false;
    for (uint32_t lane = 0; lane < chart->lane_count; lane++) {
        for (const chart_state *n = qv__leaf_in(m, lane); n && !qv__has_bit(tried, n->index);
             n = n->parent) {
            qv__set_bit(tried, n->index);
            m->runner->lane = n->lane;
            const chart_transition *e = qv__first_passing(m, &n->outgoing, event);
            reaches_root |= !e && !n->parent;
            if (!e) continue;
            offers[count] = qv__move_by(m, e);
            offers[count++].lane = lane;
            break;
        }
    }
    m->runner->lane = 0;
    const chart_transition *e =
        reaches_root && !qv__has_halted(m) ? qv__first_passing(m, &chart->any, event) : NULL;
    if (!e) return count;
    offers[count] = qv__move_by(m, e);
    offers[count].lane = e->to ? qv__first_lane(offers[count].domain) : chart->lane_count - 1;
    return count + 1;
}

static bool is_from_below(const machine_move *inner, const machine_move *outer) {
    return inner->by->from && qv__state_below(inner->by->from, outer->by->from);
}

static bool conflict(const machine_move *a, const machine_move *b) {
    return a->to && b->to &&
           (qv__state_at_or_below(a->domain, b->domain) ||
            qv__state_at_or_below(b->domain, a->domain));
}

static bool is_held_off(const machine_move *move, const machine_move *offers, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (offers[i].by->is_deferral && is_from_below(&offers[i], move)) return true;
    }
    return false;
}

static void add_unless_preempted(selection *chosen, const machine_move *move) {
    machine_move *moves = chosen->moves;
    for (uint32_t i = 0; i < chosen->count; i++) {
        if (conflict(move, &moves[i]) && !is_from_below(move, &moves[i])) return;
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < chosen->count; i++) {
        if (!conflict(move, &moves[i])) moves[kept++] = moves[i];
    }
    chosen->count = kept + 1;
    for (; kept > 0 && moves[kept - 1].lane > move->lane; kept--) moves[kept] = moves[kept - 1];
    moves[kept] = *move;
}

void qv__select(qv_machine *m, const qv_type *event, selection *chosen) {
    machine_move offers[COUNT_OF(chosen->moves)];
    uint32_t count = gather_offers(m, event, offers);
    bool defers = qv__chart_of(m)->defers;
    chosen->count = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!offers[i].by->is_deferral && !(defers && is_held_off(&offers[i], offers, count)))
            add_unless_preempted(chosen, &offers[i]);
    }
    chosen->is_deferred = count > 0 && chosen->count == 0;
}
