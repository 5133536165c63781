#include "json/stream_reader.h"

#include <string.h>

#include "base/compiler.h"
#include "base/file.h"
#include "base/text.h"
#include "json/parse.h"

static NOINLINE int read_block(stream_reader *r) {
    if (!r->is_file) return EOF;
    ptrdiff_t count = qv__read_file_at(r->fd, r->block, sizeof r->block, r->at.offset);
    r->has_failed |= count < 0;
    if (count <= 0) return EOF;
    r->window = r->block;
    r->window_start = r->at.offset;
    r->window_end = r->at.offset + count;
    return (unsigned char)*r->block;
}

static inline void read_next(stream_reader *r) {
    bool is_at_hand = r->at.offset >= r->window_start && r->at.offset < r->window_end;
    r->next = is_at_hand ? (unsigned char)r->window[r->at.offset - r->window_start] : read_block(r);
}

static inline void advance(stream_reader *r) {
    r->at.line += r->next == '\n';
    r->at.offset++;
    read_next(r);
}

static bool begin(stream_reader *r) {
    read_next(r);
    if (r->next == 0xFF || r->next == 0xFE)
        return INVALID(r->error, NULL, "it seems to be UTF-16; save it as UTF-8");
    int64_t start = r->next == EOF ? 0 : qv__skip_bom(r->window, (size_t)r->window_end) - r->window;
    if (!qv__reader_seek(r, (file_position){start, 1})) return false;
    return qv__peek(r) != EOF || INVALID(r->error, NULL, "it is empty");
}

bool qv__reader_open(stream_reader *r, error_state *err, const char *file) {
    *r = (stream_reader){.error = err, .fd = qv__open_file(file, OPEN_TO_READ)};
    r->is_file = r->fd >= 0;
    err->file = file;
    file_facts facts;
    if (!r->is_file || !qv__describe_file(r->fd, &facts)) return qv__fail_for_errno(err, "open it");
    if (!facts.is_regular) return qv__fail(err, QV_SYSTEM, NULL, "it is not a regular file");
    if (facts.size > LARGEST_FILE) return INVALID(err, NULL, "it is past the limit of 16 GiB");
    return begin(r);
}

bool qv__reader_open_text(stream_reader *r, error_state *err, const char *text, size_t length) {
    *r = (stream_reader){.error = err, .window = text, .window_end = (int64_t)length};
    return begin(r);
}

void qv__reader_close(stream_reader *r) {
    if (r->is_file) qv__close_file(r->fd);
    r->is_file = false;
    qv__buffer_clear(&r->text, 0);
    r->error->line = 0;
}

bool qv__reader_seek(stream_reader *r, file_position to) {
    if (r->error->status) return false;
    r->at = to;
    read_next(r);
    return true;
}

