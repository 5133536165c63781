/* An event loop is the part of a world that deals with time and libuv. It holds the clocks, and
 * every timer, tick, mailbox and job. The world is pinned whenever the loop runs users' code, so
 * after a callback it may be waiting to be destroyed, but it has not been freed. */
#ifndef QV_LOOP_LOOP_H
#define QV_LOOP_LOOP_H

#include <quiver/input.h>
#include <quiver/thread.h>
#include <uv.h>

#include "base/owner_link.h"
#include "base/reserve.h"
#include "base/sparse_table.h"
#include "executor/call_frame.h"
#include "executor/error_report.h"
#include "loop/clock.h"
#include "loop/schedule.h"
#include "part_numbers.h"

typedef enum loop_driver { DRIVEN_BY_HOST, DRIVEN_BY_RUN, DRIVEN_BY_STEP } loop_driver;

/* See clock_tree.h. The two roots use only the first two members. */
typedef struct loop_clock {
    uint64_t id;
    schedule schedule;
    uint64_t serial; /* tells it from an earlier one of the same name */
    bool ended;
    bool is_restored; /* by the load under way */
    uint8_t maker;
    schedule_entry entry;
    double scale;
    nanos changed_at,
        time_at_change; /* its entry's time and its own, when the scale last changed */
    nanos offset;       /* what loads have added to the time that it shows */
    const char *name;
    tie tie;
    list link;
} loop_clock;

struct timer;

/* What timers ask of tween.c. `move` writes all that have moved, and gives whether
 * it left any that are late for later. */
typedef struct tween_ops {
    bool (*move)(struct event_loop *l, bool ends_turn);
    bool (*has_rule_to_move)(const struct event_loop *l, moment until); /* one that is not late */
    void (*finish)(qv_world *w, const struct timer *t);
    void (*restart)(const struct timer *t, nanos length);
} tween_ops;

typedef struct event_loop {
    part part;
    qv_world *world;

    /* timer_dispatch.c */
    world_clock clock;
    nanos now, real_now;
    uint64_t clock_read_in; /* the number of the tree that last read it */
    loop_clock main, real;
    chain *deferred; /* entries that wait for the next turn */
    moment armed_for;
    moment turn_start;
    uint32_t streak; /* that of the entry that is firing, plus one */
    bool firing, fires_late;
    bool lossless;                 /* this turn drops nothing */
    nanos turn_end, real_turn_end; /* deadlines up to here fire in this turn */

    /* other_clocks.c */
    list clocks; /* oldest first, with those that have ended and still have entries */
    map clock_by_id;
    uint64_t clocks_made, clocks_previewed; /* with no name */

    /* tween.c */
    const tween_ops *tween_ops;
    list tweens, *next_tween;
    map tweens_by_value;
    nanos tweens_due; /* in real time; NANOS_NEVER while none can have moved */

    /* disabling.c */
    table by_subject;
    bool has_disabled, index_has_gaps;

    /* input.c */
    bool held;     /* the clock is not read, and new work waits */
    bool in_frame; /* nor is it read between a frame's systems, while there is a listener */
    qv_input_fn *listener;
    qv_input_fn *waiting_listener; /* until a script has loaded */
    void *listener_user;
    bool feeds_batch;                     /* input that was fed has begun a batch */
    void (*drop_fed_trials)(qv_world *w); /* that are open in that batch */
    uint32_t fed_depth;                   /* of the calls that it has left open */
    uint64_t jobs_started, jobs_uncounted;
    map held_jobs; /* by number */

    loop_driver driver;
    uv_pid_t process;  /* that last ran the loop */
    qv_status failure; /* the first failure of a tree in this step */

    slab timers, ticks, systems, jobs;
    map removals;     /* the one timed removal of each type and entity */
    list frame_ticks; /* those with no rate */
    uint64_t frames;
    list *next_system;
    list mailboxes;

    /* This outlives the world until libuv has let go of every handle and request. */
    allocator allocator;
    size_t references;

    uv_loop_t *uv;
    uv_timer_t when_due;
    uv_idle_t due_now; /* a libuv timer restarted with no delay would starve I/O */
    uv_prepare_t before_waiting, each_turn;
    uv_async_t when_posted;
    uv_loop_t own;
} event_loop;

/* NULL if the world has not needed one yet. */
static inline event_loop *qv__loop_of(const qv_world *w) {
    return (event_loop *)qv__part(w, PART_LOOP);
}

qv_status qv__loop_attach(qv_world *w, const qv_loop_desc *desc);

/* Gives the world's loop, making the default one if need be. */
static inline qv_status qv__loop_ensure(qv_world *w, event_loop **out) {
    qv_status status = LIKELY(qv__loop_of(w)) ? QV_OK : qv__loop_attach(w, &(qv_loop_desc){0});
    *out = qv__loop_of(w);
    return status;
}

/* qv__begin, for a call that needs the loop. */
static inline qv_status qv__loop_begin(qv_world *w, const char *site, event_loop **out) {
    qv_status status = qv__begin_at(w, site);
    *out = NULL;
    return status ? status : qv__loop_ensure(w, out);
}

/* Drops one reference, and frees the loop with the last. */
void qv__loop_release(event_loop *l);

/* Ends a call that the loop began at the root. What went wrong in its tree is the step's result. */
static inline void qv__loop_end_tree(event_loop *l) {
    qv_status status = qv__end(l->world, QV_OK);
    if (UNLIKELY(status) && !l->failure) l->failure = status;
}

/* For libuv's callbacks. If the program runs the loop itself, the world may be gone afterwards. */
static inline void qv__while_pinned(event_loop *l, void (*run)(event_loop *)) {
    qv__world_pin(l->world);
    run(l);
    qv__world_unpin(l->world);
}

/* libuv does not run a loop that nothing keeps alive. A step, or an open mailbox, does. */
void qv__loop_update_liveness(event_loop *l);

/* Fills in the input's time and origin. There must be a listener. */
qv_status qv__tell_listener(event_loop *l, qv_input input);

/* Around whatever drives the loop. The second gives QV_CLOSED if the world may be gone. */
qv_status qv__start_driving(qv_world *w, loop_driver driver, const char *call);
qv_status qv__stop_driving(event_loop *l);

qv_status qv__open_mailbox(event_loop *l, size_t capacity, qv_mailbox **out);
void qv__close_mailboxes(event_loop *l);
bool qv__has_post_of(event_loop *l, const qv_type *type);

/* Delivers what each mailbox holds now. What is posted meanwhile wakes the loop again. */
void qv__drain_mailboxes(event_loop *l);

#endif
