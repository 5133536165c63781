/* Opening a database, and closing it. */
#include <stdlib.h>

#include "sqlite/database.h"
#include "sqlite/read_world.h"
#include "json/snapshot.h"

#define DEFAULT_INTERVAL 0.25
#define DEFAULT_SLOW_AFTER 5

static void let_go(qv_database *db) {
    if (--db->references > 0) return;
    list *lists[] = {&db->steps, &db->reads, &db->writer.job.steps};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (list *link; (link = qv__list_take(lists[i]));)
            qv__free_step(db, CONTAINER_OF(link, subtree_step, link));
    }
    for (const char *const *name = db->load.drop; name && *name; name++) free((void *)*name);
    json_decref(db->keys);
    free((void *)db->load.drop);
    free((void *)db->load.skip);
    free(db->path);
    free(db);
}

static void on_closed(uv_handle_t *handle) { let_go(handle->data); }

static void close_handle(void *handle) {
    if (((uv_handle_t *)handle)->data) uv_close(handle, on_closed);
}

/* The batch keeps the world whole until every answer has been given. Gives its status. */
static qv_status shut_down(qv_database *db, qv_status stored) {
    qv_world *w = db->world;
    db->is_ending = true;
    qv__writer_stop(&db->writer);
    qv__delta_destroy(db->writer.job.delta);
    qv__tracker_destroy(db->tracker);
    qv_cleanup_cancel(w, db->with_world);
    qv_batch_begin(w);
    qv__end_requests(db, w, stored);
    close_handle(&db->before_waiting);
    close_handle(&db->when_woken);
    db->world = NULL;
    let_go(db);
    return qv_batch_end(w);
}

static void close_with_world(qv_world *w, void *database) {
    qv_database *db = database;
    error_state err = {.file = db->path};
    if (db->tracker) qv__store_last(db, &err);
    if (err.status) qv_report(w, err.status, err.fault.text);
    shut_down(db, err.status);
}

static void on_turn(qv_database *db) {
    db->references++;
    qv__take_database_turn(db);
    let_go(db);
}

static void before_waiting(uv_prepare_t *handle) { on_turn(handle->data); }
static void when_woken(uv_async_t *handle) { on_turn(handle->data); }

static void add_waiter(world_storage *storage, stored_waiter *waiter) {
    qv__add_waiter(CONTAINER_OF(storage, qv_database, storage), waiter);
}

static void give_up_deltas(world_storage *storage) {
    writer *w = &CONTAINER_OF(storage, qv_database, storage)->writer;
    qv__writer_await_delta(w);
    qv__delta_destroy(w->job.delta);
    w->job.delta = NULL;
}

static void world_ends(world_storage *storage, bool is_at_rest) {
    qv_database *db = CONTAINER_OF(storage, qv_database, storage);
    db->is_ending = true;
    db->ends_at_rest = is_at_rest;
}

static bool copy_lists(qv_database *db, const qv_database_desc *desc) {
    size_t types = 0, names = 0;
    while (desc->skip && desc->skip[types]) types++;
    while (desc->drop && desc->drop[names]) names++;
    const qv_type **skip = calloc(types + 1, sizeof(const qv_type *));
    const char **drop = calloc(names + 1, sizeof(const char *));
    db->load.skip = skip;
    db->load.drop = drop;
    if (!skip || !drop) return false;
    for (size_t i = 0; i < types; i++) skip[i] = desc->skip[i];
    for (size_t i = 0; i < names; i++) {
        drop[i] = strdup(desc->drop[i]);
        if (!drop[i]) return false;
    }
    return true;
}

static uint64_t nanos_or(qv_time seconds, qv_time by_default) {
    return (uint64_t)qv__to_nanos(fmin(seconds > 0 ? seconds : by_default, LONGEST_DELAY));
}

static qv_database *create(qv_world *w, const qv_database_desc *desc, error_state *err) {
    qv_database *db = malloc(sizeof *db);
    if (!db) {
        qv__fail_for_memory(err);
        return NULL;
    }
    *db = (qv_database){
        .storage = {add_waiter, qv__add_request, qv__database_is_awaited, qv__database_needs_turn,
                    give_up_deltas, world_ends, .has_loaded = false},
        .world = w,
        .load = {.revision = desc->revision, .migrate = desc->migrate, .user = desc->user},
        .path = strdup(desc->path),
        .slow_after = nanos_or(desc->slow_after, DEFAULT_SLOW_AFTER),
        .references = 1,
        .writer = {.revision = desc->revision,
                   .interval = nanos_or(desc->interval, DEFAULT_INTERVAL),
                   .wakes = &db->when_woken},
        .keys = json_object(),
    };
    db->writer.path = db->path;
    list *lists[] = {&db->waiters, &db->requests, &db->queue,
                     &db->steps,   &db->reads,    &db->writer.job.steps};
    for (size_t i = 0; i < COUNT_OF(lists); i++) qv__list_init(lists[i]);
    if (!copy_lists(db, desc) || !db->path || !db->keys ||
        qv__register_library_types(w, QV_TYPES(qv_put_away, qv_subtrees)))
        qv__fail_for_memory(err);
    return db;
}

