/* The body of an event, a request or a reply. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "nats/bridge.h"

static qv_entity forget_id(qv_entity entity, void *user) {
    return entity == QV_WORLD ? QV_WORLD : QV_NONE;
}

/* So that a flood of trouble makes a trickle of reports. */
static bool is_worth_telling(uint64_t count) { return (count & (count - 1)) == 0; }

static char *as_text(qv_nats *nats, json_t *json) {
    char *text = json_dumps(json, JSON_COMPACT);
    json_decref(json);
    if (!text) qv__bridge_complain(nats, QV_NO_MEMORY, "a message was dropped: out of memory");
    return text;
}

char *qv__seal(qv_nats *nats, qv_value value, const char *target) {
    qv_world *w = nats->world;
    json_t *content = qv_to_json(w, value, .remap = forget_id);
    if (!content) return NULL;
    json_t *json = json_object();
    int failed = json_object_set_new_nocheck(json, "from", json_string_nocheck(nats->node));
    failed |= json_object_set_new_nocheck(json, "type", json_string(value.type->name));
    failed |= json_object_set_new_nocheck(json, "value", content);
    if (target) failed |= json_object_set_new_nocheck(json, "target", json_string(target));
    if (!failed) return as_text(nats, json);
    json_decref(json);
    qv__bridge_complain(nats, QV_INVALID, "a %s was dropped: no memory, or a name is not UTF-8",
                        value.type->name);
    return NULL;
}

char *qv__seal_refusal(qv_nats *nats, qv_status why) {
    return as_text(nats,
                   json_pack("{s:s,s:s}", "from", nats->node, "refused", qv_status_name(why)));
}

qv_status qv__dispatch(qv_nats *nats, letter out, char *body) {
    if (!body) return QV_INVALID;
    out.body = body;
    qv_status status = qv__line_send(nats->line, out);
    if (status && is_worth_telling(++nats->state.unsent)) {
        bool too_big = strlen(body) > qv__line_largest_body(nats->line);
        qv__bridge_complain(nats, status,
                            "a message to %s was not sent, as %s (%" PRIu64 " so far)", out.subject,
                            too_big             ? "it is past the broker's max_payload"
                            : status == QV_FULL ? "the backlog is full"
                                                : "there is no memory",
                            nats->state.unsent);
    }
    free(body);
    return status;
}

static void reject(qv_nats *nats, const char *why) {
    if (!is_worth_telling(++nats->state.rejected)) return;
    qv__bridge_complain(nats, QV_INVALID, "a message was rejected (%" PRIu64 " so far): %s",
                        nats->state.rejected, why);
}

static const char *member(const json_t *json, const char *key) {
    return json_string_value(json_object_get(json, key));
}

bool qv__unseal(qv_nats *nats, const char *body, envelope *e) {
    json_error_t error;
    json_t *json = json_loads(body ? body : "", 0, &error);
    *e = (envelope){json, member(json, "from"), member(json, "type"), member(json, "target"),
                    member(json, "refused")};
    if (qv__is_token(e->from) && (e->refused || e->type)) return true;
    reject(nats, json ? "it needs a node's name as \"from\", and a \"type\"" : error.text);
    json_decref(json);
    return false;
}

/* The sender may be a newer version of the program. */
static void ignore_unknown(const char *path, void *user) {}

void *qv__enclosed_value(qv_nats *nats, const envelope *e, const qv_type *type) {
    qv_fault fault = {"out of memory"};
    void *value = aligned_alloc(type->align, type->size ? type->size : type->align);
    const json_t *json = json_object_get(e->json, "value");
    if (!json || !e->type || strcmp(e->type, type->name) != 0) {
        snprintf(fault.text, sizeof fault.text, "it has no \"value\" of type %s", type->name);
    } else if (value && !qv_from_json(nats->world, json, value, type, .remap = forget_id,
                                      .unknown = ignore_unknown, .fault = &fault)) {
        return value;
    }
    reject(nats, fault.text);
    free(value);
    return NULL;
}

void qv__discard_value(qv_nats *nats, const qv_type *type, void *value) {
    if (value) qv_value_destroy(nats->world, type, value);
    free(value);
}
