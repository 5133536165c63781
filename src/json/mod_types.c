/* A save's "types": the fields of each type that is a mod's. With those, a program in which the mod
 * is off, or that has never seen it, can hold the type's values until the mod takes them up.
 * A database describes every type in this way. */
#include <quiver/reflect.h>
#include <string.h>

#include "base/fields.h"
#include "base/memory.h"
#include "json/snapshot.h"

enum { DEEPEST = 16, MOST_PARTS = 4096, LONGEST_NAME = 320, LARGEST_TYPE = 1 << 30 };

static const char *const role_names[] = {"data", "component", "event", "state", "relation", NULL};
static const char *const kind_names[] = {"struct", "bool",   "int",   "uint",   "float",
                                         "enum",   "string", "chars", "entity", NULL};

static json_t *with_layout(encoder *e, json_t *json, const qv_field *whole);

static json_t *encode_name(encoder *e, const char *name) { return qv__encode_text(e, name, NULL); }

static json_t *encode_fields(encoder *e, const qv_field *f) {
    json_t *items = json_array();
    for (; f && f->name; f++) {
        json_t *item = json_pack("{s:o}", "name", encode_name(e, f->name));
        if (f->count) item = qv__with_member(item, "count", qv__encode_uint(f->count));
        if (f->kind == QV_KIND_LIST) item = qv__with_member(item, "list", json_true());
        qv_field element = qv__element_field(f);
        items = qv__with_element(items, with_layout(e, item, &element));
    }
    return items;
}

static json_t *encode_constants(encoder *e, const qv_constant *c) {
    json_t *items = json_array();
    for (; c->name; c++) {
        items = qv__with_element(
            items, json_pack("[o,o]", encode_name(e, c->name), qv__encode_int(c->value)));
    }
    return items;
}

/* Offsets are left out, as they differ from one processor to another. */
static json_t *with_layout(encoder *e, json_t *json, const qv_field *whole) {
    bool has_names = whole->type && whole->type->constants;
    json = qv__with_member(json, "kind",
                           json_string(kind_names[has_names ? QV_KIND_ENUM : whole->kind]));
    if (whole->kind == QV_KIND_STRUCT && whole->type)
        return qv__with_member(json, "fields", encode_fields(e, whole->type->fields));
    if (whole->kind != QV_KIND_STRING)
        json = qv__with_member(json, "size", json_integer(whole->size));
    return has_names ? qv__with_member(json, "names", encode_constants(e, whole->type->constants))
                     : json;
}

json_t *qv__encode_mod_type(encoder *e, const qv_type *type) {
    json_t *json = json_pack("{s:o,s:s*,s:s}", "name", encode_name(e, type->name), "mod",
                             type->mod_, "role", role_names[type->role]);
    if (type->skip_equal) json = qv__with_member(json, "skip_equal", json_true());
    if (type->bubbles) json = qv__with_member(json, "bubbles", json_true());
    if (type->exclusive) json = qv__with_member(json, "exclusive", json_true());
    if (type->acyclic) json = qv__with_member(json, "acyclic", json_true());
    if (type->despawn_source) json = qv__with_member(json, "despawn_source", json_true());
    qv_field whole = qv_whole_field(type);
    return with_layout(e, json, &whole);
}

static const char *decode_name(decoder *d, const json_t *json, const value_path *at) {
    static const qv_field text = {.kind = QV_KIND_STRING, .size = sizeof(char *)};
    const char *name = NULL;
    if (json && !qv__decode_element(d, &text, json, (void *)&name, at)) return NULL;
    if (name && *name && strlen(name) <= LONGEST_NAME) return name;
    qv__expected(d->error, "a name", json, at);
    return NULL;
}

static int decode_choice(decoder *d, const json_t *object, const char *key,
                         const char *const *names, const value_path *at) {
    const json_t *json = json_object_get(object, key);
    for (int i = 0; json_is_string(json) && names[i]; i++) {
        if (strcmp(names[i], json_string_value(json)) == 0) return i;
    }
    qv__expected(d->error, "a known word", json, MEMBER(at, key));
    return 0;
}

static uint32_t decode_count(decoder *d, const json_t *object, const char *key,
                             const value_path *at) {
    static const qv_field number = {.kind = QV_KIND_UINT, .size = sizeof(uint32_t)};
    const json_t *json = json_object_get(object, key);
    uint32_t count = 0;
    if (json) qv__decode_element(d, &number, json, &count, MEMBER(at, key));
    return count;
}

/* Room for the array's items, and a zeroed one after them. */
static void *room_for(decoder *d, const json_t *items, size_t size, const value_path *at) {
    if (!json_is_array(items)) qv__expected(d->error, "an array", items, at);
    if (json_array_size(items) > MOST_PARTS) INVALID(d->error, at, "it has over %d", MOST_PARTS);
    return d->error->status ? NULL : qv__decoder_block(d, (json_array_size(items) + 1) * size);
}

