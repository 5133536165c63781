/* Requests, and the queue groups that serve them. A request lives as long as its timer. */
#include <inttypes.h>
#include <stdlib.h>

#include "nats/bridge.h"

#define DEFAULT_TIMEOUT QV_SECONDS(5)

typedef struct request {
    uint64_t number;
    qv_nats *nats;
    qv_timer timer;
    qv_nats_request_desc desc;
} request;

static qv_status set_in_group(qv_nats *nats, bridged_type *bridged, bool wanted) {
    qv_status status = qv__transport_set_in_group(nats->transport, bridged->type->name, wanted);
    if (status) return status;
    bridged->served = true;
    bridged->in_group = wanted;
    return QV_OK;
}

qv_status qv_nats_serve_at_(qv_nats *nats, const qv_type *event, const char *site) {
    bridged_type *bridged = NULL;
    qv_status status = qv__add_bridged_type(nats, event, "qv_nats_serve", site, &bridged);
    return status ? status : set_in_group(nats, bridged, true);
}

qv_status qv_nats_serve_type(qv_nats *nats, const qv_type *event) {
    return qv_nats_serve_at_(nats, event, NULL);
}

qv_status qv_nats_withdraw_type(qv_nats *nats, const qv_type *event) {
    if (!qv__check_outside_trials(nats->world, "qv_nats_withdraw", NULL)) return QV_MISUSE;
    bridged_type *bridged = qv__find_bridged_type(nats, event ? event->name : NULL);
    return bridged && bridged->served ? set_in_group(nats, bridged, false) : QV_ABSENT;
}

qv_nats_ticket qv_nats_ticket_of(qv_nats *nats, const qv_notice *n) {
    return qv_nats_sender(nats, n) ? nats->ticket : (qv_nats_ticket){0};
}

/* A request or a reply, with its own copies. With no broker, it comes back as mail of its `kind`.
 */
typedef struct request_message {
    qv_nats *nats;
    mail_kind kind;
    encoded_body body;
    qv_time expires;
    bool is_dropped;
    char topic[32]; /* of a request's answer */
    char subject[SUBJECT_SIZE];
} request_message;

/* Frees the body. */
static qv_status send_now(request_message *m) {
    bool is_reply = m->kind == MAIL_REPLY;
    if (!m->nats->alone) {
        outgoing_message out = {m->subject, .topic = is_reply ? NULL : m->topic,
                                .expires = m->expires};
        return qv__send_body(m->nats, out, m->body);
    }
    qv_nats_mail mail = {.kind = (int)m->kind,
                         .topic = is_reply ? m->subject : m->topic,
                         .body = m->body.text.bytes};
    qv_status status = qv__transport_loop_back(m->nats->transport, mail);
    qv__buffer_clear(&m->body.text, 0);
    return status;
}

static void drop_held(qv_world *w, void *held) { ((request_message *)held)->is_dropped = true; }

static void release_held(qv_world *w, void *held) {
    request_message *m = held;
    if (m->is_dropped || !m->nats->transport) {
        qv__buffer_clear(&m->body.text, 0);
    } else {
        send_now(m);
    }
    qv__bridge_release(w, m->nats);
    free(m);
}

/* The same, but in a block or a trial it is held until that is kept. */
static qv_status send_message(request_message *m) {
    qv_world *w = m->nats->world;
    if (m->body.status) return m->body.status;
    if (!qv__can_be_taken_back(w)) return send_now(m);
    request_message *held = malloc(sizeof *held);
    if (held) *held = *m;
    if (held && qv__log_change(w, drop_held, release_held, held)) {
        qv__bridge_hold(m->nats);
        return QV_OK;
    }
    free(held);
    qv__buffer_clear(&m->body.text, 0);
    return qv_report(w, QV_NO_MEMORY, "a message was dropped: out of memory");
}

static qv_status send_reply(qv_nats *nats, const char *address, encoded_body body) {
    request_message m = {nats, MAIL_REPLY, .body = body};
    snprintf(m.subject, sizeof m.subject, "%s", address);
    return send_message(&m);
}

qv_status qv_nats_reply_at_(qv_nats *nats, qv_nats_ticket ticket, const qv_type *type,
                            const void *value, const char *site) {
    if (!ticket.address_[0]) return QV_ABSENT;
    if (qv__is_feeding(nats->world)) return QV_OK;
    qv_status status = send_reply(nats, ticket.address_,
                                  qv__encode_body(nats, (qv_value){type, value}, NULL, site));
    return qv__is_in_recorded_callback(nats->world) ? QV_OK : status;
}

qv_status qv_nats_reply_value(qv_nats *nats, qv_nats_ticket ticket, const qv_type *type,
                              const void *value) {
    return qv_nats_reply_at_(nats, ticket, type, value, NULL);
}

void qv__hear_request(qv_nats *nats, const qv_nats_mail *mail) {
    char *address = nats->ticket.address_;
    if (!mail->topic || strlen(mail->topic) >= sizeof nats->ticket.address_) return;
    snprintf(address, sizeof nats->ticket.address_, "%s", mail->topic);
    message_body parsed;
    qv_status status = qv__parse_body(nats, mail->body, &parsed);
    if (!status) {
        const bridged_type *bridged = qv__find_bridged_type(nats, parsed.type);
        status = bridged && bridged->served ? qv__import(nats, &parsed, bridged->type, QV_NONE)
                                            : QV_ABSENT;
        qv__discard_body(&parsed);
    }
    if (status) send_reply(nats, address, qv__encode_refusal(nats, status));
}

