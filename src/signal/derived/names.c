/* Naming derived values and their sources, for reports and traces. */
#include "signal/derived/derived.h"

#include "store/hierarchy.h"
#include "world/name_reads.h"

enum { NAMED_SOURCES = 12 };

void qv__add_derived_name(qv_world *w, message *m, const derived_value *v) {
    qv__message_add(m, "%s of ", v->rule->record->name);
    qv__add_entity(w, m, v->entity);
}

void qv__add_source_name(qv_world *w, message *m, const node *n) {
    if (n->flags & NODE_DERIVED) {
        qv__add_derived_name(w, m, qv__derived_value(n));
    } else if (!(n->flags & NODE_STORE)) {
        qv__message_add(m, "the signal ");
        qv__add_source(m, qv__node_label(n));
    } else if (qv__is_name_key(n->about)) {
        qv__message_add(m, "who has a name");
    } else if (!n->about) {
        qv__message_add(m, "every %s", n->watched->name);
    } else {
        qv__message_add(m, "%s of ", n->watched->type ? n->watched->name : "the life");
        qv__add_entity(w, m, n->about);
    }
}

bool qv__is_worth_naming(const node *source) {
    return !(source->flags & NODE_STORE &&
             (source->about == ORDER_OF_NAMES || source->watched->type == &qv__whole_hierarchy));
}

void qv__add_source_names(qv_world *w, message *m, const node *reader) {
    size_t count = 0;
    for (const edge *e = reader->sources; e; e = e->next) {
        if (!qv__is_worth_naming(e->source)) continue;
        if (count++ >= NAMED_SOURCES) continue;
        qv__message_add(m, count == 1 ? "from " : ", ");
        qv__add_source_name(w, m, e->source);
    }
    if (count > NAMED_SOURCES) qv__message_add(m, " and %zu more", count - NAMED_SOURCES);
}

trace_span qv__trace_sources(qv_world *w, const derived_value *v) {
    message m = {0};
    qv__add_source_names(w, &m, &v->node);
    return qv__trace_begin(w, (trace_event){.kind = TRACED_DERIVED,
                                            .label = {v->rule->record->name, v->rule->site},
                                            .entity = v->entity,
                                            .after = m.text});
}
