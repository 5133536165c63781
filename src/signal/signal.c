#include "signal/signal.h"

#include "observer/listeners.h"

qv_signal qv_signal_create_using(qv_world *w, const qv_signal_desc *desc) {
    if (qv__is_missing(w, desc, "qv_signal_create")) return (qv_signal){0};
    node *n = NULL;
    qv_status status = qv__begin_at(w, desc->site);
    if (!status) status = qv__value_node_create(w, 0, desc->initial, "qv_signal_create", &n);
    if (!status) status = qv__node_adopt(w, n, &desc->owner, (label){desc->name, desc->site}, NULL);
    if (!status) {
        qv__trace(w, (trace_event){.kind = TRACED_SIGNAL,
                                   .label = qv__node_label(n),
                                   .record = qv__node_record(w, n),
                                   .after = qv__node_value(n),
                                   .target = qv__slab_id(&n->item)});
    }
    return (qv_signal){qv__end_creating(w, status, n, NULL, NULL)};
}

qv_status qv_signal_dispose(qv_world *w, qv_signal handle) {
    node *n = qv__find_signal(w, handle);
    if (!n) return QV_STALE;
    if (n->flags & NODE_ROW)
        return qv__mistake(w, "qv_signal_dispose: that is a list's row; use qv_list_remove");
    qv_status status = qv__begin_ending(w);
    if (!status) status = qv__dispose_node(w, n);
    return qv__end(w, status);
}

const qv_type *qv_signal_type(qv_world *w, qv_signal handle) {
    const node *n = qv__find_signal(w, handle);
    return n ? n->type : NULL;
}

/* A signal that has a name needs no line. */
static void add_signal(message *m, const node *n) {
    label l = qv__node_label(n);
    if (l.name && !(n->flags & NODE_COMPUTED)) l.site = NULL;
    qv__add_source(m, l);
}

static COLD qv_status wrong_type(qv_world *w, const node *n, const qv_type *type, const char *call,
                                 const char *site) {
    message name = {0};
    add_signal(&name, n);
    return qv__report_at(w, site, QV_MISUSE, "%s: signal %s holds %s, not %s", call, name.text,
                         qv__node_record(w, n)->name, type ? type->name : "NULL");
}

static COLD qv_status not_writable(qv_world *w, const node *n) {
    if (n->flags & NODE_ROW)
        return qv__mistake(w, "qv_signal_set: that is a list's row; use qv_list_update");
    message name = {0};
    add_signal(&name, n);
    return qv__mistake(w, "qv_signal_set: %s is derived; set its sources instead", name.text);
}

static qv_status keep_before(qv_world *w, task *t, const void *value) {
    char *before = qv__task_values(t, t->record->traits) + t->record->pool.size;
    qv_status status = qv__copy_value(w, t->record, before, value);
    if (status) return status;
    t->notice.before = before;
    if (t->flags & TASK_OWNS_AFTER) t->flags |= TASK_OWNS_BEFORE;
    return QV_OK;
}

/* As qv__node_replace, for a signal that has observers: it also queues their notice. */
static NOINLINE qv_status replace_and_announce(qv_world *w, node *n, const void *value) {
    qv_entity e = n->extras->entity;
    if (!qv__entity_writable(qv__entities(w), e)) return qv__node_replace(w, n, value);
    type_record *r = qv__node_record(w, n);

    /* A task of an event's type has room for only one value, and is never given one before. */
    task *t =
        qv__task_create_with(w, r, QV_CHANGE, e, r->traits & TRAIT_NO_EVENT ? 0 : r->pool.size + 1);
    if (!t) return qv__arena_failure(w);
    qv_status status = qv__task_keep_value(w, t, value, r->traits);
    if (status) return status;

    status = keep_before(w, t, qv__node_value(n));
    if (!status) status = qv__node_replace(w, n, value);
    if (status) {
        qv__task_discard(w, t);
        return status;
    }

    /* A signal is no component, so only the triggers on its own entity hear. */
    qv__set_own_listeners(t);
    qv__post(w, t, QV_CHANGE);
    return QV_OK;
}

qv_status qv__signal_store(qv_world *w, node *n, const void *value) {
    if (qv__node_equals(w, n, value)) return QV_OK;
    trace_span change = qv__trace_begin(w, (trace_event){.kind = TRACED_SIGNAL,
                                                         .label = qv__node_label(n),
                                                         .record = qv__node_record(w, n),
                                                         .before = qv__node_value(n),
                                                         .after = value,
                                                         .target = qv__slab_id(&n->item)});
    qv_status status = UNLIKELY(n->flags & NODE_WATCHED) ? replace_and_announce(w, n, value)
                                                         : qv__node_replace(w, n, value);
    if (!status) qv__mark_readers(w, n);
    qv__trace_end(w, change);
    return status;
}

static NOINLINE qv_status write_in_full(qv_world *w, node *n, const qv_type *type,
                                        const void *value, const char *site) {
    qv_status status = qv__begin_at(w, site);
    if (status || !n) return qv__end(w, status ? status : QV_STALE);
    if (type != n->type) return qv__end(w, wrong_type(w, n, type, "qv_signal_set", site));
    if (n->flags & (NODE_COMPUTED | NODE_READ_ONLY)) return qv__end(w, not_writable(w, n));
    if (qv__graph(w)->invalid_bindings && qv__node_equals(w, n, value))
        return qv__end(w, qv__call_when_kept(w, qv__reset_invalid_views, n));
    return qv__end(w, qv__signal_store(w, n, value));
}

