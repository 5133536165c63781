/* Resolving the names in a chart, and checking that its states and transitions fit together. */
#include <stdio.h>

#include "machine/chart/builder.h"

static bool has_failed(const qv_chart_builder *b) { return b->chart->env.status != QV_OK; }

static const char *why_not_found(int count) {
    return count ? "which several states are called; put its parent's name and a dot before it"
                 : "which is not a state";
}

/* Until they have their longer names, namesakes stay out of the table. */
static void find_namesakes(qv_chart *chart) {
    EACH_STATE(n, chart) {
        uint8_t *entry = &chart->by_name[qv__chart_bucket(chart, n->name)];
        if (*entry) chart->has_namesakes = n->has_namesake = true;
        if (*entry) chart->states[*entry - 1].has_namesake = true;
        *entry = (uint8_t)(n->index + 1);
    }
    memset(chart->by_name, 0, sizeof chart->by_name);
    for (uint32_t i = 0; i < chart->state_count; i++) {
        const chart_state *n = &chart->states[i];
        if (!n->has_namesake) chart->by_name[qv__chart_bucket(chart, n->name)] = (uint8_t)(i + 1);
    }
}

/* A bare name that several share means the one with no parent. */
static const chart_state *parent_for(const qv_chart_builder *b, const chart_state *n, int *count) {
    const char *name = b->parents[n->index];
    const chart_state *found = qv__chart_look_up(b->chart, name, NULL, count);
    for (uint32_t i = 0; *count > 1 && !found && i < b->chart->state_count; i++) {
        const chart_state *other = &b->chart->states[i];
        if (!b->parents[i] && qv__same_state_name(other->name, name)) found = other;
    }
    return found;
}

/* A path can be followed only as far as parents are known, so this goes round until no more are. */
static void link_parents(qv_chart_builder *b) {
    int count;
    for (bool has_linked = true; has_linked;) {
        has_linked = false;
        EACH_STATE(n, b->chart) {
            if (!b->parents[n->index] || n->parent) continue;
            n->parent = parent_for(b, n, &count);
            has_linked |= n->parent != NULL;
        }
    }
    EACH_STATE(n, b->chart) {
        if (has_failed(b) || !b->parents[n->index] || parent_for(b, n, &count)) continue;
        REFUSE(b, "the parent of \"%s\" is \"%s\", %s", n->name, b->parents[n->index],
               why_not_found(count));
    }
}

static qv_status measure_depth(qv_chart_builder *b, chart_state *n) {
    int depth = 0;
    const chart_state *above = n->parent;
    for (; above && depth < QV_MAX_STATES; above = above->parent) depth++;
    if (above) return REFUSE(b, "\"%s\" is its own ancestor", above->name);
    if (depth >= QV_MAX_STATE_DEPTH)
        return REFUSE(b, "\"%s\" is nested over %d deep", n->name, QV_MAX_STATE_DEPTH);
    n->depth = (uint8_t)depth;
    return QV_OK;
}

/* Its parent has its final name already. */
static qv_status name_namesake(qv_chart_builder *b, chart_state *n) {
    qv_chart *chart = b->chart;
    if (n->parent) {
        size_t before = strlen(n->parent->name) + 1, size = before + strlen(n->name) + 1;
        if (size > QV_MAX_STATE_NAME + 1) {
            return REFUSE(b, "with its parent's, the name \"%.20s\" is longer than %d bytes",
                          n->name, QV_MAX_STATE_NAME);
        }
        char *name = qv__alloc(&chart->env.memory, size);
        if (!name) return qv__builder_lacks_memory(b);
        snprintf(name, size, "%s.%s", n->parent->name, n->name);
        qv__free(&chart->env.memory, n->name);
        n->name = name;
        n->own_name = name + before;
    }
    uint8_t *entry = &chart->by_name[qv__chart_bucket(chart, n->name)];
    if (*entry) return REFUSE(b, "two states are named \"%s\" (case is ignored)", n->name);
    *entry = (uint8_t)(n->index + 1);
    return QV_OK;
}

/* NULL if there is none. */
static const char *fault_in_state(const chart_state *n) {
    if (n->history && !n->first_child && (!n->parent || n->part_count || n->shown_as))
        return "has .history but no children";
    if (n->is_history && !n->parent->first_child) return "is the history of a state with no others";
    if (n->is_parallel && n->is_history) return "is a history state, so it cannot be parallel";
    if (n->is_final && (n->first_child || n->is_parallel || n->history))
        return "is final, so it can have no children, regions or history";
    if (n->is_final && n->parent && n->parent->is_parallel)
        return "is a region, so it cannot be final; give it a final child";
    return NULL;
}

static void link_states(qv_chart_builder *b) {
    qv_chart *chart = b->chart;
    find_namesakes(chart);
    link_parents(b);
    EACH_STATE(n, chart) {
        if (!has_failed(b)) measure_depth(b, n);
    }
    for (unsigned depth = 0; depth < QV_MAX_STATE_DEPTH && chart->has_namesakes; depth++) {
        EACH_STATE(n, chart) {
            if (!has_failed(b) && n->has_namesake && n->depth == depth) name_namesake(b, n);
        }
    }
    if (has_failed(b)) return;
    qv__chart_lay_out_states(chart);
    EACH_STATE(n, chart) {
        if (!has_failed(b) && fault_in_state(n)) REFUSE(b, "\"%s\" %s", n->name, fault_in_state(n));
    }
    if (!has_failed(b) && chart->lane_count > QV_MAX_REGIONS)
        REFUSE(b, "over %d of its regions can be active together", QV_MAX_REGIONS);
}

