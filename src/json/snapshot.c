/* The calls that save and load. */
#include <quiver/reflect.h>
#include <string.h>
#include <uv.h>

#include "json/atomic_file.h"
#include "json/snapshot.h"

/* Not qv_work_start, whose results are input to the world and would enter a journal. */
typedef struct background_save {
    uv_work_t request;
    uv_sem_t written;
    qv_world *world; /* NULL once `done` has been called */
    qv_cleanup with_world;
    qv_image *image;
    qv_save_desc desc;
    atomic_file temporary;
    error_state error;
    char path[];
} background_save;

static void write_on_pool(uv_work_t *request) {
    background_save *s = request->data;
    qv__write_image(s->image, s->desc.revision, s->temporary.file, &s->error);
    qv__atomic_commit(&s->temporary, &s->error);
    uv_sem_post(&s->written);
}

static void await_writing(void *save) {
    background_save *s = save;
    uv_sem_wait(&s->written);
    uv_sem_post(&s->written);
}

static void finish(qv_world *w, void *save) {
    background_save *s = save;
    uv_sem_wait(&s->written);
    uv_sem_destroy(&s->written);
    qv__atomic_close(&s->temporary);
    qv_image_destroy(s->image);
    s->world = NULL;
    s->desc.done(w, s->error.status, s->error.fault.text, s->desc.user);
}

static void after_pool(uv_work_t *request, int error) {
    background_save *s = request->data;
    if (s->world) {
        qv_cleanup_cancel(s->world, s->with_world);
        finish(s->world, s);
    }
    free(s);
}

static bool start_background_save(qv_world *w, background_save *s, error_state *err) {
    uv_loop_t *loop = qv_loop_uv(w);
    if (!loop || uv_sem_init(&s->written, 0) != 0)
        return qv__fail(err, QV_SYSTEM, NULL, "the thread pool cannot be used");
    s->image = qv__capture_facts(w, s->desc.top ? s->desc.top : QV_WORLD, s->desc.skip);
    if (s->image) s->with_world = qv_cleanup_create(w, (qv_owner){0}, finish, s);
    if (s->with_world.id) {
        qv__set_cleanup_site(w, s->with_world, s->desc.site);
        qv__image_lend(s->image, await_writing, s);
        uv_queue_work(loop, &s->request, write_on_pool, after_pool);
        return true;
    }
    qv_status status = qv_last_status(w);
    qv_image_destroy(s->image);
    uv_sem_destroy(&s->written);
    return qv__fail(err, status, NULL, "it cannot be saved: %s", qv_status_message(status));
}

/* On success it has taken the temporary file over. */
static bool save_in_background(qv_world *w, const qv_save_desc *desc, const atomic_file *temporary,
                               error_state *err) {
    if (!qv__check_saveable(w, desc, err)) return false;
    size_t size = strlen(desc->path) + 1;
    background_save *s = malloc(sizeof *s + size);
    if (!s) return qv__fail_for_memory(err);
    *s = (background_save){.request.data = s, .world = w, .desc = *desc, .temporary = *temporary};
    s->error.file = memcpy(s->path, desc->path, size);
    if (start_background_save(w, s, err)) return true;
    free(s);
    return false;
}

qv_status qv_save_using(qv_world *w, const qv_save_desc *desc) {
    if (qv__is_missing(w, desc, "qv_save")) return QV_MISUSE;
    error_state err = {.site = desc->site};
    atomic_file temporary = {0};
    if (!desc->path || !*desc->path) {
        qv__fail(&err, QV_MISUSE, NULL, "qv_save: give a path");
    } else if (qv__atomic_open(&temporary, &err, desc->path, SNAPSHOT_FORMAT)) {
        if (desc->done && save_in_background(w, desc, &temporary, &err))
            temporary = (atomic_file){0};
        if (!desc->done && qv__write_world(w, desc, temporary.file, &err))
            qv__atomic_commit(&temporary, &err);
    }
    qv__atomic_close(&temporary);
    return qv__hand_over_error(w, &err, desc->fault);
}

