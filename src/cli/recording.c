/* --record and --replay. */
#include <inttypes.h>
#include <jansson.h>
#include <quiver/journal.h>
#include <quiver/reflect.h>
#include <quiver/snapshot.h>
#include <stdio.h>
#include <string.h>

#include "internal_debug.h"
#include "session.h"

typedef struct {
    const char *name, *text;
} Source;
static QV_DATA(Source, QV_FIELDS(name, text));

/* In a journal of format version 1, each load of the script or of a snapshot is a note. */
bool persistence_loads_script(const session *s) {
    return s->persistence.journal && qv_journal_version(s->persistence.journal) == 1;
}

/* A load that fails here failed in the recording too, or the checksum will tell. */
static qv_status redo_script(session *s, const json_t *files) {
    size_t count = json_array_size(files);
    if (count == 0) return qv_script_load(s->script, s->options.file);
    qv_source *sources = calloc(count, sizeof *sources);
    qv_status status = sources ? QV_OK : QV_NO_MEMORY;
    for (size_t i = 0; i < count && !status; i++) {
        Source file;
        status = qv_from_json(s->world, json_array_get(files, i), &file, qv_type_of(Source));
        if (!status)
            sources[i] = (qv_source){file.name, file.text, file.text ? strlen(file.text) : 0};
    }
    if (!status) qv_script_load_sources(s->script, sources, count);
    for (size_t i = 0; sources && i < count; i++)
        qv_value_destroy(s->world, qv_type_of(Source), &(Source){sources[i].name, sources[i].text});
    free(sources);
    return status;
}

static qv_status redo(qv_world *w, const json_t *note, void *user) {
    const json_t *files = json_object_get(note, "script");
    const char *snapshot = json_string_value(json_object_get(note, "snapshot"));
    if (files) return redo_script(user, files);
    return snapshot ? qv_load(w, NULL, .text = snapshot) : QV_INVALID;
}

bool persistence_open(session *s) {
    run_options *o = &s->options;
    if (!o->record && !o->replay) return true;
    qv_fault fault;
    s->persistence.journal = qv_journal_open(s->world, o->replay ? o->replay : o->record,
                                             o->replay ? QV_REPLAY : QV_RECORD, .seed = o->seed,
                                             .redo = redo, .user = s, .fault = &fault);
    if (!s->persistence.journal) return session_report(s, &fault);
    o->seed = qv_journal_seed(s->persistence.journal);
    return true;
}

bool persistence_start(session *s) {
    qv_journal *journal = s->persistence.journal;
    qv_fault fault;
    s->has_replayed = s->options.replay != NULL;
    if (s->replay_inspector) qv__follow_replay(journal, s->between_steps, s->replay_inspector);
    if (journal && qv_journal_start(journal, &fault)) return session_report(s, &fault);
    if (!s->options.replay || s->replay_inspector) return true;
    fflush(stdout);
    uint64_t steps = qv_journal_steps(journal);
    fprintf(stderr, "quiver: replayed %" PRIu64 " %s\n", steps,
            s->has_diverged ? "steps"
            : steps == 1    ? "step as it was recorded"
                            : "steps as they were recorded");
    return true;
}
