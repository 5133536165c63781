/* A database's state on the world's thread. It takes a *turn* whenever the loop is about to wait:
 * it sees what the writer has done, carries out requests, and perhaps gives the writer a new job.
 *
 * Any callback may destroy the world. That closes the database, which sets `world` to NULL. */
#ifndef QV_SQLITE_DATABASE_H
#define QV_SQLITE_DATABASE_H

#include <jansson.h>

#include "sqlite/writer.h"

struct qv_database {
    world_storage storage;
    qv_world *world;
    qv_load_desc load; /* for subtrees; its lists and `path` are the database's own */
    char *path;
    uint64_t slow_after;
    bool is_new;
    change_tracker *tracker;
    qv_cleanup with_world;
    int references; /* by libuv's handles, by the world and by a call that is under way */
    uv_prepare_t before_waiting;
    uv_async_t when_woken;
    bool is_in_turn, is_ending, ends_at_rest;

    writer writer;
    bool has_job;
    bool must_rest;         /* the last job was lost, so even a waiter does not hurry the next */
    uint64_t job_began;     /* by uv_hrtime */
    uint64_t begun, stored; /* the numbers of transactions */
    list waiters;           /* those that have no transaction yet come last */
    qv_fault last_problem, last_mistake; /* that were reported */

    list requests; /* that are unanswered */
    list queue;    /* those of them that have yet to be carried out */
    size_t request_count;

    /* The keys that are taken. Each has the number of the transaction that writes it, or null. */
    json_t *keys;
    uint64_t sum; /* of their subtrees' hashes. Each turn mends the world's copy, if need be. */
    list steps, reads; /* for the next job, and those that the last has read */
    size_t unwritten_bytes;
};

/* Has the loop stay alive for a turn. */
static inline void qv__wake_database(qv_database *db) {
    uv_ref((uv_handle_t *)&db->when_woken);
    uv_async_send(&db->when_woken);
}

static inline void qv__add_waiter(qv_database *db, stored_waiter *waiter) {
    waiter->transaction = 0;
    qv__list_insert_before(&db->waiters, &waiter->link);
    qv__wake_database(db);
}

/* subtrees.c. The first two may run a tree. */

void qv__put_subtree_away(qv_database *db, const char *key, qv_entity top, error_state *err);

/* Takes a step that has been read, and frees it or uses it again. Gives the top. */
qv_entity qv__spawn_subtree(qv_database *db, subtree_step *read, qv_entity parent,
                            error_state *err);

/* Gives NULL on failure, with QV_ABSENT if the key is free. */
subtree_step *qv__read_subtree_later(qv_database *db, const char *key, error_state *err);

/* Whether the key has been taken again since the step was read. */
bool qv__is_outdated(const qv_database *db, const subtree_step *read);

/* Sets the world's qv_subtrees, which may run a tree. */
qv_status qv__show_sum(qv_database *db, uint64_t sum);

void qv__free_step(qv_database *db, subtree_step *step);

/* requests.c */

qv_timer qv__add_request(world_storage *storage, request_kind kind,
                         const qv_database_request_desc *desc);

/* Answers those that have been read, and then carries out those that are queued by now. */
void qv__run_requests(qv_database *db);

/* For a database that has closed. A wait is given `stored`. */
void qv__end_requests(qv_database *db, qv_world *w, qv_status stored);

/* database.c */

void qv__take_database_turn(qv_database *db);
bool qv__database_is_awaited(const world_storage *storage);
bool qv__database_needs_turn(world_storage *storage);

/* The first is qv_database_sync. The second is for a world that is closing: it runs no request. */
void qv__store_all(qv_database *db, error_state *err);
void qv__store_last(qv_database *db, error_state *err);

#endif
