/* A crowd is many machines that share one runner, and are kept as rows of a member table. To work
 * on a member, the crowd loads its row into a qv_machine. It then stores the row in the bucket for
 * the member's new state. */
#ifndef QV_MACHINE_CROWD_CROWD_H
#define QV_MACHINE_CROWD_CROWD_H

#include <quiver/crowd.h>
#include <quiver/entity.h>

#include "base/map.h"
#include "machine/bodies.h"
#include "machine/crowd/member_table.h"
#include "machine/interpreter.h"
#include "world/gate.h"

/* Each state has two buckets, which come after these. A disabled member has no age, so its
 * timestamp holds its last state instead. */
enum { ARRIVING, DISABLED, FIRST_STATE_BUCKET };

static inline uint32_t qv__awake_bucket(const chart_state *n) {
    return FIRST_STATE_BUCKET + 2U * n->index;
}
static inline uint32_t qv__asleep_bucket(const chart_state *n) { return qv__awake_bucket(n) + 1; }

/* What joins a member to its entity. A trigger on its death lets the member exit while the entity
 * is whole. A limit can silence that observer but not a cleanup, so each member has one too. */
typedef struct entity_link {
    qv_crowd *crowd;
    qv_member member;
    qv_cleanup cleanup;
    list to_compare; /* among those whose state may differ from their entity's; else empty */
    uint64_t origin; /* of the write that put it there */

    /* While the entity is disabled its member's timestamp is paused, so this has the true pause. */
    bool is_held, paused;
    chain switched;
} entity_link;

/* What only a crowd in a world uses. */
typedef struct world_binding {
    const char *name;
    struct shown_state *shown;
    uint32_t shown_count;
    struct deferred_event *released; /* by a reload, newest first; see qv__crowd_take_over */
    qv_state_fn *restored;
    qv_cleanup owned;
    qv_observer entity_observer; /* hears of deaths, and of changes of what is shown */
    map links;                   /* by entity */
    chain *switched;             /* the links whose entities have been disabled or enabled */
    list among_crowds;           /* among the world's crowds */
    uint8_t steps_to_hear_all;   /* see qv__crowd_hear_all */
    bool shares_name;            /* with an older crowd, so input could not name it */
    bool following;              /* the next move is to the state that the entity has already */
} world_binding;

/* stepper.c */
typedef struct crowd_stepper {
    double rate; /* 0 if the program steps it */
    qv_clock clock, read_from;
    micros read_at;
    qv_timer timer;
    uint64_t stepped_in; /* the tree of its latest step */
    bool is_wanted;      /* a member has come to need steps during this call */
    bool has_moved;      /* a member, since the last step */
    qv_status (*step)(qv_crowd *c, double dt, bool adds_time);
} crowd_stepper;

struct qv_crowd {
    runner runner;
    member_table table;
    arena pool;

    qv_machine cursor; /* the member being worked on */
    qv_machine view;   /* the one that qv_crowd_machine gave */
    uint64_t viewed;
    const qv_type *data_type;

    call_queue arrivals; /* joins made by callbacks, and calls on those members */
    map in_a_row;        /* queued calls, by caller and target */
    uint32_t generation; /* how many joins, each made by the last, led to the present one */
    bool end_asked;

    world_binding binding;
    crowd_stepper stepper;
    bucket buckets[];
};

static inline entity_link *qv__link_of(const qv_crowd *c, qv_entity e) {
    return c ? qv__map_pointer(&c->binding.links, (map_key){1, e}) : NULL;
}

static ALWAYS_INLINE void qv__crowd_load(qv_crowd *c, qv_machine *m, uint32_t row) {
    const chart_state *states = c->runner.options.chart->states;
    member_fields at = qv__member_at(&c->table, row);
    m->data = at.data;
    m->storage = at.storage;
    m->jump = at.jump;
    m->row = row;
    m->age = qv__member_age(&c->table, at.stamp);
    m->paused = qv__stamp_paused(at.stamp);
    m->ended = m->sleeps_on = m->has_moved = false;
    m->enabled = at.bucket >= FIRST_STATE_BUCKET;
    m->state = &states[m->enabled ? (at.bucket - FIRST_STATE_BUCKET) / 2 : at.stamp->time_low];
    if (!m->enabled) m->age = 0;

    const history *h = qv__history_of(m);
    m->previous = h && h->previous ? &states[h->previous - 1] : NULL;
    if (!c->table.entity_size) return;
    m->entity = *at.entity;
    const entity_link *link = UNLIKELY(m->paused) ? qv__link_of(c, m->entity) : NULL;
    m->is_held = link && link->is_held;
    if (m->is_held) m->paused = link->paused;
}

/* For an enabled member, and a state whose lane is not the first. */
static inline bool qv__is_in_later_region(const qv_crowd *c, uint32_t row, const chart_state *n) {
    const qv_chart *chart = c->runner.options.chart;
    uint8_t byte = (uint8_t)qv__member_at(&c->table, row).storage[chart->lanes_at + n->lane];
    return byte && qv__state_within(&chart->states[byte - 1], n);
}

/* Loads the cursor, for callbacks to run on. */
static ALWAYS_INLINE qv_machine *qv__crowd_select(qv_crowd *c, uint32_t row) {
    qv__crowd_load(c, &c->cursor, row);
    c->runner.running = &c->cursor;
    return &c->cursor;
}

void qv__crowd_store(qv_crowd *c);

