/* The public calls that open, start and close a journal. */
#include "json/journal.h"

#include <quiver/entity.h>
#include <quiver/reflect.h>
#include <string.h>

#include "json/atomic_file.h"

static void free_journal(qv_journal *j) {
    if (j->keeper.has_replay) qv__reader_close(&j->reader);
    qv__decoder_reset(&j->header);
    qv__syncer_free(&j->syncer);
    if (j->fd >= 0) qv__close_file(j->fd);
    qv__buffer_clear(&j->backlog, 0);
    free((void *)j->desc.path);
    free((void *)j->desc.skip);
    free(j);
}

static void end_with_world(qv_world *w, void *journal) {
    qv_journal *j = journal;
    error_state err = {.file = j->desc.path};
    qv_input_resume(w, NULL, NULL);
    qv__set_input_keeper(w, NULL);
    if (j->recording) qv__end_file(j, false, &err);
    qv__hand_over_error(w, &err, NULL);
    j->world = NULL;
    if (!j->replaying) free_journal(j);
}

static const qv_source *recall(const input_keeper *keeper, uint32_t script, size_t *count) {
    const qv_journal *j = CONTAINER_OF(keeper, qv_journal, keeper);
    for (size_t i = 0; j->recalls_scripts && i < j->script_count; i++) {
        if (j->scripts[i].script != script) continue;
        *count = j->scripts[i].source_count;
        return j->scripts[i].sources;
    }
    return NULL;
}

static qv_journal *create(qv_world *w, const qv_journal_desc *desc) {
    size_t skipped = 0;
    while (desc->skip && desc->skip[skipped]) skipped++;
    qv_journal *j = malloc(sizeof *j);
    if (j) *j = (qv_journal){w, .desc = *desc, .version = QV_JOURNAL_VERSION, .fd = -1};
    if (!j || !qv__syncer_init(&j->syncer)) {
        free(j);
        return NULL;
    }
    const qv_type **skip = calloc(skipped + 1, sizeof(const qv_type *));
    for (size_t i = 0; skip && i < skipped; i++) skip[i] = desc->skip[i];
    j->keeper = (input_keeper){skip, .recall = recall};
    j->revision = desc->revision;
    j->run = qv__run_name(w);
    j->desc.path = strdup(desc->path);
    j->desc.skip = skip;
    if (j->desc.path && skip) return j;
    free_journal(j);
    return NULL;
}

/* A file that is going to be written is locked from now on. One that has to be made for that is
 * empty, and counts as none. */
static bool open_file(qv_journal *j, error_state *err) {
    const qv_journal_desc *desc = &j->desc;
    err->file = desc->path;
    j->keeper.has_replay = desc->mode == QV_REPLAY;
    if (desc->mode != QV_REPLAY) {
        file_facts facts;
        j->fd = qv__open_locked(err, desc->path, OPEN_TO_UPDATE);
        if (j->fd < 0) return false;
        if (desc->mode == QV_RECORD) return qv__check_replaceable(err, desc->path, JOURNAL_FORMAT);
        j->keeper.has_replay = !qv__describe_file(j->fd, &facts) || facts.size > 0;
    }
    return !j->keeper.has_replay ||
           (qv__reader_open(&j->reader, err, desc->path) && qv__read_header(j));
}

/* A replay need not write the skipped types, so they must not decide the order of visits. */
static qv_status fix_visit_order(qv_journal *j) {
    qv_status status = QV_OK;
    for (const qv_type *const *type = j->desc.skip; *type && !status; type++)
        status = qv__ignore_in_order(j->world, *type);
    return status || !j->is_version_1 ? status : qv__begin_version_1_order(j->world);
}

static bool attach(qv_journal *j) {
    qv_world *w = j->world;
    j->with_world = qv_cleanup_create(w, (qv_owner){0}, end_with_world, j);
    qv_status status = j->with_world.id ? fix_visit_order(j) : qv_last_status(w);
    if (!status) status = qv_register(w, qv_parent);
    if (!status) status = qv_input_hold(w);
    if (!status) {
        qv__set_input_keeper(w, &j->keeper);
        qv__join_run(w, j->run);
        return true;
    }
    qv_cleanup_cancel(w, j->with_world);
    if (j->is_version_1) qv__end_version_1_order(w);
    return qv__fail(&j->read_error, status, NULL, "%s", qv_status_message(status));
}

