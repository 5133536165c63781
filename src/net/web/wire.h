/* Text on its way to a socket, with room in front for a frame's header. Zero is empty. */
#ifndef QV_NET_WIRE_H
#define QV_NET_WIRE_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { WIRE_HEADROOM = 32 };

typedef struct wire {
    char *bytes; /* not terminated */
    size_t length, capacity;
    bool failed; /* something is missing for want of memory */
} wire;

bool qv__wire_grow(wire *w, size_t extra);

static inline void qv__wire_add(wire *w, const void *bytes, size_t length) {
    if (length == 0 || (length > w->capacity - w->length && !qv__wire_grow(w, length))) return;
    memcpy(w->bytes + w->length, bytes, length);
    w->length += length;
}

static inline void qv__wire_put(wire *w, const char *text) { qv__wire_add(w, text, strlen(text)); }

void qv__wire_append(wire *w, const wire *more);

/* Adds a comma, unless the text is empty or has just opened an array or an object. */
void qv__wire_comma(wire *w);

void qv__wire_number(wire *w, uint64_t number);

/* `text` is UTF-8, and is quoted. */
void qv__wire_string(wire *w, const char *text);

/* NULL counts as a failure. */
void qv__wire_json(wire *w, const json_t *json);

/* Empties it, and keeps its memory only if that is no more than `keep` bytes. */
void qv__wire_clear(wire *w, size_t keep);

#endif
