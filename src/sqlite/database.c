/* A database's turns, and waiting for the disk. */
#include "sqlite/database.h"

/* Answers may lead to more requests without end. */
enum { MOST_TURNS_IN_SYNC = 1000 };

static stored_waiter *waiter_at(list *link) { return CONTAINER_OF(link, stored_waiter, link); }

static bool has_new_waiter(qv_database *db) {
    return !qv__list_empty(&db->waiters) && !waiter_at(db->waiters.prev)->transaction;
}

static void report_once(qv_database *db, qv_fault *last, qv_status status, const char *start,
                        const qv_fault *fault) {
    if (strcmp(last->text, fault->text) == 0) return;
    *last = *fault;
    qv__report_at(db->world, NULL, status, "%s%s", start, fault->text);
}

static error_state find_problem(const qv_database *db, const writer_state *state) {
    error_state problem = state->failure;
    problem.file = db->path;
    if (db->has_job && uv_hrtime() - db->job_began > db->slow_after && !*db->last_problem.text) {
        qv__fail(&problem, QV_SYSTEM, NULL, "the disk is slow: a transaction has taken over %g s",
                 qv__to_seconds((nanos)db->slow_after));
    }
    return problem;
}

static void report_problem(qv_database *db, const error_state *problem) {
    if (!problem->status) return;
    report_once(db, &db->last_problem, problem->status == QV_NO_MEMORY ? QV_NO_MEMORY : QV_SYSTEM,
                "changes wait in memory: ", &problem->fault);
}

static void move_steps(list *from, list *position) {
    for (list *link; (link = qv__list_take(from));) qv__list_insert_before(position, link);
}

static void end_job(qv_database *db) {
    writer_job *job = &db->writer.job;
    db->has_job = false;
    db->must_rest = job->loss.status;
    qv__delta_destroy(job->delta);
    job->delta = NULL;
    if (job->mistake.status) {
        report_once(db, &db->last_mistake, QV_MISUSE,
                    "the database cannot keep it all: ", &job->mistake.fault);
    }
    if (job->loss.status) {
        report_problem(db, &job->loss);
        qv__tracker_start_over(db->tracker);
        move_steps(&job->steps, db->steps.next);
        return;
    }
    db->stored = db->begun;
    db->last_problem.text[0] = '\0';
    for (list *link; (link = qv__list_take(&job->steps));) {
        subtree_step *step = CONTAINER_OF(link, subtree_step, link);
        if (step->verb == SUBTREE_READ) qv__list_insert_before(&db->reads, link);
        if (step->verb != SUBTREE_READ) qv__free_step(db, step);
    }
}

/* A job that is lost has its number used again. */
static void start_job(qv_database *db, bool has_changes) {
    writer_job *job = &db->writer.job;
    job->mistake = job->loss = (error_state){.file = db->path};
    job->delta = has_changes ? qv__take_delta(db->tracker) : NULL;
    if (has_changes && !job->delta) qv__fail_for_memory(&job->loss);
    move_steps(&db->steps, &job->steps);
    db->begun = db->stored + 1;
    db->has_job = true;
    db->job_began = uv_hrtime();
    qv__writer_submit(&db->writer);
}

static void look_at_writer(qv_database *db, const writer_state *state) {
    if (db->has_job) {
        error_state problem = find_problem(db, state);
        report_problem(db, &problem);
    }
    if (db->has_job && !state->is_busy) end_job(db);
}

static bool is_awaited(qv_database *db) {
    return !qv__list_empty(&db->steps) || !qv__list_empty(&db->waiters);
}

static bool may_start_job(qv_database *db, const writer_state *state) {
    return !db->has_job && (!state->is_resting || (is_awaited(db) && !db->must_rest));
}

/* With nothing to write, the next transaction counts as stored at once. */
static void store_changes(qv_database *db) {
    bool has_changes = qv__tracker_has_changes(db->tracker);
    if (has_changes || !qv__list_empty(&db->steps)) {
        start_job(db, has_changes);
    } else {
        db->begun = ++db->stored;
    }
}

static void run_waiters(qv_database *db) {
    while (db->world && !db->is_ending && !qv__list_empty(&db->waiters)) {
        stored_waiter *first = waiter_at(db->waiters.next);
        if (!first->transaction || first->transaction > db->stored) return;
        qv__list_leave(&first->link);
        first->run(db->world, first, QV_OK);
    }
}

