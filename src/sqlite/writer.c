#include "sqlite/writer.h"

#include <stdlib.h>

enum { RETRY_NANOS = 500000000 };

/* SQLite would go on writing to a file that has been deleted or replaced. */
static bool is_in_place(writer *w, error_state *err) {
    int has_moved = 0;
    sqlite3_file_control(w->connection.sql, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
    return !has_moved || qv__fail(err, QV_SYSTEM, NULL, "it has been deleted, moved or replaced");
}

/* The rows that another program has changed are not those that a delta follows on from. */
static bool is_as_it_was_left(writer *w, bool is_whole, error_state *err) {
    int64_t version = 0;
    if (!qv__query_number(&w->connection, "PRAGMA data_version", &version, err)) return false;
    if (!is_whole && version != w->data_version) {
        return qv__fail(&w->job.loss, QV_SYSTEM, NULL,
                        "another program has changed it, so the whole world is written over that");
    }
    w->data_version = version;
    return true;
}

/* After some failures SQLite has rolled back already. */
static void try_transaction(writer *w, const text_buffer *all, bool is_whole, error_state *err) {
    connection *c = &w->connection;
    if (is_in_place(w, err) && qv__run_sql(c, "BEGIN IMMEDIATE", err) &&
        is_as_it_was_left(w, is_whole, err) && qv__run_statements(c, &w->prepared, all, err))
        qv__run_sql(c, "COMMIT", err);
    if (!sqlite3_get_autocommit(c->sql)) sqlite3_exec(c->sql, "ROLLBACK", NULL, NULL, NULL);
}

static void read_subtree(writer *w, subtree_step *step) {
    error_state err = {.file = w->path};
    sqlite3_stmt *query = NULL;
    const char *sql = "SELECT snapshot FROM subtrees WHERE key = ?";
    int result = sqlite3_prepare_v2(w->connection.sql, sql, -1, &query, NULL);
    if (result == SQLITE_OK) result = sqlite3_bind_text(query, 1, step->key, -1, SQLITE_STATIC);
    if (result == SQLITE_OK) result = sqlite3_step(query);
    if (result == SQLITE_ROW) {
        const char *text = (const char *)sqlite3_column_text(query, 0);
        step->text = text ? strdup(text) : NULL;
        if (!step->text) qv__fail_for_memory(&err);
    }
    qv__check_sql(&w->connection, result, "read", &err);
    sqlite3_finalize(query);
    if (err.status) *step->failure = err;
}

static void list_job(writer *w, text_buffer *to) {
    writer_job *job = &w->job;
    if (job->delta) qv__list_delta(to, job->delta, w->revision, &job->mistake);
    EACH_IN_LIST(link, &job->steps) {
        const subtree_step *step = CONTAINER_OF(link, subtree_step, link);
        if (step->verb != SUBTREE_READ) qv__list_subtree_change(to, step->key, step->text);
    }
    if (to->failed) qv__fail_for_memory(&job->loss);
}

static void announce(writer *w) {
    uv_cond_broadcast(&w->changed);
    uv_async_send(w->wakes);
}

/* With the lock held, which it lets go of meanwhile. Gives whether the time is up. */
static bool wait_until(writer *w, uint64_t deadline) {
    uint64_t now = uv_hrtime();
    return now >= deadline || uv_cond_timedwait(&w->changed, &w->lock, deadline - now) != 0;
}

/* With the lock held. */
static void write_until_stored(writer *w, const text_buffer *all, bool is_whole) {
    for (;;) {
        uint64_t attempt = ++w->attempts;
        error_state err = {.file = w->path};
        w->must_retry = false;
        uv_mutex_unlock(&w->lock);
        try_transaction(w, all, is_whole, &err);
        uv_mutex_lock(&w->lock);
        w->state.failure = err;
        if (!err.status) return;
        w->failed_attempt = attempt;
        announce(w);
        uint64_t deadline = uv_hrtime() + RETRY_NANOS;
        while (!w->must_retry && !w->must_stop && !wait_until(w, deadline)) continue;
        if (w->must_stop) return;
    }
}

/* With the lock held. */
static void do_job(writer *w) {
    writer_job *job = &w->job;
    text_buffer all = {0};
    uv_mutex_unlock(&w->lock);
    bool is_whole = job->delta && qv__delta_is_whole(job->delta);
    if (!job->loss.status) list_job(w, &all);
    uv_mutex_lock(&w->lock);
    w->reads_delta = false;
    uv_cond_broadcast(&w->changed);
    if (all.length && !job->loss.status) write_until_stored(w, &all, is_whole);
    bool has_worked = !job->loss.status && !w->state.failure.status;

    uv_mutex_unlock(&w->lock);
    qv__buffer_clear(&all, 0);
    EACH_IN_LIST(link, &job->steps) {
        subtree_step *step = CONTAINER_OF(link, subtree_step, link);
        if (step->verb == SUBTREE_READ && has_worked) read_subtree(w, step);
    }
    uv_mutex_lock(&w->lock);
}

static void run(void *user) {
    writer *w = user;
    uint64_t rests_until = 0;
    uv_mutex_lock(&w->lock);
    while (!w->must_stop) {
        if (w->state.is_busy) {
            do_job(w);
            w->state.is_busy = false;
            w->state.is_resting = true;
            rests_until = uv_hrtime() + w->interval;
            announce(w);
        } else if (!w->state.is_resting) {
            uv_cond_wait(&w->changed, &w->lock);
        } else if (wait_until(w, rests_until)) {
            w->state.is_resting = false;
            announce(w);
        }
    }
    uv_mutex_unlock(&w->lock);
}

bool qv__writer_start(writer *w, error_state *err) {
    bool has_lock = uv_mutex_init(&w->lock) == 0;
    bool has_condition = has_lock && uv_cond_init(&w->changed) == 0;
    w->is_started = has_condition && uv_thread_create(&w->thread, run, w) == 0;
    if (w->is_started) return true;
    if (has_condition) uv_cond_destroy(&w->changed);
    if (has_lock) uv_mutex_destroy(&w->lock);
    return qv__fail(err, QV_SYSTEM, NULL, "no thread can be started to write it");
}

void qv__writer_stop(writer *w) {
    if (w->is_started) {
        uv_mutex_lock(&w->lock);
        w->must_stop = true;
        uv_cond_broadcast(&w->changed);
        uv_mutex_unlock(&w->lock);
        uv_thread_join(&w->thread);
        uv_cond_destroy(&w->changed);
        uv_mutex_destroy(&w->lock);
    }
    w->is_started = false;
    qv__finalize_statements(&w->prepared);
    qv__close_database_file(&w->connection);
}

void qv__writer_submit(writer *w) {
    uv_mutex_lock(&w->lock);
    w->state.is_busy = w->reads_delta = true;
    uv_cond_broadcast(&w->changed);
    uv_mutex_unlock(&w->lock);
}

writer_state qv__writer_state(writer *w) {
    uv_mutex_lock(&w->lock);
    writer_state state = w->state;
    uv_mutex_unlock(&w->lock);
    return state;
}

void qv__writer_await_delta(writer *w) {
    uv_mutex_lock(&w->lock);
    while (w->reads_delta) uv_cond_wait(&w->changed, &w->lock);
    uv_mutex_unlock(&w->lock);
}

writer_state qv__writer_await_job(writer *w) {
    uv_mutex_lock(&w->lock);
    uint64_t begun = w->attempts;
    w->must_retry = true;
    uv_cond_broadcast(&w->changed);
    while (w->state.is_busy && w->failed_attempt <= begun) uv_cond_wait(&w->changed, &w->lock);
    writer_state state = w->state;
    uv_mutex_unlock(&w->lock);
    return state;
}
