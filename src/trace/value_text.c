/* Writes a value as text for a trace, through its field list. */

#include <inttypes.h>
#include <quiver/reflect.h>

#include "base/fields.h"
#include "store/value.h"
#include "trace/recorder.h"

enum { LONG_ENOUGH = 200, LONGEST_STRING = 80, SHOWN_WORDS = 4, LEAST_NORMAL_FLOAT = 1 << 23 };

/* Gives false, having said so, if there is no room for more. */
static bool separate(message *m, bool first) {
    if (!first) qv__message_add(m, m->length < LONG_ENOUGH ? ", " : ", ...");
    return first || m->length < LONG_ENOUGH + 2;
}

/* With no field list, each word is shown as whichever of an int and a float is likelier. */
static void add_guess(message *m, const char *at, size_t size) {
    qv__message_add(m, "<");
    size_t word = size % 4 ? 1 : 4;
    for (size_t i = 0; i * word < size && i < SHOWN_WORDS; i++, at += word) {
        int64_t number = qv__read_int(at, word);
        if (number > -LEAST_NORMAL_FLOAT && number < LEAST_NORMAL_FLOAT) {
            qv__message_add(m, "%s%" PRId64, i ? " " : "", number);
        } else {
            qv__message_add(m, "%s%g", i ? " " : "", qv__read_float(at, word));
        }
    }
    qv__message_add(m, size > SHOWN_WORDS * word ? " ...>" : ">");
}

static void add_text(message *m, const char *text, size_t room) {
    size_t length = strnlen(text, room);
    bool cut = length > LONGEST_STRING;
    qv__message_add(m, "\"%.*s%s\"", cut ? LONGEST_STRING : (int)length, text, cut ? "..." : "");
}

static void add_integer(message *m, const qv_field *f, const char *at) {
    int64_t number;
    if (!qv_read_int(f, at, &number)) {
        qv__message_add(m, "%" PRIu64, qv__read_uint(at, f->size));
        return;
    }
    const qv_constant *constant = qv_constant_of(f->type, number);
    if (constant) {
        qv__message_add(m, "%s", constant->name);
    } else {
        qv__message_add(m, "%" PRId64, number);
    }
}

void qv__add_traced_entity(qv_world *w, message *m, qv_entity e) {
    const recorder *r = qv__recorder(w);
    bool is_dead = r && !qv__entity_alive(qv__entities(w), e);
    const map_value *id = is_dead ? qv__map_find(&r->latest.named_dead, (map_key){e, 0}) : NULL;
    found_record death = id ? qv__find_record(r, id->number) : (found_record){0};
    if (!death.values[0]) {
        qv__add_entity(w, m, e);
        return;
    }
    int length = death.record->sizes[0];
    qv__message_add(m, "%.*s", length < LONGEST_SHOWN_NAME ? length : LONGEST_SHOWN_NAME,
                    (const char *)death.values[0]);
}

static void add_struct(qv_world *w, message *m, const qv_field *whole, const char *at);

static void add_element(qv_world *w, message *m, const qv_field *f, const char *at) {
    switch (f->kind) {
    case QV_KIND_STRUCT: add_struct(w, m, f, at); break;
    case QV_KIND_BOOL: qv__message_add(m, *at ? "true" : "false"); break;
    case QV_KIND_FLOAT: qv__message_add(m, "%g", qv__read_float(at, f->size)); break;
    case QV_KIND_CHARS: add_text(m, at, f->size); break;
    case QV_KIND_STRING:
        if (qv__read_string(at)) {
            add_text(m, qv__read_string(at), LONGEST_STRING + 1);
        } else {
            qv__message_add(m, "null");
        }
        break;
    case QV_KIND_ENTITY:
        if (qv__read_uint(at, f->size)) {
            qv__add_traced_entity(w, m, qv__read_uint(at, f->size));
        } else {
            qv__message_add(m, "none");
        }
        break;
    default: add_integer(m, f, at);
    }
}

static void add_field(qv_world *w, message *m, const qv_field *f, const char *at) {
    field_span s = qv__span(f, at + f->offset);
    qv__message_add(m, qv__is_sequence(f) ? "%s: [" : "%s: ", f->name);
    for (size_t i = 0; i < s.count && separate(m, i == 0); i++)
        add_element(w, m, &s.element, qv__span_at(&s, i));
    if (qv__is_sequence(f)) qv__message_add(m, "]");
}

static void add_struct(qv_world *w, message *m, const qv_field *whole, const char *at) {
    const qv_field *fields = whole->type ? whole->type->fields : NULL;
    if (!fields || !fields->name) {
        add_guess(m, at, whole->size);
        return;
    }
    qv__message_add(m, "{");
    for (const qv_field *f = fields; f->name && separate(m, f == fields); f++)
        add_field(w, m, f, at);
    qv__message_add(m, "}");
}

static void add_differences(qv_world *w, message *m, const qv_type *type, const char *at,
                            const char *other);

/* A sequence is shown from its first element that differs. */
static void add_differing_field(qv_world *w, message *m, const qv_field *f, const char *at,
                                const char *other) {
    field_span s = qv__span(f, at + f->offset), theirs = qv__span(f, other + f->offset);
    size_t first = 0;
    while (qv__is_sequence(f) && first < s.count && first < theirs.count &&
           qv__fields_equal(&s.element, qv__span_at(&s, first), qv__span_at(&theirs, first)))
        first++;
    if (first > 0) {
        qv__message_add(m, "%s: [... from %zu: ", f->name, first);
        for (size_t i = first; i < s.count && separate(m, i == first); i++)
            add_element(w, m, &s.element, qv__span_at(&s, i));
        qv__message_add(m, "]");
    } else if (f->kind == QV_KIND_STRUCT && !qv__is_sequence(f) && f->type && f->type->fields) {
        qv__message_add(m, "%s: ", f->name);
        add_differences(w, m, f->type, at + f->offset, other + f->offset);
    } else {
        add_field(w, m, f, at);
    }
}

static void add_differences(qv_world *w, message *m, const qv_type *type, const char *at,
                            const char *other) {
    bool is_first = true, has_same = false;
    qv__message_add(m, "{");
    for (const qv_field *f = type->fields; f->name; f++) {
        bool is_same = qv__fields_equal(f, at + f->offset, other + f->offset);
        has_same |= is_same;
        if (is_same) continue;
        if (!separate(m, is_first)) break;
        add_differing_field(w, m, f, at, other);
        is_first = false;
    }
    qv__message_add(m, !has_same || m->length >= LONG_ENOUGH ? "}" : is_first ? "...}" : ", ...}");
}

void qv__add_value_text(qv_world *w, message *m, const type_record *r, const void *value,
                        const void *other) {
    const qv_type *type = r->type;
    qv_field whole = qv_whole_field(type);
    size_t start = m->length;
    if (r->describe) {
        r->describe(m, value);
    } else if (type->size > 0) {
        add_element(w, m, &whole, value);
    }
    if (m->length < LONG_ENOUGH || !other || r->describe || !type->fields) return;
    m->length = start;
    add_differences(w, m, type, value, other);
}

void qv__describe_type_with(qv_world *w, const qv_type *type,
                            void (*describe)(message *m, const void *value)) {
    type_record *r;
    if (qv__record_for(w, type, 0, "a trace", &r) == QV_OK) r->describe = describe;
}
