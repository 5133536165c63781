/* Messages from clients. Nothing in one is trusted, and who sent it is known from the socket. */
#include <math.h>
#include <quiver/event.h>
#include <quiver/json.h>
#include <quiver/reflect.h>
#include <quiver/trial.h>
#include <quiver/world.h>

#include "base/fields.h"
#include "base/text.h"
#include "net/server.h"

typedef struct input_source {
    server *server;
    const client *client;
} input_source;

/* A client can name only what it sees, and cannot probe for the rest. */
static qv_entity if_visible(qv_entity entity, void *user) {
    const input_source *from = user;
    return qv__can_see(from->server, from->client, entity) ? entity : QV_NONE;
}

static const char *fault_in_text(const char *text) {
    if (!text) return "expected text, found none";
    return qv__is_utf8(text, strlen(text)) ? NULL : "the text is not UTF-8";
}

/* Refuses values that fit the C type but that a game's code would not expect. */
static const char *fault_in_element(const qv_field *f, const char *at) {
    int64_t whole;
    double real;
    const char *text;
    switch (f->kind) {
    case QV_KIND_CHARS: return fault_in_text(at);
    case QV_KIND_STRING: memcpy(&text, at, sizeof text); return fault_in_text(text);
    case QV_KIND_FLOAT:
        return qv_read_float(f, at, &real) && isfinite(real) ? NULL : "the number is not finite";
    default:
        if (!f->type || !f->type->constants) return NULL;
        if (qv_read_int(f, at, &whole) && qv_constant_of(f->type, whole)) return NULL;
        return "that is none of its constants";
    }
}

static bool check_field(const qv_field *f, const char *value, const char *within, qv_fault *fault) {
    field_span s = qv__span(f, value + f->offset);
    for (size_t i = 0; i < s.count; i++) {
        const char *at = qv__span_at(&s, i);
        if (s.element.kind == QV_KIND_STRUCT) {
            for (const qv_field *inner = f->type->fields; inner && inner->name; inner++) {
                if (!check_field(inner, at, f->type->name, fault)) return false;
            }
            continue;
        }
        const char *why = fault_in_element(&s.element, at);
        if (!why) continue;
        qv__set_fault(fault, QV_INVALID, "%.80s%s%.80s: %s", within ? within : f->name,
                      within ? "." : "", within ? f->name : "", why);
        return false;
    }
    return true;
}

/* An input, as its message gives it. */
typedef struct input {
    const char *name;
    const json_t *value;
    json_int_t id; /* 0 unless it is a request */
} input;

/* A client that cannot be told must not think that it was heard. This may free it. */
static void refuse(server *s, websocket *socket, const input *in, const char *reason) {
    char line[sizeof(qv_fault)];
    qv__copy_as_line(line, sizeof line, reason);
    json_t *json = json_pack("{s:s,s:s,s:s}", "type", "refused", "name", in->name, "reason", line);
    text_buffer *text = qv__new_message(s);
    qv__write_json(text, in->id ? qv__with_member(json, "id", json_integer(in->id)) : json);
    if (!qv__socket_send(socket, text) && text->failed)
        qv__session_hang_up(s, socket, CLOSE_SERVER_ERROR, "out of memory");
}

void qv__refuse_message(void *user, websocket *socket, const char *why) {
    refuse(user, socket, &(input){.name = ""}, why);
}

static const qv_type *input_named(const server *s, const char *name) {
    for (size_t i = 0; i < s->input_count; i++) {
        if (strcmp(s->inputs[i]->name, name) == 0) return s->inputs[i];
    }
    return NULL;
}

/* An input's value, on its way to the rules. */
typedef struct delivery {
    qv_entity sender;
    const qv_type *type;
    void *value; /* NULL once it has been destroyed */
    qv_status status;
} delivery;

static void discard_value(qv_world *w, delivery *d) {
    qv_value_destroy(w, d->type, d->value);
    qv__free_aligned(LIBC_ALLOCATOR, d->value);
    d->value = NULL;
}