char *qv_save_text_using(qv_world *w, const qv_save_desc *desc) {
    if (qv__is_missing(w, desc, "qv_save_text")) return NULL;
    error_state err = {.site = desc->site};
    if (desc->path || desc->done)
        qv__fail(&err, QV_MISUSE, NULL, "qv_save_text: .path and .done are for qv_save");
    char *text = err.status ? NULL : qv__write_world_text(w, desc, false, &err);
    qv__hand_over_error(w, &err, desc->fault);
    return text;
}

static qv_image *read_source(qv_world *w, const qv_load_desc *desc, error_state *err) {
    if (!desc->path == !desc->text) {
        qv__fail(err, QV_MISUSE, NULL, "to load a snapshot, give either a path or .text");
        return NULL;
    }
    stream_reader r;
    bool opened = desc->path
                      ? qv__reader_open(&r, err, desc->path)
                      : qv__reader_open_text(&r, err, desc->text,
                                             desc->length ? desc->length : strlen(desc->text));
    qv_image *image = opened ? qv__read_image(w, desc, &r) : NULL;
    if (image && qv__peek(&r) != EOF) INVALID(err, NULL, "more text follows the snapshot");
    qv__reader_close(&r);
    if (!err->status) return image;
    qv_image_destroy(image);
    return NULL;
}

qv_image *qv_image_load_using(qv_world *w, const qv_load_desc *desc) {
    if (qv__is_missing(w, desc, "qv_image_load")) return NULL;
    error_state err = {.site = desc->site};
    qv_image *image = read_source(w, desc, &err);
    qv__hand_over_error(w, &err, desc->fault);
    return image;
}

static const qv_type **list_unsaved(qv_world *w, const qv_type *const *skip) {
    size_t count = 0;
    for (const qv_type *type = NULL; (type = qv_next_type(w, type));) count++;
    const qv_type **unsaved = calloc(count + 1, sizeof(const qv_type *));
    count = 0;
    for (const qv_type *type = NULL; unsaved && (type = qv_next_type(w, type));) {
        bool is_opaque = type->role != QV_ROLE_EVENT && qv__is_opaque(type);
        if (is_opaque || qv__is_listed(skip, type)) unsaved[count++] = type;
    }
    return unsaved;
}

bool qv__restore_loaded(qv_world *w, qv_image *image, const qv_type *const *skip,
                        error_state *err) {
    const qv_type **unsaved = list_unsaved(w, skip);
    qv_fault fault = {"out of memory"};

    /* The batch keeps effects, which might destroy the world, until the image is gone. */
    qv_batch_begin(w);
    qv_status status = unsaved ? qv_image_restore(image, unsaved, &fault) : QV_NO_MEMORY;
    qv_image_destroy(image);
    free(unsaved);
    if (status) qv__fail(err, status, NULL, "%s", fault.text);
    status = qv_batch_end(w);
    if (status == QV_CLOSED) err->status = QV_CLOSED;
    if (status) qv__fail(err, status, NULL, "%s", qv_status_message(status));
    return !err->status;
}

bool qv__restore_checkpoint(qv_world *w, qv_image *image, const qv_type *const *skip,
                            error_state *err) {
    const qv_type **unsaved = list_unsaved(w, skip);
    qv_fault fault = {""};
    qv_status status = unsaved ? qv__start_from_checkpoint(image, unsaved, &fault) : QV_NO_MEMORY;
    if (!unsaved) qv_image_destroy(image);
    free(unsaved);
    return !status ||
           qv__fail(err, status, NULL, "%s", *fault.text ? fault.text : qv_status_message(status));
}

qv_status qv_load_using(qv_world *w, const qv_load_desc *desc) {
    if (qv__is_missing(w, desc, "qv_load")) return QV_MISUSE;
    error_state err = {.site = desc->site};
    if (desc->path && qv__is_in_recorded_callback(w)) {
        qv__fail(&err, QV_MISUSE, NULL,
                 "qv_load: the journal's replay would read the file again, as it is by then; load "
                 "at the root, or from a timer that was started there after the journal");
    }
    qv_image *image = err.status ? NULL : read_source(w, desc, &err);
    if (image) qv__restore_loaded(w, image, desc->skip, &err);
    return qv__hand_over_error(w, &err, desc->fault);
}
