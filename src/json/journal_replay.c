/* Reads a journal's records, feeds them to the world and compares the checksums. */
#include <inttypes.h>
#include <quiver/entity.h>
#include <string.h>

#include "json/journal.h"

typedef struct replayer {
    qv_journal *journal;
    error_state *error;
    decoder decoder;
    uint64_t unchecked; /* the first step since the last checksum; 0 stands for setting up */
    qv_fault last;      /* what the latest step was */
    bool in_batch;
    error_state difference; /* the first, from old records */
} replayer;

/* Passes over records until one has the key, and gives where its value is. `from` is left at the
 * start of the last record that was looked at. */
static file_position find_key(stream_reader *r, const char *key, file_position *from) {
    file_position found = {0};
    while (!found.line && qv__peek(r) != EOF) {
        *from = r->at;
        if (!qv__index_object(r, (const char *const[]){key, NULL}, &found, NULL, NULL))
            return (file_position){0};
    }
    return found;
}

/* Only a replay may try other scripts than those recorded, and then only if they were never
 * reloaded. A fault is left for the replay to meet. */
static bool needs_own_scripts(qv_journal *j) {
    if (j->desc.mode != QV_REPLAY) return true;
    file_position last;
    bool has_reloads = find_key(&j->reader, "sources", &last).line;
    j->read_error.status = QV_OK;
    return has_reloads;
}

static void decode_scripts(qv_journal *j, json_t *items) {
    size_t count = json_array_size(items);
    if (!qv__decoder_hold(&j->header, items)) return;
    j->scripts = qv__decoder_block(&j->header, count * sizeof *j->scripts);
    for (step_record s; !j->read_error.status && j->script_count < count;) {
        if (qv__decode_step(j, &j->header, json_array_get(items, j->script_count), &s))
            j->scripts[j->script_count++] = s.input;
    }
}

static bool check_revision(qv_journal *j, uint32_t revision) {
    return revision <= j->desc.revision ||
           INVALID(&j->read_error, NULL,
                   "it is of revision %" PRIu32 ", and this program is only at %" PRIu32, revision,
                   j->desc.revision);
}

bool qv__read_header(qv_journal *j) {
    enum { FORMAT, VERSION, SEED, SNAPSHOT, REVISION, RUN, SCRIPTS, KEYS };
    static const char *const keys[KEYS + 1] = {"format",   "version", "seed",   "snapshot",
                                               "revision", "run",     "scripts"};
    static const qv_field wide = {.kind = QV_KIND_UINT, .size = sizeof(uint64_t)};
    static const qv_field revision = {.kind = QV_KIND_UINT, .size = sizeof j->revision};
    stream_reader *r = &j->reader;
    error_state *err = j->header.error = &j->read_error;
    file_position positions[KEYS] = {0};
    json_t *values[KEYS];
    if (!qv__index_object(r, keys, positions, NULL, NULL)) return false;
    file_position end = r->at;
    for (size_t i = 0; i < KEYS; i++) values[i] = qv__read_at(r, positions[i]);
    j->revision = 0;
    if (qv__check_format(err, values[FORMAT], values[VERSION], JOURNAL_FORMAT,
                         QV_JOURNAL_VERSION) &&
        qv__decode_element(&j->header, &wide, values[SEED], &j->desc.seed, MEMBER(NULL, "seed")) &&
        values[REVISION])
        qv__decode_element(&j->header, &revision, values[REVISION], &j->revision,
                           MEMBER(NULL, "revision"));
    if (values[RUN])
        qv__decode_element(&j->header, &wide, values[RUN], &j->run, MEMBER(NULL, "run"));
    j->is_version_1 = json_number_value(values[VERSION]) == 1;
    if (j->is_version_1) j->version = 1;
    j->has_snapshot = json_is_true(values[SNAPSHOT]);

    /* Scripts of an older revision may need types that the program no longer has. */
    j->has_scripts = check_revision(j, j->revision) && values[SCRIPTS] && !qv__is_old(j);
    j->recalls_scripts = j->has_scripts && qv__reader_seek(r, end) && needs_own_scripts(j);
    if (j->has_scripts && !err->status) decode_scripts(j, values[SCRIPTS]);
    for (size_t i = 0; i < KEYS; i++) json_decref(values[i]);
    return qv__reader_seek(r, end);
}

