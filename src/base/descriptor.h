/* Descriptors come with their size, so that programs built with other headers keep working. */
#ifndef QV_BASE_DESCRIPTOR_H
#define QV_BASE_DESCRIPTOR_H

#include <string.h>

#include "base/compiler.h"

/* Gives `given` in this library's layout, using `spare` if it has to. Gives NULL if there is no
 * descriptor, or if it sets options from a later version. */
static inline const void *qv__descriptor(const void *given, size_t size, void *spare, size_t ours) {
    if (LIKELY(size == ours) || !given) return given;
    for (size_t i = ours; i < size; i++) {
        if (((const char *)given)[i]) return NULL;
    }
    memset(spare, 0, ours);
    return memcpy(spare, given, size < ours ? size : ours);
}

#endif
