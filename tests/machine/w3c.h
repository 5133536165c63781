/* A plain interpreter of the algorithm in appendix D of W3C SCXML, against which charts are tested.
 * A model's states are numbered in document order, from the root at 0, and a set has a bit for
 * each.
 */
#ifndef QV_TESTS_MACHINE_W3C_H
#define QV_TESTS_MACHINE_W3C_H

#include <stdbool.h>
#include <stdint.h>

enum { MODEL_STATES = 32, MODEL_TRANSITIONS = 96, MODEL_EVENTS = 3, MODEL_NOTES = 4096 };

/* An event is a number: one below MODEL_EVENTS, or DONE plus a state. */
enum { NO_EVENT = -1, DONE = MODEL_EVENTS };

typedef uint32_t state_set;
typedef enum node_kind { PLAIN, PARALLEL, FINAL, SHALLOW, DEEP } node_kind;

typedef struct model_transition {
    int source;
    state_set targets;
    uint64_t events; /* a bit for each */
    bool is_internal, is_initial;
    int needs; /* a state that must be active */
    int raises;
} model_transition;

typedef struct model_state {
    int parent;
    node_kind kind;
    int raises_on_entry, raises_on_exit;
    uint64_t defers;
    const model_transition *initial; /* every compound state and history state has one */
} model_state;

typedef struct model {
    int state_count, transition_count;
    model_state states[MODEL_STATES];
    model_transition transitions[MODEL_TRANSITIONS];
} model;

/* What has run, and what was active as it did. Each transition uses fuel, and needs some left. */
typedef enum happening { ENTERED, EXITED, ACTED, RESTED } happening;
typedef struct run_log {
    int fuel, count;
    uint64_t notes[MODEL_NOTES];
} run_log;

void log_happening(run_log *log, happening what, int number, state_set active);

typedef struct event_queue {
    int count, events[MODEL_NOTES];
} event_queue;

typedef struct w3c_run {
    const model *model;
    state_set configuration, history_values[MODEL_STATES];
    bool has_halted;
    event_queue internal, deferred;
    run_log log;
    long preemptions, recalls, parallels_done, releases;
} w3c_run;

static inline state_set only(int state) { return UINT32_C(1) << state; }
bool is_descendant(const model *m, int state, int ancestor);

/* Each runs a whole macrostep. */
void w3c_start(w3c_run *r);
void w3c_send(w3c_run *r, int event);

#endif