static void end_request(qv_world *w, void *user) {
    request *r = user;
    qv__map_remove(&r->nats->requests, (map_key){r->number, 0});
    qv__map_trim(&r->nats->requests, LIBC_ALLOCATOR);
    if (r->desc.release) r->desc.release(w, r->desc.user);
    qv__bridge_release(w, r->nats);
    free(r);
}

static void time_out(qv_world *w, const qv_timer_call *call, void *user) {
    const request *r = user;
    r->desc.done(w, &(qv_nats_answer){.status = QV_TIMEOUT, .node = ""}, r->desc.user);
}

static qv_status reason_for(const char *refusal) {
    if (strcmp(refusal, qv_status_name(QV_ABSENT)) == 0) return QV_ABSENT;
    return strcmp(refusal, qv_status_name(QV_NO_MEMORY)) == 0 ? QV_NO_MEMORY : QV_INVALID;
}

void qv__hear_answer(qv_nats *nats, const qv_nats_mail *mail) {
    map_key key = {strtoull(mail->topic + strlen(ANSWER_TOPIC), NULL, 10), 0};
    const map_value *found = qv__map_find(&nats->requests, key);
    if (!found) return;

    /* The callback may end the owner, and the request must outlast it. */
    request *r = found->pointer;
    qv_nats_request_desc desc = r->desc;
    r->desc.release = NULL;
    qv__map_remove(&nats->requests, key);
    qv_timer_cancel(nats->world, r->timer);

    message_body parsed;
    void *value = NULL;
    qv_nats_answer answer = {mail->status ? QV_ABSENT : qv__parse_body(nats, mail->body, &parsed),
                             .node = ""};
    bool opened = !answer.status;
    if (opened) {
        answer.node = parsed.from;
        answer.status = parsed.refused ? reason_for(parsed.refused)
                                       : qv__body_value(nats, &parsed, desc.reply, &value);
        answer.value = value;
    }
    desc.done(nats->world, &answer, desc.user);
    qv__discard_value(nats, desc.reply, value);
    if (opened) qv__discard_body(&parsed);
    if (desc.release) desc.release(nats->world, desc.user);
}

static bool serves_itself(qv_nats *nats, const qv_nats_request_desc *desc) {
    const bridged_type *bridged = qv__find_bridged_type(nats, desc->event.type->name);
    return desc->node ? strcmp(desc->node, nats->node) == 0 : bridged && bridged->in_group;
}

static qv_status ask(const request *r) {
    qv_nats *nats = r->nats;
    const char *name = r->desc.event.type->name;
    request_message m = {nats, MAIL_REQUEST, .expires = qv__real_time() + r->desc.timeout};
    snprintf(m.topic, sizeof m.topic, ANSWER_TOPIC "%" PRIu64, r->number);
    if (nats->alone && !serves_itself(nats, &r->desc)) {
        qv_nats_mail nobody = {.kind = MAIL_REPLY, .status = NO_RESPONDERS, .topic = m.topic};
        return qv__transport_loop_back(nats->transport, nobody);
    }
    if (r->desc.node) {
        snprintf(m.subject, sizeof m.subject, "%s.node.%s.%s", nats->cluster, r->desc.node, name);
    } else {
        snprintf(m.subject, sizeof m.subject, "%s.any.%s", nats->cluster, name);
    }
    m.body = qv__encode_body(nats, r->desc.event, NULL, r->desc.site);
    return send_message(&m);
}

static qv_status check(qv_nats *nats, const qv_nats_request_desc *desc) {
    if (!qv__check_event_type(nats, desc->event.type, "qv_nats_request", desc->site))
        return QV_MISUSE;
    const char *fault = NULL;
    if (!desc->done || !desc->reply) fault = "give .done and .reply";
    if (desc->reply && qv__is_opaque(desc->reply)) fault = ".reply needs a field list to cross";
    if (desc->node && !qv__is_token(desc->node)) fault = ".node is not the name of a node";
    if (!(desc->timeout >= 0 && desc->timeout <= LONGEST_TIMEOUT))
        fault = ".timeout must be from 0 to a day, in seconds";
    return fault ? qv__report_at(nats->world, desc->site, QV_MISUSE, "qv_nats_request: %s", fault)
                 : QV_OK;
}

qv_status qv_nats_request_using(qv_nats *nats, const qv_nats_request_desc *given) {
    qv_world *w = nats->world;
    if (qv__is_missing(w, given, "qv_nats_request")) return QV_MISUSE;
    qv_nats_request_desc desc = *given;
    if (desc.timeout == 0) desc.timeout = DEFAULT_TIMEOUT;
    qv_status status = check(nats, &desc);
    request *r = status ? NULL : malloc(sizeof *r);
    if (!r) {
        if (desc.release) desc.release(w, desc.user);
        return status ? status : QV_NO_MEMORY;
    }

    *r = (request){++nats->last_request, qv__bridge_hold(nats), .desc = desc};
    qv_timer timer = qv__start_late_timer(w, &(qv_timer_desc){.after = desc.timeout,
                                                              .run = time_out,
                                                              .owner = desc.owner,
                                                              .user = r,
                                                              .release = end_request,
                                                              .site = QV_SITE()});
    if (!timer.id) return qv_last_status(w);
    r->timer = timer;
    map_value *entry = qv__map_ensure(&nats->requests, LIBC_ALLOCATOR, (map_key){r->number, 0});
    if (entry) entry->pointer = r;
    status = entry ? ask(r) : QV_NO_MEMORY;

    /* A replay cannot know of a full backlog, so a rule is left to hear of a timeout. */
    if (qv__is_in_recorded_callback(w)) return QV_OK;
    if (status) qv_timer_cancel(w, timer);
    return status;
}
