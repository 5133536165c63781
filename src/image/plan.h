/* A plan is what restoring an image will do to its world. Making one changes nothing, and does all
 * that could fail: it compares the two, copies the values that differ, and sets memory aside. */
#ifndef QV_IMAGE_PLAN_H
#define QV_IMAGE_PLAN_H

#include "executor/tracer.h"
#include "image/image_private.h"
#include "world/difference.h"

/* For each row of a column. */
enum {
    ROW_HAS_OLD = 1 << 0,   /* its entity lives on, and has a value already */
    ROW_IS_SAME = 1 << 1,   /* which is as it was saved, and stays */
    ROW_HOLDS_OLD = 1 << 2, /* that value is in `old`, and no longer in the store */
    ROW_HOLDS_COPY = 1 << 3,
};

typedef struct column_plan {
    uint32_t row_count;
    uint8_t *rows;
    char *old;
    char *copies; /* of the image's values, if the type owns memory */
} column_plan;

typedef struct restore_plan {
    const qv_image *image;
    subset all; /* its `skip` has the types that stay as they are */
    saved_ids ids;
    later_ids later_ids;
    uint64_t *survivors; /* a bit for each slot whose entity is in both */
    column_plan *columns, *link_columns;
    difference difference;
    extra_list extras;
    pending_list pending;
    bool has_reserve;
} restore_plan;

/* Inside a call, for a checked image of a whole world. The plan must be freed either way, and that
 * destroys the values that it holds. */
qv_status qv__plan_restore(restore_plan *p, const qv_image *image, const qv_type *const *keep);
void qv__restore_plan_free(restore_plan *p);

static inline bool qv__lives_on(const restore_plan *p, uint32_t slot) {
    return slot < p->image->slot_count && qv__has_bit(p->survivors, slot);
}

/* Whether the entities that live on keep their values of this type. */
static inline bool qv__type_stays(const restore_plan *p, const type_record *r) {
    bool saved = qv__map_find(&p->image->column_by_record, qv__key(r, 0));
    return !saved && !(r->traits & TRAIT_BUILT_IN) &&
           (r->type->transient || r->traits & TRAIT_READ_ONLY ||
            qv__is_in_types(p->all.skip, r->type));
}

/* Gives false if there is no memory. */
static inline bool qv__plan_column(qv_world *w, column_plan *planned, const image_column *c) {
    const allocator *a = qv__allocator(w);
    const type_record *r = c->record;
    uint32_t count = 0;
    for (const value_block *b = c->first; b; b = b->next) count += b->count;
    size_t size = (size_t)count * r->pool.size;
    planned->rows = qv__alloc_zeroed(a, count);
    if (!planned->rows) return false;
    planned->row_count = count;
    planned->old = qv__alloc_aligned(a, r->pool.count ? size : 0, r->type->align);
    if (!planned->old || !(r->traits & TRAIT_OWNS_MEMORY)) return planned->old;
    return (planned->copies = qv__alloc_aligned(a, size, r->type->align));
}

/* restore_links.c. The first is part of the plan. The second comes before the entities that end are
 * destroyed, and the third once the new ones are there. */
qv_status qv__compare_links(restore_plan *p);
void qv__remove_links(const restore_plan *p);
qv_status qv__restore_links(const restore_plan *p);

/* trace_restore.c: begins the load's span, and traces each value that it is about to give or take.
 */
trace_span qv__trace_restore(const restore_plan *p);

/* memory_needed.c: the most that carrying the plan out can ask of the allocator. It gives 0 if
 * there is no memory to work that out. */
uint64_t qv__memory_to_restore(const restore_plan *p);

#endif
