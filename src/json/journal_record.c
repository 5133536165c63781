/* Writes a journal's header and records. */
#include <errno.h>
#include <inttypes.h>

#include "json/atomic_file.h"
#include "json/journal.h"

enum { LARGEST_BACKLOG = 2 * LARGEST_VALUE, FACTS_PER_STEP = 1024 };

/* Takes the record. */
static bool append(qv_journal *j, json_t *record, error_state *err) {
    text_buffer *b = &j->backlog;
    size_t start = b->length;
    if (!qv__write_checked(err, b, record)) return false;
    qv__buffer_put(b, "\n");
    if (!b->failed && b->length <= LARGEST_BACKLOG) return true;
    b->length = start;
    b->failed = false;
    return qv__fail(err, QV_NO_MEMORY, NULL, "there is no room for more unwritten records");
}

/* After a sync has failed, the system may have thrown any of the file away. */
static bool send_to_disk(qv_journal *j, bool at_once) {
    int error = at_once ? (qv__sync_file(j->fd) ? 0 : errno) : qv__sync_soon(&j->syncer, j->fd);
    j->broken |= error && !at_once;
    errno = error;
    return !error;
}

static bool take_back(qv_journal *j, error_state *err) {
    qv__fail_for_errno(err, "write it");
    if (!qv__resize_file(j->fd, j->size)) j->broken = true;
    return false;
}

static bool has_room(int64_t size, error_state *err) {
    return size <= LARGEST_FILE ||
           qv__fail(err, QV_SYSTEM, NULL, "it has reached the limit of 16 GiB; compact it");
}

/* Gives where the file then ends, or -1. */
static int64_t write_image_at(qv_journal *j, int64_t start, const qv_image *image,
                              error_state *err) {
    int fd = qv__duplicate_file(j->fd);
    FILE *file = fd >= 0 ? qv__open_stream(fd) : NULL;
    bool written = file && qv__seek_stream(file, start) &&
                   qv__write_image(image, j->desc.revision, file, err) && fflush(file) == 0;
    int64_t end = written ? qv__stream_offset(file) : -1;
    if (!written) qv__fail_for_errno(err, "write it");
    if (file) fclose(file);
    if (!file && fd >= 0) qv__close_file(fd);
    return end;
}

/* All of the backlog is written, and then the image if there is one, or nothing is. */
static bool flush(qv_journal *j, const qv_image *image, bool sync, error_state *err) {
    if (!has_room(j->size + (int64_t)j->backlog.length, err)) return false;
    size_t done = 0;
    while (done < j->backlog.length) {
        ptrdiff_t count = qv__write_file_at(j->fd, j->backlog.bytes + done,
                                            j->backlog.length - done, j->size + (int64_t)done);
        if (count < 0) return take_back(j, err);
        done += (size_t)count;
    }
    int64_t end = j->size + (int64_t)done;
    if (image) end = write_image_at(j, end, image, err);
    if (end < 0 || !send_to_disk(j, sync)) return take_back(j, err);
    j->size = end;
    j->backlog.length = 0;
    return true;
}

/* A checksum costs as much as the world is large, so a large one gets them less often. */
static json_t *with_checksum(qv_journal *j, json_t *record, error_state *err) {
    world_sums s;
    qv_status status = qv__sum_world(j->world, j->desc.skip, &s);
    if (status) {
        qv__fail(err, status, NULL, "the world cannot be summed: %s", qv_status_message(status));
        json_decref(record);
        return NULL;
    }
    j->next_check =
        j->steps + (j->desc.check_every ? j->desc.check_every : 1 + s.fact_count / FACTS_PER_STEP);
    record = qv__with_member(record, "sum", json_sprintf("%016" PRIx64, s.all));
    return qv__with_member(
        record, "where",
        json_sprintf("%08" PRIx32 "%08" PRIx32 "%08" PRIx32, s.values, s.by_entity, s.by_type));
}

