/* A delta, which internal_storage.h describes, as it is filled in. It keeps the first failure, so a
 * caller adds everything and then checks once. */
#ifndef QV_IMAGE_DELTA_DELTA_H
#define QV_IMAGE_DELTA_DELTA_H

#include "image/image_private.h"

struct world_delta {
    qv_world *world;
    qv_status status;
    bool is_whole;

    delta_row *rows; /* each has the next `fact_count` of the facts, and owns its name */
    uint32_t row_count, row_capacity;
    qv_fact *facts;
    uint32_t fact_count, fact_capacity;

    /* The values of components, which need no rows here, and those that links' rows point at. */
    image_column *columns;
    uint32_t column_count, column_capacity;
};

/* Copies the row and its name, and gives the copy, which is good until the next; or NULL. */
delta_row *qv__add_row(world_delta *d, delta_row row);

/* Copies the fact, for the latest row. */
qv_status qv__add_fact_to_row(world_delta *d, const qv_fact *f);

/* Begins a column, which is good until the next; or gives NULL. */
image_column *qv__add_column(world_delta *d, type_record *r);

static inline bool qv__check_memory(world_delta *d, bool has_memory) {
    if (!has_memory) d->status = QV_NO_MEMORY;
    return has_memory;
}

static inline void qv__keep_status(world_delta *d, qv_status status) {
    if (!d->status) d->status = status;
}

#endif
