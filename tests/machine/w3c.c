/* The functions have the standard's names. It differs in three ways, which are marked. */
#include "w3c.h"

#include <string.h>

#include "support/test.h"

#define EACH_IN(s, set)                                                                            \
    for (int s = 0; s < MODEL_STATES; s++)                                                         \
        if ((set)&only(s))

typedef struct transition_set {
    int count;
    const model_transition *items[MODEL_STATES];
} transition_set;

typedef struct entry_set {
    state_set states, defaults;
    const model_transition *history_content[MODEL_STATES];
} entry_set;

void log_happening(run_log *log, happening what, int number, state_set active) {
    assert_true(log->count < MODEL_NOTES);
    log->notes[log->count++] = (uint64_t)what << 48 | (uint64_t)number << 32 | active;
}

static void enqueue(event_queue *q, int event) {
    assert_true(q->count < MODEL_NOTES);
    if (event != NO_EVENT) q->events[q->count++] = event;
}

static int dequeue(event_queue *q, int place) {
    int event = q->events[place];
    memmove(q->events + place, q->events + place + 1, (size_t)(--q->count - place) * sizeof event);
    return event;
}

bool is_descendant(const model *m, int state, int ancestor) {
    while (state > 0) {
        state = m->states[state].parent;
        if (state == ancestor) return true;
    }
    return false;
}

static bool is_history(const model *m, int s) { return m->states[s].kind >= SHALLOW; }

static state_set descendants(const model *m, int ancestor) {
    state_set found = 0;
    for (int s = 1; s < m->state_count; s++) found |= is_descendant(m, s, ancestor) ? only(s) : 0;
    return found;
}

static state_set child_states(const model *m, int parent) {
    state_set found = 0;
    for (int s = 1; s < m->state_count; s++)
        found |= m->states[s].parent == parent && !is_history(m, s) ? only(s) : 0;
    return found;
}

static bool is_compound(const model *m, int s) {
    return m->states[s].kind == PLAIN && child_states(m, s);
}

static state_set effective_targets(const w3c_run *r, const model_transition *t) {
    state_set found = 0;
    EACH_IN(s, t->targets) {
        found |= !is_history(r->model, s) ? only(s)
                 : r->history_values[s]   ? r->history_values[s]
                                          : effective_targets(r, r->model->states[s].initial);
    }
    return found;
}

/* Difference 1: a history state counts as itself here. With its value, the standard can enter a
 * state that it has not exited. */
static int transition_domain(const model *m, const model_transition *t) {
    int s = t->source;
    if (s == 0 || (t->is_internal && is_compound(m, s) && !(t->targets & ~descendants(m, s))))
        return s;
    do {
        s = m->states[s].parent;
    } while (!is_compound(m, s) || t->targets & ~descendants(m, s));
    return s;
}

static state_set exit_set(const w3c_run *r, const model_transition *t) {
    return t->targets ? r->configuration & descendants(r->model, transition_domain(r->model, t))
                      : 0;
}

static transition_set remove_conflicting_transitions(w3c_run *r, const transition_set *enabled) {
    transition_set filtered = {0};
    for (int i = 0; i < enabled->count; i++) {
        const model_transition *t1 = enabled->items[i];
        transition_set kept = {0};
        bool is_preempted = false;
        for (int k = 0; k < filtered.count; k++) {
            const model_transition *t2 = filtered.items[k];
            if (!(exit_set(r, t1) & exit_set(r, t2))) {
                kept.items[kept.count++] = t2;
            } else if (!is_descendant(r->model, t1->source, t2->source)) {
                is_preempted = true;
            }
        }
        kept.items[kept.count++] = t1;
        if (!is_preempted) filtered = kept;
    }
    r->preemptions += enabled->count - filtered.count;
    return filtered;
}

static const model_transition *first_enabled(const w3c_run *r, int s, int event) {
    for (int i = 0; i < r->model->transition_count; i++) {
        const model_transition *t = &r->model->transitions[i];
        bool matches = event == NO_EVENT ? !t->events : t->events >> event & 1;
        if (t->source == s && !t->is_initial && matches && r->log.fuel > 0 &&
            (!t->needs || r->configuration & only(t->needs)))
            return t;
    }
    return NULL;
}

static bool defers(const model *m, int s, int event) {
    return event != NO_EVENT && m->states[s].defers >> event & 1;
}

static void add_once(transition_set *set, const model_transition *t) {
    for (int i = 0; i < set->count; i++) {
        if (set->items[i] == t) return;
    }
    set->items[set->count++] = t;
}

/* Difference 2: a state that defers the event hides it from its ancestors. */
static transition_set select_transitions(w3c_run *r, int event) {
    const model *m = r->model;
    transition_set offered = {0}, enabled = {0};
    state_set deferring = 0;
    EACH_IN(atomic, r->configuration) {
        for (int s = atomic; s > 0 && !child_states(m, atomic); s = m->states[s].parent) {
            const model_transition *t = first_enabled(r, s, event);
            if (t) add_once(&offered, t);
            if (!t && defers(m, s, event)) deferring |= only(s);
            if (t || defers(m, s, event)) break;
        }
    }
    for (int i = 0; i < offered.count; i++) {
        if (!(descendants(m, offered.items[i]->source) & deferring))
            add_once(&enabled, offered.items[i]);
    }
    if (deferring && enabled.count == 0) enqueue(&r->deferred, event);
    return remove_conflicting_transitions(r, &enabled);
}

static void execute_content(w3c_run *r, const model_transition *t) {
    log_happening(&r->log, ACTED, (int)(t - r->model->transitions), r->configuration);
    r->log.fuel -= !t->is_initial;
    enqueue(&r->internal, t->raises);
}

