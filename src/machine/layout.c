/* Everything about a chart that can be worked out once, so that no machine has to. */
#include "machine/chart.h"

static edges *list_for(qv_chart *chart, const edge *e) {
    exits *out = e->from ? &chart->nodes[e->from->index].exits : &chart->any;
    return e->event ? &out->on_event : &out->followed;
}

/* Gives the list its share of the array, and empties it for filling. */
static edge *allot(edges *list, edge *next) {
    uint32_t count = list->count;
    *list = (edges){next, 0};
    return next + count;
}

static void sort_edges(qv_chart *chart, const edge *given, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) list_for(chart, &given[i])->count++;
    edge *next = chart->edges;
    for (uint32_t i = 0; i <= chart->node_count; i++) {
        exits *out = i < chart->node_count ? &chart->nodes[i].exits : &chart->any;
        next = allot(&out->on_event, allot(&out->followed, next));
    }
    for (uint32_t i = 0; i < count; i++) {
        edges *list = list_for(chart, &given[i]);
        list->first[list->count++] = given[i];
        if (given[i].after && given[i].from && given[i].from->first_child) chart->keeps_ages = true;
    }
    chart->edge_count = count;
}

static void note_followed(node *n, const edges *list) {
    for (const edge *e = list->first; e < list->first + list->count; e++) {
        if (!e->from && qv__node_within(n, e->to)) continue;
        n->follows = true;
        bool by_parents_age = e->from && e->from != n && e->after;
        if (!by_parents_age) n->wake = qv__sooner(n->wake, e->after);
    }
}

static void summarise(qv_chart *chart, node *n) {
    for (const node *level = n; level; level = level->parent) n->path[level->depth] = level->index;
    n->wake = NEVER;
    note_followed(n, &chart->any.followed);
    for (const node *level = n; level; level = level->parent) {
        note_followed(n, &level->exits.followed);
        for (const state_part *p = level->parts; p < level->parts + level->part_count; p++) {
            if (p->does.update || p->does.update_many) n->updates = true;
            if (!p->does.body.run) continue;
            n->has_bodies = chart->has_bodies = true;
            if (level->first_child) chart->keeps_ages = true;
        }
    }
    if (n->updates) n->wake = 0;
    for (const state_part *p = n->parts; p < n->parts + n->part_count; p++) {
        if (p->does.update || p->does.update_many || p->does.body.run) n->runs = true;
    }
}

static bool is_silent(const qv_chart *chart, const node *n) {
    if (chart->enter || chart->exit || chart->changed || chart->has_bodies) return false;
    for (const node *level = n; level; level = level->parent) {
        for (const state_part *p = level->parts; p < level->parts + level->part_count; p++) {
            if (p->does.enter || p->does.exit) return false;
        }
    }
    return !n->first_child && (!n->follows || n->wake > 0);
}

static const node *timeout_of(const qv_chart *chart, const node *n) {
    uint32_t count = chart->any.followed.count;
    for (const node *above = n->parent; above; above = above->parent) {
        count += above->exits.followed.count;
    }
    const edges *own = &n->exits.followed;
    return count == 0 && own->count == 1 && !own->first->guard ? own->first->to : NULL;
}

static size_t count_bodies(const node *n) {
    size_t count = 0;
    for (uint32_t i = 0; i < n->part_count; i++) count += n->parts[i].does.body.run != NULL;
    return count;
}

/* A state's routines come after its ancestors'. Returns where they end. */
static size_t place_bodies(node *n, size_t at) {
    for (const node *above = n->parent; above; above = above->parent) {
        at += count_bodies(above) * sizeof(qv_routine *);
    }
    for (state_part *p = n->parts; p < n->parts + n->part_count; p++) {
        if (!p->does.body.run) continue;
        p->body_at = (uint32_t)at;
        at += sizeof(qv_routine *);
    }
    return at;
}

static size_t place_data(qv_chart *chart, node *n, size_t at) {
    for (state_part *p = n->parts; p < n->parts + n->part_count; p++) {
        if (!p->does.data_size) continue;
        at = qv__round_up(at, _Alignof(max_align_t));
        chart->has_data = true;
        p->data_at = (uint32_t)at;
        at += p->does.data_size;
    }
    if (n->history) n->history_at = (uint32_t)at++;
    return at;
}

static size_t place_notes(qv_chart *chart) {
    node *first = chart->nodes;
    node *last = first + chart->node_count;
    size_t ages = 0;
    for (node *n = first; n < last && chart->keeps_ages; n++) {
        size_t end = (n->depth + 1U) * sizeof(micros);
        if (ages < end) ages = end;
    }
    size_t size = ages;
    for (node *n = first; n < last; n++) {
        size_t end = place_bodies(n, ages);
        if (size < end) size = end;
    }
    for (node *n = first; n < last && size <= QV_MAX_MACHINE_DATA; n++) {
        size = place_data(chart, n, size);
    }
    return size;
}

qv_status qv__chart_lay_out(qv_chart *chart, const edge *given, uint32_t count) {
    host *h = &chart->host;
    chart->edges = qv__alloc(&h->memory, count * sizeof(edge));
    if (!chart->edges) return qv__host_fail(h, QV_NO_MEMORY, "there is no memory to build it");
    sort_edges(chart, given, count);
    for (uint32_t i = 0; i < chart->node_count; i++) summarise(chart, &chart->nodes[i]);
    for (node *n = chart->nodes; n < chart->nodes + chart->node_count; n++) {
        n->silent = is_silent(chart, n);
        n->timeout = timeout_of(chart, n);
    }

    size_t size = place_notes(chart);
    if (size > QV_MAX_MACHINE_DATA) {
        return qv__host_fail(h, QV_MISUSE, "its states keep over %d bytes for each machine",
                             QV_MAX_MACHINE_DATA);
    }
    chart->notes_size = (uint32_t)size;
    return QV_OK;
}
