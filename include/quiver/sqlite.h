/* A database keeps a world in an SQLite file while it runs. This is libquiver-sqlite.
 *
 *     set_up_game(w);
 *     qv_database *db = qv_database_open(w, "world.db");
 *     qv_loop_run(w);
 *
 * It holds what a snapshot would, but for the order in which queries visit and ids are given out.
 * Between turns of the loop it copies what has changed, and a thread of its own writes that as one
 * transaction. So the file always shows the world as it once was at rest. */
#ifndef QUIVER_SQLITE_H
#define QUIVER_SQLITE_H

#include <quiver/snapshot.h>

QV_BEGIN_DECLS_

/* The schema's version, which is the file's `user_version`. */
#define QV_DATABASE_VERSION 1

/* The most bytes in the key of a subtree. */
#define QV_MAX_DATABASE_KEY 1024

typedef struct qv_database qv_database;

typedef struct qv_database_desc {
    const char *path;

    /* As in qv_load_desc, for the world and for each subtree that is fetched. A type that the
     * program lacks needs no `drop`: it is reported as QV_INVALID, and its data is kept. */
    const qv_type *const *skip;
    uint32_t revision;
    qv_migrate_fn *migrate;
    const char *const *drop;
    void *user; /* for `migrate` */

    qv_time interval;   /* between transactions, in real time, while nothing waits for one: 0.25 */
    qv_time slow_after; /* a transaction that takes longer is reported: 5 */

    qv_fault *fault;  /* for this call only */
    const char *site; /* QV_SITE; not copied */
} qv_database_desc;

/* Call it once the world is set up. It loads the file as qv_load would, or else makes it, and keeps
 * it up to date from then on. A world has one database at a time, which closes with it at the
 * latest. Not from a callback or a batch.
 *
 * On failure it gives NULL, and the file is unchanged: QV_FULL if another world has it open,
 * QV_INVALID if it is damaged, newer or of another kind, and QV_SYSTEM if it cannot be opened. */
#define qv_database_open(w, ...)                                                                   \
    qv_database_open_using(w, &(qv_database_desc){.site = QV_SITE(), .path = __VA_ARGS__})
QV_API qv_database *qv_database_open_using(qv_world *world, const qv_database_desc *desc);

/* Whether the file held no world when it was opened. */
QV_API bool qv_database_is_new(const qv_database *database);

/* Gives QV_SYSTEM and the reason while a transaction is failing or is slow. That is also told to
 * the error handler, once, and the transaction is tried again until it works. */
QV_API qv_status qv_database_status(qv_database *database, qv_fault *fault);

/* Blocks until all that has been done is on the disk, and every request is answered; or gives
 * QV_SYSTEM once a write has failed. Not from a callback, a batch or a request's `done`. */
QV_API qv_status qv_database_sync(qv_database *database, qv_fault *fault);

/* Writes the rest, as qv_database_sync does, and frees it even if that fails. NULL is ignored. Not
 * from a callback, a batch or a request's `done`. */
QV_API qv_status qv_database_close(qv_database *database, qv_fault *fault);

/* Requests */

typedef struct qv_database_request {
    uint64_t id;
} qv_database_request;

typedef struct qv_database_answer {
    qv_status status;
    const char *fault; /* empty on success */
    const char *key;   /* NULL for a wait */
    qv_entity entity;  /* the top of a subtree that has been fetched */
} qv_database_answer;

/* It is called from the loop, as outside code. The answer is good until it returns. */
typedef void qv_database_fn(qv_world *world, const qv_database_answer *answer, void *user);

typedef struct qv_database_request_desc {
    qv_database *database;
    const char *key;  /* UTF-8, and not empty */
    qv_entity entity; /* to put away */
    qv_entity parent; /* for a subtree that is fetched */

    qv_database_fn *done; /* without it, a failure goes to the error handler */
    qv_owner owner;       /* its end cancels the request */
    void *user;
    qv_release_fn *release; /* called once, even if the request fails or is cancelled */
    const char *site;       /* QV_SITE; not copied */
} qv_database_request_desc;

/* Each of the next three can be called anywhere. Requests are carried out in order, between turns
 * of the loop, so one that was made in a dropped trial never is. Each gives a zero handle on
 * failure, with QV_FULL if 65,536 are unanswered. */

/* qv_database_wait(db, .done = reply) is answered once all that has been done is on the disk, with
 * the rest of the running tree. It fails only if the database closes first. */
#define qv_database_wait(...)                                                                      \
    qv_database_wait_using(&(qv_database_request_desc){.site = QV_SITE(), .database = __VA_ARGS__})
QV_API qv_database_request qv_database_wait_using(const qv_database_request_desc *desc);

/* qv_database_put_away(db, "ann", ann) saves an entity and its descendants under a key, as a
 * prefab, and despawns them in the same transaction. It is answered once that is on the disk.
 * If it fails they stay in the world: QV_FULL if the key is taken or 256 MiB of subtrees wait for
 * the disk, and QV_PENDING as qv_can_save does. */
#define qv_database_put_away(db, ...)                                                              \
    qv_database_put_away_using(                                                                    \
        &(qv_database_request_desc){.site = QV_SITE(), .database = db, .key = __VA_ARGS__})
QV_API qv_database_request qv_database_put_away_using(const qv_database_request_desc *desc);

/* Each entity that is being put away gets this just before its despawn, so that the rules for a
 * death can leave it out. */
QV_API QV_EXTERN_TAG(qv_put_away);

/* The database keeps this on QV_WORLD: a checksum of all that is put away. No save holds those
 * subtrees, so a load that would change it is refused with QV_INVALID. */
typedef struct qv_subtrees {
    uint64_t sum;
} qv_subtrees;
QV_API QV_EXTERN(qv_subtrees);

/* qv_database_fetch(db, "ann", .parent = town, .done = welcome) spawns that subtree and frees the
 * key, in the same transaction. It has new ids, its timers have the time that they had left, and
 * its references and links to other entities are gone. The answer is QV_ABSENT if the key is free.
 * After any other failure, or a cancel, the subtree stays in the file. */
#define qv_database_fetch(db, ...)                                                                 \
    qv_database_fetch_using(                                                                       \
        &(qv_database_request_desc){.site = QV_SITE(), .database = db, .key = __VA_ARGS__})
QV_API qv_database_request qv_database_fetch_using(const qv_database_request_desc *desc);

/* It is never answered, and is not carried out unless it has been. Gives QV_STALE if it has ended.
 */
QV_API qv_status qv_database_cancel(qv_database *database, qv_database_request request);

/* Whether a subtree is put away under the key. Requests that wait their turn do not count. */
QV_API bool qv_database_has(const qv_database *database, const char *key);

QV_END_DECLS_

#endif