static void decode_constants(decoder *d, const json_t *items, qv_type *type, const value_path *at) {
    static const qv_field number = {.kind = QV_KIND_INT, .size = sizeof(int64_t)};
    qv_constant *constants = room_for(d, items, sizeof *constants, at);
    type->constants = constants;
    for (size_t i = 0; constants && !d->error->status && i < json_array_size(items); i++) {
        const json_t *pair = json_array_get(items, i);
        constants[i].name = decode_name(d, json_array_get(pair, 0), ELEMENT(at, i));
        qv__decode_element(d, &number, json_array_get(pair, 1), &constants[i].value,
                           ELEMENT(at, i));
    }
}

static void decode_layout(decoder *d, const json_t *json, qv_type *type, int depth,
                          const value_path *at);

static void decode_fields(decoder *d, const json_t *items, qv_type *type, int depth,
                          const value_path *at) {
    qv_field *fields = room_for(d, items, sizeof *fields, at);
    qv_type *parts = room_for(d, items, sizeof *parts, at);
    uint64_t size = 0;
    for (size_t i = 0; fields && parts && i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        qv_type *part = &parts[i];
        decode_layout(d, item, part, depth + 1, ELEMENT(at, i));
        uint32_t count = decode_count(d, item, "count", ELEMENT(at, i));
        if (d->error->status) return;
        bool is_list = json_is_true(json_object_get(item, "list"));
        bool has_type = is_list || part->kind == QV_KIND_STRUCT || part->constants;
        uint32_t align = is_list ? _Alignof(qv_items) : part->align;
        size = qv__round_up((size_t)size, align);
        fields[i] = (qv_field){part->name,     is_list ? QV_KIND_LIST : part->kind,
                               (uint32_t)size, is_list ? sizeof(qv_items) : part->size,
                               count,          .type = has_type ? part : NULL};
        size += (uint64_t)fields[i].size * (count ? count : 1);
        if (size > LARGEST_TYPE || !part->size)
            INVALID(d->error, ELEMENT(at, i), "it is empty or too large");
        if (align > type->align) type->align = align;
        type->fields = fields;
    }
    type->size = (uint32_t)qv__round_up((size_t)size, type->align);
}

static void decode_layout(decoder *d, const json_t *json, qv_type *type, int depth,
                          const value_path *at) {
    if (depth > DEEPEST) INVALID(d->error, at, "it is nested more than %d deep", DEEPEST);
    if (d->error->status) return;
    type->name = decode_name(d, json_object_get(json, "name"), MEMBER(at, "name"));
    type->kind = (qv_kind)decode_choice(d, json, "kind", kind_names, at);
    type->align = 1;
    if (type->kind == QV_KIND_STRUCT) {
        decode_fields(d, json_object_get(json, "fields"), type, depth, MEMBER(at, "fields"));
        return;
    }
    type->size = type->kind == QV_KIND_STRING ? sizeof(char *) : decode_count(d, json, "size", at);
    bool is_word = type->size == 2 || type->size == 4 || type->size == 8;
    if (is_word && type->kind != QV_KIND_CHARS) type->align = type->size;
    const json_t *names = json_object_get(json, "names");
    if (names) decode_constants(d, names, type, MEMBER(at, "names"));
}

static bool is_as_saved(const qv_type *type, const json_t *saved) {
    json_t *own = qv__encode_mod_type(&(encoder){.error = &(error_state){0}}, type);
    bool is_same = json_equal(own, saved);
    json_decref(own);
    return is_same;
}

void qv__load_mod_type(decoder *d, qv_world *w, const json_t *json, const value_path *at) {
    qv_type type = {.skip_equal = json_is_true(json_object_get(json, "skip_equal")),
                    .bubbles = json_is_true(json_object_get(json, "bubbles")),
                    .exclusive = json_is_true(json_object_get(json, "exclusive")),
                    .acyclic = json_is_true(json_object_get(json, "acyclic")),
                    .despawn_source = json_is_true(json_object_get(json, "despawn_source"))};
    type.role = (qv_role)decode_choice(d, json, "role", role_names, at);
    type.mod_ = json_string_value(json_object_get(json, "mod"));
    if (json_object_get(json, "mod") && !qv__is_mod_name(type.mod_))
        INVALID(d->error, MEMBER(at, "mod"), "it " MOD_NAME_RULE);
    decode_layout(d, json, &type, 0, at);
    const qv_type *known = d->error->status ? NULL : qv_find_type(w, type.name);
    if (d->error->status || (known && (!known->mod_ || is_as_saved(known, json)))) return;
    qv_fault fault = {"out of memory"};
    qv_status status = qv__hold_saved_type(w, &type, &fault);
    if (status) qv__fail(d->error, status, at, "%s", fault.text);
}
