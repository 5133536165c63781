/* A journal file has a header line, perhaps a snapshot, and then one record for each step, which
 * is an input or a note. An input's checksum is of the world just before it, and a note's just
 * after. docs/formats.md sets it out. */
#ifndef QV_JSON_JOURNAL_H
#define QV_JSON_JOURNAL_H

#include <quiver/input.h>
#include <quiver/journal.h>

#include "internal_debug.h"
#include "json/snapshot.h"
#include "json/syncer.h"

#define JOURNAL_FORMAT "quiver journal"

struct qv_journal {
    qv_world *world; /* NULL once that has ended, during a replay */
    qv_cleanup with_world;
    input_keeper keeper;
    qv_journal_desc desc; /* owns its path and its list */
    uint64_t steps;
    uint64_t run; /* the name of the world's run, where the file begins */
    bool started, replaying;

    /* journal_replay.c */
    between_steps_fn *between; /* may be NULL */
    void *between_user;
    bool has_snapshot;
    int version;
    bool is_version_1; /* the records that come next are, */
    uint32_t revision; /* and are of this */
    bool differs;      /* from records that are old in either way */
    stream_reader reader;
    error_state read_error;
    decoder header; /* holds the next */
    qv_input *scripts;
    size_t script_count;
    bool has_scripts, recalls_scripts; /* the second if they replace the program's own */

    /* journal_record.c */
    int fd; /* locked, or -1 */
    syncer syncer;
    bool recording, in_batch;
    int64_t size;        /* up to the end of the last whole record */
    text_buffer backlog; /* records of what has happened, which the disk would not take yet */
    bool failing;        /* and has been reported */
    bool broken; /* the records do not lead to this world, so only a snapshot can carry on */
    error_state repair_error; /* why the last try at that failed */
    uint64_t next_check;
    nanos held_at;
};

/* journal_format.c */

/* By qv_input_kind. A time is written only with a last checksum, and is no step. */
extern const char *const qv__input_names[];

/* Adds all but the kind and the time to a record, which it takes. Gives NULL on failure. */
json_t *qv__with_input(json_t *record, const qv_input *in, const qv_type *const *skip,
                       error_state *err);

/* What a record says. It borrows from the JSON and the decoder. */
typedef struct step_record {
    qv_input input;
    uint64_t step, run;
    uint32_t revision;
    const char *kind, *sum, *where;
    const json_t *note;
    qv_value *added; /* by a migration, to a set */
    bool optional;   /* its event was not known from set-up, so a replay may lack it */
    bool is_dropped; /* by a migration */
} step_record;

/* Takes members out of the record. A note or an upgrade has an input of QV_INPUT_TIME. */
bool qv__decode_step(qv_journal *j, decoder *d, json_t *record, step_record *s);

/* journal_replay.c: each fails into `read_error`. The second leaves `size` at the end of the good
 * records. */
bool qv__read_header(qv_journal *j);
bool qv__replay(qv_journal *j);

static inline bool qv__is_old(const qv_journal *j) {
    return j->is_version_1 || j->revision != j->desc.revision;
}

/* The records from here on are of this format, and of this revision. */
void qv__upgrade(qv_journal *j, uint32_t revision);

/* journal_record.c */

/* Puts a new file in the old one's place. */
bool qv__begin_file(qv_journal *j, bool snapshot, error_state *err);
bool qv__continue_file(qv_journal *j, error_state *err);
qv_status qv__record_input(qv_world *w, const qv_input *input, void *journal);
bool qv__record_note(qv_journal *j, const json_t *note, error_state *err);
bool qv__end_file(qv_journal *j, bool checked, error_state *err);

#endif
