/* Finding states by name. A name is looked up in a table, and a path is compared with each state.
 */
#include "machine/chart/chart.h"

static unsigned char lower(char c) {
    return (unsigned char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

bool qv__same_state_name(const char *a, const char *b) {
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
        if (!entry || qv__same_state_name(chart->states[entry - 1].name, name))
            return hash % NAME_BUCKETS;
    }
}

/* Whether the path is the state's own name, after those of its nearest ancestors. */
static bool leads_to(const char *path, size_t length, const chart_state *n) {
    for (; n; n = n->parent) {
        size_t own = strlen(n->own_name);
        if (own > length) return false;
        length -= own;
        for (size_t i = 0; i < own; i++) {
            if (lower(path[length + i]) != lower(n->own_name[i])) return false;
        }
        if (length == 0) return true;
        if (path[--length] != '.') return false;
    }
    return false;
}

static const chart_state *nearest_namesake(const qv_chart *chart, const char *name,
                                           const chart_state *scope) {
    for (;; scope = scope->parent) {
        EACH_STATE(n, chart) {
            if (n->has_namesake && n->parent == scope && qv__same_state_name(n->own_name, name))
                return n;
        }
        if (!scope) return NULL;
    }
}

const chart_state *qv__chart_look_up(const qv_chart *chart, const char *name,
                                     const chart_state *scope, int *count) {
    const chart_state *found =
        scope && chart->has_namesakes ? nearest_namesake(chart, name, scope) : NULL;
    uint8_t entry = found ? 0 : chart->by_name[qv__chart_bucket(chart, name)];
    if (entry) found = &chart->states[entry - 1];
    *count = found != NULL;
    if (found) return found;

    size_t length = strlen(name);
    EACH_STATE(n, chart) {
        if (!leads_to(name, length, n)) continue;
        found = n;
        ++*count;
    }
    return *count == 1 ? found : NULL;
}

int qv_chart_find(const qv_chart *chart, const char *name) {
    int count;
    const chart_state *n = chart && name ? qv__chart_look_up(chart, name, NULL, &count) : NULL;
    return n ? n->index : QV_NO_STATE;
}

/* A state's name changes when it gains or loses a namesake, but its place need not. */
const chart_state *qv__chart_counterpart(const qv_chart *chart, const chart_state *other) {
    const chart_state *parent =
        chart->has_namesakes && other->parent ? qv__chart_counterpart(chart, other->parent) : NULL;
    const chart_state *n = parent ? nearest_namesake(chart, other->own_name, parent) : NULL;
    return n && n->parent == parent ? n : qv__chart_state(chart, other->name);
}
