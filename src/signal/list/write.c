/* The calls that insert, update, remove, move and assign the rows of a list. */
#include "signal/list/row_reader.h"

static qv_status begin_writing(qv_world *w, qv_list handle, label call, row_list **out) {
    qv_status status = qv__begin_at(w, call.site);
    if (status) return status;
    *out = qv__find_list(w, handle);
    if (!*out) return QV_STALE;
    if (!(*out)->view) return QV_OK;
    if ((*out)->base != *out)
        return qv__list_mistake(w, *out, call, "it is a view; change its source instead");
    return qv__list_mistake(w, *out, call, "it is live; change its entities instead");
}

static qv_status past_the_end(qv_world *w, const row_list *l, size_t index, label call) {
    return qv__list_mistake(w, l, call, "index %zu is past the end of %u rows", index,
                            qv__sequence_count(&l->placed));
}

static qv_status too_long(qv_world *w) {
    return qv_report(w, QV_FULL, "a list holds at most " QV_LINE_(QV_MAX_ROWS) " rows");
}

/* Views and watchers follow the items too, which the list's stamp does not stand for. */
static void wake_followers(qv_world *w, const row_list *l) {
    EACH_ROW_READER(reader, l) qv__invalidate(w, reader->node);
    if (l->changed || l->is_reordered) qv__invalidate(w, l->notifier);
}

static void order_changed(qv_world *w, const row_list *l) {
    qv__mark_readers(w, l->node);
    wake_followers(w, l);
}

/* The entry of a change to one row. No row is freed while the log is open. */
typedef struct logged_row {
    log_entry entry;
    row_list *list;
    list_row *row;
    uint64_t was; /* its index, or its item's version */
} logged_row;

static bool log_row(qv_world *w, const log_kind *kind, row_list *l, list_row *r, uint64_t was) {
    logged_row *made = LOG_ENTRY(w, logged_row, kind);
    if (made) *made = (logged_row){made->entry, l, r, was};
    return made;
}

/* NOWHERE takes it out of the list. */
static void place(qv_world *w, row_list *l, list_row *r, uint32_t index) {
    r->is_member = index != NOWHERE;
    if (qv__is_placed(r)) qv__row_unplace(l, r);
    if (r->is_member) qv__row_place(l, r, index, true);
    order_changed(w, l);
}

static void undo_placing(qv_world *w, void *entry) {
    const logged_row *logged = entry;
    place(w, logged->list, logged->row, (uint32_t)logged->was);
}

static qv_status put_at(qv_world *w, row_list *l, list_row *r, uint32_t index) {
    static const log_kind kind = {.undo = undo_placing};
    if (qv__is_logging(w) && !log_row(w, &kind, l, r, qv__row_index(r))) {
        qv__row_mark(l, r); /* so that it is freed if it is new */
        wake_followers(w, l);
        return QV_NO_MEMORY;
    }
    place(w, l, r, index);
    return QV_OK;
}

static void item_changed(qv_world *w, row_list *l, list_row *r, uint64_t version) {
    r->item->version = version;
    qv__row_changed(l, r);
    wake_followers(w, l);
}

static void undo_update(qv_world *w, void *entry) {
    const logged_row *logged = entry;
    item_changed(w, logged->list, logged->row, logged->was);
}

/* Gives the row a copy of the item, or else the box, which it takes even if it fails. */
static qv_status replace_item(qv_world *w, row_list *l, list_row *r, const void *item, box *b) {
    static const log_kind kind = {.undo = undo_update};
    node *n = qv__find_signal(w, r->signal);

    /* If this cannot be logged, nor can the item. */
    if (qv__is_logging(w)) log_row(w, &kind, l, r, r->item->version);
    qv_status status = b ? qv__node_take_box(w, n, b) : qv__node_replace(w, n, item);
    if (status) return status;
    qv__mark_readers(w, n);
    item_changed(w, l, r, qv__new_stamp(w));
    return QV_OK;
}

static qv_status update_row(qv_world *w, row_list *l, list_row *r, const void *item) {
    return qv__node_equals(w, r->value, item) ? QV_OK : replace_item(w, l, r, item, NULL);
}