static void add_place(qv_world *w, message *m, const world_sums *now, const char *where) {
    world_sums then = {0};
    uint32_t *parts[] = {&then.values, &then.by_entity, &then.by_type};
    enum { DIGITS = 8 };
    if (!where || strlen(where) != DIGITS * COUNT_OF(parts)) return;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        char digits[DIGITS + 1] = {0};
        *parts[i] = (uint32_t)strtoul(memcpy(digits, where + DIGITS * i, DIGITS), NULL, 16);
    }
    if (then.values == now->values) {
        qv__message_add(m, ", in its ids, owners, machines or timers");
        return;
    }
    const qv_type *type = qv__type_that_differs(w, now, &then);
    qv_entity e = qv__entity_that_differs(w, now, &then);
    if (type) qv__message_add(m, ", in %.80s%s", type->name, e ? " of" : "");
    if (!type) qv__message_add(m, e ? ", in several components of" : ", in several components");
    const char *name = e == QV_WORLD ? "the world" : qv_name_of(w, e);
    if (e && name) qv__message_add(m, " %.64s", name);
    if (e && !name) qv__message_add(m, " entity %" PRIu64, e);
}

static void describe_difference(replayer *p, const world_sums *now, const step_record *s,
                                uint64_t first, error_state *err) {
    qv_journal *j = p->journal;
    message m = {0};
    if (j->steps == 0) {
        qv__message_add(&m, "before step 1");
    } else if (first >= j->steps) {
        qv__message_add(&m, "after step %" PRIu64 " (%s)", j->steps, p->last.text);
    } else {
        qv__message_add(&m, "after one of steps %" PRIu64 " to %" PRIu64, first, j->steps);
    }
    add_place(j->world, &m, now, s->where);
    qv__fail(err, QV_DIVERGED, NULL, "the world differs from the recording %s%s", m.text,
             qv__is_old(j)   ? "; it is of an earlier release, and has been played to its end"
             : j->steps == 0 ? "; set it up in the same way"
                             : "");
}

static bool check(replayer *p, const step_record *s) {
    qv_journal *j = p->journal;
    world_sums now;
    if (!s->sum || j->differs || p->in_batch) return true;
    qv_status status = qv__sum_world(j->world, j->desc.skip, &now);
    if (status) return qv__fail(p->error, status, NULL, "%s", qv_status_message(status));
    uint64_t first = p->unchecked;
    p->unchecked = j->steps + 1;
    if (now.all == strtoull(s->sum, NULL, 16)) return true;

    /* Migrated values are bound to differ, so that is no news. */
    j->differs = qv__is_old(j);
    if (j->revision != j->desc.revision) return true;
    p->difference = *p->error;
    describe_difference(p, &now, s, first, j->differs ? &p->difference : p->error);
    return j->differs;
}

/* A mistake, or a limit that trips in a tree, was in the recording too, and is no failure. */
static bool feed(replayer *p, const qv_input *in) {
    qv_world *w = p->journal->world;
    qv_status status = qv_input_feed(w, in);
    if (status != QV_CLOSED && qv__take_lack_of_memory(w)) status = QV_NO_MEMORY;
    if (status == QV_INVALID) {
        return INVALID(p->error, NULL,
                       in->image ? "its snapshot does not fit this program"
                                 : "its time is out of order, or it does not fit its batch");
    }
    if (status == QV_ABSENT && in->kind == QV_INPUT_SCRIPT)
        return INVALID(p->error, NULL, "it loads a script; open that before starting the journal");
    if (status != QV_CLOSED && status != QV_NO_MEMORY) return true;
    return qv__fail(p->error, status, NULL, "%s", qv_status_message(status));
}

