/* Other threads: posting events from them, and sending work to libuv's pool.
 *
 * An event that owns memory is copied on the thread that posts it, so its `copy` function and the
 * world's allocator must then be safe on any thread. The default allocator is. */
#ifndef QUIVER_THREAD_H
#define QUIVER_THREAD_H

#include <quiver/owner.h>

QV_BEGIN_DECLS_

typedef struct qv_mailbox qv_mailbox;

/* A queue into the world, opened on the world's thread. It holds `capacity` bytes, up to 1 GiB, or
 * 256 KiB for 0; a post takes 16 and its payload. While open it keeps qv_loop_run running.
 * It must be closed, and may outlive the world. On failure gives NULL; see qv_last_status. */
QV_API qv_mailbox *qv_mailbox_open(qv_world *world, size_t capacity);

/* From any thread, once no other is posting. What it accepted is still delivered, if the world
 * lives. After the world's end this frees it, with the world's allocator. NULL is ignored. */
QV_API void qv_mailbox_close(qv_mailbox *mailbox);

/* qv_post(mailbox, orc, Damage, {.amount = 40}), from any thread; QV_NONE broadcasts. Each sender's
 * posts arrive in order. It never waits for room: it gives QV_FULL, QV_CLOSED once the world is
 * destroyed, or QV_MISUSE for what is no event or could never fit.
 *
 * The world's error handler hears, on the world's thread, how many posts were refused. It hears at
 * most once a second, when the mailbox is next emptied, and once more when that closes. */
#define qv_post(mailbox, e, ...) qv_post_at_(mailbox, e, QV_TYPED_(__VA_ARGS__, ), true, QV_HERE_)
QV_API qv_status qv_post_value(qv_mailbox *mailbox, qv_entity target, const qv_type *type,
                               const void *payload);
QV_API qv_status qv_post_at_(qv_mailbox *mailbox, qv_entity target, const qv_type *type,
                             const void *payload, bool reports, const char *site);

/* The same, but a refusal is not reported: for a sender that reads the status, and retries. */
#define qv_try_post(mailbox, e, ...) qv_post_at_(mailbox, e, QV_TYPED_(__VA_ARGS__, ), false, NULL)
QV_API qv_status qv_try_post_value(qv_mailbox *mailbox, qv_entity target, const qv_type *type,
                                   const void *payload);

typedef struct qv_work {
    uint64_t id;
} qv_work;

/* Runs on a thread of the pool, and fills in `event`. It may use the world only for qv_alloc,
 * qv_free and qv_assign_string, and only if the allocator is safe on any thread. */
typedef void qv_work_fn(qv_world *world, void *event, void *user);

typedef struct qv_work_desc {
    qv_value event; /* copied; `run` is handed the copy, which is then sent */
    qv_work_fn *run;
    qv_entity target; /* QV_NONE broadcasts */
    qv_owner owner;   /* by default the target; its end cancels the work */
    bool transient;   /* a save leaves it out */
    void *user;
    qv_release_fn *release; /* called once, on the world's thread, even if starting fails */
    const char *site;       /* QV_SITE; not copied */
} qv_work_desc;

/* qv_work_start(w, qv_value_of(Path, {.from = a, .to = b}), .run = find_path, .target = orc).
 * Destroying the world cancels all work, and waits for any that is running. */
#define qv_work_start(w, ...)                                                                      \
    qv_work_start_using(w, &(qv_work_desc){.site = QV_HERE_ #__VA_ARGS__, .event = __VA_ARGS__})
QV_API qv_work qv_work_start_using(qv_world *world, const qv_work_desc *desc);

/* No event is sent. Work that has begun runs until it returns, and is released then.
 * Gives QV_STALE if it has been delivered or cancelled. */
QV_API qv_status qv_work_cancel(qv_world *world, qv_work work);

/* For work's own function, which passes the `event` that it was handed and no other: whether the
 * work has been cancelled, its owner has ended or the world is closing, so that it can stop early.
 */
QV_API bool qv_work_is_cancelled(const void *event);

QV_END_DECLS_

#endif
