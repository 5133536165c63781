/* Input is all that enters a world from outside: time, posts, the results of work, and the changes
 * that the program makes outside any callback. A world that is set up alike and fed the same input
 * does the same things. <quiver/journal.h> keeps input in a file; this is for keeping or sending it
 * in other ways.
 *
 * While there is a listener, a change that would not happen again is refused with QV_MISUSE, as
 * docs/journals.md explains. Signals and transient types are no part of input. */
#ifndef QUIVER_INPUT_H
#define QUIVER_INPUT_H

#include <quiver/image.h>

QV_BEGIN_DECLS_

/* Each uses only the members of qv_input that are named here. */
typedef enum qv_input_kind {
    QV_INPUT_TIME,   /* only moves the clock, as the rest do too; no listener hears one */
    QV_INPUT_TURN,   /* the timers and ticks that are due by `until` run, perhaps `lossless` */
    QV_INPUT_FRAME,  /* the ticks that have no rate run */
    QV_INPUT_SEND,   /* `event`, `targets`, `aimed` and `settled`, as in qv_send_desc */
    QV_INPUT_POST,   /* `event` and `targets` */
    QV_INPUT_RESULT, /* the same, of `work` */

    /* Of `entity`'s `component`. */
    QV_INPUT_SET,
    QV_INPUT_EDIT,   /* an edit begins, and may be `quiet` */
    QV_INPUT_EDITED, /* this is its value by now, with which it perhaps `ends` */
    QV_INPUT_REMOVE,
    QV_INPUT_KEEP,
    QV_INPUT_REENTER,

    QV_INPUT_SPAWN,   /* with `components` */
    QV_INPUT_DESPAWN, /* of `entity` */
    QV_INPUT_REORDER, /* `entity` goes before `next` */
    QV_INPUT_TIE,     /* of `entity` to `owner` */
    QV_INPUT_UNTIE,
    QV_INPUT_LINK, /* of `entity` to `target`, with the relation and its value in `component` */
    QV_INPUT_UNLINK,

    /* `action` is to be done to `entity` with `event` or `component`. `after`, `every`, `owner`
     * and `clock` are as in qv_timer_desc. A `tween` lasts `every` in all, and has `after` left. */
    QV_INPUT_TIMER,
    QV_INPUT_CANCEL,  /* of such a timer, which is due at `until` and may be `paused` */
    QV_INPUT_RESTART, /* the same, to fire `after` from now */
    QV_INPUT_ADJUST,  /* the same; `call` is "pause", "resume", "fire", or "period" with `after` */

    QV_INPUT_PAUSE, /* of `clock` */
    QV_INPUT_RESUME,

    /* `call` is "scale" with `scale`, "set" with a prefab's time in `after`, or "cancel", for
     * `clock`; or "create", for one that follows that, with `name` and `owner`. */
    QV_INPUT_CLOCK,

    /* A `call`, such as "step", on `crowd` or on `entity`'s member of it. It may have a `state`, an
     * `event`, or a frame time in `after`. "restore" has only an `image`, of a prefab's member. */
    QV_INPUT_MACHINE,

    /* What follows, up to its verdict, is the function of a `call`: "atomic", "try", or "step" or
     * "merge" for the undo stack `work`. Stacks are numbered from 1, by age. */
    QV_INPUT_TRIAL,
    QV_INPUT_UNDO, /* `call` is "undo", "redo" or "clear", for such a stack */

    QV_INPUT_RESTORE, /* of `image`, with `keep` */
    QV_INPUT_SCRIPT, /* `script` has loaded `sources`, or has tried to; with none, it is unloaded */

    /* `call` is "cancel"; or "keep" for a block, or "run" for a trial, whose rules then decide. The
     * end of the batch stands for "run" too. */
    QV_INPUT_VERDICT,
    QV_INPUT_END, /* of the inputs that were `batched`, whose tree now runs */
} qv_input_kind;

/* One file of a script, as it was saved. */
typedef struct qv_source {
    const char *name; /* from the script's folder, such as "rules.lua" or "traps/spikes.lua" */
    const char *text;
    size_t size;
} qv_source;

typedef struct qv_input {
    qv_input_kind kind;
    qv_time now, until;
    uint64_t origin;
    bool batched;
    bool lossless; /* the loop had not stalled, so the turn drops nothing */

    qv_value event;
    const qv_entity *targets;
    size_t target_count;
    const qv_type *const *aimed;
    bool settled;
    uint64_t work; /* in the order of starting, from 1 */

    qv_entity entity, next, target;
    qv_value component;
    const qv_value *components; /* NULL, or a list that ends with a NULL type */
    bool quiet, ends, paused;
    qv_owner owner;
    qv_timer_action action;
    qv_time after, every;
    const char *crowd, *call, *state;
    qv_tween_path tween;
    qv_clock clock;
    const char *name;
    double scale;

    qv_image *image;
    const qv_type *const *keep;
    bool captured; /* by qv_image_capture; a copy that is fed is taken to be so too */

    uint32_t script; /* in the order of opening, from 1 */
    const qv_source *sources;
    size_t source_count;

    int64_t exact_now, exact_until; /* in nanoseconds, as in qv_fact */
    int64_t lead, lead_until;       /* of real time over those two, in nanoseconds */
    const char *site;               /* of the call, for reports; it may be NULL */
} qv_input;

/* Hears each input before it takes effect, or a script's load just after, and must not change the
 * world. `input` is good during the call. Where qv_input_can_be_refused says so, a failure refuses
 * the call and is its result. */
typedef qv_status qv_input_fn(qv_world *world, const qv_input *input, void *user);

static inline bool qv_input_can_be_refused(qv_input_kind kind) {
    return kind == QV_INPUT_SEND ||
           (kind >= QV_INPUT_SET && kind <= QV_INPUT_RESTORE && kind != QV_INPUT_EDITED);
}

/* Stops the clock, keeps new work from the pool and ends any listening. Setting a world up after
 * this gives the same deadlines every time. Do not run the loop until qv_input_resume. */
QV_API qv_status qv_input_hold(qv_world *world);

/* qv_input_feed(w, &input) applies it to a world that is held. Gives QV_INVALID if its time is
 * past or it does not fit the batch under way, and otherwise what the call or qv_loop_step would.
 * Not from a callback, or a batch of the program's own. */
QV_API qv_status qv_input_feed(qv_world *world, const qv_input *input);

/* The clock runs on from where it stands, and work that was given no result goes to the pool.
 * `listen`, which may be NULL, takes the place of any listener. */
QV_API qv_status qv_input_resume(qv_world *world, qv_input_fn *listen, void *user);

QV_END_DECLS_

#endif
