/* qv_on_signal: letting ordinary observers hear a signal, through its proxy entity. */
#include "signal/proxy_entity.h"
#include "signal/signal.h"

static void update_mirror(qv_world *w, void *user) {
    proxy *s = user;
    const void *value = qv__follow_signal(w, s->source);
    if (!value || s->source->stamp == s->mirrored) return;
    s->mirrored = s->source->stamp;
    if (qv__signal_store(w, s->mirror, value)) qv__run_lacks_memory(w);
}

static qv_status add_mirror(qv_world *w, proxy *s) {
    qv_status status = LOG_BYTES(w, s->mirror) ? qv__make_current(w, s->source) : QV_NO_MEMORY;
    if (status) return status;
    qv_value now = {s->source->type, qv__node_value(s->source)};
    node *mirror, *effect;
    status = qv__value_node_create(w, NODE_READ_ONLY, now, "qv_on_signal", &mirror);
    if (status) return status;
    status = qv__node_tie_to(w, mirror, s->source);
    if (!status) status = qv__log_new_node(w, mirror);
    if (!status)
        status = qv__add_helper_effect(w, mirror, update_mirror, s, "a watched computed", &effect);
    if (status) {
        qv__node_end(w, mirror);
        return status;
    }
    s->mirror = mirror;
    s->mirrored = s->source->stamp;
    return QV_OK;
}

static qv_status watch(qv_world *w, node *n, qv_entity *entity) {
    proxy *s = qv__proxy_for(w, n);
    if (!s) return QV_NO_MEMORY;
    if (n->flags & (NODE_COMPUTED | NODE_ROW) && !s->mirror) {
        qv_status status = add_mirror(w, s);
        if (status) return status;
    }
    qv_status status = qv__proxy_attach(w, s);
    *entity = s->entity;
    return status;
}

qv_trigger qv_on_signal(qv_world *w, qv_signal signal) {
    qv_trigger spec = {.kind = QV_CHANGE, .type = qv_signal_type(w, signal)};
    qv_entity entity = QV_NONE;
    qv_status status = qv__begin(w);
    if (!status) status = spec.type ? watch(w, qv__find_signal(w, signal), &entity) : QV_STALE;
    return qv_at(qv__end_with_handle(w, status, entity), spec);
}
