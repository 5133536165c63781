#include "json/text_buffer.h"

#include <stdlib.h>

static char *block_of(const text_buffer *b) { return b->bytes ? b->bytes - BUFFER_HEADROOM : NULL; }

bool qv__buffer_grow(text_buffer *b, size_t extra) {
    size_t capacity = 2 * b->length + extra + 128;
    char *decoder_block = realloc(block_of(b), BUFFER_HEADROOM + capacity);
    if (!decoder_block) {
        b->failed = true;
        return false;
    }
    b->bytes = decoder_block + BUFFER_HEADROOM;
    b->capacity = capacity;
    return true;
}

void qv__buffer_clear(text_buffer *b, size_t keep) {
    if (b->capacity > keep) {
        free(block_of(b));
        *b = (text_buffer){0};
    }
    b->length = 0;
    b->failed = false;
}

char *qv__buffer_take(text_buffer *b) {
    qv__buffer_add(b, "", 1);
    char *text = b->failed ? NULL : memmove(block_of(b), b->bytes, b->length);
    if (text) *b = (text_buffer){0};
    qv__buffer_clear(b, 0);
    return text;
}

void qv__buffer_append(text_buffer *b, const text_buffer *more) {
    qv__buffer_add(b, more->bytes, more->length);
    b->failed |= more->failed;
}

void qv__buffer_comma(text_buffer *b) {
    if (b->length == 0) return;
    char last = b->bytes[b->length - 1];
    if (last != '[' && last != '{') qv__buffer_put(b, ",");
}

void qv__buffer_number(text_buffer *b, uint64_t number) {
    char digits[20];
    size_t count = 0;
    do digits[sizeof digits - ++count] = (char)('0' + number % 10);
    while ((number /= 10) > 0);
    qv__buffer_add(b, digits + sizeof digits - count, count);
}
