/* Why a component or a link is what it is, or an entity has gone. */
#include "trace/recorder.h"
#include "trace/trace.h"

static uint64_t latest_about(const recorder *r, subject s, qv_entity e) {
    uint64_t id = qv__latest_of(r, s);
    const trace_record *found = qv__find_record(r, id).record;
    return found && found->entity == e && !found->is_dropped ? id : 0;
}

static bool has_written_value(qv_world *w, const type_record *of, qv_entity e, uint64_t id) {
    found_record found = qv__find_record(qv__recorder(w), id);
    const void *stored = qv__stored(w, of, qv__slot(e));
    if (!stored || !found.record || !found.values[1]) return !stored;
    message then, now;
    qv__message_clear(&now);
    qv__add_value_text(w, &now, of, stored, NULL);
    return strcmp(qv__recorded_text(w, &then, &found, 1), now.text) == 0;
}

/* A quiet query does not say which rows it has changed, so it is the answer for any that differs
 * from what was last written. */
uint64_t qv__latest_write(qv_world *w, const type_record *of, qv_entity e, qv_entity target) {
    const recorder *r = qv__recorder(w);
    if (!r) return 0;
    if (!qv__entity_alive(qv__entities(w), e)) return qv__death_of(r, e);
    if (!of || !of->type) return 0;
    uint64_t id = latest_about(r, (subject){of->index, qv__slot(e), target}, e);
    uint64_t quiet = of->relation ? 0 : latest_about(r, (subject){.type = of->index}, QV_NONE);
    return quiet > id && !has_written_value(w, of, e, id) ? quiet : id;
}

qv_trace *qv__take_why_of_value(qv_world *w, const qv_type *type, qv_entity e, qv_entity target) {
    return qv__take_entry(w, qv__latest_write(w, qv__known(w, type), e, target), UINT32_MAX);
}

qv_status qv__print_why(qv_world *w, qv_trace *causes, const char *what, FILE *out) {
    qv_status status = !causes         ? QV_NO_MEMORY
                       : causes->count ? qv_trace_write(causes, QV_TRACE_TEXT, out)
                                       : QV_ABSENT;
    qv_trace_destroy(causes);
    if (status == QV_ABSENT)
        fprintf(out, "the trace has no %s%s\n", what,
                qv__recorder(w) ? "" : "; call qv_trace_start first");
    return status;
}

qv_status qv_why_at_(qv_world *w, qv_entity e, const qv_type *type, FILE *out, const char *site) {
    if (!type || !out)
        return qv__report_at(w, site, QV_MISUSE, "qv_why: the type or the stream is NULL");
    message m = {0};
    qv__message_add(&m, "write of %s on ", type->name);
    qv__add_entity(w, &m, e);
    return qv__print_why(w, qv__take_why_of_value(w, type, e, QV_NONE), m.text, out);
}

qv_status qv_why_value(qv_world *w, qv_entity e, const qv_type *type, FILE *out) {
    return qv_why_at_(w, e, type, out, NULL);
}
