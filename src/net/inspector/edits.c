/* Making the changes that a page asks for. */
#include <quiver/json.h>

#include "base/fields.h"
#include "base/memory.h"
#include "net/inspector/answers.h"

static bool find_inner_part(value_part *p, const json_t *key) {
    const qv_field *f = &p->field;
    if (json_is_string(key)) {
        const qv_field *inner =
            f->type && !qv__is_sequence(f) ? qv_find_field(f->type, json_string_value(key)) : NULL;
        if (inner) *p = (value_part){*inner, p->at ? p->at + inner->offset : NULL};
        return inner;
    }
    json_int_t index = json_is_integer(key) ? json_integer_value(key) : -1;
    if (index < 0 || !qv__is_sequence(f) || (f->count && index >= f->count)) return false;
    field_span s = p->at ? qv__span(f, p->at) : (field_span){.element = qv__element_field(f)};
    if (p->at && index >= s.count) return false;
    *p = (value_part){s.element, p->at ? qv__span_at(&s, (size_t)index) : NULL};
    return true;
}

bool qv__find_part(const qv_type *type, const void *value, const json_t *path, value_part *found) {
    *found = (value_part){qv_whole_field(type), value};
    for (size_t i = 0; i < json_array_size(path); i++) {
        if (!find_inner_part(found, json_array_get(path, i))) return false;
    }
    return true;
}

/* It may be given as 3, "#3" or a name; or as 0, "" or "none". */
static qv_status read_entity(qv_world *w, const json_t *given, qv_entity *e, qv_fault *fault) {
    const char *text = json_is_string(given) ? json_string_value(given) : "";
    const char *digits = text + (*text == '#');
    bool is_number = *digits && !digits[strspn(digits, "0123456789")];
    *e = is_number ? strtoull(digits, NULL, 10)
         : *text   ? qv_find(w, text)
                   : (qv_entity)json_integer_value(given);
    if (!*e && strcmp(text, "world") == 0) *e = QV_WORLD;
    if (!json_is_string(given) && !json_is_integer(given))
        return qv__set_fault(fault, QV_INVALID, "an entity is given by its id or its name");
    if (!*e && *text && !is_number && strcmp(text, "none") != 0)
        return qv__set_fault(fault, QV_GONE, "no entity is called \"%.80s\"", text);
    if (*e && !qv_alive(w, *e))
        return qv__set_fault(fault, QV_GONE, "there is no entity #%" PRIu64, *e);
    return QV_OK;
}

static json_t *step_into(const json_t *json, const json_t *key) {
    return json_is_string(key)    ? json_object_get(json, json_string_value(key))
           : json_is_integer(key) ? json_array_get(json, (size_t)json_integer_value(key))
                                  : NULL;
}

/* `holder` is an array of the whole value alone, so that an empty path needs no other code. */
static bool replace(json_t *holder, const json_t *path, json_t *value) {
    json_t *outer = holder, *inner = json_array_get(holder, 0);
    const json_t *key = NULL;
    for (size_t i = 0; inner && i < json_array_size(path); i++) {
        key = json_array_get(path, i);
        outer = inner;
        inner = step_into(outer, key);
    }
    if (!inner) return false;
    return json_is_string(key) ? !json_object_set(outer, json_string_value(key), value)
                               : !json_array_set(outer, (size_t)json_integer_value(key), value);
}

static qv_status store(qv_world *w, qv_entity e, qv_value old, const json_t *json,
                       qv_fault *fault) {
    const qv_type *type = old.type;
    void *value = qv__alloc_aligned(LIBC_ALLOCATOR, type->size, type->align);
    if (!value) return qv__set_fault(fault, QV_NO_MEMORY, "out of memory");
    qv_status status = qv_from_json(w, json, value, type, .base = old.data, .fault = fault);
    if (!status) {
        status = qv_set_value(w, e, type, value);
        if (status) qv__set_fault(fault, status, "it cannot be set: %s", qv_status_message(status));
        qv_value_destroy(w, type, value);
    }
    qv__free_aligned(LIBC_ALLOCATOR, value);
    return status;
}

static qv_status set_field(qv_world *w, qv_entity e, qv_value old, const json_t *path,
                           json_t *value, qv_fault *fault) {
    json_t *whole = qv_to_json(w, old, .fault = fault);
    if (!whole) return QV_INVALID;
    json_t *holder = json_pack("[o]", whole);
    if (!holder) return qv__set_fault(fault, QV_NO_MEMORY, "out of memory");
    qv_status status = replace(holder, path, value)
                           ? store(w, e, old, json_array_get(holder, 0), fault)
                           : qv__set_fault(fault, QV_INVALID, "it has no such field");
    json_decref(holder);
    return status;
}

static qv_status change_state(qv_world *w, const json_t *edit, qv_fault *fault) {
    qv_crowd *crowd = qv_find_crowd(w, text_in(edit, "machine"));
    qv_member member = qv_crowd_member_of(crowd, id_in(edit, "entity"));
    const char *state = text_in(edit, "state");
    if (!member.id)
        return qv__set_fault(fault, QV_ABSENT, "the entity has no machine of that name");
    if (qv_chart_find(qv_crowd_chart(crowd), state) == QV_NO_STATE)
        return qv__set_fault(fault, QV_INVALID, "it has no such state");
    qv_status status = qv_machine_change(qv_crowd_machine(crowd, member), state);
    return status
               ? qv__set_fault(fault, status, "it cannot be changed: %s", qv_status_message(status))
               : QV_OK;
}

qv_status qv__inspect_edit(qv_world *w, const json_t *edit, qv_fault *fault) {
    if (*text_in(edit, "machine")) return change_state(w, edit, fault);
    qv_entity e = id_in(edit, "entity");
    const qv_type *type = qv_find_type(w, text_in(edit, "component"));
    bool is_stored = type && (type->role == QV_ROLE_COMPONENT || type->role == QV_ROLE_STATE);
    qv_value old = {type, is_stored ? qv_get_value(w, e, type) : NULL};
    if (!old.data)
        return qv__set_fault(fault, QV_ABSENT, "the entity no longer has that component");
    if (qv_is_derived(w, type))
        return qv__set_fault(fault, QV_MISUSE, "it is derived; edit what it is worked out from");
    if (qv__is_computed_state(w, type))
        return qv__set_fault(fault, QV_MISUSE,
                             "it is computed; change the states that it comes from");

    const json_t *path = json_object_get(edit, "path");
    json_t *value = json_object_get(edit, "value");
    value_part part;
    if (!qv__find_part(type, old.data, path, &part) || part.field.kind != QV_KIND_ENTITY ||
        qv__is_sequence(&part.field))
        return set_field(w, e, old, path, value, fault);
    qv_entity meant;
    qv_status status = read_entity(w, value, &meant, fault);
    if (status) return status;
    value = json_id(meant);
    status = set_field(w, e, old, path, value, fault);
    json_decref(value);
    return status;
}
