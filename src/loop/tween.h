/* A tween is a timer whose action is QV_TIMER_TWEEN, and whose `user` is this. How far it has gone
 * follows from the time that the timer has left, so it has no time of its own to pause or save. */
#ifndef QV_LOOP_TWEEN_H
#define QV_LOOP_TWEEN_H

#include "internal.h"
#include "loop/timer.h"

typedef struct tween {
    list link;
    timer *timer;
    qv_field number; /* its offset is in the whole value; its size is 0 once a reload has lost it */
    double from, to;
    nanos length;
    nanos written_at; /* the time left when it last wrote */
    qv_ease ease;
    qv_signal signal;
    number_writer writer;
    map_key key; /* of its component or signal, whose tweens are a ring */
    list of_value;
} tween;

static inline tween *qv__tween_of(const timer *t) {
    return t->action == QV_TIMER_TWEEN ? t->user : NULL;
}

/* A tween's `.seconds` are what is left of it. For one that is under way, this has the rest. */
typedef struct tween_progress {
    double from;
    nanos length;
} tween_progress;

/* Inside a call. The last two arguments before `id` may be NULL. */
qv_status qv__start_tween(event_loop *l, const qv_tween_desc *desc, const tween_progress *so_far,
                          const number_writer *writer, uint64_t *id);

/* For a type that has taken the place of its timer's own. It needs no memory. */
void qv__note_tween_type(event_loop *l, tween *m);

static inline bool qv__is_quantity(const qv_field *f) {
    return f->kind == QV_KIND_INT || f->kind == QV_KIND_UINT || f->kind == QV_KIND_FLOAT;
}

/* A timer's period, or a tween's whole length. */
static inline nanos qv__period_of(const timer *t) {
    return qv__tween_of(t) ? qv__tween_of(t)->length : t->every;
}

/* The path that qv__find_number would take to an offset, in `path`, which starts empty. */
const char *qv__name_number(const qv_type *type, uint32_t offset, message *path);

/* qv_tween_start, for a saved or recorded one. */
qv_timer qv__resume_tween(qv_world *w, qv_tween_desc desc, const qv_tween_path *path, nanos length);

#endif
