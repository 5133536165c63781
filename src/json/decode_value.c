#include "json/decode_value.h"

#include <errno.h>
#include <math.h>
#include <quiver/reflect.h>
#include <string.h>

#include "base/fields.h"
#include "base/memory.h"
#include "json/encode_value.h"

typedef struct decoder_block {
    struct decoder_block *older;
    json_t *held;
    _Alignas(max_align_t) char bytes[];
} decoder_block;

void *qv__decoder_block(decoder *d, size_t size) {
    decoder_block *b = calloc(1, sizeof *b + size);
    if (!b) {
        qv__fail_for_memory(d->error);
        return NULL;
    }
    b->older = d->blocks;
    d->blocks = b;
    return b->bytes;
}

bool qv__decoder_hold(decoder *d, json_t *json) {
    if (!qv__decoder_block(d, 0)) return false;
    d->blocks->held = json_incref(json);
    return true;
}

json_t *qv__take_member(decoder *d, json_t *object, const char *key) {
    json_t *member = json_object_get(object, key);
    if (!member || !qv__decoder_hold(d, member)) return NULL;
    json_object_del(object, key);
    return member;
}

void qv__decoder_reset(decoder *d) {
    while (d->blocks) {
        decoder_block *older = d->blocks->older;
        json_decref(d->blocks->held);
        free(d->blocks);
        d->blocks = older;
    }
}

bool qv__expected(error_state *err, const char *wanted, const json_t *found, const value_path *at) {
    static const char *const kinds[] = {
        [JSON_OBJECT] = "an object", [JSON_ARRAY] = "an array", [JSON_INTEGER] = "a number",
        [JSON_REAL] = "a number",    [JSON_TRUE] = "true",      [JSON_FALSE] = "false",
        [JSON_NULL] = "null",
    };
    if (json_is_string(found))
        return INVALID(err, at, "expected %s, found \"%.40s\"", wanted, json_string_value(found));
    return INVALID(err, at, "expected %s, found %s", wanted,
                   found ? kinds[json_typeof(found)] : "nothing");
}

bool qv__decode_unknown(decoder *d, const value_path *at) {
    if (!d->unknown) return INVALID(d->error, at, "this program has no place for it");
    d->unknown(qv__path_text(at).text, d->user);
    return !d->error->status;
}

static const char *renamed(const decoder *d, const char *name) {
    return d->world && d->type ? qv__renamed_in(d->world, d->type, name) : name;
}

bool qv__may_lose(const decoder *d, const char *name) {
    return d->world && d->type && name && qv__is_dropped_in(d->world, d->type, name);
}

const qv_field *qv__field_for(const decoder *d, const qv_type *within, const char *name) {
    const qv_field *f = qv_find_field(within, name);
    return f ? f : qv_find_field(within, renamed(d, name));
}

static bool does_not_fit(decoder *d, const qv_field *f, double number, const value_path *at) {
    const char *kind = f->kind == QV_KIND_FLOAT  ? "float"
                       : f->kind == QV_KIND_INT  ? "integer"
                       : f->kind == QV_KIND_ENUM ? "enum"
                                                 : "unsigned integer";
    return INVALID(d->error, at, "%.15g does not fit %s %u-bit %s", number,
                   f->size == 1 ? "an" : "a", 8 * f->size, kind);
}

static bool is_digits(const char *text) { return *text && !text[strspn(text, "0123456789")]; }

static bool decode_digits(decoder *d, const qv_field *f, const char *text, void *place,
                          const value_path *at) {
    errno = 0;
    int64_t whole = *text == '-' ? strtoll(text, NULL, 10) : 0;
    uint64_t unsigned_number = *text == '-' ? 0 : strtoull(text, NULL, 10);
    if (!errno &&
        (whole ? qv_write_int(f, place, whole) : qv_write_uint(f, place, unsigned_number))) {
        return true;
    }
    return does_not_fit(d, f, strtod(text, NULL), at);
}

