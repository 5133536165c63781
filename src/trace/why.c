/* Why a component or a link is what it is, or an entity has gone. */
#include "trace/recorder.h"
#include "trace/trace.h"

/* A slot's record may be about an earlier entity, and a quiet query's names none. */
uint64_t qv__latest_write(qv_world *w, const type_record *of, qv_entity e, qv_entity target) {
    const recorder *r = qv__recorder(w);
    if (!r) return 0;
    if (!qv__entity_alive(qv__entities(w), e)) return qv__death_of(r, e);
    if (!of || !of->type) return 0;
    uint64_t id = qv__latest_of(r, (subject){of->index, qv__slot(e), target});
    const trace_record *found = qv__find_record(r, id).record;
    if (!found || found->is_dropped) return 0;
    return found->entity == e || (!found->entity && qv__stored(w, of, qv__slot(e))) ? id : 0;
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
