/* The trace, cut down to what a person can read. */
#include <string.h>

#include "base/time.h"
#include "net/inspector/answers.h"

enum { MOST_TREES = 20, MOST_TROUBLED_TREES = 5, MOST_ENTRIES = 500, MOST_TROUBLES = 10 };

static bool is_trouble(const qv_trace_entry *e) { return strcmp(e->kind, "trouble") == 0; }

static json_t *describe_entry(const qv_trace_entry *e) {
    return json_pack("{s:o,s:o,s:o,s:s,s:b,s:s,s:s,s:o,s:s,s:s,s:s,s:s,s:I,s:b}", "id",
                     json_id(e->id), "cause", json_id(e->cause), "tree", json_id(e->tree), "kind",
                     e->kind, "isRun", e->is_run, "name", e->name, "source", e->source, "entity",
                     json_id(e->entity), "entityName", e->entity_name, "type", e->type, "before",
                     e->before, "after", e->after, "duration", qv__to_nanos(e->duration),
                     "isDropped", e->is_dropped);
}

/* The first entries, and then any troubles and the last. */
static json_t *describe_range(const qv_trace *trace, size_t first, size_t end) {
    json_t *entries = json_array();
    for (size_t i = first; i < end; i++) {
        const qv_trace_entry *e = qv_trace_at(trace, i);
        size_t room = is_trouble(e) ? MOST_ENTRIES + MOST_TROUBLES : MOST_ENTRIES;
        if (json_array_size(entries) < room || i == end - 1)
            entries = qv__with_element(entries, describe_entry(e));
    }
    return json_pack("{s:o,s:o}", "size", json_id(end - first), "entries", entries);
}

json_t *qv__inspect_entries(const qv_trace *trace) {
    return trace ? describe_range(trace, 0, qv_trace_count(trace)) : NULL;
}

json_t *qv__inspect_trees(const qv_trace *trace, qv_entity only) {
    json_t *trees = json_array();
    size_t plain = 0, troubled = 0;
    for (size_t end = qv_trace_count(trace), first; end > 0; end = first) {
        uint64_t tree = qv_trace_at(trace, end - 1)->tree;
        bool has_trouble = false, has_notice = false, is_wanted = !only;
        for (first = end; first > 0 && qv_trace_at(trace, first - 1)->tree == tree; first--) {
            const qv_trace_entry *e = qv_trace_at(trace, first - 1);
            has_trouble |= is_trouble(e);
            has_notice |= !e->is_run;
            is_wanted |= e->entity == only;
        }
        if (has_trouble ? troubled++ < MOST_TROUBLED_TREES
                        : has_notice && is_wanted && plain++ < MOST_TREES) {
            if (json_array_insert_new(trees, 0, describe_range(trace, first, end)) == 0) continue;
            json_decref(trees);
            return NULL;
        }
    }
    return trees;
}

enum { KIND, NAME, SOURCE, RUNS, TOTAL, LONGEST };

static void set_figure(json_t *row, size_t column, json_int_t figure) {
    json_integer_set(json_array_get(row, column), figure);
}

static json_int_t figure(const json_t *row, size_t column) {
    return json_integer_value(json_array_get(row, column));
}

json_t *qv__inspect_costs(const qv_trace *trace) {
    json_t *costs = json_object();
    for (size_t i = 0; i < qv_trace_count(trace); i++) {
        const qv_trace_entry *e = qv_trace_at(trace, i);
        if (!e->is_run) continue;
        char key[4096];
        snprintf(key, sizeof key, "%.1000s %.1000s %.1000s", e->kind, e->name, e->source);
        json_t *row = json_object_get(costs, key);
        if (!row) {
            row = json_pack("[s,s,s,i,i,i]", e->kind, e->name, e->source, 0, 0, 0);
            costs = qv__with_member(costs, key, row);
            if (!costs) return NULL;
        }
        set_figure(row, RUNS, figure(row, RUNS) + 1);
        set_figure(row, TOTAL, figure(row, TOTAL) + qv__to_nanos(e->duration));
        if (qv__to_nanos(e->duration) > figure(row, LONGEST))
            set_figure(row, LONGEST, qv__to_nanos(e->duration));
    }
    return costs;
}
