/* Encodes and parses the JSON body of an event, a request or a reply. */
#include <inttypes.h>

#include "base/text.h"
#include "nats/bridge.h"
#include "json/parse.h"
#include "json/write_value.h"

static qv_entity drop_entity_id(qv_entity entity, void *user) {
    return entity == QV_WORLD ? QV_WORLD : QV_NONE;
}

/* Only the 1st, 2nd, 4th, 8th and so on are reported, so that the log is not flooded. */
static bool is_worth_reporting(uint64_t count) { return (count & (count - 1)) == 0; }

static qv_status drop_for_memory(qv_nats *nats) {
    qv__bridge_report(nats, QV_NO_MEMORY, "a message was dropped: out of memory");
    return QV_NO_MEMORY;
}

static encoded_body end_body(qv_nats *nats, encoded_body body) {
    qv__buffer_add(&body.text, "}", sizeof "}");
    if (!body.status && !body.text.failed) return body;
    qv__buffer_clear(&body.text, 0);
    return (encoded_body){.status = body.status ? body.status : drop_for_memory(nats)};
}

static encoded_body begin_body(const qv_nats *nats, const char *key, const char *text) {
    encoded_body body = {0};
    qv__buffer_put(&body.text, "{\"from\":");
    qv__write_string(&body.text, nats->node);
    qv__buffer_put(&body.text, key);
    qv__write_string(&body.text, text);
    return body;
}

encoded_body qv__encode_body(qv_nats *nats, qv_value value, const char *target, const char *site) {
    qv_world *w = nats->world;
    qv_status status = qv_register_at_(w, (const qv_type *[]){value.type, NULL}, site);
    if (status) return (encoded_body){.status = status};
    const char *name = value.type->name;
    if (!qv__is_utf8(name, strlen(name)) || (target && !qv__is_utf8(target, strlen(target)))) {
        qv__bridge_report(nats, QV_INVALID, "a %s was dropped: a name is not UTF-8", name);
        return (encoded_body){.status = QV_INVALID};
    }
    encoded_body body = begin_body(nats, ",\"type\":", name);
    qv__buffer_put(&body.text, ",\"value\":");
    body.status = qv__write_value(&body.text, w, value, drop_entity_id, site);
    if (target) {
        qv__buffer_put(&body.text, ",\"target\":");
        qv__write_string(&body.text, target);
    }
    return end_body(nats, body);
}

encoded_body qv__encode_refusal(qv_nats *nats, qv_status why) {
    return end_body(nats, begin_body(nats, ",\"refused\":", qv_status_name(why)));
}

qv_status qv__send_body(qv_nats *nats, outgoing_message out, encoded_body body) {
    if (body.status) return body.status;
    out.body = body.text.bytes;
    qv_status status = qv__transport_send(nats->transport, out);
    if (status && is_worth_reporting(++nats->state.unsent)) {
        bool too_big = strlen(out.body) > qv__transport_largest_body(nats->transport);
        qv__bridge_report(nats, status, "a message to %s was not sent, as %s (%" PRIu64 " so far)",
                          out.subject,
                          too_big             ? "it is past the broker's max_payload"
                          : status == QV_FULL ? "the backlog is full"
                                              : "there is no memory",
                          nats->state.unsent);
    }
    qv__buffer_clear(&body.text, 0);
    return status;
}

static void reject(qv_nats *nats, const char *why) {
    if (!is_worth_reporting(++nats->state.rejected)) return;
    qv__bridge_report(nats, QV_INVALID, "a message was rejected (%" PRIu64 " so far): %s",
                      nats->state.rejected, why);
}

void qv__discard_body(message_body *parsed) {
    json_decref(parsed->value);
    qv__buffer_clear(&parsed->words, 0);
}

qv_status qv__parse_body(qv_nats *nats, const char *body, message_body *parsed) {
    enum { FROM, TYPE, TARGET, REFUSED, VALUE };
    wanted_member m[] = {[FROM] = {"from", .is_text = true},
                         [TYPE] = {"type", .is_text = true},
                         [TARGET] = {"target", .is_text = true},
                         [REFUSED] = {"refused", .is_text = true},
                         [VALUE] = {.key = "value"}};
    parse_error error;
    text_buffer words;
    if (!qv__parse_members(body ? body : "", m, COUNT_OF(m), &words, &error)) {
        if (error.status == QV_NO_MEMORY) return drop_for_memory(nats);
        reject(nats, error.text);
        return QV_INVALID;
    }
    for (size_t i = 0; i < VALUE; i++) json_decref(m[i].json);
    *parsed = (message_body){m[VALUE].json, words,          m[FROM].text,
                             m[TYPE].text,  m[TARGET].text, m[REFUSED].text};
    if (qv__is_token(parsed->from) && (parsed->refused || parsed->type)) return QV_OK;
    reject(nats, "it needs a node's name as \"from\", and a \"type\"");
    qv__discard_body(parsed);
    return QV_INVALID;
}

/* The sender may be a newer version of the program. */
static void ignore_unknown(const char *path, void *user) {}

qv_status qv__body_value(qv_nats *nats, const message_body *parsed, const qv_type *type,
                         void **value) {
    qv_fault fault;
    qv_status status = QV_INVALID;
    const json_t *json = parsed->value;
    *value = qv__alloc_aligned(LIBC_ALLOCATOR, type->size, type->align);
    if (!*value) return drop_for_memory(nats);
    if (!json || !parsed->type || strcmp(parsed->type, type->name) != 0) {
        qv__set_fault(&fault, status, "it has no \"value\" of type %s", type->name);
    } else {
        status = qv_from_json(nats->world, json, *value, type, .remap = drop_entity_id,
                              .unknown = ignore_unknown, .fault = &fault);
    }
    if (!status) return QV_OK;
    qv__free_aligned(LIBC_ALLOCATOR, *value);
    *value = NULL;
    if (status == QV_NO_MEMORY) return drop_for_memory(nats);
    reject(nats, fault.text);
    return QV_INVALID;
}

void qv__discard_value(qv_nats *nats, const qv_type *type, void *value) {
    if (value) qv_value_destroy(nats->world, type, value);
    qv__free_aligned(LIBC_ALLOCATOR, value);
}
