/* Making the versions of a type, and a type that can go from one to another. */
#include "store/value.h"
#include "type_change/type_change.h"

static field_rule *copy_rules(const allocator *a, const field_rule *rules) {
    size_t count = 0, size = sizeof *rules;
    for (const field_rule *r = rules; r->name; r++, count++)
        size += sizeof *r + strlen(r->name) + 1 + (r->new_name ? strlen(r->new_name) + 1 : 0);
    field_rule *copy = qv__alloc_zeroed(a, size);
    char *text = copy ? (char *)(copy + count + 1) : NULL;
    for (size_t i = 0; copy && i < count; i++) {
        copy[i].name = qv__keep_name(&text, rules[i].name);
        if (rules[i].new_name) copy[i].new_name = qv__keep_name(&text, rules[i].new_name);
    }
    return copy;
}

const qv_type *qv__last_renaming(const qv_type *version) {
    const type_record *r = version ? version->home_ : NULL;
    for (const field_rule *rule = r ? r->rules : NULL; rule && rule->name; rule++) {
        if (rule->new_name) return version;
    }
    return r ? r->earlier_renaming : NULL;
}

const qv_type *qv__version_create(qv_world *w, const qv_type *desc, const qv_type *previous,
                                  const field_rule *rules) {
    field_rule *kept = rules ? copy_rules(qv__allocator(w), rules) : NULL;
    if (rules && !kept) {
        qv__record_status(w, QV_NO_MEMORY);
        return NULL;
    }
    const qv_type *version = qv_type_create(w, desc);
    if (!version) {
        qv__free(qv__allocator(w), kept);
        return NULL;
    }
    qv__hide_type(w, version, true);
    type_record *r = qv__known(w, version);
    r->made_type->changeable_ = previous ? previous->changeable_ : NULL;
    r->earlier_renaming = qv__last_renaming(previous);
    r->rules = kept;
    return version;
}

const qv_type *qv__changeable_type_create(qv_world *w, const qv_type *version) {
    const qv_type *type = qv_type_create(w, version);
    if (!type) return NULL;
    qv__hide_type(w, type, true);
    qv__make_changeable(w, qv__known(w, type), qv__known(w, version));
    return type;
}

static const qv_field *end_of_list(const qv_field *f) {
    while (f && f->name) f++;
    return f;
}

static const qv_type *copy_type(qv_world *w, const qv_type *type, bool is_whole, const char *mod,
                                const qv_type *previous, const field_rule *rules) {
    size_t count = type->fields ? (size_t)(end_of_list(type->fields) - type->fields) : 0;
    qv_field *fields = qv__alloc_zeroed(qv__allocator(w), (count + 1) * sizeof *fields);
    bool has_all = fields;
    for (size_t i = 0; has_all && i < count; i++) {
        fields[i] = type->fields[i];
        if (!fields[i].type) continue;
        fields[i].type = copy_type(w, fields[i].type, false, NULL, NULL, NULL);
        has_all = fields[i].type;
    }
    qv_type desc = {.name = type->name,
                    .role = is_whole ? type->role : QV_ROLE_DATA,
                    .kind = type->kind,
                    .size = type->size,
                    .align = type->align,
                    .fields = fields,
                    .constants = type->constants,
                    .skip_equal = is_whole && type->skip_equal && !type->equal,
                    .bubbles = is_whole && type->bubbles,
                    .exclusive = is_whole && type->exclusive,
                    .acyclic = is_whole && type->acyclic,
                    .despawn_source = is_whole && type->despawn_source,
                    .transient = type->transient,
                    .transient_fields = type->transient_fields,
                    .defaults = qv__type_has_copy(type) ? NULL : type->defaults,
                    .mod_ = mod};
    const qv_type *version = has_all ? qv__version_create(w, &desc, previous, rules) : NULL;
    qv__free(qv__allocator(w), fields);
    return version;
}

const qv_type *qv__copy_as_version(qv_world *w, const qv_type *type, const char *mod,
                                   const qv_type *previous, const field_rule *rules) {
    return copy_type(w, type, true, mod, previous, rules);
}

static bool has_same_fields(const qv_field *x, const qv_field *y) {
    for (; x && x->name && y && y->name; x++, y++) {
        if (strcmp(x->name, y->name) != 0 || x->kind != y->kind || x->offset != y->offset ||
            x->size != y->size || x->count != y->count)
            return false;
        if (x->type && y->type ? !qv__has_same_layout(x->type, y->type) : x->type != y->type)
            return false;
    }
    return x == end_of_list(x) && y == end_of_list(y);
}

static bool has_same_constants(const qv_constant *x, const qv_constant *y) {
    for (; x && x->name && y && y->name; x++, y++) {
        if (strcmp(x->name, y->name) != 0 || x->value != y->value) return false;
    }
    return !(x && x->name) && !(y && y->name);
}

static uint64_t hash_of_defaults(const qv_type *type) {
    bool has_any = type->defaults && !qv__type_has_copy(type);
    return has_any ? qv__value_hash((qv_value){type, type->defaults}) : 0;
}

bool qv__has_same_layout(const qv_type *x, const qv_type *y) {
    return x->kind == y->kind && x->size == y->size && x->align == y->align &&
           hash_of_defaults(x) == hash_of_defaults(y) && has_same_fields(x->fields, y->fields) &&
           has_same_constants(x->constants, y->constants) &&
           has_same_fields(x->transient_fields, y->transient_fields);
}

static bool is_same_name(const char *x, const char *y) { return x && y ? !strcmp(x, y) : x == y; }

bool qv__has_rules(const qv_type *version, const field_rule *rules) {
    const field_rule *own = ((const type_record *)version->home_)->rules;
    for (; own && own->name && is_same_name(own->name, rules->name) &&
           is_same_name(own->new_name, rules->new_name);
         own++)
        rules++;
    return !(own && own->name) && !rules->name;
}