static bool join_loop(qv_database *db, const char *site, error_state *err) {
    uv_loop_t *loop = qv_loop_uv(db->world);
    if (!loop || uv_async_init(loop, &db->when_woken, when_woken) != 0)
        return qv__fail(err, QV_SYSTEM, NULL, "the event loop cannot be used");
    uv_prepare_init(loop, &db->before_waiting);
    db->when_woken.data = db->before_waiting.data = db;
    db->references += 2;
    uv_unref((uv_handle_t *)&db->when_woken);
    uv_unref((uv_handle_t *)&db->before_waiting);
    db->with_world = qv_cleanup_create(db->world, (qv_owner){0}, close_with_world, db);
    qv__make_cleanup_early(db->world, db->with_world);
    qv__set_cleanup_site(db->world, db->with_world, site);
    return db->with_world.id || qv__fail_for_memory(err);
}

/* The tracker comes before the restore, so that nothing can fail once the world has changed, and
 * what mirrors then do finds the database there. */
static void load(qv_database *db, error_state *err) {
    qv_world *w = db->world;
    qv_image *image =
        qv__read_database(w, &db->writer.connection, &db->load, db->keys, &db->sum, err);
    db->is_new = !image;
    if (!err->status && qv__writer_start(&db->writer, err)) {
        db->tracker = qv__tracker_create(w, &db->storage, db->load.skip);
        if (!db->tracker) qv__fail_for_memory(err);
    }
    if (err->status) qv_image_destroy(image);
    if (!err->status && image) qv__restore_loaded(w, image, db->load.skip, err);
    db->storage.has_loaded = true;
}

static const char *find_mistake(qv_world *w, const qv_database_desc *desc) {
    if (!desc->path || !*desc->path) return "give a path";
    if (!(desc->interval >= 0) || !(desc->slow_after >= 0))
        return ".interval and .slow_after are seconds, and cannot be negative";
    if (qv__current_tree(w)) return "called from a callback or a batch; call it at the root";
    return qv__storage_of(w) ? "the world has a database already" : NULL;
}

qv_database *qv_database_open_using(qv_world *w, const qv_database_desc *desc) {
    if (qv__is_missing(w, desc, "qv_database_open")) return NULL;
    error_state err = {.site = desc->site};
    const char *mistake = find_mistake(w, desc);
    if (mistake) qv__fail(&err, QV_MISUSE, NULL, "qv_database_open: %s", mistake);
    err.file = desc->path;
    qv_database *db = mistake ? NULL : create(w, desc, &err);
    if (db) {
        db->references++;
        if (!err.status && join_loop(db, desc->site, &err) &&
            qv__open_database_file(&db->writer.connection, db->path, &err))
            load(db, &err);
        if (!err.status) {
            uv_prepare_start(&db->before_waiting, before_waiting);
            qv__tracker_check_callbacks(db->tracker);
        }
        if (err.status && db->world && shut_down(db, QV_CLOSED) == QV_CLOSED)
            err.status = QV_CLOSED;
        let_go(db);
    }
    if (qv__hand_over_error(w, &err, desc->fault)) return NULL;
    qv__record_status(w, QV_OK);
    return db;
}

bool qv_database_is_new(const qv_database *db) { return db->is_new; }

static qv_status store_and_close(qv_database *db, bool closes, qv_fault *fault) {
    qv_world *w = db->world;
    error_state err = {0};
    if (db->is_ending) return QV_CLOSED;
    if (qv__current_tree(w) || db->is_in_turn) {
        qv__fail(&err, QV_MISUSE, NULL,
                 "qv_database_%s: called from a callback or a batch; call it at the root",
                 closes ? "close" : "sync");
        return qv__hand_over_error(w, &err, fault);
    }
    err.file = db->path;
    db->references++;
    qv__store_all(db, &err);
    qv_status status = qv__hand_over_error(w, &err, fault);
    if (closes && db->world && shut_down(db, status) == QV_CLOSED) status = QV_CLOSED;
    let_go(db); /* NOLINT(clang-analyzer-unix.Malloc): this call has its own reference */
    return status;
}

qv_status qv_database_sync(qv_database *db, qv_fault *fault) {
    return db ? store_and_close(db, false, fault) : QV_STALE;
}

qv_status qv_database_close(qv_database *db, qv_fault *fault) {
    return db ? store_and_close(db, true, fault) : QV_OK;
}
