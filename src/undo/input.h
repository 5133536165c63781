/* A journal has a block or a trial of outside code's as a batch of inputs, between marks that say
 * where it began and how its function ended. Feeding them runs it again. */
#ifndef QV_UNDO_INPUT_H
#define QV_UNDO_INPUT_H

#include <quiver/input.h>
#include <string.h>

static inline bool qv__is_call(const qv_input *in, const char *name) {
    return in->call && strcmp(in->call, name) == 0;
}

/* For QV_INPUT_TRIAL, QV_INPUT_VERDICT and QV_INPUT_UNDO. */
qv_status qv__feed_trial(qv_world *w, const qv_input *in);
qv_status qv__feed_verdict(qv_world *w, const qv_input *in);
qv_status qv__feed_undo(qv_world *w, const qv_input *in);

/* Before the batch ends: runs the trial that is open. What else is open is cancelled. */
void qv__finish_fed_trials(qv_world *w);

/* For input that stops short of its verdict. */
void qv__drop_fed_trials(qv_world *w);

#endif
