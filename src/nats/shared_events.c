/* Sends shared events to the other nodes, and emits theirs in this world. */
#include <stdlib.h>

#include "nats/bridge.h"

/* How a message names QV_WORLD as its target. */
#define WORLD_NAME ""

bool qv__check_event_type(qv_nats *nats, const qv_type *event, const char *call, const char *site) {
    const char *wrong = !event || event->role != QV_ROLE_EVENT ? "is not an event"
                        : !qv__is_token(event->name)
                            ? "needs a name of 1 to 63 letters, digits, _ and -"
                        : qv__is_opaque(event) ? "needs a field list to cross"
                                               : NULL;
    if (!wrong) return true;
    qv__report_at(nats->world, site, QV_MISUSE, "%s: %s %s", call, event ? event->name : "NULL",
                  wrong);
    return false;
}

bridged_type *qv__find_bridged_type(const qv_nats *nats, const char *name) {
    bridged_type *bridged = name ? nats->types : NULL;
    while (bridged && strcmp(bridged->type->name, name) != 0) bridged = bridged->next;
    return bridged;
}

qv_status qv__add_bridged_type(qv_nats *nats, const qv_type *event, const char *call,
                               const char *site, bridged_type **out) {
    if (!qv__check_event_type(nats, event, call, site) ||
        !qv__check_outside_trials(nats->world, call, site))
        return QV_MISUSE;
    bridged_type *bridged = qv__find_bridged_type(nats, event->name);
    if (!bridged) {
        qv_status status = qv_register_types(nats->world, (const qv_type *[]){event, NULL});
        if (status) return status;
        if (!(bridged = malloc(sizeof *bridged))) return QV_NO_MEMORY;
        *bridged = (bridged_type){.next = nats->types, .type = event};
        nats->types = bridged;
        qv__hold_type(nats->world, event, 1);
    }
    *out = bridged;
    if (bridged->type == event) return QV_OK;
    return qv__report_at(nats->world, site, QV_MISUSE, "%s: two types are named %s", call,
                         event->name);
}

const char *qv_nats_sender(qv_nats *nats, const qv_notice *n) {
    return n->kind == QV_EMIT && qv_aimed_at(n, qv_nats_remote) ? nats->sender : NULL;
}

static void export_event(qv_world *w, const qv_notice *n, void *user) {
    qv_nats *nats = user;
    if (qv_aimed_at(n, qv_nats_remote) || qv__is_feeding(w)) return;
    const char *target = n->target == QV_WORLD ? WORLD_NAME : qv_name_of(w, n->target);
    if (n->target > QV_WORLD && (!target || !*target || !qv__find_only(w, target))) {
        qv__bridge_report(nats, QV_INVALID, "a %s was not shared, as its target has %s",
                          n->type->name,
                          target && *target ? "a name that another entity has too" : "no qv_name");
        return;
    }
    char subject[SUBJECT_SIZE];
    const char *parts[] = {nats->cluster, ".event.", nats->node, ".", n->type->name};
    char *end = subject;
    for (size_t i = 0; i < COUNT_OF(parts); i++) end = stpcpy(end, parts[i]);
    qv__send_body(nats, (outgoing_message){.subject = subject},
                  qv__encode_body(nats, (qv_value){n->type, n->after}, target, NULL));
}

qv_status qv_nats_share_at_(qv_nats *nats, const qv_type *event, const char *site) {
    bridged_type *bridged = NULL;
    qv_status status = qv__add_bridged_type(nats, event, "qv_nats_share", site, &bridged);
    if (status || bridged->shared || nats->alone) return status;

    qv_world *w = nats->world;
    if (!nats->share_observer.id) {
        nats->share_observer =
            qv__bridge_observe(nats, (qv_observer_desc){.run = export_event,
                                                        .priority = INT16_MIN,
                                                        .mirror = true,
                                                        .name = "qv_nats: share"});
        if (!nats->share_observer.id) return qv_last_status(w);
    }
    status = qv_observer_add(w, nats->share_observer, (qv_trigger){.kind = QV_EMIT, .type = event});
    bridged->shared = !status;
    return status;
}

qv_status qv_nats_share_type(qv_nats *nats, const qv_type *event) {
    return qv_nats_share_at_(nats, event, NULL);
}

qv_status qv__import(qv_nats *nats, const message_body *parsed, const qv_type *type,
                     qv_entity target) {
    void *value;
    qv_status status = qv__body_value(nats, parsed, type, &value);
    if (status) return status;
    memcpy(nats->sender, parsed->from, strlen(parsed->from) + 1);
    if (qv__is_recording(nats->world))
        status = qv_broadcast(nats->world, qv_nats_envelope, {nats->sender, nats->ticket.address_});
    if (!status) {
        status = qv_send(nats->world, {type, value}, .targets = target ? &target : NULL,
                         .target_count = target != QV_NONE, .aimed = QV_TYPES(qv_nats_remote));
    }
    qv__discard_value(nats, type, value);
    return status == QV_NO_MEMORY || status == QV_SYSTEM ? status : QV_OK;
}

void qv__open_envelope(qv_world *w, const qv_notice *n, void *user) {
    qv_nats *nats = user;
    const qv_nats_envelope *e = qv_payload(n, qv_nats_envelope);
    snprintf(nats->sender, sizeof nats->sender, "%s", e->from ? e->from : "");
    snprintf(nats->ticket.address_, sizeof nats->ticket.address_, "%s",
             e->reply_to ? e->reply_to : "");
}

/* It is ordinary for a node to have nobody of that name, as every node hears every event. */
static qv_entity find_target(qv_nats *nats, const message_body *parsed) {
    if (strcmp(parsed->target, WORLD_NAME) == 0) return QV_WORLD;
    qv_entity target = qv__find_only(nats->world, parsed->target);
    if (!target && qv_find(nats->world, parsed->target)) {
        qv__bridge_report(nats, QV_INVALID,
                          "a %s from %s was dropped, as several entities are called \"%.80s\"",
                          parsed->type, parsed->from, parsed->target);
    }
    return target;
}

void qv__hear_event(qv_nats *nats, const qv_nats_mail *mail) {
    message_body parsed;
    if (qv__parse_body(nats, mail->body, &parsed)) return;
    const bridged_type *bridged = qv__find_bridged_type(nats, parsed.type);
    nats->ticket.address_[0] = '\0';
    if (bridged && bridged->shared) {
        qv_entity target = parsed.target ? find_target(nats, &parsed) : QV_NONE;
        if (target || !parsed.target) qv__import(nats, &parsed, bridged->type, target);
    }
    qv__discard_body(&parsed);
}
