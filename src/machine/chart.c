#include "machine/chart.h"

static unsigned char lower(char c) {
    return (unsigned char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static bool same_name(const char *a, const char *b) {
    for (; lower(*a) == lower(*b); a++, b++) {
        if (!*a) return true;
    }
    return false;
}

size_t qv__chart_bucket(const qv_chart *chart, const char *name) {
    size_t hash = 0;
    for (const char *c = name; *c; c++) hash = hash * 31 + lower(*c);
    for (;; hash++) {
        uint8_t entry = chart->by_name[hash % NAME_BUCKETS];
        if (!entry || same_name(chart->nodes[entry - 1].name, name)) return hash % NAME_BUCKETS;
    }
}

int qv_chart_find(const qv_chart *chart, const char *name) {
    return chart && name ? chart->by_name[qv__chart_bucket(chart, name)] - 1 : QV_NO_STATE;
}

const char *qv_chart_name(const qv_chart *chart) { return chart ? chart->host.name : NULL; }

int qv_chart_state_count(const qv_chart *chart) { return chart ? (int)chart->node_count : 0; }

const char *qv_chart_state_name(const qv_chart *chart, int state) {
    return state >= 0 && state < qv_chart_state_count(chart) ? chart->nodes[state].name : NULL;
}

int qv_chart_parent(const qv_chart *chart, int state) {
    if (!qv_chart_state_name(chart, state) || !chart->nodes[state].parent) return QV_NO_STATE;
    return chart->nodes[state].parent->index;
}

void qv__chart_retain(qv_chart *chart) {
    __atomic_add_fetch(&chart->references, 1, __ATOMIC_RELAXED);
}

void qv_chart_release(qv_chart *chart) {
    if (!chart || __atomic_sub_fetch(&chart->references, 1, __ATOMIC_ACQ_REL) > 0) return;
    host h = chart->host;
    qv_release_fn *release = chart->release;
    for (const node *n = chart->nodes; n != NULL && n < chart->nodes + chart->node_count; n++) {
        for (uint32_t i = 0; i < n->part_count; i++) {
            qv__free(&h.memory, n->parts[i].does.body.locals);
        }
        qv__free(&h.memory, n->parts);
        qv__free(&h.memory, n->name);
    }
    qv__free(&h.memory, chart->nodes);
    qv__free(&h.memory, chart->edges);
    qv__free(&h.memory, h.name);
    qv__free(&h.memory, chart);
    if (release) release(NULL, h.user);
}
