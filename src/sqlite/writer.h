/* The writer is a thread that carries out one *job* at a time: a transaction, and then some reads.
 * It tries a transaction again until it works, and the world's changes are only marked meanwhile.
 * So a disk that is full or slow costs the memory of one job.
 *
 * After each job it *rests* for the database's interval. That is only advice to the world's thread,
 * which has no timer for it, as a manual clock would be moved on to any. */
#ifndef QV_SQLITE_WRITER_H
#define QV_SQLITE_WRITER_H

#include <uv.h>

#include "sqlite/statements.h"

typedef enum subtree_verb { SUBTREE_PUT, SUBTREE_DROP, SUBTREE_READ } subtree_verb;

typedef struct subtree_step {
    list link;
    subtree_verb verb;
    char *text;              /* for free(): to put, or as it was read; NULL if there was none */
    error_state *failure;    /* of a read; for free() */
    struct request *request; /* that waits for a read; the writer does not touch it */
    char key[];
} subtree_step;

/* The world's thread may touch it only while the writer has none. */
typedef struct writer_job {
    world_delta *delta; /* may be NULL */
    list steps;
    error_state mistake; /* why a row was left out */
    error_state loss;    /* why nothing was written, or will be */
} writer_job;

typedef struct writer_state {
    bool is_busy, is_resting;
    error_state failure; /* of the job's latest attempt */
} writer_state;

typedef struct writer {
    connection connection;
    prepared_statements prepared;
    const char *path;
    uint32_t revision;
    uint64_t interval;
    int64_t data_version;
    uv_async_t *wakes; /* when its state changes */
    writer_job job;

    uv_thread_t thread;
    bool is_started;
    uv_mutex_t lock; /* for the rest */
    uv_cond_t changed;
    writer_state state;
    bool reads_delta, must_retry, must_stop;
    uint64_t attempts, failed_attempt;
} writer;

/* Once the members down to `wakes` are filled in. */
bool qv__writer_start(writer *w, error_state *err);

/* Ends the thread, after any attempt that is under way, and closes the connection. */
void qv__writer_stop(writer *w);

void qv__writer_submit(writer *w);
writer_state qv__writer_state(writer *w);

/* The first returns once the writer has done with the job's delta. The second returns once it has
 * done with the job, or a fresh attempt has failed. */
void qv__writer_await_delta(writer *w);
writer_state qv__writer_await_job(writer *w);

#endif
