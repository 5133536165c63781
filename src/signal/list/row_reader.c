#include "signal/list/row_reader.h"

/* A source that is about to list the row will touch it then. */
static void touch_entity(qv_world *w, follower *self, qv_entity e) {
    row_reader *reader = CONTAINER_OF(self, followed_type, follower)->reader;
    if (reader->node->flags & NODE_ENDED) return;
    const list_item *it = qv__map_pointer(&reader->base->by_key, qv__key(reader->base, e));
    if (!it || !qv__is_listed(qv__row_numbered(reader->source, it->row.number))) return;
    qv__touch_row(reader, it->row.number);
    qv__invalidate(w, reader->node);
}

void qv__row_reader_init(qv_world *w, row_reader *reader, node *n, row_list *base,
                         row_list *source) {
    reader->node = n;
    reader->base = base;
    reader->source = source;
    reader->allocator = qv__allocator(w);
    reader->must_rescan = true;
    reader->on_write = touch_entity;
    reader->has_entities = base->key.kind == QV_KIND_ENTITY;
    n->flags |= NODE_INCREMENTAL;
    n->flags &= ~(unsigned)NODE_PLAIN_RESULT;
    n->extras->dependencies = &reader->dependencies;
    if (!source) return;
    reader->to_source = (node_tie){.tie.end = qv__end_tied_node, .node = n};
    qv__chain_push(&source->node->extras->ties, &reader->to_source.tie.link);
    qv__chain_push(&source->readers, &reader->among_readers);
}

void qv__row_reader_free(qv_world *w, row_reader *reader) {
    for (followed_type *t = reader->types, *next; t; t = next) {
        next = t->next;
        qv__chain_remove(&t->follower.link);
        qv__free(qv__allocator(w), t);
    }
    qv__untie(&reader->to_source.tie);
    qv__chain_remove(&reader->among_readers);
    qv__dependency_set_free(w, &reader->dependencies);
    qv__bit_set_free(&reader->touched, qv__allocator(w));
}

qv_status qv__follow_type(qv_world *w, row_reader *reader, type_record *r) {
    followed_type **link = &reader->types;
    for (; *link; link = &(*link)->next) {
        if ((*link)->record == r) return QV_OK;
    }
    followed_type *t = qv__alloc(qv__allocator(w), sizeof *t);
    if (!t) return QV_NO_MEMORY;
    *t = (followed_type){.follower.touched = reader->on_write, .reader = reader, .record = r};
    if (!qv__follow(w, r, &t->follower)) {
        qv__free(qv__allocator(w), t);
        return QV_NO_MEMORY;
    }
    *link = t;
    return QV_OK;
}

static NOINLINE void follow_new_type(qv_world *w, row_reader *reader, const qv_type *type) {
    type_record *r = qv__untyped(w);
    qv_status status = type ? qv__record_for(w, type, 0, "qv_get", &r) : QV_OK;
    if (!status) status = qv__follow_type(w, reader, r);
    if (status == QV_NO_MEMORY) qv__run_lacks_memory(w);
}

static void on_read(qv_world *w, qv_entity e, const qv_type *type) {
    row_reader *reader =
        CONTAINER_OF(qv__dependencies(qv__current_run(w)->reader), row_reader, dependencies);
    if ((e != reader->given[0] && e != reader->given[1]) || e == QV_NONE) {
        qv__on_store_read(w, e, type);
        return;
    }
    for (const followed_type *t = reader->types; t; t = t->next) {
        if (t->record->type == type) return;
    }
    follow_new_type(w, reader, type);
}

bool qv__begin_reading_rows(qv_world *w, row_reader *reader) {
    dependency_set *set = &reader->dependencies;
    for (uint32_t which; (which = qv__take_changed_part(w, set));) {
        if (which == EVERY_ROW) {
            reader->must_test_all = true;
        } else if (which == THE_ORDER) {
            reader->must_sort = true;
        } else if (which != THE_SOURCE_LIST) {
            qv__touch_row(reader, which);
        }
    }
    qv__begin_part(w, set, THE_SOURCE_LIST);
    if (reader->source && !qv__run_has_failed(w)) qv__follow_signal(w, reader->source->node);
    if (qv__run_has_failed(w)) return false;

    uint32_t last = reader->base->last_number;
    if (reader->must_rescan && !qv__bit_set_reserve(&reader->touched, reader->allocator, last)) {
        qv__run_lacks_memory(w);
        return false;
    }
    for (uint32_t number = 1; reader->must_rescan && number <= last; number++)
        qv__bit_set_add(&reader->touched, number);
    qv__current_run(w)->on_read = on_read;
    qv__begin_part(w, set, EVERY_ROW);
    return true;
}

void qv__end_reading_rows(qv_world *w, row_reader *reader) {
    qv__current_run(w)->on_read = qv__on_store_read;
    qv__end_parts(w);
    if (qv__run_has_failed(w)) return;
    qv__bit_set_clear(&reader->touched);
    reader->must_rescan = reader->must_test_all = reader->must_sort = false;
}
