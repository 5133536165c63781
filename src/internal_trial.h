/* How an optional library takes part in blocks and trials. It is not installed. */
#ifndef QV_INTERNAL_TRIAL_H
#define QV_INTERNAL_TRIAL_H

#include <quiver/undo.h>

#include "base/list.h"

/* Whether a block or a trial is open, so that a change of the library's own must be logged. */
QV_API bool qv__can_be_taken_back(const qv_world *w);

/* Each does nothing unless one is open, and gives false if the change must not be made. The first
 * will put the bytes back as they are now. With the second, `undo` may neither run users' code nor
 * need memory, and `release` follows whether or not it has run. */
QV_API bool qv__log_bytes(qv_world *w, void *bytes, size_t size);
QV_API bool qv__log_change(qv_world *w, qv_release_fn *undo, qv_release_fn *release, void *user);

/* Bytes that change with no warning, and so are logged as each block or trial begins. It stays
 * until it is taken out of the chain. */
typedef struct logged_region {
    chain link;
    void *bytes;
    size_t size;
} logged_region;

QV_API void qv__add_logged_region(qv_world *w, logged_region *r);

/* Whether the cleanup has neither run nor fallen due. */
QV_API bool qv__cleanup_is_pending(const qv_world *w, qv_cleanup cleanup);

/* If one is open, has the cleanup run when that is kept, and gives true. */
QV_API bool qv__run_cleanup_if_kept(qv_world *w, qv_cleanup cleanup);

/* Whether the entity has died in the trial that is being kept, so that mirrors can still read it.
 */
QV_API bool qv__is_readable_dead(const qv_world *w, qv_entity e);

/* Outside a call: whether a trial would run at once, and whether the caller is a trial's look. */
QV_API bool qv__can_try_at_once(qv_world *w);
QV_API bool qv__is_in_look(const qv_world *w);

/* In a look: what the outcome's `held_routines` will say. */
QV_API bool qv__has_held_routines(const qv_world *w);

/* Gives a new stack the steps of an old one, and its place in a journal's numbering. */
QV_API void qv__undo_stack_take_over(qv_world *w, qv_undo_stack stack, qv_undo_stack old);

#endif
