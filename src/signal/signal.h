/* Reading and writing signals, for the lists, bindings and rate limits that are built on them. */
#ifndef QV_SIGNAL_SIGNAL_H
#define QV_SIGNAL_SIGNAL_H

#include "signal/graph/computed.h"
#include "signal/graph/effect.h"
#include "signal/graph/value.h"

/* Inside a call. Unless the value is equal, stores it and tells readers and observers. */
qv_status qv__signal_store(qv_world *w, node *n, const void *value);

static inline node *qv__find_to_read(qv_world *w, qv_signal handle) {
    node *n = qv__find_signal(w, handle);
    if (!n) qv__track_if_hidden(w, handle);
    return n;
}

/* Reads a signal as the running effect or computed does. Gives NULL if it has no current value. */
const void *qv__follow_signal(qv_world *w, node *n);

/* Ends a node that the library made for itself, unless the world's closing has done so. */
void qv__end_signal(qv_world *w, qv_signal handle);

/* Brings a computed up to date, inside a call or at the root. Gives why it has no value. */
qv_status qv__make_current(qv_world *w, node *n);

/* binding_conversions.c */
bool qv__convertible(const qv_type *type);

/* `to` is zeroed. Gives QV_ABSENT if its type has no such value. */
qv_status qv__convert(qv_world *w, qv_value from, const qv_type *type, void *to);

/* binding.c: whether the effect is a binding whose model or view is of this type. */
bool qv__is_binding_of(const node *effect, const type_record *r);

/* For a signal that has been set to the value that it had: has each view of it that holds invalid
 * input show its model again. */
node_fn qv__reset_invalid_views;

#endif
