/* Asking why of anything. */
#include "debug/why.h"

qv_trace *qv__take_why(qv_world *w, const why_question *q) {
    if (q->entry) return qv__take_entry(w, q->entry, UINT32_MAX);
    if (q->signal.id) return qv__take_why_of_signal(w, q->signal);
    if (q->machine) return qv__take_why_of_machine(w, q->machine, q->entity);
    return qv__take_why_of_value(w, q->type, q->entity, q->target);
}

qv_status qv_why_signal(qv_world *w, qv_signal signal, FILE *out) {
    if (!out) return qv__report_at(w, NULL, QV_MISUSE, "qv_why_signal: the stream is NULL");
    return qv__print_why(w, qv__take_why_of_signal(w, signal), "write of that signal", out);
}

qv_status qv_why_machine(qv_world *w, qv_entity e, const char *name, FILE *out) {
    if (!name || !out)
        return qv__report_at(w, NULL, QV_MISUSE, "qv_why_machine: the name or the stream is NULL");
    message m = {0};
    qv__message_add(&m, "move of %s%s", name, e ? " on " : "");
    if (e) qv__add_entity(w, &m, e);
    return qv__print_why(w, qv__take_why_of_machine(w, name, e), m.text, out);
}
