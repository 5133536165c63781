/* A binding's default conversions, among booleans, numbers, enums and strings. */
#include "base/text.h"
#include "signal/signal.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <quiver/reflect.h>
#include <stdio.h>
#include <stdlib.h>

#include "store/value.h"

/* Any integer of 64 bits or fewer, signed or not, or else a real number. */
typedef struct number {
    bool is_real, negative;
    uint64_t magnitude;
    double real;
} number;

static const qv_constant truth_values[] = {{"false", 0}, {"true", 1}, {0}};

bool qv__convertible(const qv_type *type) {
    return type->kind != QV_KIND_STRUCT && type->kind != QV_KIND_CHARS;
}

static const qv_constant *constants_of(const qv_type *type) {
    return type->kind == QV_KIND_BOOL ? truth_values : type->constants;
}

static number from_signed(int64_t value) {
    return (number){.negative = value < 0,
                    .magnitude = value < 0 ? 0 - (uint64_t)value : (uint64_t)value};
}

static number read_number(qv_value v) {
    if (v.type->kind == QV_KIND_FLOAT)
        return (number){.is_real = true, .real = qv__read_float(v.data, v.type->size)};
    if (v.type->kind == QV_KIND_INT || v.type->kind == QV_KIND_ENUM)
        return from_signed(qv__read_int(v.data, v.type->size));
    return (number){.magnitude = qv__read_uint(v.data, v.type->size)};
}

static const char *name_of(const qv_constant *c, number n) {
    for (; c && c->name && !n.is_real; c++) {
        number named = from_signed(c->value);
        if (named.magnitude == n.magnitude && named.negative == n.negative) return c->name;
    }
    return NULL;
}

static const char *skip_spaces(const char *text) {
    while (isspace((unsigned char)*text)) text++;
    return text;
}

static bool parse(const char *text, const qv_type *type, number *out) {
    text = skip_spaces(text ? text : "");
    for (const qv_constant *c = constants_of(type); c && c->name; c++) {
        size_t length = strlen(c->name);
        *out = from_signed(c->value);
        if (qv__same_but_for_case(text, c->name, length) && !*skip_spaces(text + length))
            return true;
    }
    char *end;
    if (type->kind == QV_KIND_FLOAT) {
        *out = (number){.is_real = true, .real = strtod(text, &end)};
        return end != text && !*skip_spaces(end) && isfinite(out->real);
    }
    const char *digits = text + (*text == '-' || *text == '+');
    errno = 0;
    uint64_t magnitude = strtoull(digits, &end, 10);
    *out = (number){.negative = *text == '-' && magnitude, .magnitude = magnitude};
    return isdigit((unsigned char)*digits) && !errno && !*skip_spaces(end);
}

/* With no more digits than it takes to read the same value back. */
static void print_real(char *text, size_t size, double value, bool narrow) {
    for (int digits = narrow ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, size, "%.*g", digits, value);
        if (narrow ? strtof(text, NULL) == (float)value : strtod(text, NULL) == value) return;
    }
}

static qv_status print(qv_world *w, qv_value from, const char **to) {
    if (from.type->kind == QV_KIND_STRING)
        return qv_assign_string(w, to, qv__read_string(from.data));
    number n = read_number(from);
    char text[40];
    if (n.is_real) {
        print_real(text, sizeof text, n.real, from.type->size == sizeof(float));
    } else {
        snprintf(text, sizeof text, "%s%" PRIu64, n.negative ? "-" : "", n.magnitude);
    }
    const char *name = name_of(constants_of(from.type), n);
    return qv_assign_string(w, to, name ? name : text);
}

static bool write_real(number n, const qv_field *f, void *to) {
    double sign = n.negative ? -1 : 1;
    return qv_write_float(f, to, n.is_real ? n.real : sign * (double)n.magnitude);
}

/* A real number, such as a slider's, goes to the nearest integer. */
static bool write_integer(number n, const qv_field *f, void *to) {
    bool fits = n.is_real     ? qv_write_float(f, to, round(n.real))
                : !n.negative ? qv_write_uint(f, to, n.magnitude)
                              : n.magnitude - 1 <= INT64_MAX &&
                                    qv_write_int(f, to, (int64_t)(0 - n.magnitude));
    const qv_constant *constants = constants_of(f->type);
    return fits && (!constants || name_of(constants, read_number((qv_value){f->type, to})));
}

qv_status qv__convert(qv_world *w, qv_value from, const qv_type *type, void *to) {
    if (type->kind == QV_KIND_STRING) return print(w, from, to);
    number n;
    if (from.type->kind != QV_KIND_STRING) {
        n = read_number(from);
    } else if (!parse(qv__read_string(from.data), type, &n)) {
        return QV_ABSENT;
    }
    qv_field f = qv_whole_field(type);
    bool fits = type->kind == QV_KIND_FLOAT ? write_real(n, &f, to) : write_integer(n, &f, to);
    return fits ? QV_OK : QV_ABSENT;
}
