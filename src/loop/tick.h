/* A tick is a regular beat, and a system is a function that runs in one. Either, if it ends during
 * its own run, is freed afterwards. */
#ifndef QV_LOOP_TICK_H
#define QV_LOOP_TICK_H

#include <quiver/tick.h>

#include "loop/loop.h"
#include "world/owners.h"

typedef struct tick {
    slab_item item;
    bool running, ended;
    provenance made;
    const char *site;
    tie tie;
    list systems;
    bool unsorted;   /* one was added out of order since the last run */
    uint64_t number; /* of the latest that ran */
    schedule_entry entry;

    /* With a rate. */
    double rate;
    uint32_t catch_up; /* as it was given */
    uint64_t dropped;
    nanos started; /* in its entry's time, as is `last_time` */

    /* Without one. */
    list link;
    uint64_t last_frame;
    nanos last_time;
} tick;

typedef struct tick_system {
    slab_item item;
    bool running, ended;
    provenance made;
    int16_t priority;
    uint32_t every;
    list link;
    tie tie;
    uint64_t added_in; /* the tick's number then */
    double dt;         /* since its last turn */
    qv_condition when; /* owns its patterns */
    qv_system_fn *run;
    void *user;
    qv_release_fn *release;
    const char *site;
} tick_system;

/* NULL if it has ended. */
static inline tick *qv__find_tick(const qv_world *w, qv_tick handle) {
    const event_loop *l = qv__loop_of(w);
    tick *t = l ? qv__slab_find(&l->ticks, handle.id) : NULL;
    return t && !t->ended && !t->tie.endings ? t : NULL;
}

qv_status qv__start_tick(event_loop *l, const qv_tick_desc *desc, uint64_t *id);

/* Has the tick carry on from a saved age and count, as the newest in the order of equal deadlines.
 */
void qv__tick_resume(event_loop *l, tick *t, nanos age, uint64_t number, uint64_t dropped);

void qv__run_frame_ticks(event_loop *l);

/* Has libuv call this world on each turn, for as long as it has a tick with no rate or is running
 * the loop. Other worlds cost a shared loop nothing. */
void qv__start_frames(event_loop *l);
void qv__close_ticks(event_loop *l);

qv_status qv__add_system(qv_world *w, const qv_system_desc *desc, uint64_t *id);
void qv__run_systems(event_loop *l, tick *t, double dt);
void qv__resume_systems(tick *t);
void qv__end_systems(event_loop *l, tick *t);

#endif
