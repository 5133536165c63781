/* A field holds one element, a fixed array of them or a list. A span is those elements, wherever
 * they are, so that code which goes through a value need not tell the three apart. */
#ifndef QV_BASE_FIELDS_H
#define QV_BASE_FIELDS_H

#include <quiver/items.h>
#include <string.h>

typedef struct field_span {
    qv_field element; /* it has the field's name, and neither an offset nor a count */
    char *first;
    uint32_t count;
} field_span;

static inline qv_items qv__read_list(const void *at) {
    qv_items items;
    memcpy(&items, at, sizeof items);
    return items;
}

static inline void qv__write_list(void *at, qv_items items) { memcpy(at, &items, sizeof items); }

/* Whether it is a struct that holds data and lists none of it. */
static inline bool qv__is_opaque(const qv_type *type) {
    return type->kind == QV_KIND_STRUCT && type->size > 0 && !(type->fields && type->fields->name);
}

static inline bool qv__is_sequence(const qv_field *f) {
    return f->count || f->kind == QV_KIND_LIST;
}

static inline qv_field qv__element_field(const qv_field *f) {
    bool is_list = f->kind == QV_KIND_LIST;
    return (qv_field){.name = f->name,
                      .kind = is_list ? f->type->kind : f->kind,
                      .size = is_list ? f->type->size : f->size,
                      .type = f->type};
}

/* `at` is the address of the field itself, here and below. */
static inline field_span qv__span(const qv_field *f, const void *at) {
    if (f->kind != QV_KIND_LIST)
        return (field_span){qv__element_field(f), (char *)at, f->count ? f->count : 1};
    return (field_span){qv__element_field(f), qv__read_list(at).items, qv__read_list(at).count};
}

static inline char *qv__span_at(const field_span *s, size_t index) {
    return s->first + index * s->element.size;
}

static inline uint32_t qv__most_items(const qv_type *item) {
    uint32_t fitting = QV_MAX_ITEM_BYTES / item->size;
    return fitting < QV_MAX_ITEMS ? fitting : QV_MAX_ITEMS;
}

/* Visits each list, struct and plain element in a field, before what is inside it. A visitor may
 * point a list at other items, and gives false to pass over what is inside. */
typedef bool part_visitor(const qv_field *part, char *at, void *user);
QV_API void qv__walk_field(const qv_field *f, const void *at, part_visitor *visit, void *user);
void qv__walk_value(const qv_type *type, const void *value, part_visitor *visit, void *user);

QV_API bool qv__has_lists(const qv_type *type);

/* Whether it has defaults, or has a member whose type has. */
QV_API bool qv__has_defaults(const qv_type *type);

/* Gives each element of a field its type's defaults, or zeros. A list is left empty. */
QV_API void qv__reset_field(const qv_field *f, void *at);

/* Gives memory, aligned as malloc's is, that lasts as long as its user needs; or NULL. */
typedef struct memory_source {
    void *(*take)(void *user, size_t size);
    void *user;
} memory_source;

#endif
