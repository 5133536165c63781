/* The trace, cut down to what a person can read. */
#include <string.h>

#include "base/time.h"
#include "net/inspector/answers.h"

enum {
    MOST_TREES = 20,
    MOST_IN_FEED = 20,
    MOST_IN_LATEST = 200,
    MOST_IN_TREE = 1000,
    MOST_CAUSES = 300,
    MOST_CALLBACKS = 2000,
};

static json_t *describe_entry(const qv_trace_entry *e) {
    return json_pack("{s:o,s:o,s:o,s:s,s:b,s:s,s:s,s:o,s:s,s:s,s:s,s:s,s:I,s:b}", "id",
                     json_id(e->id), "cause", json_id(e->cause), "tree", json_id(e->tree), "kind",
                     e->kind, "isRun", e->is_run, "name", e->name, "source", e->source, "entity",
                     json_id(e->entity), "entityName", e->entity_name, "type", e->type, "before",
                     e->before, "after", e->after, "duration",
                     (json_int_t)qv__to_nanos(e->duration), "isDropped", e->is_dropped);
}

/* The last `most`. It destroys the trace. */
static json_t *describe_entries(qv_trace *trace, size_t most) {
    size_t count = qv_trace_count(trace);
    json_t *entries = trace ? json_array() : NULL;
    for (size_t i = count > most ? count - most : 0; i < count; i++)
        entries = qv__with_element(entries, describe_entry(qv_trace_at(trace, i)));
    qv_trace_destroy(trace);
    return entries;
}

static json_t *describe_tree(tree_part t) {
    return json_pack("{s:o,s:o,s:o}", "first", json_id(t.first), "size",
                     json_id(t.first ? t.last - t.first + 1 : 0), "entries",
                     t.first ? describe_entries(t.entries, SIZE_MAX) : json_array());
}

json_t *qv__inspect_trees(qv_world *w, uint64_t after, qv_entity only) {
    json_t *trees = json_array();
    uint64_t before = UINT64_MAX;
    for (size_t i = 0; trees && i < MOST_TREES; i++) {
        tree_part t = qv__take_tree(w, after, before, only, i == 0 ? MOST_IN_LATEST : MOST_IN_FEED);
        if (!t.first) break;
        before = t.first;
        trees = qv__with_element(trees, describe_tree(t));
    }
    return trees;
}

json_t *qv__inspect_tree_from(qv_world *w, uint64_t first, qv_entity only) {
    uint64_t end = qv__end_of_tree(w, first);
    return describe_tree(end ? qv__take_tree(w, first - 1, end, only, MOST_IN_TREE)
                             : (tree_part){0});
}

json_t *qv__inspect_why(qv_world *w, const json_t *question) {
    const char *machine = text_in(question, "machine");
    why_question q = {.entry = id_in(question, "entry"),
                      .signal = {handle_in(question, "signal")},
                      .machine = *machine ? machine : NULL,
                      .type = qv_find_type(w, text_in(question, "component")),
                      .entity = id_in(question, "entity"),
                      .target = id_in(question, "target")};
    qv_trace *causes = qv__take_why(w, &q);
    size_t size = qv_trace_count(causes);
    return json_pack("{s:i,s:o,s:o}", "first", 0, "size", json_id(size), "entries",
                     describe_entries(causes, MOST_CAUSES));
}

/* Each has its latest entry, after that one's cause. */
static json_t *describe_tallies(qv_world *w, tally_kind kind) {
    size_t count;
    const tally *all = qv__tallies(w, kind, &count);
    json_t *rows = json_array();
    for (size_t i = 0; rows && i < count; i++) {
        rows = qv__with_element(
            rows, json_pack("{s:o,s:o,s:o}", "key", json_handle(all[i].key), "count",
                            json_id(all[i].count), "entries",
                            describe_entries(qv__take_entry(w, all[i].latest, 1), SIZE_MAX)));
    }
    return rows;
}

json_t *qv__inspect_problems(qv_world *w, const json_t *look) {
    return describe_tallies(w, TALLY_OF_PROBLEMS);
}
json_t *qv__inspect_trials(qv_world *w, const json_t *look) {
    return describe_tallies(w, TALLY_OF_TRIALS);
}

uint64_t qv__count_problems(const qv_world *w) {
    size_t count;
    const tally *all = qv__tallies(w, TALLY_OF_PROBLEMS, &count);
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) sum += all[i].count;
    return sum;
}

static bool add_callback(const callback_row *c, void *user) {
    json_t *rows = user;
    return json_array_size(rows) == MOST_CALLBACKS ||
           json_array_append_new(
               rows, json_pack("{s:s,s:o,s:o,s:o,s:o,s:o,s:f,s:f}", "kind", c->kind, "name",
                               qv__inspect_text(c->name), "source", qv__inspect_text(c->source),
                               "hears", qv__inspect_text(c->hears), "alive", json_id(c->alive),
                               "runs", json_id(c->runs), "total", c->total * 1e9, "longest",
                               c->longest * 1e9)) == 0;
}

json_t *qv__inspect_callbacks(qv_world *w, const json_t *look) {
    json_t *rows = json_array();
    return qv__unless_failed(rows, qv__each_callback(w, add_callback, rows));
}
