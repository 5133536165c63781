#include "machine/chart/chart.h"

#include "store/value.h"

const char *qv_chart_name(const qv_chart *chart) { return chart ? chart->env.name : NULL; }

int qv_chart_state_count(const qv_chart *chart) { return chart ? (int)chart->state_count : 0; }

const char *qv_chart_state_name(const qv_chart *chart, int state) {
    return state >= 0 && state < qv_chart_state_count(chart) ? chart->states[state].name : NULL;
}

int qv_chart_parent(const qv_chart *chart, int state) {
    if (!qv_chart_state_name(chart, state) || !chart->states[state].parent) return QV_NO_STATE;
    return chart->states[state].parent->index;
}

bool qv__in_different_regions(const qv_chart *chart, const chart_state *a, const chart_state *b) {
    for (unsigned depth = 0; depth <= a->depth && depth <= b->depth; depth++) {
        if (a->path[depth] != b->path[depth])
            return depth > 0 && chart->states[a->path[depth - 1]].is_parallel;
    }
    return false;
}

void qv_chart_release(qv_chart *chart) {
    if (!chart || ATOMIC_ADD(&chart->references, -1) > 0) return;
    machine_env env = chart->env;
    qv_release_fn *release = chart->release;
    for (const chart_state *n = chart->states; n != NULL && n < chart->states + chart->state_count;
         n++) {
        for (uint32_t i = 0; i < n->part_count; i++)
            qv__free(&env.memory, n->parts[i].does.body.locals);
        qv__free(&env.memory, n->parts);
        qv__free(&env.memory, n->name);
    }
    qv__free(&env.memory, chart->states);
    qv__free(&env.memory, chart->transitions);
    qv__free(&env.memory, chart->targets);
    qv__free(&env.memory, env.name);
    qv__free(&env.memory, chart);
    if (release) release(NULL, env.user);
}

const char *qv__data_type_fault(const qv_type *type, size_t size) {
    if (!type) return NULL;
    if (size && size != type->size) return "is not of the .data_size; leave that out";
    if (type->size > QV_MAX_MACHINE_DATA) return "is over " QV_LINE_(QV_MAX_MACHINE_DATA) " bytes";
    if (type->align > _Alignof(max_align_t)) return "is aligned more strictly than max_align_t";
    return qv__type_owns_memory(type) ? "owns memory; keep such data in a component" : NULL;
}
