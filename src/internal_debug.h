/* What the inspector, and the libraries that a trace must explain, ask of the core. It is not
 * installed. Nothing here runs users' code, or changes what the program will do. */
#ifndef QV_INTERNAL_DEBUG_H
#define QV_INTERNAL_DEBUG_H

#include <quiver/chart.h>
#include <quiver/signal.h>
#include <quiver/trace.h>

#include "base/list.h"
#include "base/message.h"

/* For a script: how a trace shows a type's values, the line of a derived state, and the line of the
 * root calls from now on. That last is copied, and NULL ends it. */
QV_API void qv__describe_type_with(qv_world *w, const qv_type *type,
                                   void (*describe)(message *m, const void *value));
QV_API void qv__set_derivation_site(qv_world *w, const qv_type *type, const char *site);
QV_API void qv__trace_root_calls_at(qv_world *w, const char *place);

/* For a call that is put off: the first keeps that place as a number, and the second goes back. */
QV_API uint64_t qv__place_of_root_calls(const qv_world *w);
QV_API void qv__trace_root_calls_from(qv_world *w, uint64_t place);

/* In a batch: what follows in it is traced as an edit on the inspector's page. Give the second what
 * the first gave, before the batch ends. */
QV_API uint64_t qv__begin_inspector_edit(qv_world *w);
QV_API void qv__end_inspector_edit(qv_world *w, uint64_t id);

/* Following a trace */

typedef enum sighting_kind {
    SAW_OTHER,
    SAW_WRITE, /* of a component or a link */
    SAW_SIGNAL,
    SAW_MOVE,
    SAW_DEATH,
    SAW_TROUBLE,
    SAW_ERROR,
} sighting_kind;

/* An entry as it is recorded. With no type, the values are strings. Either may be NULL. */
typedef struct sighting {
    sighting_kind kind;
    uint64_t id, signal;
    qv_entity entity;
    const qv_type *type;
    const char *name;
    const void *before, *after;
} sighting;

typedef struct trace_follower {
    chain link;

    /* It may make no call. Giving true asks for `rests` at the end of the tree. */
    bool (*sees)(struct trace_follower *self, const sighting *seen);

    /* All from that id on has been taken back. */
    void (*drops)(struct trace_follower *self, uint64_t first);

    /* The world is at rest and pinned, perhaps in the middle of a turn. Gives whether it stopped
     * there, in which case it may have made root calls. */
    bool (*rests)(struct trace_follower *self, bool is_after_tick);
} trace_follower;

/* The world must have been traced. It stays until it is taken out of the chain. The costs of
 * callbacks are counted only while there is one. */
QV_API void qv__follow_trace(qv_world *w, trace_follower *f);

/* Between true and false the world's time stands still, and no journal can tell. */
QV_API void qv__stop_time(qv_world *w, bool is_stopped);

/* Whether the world has a tick of the program's own. */
QV_API bool qv__has_ticks(const qv_world *w);

/* Reading a trace. The copies that these give are NULL if there is no memory. */

/* 0 if there is none. */
QV_API uint64_t qv__newest_entry(const qv_world *w);

/* It asks about the first of these that is set, or else about the entity's death. */
typedef struct why_question {
    uint64_t entry;
    qv_signal signal;
    const char *machine;
    const qv_type *type;
    qv_entity entity, target; /* the second is for one link of a relation, and may be QV_NONE */
} why_question;

/* The latest cause, and its causes. */
QV_API qv_trace *qv__take_why(qv_world *w, const why_question *q);

/* An entry, and at most this many of its causes. */
QV_API qv_trace *qv__take_entry(qv_world *w, uint64_t id, uint32_t causes);

/* Some of one tree: its first entries and its troubles, or those about one entity with their
 * causes.
 */
typedef struct tree_part {
    uint64_t first, last; /* the ids of all that the ring still has of it */
    qv_trace *entries;
} tree_part;

/* The newest tree between the two ids, which are left out, that has more than runs. With `only`, it
 * must have an entry about that entity. `first` is 0 if there is none. */
