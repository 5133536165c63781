/* Copying small values, for which a call to memmove costs more than the rest of a write. */
#ifndef QV_BASE_BYTES_H
#define QV_BASE_BYTES_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/compiler.h"

/* The caller has often just stored two fields, and one load across both would wait for them to
 * reach the cache. The empty asm keeps the compiler from joining the halves again. */
static ALWAYS_INLINE uint64_t qv__load_in_halves(const void *from) {
    uint32_t first, second;
    memcpy(&first, from, 4);
    memcpy(&second, (const char *)from + 4, 4);
    __asm__("" : "+r"(second));
    bool little_endian = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
    return little_endian ? (uint64_t)second << 32 | first : (uint64_t)first << 32 | second;
}

/* Whether the functions below need no call for a value of this size. */
static ALWAYS_INLINE bool qv__is_word(size_t size) { return LIKELY(size == 8 || size == 4); }

static ALWAYS_INLINE void qv__copy_bytes(void *to, const void *from, size_t size) {
    if (LIKELY(size == 4)) {
        memmove(to, from, 4);
    } else if (LIKELY(size == 8)) {
        uint64_t value = qv__load_in_halves(from);
        memcpy(to, &value, 8);
    } else if (size - 8 <= 8) {
        uint64_t start = qv__load_in_halves(from);
        uint64_t end = qv__load_in_halves((const char *)from + size - 8);
        memcpy(to, &start, 8);
        memcpy((char *)to + size - 8, &end, 8);
    } else if (size > 0) {
        memmove(to, from, size);
    }
}

static ALWAYS_INLINE void qv__exchange_sized(void *place, const void *value, void *before,
                                             void *after, size_t size) {
    memcpy(before, place, size);
    qv__copy_bytes(after, value, size);
    memcpy(place, after, size);
}

/* Stores `value` at `place`, which it may overlap, and keeps a copy of each. */
static ALWAYS_INLINE void qv__exchange_bytes(void *place, const void *value, void *before,
                                             void *after, size_t size) {
    if (size == 8) {
        qv__exchange_sized(place, value, before, after, 8);
    } else if (size == 4) {
        qv__exchange_sized(place, value, before, after, 4);
    } else {
        qv__exchange_sized(place, value, before, after, size);
    }
}

#endif