/* Waiters are given their transaction before the requests run, so that it holds every request that
 * was made before them. */
static void take_turn(qv_database *db, bool hurries) {
    writer_state state = qv__writer_state(&db->writer);
    look_at_writer(db, &state);
    uint64_t next = (db->has_job ? db->begun : db->stored) + 1;
    for (list *at = db->waiters.prev; at != &db->waiters && !waiter_at(at)->transaction;
         at = at->prev)
        waiter_at(at)->transaction = next;
    run_waiters(db);
    if (!db->is_ending) qv__show_sum(db, db->sum);
    qv__run_requests(db);
    if (!db->world || db->is_ending) return;
    if (hurries ? !db->has_job : may_start_job(db, &state)) store_changes(db);
    run_waiters(db);
}

bool qv__database_needs_turn(world_storage *storage) {
    qv_database *db = CONTAINER_OF(storage, qv_database, storage);
    if (db->is_ending) return false;
    if (!qv__list_empty(&db->queue) || has_new_waiter(db)) return true;
    writer_state state = qv__writer_state(&db->writer);
    return may_start_job(db, &state) && (is_awaited(db) || qv__tracker_has_changes(db->tracker));
}

bool qv__database_is_awaited(const world_storage *storage) {
    const qv_database *db = CONTAINER_OF(storage, qv_database, storage);
    return db->request_count || !qv__list_empty(&db->waiters);
}

/* A job that nobody waits for keeps no loop running, as closing the database finishes it. */
static void end_turn(qv_database *db) {
    db->is_in_turn = false;
    if (!db->world) return;
    (qv__database_is_awaited(&db->storage) ? uv_ref : uv_unref)((uv_handle_t *)&db->when_woken);
    if (qv__database_needs_turn(&db->storage)) uv_async_send(&db->when_woken);
}

void qv__take_database_turn(qv_database *db) {
    if (db->is_in_turn || db->is_ending || qv__current_tree(db->world)) return;
    db->is_in_turn = true;
    take_turn(db, false);
    end_turn(db);
}

/* Gives false if the job has failed, or was lost for lack of memory. */
static bool finish_job(qv_database *db, error_state *err) {
    if (!db->has_job) return true;
    writer_state state = qv__writer_await_job(&db->writer);
    if (state.is_busy) {
        *err = state.failure;
        err->status = QV_SYSTEM;
        db->last_problem = err->fault;
        return false;
    }
    look_at_writer(db, &state);
    if (db->writer.job.loss.status == QV_NO_MEMORY) qv__fail_for_memory(err);
    return !err->status;
}

/* A delta is taken even if only time has passed, so that the file has the clock. */
static bool store_time(qv_database *db, error_state *err) {
    for (int tries = 0; tries < 2 && finish_job(db, err); tries++) {
        start_job(db, true);
        if (!finish_job(db, err) || !db->must_rest) break;
    }
    if (db->must_rest && !err->status) *err = db->writer.job.loss;
    return !err->status;
}

void qv__store_all(qv_database *db, error_state *err) {
    db->is_in_turn = true;
    if (qv__show_sum(db, db->sum) == QV_CLOSED) err->status = QV_CLOSED;
    for (int turns = 0; !err->status && store_time(db, err); turns++) {
        if (turns == MOST_TURNS_IN_SYNC) {
            qv__fail(err, QV_LOOP, NULL, "the answers to its requests keep making more");
        } else if (qv__database_is_awaited(&db->storage)) {
            take_turn(db, true);
            if (db->world && !db->is_ending) continue;
            err->status = QV_CLOSED;
        }
        break;
    }
    end_turn(db);
}

void qv__store_last(qv_database *db, error_state *err) {
    if (db->ends_at_rest) {
        store_time(db, err);
    } else if (finish_job(db, err) && qv__tracker_has_changes(db->tracker)) {
        qv__fail(err, QV_MISUSE, NULL,
                 "the world was destroyed in the middle of a tree, so its latest changes are not "
                 "stored; call qv_loop_stop there, and destroy it afterwards");
    }
}

qv_status qv_database_status(qv_database *db, qv_fault *fault) {
    writer_state state = qv__writer_state(&db->writer);
    error_state problem = find_problem(db, &state);
    bool is_known = state.is_busy && *db->last_problem.text;
    if (fault)
        *fault = problem.status ? problem.fault : is_known ? db->last_problem : (qv_fault){""};
    return problem.status || is_known ? QV_SYSTEM : QV_OK;
}
