/* A crowd is a stage and a roster. To work on a member it loads the row into a qv_machine, and
 * afterwards stores it in the bucket where it then belongs. */
#ifndef QV_MACHINE_CROWD_H
#define QV_MACHINE_CROWD_H

#include <quiver/crowd.h>

#include "base/map.h"
#include "machine/engine.h"
#include "machine/roster.h"

/* Each state has two buckets, which come after these. A disabled member has no age, so its stamp
 * holds its last state instead. */
enum { ARRIVING, DISABLED, FIRST_STATE_BUCKET };

static inline uint32_t qv__awake_bucket(const node *n) {
    return FIRST_STATE_BUCKET + 2U * n->index;
}
static inline uint32_t qv__asleep_bucket(const node *n) { return qv__awake_bucket(n) + 1; }

struct qv_crowd {
    stage stage;
    roster roster;
    arena pool;

    qv_machine cursor; /* the member being worked on */
    qv_machine view;   /* the one that qv_crowd_machine gave */
    uint64_t viewed;

    calls arrivals;      /* joins made by callbacks, and calls on those members */
    map in_a_row;        /* queued calls, by caller and target */
    uint32_t generation; /* of the arrival being started */
    bool end_asked;

    struct residence *residence; /* NULL without a world */
    list listing;                /* in the world's directory */
    size_t entity_at;            /* in the notes */
    bucket buckets[];
};

static ALWAYS_INLINE void qv__crowd_load(qv_crowd *c, qv_machine *m, uint32_t place) {
    const node *nodes = c->stage.options.chart->nodes;
    cells at = qv__roster_row(&c->roster, place);
    m->data = at.data;
    m->notes = at.notes;
    m->jump = at.jump;
    m->place = place;
    m->age = qv__roster_age(&c->roster, at.stamp);
    m->paused = qv__stamp_paused(at.stamp);
    m->ended = false;
    m->enabled = at.bucket >= FIRST_STATE_BUCKET;
    m->state = &nodes[m->enabled ? (at.bucket - FIRST_STATE_BUCKET) / 2 : at.stamp->time_low];
    if (!m->enabled) m->age = 0;

    const history *h = qv__history_of(m);
    m->previous = h && h->previous ? &nodes[h->previous - 1] : NULL;
    if (c->residence) memcpy(&m->entity, at.notes + c->entity_at, sizeof m->entity);
}

/* Loads the cursor, for callbacks to run on. */
static ALWAYS_INLINE qv_machine *qv__crowd_focus(qv_crowd *c, uint32_t place) {
    qv__crowd_load(c, &c->cursor, place);
    c->stage.running = &c->cursor;
    return &c->cursor;
}

void qv__crowd_store(qv_crowd *c);

/* Performs the queued calls, except those that wait for the outer call to end. */
void qv__crowd_drain(qv_crowd *c);

/* Ends the outermost call. The crowd may be gone afterwards. */
qv_status qv__crowd_close(qv_crowd *c);

/* To one member, or to all if that is 0; and the pass that does the latter. */
qv_status qv__crowd_send(qv_crowd *c, uint64_t member, const qv_type *event, const void *payload);
void qv__crowd_send_to_all(qv_crowd *c, const qv_type *event, const void *payload);

/* Joining, in two halves: a row among the arrivals, and then its start. Failures are reported. A
 * row that is not going to be started must be discarded. */
qv_status qv__crowd_add(qv_crowd *c, const void *data, qv_member *member);
qv_status qv__crowd_start(qv_crowd *c, qv_member member);
void qv__crowd_discard(qv_crowd *c, qv_member member);

#endif
