/* The gate decides what becomes of a change while a world's input is being recorded. It goes by the
 * code that asks:
 *
 * - *Outside* code is the program's own, at the root or in a batch. Its changes are input, so they
 *   are told to the listener first.
 * - *Repeated* code is the callbacks that input sets off, which a replay runs again. Its changes
 *   pass.
 * - Any other callback would not run in a replay, so its changes are refused. Either it is *late*,
 *   having been made by outside code since recording began, or no input set it off.
 *
 * Transient types, and those that the journal skips, always pass. */
#ifndef QV_WORLD_GATE_H
#define QV_WORLD_GATE_H

#include "world/world.h"

/* NULL ends the recording. */
void qv__set_gate(qv_world *w, admit_fn *tell);

qv_status qv__admit_slowly(qv_world *w, const qv_input *in);

/* Every call that changes what a save holds asks this first, from within its frame. */
#define qv__admit(w, ...)                                                                          \
    (UNLIKELY(qv__is_gated(w)) ? qv__admit_slowly(w, &(qv_input){__VA_ARGS__}) : QV_OK)

/* The same for an edit, which has no frame. */
qv_status qv__admit_edit(qv_world *w, type_record *r, qv_entity e, bool quiet);

/* For a change that cannot be recorded: it passes only in repeated code. */
qv_status qv__admit_unrecordable(qv_world *w, const char *what, const char *instead);

/* Refuses a type that only outside code has made known. It may be NULL. */
qv_status qv__admit_type(qv_world *w, const qv_type *type);

/* Whether changes of this type need no record. */
bool qv__is_unrecorded(const qv_world *w, const qv_type *type);

/* Within a call's frame, whether outside code made the call. */
bool qv__is_called_from_outside(const qv_world *w);

/* Before a call's frame, whether its change would be recorded or refused, and not simply pass. */
bool qv__meets_gate(const qv_world *w);

/* Whether a change that is made now would be recorded, or there is no journal to mind it. */
bool qv__needs_no_replay(const qv_world *w);

/* Within a call's frame, whether a callback that it makes is late. */
bool qv__makes_late_callbacks(const qv_world *w);

/* Between these, the code at the present depth is outside code if `is_outside`. It is for the body
 * of a query, say, which stands for its caller. */
typedef struct outside_scope {
    bool is_open;
    uint32_t outer_depth, first_edit;
} outside_scope;

outside_scope qv__open_outside_scope(qv_world *w);
void qv__close_outside_scope(qv_world *w, outside_scope opened);

static inline outside_scope qv__outside_begin(qv_world *w, bool is_outside) {
    return UNLIKELY(is_outside) ? qv__open_outside_scope(w) : (outside_scope){0};
}

static inline void qv__outside_end(qv_world *w, outside_scope opened) {
    if (UNLIKELY(opened.is_open)) qv__close_outside_scope(w, opened);
}

/* Tells the listener of outside code's input that cannot be refused. */
void qv__tell_in_batch(qv_world *w, const qv_input *in);

/* Around a trial or an undo, whose tree runs inside its caller. Nothing in a preview needs a
 * record. The second comes before the rules of one that outside code has run: its batch ends, or
 * else goes on afterwards. */
typedef struct outer_gate {
    uint32_t outside_depth;
    int late_runs;
    bool in_batch, in_input;
} outer_gate;

outer_gate qv__begin_inner_gate(qv_world *w, bool is_preview);
qv_status qv__pause_outside_batch(qv_world *w, outer_gate *outer, bool ends);
void qv__end_inner_gate(qv_world *w, outer_gate outer);

/* Says that the callbacks which run from now on are part of an input that has been told, such as a
 * turn of the loop. Gives what to say afterwards. */
static inline bool qv__set_in_input(qv_world *w, bool in_input) {
    bool outer = w->gate.in_input;
    w->gate.in_input = in_input;
    return outer;
}

/* Around the run of a late callback that is no observer: first 1, and then -1. */
static inline void qv__count_late_runs(qv_world *w, int step) { w->gate.late_runs += step; }

/* Says that a replay is running the callbacks. */
static inline void qv__set_feeding(qv_world *w, bool feeding) { w->gate.is_feeding = feeding; }

static inline list *qv__scripts(qv_world *w) { return &w->gate.scripts; }
static inline uint32_t qv__count_script(qv_world *w) { return ++w->gate.scripts_opened; }

/* For the executor: the outermost batch is about to end, and its tree is about to run. */
void qv__end_outside_edits(qv_world *w);
void qv__end_outside_batch(qv_world *w);

void qv__gate_free(qv_world *w);

#endif