static void record_history(w3c_run *r, int h) {
    const model *m = r->model;
    int parent = m->states[h].parent;
    r->history_values[h] = 0;
    EACH_IN(s, r->configuration & descendants(m, parent)) {
        if (m->states[h].kind == DEEP ? !child_states(m, s) : m->states[s].parent == parent)
            r->history_values[h] |= only(s);
    }
}

static void exit_states(w3c_run *r, const transition_set *enabled) {
    const model *m = r->model;
    state_set leaving = 0;
    for (int i = 0; i < enabled->count; i++) leaving |= exit_set(r, enabled->items[i]);
    for (int h = 1; h < m->state_count; h++) {
        if (is_history(m, h) && leaving & only(m->states[h].parent)) record_history(r, h);
    }
    for (int s = MODEL_STATES - 1; s > 0; s--) {
        if (!(leaving & only(s))) continue;
        log_happening(&r->log, EXITED, s, r->configuration);
        enqueue(&r->internal, m->states[s].raises_on_exit);
        r->configuration &= ~only(s);
    }
}

static void add_descendant_states(w3c_run *r, int state, entry_set *e);

static void add_other_regions(w3c_run *r, int parallel, entry_set *e) {
    EACH_IN(child, child_states(r->model, parallel)) {
        if (!(e->states & descendants(r->model, child))) add_descendant_states(r, child, e);
    }
}

static void add_ancestor_states(w3c_run *r, int state, int ancestor, entry_set *e) {
    for (int s = r->model->states[state].parent; s != ancestor; s = r->model->states[s].parent) {
        e->states |= only(s);
        if (r->model->states[s].kind == PARALLEL) add_other_regions(r, s, e);
    }
}

static void add_targets(w3c_run *r, state_set targets, int ancestor, entry_set *e) {
    EACH_IN(s, targets) add_descendant_states(r, s, e);
    EACH_IN(s, targets) add_ancestor_states(r, s, ancestor, e);
}

static void add_descendant_states(w3c_run *r, int state, entry_set *e) {
    const model_state *s = &r->model->states[state];
    if (is_history(r->model, state)) {
        state_set value = r->history_values[state];
        r->recalls += value != 0;
        if (!value) e->history_content[s->parent] = s->initial;
        add_targets(r, value ? value : s->initial->targets, s->parent, e);
        return;
    }
    e->states |= only(state);
    if (s->kind == PARALLEL) add_other_regions(r, state, e);
    if (!is_compound(r->model, state)) return;
    e->defaults |= only(state);
    add_targets(r, s->initial->targets, state, e);
}

static bool is_in_final_state(const w3c_run *r, int state) {
    const model *m = r->model;
    bool is_parallel = m->states[state].kind == PARALLEL, has_one = false, has_all = true;
    EACH_IN(s, child_states(m, state)) {
        has_one |= m->states[s].kind == FINAL && r->configuration & only(s);
        has_all &= is_in_final_state(r, s);
    }
    return is_parallel ? has_all : has_one;
}

/* Difference 3: done passes up through any number of parallel states, as the standard's text says.
 * Its algorithm stops at the first. */
static void finish(w3c_run *r, int state) {
    const model *m = r->model;
    r->has_halted = state == 0;
    if (r->has_halted) return;
    enqueue(&r->internal, DONE + state);
    for (int s = m->states[state].parent; m->states[s].kind == PARALLEL && is_in_final_state(r, s);
         s = m->states[s].parent) {
        enqueue(&r->internal, DONE + s);
        r->parallels_done++;
    }
}

static void enter_states(w3c_run *r, const transition_set *enabled) {
    const model *m = r->model;
    entry_set e = {0};
    for (int i = 0; i < enabled->count; i++) {
        const model_transition *t = enabled->items[i];
        EACH_IN(s, t->targets) add_descendant_states(r, s, &e);
        EACH_IN(s, effective_targets(r, t)) add_ancestor_states(r, s, transition_domain(m, t), &e);
    }
    EACH_IN(s, e.states) {
        r->configuration |= only(s);
        log_happening(&r->log, ENTERED, s, r->configuration);
        enqueue(&r->internal, m->states[s].raises_on_entry);
        if (e.defaults & only(s)) execute_content(r, m->states[s].initial);
        if (e.history_content[s]) execute_content(r, e.history_content[s]);
        if (m->states[s].kind == FINAL) finish(r, m->states[s].parent);
    }
}

static void microstep(w3c_run *r, const transition_set *enabled) {
    exit_states(r, enabled);
    for (int i = 0; i < enabled->count; i++) execute_content(r, enabled->items[i]);
    enter_states(r, enabled);
}

static int take_undeferred(w3c_run *r) {
    for (int i = 0; i < r->deferred.count; i++) {
        bool is_deferred = false;
        EACH_IN(s, r->configuration) is_deferred |= defers(r->model, s, r->deferred.events[i]);
        r->releases += !is_deferred;
        if (!is_deferred) return dequeue(&r->deferred, i);
    }
    return NO_EVENT;
}

static void finish_macrostep(w3c_run *r) {
    while (!r->has_halted) {
        transition_set enabled = select_transitions(r, NO_EVENT);
        if (enabled.count == 0) {
            int event = r->internal.count ? dequeue(&r->internal, 0) : take_undeferred(r);
            if (event == NO_EVENT) return;
            enabled = select_transitions(r, event);
        }
        microstep(r, &enabled);
    }
}

void w3c_start(w3c_run *r) {
    microstep(r, &(transition_set){1, {r->model->states[0].initial}});
    finish_macrostep(r);
}

void w3c_send(w3c_run *r, int event) {
    if (r->has_halted) return;
    transition_set enabled = select_transitions(r, event);
    microstep(r, &enabled);
    finish_macrostep(r);
}