static json_t *begin_record(const qv_journal *j, const char *kind, nanos now) {
    return json_pack("{s:o,s:s,s:o}", "step", qv__encode_uint(j->steps + 1), "kind", kind, "now",
                     qv__encode_int(now));
}

/* For a record that is no input, and has the present time. */
static json_t *begin_own_record(const qv_journal *j, const char *kind) {
    json_t *record = begin_record(j, kind, qv__time_shown(j->world));
    nanos lead = qv__lead_shown(j->world);
    return lead ? qv__with_member(record, "lead", qv__encode_int(lead)) : record;
}

static bool is_unbroken(const qv_journal *j, error_state *err) {
    const error_state *why = &j->repair_error;
    return !j->broken ||
           qv__fail(err, why->status == QV_NO_MEMORY ? QV_NO_MEMORY : QV_SYSTEM, NULL,
                    "it has lost track of the world, and cannot be compacted yet%s%.300s",
                    why->status ? ": " : "", why->fault.text);
}

/* An input that met a lack of memory has done less than its replay would. */
static void note_lack_of_memory(qv_journal *j) {
    if (!j->in_batch && qv__take_lack_of_memory(j->world)) j->broken = true;
}

/* Gives whether it has started again from a snapshot. */
static bool repair(qv_journal *j) {
    note_lack_of_memory(j);
    if (!j->broken || j->in_batch || !qv__is_at_rest(j->world)) return false;
    j->repair_error = (error_state){0};
    return qv__begin_file(j, true, &j->repair_error);
}

/* A script has loaded by the time that it is told, so no sum can be of the world before it. */
static bool is_due_for_check(qv_journal *j, const qv_input *in) {
    return j->steps >= j->next_check && !j->in_batch && in->kind != QV_INPUT_SCRIPT &&
           qv__is_at_rest(j->world);
}

static bool append_input(qv_journal *j, const qv_input *in, error_state *err) {
    if (!is_unbroken(j, err)) return false;
    json_t *record = begin_record(j, qv__input_names[in->kind], in->exact_now);
    record = qv__with_input(record, in, j->desc.skip, err);
    if (in->kind == QV_INPUT_SEND && !qv__is_known_from_set_up(j->world, in->event.type))
        record = qv__with_member(record, "optional", json_true());
    if (record && !err->status && is_due_for_check(j, in)) record = with_checksum(j, record, err);
    return append(j, record, err);
}

/* A call that is refused leaves no record. Anything else happens regardless, so its record waits
 * until the disk has room. */
qv_status qv__record_input(qv_world *w, const qv_input *in, void *journal) {
    qv_journal *j = journal;
    error_state err = {.file = j->desc.path, .site = in->site};
    bool refusable = qv_input_can_be_refused(in->kind);
    bool is_answered = in->kind >= QV_INPUT_SCRIPT || (refusable && !in->batched);

    /* A script has loaded by now, and a snapshot would give work another number. */
    if (in->kind != QV_INPUT_RESULT && repair(j) && in->kind == QV_INPUT_SCRIPT) return QV_OK;
    note_lack_of_memory(j);

    /* What keeps it from being compacted may be waiting for the clock. */
    if (j->broken && in->kind == QV_INPUT_RESUME) return QV_OK;
    size_t start = j->backlog.length;
    bool appended = append_input(j, in, &err);

    /* The rest of a batch is written with its end, so a full disk cannot refuse half of one. */
    if (appended && j->in_batch && in->batched && !in->image) {
        if (j->backlog.length > LARGEST_VALUE / 16) flush(j, NULL, false, &(error_state){0});
        j->steps++;
        return QV_OK;
    }
    bool written = appended && flush(j, in->image, is_answered && j->desc.sync, &err);
    if (refusable && !written) {
        j->backlog.length = start;
    } else {
        j->steps++;
        j->in_batch = in->batched;
        j->broken |= !appended;
    }

    /* A disk that stays full is reported once. */
    if (err.status != QV_SYSTEM || !j->failing) qv__hand_over_error(w, &err, NULL);
    if (written || err.status == QV_SYSTEM) j->failing = !written;
    return err.status;
}

