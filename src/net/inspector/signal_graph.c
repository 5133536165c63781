/* Signals, computeds and effects, with what each reads. */
#include "net/inspector/answers.h"

enum { MOST_NODES = 150 };

static bool add_node(const graph_node *n, void *nodes) {
    json_t *sources = json_array();
    for (size_t i = 0; i < n->source_count; i++)
        sources = qv__with_element(sources, json_handle(n->sources[i]));
    return json_array_append_new(
               nodes,
               json_pack("{s:o,s:o,s:s,s:o,s:o,s:o,s:o,s:b,s:b,s:o}", "key", json_handle(n->key),
                         "signal", n->signal.id ? json_handle(n->signal.id) : json_string(""),
                         "kind", n->kind, "name", qv__inspect_text(n->name), "source",
                         qv__inspect_text(n->source), "value", qv__inspect_text(n->value), "entity",
                         json_id(n->entity), "isStale", n->is_stale, "hasFailed", n->has_failed,
                         "sources", sources)) == 0;
}

json_t *qv__inspect_graph(qv_world *w, const json_t *look) {
    size_t count;
    json_t *nodes = json_array();
    nodes = qv__unless_failed(
        nodes, qv__each_node(w, text_in(look, "findSignal"), MOST_NODES, &count, add_node, nodes));
    return json_pack("{s:o,s:o}", "nodes", nodes, "unshown",
                     json_id(count > MOST_NODES ? count - MOST_NODES : 0));
}