static bool decode(server *s, const client *c, const json_t *json, delivery *d, qv_fault *fault) {
    const qv_type *type = d->type;
    d->value = qv__alloc_aligned(LIBC_ALLOCATOR, type->size, type->align);
    if (!d->value) return !qv__set_fault(fault, QV_NO_MEMORY, "out of memory");
    if (qv_from_json(s->world, json, d->value, type, .remap = if_visible,
                     .user = &(input_source){s, c}, .fault = fault)) {
        qv__free_aligned(LIBC_ALLOCATOR, d->value);
        return false;
    }
    qv_field whole = qv_whole_field(type);
    whole.name = type->name;
    if (check_field(&whole, d->value, NULL, fault)) return true;
    discard_value(s->world, d);
    return false;
}

/* In a batch, which delays the rules until the value is destroyed, as they may destroy the world.
 */
static void emit(qv_world *w, void *user) {
    delivery *d = user;
    qv_status status = qv_emit_value(w, d->sender, d->type, d->value);
    d->status = status == QV_GONE ? QV_OK : status;
    discard_value(w, d);
}

static bool run_rules(const server *s, delivery *d, qv_fault *fault) {
    qv_world *w = s->world;
    qv_outcome outcome;
    outcome.status = QV_OK;
    if (s->desc.without_trials) {
        qv_batch_begin(w);
        emit(w, d);
        qv_batch_end(w);
    } else {
        qv_try(w, .run = emit, .user = d, .outcome = &outcome);
    }
    if (d->value) discard_value(w, d);
    if (d->status) return !qv__set_fault(fault, d->status, "the server cannot take it now");
    return !outcome.status || !qv__set_fault(fault, outcome.status, "%s", outcome.reason);
}

static void receive_input(server *s, client *c, const input *in) {
    const qv_type *type = input_named(s, in->name);
    qv_fault fault;
    qv__visibility_update(s);
    qv__review_clients(s);
    if (!c->is_pending && c->room == NOWHERE) return;
    const char *refusal = c->is_pending ? "you have not been let in yet"
                          : !type       ? "the server takes no such event"
                          : in->id      ? qv__request_begin(s, c, (uint64_t)in->id)
                                        : NULL;
    if (!refusal) {
        delivery d = {c->entity, type, .status = QV_SYSTEM}; /* unless it comes to be emitted */
        if (!decode(s, c, in->value, &d, &fault) || !run_rules(s, &d, &fault)) refusal = fault.text;
        if (in->id) qv__request_end(s, c, refusal != NULL);
    }
    if (refusal && s->world) refuse(s, c->socket, in, refusal);
}

static bool is_text_or_absent(const json_t *json, const char *key) {
    const json_t *found = json_object_get(json, key);
    return !found || json_is_string(found) || json_is_null(found);
}

/* Gives what is wrong with it, or NULL. */
static const char *handle(server *s, websocket *socket, const json_t *json) {
    const char *type = json_string_value(json_object_get(json, "type"));
    if (!type) return "a message is a JSON object with a \"type\"";
    client *c = qv__socket_owner(socket);
    if (!c) {
        if (strcmp(type, "hello") != 0) return "the first message is \"hello\"";
        if (!is_text_or_absent(json, "credentials") || !is_text_or_absent(json, "token"))
            return "\"credentials\" and \"token\" are strings";
        qv__session_on_hello(s, socket, json);
        return NULL;
    }
    const char *name = json_string_value(json_object_get(json, "name"));
    if (strcmp(type, "event") != 0 || !name) return "expected an \"event\" with a \"name\"";
    const json_t *id = json_object_get(json, "id");
    input in = {name, json_object_get(json, "value"), json_integer_value(id)};
    if (id && (in.id < 1 || in.id > LARGEST_EXACT)) return "an \"id\" is a whole number above 0";
    receive_input(s, c, &in);
    return NULL;
}

void qv__receive_message(void *user, websocket *socket, const json_t *json) {
    server *s = user;
    const char *wrong = handle(s, socket, json);
    if (wrong) qv__session_hang_up(s, socket, CLOSE_MALFORMED, wrong);
}