QV_API tree_part qv__take_tree(qv_world *w, uint64_t after, uint64_t before, qv_entity only,
                               uint32_t most_entries);

/* One past the last id of the entry's tree; or 0 if the ring no longer has the entry. */
QV_API uint64_t qv__end_of_tree(const qv_world *w, uint64_t id);

/* A tally counts the entries that are alike, and keeps the latest. They come newest first. */
typedef enum tally_kind { TALLY_OF_PROBLEMS, TALLY_OF_TRIALS, TALLY_KINDS } tally_kind;
typedef struct tally {
    uint64_t key, count, latest;
} tally;

QV_API const tally *qv__tallies(const qv_world *w, tally_kind kind, size_t *count);

/* The entities whose deaths are remembered, until `visit` gives false. A name may be empty. */
typedef bool death_fn(qv_entity e, const char *name, void *user);
QV_API void qv__each_death(qv_world *w, death_fn *visit, void *user);

/* Listing what a world has. Each stops, and gives false, if `visit` does or memory runs out. */

/* All the callbacks of one kind, name and line. */
typedef struct callback_row {
    const char *kind, *name, *source;
    const char *hears; /* the triggers of the first that is an observer */
    uint64_t alive, runs;
    double total, longest;
} callback_row;

QV_API bool qv__each_callback(qv_world *w, bool (*visit)(const callback_row *row, void *user),
                              void *user);
QV_API void qv__reset_costs(qv_world *w);

/* A signal, a computed or an effect; or a part of the store that one of those reads. */
typedef struct graph_node {
    uint64_t key;     /* which no other has just now */
    qv_signal signal; /* of the first two */
    const char *kind, *name, *source, *value;
    qv_entity entity; /* that the last is about, if any */
    bool is_stale, has_failed;
    const uint64_t *sources; /* their keys */
    size_t source_count;
} graph_node;

/* Visits up to `most` whose names contain the text, and the sources of those. `*count` is how many
 * have such names. */
QV_API bool qv__each_node(qv_world *w, const char *sought, size_t most, size_t *count,
                          bool (*visit)(const graph_node *n, void *user), void *user);

typedef struct chart_edge {
    int from, to;     /* either may be QV_NO_STATE */
    const char *when; /* such as "on Push if ..." */
} chart_edge;

/* A crowd, one member of it, or a single machine. */
typedef struct chart_view {
    const char *name, *source;
    const qv_chart *chart;
    bool is_crowd;
    size_t members;
    size_t counts[QV_MAX_STATES];
    bool is_parallel[QV_MAX_STATES];
    const chart_edge *edges;
    size_t edge_count;
} chart_view;

/* Visits all of the world's, or the members that an entity has. */
QV_API bool qv__each_chart(qv_world *w, qv_entity member,
                           bool (*visit)(const chart_view *view, void *user), void *user);

/* Whether the type is a computed state, which cannot be set. */
QV_API bool qv__is_computed_state(qv_world *w, const qv_type *type);

/* libquiver-json: `between` is called with the steps so far, before each record of a replay that is
 * in no batch. If it gives false, the replay ends there. */
struct qv_journal;
typedef bool between_steps_fn(uint64_t steps, void *user);
QV_API void qv__follow_replay(struct qv_journal *j, between_steps_fn *between, void *user);

/* libquiver-net: an inspector of a recording, which prints its address. It is given a new world for
 * each replay, and is the `user` of the third. The fourth waits at the replay's end, and gives
 * whether to destroy the world and replay again. The last comes once no world is left. */
struct inspector;
QV_API struct inspector *qv__inspect_recording(qv_fault *fault);
QV_API qv_status qv__inspect_replay(struct inspector *in, qv_world *w);
QV_API between_steps_fn qv__inspect_between_steps;
QV_API bool qv__inspect_end_of_replay(struct inspector *in, uint64_t steps);
QV_API void qv__close_recording(struct inspector *in);

#endif