static bool redo(replayer *p, const json_t *note) {
    qv_journal *j = p->journal;
    if (!j->desc.redo) return INVALID(p->error, NULL, "it holds a note, and there is no .redo");
    qv_status status = j->desc.redo(j->world, note, j->desc.user);
    if (!j->world) status = QV_CLOSED;
    return !status || qv__fail(p->error, status, NULL, "the note cannot be redone: %s",
                               qv_status_message(status));
}

static void count_step(replayer *p, const step_record *s) {
    const qv_input *in = &s->input;
    const qv_type *type = in->event.type ? in->event.type : in->component.type;
    p->journal->steps++;
    snprintf(p->last.text, sizeof p->last.text, "%.20s%s%.80s at %" PRId64 " ms",
             in->kind == QV_INPUT_END ? "end of a batch" : s->kind, type ? " of " : "",
             type ? type->name : "",
             (in->kind == QV_INPUT_TURN ? in->exact_until : in->exact_now) / NANOS_PER_MS);
}

static qv_image *read_snapshot(qv_journal *j) {
    qv_load_desc desc = {.skip = j->desc.skip,
                         .revision = j->desc.revision,
                         .migrate = j->desc.migrate,
                         .user = j->desc.user};
    return qv__read_image(j->world, &desc, &j->reader);
}

static void destroy_image(qv_world *w, void *image) { qv_image_destroy(image); }

/* A hook may end the world, and the image must not outlast that. */
static bool feed_restore(replayer *p, qv_input *in) {
    if (!in->batched) return INVALID(p->error, NULL, "a restore must be batched");
    in->image = read_snapshot(p->journal);
    if (!in->image) return false;
    qv_world *w = p->journal->world;
    qv_cleanup owner = qv_cleanup_create(w, (qv_owner){0}, destroy_image, in->image);
    bool fed = owner.id ? feed(p, in) : qv__fail_for_memory(p->error);
    if (p->journal->world) {
        qv_cleanup_cancel(w, owner);
        qv_image_destroy(in->image);
    }
    return fed;
}

static bool feed_step(replayer *p, step_record *s) {
    qv_input *in = &s->input;
    p->in_batch = in->batched;
    bool has_member =
        in->kind == QV_INPUT_MACHINE && in->call && strcmp(in->call, MEMBER_IS_RESTORED) == 0;
    if (in->kind == QV_INPUT_RESTORE || has_member) return feed_restore(p, in);

    /* Despawning no entity stands in for what is dropped, and so still begins its batch. */
    qv_input set = {QV_INPUT_DESPAWN,           in->now,
                    .exact_now = in->exact_now, .origin = in->origin,
                    .batched = in->batched,     .lead = in->lead};
    bool fed = feed(p, s->is_dropped ? &set : in);
    set.kind = QV_INPUT_SET;
    set.entity = in->entity;
    for (const qv_value *v = s->added; fed && v && v->type; v++) {
        set.component = *v;
        fed = feed(p, &set);
    }
    return fed;
}

void qv__upgrade(qv_journal *j, uint32_t revision) {
    if (j->is_version_1) qv__end_version_1_order(j->world);
    j->is_version_1 = j->differs = false;
    j->revision = revision;
}

static bool replay_step(replayer *p, step_record *s) {
    qv_journal *j = p->journal;
    if (s->step != j->steps + 1) {
        return INVALID(p->error, NULL, "expected step %" PRIu64 ", found step %" PRIu64,
                       j->steps + 1, s->step);
    }
    if (strcmp(s->kind, "upgrade") == 0) {
        qv__upgrade(j, s->revision);
        qv__join_run(j->world, s->run);
        p->unchecked = j->steps + 1;
        return check_revision(j, s->revision);
    }
    if (strcmp(s->kind, "note") == 0) {
        count_step(p, s);
        return feed(p, &s->input) && redo(p, s->note) && check(p, s);
    }

    /* The sum was taken at the record's time, and what a paused timer has left depends on that. */
    const qv_input *in = &s->input;
    const qv_input time = {QV_INPUT_TIME, in->now, .exact_now = in->exact_now, .lead = in->lead};
    if ((s->sum && !p->in_batch && !feed(p, &time)) || !check(p, s)) return false;
    if (s->input.kind != QV_INPUT_TIME) count_step(p, s);
    return feed_step(p, s);
}