static bool decode_word(decoder *d, const qv_field *f, const json_t *json, void *place,
                        const value_path *at) {
    const char *word = json_string_value(json);
    if (f->kind == QV_KIND_FLOAT) {
        if (strcmp(word, "NaN") == 0) return qv_write_float(f, place, NAN);
        if (strcmp(word, "Infinity") == 0) return qv_write_float(f, place, INFINITY);
        if (strcmp(word, "-Infinity") == 0) return qv_write_float(f, place, -INFINITY);
    }
    const qv_constant *constant = qv_find_constant(f->type, word);
    if (!constant) constant = qv_find_constant(f->type, renamed(d, word));
    if (!constant && qv__may_lose(d, word)) return true;
    if (constant) {
        return qv_write_int(f, place, constant->value) ||
               does_not_fit(d, f, (double)constant->value, at);
    }
    if (is_digits(word + (*word == '-'))) return decode_digits(d, f, word, place, at);
    if (!f->type || !f->type->constants) return qv__expected(d->error, "a number", json, at);
    return INVALID(d->error, at, "%s has no constant \"%.40s\"", f->type->name, word);
}

static bool decode_number(decoder *d, const qv_field *f, const json_t *json, void *place,
                          const value_path *at) {
    if (json_is_string(json)) return decode_word(d, f, json, place, at);
    if (!json_is_number(json)) return qv__expected(d->error, "a number", json, at);
    double number = json_number_value(json);
    bool fits = json_is_integer(json) ? qv_write_int(f, place, json_integer_value(json))
                                      : qv_write_float(f, place, number);
    return fits || does_not_fit(d, f, number, at);
}

static bool decode_entity(decoder *d, const qv_field *f, const json_t *json, void *place,
                          const value_path *at) {
    qv_entity entity = QV_NONE;
    if (!json_is_null(json) && !decode_number(d, f, json, &entity, at)) return false;
    return qv_write_uint(f, place, entity && d->remap ? d->remap(entity, d->user) : entity);
}

static const char *decode_hex(decoder *d, const json_t *hex, size_t length, const value_path *at) {
    const char *digits = json_string_value(hex);
    if (strspn(digits, "0123456789abcdefABCDEF") != 2 * length) {
        qv__expected(d->error, "pairs of hex digits", hex, at);
        return NULL;
    }
    char *bytes = qv__decoder_block(d, length + 1);
    for (size_t i = 0; bytes && i < length; i++)
        bytes[i] = (char)strtoul((char[]){digits[2 * i], digits[2 * i + 1], 0}, NULL, 16);
    return bytes;
}

static bool decode_text(decoder *d, const qv_field *f, const json_t *json, void *place,
                        const value_path *at) {
    const json_t *hex = json_object_size(json) == 1 ? json_object_get(json, "hex") : NULL;
    if (!json_is_string(hex ? hex : json)) return qv__expected(d->error, "text", json, at);
    size_t length = hex ? (json_string_length(hex) + 1) / 2 : json_string_length(json);
    size_t limit = f->kind == QV_KIND_CHARS ? f->size - 1 : QV_MAX_JSON_TEXT;
    if (length > limit)
        return INVALID(d->error, at, "the text has %zu bytes; the limit is %zu", length, limit);
    const char *text = hex ? decode_hex(d, hex, length, at) : json_string_value(json);
    if (!text) return false;
    if (strlen(text) != length) return INVALID(d->error, at, "the text holds a NUL");
    if (f->kind == QV_KIND_CHARS) {
        strncpy(place, text, f->size);
        return true;
    }
    if (d->copies_text && !hex) {
        char *copy = qv__decoder_block(d, length + 1);
        if (!copy) return false;
        text = memcpy(copy, text, length);
    }
    memcpy(place, &text, sizeof text);
    return true;
}

/* One that may be lost keeps its default if it no longer fits. */
static bool decode_or_lose(decoder *d, const qv_field *f, const json_t *json, char *place,
                           const value_path *at) {
    bool is_inner = f->kind == QV_KIND_LIST ? json_is_array(json)
                                            : f->kind == QV_KIND_STRUCT && json_is_object(json);
    if (is_inner || !qv__may_lose(d, f->name)) return qv__decode_element(d, f, json, place, at);
    error_state *outer = d->error, ignored = {0};
    d->error = &ignored;
    qv__decode_element(d, f, json, place, at);
    d->error = outer;
    return ignored.status != QV_NO_MEMORY || qv__fail_for_memory(outer);
}

