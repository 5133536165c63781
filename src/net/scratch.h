/* Room for one value, between its decoding and its use. */
#ifndef QV_NET_SCRATCH_H
#define QV_NET_SCRATCH_H

#include <quiver/type.h>
#include <stdlib.h>

/* For free(). Some C libraries refuse an alignment below a pointer's, or a size that it does not
 * divide. */
static inline void *scratch_for(const qv_type *type) {
    size_t align = type->align < sizeof(void *) ? sizeof(void *) : type->align;
    return aligned_alloc(align, (type->size / align + 1) * align);
}

#endif
