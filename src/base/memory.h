/* The world's allocator, and growing arrays with it. */
#ifndef QV_BASE_MEMORY_H
#define QV_BASE_MEMORY_H

#include <quiver/world.h>
#include <string.h>

#include "base/compiler.h"

typedef struct allocator {
    qv_resize_fn *resize;
    void *user;
} allocator;

void *qv__resize_with_libc(void *block, size_t size, void *user);

void *qv__alloc(const allocator *a, size_t size);
void *qv__alloc_zeroed(const allocator *a, size_t size);
void qv__free(const allocator *a, const void *block);
char *qv__copy_string(const allocator *a, const char *text);

/* For blocks that hold users' values. These go back through qv__free_aligned. */
void *qv__alloc_aligned(const allocator *a, size_t size, size_t align);
void qv__free_aligned(const allocator *a, void *block);

/* `items` is the address of the array's pointer. On failure nothing changes. */
bool qv__grow(const allocator *a, void *items, uint32_t *capacity, size_t needed, size_t item_size);

#define RESERVE(a, items, capacity, needed)                                                        \
    (LIKELY((needed) <= (capacity)) || qv__grow(a, &(items), &(capacity), needed, sizeof(items)[0]))

static inline size_t qv__round_up(size_t size, size_t align) {
    return (size + align - 1) & ~(align - 1);
}

static inline void *qv__align_up(void *pointer, size_t align) {
    return (char *)pointer + (-(uintptr_t)pointer & (align - 1));
}

/* Most values are a few words, and a call to memmove costs more than the rest of a write. */
static ALWAYS_INLINE void qv__copy_bytes(void *to, const void *from, size_t size) {
    if (LIKELY(size == 4)) {
        memmove(to, from, 4);
    } else if (LIKELY(size == 8)) {
        memmove(to, from, 8);
    } else if (size - 8 <= 8) {
        uint64_t ends[2];
        memcpy(&ends[0], from, 8);
        memcpy(&ends[1], (const char *)from + size - 8, 8);
        memcpy(to, &ends[0], 8);
        memcpy((char *)to + size - 8, &ends[1], 8);
    } else if (size > 0) {
        memmove(to, from, size);
    }
}

static ALWAYS_INLINE void qv__exchange_sized(void *place, const void *value, void *before,
                                             void *after, size_t size) {
    memcpy(before, place, size);
    memcpy(after, value, size);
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
