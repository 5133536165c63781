/* Copying, comparing and destroying values within a world. A type's own functions are users' code,
 * so they run in a nested scope. */
#ifndef QV_EXECUTOR_VALUE_CALLBACKS_H
#define QV_EXECUTOR_VALUE_CALLBACKS_H

#include "executor/task_stack.h"

/* Copies a value, or makes a zero one if `from` is NULL. A copy that fails needs no destroying. */
qv_status qv__copy_value(qv_world *w, const type_record *r, void *to, const void *from);

/* Inside a call only, as a destructor may write. */
void qv__destroy_value(qv_world *w, const type_record *r, void *value);

bool qv__equal_values(qv_world *w, const type_record *r, const void *x, const void *y);

/* After a change in place, or a part of one. `traits` are the record's. */
void qv__run_sync(qv_world *w, const type_record *r, void *value, bool is_over);

static ALWAYS_INLINE void qv__sync_value(qv_world *w, const type_record *r, const void *value,
                                         bool is_over, uint32_t traits) {
    if (UNLIKELY(traits & TRAIT_DEEP) && r->type->sync_) qv__run_sync(w, r, (void *)value, is_over);
}

/* A zeroed value that is thrown away. `r` may be NULL. */
void *qv__scratch(qv_world *w, type_record *r);
void qv__scratch_clear(qv_world *w, type_record *r);

/* Gives the task its own copy of `value`, or zeros, as its value after. Frees it on failure.
 * `traits` are its record's. */
static ALWAYS_INLINE qv_status qv__task_keep_value(qv_world *w, task *t, const void *value,
                                                   uint32_t traits) {
    char *copy = qv__task_values(t, traits);
    uint32_t size = t->record->pool.size;
    t->notice.after = copy;
    if (LIKELY(value && !(traits & TRAIT_OWNS_MEMORY))) {
        qv__copy_sized(copy, value, size, !(traits & TRAIT_LARGE));
        return QV_OK;
    }
    qv_status status = qv__copy_value(w, t->record, copy, value);
    if (status) {
        qv__task_free(w, t);
    } else if (traits & TRAIT_OWNS_MEMORY) {
        t->flags |= TASK_OWNS_AFTER;
    }
    return status;
}

#endif