/* A record is written with its line's end last, so one that has none may not have been finished.
 * Any failure to read the one at `start` is dropped if so. */
static bool is_torn(qv_journal *j, file_position start) {
    error_state *err = &j->read_error;
    error_state fault = *err;
    if (fault.status != QV_INVALID) return false;
    bool is_cut_short = j->reader.next == EOF;
    err->status = QV_OK;
    if (is_cut_short || !qv__has_line_end(&j->reader, start)) return true;
    *err = fault;
    return false;
}

static void report_torn(qv_journal *j, const char *what, file_position start) {
    error_state warning = {.file = j->read_error.file, .line = start.line};
    INVALID(&warning, NULL,
            "the last %s is torn and is dropped; the %" PRIu64 " steps before it are kept", what,
            j->steps);
    qv__hand_over_error(j->world, &warning, NULL);
}

/* A batch happens whole or not at all, so its end is looked for before it is begun. */
static bool batch_is_whole(qv_journal *j, file_position start) {
    stream_reader *r = &j->reader;
    file_position next = r->at, last = start;
    if (find_key(r, "end", &last).line) return qv__reader_seek(r, next);
    if (!j->read_error.status || is_torn(j, last)) report_torn(j, "batch", start);
    return false;
}

static bool replay_record(replayer *p) {
    qv_journal *j = p->journal;
    stream_reader *r = &j->reader;
    bool has_more = qv__peek(r) != EOF;
    file_position start = r->at;
    j->size = start.offset;
    json_t *record = has_more ? qv__read_value(r) : NULL;
    if (has_more && !record && is_torn(j, start)) report_torn(j, "record", start);
    step_record s;
    bool going = record && qv__decode_step(j, &p->decoder, record, &s) &&
                 (p->in_batch || !s.input.batched || batch_is_whole(j, start));
    if (going) p->error->line = start.line;
    going = going && replay_step(p, &s);
    json_decref(record);
    qv__decoder_reset(&p->decoder);
    return going;
}

/* Whatever the program has set up, its mods must be on and off as they were in the snapshot. */
static bool switch_mods(qv_journal *j) {
    for (script_link *s = NULL; j->has_scripts && j->world && (s = qv__next_script(j->world, s));) {
        if (!s->mod) continue;
        const qv_input *in = j->scripts, *end = in + j->script_count;
        while (in < end && in->script != s->number) in++;
        if ((in < end) == (qv_mod_state_of(s->mod) == QV_MOD_ON)) continue;
        s->is_recalled = true;
        s->load(s, in < end ? in->sources : NULL, in < end ? in->source_count : 0);
    }
    return j->world ||
           qv__fail(&j->read_error, QV_CLOSED, NULL, "%s", qv_status_message(QV_CLOSED));
}

static bool restore_snapshot(qv_journal *j) {
    qv_image *image = read_snapshot(j);
    qv__join_run(j->world, j->run);
    if (!image || !qv__restore_checkpoint(j->world, image, j->desc.skip, &j->read_error))
        return false;
    qv__input_renumber(j->world);
    return true;
}

bool qv__replay(qv_journal *j) {
    replayer p = {
        .journal = j, .error = &j->read_error, .decoder = {&j->read_error, .world = j->world}};
    bool going = !j->has_snapshot || (switch_mods(j) && restore_snapshot(j));
    while (going && (!j->between || p.in_batch || j->between(j->steps, j->between_user)))
        going = replay_record(&p);
    if (j->world && j->differs) qv__hand_over_error(j->world, &p.difference, NULL);
    return !j->read_error.status;
}

void qv__follow_replay(qv_journal *j, between_steps_fn *between, void *user) {
    j->between = between;
    j->between_user = user;
}
