#include "net/inspector/breakpoints.h"

#include <stdlib.h>

#include "base/memory.h"
#include "internal.h"
#include "net/inspector/answers.h"
#include "json/parse.h"

enum { LESS = 1, SAME = 2, MORE = 4, UNORDERED = 8 };

/* Gives false unless the text is a number, or the name of one that the element can have. */
static bool read_operand(const qv_field *f, const char *text, double *number) {
    const qv_constant *constant = qv_find_constant(f->type, text);
    if (constant) *number = (double)constant->value;
    if (constant) return true;
    if (f->kind == QV_KIND_BOOL) {
        *number = strcmp(text, "true") == 0;
        return *number > 0 || strcmp(text, "false") == 0;
    }
    text += *text == '#';
    parse_error error;
    json_t *json = qv__parse_json(text, strlen(text), 1, &error);
    bool is_number = json_is_number(json);
    *number = json_number_value(json);
    json_decref(json);
    if (f->kind == QV_KIND_FLOAT && f->size == sizeof(float)) *number = (float)*number;
    return is_number;
}

static bool is_text(const qv_field *f) {
    return f->kind == QV_KIND_STRING || f->kind == QV_KIND_CHARS;
}

static unsigned order_of(int difference) {
    return difference < 0 ? LESS : difference > 0 ? MORE : SAME;
}

static unsigned compare_text(const value_part *p, const char *operand) {
    const char *text = p->at;
    size_t room = p->field.kind == QV_KIND_CHARS ? p->field.size : SIZE_MAX;
    if (p->field.kind == QV_KIND_STRING) memcpy((void *)&text, p->at, sizeof text);
    int difference = strncmp(text ? text : "", operand, room);
    return order_of(difference || strlen(operand) <= room ? difference : -1);
}

static bool holds(const breakpoint *b, const qv_type *type, const void *value) {
    value_part p;
    double number;
    if (!value || !qv__find_part(type, value, b->path, &p) || qv__is_sequence(&p.field))
        return false;
    if (is_text(&p.field)) return b->orders & compare_text(&p, b->operand);
    if (!qv_read_float(&p.field, p.at, &number)) return false;
    double operand = b->number;
    return b->orders & (number < operand    ? LESS
                        : number > operand  ? MORE
                        : number == operand ? SAME
                                            : UNORDERED);
}

static bool has_changed(const breakpoint *b, const sighting *seen) {
    value_part before, after;
    if (!seen->before || !seen->after) return true;
    bool had = qv__find_part(seen->type, seen->before, b->path, &before);
    bool has = qv__find_part(seen->type, seen->after, b->path, &after);
    if (!had || !has) return had != has;
    return qv__is_opaque(seen->type) ? memcmp(seen->before, seen->after, seen->type->size) != 0
                                     : !qv__fields_equal(&before.field, before.at, after.at);
}

/* A condition is met by the write that makes it true, so that one can go on from there. */
static bool is_met(const breakpoint *b, const sighting *seen) {
    if (b->kind != seen->kind || (b->entity && b->entity != seen->entity)) return false;
    switch (b->kind) {
    case SAW_SIGNAL: return b->signal == seen->signal;
    case SAW_MOVE:
        return strcmp(b->name, seen->name) == 0 &&
               (!b->orders || b->orders & (strcmp(seen->after, b->operand) ? UNORDERED : SAME));
    case SAW_WRITE:
        if (!seen->type || strcmp(b->name, seen->type->name) != 0) return false;
        return b->orders ? holds(b, seen->type, seen->after) && !holds(b, seen->type, seen->before)
                         : has_changed(b, seen);
    default: return true;
    }
}

int qv__breakpoint_met(const breakpoint_list *l, const sighting *seen) {
    for (size_t i = 0; l->kinds >> seen->kind & 1 && i < l->count; i++) {
        if (is_met(&l->all[i], seen)) return (int)i;
    }
    return -1;
}

static qv_status check_write(qv_world *w, breakpoint *b, qv_fault *fault) {
    const qv_type *type = qv_find_type(w, b->name);
    value_part p;
    if (!type || type->role == QV_ROLE_EVENT)
        return qv__set_fault(fault, QV_INVALID, "there is no component called \"%.80s\"", b->name);
    if (!qv__find_part(type, NULL, b->path, &p))
        return qv__set_fault(fault, QV_INVALID, "%s has no such field", type->name);
    if (!b->orders) return QV_OK;
    if (p.field.kind == QV_KIND_STRUCT || qv__is_sequence(&p.field))
        return qv__set_fault(fault, QV_INVALID, "name one field of %s to compare", type->name);
    if (is_text(&p.field) || read_operand(&p.field, b->operand, &b->number)) return QV_OK;
    return qv__set_fault(fault, QV_INVALID, "\"%.80s\" is no value that it can have", b->operand);
}

static qv_status read_breakpoint(qv_world *w, breakpoint *b, const json_t *json, qv_fault *fault) {
    static const char *const kinds[] = {
        [SAW_WRITE] = "value", [SAW_SIGNAL] = "signal", [SAW_MOVE] = "machine",
        [SAW_DEATH] = "death", [SAW_TROUBLE] = "loop",  [SAW_ERROR] = "error"};
    static const struct {
        const char *sign;
        unsigned orders;
    } tests[] = {{"", 0},
                 {"==", SAME},
                 {"!=", LESS | MORE | UNORDERED},
                 {"<", LESS},
                 {"<=", LESS | SAME},
                 {">", MORE},
                 {">=", MORE | SAME}};
    size_t kind = SAW_WRITE, test = 0;
    while (kind < COUNT_OF(kinds) && strcmp(kinds[kind], text_in(json, "on")) != 0) kind++;
    while (test < COUNT_OF(tests) && strcmp(tests[test].sign, text_in(json, "test")) != 0) test++;
    if (kind == COUNT_OF(kinds) || test == COUNT_OF(tests))
        return qv__set_fault(fault, QV_INVALID, "that is no breakpoint");
    *b = (breakpoint){.kind = (sighting_kind)kind,
                      .entity = id_in(json, "entity"),
                      .signal = handle_in(json, "signal"),
                      .name = text_in(json, "name"),
                      .path = json_object_get(json, "path"),
                      .orders = tests[test].orders,
                      .operand = text_in(json, "operand")};
    return kind == SAW_WRITE ? check_write(w, b, fault) : QV_OK;
}

/* One that is there already stays, even if a reload has taken its type away. */
static const breakpoint *find_same(const breakpoint_list *l, const json_t *json) {
    for (size_t i = 0; i < l->count; i++) {
        if (json_equal(json_array_get(l->json, i), json)) return &l->all[i];
    }
    return NULL;
}

qv_status qv__set_breakpoints(breakpoint_list *l, qv_world *w, json_t *given, qv_fault *fault) {
    breakpoint_list made = {.json = json_is_array(given) ? given : NULL,
                            .count = json_array_size(given)};
    if (made.count > MOST_BREAKPOINTS)
        return qv__set_fault(fault, QV_FULL, "there can be at most %d breakpoints",
                             MOST_BREAKPOINTS);
    for (size_t i = 0; i < made.count; i++) {
        const json_t *json = json_array_get(given, i);
        qv_status status = read_breakpoint(w, &made.all[i], json, fault);
        if (status && !find_same(l, json)) return status;
        made.kinds |= 1U << made.all[i].kind;
    }
    json_incref(made.json);
    json_decref(l->json);
    *l = made;
    return QV_OK;
}
