/* Copying small values, for which a call to memmove costs more than the rest of a write. */
#ifndef QV_BASE_SMALL_COPY_H
#define QV_BASE_SMALL_COPY_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/compiler.h"

enum { SMALL_VALUE = 32 };

/* The caller has often just stored two fields, and one load across both would wait for them to
 * reach the cache. Hiding one keeps the compiler from joining the halves again. */
static ALWAYS_INLINE uint64_t qv__load_in_halves(const void *from) {
    uint32_t first, second;
    memcpy(&first, from, 4);
    memcpy(&second, (const char *)from + 4, 4);
    HIDE_VALUE(second);
    return IS_LITTLE_ENDIAN ? (uint64_t)second << 32 | first : (uint64_t)first << 32 | second;
}

/* Copies the first and the last `part` bytes, which between them are all. */
static ALWAYS_INLINE void qv__copy_ends(char *to, const char *from, size_t size, size_t part) {
    char start[SMALL_VALUE / 2], end[SMALL_VALUE / 2];
    memcpy(start, from, part);
    memcpy(end, from + size - part, part);
    memcpy(to, start, part);
    memcpy(to + size - part, end, part);
}

/* For up to SMALL_VALUE bytes. It makes no call, so its caller need not save registers. */
static ALWAYS_INLINE void qv__copy_small(void *to, const void *from, size_t size) {
    if (size == 8) {
        uint64_t value = qv__load_in_halves(from);
        memcpy(to, &value, 8);
    } else if (size - 4 <= 4) {
        qv__copy_ends(to, from, size, 4);
    } else if (size - 8 <= 8) {
        uint64_t start = qv__load_in_halves(from);
        uint64_t end = qv__load_in_halves((const char *)from + size - 8);
        memcpy(to, &start, 8);
        memcpy((char *)to + size - 8, &end, 8);
    } else if (size > 16) {
        qv__copy_ends(to, from, size, 16);
    } else if (size > 1) {
        qv__copy_ends(to, from, size, 2);
    } else if (size > 0) {
        qv__copy_ends(to, from, size, 1);
    }
}

/* `is_small` may be true if the caller knows that the size is no more than SMALL_VALUE. */
static ALWAYS_INLINE void qv__copy_sized(void *to, const void *from, size_t size, bool is_small) {
    if (is_small || LIKELY(size <= SMALL_VALUE)) {
        qv__copy_small(to, from, size);
    } else {
        memmove(to, from, size);
    }
}

static ALWAYS_INLINE void qv__copy_bytes(void *to, const void *from, size_t size) {
    qv__copy_sized(to, from, size, false);
}

/* Keeps what is at `place` in `before`, and stores `value` there. */
static ALWAYS_INLINE void qv__swap_in_bytes(void *place, const void *value, void *before,
                                            size_t size, bool is_small) {
    if (size == 8) {
        memcpy(before, place, 8);
        memcpy(place, value, 8);
    } else {
        qv__copy_sized(before, place, size, is_small);
        qv__copy_sized(place, value, size, is_small);
    }
}

#endif
