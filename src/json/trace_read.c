/* Reading back a trace that was written as QV_TRACE_CHROME. */
#include <quiver/json.h>
#include <quiver/trace.h>
#include <string.h>

#include "json/snapshot.h"

enum { NEWEST_VERSION = 2 };

static int64_t nanoseconds(double microseconds) {
    return microseconds > 0 && microseconds < 9e15 ? (int64_t)(microseconds * 1000 + 0.5) : 0;
}

static bool add_entry(qv_trace *trace, error_state *err, json_t *event, const value_path *at) {
    qv_trace_entry e = {0};
    const char *phase = "";
    double start = 0;
    double duration = 0;
    json_int_t id = 0, cause = 0, tree = 0, entity = 0;
    int is_dropped = 0;
    json_error_t error;
    if (json_unpack_ex(event, &error, 0,
                       "{s:s s:s s:F s?F s:{s:I s:I s:I s?I s?s s?s s?s s?s s?s s?s s?b}}", "ph",
                       &phase, "cat", &e.kind, "ts", &start, "dur", &duration, "args", "id", &id,
                       "cause", &cause, "tree", &tree, "entity", &entity, "entity_name",
                       &e.entity_name, "name", &e.name, "source", &e.source, "type", &e.type,
                       "before", &e.before, "after", &e.after, "is_dropped", &is_dropped) != 0) {
        if (json_error_code(&error) == json_error_out_of_memory) return qv__fail_for_memory(err);
        return INVALID(err, at, "%s", error.text);
    }
    if ((id | cause | tree | entity) < 0)
        return INVALID(err, at, "it has a negative id, cause, tree or entity");
    e.id = (uint64_t)id;
    e.cause = (uint64_t)cause;
    e.tree = (uint64_t)tree;
    e.entity = (qv_entity)entity;
    e.is_run = strcmp(phase, "X") == 0;
    e.is_dropped = is_dropped;
    e.start = qv__to_seconds(nanoseconds(start));
    e.duration = qv__to_seconds(nanoseconds(duration));

    qv_status status = qv_trace_add(trace, &e);
    if (status == QV_INVALID) return INVALID(err, at, "its id is not above the one before");
    if (status == QV_FULL)
        return INVALID(err, at, "it is past the limit of %d entries", QV_MAX_TRACE_CAPACITY);
    return !status || qv__fail_for_memory(err);
}

static bool check_version(stream_reader *r, file_position at) {
    json_t *version = qv__read_at(r, at);
    json_int_t number = json_integer_value(version);
    json_decref(version);
    if (number < 1) return INVALID(r->error, NULL, "it is not a trace that Quiver wrote");
    return qv__check_version(r->error, number, NEWEST_VERSION);
}

static void load(qv_trace *trace, stream_reader *r) {
    enum { VERSION, EVENTS, MEMBERS };
    static const char *const names[MEMBERS + 1] = {"quiverTrace", "traceEvents"};
    file_position positions[MEMBERS] = {0};
    if (!qv__index_object(r, names, positions, NULL, NULL)) return;
    if (positions[VERSION].line && qv__peek(r) != EOF)
        INVALID(r->error, NULL, "there is more after its end");
    if (!check_version(r, positions[VERSION])) return;
    if (!positions[EVENTS].line) INVALID(r->error, NULL, "it has no traceEvents");
    if (!qv__reader_seek(r, positions[EVENTS])) return;

    const value_path *at = MEMBER(NULL, names[EVENTS]);
    for (array_cursor events = {.at = at}; qv__next_element(r, &events);) {
        json_t *event = qv__read_value(r);
        if (event) add_entry(trace, r->error, event, ELEMENT(at, events.count - 1));
        json_decref(event);
    }
}

qv_trace *qv_trace_load(const char *file, qv_fault *fault) {
    error_state err = {0};
    stream_reader r;
    qv_trace *trace = qv_trace_create();
    if (qv__reader_open(&r, &err, file ? file : "") && (trace || qv__fail_for_memory(&err)))
        load(trace, &r);
    qv__reader_close(&r);
    if (!err.status) return trace;
    if (fault) *fault = err.fault;
    qv_trace_destroy(trace);
    return NULL;
}
