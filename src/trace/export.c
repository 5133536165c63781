/* Writes a trace for other programs: as Chrome's trace events, and as a graph for Graphviz. The
 * JSON is written by hand, as the core does not link Jansson. */
#include <inttypes.h>

#include "trace/trace.h"

enum { FORMAT_VERSION = 2 };

/* JSON and DOT quote alike, but Graphviz also reads HTML entities in a label. */
static void write_quoted(const char *text, bool for_dot, FILE *out) {
    fputc('"', out);
    for (; *text; text++) {
        if (*text == '"' || *text == '\\') fputc('\\', out);
        fputc(*text, out);
        if (*text == '&' && for_dot) fputs("amp;", out);
    }
    fputc('"', out);
}

static void write_member(const char *key, const char *text, FILE *out) {
    if (!*text) return;
    fprintf(out, ",\"%s\":", key);
    write_quoted(text, false, out);
}

/* In whole numbers, as the locale's decimal mark may be a comma. */
static void write_microseconds(const char *key, int64_t nanoseconds, FILE *out) {
    if (nanoseconds < 0) nanoseconds = 0;
    fprintf(out, ",\"%s\":%" PRId64 ".%03d", key, nanoseconds / 1000, (int)(nanoseconds % 1000));
}

static void write_event(const qv_trace_entry *e, FILE *out) {
    fprintf(out, "{\"pid\":1,\"tid\":1,\"ph\":%s", e->is_run ? "\"X\"" : "\"i\",\"s\":\"t\"");
    write_member("name", *e->name ? e->name : *e->type ? e->type : e->kind, out);
    write_member("cat", e->kind, out);
    write_microseconds("ts", qv__to_nanos(e->start), out);
    if (e->is_run) write_microseconds("dur", qv__to_nanos(e->duration), out);
    fprintf(out, ",\"args\":{\"id\":%" PRIu64 ",\"cause\":%" PRIu64 ",\"tree\":%" PRIu64, e->id,
            e->cause, e->tree);
    if (e->entity) fprintf(out, ",\"entity\":%" PRIu64, e->entity);
    if (e->is_dropped) fputs(",\"is_dropped\":true", out);
    write_member("entity_name", e->entity_name, out);
    write_member("name", e->name, out);
    write_member("source", e->source, out);
    write_member("type", e->type, out);
    write_member("before", e->before, out);
    write_member("after", e->after, out);
    fputs("}}", out);
}

static qv_status write_chrome(const qv_trace *t, FILE *out) {
    fprintf(out, "{\"quiverTrace\":%d,\"displayTimeUnit\":\"ns\",\"traceEvents\":[",
            FORMAT_VERSION);
    for (uint32_t i = 0; i < t->count; i++) {
        fputs(i ? ",\n" : "\n", out);
        write_event(&t->entries[i], out);
    }
    fputs("\n]}\n", out);
    return QV_OK;
}

static qv_status write_dot(const qv_trace *t, FILE *out) {
    fputs("digraph {\n  node [shape=box];\n", out);
    for (uint32_t i = 0; i < t->count; i++) {
        const qv_trace_entry *e = &t->entries[i];
        message line;
        qv__entry_line(&line, e);
        fprintf(out, "  n%" PRIu64 " [label=", e->id);
        write_quoted(line.text, true, out);
        const char *style = e->is_run && e->is_dropped ? ", style=\"rounded,dashed\""
                            : e->is_run                ? ", style=rounded"
                            : e->is_dropped            ? ", style=dashed"
                                                       : "";
        fprintf(out, "%s%s];\n", style,
                strcmp(e->kind, "trouble") == 0 || strcmp(e->kind, "error") == 0 ? ", color=red"
                                                                                 : "");
        if (qv__trace_cause(t, i) != NO_ENTRY)
            fprintf(out, "  n%" PRIu64 " -> n%" PRIu64 ";\n", e->cause, e->id);
    }
    fputs("}\n", out);
    return QV_OK;
}

qv_status qv_trace_write(const qv_trace *t, qv_trace_format format, FILE *out) {
    static qv_status (*const writers[])(const qv_trace *, FILE *) = {
        [QV_TRACE_TEXT] = qv__write_text,
        [QV_TRACE_COSTS] = qv__write_costs,
        [QV_TRACE_CHROME] = write_chrome,
        [QV_TRACE_DOT] = write_dot,
    };
    static const qv_trace empty = {.allocator = {.resize = qv__resize_with_libc}};
    if (!out || (size_t)format >= COUNT_OF(writers)) return QV_MISUSE;
    qv_status status = writers[format](t ? t : &empty, out);
    return fflush(out) || ferror(out) ? QV_SYSTEM : status;
}
