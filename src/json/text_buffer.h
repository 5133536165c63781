/* A growing buffer for JSON text on its way to a file, a socket or a broker. A zeroed one is empty.
 * Running out of memory sets `failed`, so a caller adds everything and then checks once. */
#ifndef QV_JSON_TEXT_BUFFER_H
#define QV_JSON_TEXT_BUFFER_H

#include <quiver/base.h>
#include <string.h>

/* Spare bytes before the text, where libwebsockets writes a frame's header. */
enum { BUFFER_HEADROOM = 32 };

typedef struct text_buffer {
    char *bytes; /* not terminated */
    size_t length, capacity;
    bool failed;
} text_buffer;

QV_API bool qv__buffer_grow(text_buffer *b, size_t extra);

static inline void qv__buffer_add(text_buffer *b, const void *bytes, size_t length) {
    if (length == 0 || (length > b->capacity - b->length && !qv__buffer_grow(b, length))) return;
    memcpy(b->bytes + b->length, bytes, length);
    b->length += length;
}

static inline void qv__buffer_put(text_buffer *b, const char *text) {
    qv__buffer_add(b, text, strlen(text));
}

/* A failed buffer counts, so that the failure is passed on. */
static inline bool qv__buffer_has_text(const text_buffer *b) { return b->length > 0 || b->failed; }

QV_API void qv__buffer_append(text_buffer *b, const text_buffer *more);

/* Adds a comma, unless the text is empty or has just opened an array or an object. */
QV_API void qv__buffer_comma(text_buffer *b);

QV_API void qv__buffer_number(text_buffer *b, uint64_t number);

/* Gives the text, terminated, for free(); or NULL if the buffer has failed. It is left empty. */
char *qv__buffer_take(text_buffer *b);

/* Empties it, and keeps its memory only if that is no more than `keep` bytes. */
QV_API void qv__buffer_clear(text_buffer *b, size_t keep);

#endif
