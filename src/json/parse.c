#include "json/parse.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>

#include "base/compiler.h"
#include "base/text.h"

typedef struct parser {
    const char *at, *end;
    size_t parts_left;
    parse_error *error;

    /* The keys of the open objects and then the latest word, each terminated. */
    text_buffer words;
} parser;

static json_t *fail(parser *p, const char *text) {
    if (!p->error->status) *p->error = (parse_error){QV_INVALID, text, p->error->line};
    return NULL;
}

static json_t *fail_for_memory(parser *p) {
    fail(p, "out of memory");
    p->error->status = QV_NO_MEMORY;
    return NULL;
}

static json_t *made(parser *p, json_t *json) { return json ? json : fail_for_memory(p); }

static ALWAYS_INLINE bool next_is(const parser *p, const char *any) {
    for (; p->at < p->end && *any; any++) {
        if (*any == *p->at) return true;
    }
    return false;
}

static ALWAYS_INLINE bool take(parser *p, const char *word) {
    size_t length = strlen(word);
    if ((size_t)(p->end - p->at) < length || memcmp(p->at, word, length) != 0) return false;
    p->at += length;
    return true;
}

static void skip_space(parser *p) {
    for (; p->at < p->end && *p->at <= ' ' && next_is(p, " \n\r\t"); p->at++)
        p->error->line += *p->at == '\n';
}

static ALWAYS_INLINE bool take_after_space(parser *p, const char *word) {
    skip_space(p);
    return take(p, word);
}

/* Strings */

/* Gives 0 if it is malformed. */
static uint32_t take_hex(parser *p) {
    char digits[5] = {0};
    for (size_t i = 0; i < 4; i++) {
        if (!next_is(p, "0123456789abcdefABCDEF")) return 0;
        digits[i] = *p->at++;
    }
    return (uint32_t)strtoul(digits, NULL, 16);
}

static bool take_code_point(parser *p) {
    uint32_t point = take_hex(p);
    if (point >> 10 == 0xD800 >> 10) {
        uint32_t low = take(p, "\\u") ? take_hex(p) : 0;
        point = low >> 10 == 0xDC00 >> 10 ? 0x10000 + ((point & 0x3FF) << 10 | (low & 0x3FF)) : 0;
    }
    if (!point) return false;
    static const unsigned char leads[] = {0, 0xC0, 0xE0, 0xF0};
    size_t more = (size_t)(point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    unsigned char bytes[4] = {(unsigned char)(leads[more] | point >> 6 * more)};
    for (size_t i = 1; i <= more; i++)
        bytes[i] = (unsigned char)(0x80 | (point >> 6 * (more - i) & 0x3F));
    qv__buffer_add(&p->words, bytes, more + 1);
    return true;
}

static bool take_escape(parser *p) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    if (take(p, "u")) return take_code_point(p);
    if (!next_is(p, letters)) return false;
    qv__buffer_add(&p->words, &meanings[strchr(letters, *p->at++) - letters], 1);
    return true;
}

/* Adds what follows an opening quote to `words`. */
static bool take_string(parser *p) {
    size_t start = p->words.length;
    for (;;) {
        const char *plain = p->at;
        while (p->at < p->end && (unsigned char)*p->at >= ' ' && *p->at != '"' && *p->at != '\\')
            p->at++;
        qv__buffer_add(&p->words, plain, (size_t)(p->at - plain));
        if (take(p, "\"")) break;
        if (!take(p, "\\")) return fail(p, "the end of a string expected");
        if (!take_escape(p)) return fail(p, "a string has an invalid escape, or a NUL");
    }
    qv__buffer_add(&p->words, "", 1);
    if (p->words.failed) return fail_for_memory(p);
    return qv__is_utf8(p->words.bytes + start, p->words.length - start - 1) ||
           fail(p, "a string is not UTF-8");
}

/* Numbers */

static bool take_digits(parser *p) {
    const char *start = p->at;
    while (p->at < p->end && *p->at >= '0' && *p->at <= '9') p->at++;
    return p->at > start;
}

/* strtod goes by the locale, so it is given that decimal point. */
static json_t *parse_number(parser *p) {
    size_t start = p->words.length;
    const char *part = p->at;
    take(p, "-");
    if (!take(p, "0") && !take_digits(p)) return fail(p, "unexpected token");
    bool is_real = next_is(p, ".eE");
    qv__buffer_add(&p->words, part, (size_t)(p->at - part));
    bool has_fraction = take(p, ".");
    if (has_fraction) qv__buffer_put(&p->words, localeconv()->decimal_point);
    part = p->at;
    if (has_fraction && !take_digits(p)) return fail(p, "a digit expected");
    if (take(p, "e") || take(p, "E")) {
        p->at += next_is(p, "+-");
        if (!take_digits(p)) return fail(p, "a digit expected");
    }
    qv__buffer_add(&p->words, part, (size_t)(p->at - part));
    qv__buffer_add(&p->words, "", 1);
    if (p->words.failed) return fail_for_memory(p);

    errno = 0;
    json_int_t whole = is_real ? 0 : strtoll(p->words.bytes + start, NULL, 10);
    if (!is_real && errno != ERANGE) return made(p, json_integer(whole));

    /* JavaScript writes some doubles as integers, which may not fit Jansson's. */
    double real = strtod(p->words.bytes + start, NULL);
    return isinf(real) ? fail(p, "a number is too big") : made(p, json_real(real));
}

