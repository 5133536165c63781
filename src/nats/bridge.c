#include "nats/bridge.h"

#include <stdlib.h>

#include "base/text.h"

qv_nats *qv__bridge_hold(qv_nats *nats) {
    nats->references++;
    return nats;
}

void qv__bridge_release(qv_world *w, void *user) {
    qv_nats *nats = user;
    if (--nats->references > 0) return;
    qv__map_free(&nats->requests, LIBC_ALLOCATOR);
    for (bridged_type *next; nats->types; nats->types = next) {
        next = nats->types->next;
        free(nats->types);
    }
    free(nats);
}

qv_observer qv__bridge_observe(qv_nats *nats, qv_observer_desc desc) {
    qv_world *w = nats->world;
    desc.user = qv__bridge_hold(nats);
    desc.release = qv__bridge_release;
    desc.transient = true;
    qv_batch_begin(w);
    qv__make_late(w, true);
    qv_observer made = qv_observe_using(w, &desc);
    qv_status status = qv_last_status(w);
    qv__make_late(w, false);
    if (qv_batch_end(w) != QV_CLOSED) qv__record_status(w, status);
    return made;
}

bool qv__check_outside_trials(qv_world *w, const char *call, const char *site) {
    if (!qv__can_be_taken_back(w)) return true;
    qv__report_at(w, site, QV_MISUSE,
                  "%s: a block or a trial could not take that back; call it from a timer", call);
    return false;
}

/* By a timer, so that it comes after the arrivals of what was recovered. */
void qv__bridge_set_connected(qv_nats *nats, bool connected) {
    if (nats->state.connected == connected || nats->closing) return;
    nats->state.connected = connected;
    if (connected) nats->last_report = 0;
    qv_timer_start(nats->world, .event = connected ? qv_value_of(qv_nats_connected)
                                                   : qv_value_of(qv_nats_disconnected));
}

void qv__bridge_report(qv_nats *nats, qv_status status, const char *format, ...) {
    message m = {0};
    qv__message_add(&m, "node %s: ", nats->node);
    MESSAGE_ADD_REST(&m, format);
    uint64_t hash = qv__hash_text(m.text);
    if (hash == nats->last_report) return;
    nats->last_report = hash;
    qv_report(nats->world, status, m.text);
}