bool qv__record_note(qv_journal *j, const json_t *note, error_state *err) {
    if (repair(j)) return true;
    if (!is_unbroken(j, err)) return false;
    json_t *record =
        qv__with_member(begin_record(j, "note", j->held_at), "value", json_incref((json_t *)note));
    j->broken = !append(j, with_checksum(j, record, err), err);
    j->steps++;
    return !j->broken && flush(j, NULL, j->desc.sync, err);
}

/* A journal that begins with the program's start cannot stand for several loads with one. */
static json_t *encode_scripts(qv_journal *j, bool snapshot, error_state *err) {
    json_t *items = json_array();
    for (const script_link *s = NULL; (s = qv__next_script(j->world, s));) {
        if (!s->number || !s->sources || (s->was_reloaded && !snapshot)) continue;
        qv_input load = {QV_INPUT_SCRIPT, .script = s->number, .sources = s->sources,
                         .source_count = s->source_count};
        json_t *record = json_pack("{s:s}", "kind", qv__input_names[load.kind]);
        items = qv__with_element(items, qv__with_input(record, &load, NULL, err));
    }
    return items;
}

typedef struct type_check {
    qv_world *world;
    error_state *error;
} type_check;

/* A restart reads the snapshot before any rule has run, so it knows only the types of set-up. */
static qv_status check_known(const qv_fact *fact, void *user) {
    const type_check *c = user;
    const qv_type *type =
        fact->kind == QV_FACT_VALUE || fact->kind == QV_FACT_TIMER || fact->kind == QV_FACT_LINK
            ? fact->value.type
            : NULL;
    if (!type || qv__is_known_from_set_up(c->world, type)) return QV_OK;
    qv__fail(c->error, QV_MISUSE, NULL,
             "a restart would not know %s; register it before qv_journal_start", type->name);
    return QV_MISUSE;
}

static bool write_header(qv_journal *j, bool snapshot, FILE *file, error_state *err) {
    qv_fault fault;
    if (snapshot && qv__check_plugins_are_as_set_up(j->world, &fault))
        return qv__fail(err, QV_PENDING, NULL, "it cannot be compacted: %s", fault.text);
    json_t *header = json_pack("{s:s,s:i,s:o,s:b,s:o,s:o,s:o}", "format", JOURNAL_FORMAT, "version",
                               QV_JOURNAL_VERSION, "seed", json_sprintf("%" PRIu64, j->desc.seed),
                               "snapshot", snapshot, "revision", qv__encode_uint(j->desc.revision),
                               "run", qv__encode_uint(snapshot ? qv__run_name(j->world) : j->run),
                               "scripts", encode_scripts(j, snapshot, err));
    text_buffer text = {0};
    if (qv__write_checked(err, &text, header)) fwrite(text.bytes, 1, text.length, file);
    qv__buffer_clear(&text, 0);
    fputc('\n', file);
    qv_save_desc save = {.skip = j->desc.skip, .revision = j->desc.revision};
    if (snapshot && !err->status && qv__is_at_rest(j->world))
        qv_describe(j->world, QV_WORLD, save.skip, check_known, &(type_check){j->world, err});
    return !err->status && (!snapshot || qv__write_world(j->world, &save, file, err));
}

/* Where the old file has to be closed first, it is taken again if it stays. If something else has
 * it by then, the journal goes on only once it can be compacted. */
static void commit_new_file(qv_journal *j, atomic_file *temporary, error_state *err) {
    bool lets_go = !CAN_REPLACE_OPEN_FILE && !err->status && j->fd >= 0;
    if (lets_go) {
        qv__syncer_stop(&j->syncer);
        qv__close_file(j->fd);
        j->fd = -1;
    }
    qv__atomic_commit(temporary, err);
    if (!lets_go || temporary->committed) return;
    j->fd = qv__open_locked(&(error_state){0}, j->desc.path, OPEN_TO_UPDATE);
    j->broken |= !qv__sync_file(j->fd);
}

