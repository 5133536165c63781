/* Edits: sets done in place. An open edit is a change notice whose value after is, for now, the
 * stored value itself. */
#ifndef QV_WORLD_EDIT_H
#define QV_WORLD_EDIT_H

#include "observer/listeners.h"
#include "world/world.h"

/* Inside a call. Gives QV_GONE or QV_ABSENT where an edit is refused and that is no mistake. */
qv_status qv__edit(qv_world *w, type_record *r, qv_entity e, bool quiet, void **out);

typedef struct edited_column {
    type_record *record;
    bool quiet;
} edited_column;

/* Opens edits of stored values that have no write waiting, edit open or removal under way. It goes
 * row by row, so that notices come in one order however the runs fall. */
qv_status qv__edit_rows(qv_world *w, const edited_column *columns, uint32_t column_count,
                        const uint32_t *slots, size_t count);

/* Reports a type that cannot be edited. */
qv_status qv__check_editable(qv_world *w, const type_record *r);

/* Whether every edit of the type is more than writing through the pointer. */
static inline bool qv__edits_need_tasks(const type_record *r, bool quiet) {
    if (quiet) return r->traits & TRAIT_OWNS_MEMORY;
    return r->traits & (TRAIT_OWNS_MEMORY | TRAIT_HOOKED | TRAIT_FOLLOWED);
}

/* executor_ops.end_edits */
void qv__end_open_edits(qv_world *w, task **from);

/* Only the adds that observers catch up on can be behind one. */
static inline task *qv__open_edit(const qv_world *w, const type_record *r, uint32_t slot) {
    if (!qv__has_open_edits(w)) return NULL;
    uint64_t queue = qv__component_queue(r, slot);
    task *newest = qv__newest_in(w, queue);
    while (newest && UNLIKELY(newest->notice.kind == QV_ADD) && newest != qv__oldest_in(w, queue))
        newest = CONTAINER_OF(newest->in_queue.prev, task, in_queue);
    return newest && newest->flags & TASK_OPEN_EDIT ? newest : NULL;
}

void qv__end_edit_of(qv_world *w, const type_record *r, uint32_t slot);

/* Puts a whole value where the caller's edit points, and perhaps ends that edit. */
qv_status qv__write_to_edit(qv_world *w, qv_entity e, qv_value value, bool ends);

#endif