static bool decode_list(decoder *d, const qv_field *f, const json_t *json, void *place,
                        const value_path *at) {
    if (!json_is_array(json)) return qv__expected(d->error, "an array", json, at);
    size_t count = json_array_size(json);
    if (count > qv__most_items(f->type))
        return INVALID(d->error, at, "the list has %zu items; the limit is %u", count,
                       qv__most_items(f->type));
    field_span s = {qv__element_field(f), qv__decoder_block(d, count * f->type->size),
                    (uint32_t)count};
    if (!s.first) return false;
    for (size_t i = 0; i < count; i++) {
        char *item = qv__span_at(&s, i);
        qv_value_default(f->type, item);
        if (!decode_or_lose(d, &s.element, json_array_get(json, i), item, ELEMENT(at, i)))
            return false;
    }
    qv__write_list(place, (qv_items){.items = s.first, .count = s.count});
    return true;
}

static bool decode_field(decoder *d, const qv_field *f, const json_t *json, char *place,
                         const value_path *at) {
    if (!f->count) return decode_or_lose(d, f, json, place, at);
    if (!json_is_array(json))
        return qv__may_lose(d, f->name) || qv__expected(d->error, "an array", json, at);
    for (size_t i = 0; i < json_array_size(json); i++) {
        if (i == f->count) return qv__may_lose(d, f->name) || qv__decode_unknown(d, ELEMENT(at, i));
        const json_t *element = json_array_get(json, i);
        if (!decode_or_lose(d, f, element, place + i * f->size, ELEMENT(at, i))) return false;
    }
    return true;
}

/* A field is never renamed to one that has a value of its own. */
static bool decode_member(decoder *d, const qv_field *f, const json_t *object, const char *key,
                          char *value, const value_path *at) {
    if (f && (strcmp(f->name, key) == 0 || !json_object_get(object, f->name)))
        return decode_field(d, f, json_object_get(object, key), value + f->offset, MEMBER(at, key));
    return qv__may_lose(d, key) || qv__decode_unknown(d, MEMBER(at, key));
}

/* To a changeable type, one of a single kind counts as having one field, called "value". */
static bool decode_whole(decoder *d, const qv_type *type, const json_t *json, char *value,
                         const value_path *at) {
    qv_field whole = qv_whole_field(type);
    bool can_change = d->world && (type->version_ || type->mod_);
    bool had_fields = json_is_object(json) && !json_object_get(json, "hex");
    if (!can_change || !json) return qv__decode_element(d, &whole, json, value, at);
    whole.name = "value";
    if (type->kind != QV_KIND_STRUCT && !had_fields)
        return decode_or_lose(d, &whole, json, value, at);
    if (type->kind == QV_KIND_STRUCT) {
        const qv_field *f = json_is_object(json) ? NULL : qv__field_for(d, type, whole.name);
        if (f) return decode_field(d, f, json, value + f->offset, at);
        return (!json_is_object(json) && qv__may_lose(d, whole.name)) ||
               qv__decode_struct(d, type, json, value, at);
    }
    const char *key;
    json_t *member;
    json_object_foreach((json_t *)json, key, member) {
        bool is_it = strcmp(key, whole.name) == 0 || strcmp(renamed(d, key), whole.name) == 0;
        if (!decode_member(d, is_it ? &whole : NULL, json, key, value, at)) return false;
    }
    return true;
}

bool qv__decode_struct(decoder *d, const qv_type *type, const json_t *json, void *value,
                       const value_path *at) {
    if (qv__is_opaque(type)) {
        return qv__fail(d->error, QV_MISUSE, at, "%s lists no fields; give it QV_FIELDS",
                        type->name);
    }
    if (type->size == 0 && (!json || json_is_null(json))) return true;
    if (!json_is_object(json)) return qv__expected(d->error, "an object", json, at);
    const char *key;
    json_t *member;
    json_object_foreach((json_t *)json, key, member) {
        const qv_field *f = qv_find_field(type, key);
        bool decoded = f ? decode_field(d, f, member, (char *)value + f->offset, MEMBER(at, key))
                         : decode_member(d, qv__field_for(d, type, key), json, key, value, at);
        if (!decoded) return false;
    }
    return true;
}