bool qv__begin_file(qv_journal *j, bool snapshot, error_state *err) {
    atomic_file temporary;
    qv__use_checkpoint(j->world, true);
    bool written = qv__atomic_open(&temporary, err, j->desc.path, JOURNAL_FORMAT) &&
                   write_header(j, snapshot, temporary.file, err);
    qv__use_checkpoint(j->world, false);
    int fd = written ? qv__duplicate_file(fileno(temporary.file)) : -1; /* it shares the lock */
    if (written && fd < 0) qv__fail_for_errno(err, "write it");
    commit_new_file(j, &temporary, err);
    if (temporary.committed) {
        qv__syncer_stop(&j->syncer);
        int old = j->fd;
        j->fd = fd;
        fd = old;
        j->size = qv__stream_offset(temporary.file);
        j->backlog.length = 0;
        j->steps = j->next_check = 0;
        j->broken = j->failing = false;
        if (snapshot) qv__take_lack_of_memory(j->world);
        if (snapshot) qv__input_renumber(j->world);
        if (snapshot) qv__clear_undo_stacks(j->world);
        qv__upgrade(j, j->desc.revision);
    }
    bool committed = temporary.committed;
    if (fd >= 0) qv__close_file(fd);
    qv__atomic_close(&temporary);
    return committed;
}

/* Copies the file to the first of PATH.old, PATH.old2 and so on that is free. */
static bool keep_copy(qv_journal *j, error_state *err) {
    char name[LONGEST_PATH + sizeof ".old4294967295"], bytes[BUFSIZ];
    snprintf(name, sizeof name, "%s.old", j->desc.path);
    for (unsigned n = 2; qv__describe_path(name, &(file_facts){0}); n++)
        snprintf(name, sizeof name, "%s.old%u", j->desc.path, n);
    atomic_file copy;
    ptrdiff_t count = qv__atomic_open(&copy, err, name, JOURNAL_FORMAT);
    for (int64_t at = 0;
         count > 0 && (count = qv__read_file_at(j->fd, bytes, sizeof bytes, at)) > 0; at += count)
        fwrite(bytes, 1, (size_t)count, copy.file);
    if (count < 0) qv__fail_for_errno(err, "write it");
    qv__atomic_commit(&copy, err);
    qv__atomic_close(&copy);
    err->file = j->desc.path;
    return !err->status;
}

bool qv__continue_file(qv_journal *j, error_state *err) {
    char last = 0;
    if (j->differs && !keep_copy(j, err)) return false;
    if (!qv__resize_file(j->fd, j->size) || qv__read_file_at(j->fd, &last, 1, j->size - 1) != 1)
        return qv__fail_for_errno(err, "write it");
    if (last != '\n') qv__buffer_put(&j->backlog, "\n");
    if (j->backlog.failed) return qv__fail_for_memory(err);
    if (!qv__is_old(j)) return true;

    qv__upgrade(j, j->desc.revision);
    json_t *record = begin_own_record(j, "upgrade");
    record = qv__with_member(record, "run", qv__encode_uint(qv__run_name(j->world)));
    return append(j, qv__with_member(record, "revision", qv__encode_uint(j->revision)), err) &&
           flush(j, NULL, true, err);
}

bool qv__end_file(qv_journal *j, bool checked, error_state *err) {
    if (checked) repair(j);
    qv__syncer_stop(&j->syncer);
    if (j->syncer.error)
        qv__fail(err, QV_SYSTEM, NULL, "cannot sync it: %s", strerror(j->syncer.error));
    if (checked && !j->broken && !err->status)
        append(j, with_checksum(j, begin_own_record(j, "check"), err), err);
    return flush(j, NULL, true, err);
}