static qv_status insert(qv_world *w, row_list *l, size_t index, const void *item, label call) {
    uint32_t count = qv__sequence_count(&l->placed);
    if (index == QV_LIST_END) index = count;
    if (index > count) return past_the_end(w, l, index, call);
    if (count == QV_MAX_ROWS) return too_long(w);
    list_row *r = qv__find_item(l, item);
    if (qv__is_listed(r)) return qv__duplicate_key(w, l, item, call);
    qv_status status = r ? update_row(w, l, r, item) : qv__item_create(w, l, item, &r);
    return status ? status : put_at(w, l, r, (uint32_t)index);
}

qv_status qv_list_insert_at_(qv_world *w, qv_list handle, size_t index, const qv_type *type,
                             const void *item, const char *site) {
    row_list *l;
    label call = {"qv_list_insert", site};
    qv_status status = begin_writing(w, handle, call, &l);
    if (!status) status = qv__check_item(w, l, type, item, call);
    return qv__end(w, status ? status : insert(w, l, index, item, call));
}

qv_status qv_list_insert_value(qv_world *w, qv_list handle, size_t index, const qv_type *type,
                               const void *item) {
    return qv_list_insert_at_(w, handle, index, type, item, NULL);
}

qv_status qv_list_update_at_(qv_world *w, qv_list handle, const qv_type *type, const void *item,
                             const char *site) {
    row_list *l;
    label call = {"qv_list_update", site};
    qv_status status = begin_writing(w, handle, call, &l);
    if (!status) status = qv__check_item(w, l, type, item, call);
    if (status) return qv__end(w, status);
    list_row *r = qv__find_item(l, item);
    return qv__end(w, qv__is_listed(r) ? update_row(w, l, r, item) : QV_ABSENT);
}

qv_status qv_list_update_value(qv_world *w, qv_list handle, const qv_type *type, const void *item) {
    return qv_list_update_at_(w, handle, type, item, NULL);
}

static qv_status row_at(qv_world *w, const row_list *l, size_t index, label call, list_row **out) {
    *out = qv__placed_row(qv__sequence_at(&l->placed, index));
    if (*out) return QV_OK;
    return index == QV_LIST_END ? QV_ABSENT : past_the_end(w, l, index, call);
}

qv_status qv_list_remove(qv_world *w, qv_list handle, size_t index) {
    row_list *l;
    list_row *r;
    qv_status status = begin_writing(w, handle, (label){.name = "qv_list_remove"}, &l);
    if (!status) status = row_at(w, l, index, (label){.name = "qv_list_remove"}, &r);
    if (!status) status = put_at(w, l, r, NOWHERE);
    return qv__end(w, status);
}

static qv_status move(qv_world *w, row_list *l, size_t from, size_t to) {
    list_row *r;
    qv_status status = row_at(w, l, from, (label){.name = "qv_list_move"}, &r);
    if (status) return status;
    uint32_t last = qv__sequence_count(&l->placed) - 1;
    if (to == QV_LIST_END) to = last;
    if (to > last) return past_the_end(w, l, to, (label){.name = "qv_list_move"});
    return to == from ? QV_OK : put_at(w, l, r, (uint32_t)to);
}

qv_status qv_list_move(qv_world *w, qv_list handle, size_t from, size_t to) {
    row_list *l;
    qv_status status = begin_writing(w, handle, (label){.name = "qv_list_move"}, &l);
    if (!status) status = move(w, l, from, to);
    return qv__end(w, status);
}

/* An assignment first claims a row for each item, and copies the items that differ. Only then does
 * it change anything. An item that is its own key never differs, so the others are all boxed. */
typedef struct assignment {
    void **old_rows, **rows;
    box **new_items;
    uint32_t old_count, count;
} assignment;

static qv_status claim_row(qv_world *w, row_list *l, const void *item, assignment *a, label call) {
    list_row *r = qv__find_item(l, item);
    if (r && r->passes) return qv__duplicate_key(w, l, item, call);
    qv_status status = QV_OK;
    if (!r) {
        status = qv__item_create(w, l, item, &r);
        if (!status) qv__row_mark(l, r); /* so that it is freed if the assignment fails */
    } else if (!qv__node_equals(w, r->value, item)) {
        status = qv__box_create(w, l->record, item, &a->new_items[a->count]);
    }
    if (status) return status;
    r->passes = true;
    a->rows[a->count++] = r;
    return QV_OK;
}