qv_status qv_signal_set_at_(qv_world *w, qv_signal handle, const qv_type *type, const void *value,
                            const char *site) {
    enum { UNUSUAL = NODE_COMPUTED | NODE_READ_ONLY | NODE_BOXED | NODE_FLOAT | NODE_WATCHED };
    node *n = qv__find_signal(w, handle);
    if (UNLIKELY(!n || n->flags & UNUSUAL || type != n->type || !value || qv__checks_writes(w)))
        return write_in_full(w, n, type, value, site);
    uint64_t bits = qv__node_bits(n, value);
    if (bits == n->stamp)
        return qv__graph(w)->invalid_bindings ? write_in_full(w, n, type, value, site) : QV_OK;
    n->stamp = bits;
    qv__enter(w);
    qv__mark_readers(w, n);
    return qv__end(w, QV_OK);
}

qv_status qv_signal_set_value(qv_world *w, qv_signal s, const qv_type *type, const void *value) {
    return qv_signal_set_at_(w, s, type, value, NULL);
}

static qv_status refresh_anywhere(qv_world *w, node *n) {
    if (qv__depth(w) > 0) return qv__refresh(w, n);

    /* The values that it replaces wait for the next write, so that a read runs no destructor.
     * So do the derived values that it makes, so that it runs no observer. */
    qv__enter(w);
    qv_status status = qv__refresh(w, n);
    qv__cancel_tier(w, TIER_DERIVED);
    qv__cancel_tier(w, TIER_EFFECTS);
    return qv__end(w, status);
}

qv_status qv__make_current(qv_world *w, node *n) {
    qv_status status = n->flags & NODE_STALE ? refresh_anywhere(w, n) : QV_OK;
    return !status && n->flags & NODE_FAILED ? n->extras->failure->status : status;
}

/* Gives why it has no value. */
static ALWAYS_INLINE qv_status read_node(qv_world *w, node *n, unsigned flags) {
    qv_status status = qv__make_current(w, n);
    if (UNLIKELY(n->flags & (NODE_STALE | NODE_FAILED))) {
        qv__read_failure(w, n, flags);
        return status;
    }
    if (!(flags & QV_GET_UNTRACKED)) qv__track_if_following(w, n);
    return QV_OK;
}

const void *qv__follow_signal(qv_world *w, node *n) {
    return read_node(w, n, 0) ? NULL : qv__node_value(n);
}

void qv__end_signal(qv_world *w, qv_signal handle) {
    node *n = qv__find_signal(w, handle);
    if (n) qv__node_end(w, n);
}

static const void *no_value(qv_world *w, const qv_type *type, unsigned flags, qv_status why) {
    if (!(flags & QV_GET_TRY)) return qv__scratch(w, qv__known(w, type));
    qv__set_last_status(w, why);
    return NULL;
}

static NOINLINE const void *read_in_full(qv_world *w, qv_signal handle, const qv_type *type,
                                         unsigned flags, const char *site) {
    node *n = qv__find_to_read(w, handle);
    if (!n) return no_value(w, type, flags, QV_STALE);
    if (type != n->type)
        return no_value(w, type, flags, wrong_type(w, n, type, "qv_signal_get", site));
    qv_status status = read_node(w, n, flags);
    return status && flags & QV_GET_TRY ? no_value(w, type, flags, status) : qv__node_value(n);
}

static NOINLINE const void *read_by_handle(qv_world *w, qv_signal handle, const qv_type *type,
                                           unsigned flags, const char *site) {
    node *n = qv__find_signal(w, handle);
    if (UNLIKELY(!n || n->flags & (NODE_STALE | NODE_BOXED | NODE_FAILED) || type != n->type))
        return read_in_full(w, handle, type, flags, site);
    if (!(flags & QV_GET_UNTRACKED)) qv__track_if_following(w, n);
    return &n->stamp;
}

/* A run nearly always reads what the last one did, so the next edge leads straight to the node. */
const void *qv_signal_get_at_(qv_world *w, qv_signal handle, const qv_type *type, unsigned flags,
                              const char *site) {
    if (UNLIKELY(!qv__follows_reads(w) || flags))
        return read_by_handle(w, handle, type, flags, site);
    tracked_run *r = qv__current_run(w);
    edge *e = r->next;
    if (UNLIKELY(!e)) return read_by_handle(w, handle, type, flags, site);
    node *n = e->source;
    if (UNLIKELY(qv__slab_id(&n->item) != handle.id || type != n->type))
        return read_by_handle(w, handle, type, flags, site);
    enum { UNUSUAL = NODE_BOXED | NODE_GONE | NODE_FAILED };
    if (LIKELY(!(n->flags & (NODE_STALE | UNUSUAL)))) return qv__read_again(r, n);
    if (n->flags & UNUSUAL) return read_by_handle(w, handle, type, flags, site);
    return qv__update_and_read_again(w, n);
}

const void *qv_signal_get_value(qv_world *w, qv_signal s, const qv_type *type, unsigned flags) {
    return qv_signal_get_at_(w, s, type, flags, NULL);
}

const char *qv_signal_failure(qv_world *w, qv_signal handle) {
    node *n = qv__find_to_read(w, handle);
    qv_status status = n ? read_node(w, n, QV_GET_TRY) : QV_STALE;
    qv__set_last_status(w, status);
    if (!status) return NULL;
    if (n && n->flags & NODE_BUSY) return qv__describe_cycle(w, n);
    return n && !(n->flags & NODE_STALE) ? n->extras->failure->text : qv_status_message(status);
}
