/* Requests. Each lives as long as a transient timer that never fires, which gives it a handle and
 * an owner, and has it taken back with a cancelled block or a dropped trial. */
#include <stdlib.h>

#include "internal_debug.h"
#include "sqlite/database.h"

enum { MOST_REQUESTS = 65536 };

typedef struct request {
    list in_database, in_queue;
    qv_database *database; /* NULL once it has been answered or has ended */
    request_kind kind;
    qv_database_request_desc desc;
    uint64_t run; /* in which the ids of `desc` were given */
    qv_timer timer;
    stored_waiter waiter;
    subtree_step *read;
    int references; /* by its timer, and by the code that is carrying it out */
    char key[];
} request;

static const char *const call_names[] = {"qv_database_wait", "qv_database_put_away",
                                         "qv_database_fetch"};

static void detach(request *r) {
    if (!r->database) return;
    r->database->request_count--;
    r->database = NULL;
    qv__list_leave(&r->in_database);
    qv__list_leave(&r->in_queue);
    qv__list_leave(&r->waiter.link);
    if (r->read) r->read->request = NULL;
    r->read = NULL;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it cannot count references */
static void let_go(request *r) {
    if (--r->references == 0) free(r);
}

static void release(qv_world *w, void *user) {
    request *r = user;
    detach(r);
    r->timer = (qv_timer){0};
    if (r->desc.release) r->desc.release(w, r->desc.user);
    let_go(r);
}

static void never_called(qv_world *w, const qv_timer_call *call, void *user) {}

/* If `done` destroys the world, that ends the timer. */
static void answer(qv_world *w, request *r, const error_state *err, qv_entity top) {
    if (!r->database) return;
    detach(r);
    r->references++;
    qv_database_answer it = {err->status, err->fault.text, r->kind == REQUEST_WAIT ? NULL : r->key,
                             top};
    if (r->desc.done) {
        r->desc.done(w, &it, r->desc.user);
    } else if (err->status && err->status != QV_CLOSED) {
        qv__report_at(w, r->desc.site, err->status, "cannot %s \"%.200s\": %s",
                      r->kind == REQUEST_FETCH ? "fetch" : "put away", r->key, it.fault);
    }
    if (r->timer.id) qv_timer_cancel(w, r->timer);
    let_go(r);
}

static void answer_wait(qv_world *w, stored_waiter *waiter, qv_status status) {
    error_state err = {0};
    if (status) qv__fail(&err, status, NULL, "the database has closed without storing it");
    answer(w, CONTAINER_OF(waiter, request, waiter), &err, QV_NONE);
}

static const char *find_mistake(request_kind kind, const qv_database_request_desc *desc) {
    if (kind == REQUEST_WAIT) return desc->done ? NULL : ".done is NULL";
    if (!qv__is_subtree_key(desc->key)) return SUBTREE_KEY_RULE;
    bool is_world = kind == REQUEST_PUT_AWAY && desc->entity == QV_WORLD;
    return is_world ? "the world's own entity cannot be put away" : NULL;
}

static qv_status check(qv_database *db, request_kind kind, const qv_database_request_desc *desc) {
    const char *mistake = find_mistake(kind, desc);
    if (mistake)
        return qv__report_at(db->world, desc->site, QV_MISUSE, "%s: %s", call_names[kind], mistake);
    if (db->is_ending) return QV_CLOSED;
    if (db->request_count < MOST_REQUESTS) return QV_OK;
    return qv__report_at(db->world, desc->site, QV_FULL,
                         "%s: %d requests are waiting for the database", call_names[kind],
                         MOST_REQUESTS);
}

qv_timer qv__add_request(world_storage *storage, request_kind kind,
                         const qv_database_request_desc *desc) {
    qv_database *db = CONTAINER_OF(storage, qv_database, storage);
    qv_world *w = db->world;
    qv_status status = check(db, kind, desc);
    size_t size = status || kind == REQUEST_WAIT ? 0 : strlen(desc->key);
    request *r = status ? NULL : calloc(1, sizeof *r + size + 1);
    if (!r) {
        if (desc->release) desc->release(w, desc->user);
        qv__record_status(w, status ? status : QV_NO_MEMORY);
        return (qv_timer){0};
    }
    *r = (request){.kind = kind, .desc = *desc, .waiter.run = answer_wait, .references = 1};
    if (size) memcpy(r->key, desc->key, size + 1);
    qv_timer timer = qv_timer_start(w, .after = QV_NEVER, .run = never_called, .transient = true,
                                    .owner = desc->owner, .user = r, .release = release);
    if (!timer.id) return timer;
    r->timer = timer;
    r->run = qv__run_name(w);
    r->database = db;
    db->request_count++;
    qv__list_insert_before(&db->requests, &r->in_database);
    if (kind == REQUEST_WAIT) {
        qv__add_waiter(db, &r->waiter);
    } else {
        qv__list_insert_before(&db->queue, &r->in_queue);
        qv__wake_database(db);
    }
    return timer;
}

static qv_database_request add(request_kind kind, const qv_database_request_desc *desc) {
    if (!desc || !desc->database) return (qv_database_request){0};
    return (qv_database_request){qv__add_request(&desc->database->storage, kind, desc).id};
}

qv_database_request qv_database_wait_using(const qv_database_request_desc *desc) {
    return add(REQUEST_WAIT, desc);
}

qv_database_request qv_database_put_away_using(const qv_database_request_desc *desc) {
    return add(REQUEST_PUT_AWAY, desc);
}

qv_database_request qv_database_fetch_using(const qv_database_request_desc *desc) {
    return add(REQUEST_FETCH, desc);
}

qv_status qv_database_cancel(qv_database *db, qv_database_request handle) {
    return db ? qv_timer_cancel(db->world, (qv_timer){handle.id}) : QV_STALE;
}

static bool check_id(const request *r, qv_entity e, error_state *err) {
    return e <= QV_WORLD || r->run == qv__run_name(r->database->world) ||
           qv__fail(err, QV_GONE, NULL, "another run has been loaded since it was asked for");
}

static void put_away(qv_database *db, request *r) {
    error_state err = {0};
    qv__trace_root_calls_at(db->world, r->desc.site);
    if (check_id(r, r->desc.entity, &err)) qv__put_subtree_away(db, r->key, r->desc.entity, &err);
    if (db->world) qv__trace_root_calls_at(db->world, NULL);
    if (!db->world || !r->database) return;
    if (err.status || !r->desc.done) {
        answer(db->world, r, &err, QV_NONE);
    } else {
        qv__add_waiter(db, &r->waiter);
    }
}

static void start_fetch(qv_database *db, request *r) {
    error_state err = {0};
    r->read = qv__read_subtree_later(db, r->key, &err);
    if (r->read) r->read->request = r;
    if (!r->read) answer(db->world, r, &err, QV_NONE);
}

static void finish_fetch(qv_database *db, subtree_step *read) {
    request *r = read->request;
    error_state err = {0};
    read->request = NULL;
    if (r) r->read = NULL;
    if (!r || !check_id(r, r->desc.parent, &err) || qv__is_outdated(db, read)) {
        qv__free_step(db, read);
        if (r && err.status) answer(db->world, r, &err, QV_NONE);
        if (r && !err.status) start_fetch(db, r);
        return;
    }
    r->references++;
    qv__trace_root_calls_at(db->world, r->desc.site);
    qv_entity top = qv__spawn_subtree(db, read, r->desc.parent, &err);
    if (db->world) qv__trace_root_calls_at(db->world, NULL);
    if (db->world) answer(db->world, r, &err, top);
    let_go(r);
}

static bool is_running(const qv_database *db) { return db->world && !db->is_ending; }

/* The marker is where the queue ended, whatever joins or leaves it meanwhile. */
void qv__run_requests(qv_database *db) {
    for (list *link; is_running(db) && (link = qv__list_take(&db->reads));)
        finish_fetch(db, CONTAINER_OF(link, subtree_step, link));
    list marker;
    qv__list_insert_before(&db->queue, &marker);
    while (is_running(db) && db->queue.next != &marker) {
        request *r = CONTAINER_OF(qv__list_take(&db->queue), request, in_queue);
        r->references++;
        (r->kind == REQUEST_FETCH ? start_fetch : put_away)(db, r);
        let_go(r);
    }
    qv__list_remove(&marker);
}

void qv__end_requests(qv_database *db, qv_world *w, qv_status stored) {
    EACH_IN_LIST(link, &db->requests) {
        const request *r = CONTAINER_OF(link, request, in_database);
        if (!stored && r->kind == REQUEST_PUT_AWAY && r->in_queue.next) stored = QV_CLOSED;
    }
    for (list *link; (link = qv__list_take(&db->waiters));) {
        stored_waiter *waiter = CONTAINER_OF(link, stored_waiter, link);
        bool is_stored = waiter->transaction && waiter->transaction <= db->stored;
        waiter->run(w, waiter, is_stored ? QV_OK : stored);
    }
    error_state closed = {0};
    qv__fail(&closed, QV_CLOSED, NULL, "the database has closed");
    while (!qv__list_empty(&db->requests))
        answer(w, CONTAINER_OF(db->requests.next, request, in_database), &closed, QV_NONE);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