qv_journal *qv_journal_open_using(qv_world *w, const qv_journal_desc *desc) {
    if (qv__is_missing(w, desc, "qv_journal_open")) return NULL;
    error_state err = {.site = desc->site};
    qv_journal *j = NULL;
    if (!desc->path || desc->mode > QV_RECORD) {
        qv__fail(&err, QV_MISUSE, NULL, "qv_journal_open: give a path, and no mode or a known one");
    } else if (qv__input_keeper(w)) {
        qv__fail(&err, QV_MISUSE, NULL,
                 "qv_journal_open: the world has a journal already; close it first");
    } else if (!(j = create(w, desc))) {
        qv__fail_for_memory(&err);
    } else if (!open_file(j, &j->read_error) || !attach(j)) {
        err = j->read_error;
        free_journal(j);
        j = NULL;
    }
    qv__hand_over_error(w, &err, desc->fault);
    return j;
}

uint64_t qv_journal_seed(const qv_journal *j) { return j->desc.seed; }

int qv_journal_version(const qv_journal *j) { return j->version; }

uint64_t qv_journal_steps(const qv_journal *j) { return j->steps; }

static qv_status resume(qv_journal *j) {
    return qv_input_resume(j->world, j->recording ? qv__record_input : NULL, j);
}

static bool is_at_root(qv_journal *j, const char *call, error_state *err) {
    if (!j->replaying && !qv__current_tree(j->world)) return true;
    return qv__fail(err, QV_MISUSE, NULL, "%s: called from a callback or a batch", call);
}

static void replay(qv_journal *j, error_state *err) {
    j->replaying = true;
    qv__replay(j);
    j->replaying = j->keeper.has_replay = false;
    qv__reader_close(&j->reader);
    qv__decoder_reset(&j->header);
    j->script_count = 0;
    *err = j->read_error;
}

qv_status qv_journal_start(qv_journal *j, qv_fault *fault) {
    qv_world *w = j->world;
    error_state err = {0};
    if (j->started) qv__fail(&err, QV_MISUSE, NULL, "qv_journal_start: it has started already");
    if (!is_at_root(j, "qv_journal_start", &err) || err.status)
        return qv__hand_over_error(w, &err, fault);
    j->started = true;

    bool continues = j->keeper.has_replay;
    qv__note_plugins_of_set_up(w);
    if (qv__note_set_up(w)) qv__fail_for_memory(&err);
    if (continues && !err.status) replay(j, &err);
    if (!j->world) {
        free_journal(j);
        return QV_CLOSED;
    }
    if (err.status == QV_CLOSED) return qv__hand_over_error(w, &err, fault);
    if (!err.status && j->desc.mode != QV_REPLAY) {
        j->recording =
            continues ? qv__continue_file(j, &err) : qv__begin_file(j, j->desc.snapshot, &err);
        j->recording &= !err.status;
    }
    if (resume(j) == QV_CLOSED) return QV_CLOSED;
    if (continues && j->recording && qv__catch_up_scripts(w) == QV_CLOSED) return QV_CLOSED;
    return qv__hand_over_error(w, &err, fault);
}

void qv_journal_hold(qv_journal *j) {
    if (!j || !j->recording) return;
    qv_input_hold(j->world);
    j->held_at = qv__time_shown(j->world);
}

qv_status qv_journal_note(qv_journal *j, const json_t *note, qv_fault *fault) {
    if (!j || !j->recording) return QV_OK;
    error_state err = {.file = j->desc.path};
    if (note && is_at_root(j, "qv_journal_note", &err)) qv__record_note(j, note, &err);
    resume(j);
    return qv__hand_over_error(j->world, &err, fault);
}

qv_status qv_journal_compact(qv_journal *j, qv_fault *fault) {
    error_state err = {0};
    if (!j->recording) qv__fail(&err, QV_MISUSE, NULL, "qv_journal_compact: it is not recording");
    if (j->replaying || j->in_batch || qv__is_in_recorded_callback(j->world)) {
        qv__fail(&err, QV_MISUSE, NULL,
                 "qv_journal_compact: called from a callback or a batch, whose step is not over");
    }
    if (!err.status) qv__begin_file(j, true, &err);
    return qv__hand_over_error(j->world, &err, fault);
}

qv_status qv_journal_close(qv_journal *j, qv_fault *fault) {
    if (!j) return QV_OK;
    qv_world *w = j->world;
    error_state err = {.file = j->desc.path};
    if (j->replaying || j->in_batch) {
        qv__fail(&err, QV_MISUSE, NULL,
                 "qv_journal_close: called during its replay, or in a batch");
        return qv__hand_over_error(w, &err, fault);
    }
    if (j->recording) qv__end_file(j, !qv__current_tree(w), &err);
    qv_cleanup_cancel(w, j->with_world);
    qv__set_input_keeper(w, NULL);
    qv_input_resume(w, NULL, NULL);
    if (j->is_version_1) qv__end_version_1_order(w);
    free_journal(j);
    return qv__hand_over_error(w, &err, fault);
}
