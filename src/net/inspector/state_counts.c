/* How many entities are in each state of each crowd and each enum state. */
#include <stdlib.h>

#include "base/fields.h"
#include "net/inspector/answers.h"

enum { MOST_CHARTS = 100 };

static json_t *describe_state(const char *name, int parent, size_t count, bool is_parallel) {
    return json_pack("{s:o,s:i,s:o,s:b}", "name", qv__inspect_text(name), "parent", parent, "count",
                     json_id(count), "isParallel", is_parallel);
}

static bool add_chart(const chart_view *view, void *charts) {
    const qv_chart *chart = view->chart;
    json_t *states = json_array(), *edges = json_array();
    for (int i = 0; i < qv_chart_state_count(chart); i++) {
        states = qv__with_element(states, describe_state(qv_chart_state_name(chart, i),
                                                         qv_chart_parent(chart, i), view->counts[i],
                                                         view->is_parallel[i]));
    }
    for (const chart_edge *e = view->edges; e < view->edges + view->edge_count; e++)
        edges = qv__with_element(
            edges, json_pack("{s:i,s:i,s:s}", "from", e->from, "to", e->to, "when", e->when));
    return json_array_append_new(
               charts, json_pack("{s:o,s:s,s:o,s:o,s:o,s:o}", "name", qv__inspect_text(view->name),
                                 "kind", view->is_crowd ? "machine" : "single machine", "source",
                                 qv__inspect_text(view->source), "count", json_id(view->members),
                                 "states", states, "edges", edges)) == 0;
}

static bool add_chart_if_room(const chart_view *view, void *charts) {
    return json_array_size(charts) == MOST_CHARTS || add_chart(view, charts);
}

json_t *qv__inspect_machines(qv_world *w, qv_entity member) {
    json_t *charts = json_array();
    return qv__unless_failed(charts, qv__each_chart(w, member, add_chart_if_room, charts));
}

static json_t *count_constants(qv_world *w, const qv_type *type, const qv_field *f) {
    const qv_constant *constants = f->type->constants;
    size_t size = 0;
    while (constants[size].name) size++;
    size_t *counts = calloc(size + 1, sizeof *counts), left = qv_count_all_values(w, type);
    if (!counts) return NULL;
    for (qv_entity e = QV_NONE; left > 0 && (e = qv_next_entity(w, e));) {
        const char *value = qv_get_value(w, e, type);
        int64_t number;
        if (!value) continue;
        left--;
        const qv_constant *c =
            qv_read_int(f, value + f->offset, &number) ? qv_constant_of(f->type, number) : NULL;
        if (c) counts[c - constants]++;
    }
    json_t *states = json_array();
    for (size_t i = 0; i < size; i++) {
        states = qv__with_element(states,
                                  describe_state(constants[i].name, QV_NO_STATE, counts[i], false));
    }
    free(counts);
    return states;
}

static void add_enum(json_t **charts, qv_world *w, const qv_type *type, const qv_field *f,
                     const char *field_name) {
    if (!f->type || !f->type->constants || qv__is_sequence(f)) return;
    char name[200];
    snprintf(name, sizeof name, "%s%s%s", type->name, *field_name ? "." : "", field_name);
    *charts =
        qv__with_element(*charts, json_pack("{s:o,s:s,s:s,s:[],s:o,s:o}", "name",
                                            qv__inspect_text(name), "kind", "state", "source", "",
                                            "edges", "count", json_id(qv_count_all_values(w, type)),
                                            "states", count_constants(w, type, f)));
}

json_t *qv__inspect_states(qv_world *w, const json_t *look) {
    json_t *charts = qv__inspect_machines(w, QV_NONE);
    for (const qv_type *type = NULL; (type = qv_next_type(w, type));) {
        if (type->role != QV_ROLE_STATE) continue;
        qv_field whole = qv_whole_field(type);
        add_enum(&charts, w, type, &whole, "");
        for (const qv_field *f = type->fields; f && f->name; f++)
            add_enum(&charts, w, type, f, f->name);
    }
    return charts;
}
