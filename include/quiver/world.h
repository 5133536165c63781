/* Worlds, their limits, batches and origin tags. A world belongs to one thread. */
#ifndef QUIVER_WORLD_H
#define QUIVER_WORLD_H

#include <quiver/base.h>

QV_BEGIN_DECLS_

/* Works as realloc does, and frees `block` when `size` is 0. It must not use the world. */
typedef void *qv_resize_fn(void *block, size_t size, void *user);

/* Hears mistakes in use and limits that trip. `message` is one line, good during the call.
 * A handler may read the world; calls that would change it fail. */
typedef void qv_error_fn(qv_world *world, qv_status status, const char *message, void *user);

typedef struct qv_world_desc {
    qv_resize_fn *resize;  /* the C library's by default */
    qv_error_fn *on_error; /* prints to stderr by default */
    void *user;            /* for both, and for qv_world_user */

    uint32_t family_limit;   /* open reactions of one observer on one entity in one loop: 100 */
    uint32_t repeat_limit;   /* repeats of one transition, effect or settled event in a tree: 100 */
    uint64_t callback_limit; /* callbacks in one tree: 10 million */
    size_t queue_limit;      /* bytes that one tree may queue: 1 GiB */
    size_t value_limit;      /* bytes in one component or event: 64 KiB */
} qv_world_desc;

/* Takes a pointer to a descriptor, or NULL. Gives NULL if there is no memory. */
QV_API qv_world *qv_world_create(const qv_world_desc *desc);

/* Runs every cleanup, remove hook, destructor and release, and no observer. From a callback or a
 * batch, the remaining observers are skipped, and the root call frees the world and returns
 * QV_CLOSED. NULL is ignored. */
QV_API void qv_world_destroy(qv_world *world);

/* Despawns every entity and then removes every resource, with observers hearing it. */
QV_API qv_status qv_world_clear(qv_world *world);

/* Replaces the error handler; NULL prints to stderr. `release` is called once, when this one is
 * replaced, the world ends or this call fails. No trial takes it back. Not from the handler. */
QV_API qv_status qv_set_error_handler(qv_world *world, qv_error_fn *run, void *user,
                                      qv_release_fn *release);

/* The descriptor's `user`. */
QV_API void *qv_world_user(const qv_world *world);

/* The status of the latest call that made a handle or an entity, that gave NULL with a fault, or
 * whose comment points here. */
QV_API qv_status qv_last_status(const qv_world *world);

/* Calls between these two make one tree, which runs when the outermost batch ends.
 * A callback is a batch already, and must end any that it begins. */
QV_API void qv_batch_begin(qv_world *world);
QV_API qv_status qv_batch_end(qv_world *world);

/* Tags the writes and events that follow, and everything they cause; returns the previous tag.
 * It holds until the callback or batch ends, or at the root until it is set again. */
QV_API uint64_t qv_set_origin(qv_world *world, uint64_t origin);

/* The world's allocator, for values that own memory. qv_alloc gives NULL when that runs out. */
QV_API void *qv_alloc(qv_world *world, size_t size);
QV_API void qv_free(qv_world *world, void *block);

/* Sends a one-line message to the error handler, with control characters escaped.
 * Returns `status`, which qv_last_status then gives too. */
QV_API qv_status qv_report(qv_world *world, qv_status status, const char *message);

QV_END_DECLS_

#endif
