/* Making, reading and ending a list. */
#include <quiver/reflect.h>

#include "base/fields.h"
#include "signal/list/rows.h"

static qv_status find_key(qv_world *w, const qv_type *type, const char *name, qv_field *out) {
    const qv_field *f = qv_find_field(type, name);
    if (name && !f)
        return qv__mistake(w, "qv_list_create: %s lists no field \"%s\"", type->name, name);
    *out = f ? *f : qv_whole_field(type);
    if (out->kind != QV_KIND_STRUCT && out->kind != QV_KIND_FLOAT && !qv__is_sequence(out))
        return QV_OK;
    return qv__mistake(w, "qv_list_create: %s cannot be a key; give .key an integer or text field",
                       name ? name : type->name);
}

qv_status qv__list_create(qv_world *w, const qv_list_desc *desc, unsigned flags,
                          const row_list *source, row_list **out) {
    row_list made = {.base = source ? source->base : NULL,
                     .record = source ? source->record : NULL};
    qv_status status = QV_OK;
    if (!source) status = qv__record_for(w, desc->type, 0, "qv_list_create", &made.record);
    if (!source && !status) status = find_key(w, desc->type, desc->key, &made.key);
    if (!status)
        status = qv__value_node_create(w, flags, qv_value_of(int64_t), "a list", &made.node);
    if (status) return status;

    row_list *l = qv__alloc(qv__allocator(w), sizeof *l);
    label name = {desc->name ? desc->name : "a list", flags & NODE_COMPUTED ? desc->site : NULL};
    status = l ? qv__node_adopt(w, made.node, &desc->owner, name, qv__free_list) : QV_NO_MEMORY;
    if (status) {
        qv__free(qv__allocator(w), l);
    } else {
        *l = made;
        if (!source) l->base = l;
        made.node->user = *out = l;
        status = qv__add_helper_effect(w, l->node, qv__notify_watchers, l, name.name, &l->notifier);
    }
    if (status) qv__node_end(w, made.node);
    return status;
}

qv_list qv_list_create_using(qv_world *w, const qv_list_desc *desc) {
    if (qv__is_missing(w, desc, "qv_list_create")) return (qv_list){0};
    row_list *l = NULL;
    qv_status status = qv__begin_at(w, desc->site);
    if (!status) status = qv__list_create(w, desc, NODE_READ_ONLY, NULL, &l);
    return (qv_list){qv__end_creating(w, status, status ? NULL : l->node, NULL, NULL)};
}

qv_status qv_list_dispose(qv_world *w, qv_list handle) {
    return qv__find_list(w, handle) ? qv_signal_dispose(w, (qv_signal){handle.id}) : QV_STALE;
}

static const row_list *read_list(qv_world *w, qv_list handle) {
    const row_list *l =
        qv__node_details(qv__find_to_read(w, (qv_signal){handle.id}), qv__free_list);
    if (l) qv__follow_signal(w, l->node);
    return l;
}

const char *qv_list_failure(qv_world *w, qv_list handle) {
    return qv_signal_failure(w, (qv_signal){qv__find_list(w, handle) ? handle.id : 0});
}

size_t qv_list_count(qv_world *w, qv_list handle) {
    const row_list *l = read_list(w, handle);
    return l ? qv__sequence_count(&l->placed) : 0;
}

qv_signal qv_list_row(qv_world *w, qv_list handle, size_t index) {
    const row_list *l = read_list(w, handle);
    const list_row *r = l ? qv__placed_row(qv__sequence_at(&l->placed, index)) : NULL;
    return r ? r->signal : (qv_signal){0};
}

size_t qv_list_find_at_(qv_world *w, qv_list handle, const qv_type *type, const void *item,
                        const char *site) {
    const row_list *l = read_list(w, handle);
    if (!l || qv__check_item(w, l, type, item, (label){"qv_list_find", site})) return QV_LIST_END;
    const list_row *wanted = qv__find_item(l->base, item);
    const list_row *r = wanted ? qv__row_numbered(l, wanted->number) : NULL;
    return qv__is_listed(r) && r->signal.id == wanted->signal.id ? qv__row_index(r) : QV_LIST_END;
}

size_t qv_list_find_value(qv_world *w, qv_list handle, const qv_type *type, const void *item) {
    return qv_list_find_at_(w, handle, type, item, NULL);
}
