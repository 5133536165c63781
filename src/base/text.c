#include "base/text.h"

#include <stdio.h>
#include <string.h>

uint64_t qv__hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001B3);
    return hash;
}

uint64_t qv__hash_text(const char *text) { return qv__hash_bytes(HASH_START, text, strlen(text)); }

const char *qv__skip_bom(const char *text, size_t size) {
    return size >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? text + 3 : text;
}

/* The length of the character that the text starts with, or 0 if it is malformed or does not end
 * within `size` bytes. Nothing is read beyond a byte that is out of place, such as a terminator. */
static size_t character_length(const char *text, size_t size) {
    const unsigned char *c = (const unsigned char *)text;
    if (*c < 0x80) return 1;
    size_t length = *c < 0xE0 ? 2 : *c < 0xF0 ? 3 : 4;
    if (*c < 0xC2 || *c > 0xF4 || length > size) return 0;
    uint32_t point = *c & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((c[i] & 0xC0) != 0x80) return 0;
        point = point << 6 | (c[i] & 0x3FU);
    }
    uint32_t least = length == 2 ? 0x80 : length == 3 ? 0x800 : 0x10000;
    return point >= least && point <= 0x10FFFF && (point < 0xD800 || point > 0xDFFF) ? length : 0;
}

bool qv__is_utf8(const char *text, size_t size) {
    for (size_t length; size > 0; text += length, size -= length) {
        if (!*text || !(length = character_length(text, size))) return false;
    }
    return true;
}

static int to_lower(char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; }

bool qv__same_but_for_case(const char *a, const char *b, size_t most) {
    for (size_t i = 0; i < most && (a[i] || b[i]); i++) {
        if (to_lower(a[i]) != to_lower(b[i])) return false;
    }
    return true;
}

/* The length of the printable character that the text starts with, or 0. */
static size_t printable_length(const char *text) {
    const unsigned char *c = (const unsigned char *)text;
    bool is_control = *c < ' ' || *c == 0x7F || (*c == 0xC2 && c[1] < 0xA0);
    return is_control ? 0 : character_length(text, SIZE_MAX);
}

size_t qv__copy_as_line(char *to, size_t size, const char *text) {
    size_t used = 0;
    while (*text && used + sizeof "\\x00" <= size) {
        size_t length = printable_length(text);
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
