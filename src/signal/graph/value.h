/* The value of a signal or a computed. A plain number is kept in the node, and anything else in a
 * box. */
#ifndef QV_SIGNAL_GRAPH_VALUE_H
#define QV_SIGNAL_GRAPH_VALUE_H

#include "executor/value_callbacks.h"
#include "signal/graph/graph.h"

static inline type_record *qv__node_record(const qv_world *w, const node *n) {
    type_record *r = qv__known(w, n->type);
    ASSUME(r);
    return r;
}

static inline void *qv__box_value(box *b) { return qv__align_up(b + 1, b->record->type->align); }

static inline const void *qv__node_value(const node *n) {
    if (n->flags & NODE_BOXED) return qv__box_value(n->extras->box);
    return n->flags & NODE_FAILED ? &n->extras->value_stamp : &n->stamp;
}

/* A node with a copy of the value, or zeros. A faulty type is reported as a mistake in `call`. */
qv_status qv__value_node_create(qv_world *w, unsigned flags, qv_value initial, const char *call,
                                node **out);

bool qv__node_equals(qv_world *w, const node *n, const void *value);

/* Changes the value and the stamp, and tells nobody but the change log. `value` may be NULL for
 * zeros. */
qv_status qv__node_replace(qv_world *w, node *n, const void *value);

/* For a value that is not boxed. */
static inline uint64_t qv__node_bits(const node *n, const void *value) {
    uint64_t bits = 0;
    if (LIKELY(n->type->size == 4)) {
        memcpy(&bits, value, 4);
    } else if (n->type->size == 8) {
        memcpy(&bits, value, 8);
    } else if (n->type->size == 1) {
        memcpy(&bits, value, 1);
    } else {
        memcpy(&bits, value, 2);
    }
    return bits;
}

/* A replacement in two steps, for changes to many values that must fail whole. */
qv_status qv__box_create(qv_world *w, const type_record *r, const void *value, box **out);
qv_status qv__node_take_box(qv_world *w, node *n, box *b);

/* Discards the box that was there, if any, or else the new one if the change cannot be logged. */
qv_status qv__replace_box(qv_world *w, box **place, box *b);

/* Before a value that owns no memory is overwritten in its box. */
static inline bool qv__log_box(qv_world *w, box *b) {
    return !qv__is_logging(w) || qv__log_bytes_slowly(w, qv__box_value(b), b->record->pool.size);
}

/* What the value owns lasts until the next sweep. */
void qv__box_discard(qv_world *w, box *b);
void qv__boxes_free(qv_world *w);

#endif
