#include "base/text.h"

#include <stdio.h>
#include <string.h>

uint64_t qv__hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001B3);
    return hash;
}

uint64_t qv__hash_text(const char *text) { return qv__hash_bytes(HASH_START, text, strlen(text)); }

/* The length of the printable character that the text starts with, or 0. */
static size_t printable_length(const unsigned char *c) {
    if (*c < 0x80) return *c >= ' ' && *c != 0x7F;
    if (*c < 0xC2 || *c > 0xF4) return 0;
    size_t length = *c < 0xE0 ? 2 : *c < 0xF0 ? 3 : 4;
    uint32_t point = *c & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((c[i] & 0xC0) != 0x80) return 0;
        point = point << 6 | (c[i] & 0x3FU);
    }
    uint32_t least = length == 2 ? 0xA0 : length == 3 ? 0x800 : 0x10000;
    return point >= least && point <= 0x10FFFF && (point < 0xD800 || point > 0xDFFF) ? length : 0;
}

size_t qv__copy_as_line(char *to, size_t size, const char *text) {
    size_t used = 0;
    while (*text && used + sizeof "\\x00" <= size) {
        size_t length = printable_length((const unsigned char *)text);
        if (length) {
            memcpy(to + used, text, length);
            used += length;
            text += length;
        } else {
            used += (size_t)snprintf(to + used, size - used, "\\x%02X", (unsigned char)*text++);
        }
    }
    to[used] = '\0';
    return used;
}
