/* A write is one qv_set. If anything can notice it, it is a task from the start. That holds the
 * copy of the value while the write waits, and becomes the notice once it is applied. */
#ifndef QV_WORLD_WRITE_H
#define QV_WORLD_WRITE_H

#include "executor/value_callbacks.h"
#include "observer/listeners.h"
#include "world/hooks.h"

/* A write of a type with one of these needs a task even if nobody hears it. */
enum { TRAITS_OF_NOTICED_WRITES = TRAIT_STATE | TRAIT_OWNS_MEMORY | TRAIT_HOOKED };

/* Added to a type's traits where nothing more is known about a write. */
#define ANY_WRITE (UINT32_C(1) << 31)

static ALWAYS_INLINE bool qv__is_plain(uint32_t traits) { return !(traits & ANY_WRITE); }

/* The traits that add no step to a change, and the flags of an entity that needs a closer look. */
enum {
    TRAITS_OF_PLAIN_CHANGES = TRAIT_NO_EVENT | TRAIT_TIED | TRAIT_FILTERED,
    ENTITY_UNUSUAL = ENTITY_UNWRITABLE | ENTITY_WATCHED | ENTITY_TRACKED,
};

/* Whether a change needs no step but the copying of a few bytes, and those of the `allowed` traits.
 * `is_usual` may be true if the caller knows that the entity is not unusual. */
static ALWAYS_INLINE bool qv__changes_plainly(const qv_world *w, const type_record *r,
                                              uint32_t slot, uint32_t allowed, bool is_usual) {
    return !(r->traits & ~(allowed | TRAITS_OF_PLAIN_CHANGES)) &&
           (is_usual || !qv__flagged(qv__entities(w), slot, ENTITY_TRACKED));
}

static ALWAYS_INLINE const subscription *
qv__change_listeners(const qv_world *w, const type_record *r, uint32_t slot, bool is_usual) {
    return is_usual ? qv__unwatched_listeners(r, QV_CHANGE) : qv__listeners(w, r, QV_CHANGE, slot);
}

/* Whether a notice can be made with no call. */
static ALWAYS_INLINE bool qv__has_plain_task(const type_record *r, const subscription *listeners) {
    return listeners != &qv__mixed_listeners && r->spare_tasks;
}

/* A set that is not yet applied. `value` may be NULL for zeros. */
qv_status qv__write_create(qv_world *w, type_record *r, qv_entity e, const void *value, task **out);

/* Applies the set, makes it wait, or holds it behind a removal. It is discarded on failure.
 * The caller runs the hooks that fall due. */
qv_status qv__write_submit(qv_world *w, task *t);

/* Submits a set whose turn has come, when there is no caller to tell of failure. */
void qv__write_resume(qv_world *w, task *t);

/* The parts of applying a set, for those that store several before any is heard of. */
void qv__write_store(qv_world *w, task *t);
void qv__write_announce(qv_world *w, task *t);

/* Makes the task a change, and gives the place for its value before, which it then owns. */
static ALWAYS_INLINE void *qv__write_before(task *t, uint32_t traits) {
    char *before = qv__task_values(t, traits) + t->record->pool.size;
    if (!qv__is_plain(traits)) t->notice.kind = QV_CHANGE;
    t->notice.before = before;
    if (traits & TRAIT_OWNS_MEMORY) t->flags |= TASK_OWNS_BEFORE;
    return before;
}

/* The same for a stored value that is about to be replaced or erased. If the change log is to own
 * that, it has it now, and this gives NULL. */
static ALWAYS_INLINE void *qv__write_replaces(qv_world *w, task *t, void *stored, uint32_t traits) {
    if (!(traits & TRAIT_OWNS_MEMORY) || !qv__is_logging(w)) return qv__write_before(t, traits);
    t->notice.before = qv__log_take_value(qv__store(w), stored);
    t->notice.kind = QV_CHANGE;
    return NULL;
}

/* A copy of the bytes of a value that may point into itself is no value. So the notice gets a deep
 * copy of what is stored, as its value after. */
void qv__write_copy_after(qv_world *w, task *t, const void *stored);

/* A write is traced as it is stored, so that it can be the cause of the hooks and effects that it
 * sets off. This gives the reason to go back to afterwards. */
uint64_t qv__trace_write(qv_world *w, task *t);

#endif