/* Values */

static json_t *parse_value(parser *p, unsigned depth);

static bool parse_element(parser *p, json_t *array, unsigned depth) {
    json_t *element = parse_value(p, depth);
    return element && (json_array_append_new(array, element) == 0 || fail_for_memory(p));
}

static bool take_key(parser *p) {
    if (!take_after_space(p, "\"")) return fail(p, "string or '}' expected");
    return take_string(p) && (take_after_space(p, ":") || fail(p, "':' expected"));
}

static bool parse_member(parser *p, json_t *object, unsigned depth) {
    size_t key = p->words.length;
    if (!take_key(p)) return false;
    if (json_object_get(object, p->words.bytes + key)) return fail(p, "duplicate object key");
    json_t *value = parse_value(p, depth);
    p->words.length = key;
    return value && (json_object_set_new_nocheck(object, p->words.bytes + key, value) == 0 ||
                     fail_for_memory(p));
}

static json_t *parse_container(parser *p, bool is_object, unsigned depth) {
    if (depth > DEEPEST_NESTING) return fail(p, "it is nested past the limit of 128");
    const char *closer = is_object ? "}" : "]";
    json_t *json = made(p, is_object ? json_object() : json_array());
    if (!json || take_after_space(p, closer)) return json;
    while ((is_object ? parse_member : parse_element)(p, json, depth)) {
        if (take_after_space(p, closer)) return json;
        if (!take(p, ",")) break;
    }
    json_decref(json);
    return fail(p, is_object ? "',' or '}' expected" : "',' or ']' expected");
}

static json_t *parse_value(parser *p, unsigned depth) {
    skip_space(p);
    if (p->parts_left-- == 0) return fail(p, "one value has more parts than any type could hold");
    if (next_is(p, "[{")) return parse_container(p, *p->at++ == '{', depth + 1);
    if (next_is(p, "tfn")) {
        if (take(p, "true")) return json_true();
        if (take(p, "false")) return json_false();
        if (take(p, "null")) return json_null();
    }
    size_t start = p->words.length;
    json_t *json = !take(p, "\"")   ? parse_number(p)
                   : take_string(p) ? made(p, json_string_nocheck(p->words.bytes + start))
                                    : NULL;
    p->words.length = start;
    return json;
}

static bool take_end(parser *p) {
    skip_space(p);
    return p->at == p->end || fail(p, "more text follows the value");
}

json_t *qv__parse_json(const char *text, size_t length, size_t most_parts, parse_error *error) {
    parser p = {text, text + length, most_parts, .error = error};
    *error = (parse_error){0};
    json_t *json = parse_value(&p, 0);
    qv__buffer_clear(&p.words, 0);
    if (!json || take_end(&p)) return json;
    json_decref(json);
    return NULL;
}

/* A text stays in `words` behind its key, so its offset is never 0. */
static bool parse_wanted(parser *p, wanted_member *wanted, size_t count) {
    size_t key = p->words.length;
    if (!take_key(p)) return false;
    wanted_member *m = wanted, other = {0};
    while (m < wanted + count && strcmp(m->key, p->words.bytes + key) != 0) m++;
    if (m == wanted + count) m = &other;
    if (m->offset || m->json) return fail(p, "duplicate object key");
    if (m->is_text && take_after_space(p, "\"")) {
        m->offset = p->words.length;
        return take_string(p);
    }
    p->words.length = key;
    m->json = parse_value(p, 1);
    json_decref(other.json);
    return !p->error->status;
}

bool qv__parse_members(const char *text, wanted_member *wanted, size_t count, text_buffer *words,
                       parse_error *error) {
    parser p = {text, text + strlen(text), SIZE_MAX, .error = error};
    *error = (parse_error){0};
    if (!take_after_space(&p, "{")) {
        json_decref(parse_value(&p, 0));
    } else if (!take_after_space(&p, "}")) {
        while (parse_wanted(&p, wanted, count) && take_after_space(&p, ",")) continue;
        if (!take(&p, "}")) fail(&p, "',' or '}' expected");
    }
    bool is_whole = !error->status && take_end(&p);
    for (wanted_member *m = wanted; m < wanted + count; m++) {
        if (is_whole && m->offset) m->text = p.words.bytes + m->offset;
        if (!is_whole) json_decref(m->json);
    }
    if (!is_whole) qv__buffer_clear(&p.words, 0);
    *words = p.words;
    return is_whole;
}