/* How reports name a transition. */
typedef struct subject {
    char text[QV_MAX_STATE_NAME + 32];
} subject;

static subject subject_of(const qv_chart_builder *b, const draft_transition *d) {
    subject s;
    if (d->state == QV_NO_STATE) {
        snprintf(s.text, sizeof s.text, "transition %u", d->number);
    } else {
        snprintf(s.text, sizeof s.text, "the .%s of \"%s\"",
                 d->made.is_initial ? "initial" : "defers", b->chart->states[d->state].name);
    }
    return s;
}

static const chart_state *find(qv_chart_builder *b, const draft_transition *d, const char *verb,
                               const char *name, const chart_state *scope) {
    int count;
    const chart_state *n = has_failed(b) ? NULL : qv__chart_look_up(b->chart, name, scope, &count);
    if (!n && !has_failed(b)) {
        subject s = subject_of(b, d);
        REFUSE(b, "%s %s \"%s\", %s", s.text, verb, name, why_not_found(count));
    }
    return n;
}

static bool are_targets_below(const qv_chart *chart, const chart_transition *e,
                              const chart_state *outer) {
    for (uint32_t i = 0; i < e->target_count; i++) {
        if (!qv__state_below(&chart->states[e->targets[i]], outer)) return false;
    }
    return true;
}

static bool are_targets_apart(const qv_chart *chart, const chart_transition *e) {
    for (uint32_t i = 1; i < e->target_count; i++) {
        const chart_state *one = qv__state_meant(&chart->states[e->targets[i]]);
        for (uint32_t k = 0; k < i; k++) {
            const chart_state *other = qv__state_meant(&chart->states[e->targets[k]]);
            if (!qv__in_different_regions(chart, one, other)) return false;
        }
    }
    return true;
}

/* NULL if there is none. */
static const char *fault_in_transition(const qv_chart *chart, const chart_transition *e) {
    const chart_state *from = e->from;
    if (!are_targets_apart(chart, e)) return "has targets that are not each in its own region";
    if (e->done && !e->done->first_child) return "waits for a state with no children to be done";
    if (!from) return NULL;
    if (from->is_final) return "is that of a final state, which can have none";
    if (!e->is_initial) return from->is_history ? "is that of a history state" : NULL;
    if (!are_targets_below(chart, e, qv__state_meant(from))) return "leads out of its state";
    if (from->is_history && e->to->is_history && e->to->parent == from->parent)
        return "leads from one history state to another";
    return NULL;
}

/* The nearest state around both ends that is not parallel. */
static const chart_state *domain_of(const qv_chart *chart, const chart_transition *e) {
    const chart_state *n = !e->from ? e->to->parent : e->is_internal ? e->from : e->from->parent;
    while (n && (n->is_parallel || !are_targets_below(chart, e, n))) n = n->parent;
    return n;
}

static void link_transition(qv_chart_builder *b, const draft_transition *d, chart_transition *e) {
    qv_chart *chart = b->chart;
    *e = d->made;
    if (d->state != QV_NO_STATE) e->from = &chart->states[d->state];
    if (d->from) e->from = find(b, d, "goes from", d->from, NULL);
    if (d->done) e->done = find(b, d, "waits for", d->done, e->from);
    e->targets = chart->targets + d->first_target;
    for (uint32_t i = d->first_target; i < d->first_target + e->target_count; i++) {
        const chart_state *to = find(b, d, "goes to", b->targets[i], e->from);
        if (to) chart->targets[i] = to->index;
        if (!e->to) e->to = to;
    }
    if (has_failed(b)) return;

    outgoing *out = e->from ? &chart->states[e->from->index].outgoing : &chart->any;
    const char *fault = e->is_initial && out->initial ? "is a second .initial for its state"
                                                      : fault_in_transition(chart, e);
    if (fault) {
        subject s = subject_of(b, d);
        REFUSE(b, "%s %s", s.text, fault);
    }
    if (e->is_initial) out->initial = e;
    if (e->to) e->domain = domain_of(chart, e);
}

void qv__link_chart(qv_chart_builder *b) {
    qv_chart *chart = b->chart;
    const allocator *memory = &chart->env.memory;
    if (chart->state_count == 0) REFUSE(b, "it has no states");
    if (!has_failed(b)) link_states(b);
    if (has_failed(b)) return;

    chart_transition *given = qv__alloc(memory, b->draft_count * sizeof *given);
    chart->transitions = given ? qv__alloc(memory, b->draft_count * sizeof *given) : NULL;
    chart->targets = chart->transitions ? qv__alloc(memory, b->target_count) : NULL;
    if (!chart->targets) qv__builder_lacks_memory(b);
    for (uint32_t i = 0; chart->targets && i < b->draft_count && !has_failed(b); i++)
        link_transition(b, &b->drafts[i], &given[i]);
    if (!has_failed(b)) qv__chart_lay_out(chart, given, b->draft_count);
    qv__free(memory, given);
    if (chart->storage_size > QV_MAX_MACHINE_DATA)
        REFUSE(b, "its states keep over %d bytes for each machine", QV_MAX_MACHINE_DATA);
}
