/* Taking changes back: atomic blocks, trials and previews.
 *
 *     qv_outcome outcome;
 *     qv_preview(w, .run = play_card, .look = read_health, .user = &move);
 *     if (qv_try(w, .run = play_card, .user = &move, .outcome = &outcome)) puts(outcome.reason);
 *
 * What is taken back leaves no trace in the world, and its ids and handles stay stale. The
 * program's own variables are its own affair. docs/trials.md has the rules. */
#ifndef QUIVER_TRIAL_H
#define QUIVER_TRIAL_H

#include <quiver/type.h>

QV_BEGIN_DECLS_

/* Blocks and trials nest this deep, and queued trials may each ask for the next this often. */
#define QV_MAX_TRIAL_DEPTH 100

typedef struct qv_outcome {
    /* QV_OK if it ran to its end, QV_VETOED after qv_veto, or else what failed. */
    qv_status status;
    bool held_routines; /* a routine would have started, woken or been cancelled */
    size_t left_out;    /* links and parents that an undo or a redo could not keep */
    char reason[256];   /* empty if the status is QV_OK */
} qv_outcome;

typedef void qv_trial_fn(qv_world *world, void *user);
typedef void qv_done_fn(qv_world *world, const qv_outcome *outcome, void *user);

typedef struct qv_trial_desc {
    qv_trial_fn *run; /* makes the changes, as a batch does */

    /* For a trial: runs once the rules have, unless one has vetoed. It may run trials of its own.
     */
    qv_trial_fn *look;

    /* For a trial: hears how it went. With this, a trial that cannot run at once is queued, and the
     * call gives QV_QUEUED. It is not called if what asked for the trial is itself taken back. */
    qv_done_fn *done;

    void *user;
    qv_release_fn *release; /* called exactly once, at the end, even if the call fails */
    qv_outcome *outcome;    /* if not NULL, it is filled in before the call returns */
    bool merge;             /* for qv_undo_step */
    const char *site;       /* QV_SITE; not copied */
} qv_trial_desc;

#define QV_TRIAL_DESC_(...) (&(qv_trial_desc){.site = QV_SITE(__VA_ARGS__), __VA_ARGS__})

/* qv_atomic(w, .run = trade, .user = &deal) runs a batch, anywhere. A call in it that fails, or a
 * veto, cancels all of it and nothing around it. Pointers that were got in it end with it. */
#define qv_atomic(w, ...) qv_atomic_using(w, QV_TRIAL_DESC_(__VA_ARGS__))
QV_API qv_status qv_atomic_using(qv_world *world, const qv_trial_desc *desc);

/* Each runs a function and all that it causes. qv_try keeps the result unless there is a veto, a
 * limit trips, memory runs out or a mistake is reported. qv_preview never keeps it. They run at
 * once at the root, first thing in a timer or a system, and in a `look`; elsewhere give `.done`. */
#define qv_try(w, ...) qv_try_using(w, QV_TRIAL_DESC_(__VA_ARGS__))
#define qv_preview(w, ...) qv_preview_using(w, QV_TRIAL_DESC_(__VA_ARGS__))
QV_API qv_status qv_try_using(qv_world *world, const qv_trial_desc *desc);
QV_API qv_status qv_preview_using(qv_world *world, const qv_trial_desc *desc);

/* Refuses the innermost block or trial; outside any it is a mistake. The caller runs on to its end,
 * but no other observer of that trial does. The reason is copied, and may be NULL. */
#define qv_veto(w, reason) qv_veto_at_(w, reason, QV_HERE_)
QV_API qv_status qv_veto_with(qv_world *world, const char *reason);
QV_API qv_status qv_veto_at_(qv_world *world, const char *reason, const char *site);

/* Whether what happens now may yet be dropped with a trial. A block alone does not count. */
QV_API bool qv_in_trial(const qv_world *world);

/* An event that a trial's own `run` has sent, to one target or to all. */
typedef struct qv_sent {
    qv_value event; /* as amended; its type is NULL past the last */
    qv_entity target;
    bool stopped;
} qv_sent;

/* In a `look`: what became of each of those, from 0. The payload is good until `look` returns. */
QV_API qv_sent qv_sent_at(qv_world *world, size_t index);

QV_END_DECLS_

#endif