static bool is_space(int c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

int qv__peek(stream_reader *r) {
    while (is_space(r->next)) advance(r);
    r->error->line = r->at.line;
    if (r->next == EOF && r->has_failed) qv__fail_for_errno(r->error, "read it");
    return r->next;
}

bool qv__has_line_end(stream_reader *r, file_position after) {
    if (!qv__reader_seek(r, after)) return true;
    while (r->next != EOF && r->next != '\n') advance(r);
    return r->next != EOF || r->has_failed;
}

static bool unexpected(stream_reader *r, const char *wanted, const value_path *at) {
    error_state *err = r->error;
    err->line = r->at.line;
    if (r->has_failed) return qv__fail_for_errno(err, "read it");
    if (r->next == EOF) return INVALID(err, at, "it is cut short, before %s", wanted);
    if (r->next < ' ' || r->next > '~')
        return INVALID(err, at, "expected %s, found byte 0x%02x", wanted, (unsigned)r->next);
    return INVALID(err, at, "expected %s, found '%c'", wanted, r->next);
}

static bool expect(stream_reader *r, int c, const char *wanted, const value_path *at) {
    if (qv__peek(r) != c) return unexpected(r, wanted, at);
    advance(r);
    return true;
}

static inline bool consume(stream_reader *r, bool keep) {
    if (keep) {
        if (r->text.length == LARGEST_VALUE)
            return INVALID(r->error, NULL, "one value is past the limit of 64 MiB");
        qv__buffer_add(&r->text, &(char){(char)r->next}, 1);
        if (r->text.failed) return qv__fail_for_memory(r->error);
    }
    advance(r);
    return true;
}

static bool consume_string(stream_reader *r, bool keep) {
    do {
        if (r->next == '\\' && !consume(r, keep)) return false;
        if (r->next < ' ') return unexpected(r, "the end of a string", NULL);
        if (!consume(r, keep)) return false;
    } while (r->next != '"');
    return consume(r, keep);
}

static bool consume_container(stream_reader *r, bool keep) {
    char closers[DEEPEST_NESTING];
    size_t depth = 0;
    do {
        int c = r->next;
        if (c == '[' || c == '{') {
            if (depth == DEEPEST_NESTING) {
                r->error->line = r->at.line;
                return INVALID(r->error, NULL, "it is nested past the limit of 128");
            }
            closers[depth++] = c == '[' ? ']' : '}';
        } else if (depth > 0 && (c == ']' || c == '}' || c <= 0) && c != closers[--depth]) {
            return unexpected(r, closers[depth] == ']' ? "']'" : "'}'", NULL);
        }
        if (!(c == '"' ? consume_string(r, keep) : consume(r, keep))) return false;
    } while (depth > 0);
    return true;
}

static bool ends_word(int c) { return c <= ' ' || c == ',' || c == ']' || c == '}'; }

static bool consume_value(stream_reader *r, bool keep) {
    int c = qv__peek(r);
    r->text.length = 0;
    if (c == '"') return consume_string(r, keep);
    if (c == '[' || c == '{') return consume_container(r, keep);
    if (ends_word(c)) return unexpected(r, "a value", NULL);
    while (!ends_word(r->next)) {
        if (!consume(r, keep)) return false;
    }
    return true;
}

json_t *qv__read_value(stream_reader *r) {
    if (r->error->status || !consume_value(r, true)) return NULL;
    parse_error error;
    json_t *json = qv__parse_json(r->text.bytes, r->text.length,
                                  r->most_parts ? r->most_parts : SIZE_MAX, &error);
    if (json) return json;
    if (error.status == QV_NO_MEMORY) qv__fail_for_memory(r->error);
    r->error->line += error.line;
    INVALID(r->error, NULL, "%s", error.text);
    return NULL;
}

bool qv__skip_value(stream_reader *r) { return !r->error->status && consume_value(r, false); }

json_t *qv__read_at(stream_reader *r, file_position at) {
    return at.line && qv__reader_seek(r, at) ? qv__read_value(r) : NULL;
}

bool qv__next_element(stream_reader *r, array_cursor *e) {
    if (!e->keeps_entity) r->error->entity = QV_NONE;
    if (r->error->status || (e->count == 0 && !expect(r, '[', "an array", e->at))) return false;
    if (qv__peek(r) == ']') {
        advance(r);
        return false;
    }
    return e->count++ == 0 || expect(r, ',', "',' or ']'", e->at);
}

json_t *qv__next_key(stream_reader *r, array_cursor *e) {
    if (r->error->status || (e->count == 0 && !expect(r, '{', "an object", e->at))) return NULL;
    if (qv__peek(r) == '}') {
        advance(r);
        return NULL;
    }
    if (e->count++ > 0 && !expect(r, ',', "',' or '}'", e->at)) return NULL;
    json_t *key = qv__peek(r) == '"' ? qv__read_value(r) : NULL;
    if (key ? expect(r, ':', "':'", e->at) : unexpected(r, "a key", e->at)) return key;
    json_decref(key);
    return NULL;
}

bool qv__index_object(stream_reader *r, const char *const *names, file_position *positions,
                      unknown_key_fn *on_unknown, void *user) {
    json_t *key;
    for (array_cursor members = {0}; (key = qv__next_key(r, &members));) {
        const char *name = json_string_value(key);
        size_t i = 0;
        while (names[i] && strcmp(names[i], name) != 0) i++;
        bool fine = names[i] || !on_unknown || on_unknown(name, user);
        if (names[i] && positions[i].line)
            fine = INVALID(r->error, NULL, "\"%s\" comes twice", name);
        if (fine && names[i]) positions[i] = r->at;
        json_decref(key);
        if (!fine || !qv__skip_value(r)) return false;
    }
    return !r->error->status;
}
