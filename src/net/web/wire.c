/* Jansson's own writer takes several times as long, and gives 0.1 seventeen digits. */
#include "net/web/wire.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static char *block_of(const wire *w) { return w->bytes ? w->bytes - WIRE_HEADROOM : NULL; }

bool qv__wire_grow(wire *w, size_t extra) {
    size_t capacity = 2 * w->length + extra + 64;
    char *block = realloc(block_of(w), WIRE_HEADROOM + capacity);
    if (!block) {
        w->failed = true;
        return false;
    }
    w->bytes = block + WIRE_HEADROOM;
    w->capacity = capacity;
    return true;
}

void qv__wire_clear(wire *w, size_t keep) {
    if (w->capacity > keep) {
        free(block_of(w));
        *w = (wire){0};
    }
    w->length = 0;
    w->failed = false;
}

void qv__wire_append(wire *w, const wire *more) {
    qv__wire_add(w, more->bytes, more->length);
    w->failed |= more->failed;
}

void qv__wire_comma(wire *w) {
    if (w->length == 0) return;
    char last = w->bytes[w->length - 1];
    if (last != '[' && last != '{') qv__wire_put(w, ",");
}

static void add_digits(wire *w, uint64_t number, size_t at_least) {
    char digits[20];
    size_t count = 0;
    for (; number || count < at_least; number /= 10) {
        digits[sizeof digits - ++count] = (char)('0' + number % 10);
    }
    qv__wire_add(w, digits + sizeof digits - count, count);
}

void qv__wire_number(wire *w, uint64_t number) { add_digits(w, number, 1); }

static void add_integer(wire *w, int64_t number) {
    if (number < 0) qv__wire_put(w, "-");
    qv__wire_number(w, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

static void add_any_real(wire *w, double number) {
    char text[40];
    snprintf(text, sizeof text, "%.15g", number);
    if (strtod(text, NULL) != number) snprintf(text, sizeof text, "%.17g", number);

    /* The decimal point is the locale's. */
    size_t whole = strspn(text, "0123456789e+-");
    qv__wire_add(w, text, whole);
    if (!text[whole]) return;
    qv__wire_put(w, ".");
    qv__wire_put(w, text + whole + strcspn(text + whole, "0123456789"));
}

/* Most of a game's numbers are exact in nine decimal places, and need no printf. */
static void add_real(wire *w, double number) {
    const uint64_t scale = 1000000000;
    double size = fabs(number);
    uint64_t scaled = size < 1e6 ? (uint64_t)llround(size * (double)scale) : 0;
    if ((double)scaled / (double)scale != size) {
        add_any_real(w, number);
        return;
    }
    if (signbit(number)) qv__wire_put(w, "-");
    qv__wire_number(w, scaled / scale);
    uint64_t fraction = scaled % scale;
    if (fraction == 0) return;
    size_t places = 9;
    for (; fraction % 10 == 0; fraction /= 10) places--;
    qv__wire_put(w, ".");
    add_digits(w, fraction, places);
}

static bool needs_escape(char c) { return (unsigned char)c < ' ' || c == '"' || c == '\\'; }

void qv__wire_string(wire *w, const char *text) {
    qv__wire_put(w, "\"");
    while (*text) {
        size_t plain = 0;
        while (!needs_escape(text[plain])) plain++;
        qv__wire_add(w, text, plain);
        text += plain;
        if (!*text) break;
        char escape[8] = {'\\', *text};
        if ((unsigned char)*text < ' ') snprintf(escape, sizeof escape, "\\u%04x", *text & 0x1F);
        qv__wire_put(w, escape);
        text++;
    }
    qv__wire_put(w, "\"");
}

static void add_object(wire *w, json_t *object) {
    qv__wire_put(w, "{");
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        qv__wire_comma(w);
        qv__wire_string(w, json_object_iter_key(at));
        qv__wire_put(w, ":");
        qv__wire_json(w, json_object_iter_value(at));
    }
    qv__wire_put(w, "}");
}

static void add_array(wire *w, const json_t *array) {
    qv__wire_put(w, "[");
    for (size_t i = 0; i < json_array_size(array); i++) {
        qv__wire_comma(w);
        qv__wire_json(w, json_array_get(array, i));
    }
    qv__wire_put(w, "]");
}

void qv__wire_json(wire *w, const json_t *json) {
    if (!json) {
        w->failed = true;
        return;
    }
    switch (json_typeof(json)) {
    case JSON_OBJECT: add_object(w, (json_t *)json); break;
    case JSON_ARRAY: add_array(w, json); break;
    case JSON_STRING: qv__wire_string(w, json_string_value(json)); break;
    case JSON_INTEGER: add_integer(w, json_integer_value(json)); break;
    case JSON_REAL: add_real(w, json_real_value(json)); break;
    case JSON_TRUE: qv__wire_put(w, "true"); break;
    case JSON_FALSE: qv__wire_put(w, "false"); break;
    case JSON_NULL: qv__wire_put(w, "null"); break;
    }
}