bool qv__decode_element(decoder *d, const qv_field *f, const json_t *json, void *place,
                        const value_path *at) {
    switch (f->kind) {
    case QV_KIND_STRUCT: return qv__decode_struct(d, f->type, json, place, at);
    case QV_KIND_LIST: return decode_list(d, f, json, place, at);
    case QV_KIND_ENTITY: return decode_entity(d, f, json, place, at);
    case QV_KIND_CHARS: return decode_text(d, f, json, place, at);
    case QV_KIND_STRING:
        if (!json_is_null(json)) return decode_text(d, f, json, place, at);
        memcpy(place, &(const char *){NULL}, sizeof(const char *));
        return true;
    case QV_KIND_BOOL:
        if (json_is_boolean(json)) return qv_write_int(f, place, json_is_true(json));
        return qv__expected(d->error, "true or false", json, at);
    default: return decode_number(d, f, json, place, at);
    }
}

/* Adds the present name of each part of the path, which it cuts up. */
static void rename_path(const decoder *d, char *path, message *to, bool *may_lose) {
    const qv_type *within = d->type;
    for (char *name = path, after = '.'; after; name += strlen(name) + 1) {
        size_t length = strcspn(name, ".[");
        bool is_index = after == '[';
        after = name[length];
        name[length] = '\0';
        const qv_field *f = within && !is_index ? qv__field_for(d, within, name) : NULL;
        if (!is_index) within = f && f->kind == QV_KIND_STRUCT ? f->type : NULL;
        *may_lose |= !is_index && qv__may_lose(d, name);
        qv__message_add(to, "%s%.1s", f ? f->name : is_index ? name : renamed(d, name), &after);
    }
}

bool qv__rename_tween(decoder *d, const qv_type *type, qv_tween_path *tween, bool *may_lose) {
    *may_lose = false;
    if (qv__find_number(type, tween->field, &(qv_field){0})) return true;
    const char *saved = tween->field ? tween->field : "value";
    message *path = qv__decoder_block(d, sizeof *path);
    char *parts = path ? qv__decoder_block(d, strlen(saved) + 1) : NULL;
    if (!parts) return false;
    d->type = type;
    rename_path(d, memcpy(parts, saved, strlen(saved) + 1), path, may_lose);
    d->type = NULL;
    bool is_whole = type->kind != QV_KIND_STRUCT && strcmp(path->text, "value") == 0;
    if (!qv__find_number(type, is_whole ? NULL : path->text, &(qv_field){0})) return false;
    tween->field = is_whole ? NULL : path->text;
    return true;
}

void *qv__decoder_value(decoder *d, const qv_type *type, const void *base) {
    void *block = qv__decoder_block(d, (size_t)type->size + type->align);
    if (!block) return NULL;
    void *value = qv__align_up(block, type->align);
    if (base) return memcpy(value, base, type->size);
    qv_value_default(type, value);
    return value;
}

const void *qv__decode(decoder *d, const qv_type *type, const json_t *json, const void *base,
                       const value_path *at) {
    void *value = qv__decoder_value(d, type, base);
    if (!value) return NULL;
    d->type = type;
    bool is_decoded = decode_whole(d, type, json, value, at);
    d->type = NULL;
    return is_decoded ? value : NULL;
}

qv_status qv_from_json_using(qv_world *w, const json_t *json, void *value,
                             const qv_from_json_desc *desc) {
    if (qv__is_missing(w, desc, "qv_from_json")) return QV_MISUSE;
    error_state err = {.site = desc->site};
    if (!value) qv__fail(&err, QV_MISUSE, NULL, "qv_from_json: the place for the value is NULL");
    if (!value || !qv__check_given_type(w, desc->type, &err))
        return qv__hand_over_error(w, &err, desc->fault);

    decoder d = {&err, desc->remap, desc->unknown, .user = desc->user};
    const value_path *at = MEMBER(NULL, desc->type->name);
    const void *borrowed = qv__decode(&d, desc->type, json, desc->base, at);
    qv_status status = borrowed ? qv_value_copy(w, desc->type, value, borrowed) : QV_OK;
    if (status) qv__fail(&err, status, at, "it cannot be copied: %s", qv_status_message(status));
    qv__decoder_reset(&d);
    return qv__hand_over_error(w, &err, desc->fault);
}