/* Tells a database that the entity's member may have changed. */
static ALWAYS_INLINE void qv__note_member(const qv_crowd *c, qv_entity e) {
    if (e) qv__item_changed(qv__store(c->runner.env.world), ITEM_MEMBER, c, qv__slot(e));
}

/* Loads the view. Gives NULL if the member has left. */
static inline qv_machine *qv__crowd_look_at(qv_crowd *c, uint64_t id) {
    uint32_t row = qv__members_find(&c->table, id);
    c->viewed = id;
    if (row != NO_MEMBER) {
        qv__crowd_load(c, &c->view, row);
        qv__note_member(c, c->view.entity); /* its data may be written through the view */
        return &c->view;
    }
    c->view = (qv_machine){.runner = &c->runner, .ended = true};
    return NULL;
}

static inline void qv__stop_watching_death(const qv_crowd *c, qv_entity e) {
    if (e && qv_alive(c->runner.env.world, e))
        qv_observer_drop(c->runner.env.world, c->binding.entity_observer, qv_at(e, qv_on_dying()));
}

/* Whether it has ended in a block or a trial, and only waits for that to be kept. */
bool qv__crowd_is_hidden(const qv_crowd *c);

/* Cancels one of the crowd's cleanups, so that it does not run even if its making is taken back. */
void qv__cancel_own_cleanup(qv_world *w, qv_cleanup handle);

/* qv_crowd_step, past its checks. The clock has added the time unless it `adds_time`. */
qv_status qv__crowd_step(qv_crowd *c, double dt, bool adds_time);

/* For a crowd with a rate. The first brings its time up to its clock's, which is read `afresh` or
 * taken as it last showed. The second takes that for the present, with no time passed. */
void qv__crowd_follow_clock(qv_crowd *c, bool afresh);
void qv__crowd_meet_clock(qv_crowd *c);
bool qv__crowd_needs_steps(qv_crowd *c);
qv_status qv__crowd_start_stepping(qv_crowd *c);

/* Before any look at a member's age. */
static inline void qv__crowd_update_time(qv_crowd *c, bool afresh) {
    if (c->stepper.rate > 0 && !c->runner.busy) qv__crowd_follow_clock(c, afresh);
}

/* Holds and frees the members whose entities have been switched. It runs no callback. */
void qv__crowd_take_switches(qv_crowd *c);

/* Begins the outermost call on it. */
void qv__crowd_open(qv_crowd *c);

/* Nobody knows what a body will wait for until it has run. So from its entry until a whole step has
 * passed, or until its steps have stopped, the crowd hears every event. The second counts steps. */
void qv__crowd_hear_all(qv_crowd *c);
void qv__crowd_count_hearing(qv_crowd *c, uint8_t steps);

/* Performs the queued calls, except those that wait for the outer call to end. */
void qv__crowd_drain(qv_crowd *c);

/* Ends the outermost call on it. The crowd may be gone afterwards. */
qv_status qv__crowd_close(qv_crowd *c);

/* Performs the call, or queues it if the crowd is busy. The crowd may be gone afterwards. */
qv_status qv__crowd_submit(qv_crowd *c, const machine_call *asked);

/* Joining, in two halves: a row among the arrivals, and then its start. Failures are reported, and
 * leave no row behind. */
qv_status qv__crowd_add(qv_crowd *c, qv_entity e, const void *data, qv_member *member);
qv_status qv__crowd_start(qv_crowd *c, qv_member member);

/* In place of the second half. It gives `why`. */
qv_status qv__crowd_refuse(qv_crowd *c, qv_member member, qv_status why);

/* qv_crowd_restore, in which `amend` may change the member before anything has seen it. */
typedef void amend_fn(qv_machine *m, void *user);
qv_status qv__crowd_restore(qv_crowd *c, const qv_member_desc *d, amend_fn *amend, void *user);

/* For an undo, so neither runs a rule. The first is the same, but may overwrite a member. The
 * second does nothing if the entity has none. */
qv_status qv__crowd_put_back(qv_crowd *c, const qv_member_desc *d, amend_fn *amend, void *user);
qv_status qv__crowd_take_away(qv_crowd *c, qv_entity e);

#define EACH_CROWD(c, w) for (qv_crowd *c = qv_next_crowd(w, NULL); c; c = qv_next_crowd(w, c))

/* The second undoes the first, even if that failed. It does nothing to a crowd with no world. */
qv_status qv__crowd_bind(qv_crowd *c, const qv_crowd_desc *desc);
void qv__crowd_unbind(qv_crowd *c);

/* admit.c */

/* What input calls each kind of call. */
enum { CALL_KINDS = CALL_DISABLE + 1 };
extern const char *const qv__call_names[CALL_KINDS];

static inline bool qv__names_state(call_kind kind) {
    return kind == CALL_CHANGE || kind == CALL_FORCE || kind == CALL_JUMP;
}

/* Whether a call that concerns entities' members must be recorded or refused. */
static inline bool qv__crowd_meets_gate(const qv_crowd *c) {
    const qv_world *w = c->runner.env.world;
    return w && UNLIKELY(qv__is_gated(w)) && !c->runner.busy && qv__meets_gate(w);
}

/* If so, it is made again between these, unless `status` refuses it. */
typedef struct crowd_input {
    qv_world *world;
    qv_status status;
    bool was_in_input;
} crowd_input;

crowd_input qv__begin_crowd_input(qv_crowd *c, qv_entity e, const machine_call *call);
qv_status qv__end_crowd_input(crowd_input in, qv_status status);

extern const runner_kind qv__crowd_kind;

#endif
