#include "signal/graph/value.h"

#include "signal/graph/effect.h"
#include "store/value.h"

static bool is_plain_number(const qv_type *type) {
    return type->kind != QV_KIND_STRUCT && type->kind != QV_KIND_STRING &&
           type->kind != QV_KIND_CHARS && !type->equal && !type->copy;
}

qv_status qv__box_create(qv_world *w, const type_record *r, const void *value, box **out) {
    box *b = qv__alloc(qv__allocator(w), sizeof *b + r->type->align - 1 + r->type->size);
    if (!b) return QV_NO_MEMORY;
    b->record = r;
    qv_status status = qv__copy_value(w, r, qv__box_value(b), value);
    if (status) {
        qv__free(qv__allocator(w), b);
        return status;
    }
    *out = b;
    return QV_OK;
}

void qv__box_discard(qv_world *w, box *b) {
    graph *g = qv__graph(w);
    b->next = g->replaced;
    g->replaced = b;
    qv__request_effects(w);
}

/* Those that the destructors replace wait for the next sweep. */
void qv__boxes_free(qv_world *w) {
    box *b = qv__graph(w)->replaced;
    qv__graph(w)->replaced = NULL;
    for (box *next; b; b = next) {
        next = b->next;
        qv__destroy_value(w, b->record, qv__box_value(b));
        qv__free(qv__allocator(w), b);
    }
}

static qv_status fill(qv_world *w, node *n, const type_record *r, const void *value) {
    n->type = r->type;
    if (is_plain_number(r->type)) {
        if (r->type->kind == QV_KIND_FLOAT) {
            n->flags |= NODE_FLOAT;
        } else if (n->flags & NODE_COMPUTED) {
            n->flags |= NODE_PLAIN_RESULT;
        }
        n->stamp = value ? qv__node_bits(n, value) : 0;
        return QV_OK;
    }
    n->flags |= NODE_BOXED;
    return qv__node_extras(w, n) ? qv__box_create(w, r, value, &n->extras->box) : QV_NO_MEMORY;
}

qv_status qv__value_node_create(qv_world *w, unsigned flags, qv_value initial, const char *call,
                                node **out) {
    type_record *r;
    qv_status status = qv__record_for(w, initial.type, 0, call, &r);
    if (status) return status;
    node *n = qv__node_create(w, flags);
    if (!n) return QV_NO_MEMORY;
    status = fill(w, n, r, initial.data);
    if (status) {
        qv__node_end_quietly(w, n);
        return status;
    }
    *out = n;
    return QV_OK;
}

bool qv__node_equals(qv_world *w, const node *n, const void *value) {
    type_record *r = qv__node_record(w, n);
    if (!value) value = qv__scratch(w, r);
    if (n->flags & NODE_FLOAT) return qv__value_equal(r->type, &n->stamp, value);
    if (!(n->flags & NODE_BOXED)) return qv__node_bits(n, value) == n->stamp;
    return qv__type_comparable(r->type) && qv__equal_values(w, r, qv__node_value(n), value);
}

typedef struct logged_box {
    log_entry entry;
    box **place, *old;
} logged_box;

static void put_box(qv_world *w, box **place, box *b) {
    if (*place) qv__box_discard(w, *place);
    *place = b;
}

static void undo_box(qv_world *w, void *entry) {
    const logged_box *logged = entry;
    put_box(w, logged->place, logged->old);
}

static void seal_box(qv_world *w, void *entry) { put_box(w, &((logged_box *)entry)->old, NULL); }

qv_status qv__replace_box(qv_world *w, box **place, box *b) {
    static const log_kind kind = {.undo = undo_box, .seal = seal_box};
    if (qv__is_logging(w)) {
        logged_box *made = LOG_ENTRY(w, logged_box, &kind);
        if (!made) {
            qv__box_discard(w, b);
            return QV_NO_MEMORY;
        }
        *made = (logged_box){made->entry, place, *place};
        *place = NULL;
    }
    put_box(w, place, b);
    return QV_OK;
}

/* A computed's is logged with its run. */
static bool log_stamp(qv_world *w, const node *n) {
    return !qv__is_logging(w) || n->flags & NODE_COMPUTED || qv__log_stamp(w, n);
}

/* If the stamp cannot be logged, nor can the box. */
qv_status qv__node_take_box(qv_world *w, node *n, box *b) {
    log_stamp(w, n);
    qv_status status = qv__replace_box(w, &n->extras->box, b);
    if (!status) n->stamp = qv__new_stamp(w);
    return status;
}

qv_status qv__node_replace(qv_world *w, node *n, const void *value) {
    if (!(n->flags & NODE_BOXED)) {
        if (!log_stamp(w, n)) return QV_NO_MEMORY;
        n->stamp = value ? qv__node_bits(n, value) : 0;
        return QV_OK;
    }
    const type_record *r = qv__node_record(w, n);
    if (!(r->traits & TRAIT_OWNS_MEMORY)) {
        if (!log_stamp(w, n) || !qv__log_box(w, n->extras->box)) return QV_NO_MEMORY;
        n->stamp = qv__new_stamp(w);
        return qv__copy_value(w, r, qv__box_value(n->extras->box), value);
    }
    box *b;
    qv_status status = qv__box_create(w, r, value, &b);
    return status ? status : qv__node_take_box(w, n, b);
}