static void reorder(qv_world *w, row_list *l, const assignment *a) {
    for (uint32_t i = 0; i < a->old_count; i++) {
        list_row *r = a->old_rows[i];
        r->is_member = r->passes;
        if (!r->is_member) qv__row_leave_out(l, r);
    }
    for (uint32_t i = 0; i < a->count; i++) ((list_row *)a->rows[i])->is_member = true;
    qv__place_all(l, a->rows, a->count, true);
    order_changed(w, l);
}

typedef struct logged_order {
    log_entry entry;
    row_list *list;
    uint32_t old_count, count;
    void *rows[]; /* the new ones, and then the old */
} logged_order;

static void set_claims(const assignment *a, bool are_claimed) {
    for (uint32_t i = 0; i < a->count; i++) ((list_row *)a->rows[i])->passes = are_claimed;
}

static void undo_order(qv_world *w, void *entry) {
    logged_order *o = entry;
    const assignment back = {.old_rows = o->rows,
                             .old_count = o->count,
                             .rows = o->rows + o->count,
                             .count = o->old_count};
    set_claims(&back, true);
    reorder(w, o->list, &back);
    set_claims(&back, false);
}

static qv_status reorder_if_changed(qv_world *w, row_list *l, assignment *a) {
    static const log_kind kind = {.undo = undo_order};
    a->old_rows = a->rows + a->count;
    qv__sequence_flatten(&l->placed, a->old_rows, PLACED, true);
    if (a->count == a->old_count && !memcmp(a->rows, a->old_rows, a->count * sizeof *a->rows))
        return QV_OK;
    if (qv__is_logging(w)) {
        size_t size = ((size_t)a->count + a->old_count) * sizeof *a->rows;
        logged_order *made = qv__log_entry(w, &kind, sizeof *made + size);
        if (!made) return QV_NO_MEMORY;
        *made = (logged_order){made->entry, l, a->old_count, a->count};
        memcpy(made->rows, a->rows, size);
    }
    reorder(w, l, a);
    return QV_OK;
}

static qv_status assign(qv_world *w, row_list *l, const char *items, size_t count, label call) {
    if (count > QV_MAX_ROWS) return too_long(w);
    assignment a = {.old_count = qv__sequence_count(&l->placed)};
    a.rows = qv__alloc(qv__allocator(w), (count + a.old_count + 1) * sizeof *a.rows);
    a.new_items = a.rows ? qv__alloc_zeroed(qv__allocator(w), (count + 1) * sizeof(box *)) : NULL;
    qv_status status = a.new_items ? QV_OK : QV_NO_MEMORY;
    for (size_t i = 0; i < count && !status; i++)
        status = claim_row(w, l, items + i * l->record->type->size, &a, call);
    if (!status) status = reorder_if_changed(w, l, &a);
    set_claims(&a, false);
    for (uint32_t i = 0; i < a.count; i++) {
        if (a.new_items[i] && status) qv__box_discard(w, a.new_items[i]);
        if (a.new_items[i] && !status) status = replace_item(w, l, a.rows[i], NULL, a.new_items[i]);
    }
    if (status && l->changed) qv__invalidate(w, l->notifier);
    qv__free(qv__allocator(w), a.new_items);
    qv__free(qv__allocator(w), a.rows);
    return status;
}

qv_status qv_list_assign_at_(qv_world *w, qv_list handle, const qv_type *type, const void *items,
                             size_t count, const char *site) {
    row_list *l;
    label call = {"qv_list_assign", site};
    qv_status status = begin_writing(w, handle, call, &l);
    if (!status) status = qv__check_item(w, l, type, count ? items : "", call);
    return qv__end(w, status ? status : assign(w, l, items, count, call));
}

qv_status qv_list_assign_values(qv_world *w, qv_list handle, const qv_type *type, const void *items,
                                size_t count) {
    return qv_list_assign_at_(w, handle, type, items, count, NULL);
}
