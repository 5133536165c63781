/* A live list: the view whose source is a query. It is its own base, and has an item for each
 * entity that fits the query. */
#include <quiver/entity.h>

#include "signal/list/view.h"
#include "store/disabling.h"
#include "world/deferred_writes.h"

typedef struct live_query {
    list_view view;
    qv_filter_fn *filter;
    qv_compare_fn *compare;
    void *user;
    qv_release_fn *release;

    qv_entity *newcomers; /* that have no row yet; they may repeat */
    uint32_t newcomer_count, newcomer_capacity;
    bool includes_disabled;
    uint32_t with_count, term_count;
    type_record *terms[]; /* those that it needs, and then those that it excludes */
} live_query;

static live_query *query_of(const row_list *l) {
    return CONTAINER_OF(qv__view_of(l), live_query, view);
}

static bool has_terms(const qv_world *w, const live_query *q, uint32_t slot, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if ((qv__visible(w, q->terms[i], slot) != NULL) != (i < q->with_count)) return false;
    }
    return true;
}

static bool fits(const qv_world *w, const live_query *q, qv_entity e) {
    return qv__entity_alive(qv__entities(w), e) && has_terms(w, q, qv__slot(e), q->term_count) &&
           (q->includes_disabled || !qv__is_disabled(qv__store(w), qv__slot(e)));
}

static bool remember(qv_world *w, live_query *q, qv_entity e) {
    if (q->newcomer_count && q->newcomers[q->newcomer_count - 1] == e) return true;
    if (!RESERVE(qv__allocator(w), q->newcomers, q->newcomer_capacity,
                 q->newcomer_count + (size_t)1))
        return false;
    q->newcomers[q->newcomer_count++] = e;
    return true;
}

static void on_write(qv_world *w, follower *self, qv_entity e) {
    row_reader *reader = CONTAINER_OF(self, followed_type, follower)->reader;
    row_list *l = reader->base;
    if (l->node->flags & NODE_ENDED) return;
    live_query *q = query_of(l);
    list_row *r = qv__find_item(l, &e);
    if (r) {
        if (!qv__is_undoing(w) && LOG_BYTES(w, r->item->version))
            r->item->version = qv__new_stamp(w);
        qv__touch_row(reader, r->number);
    } else if (!has_terms(w, q, qv__slot(e), q->with_count)) {
        return;
    } else if (!remember(w, q, e)) {
        reader->must_rescan = true;
    }
    qv__invalidate(w, l->node);
    qv__invalidate(w, l->notifier);
}

static bool admit(qv_world *w, live_query *q, qv_entity e) {
    row_list *l = q->view.list;
    list_row *r;
    if (!fits(w, q, e) || qv__find_item(l, &e)) return true;
    if (!qv__bit_set_reserve(&l->view->touched, qv__allocator(w), l->last_number + 1) ||
        qv__item_create(w, l, &e, &r))
        return false;
    qv__touch_row(l->view, r->number);
    return true;
}

static bool admit_all(qv_world *w, live_query *q) {
    const pool *fewest = &q->terms[0]->pool;
    for (uint32_t i = 1; i < q->with_count; i++) {
        if (q->terms[i]->pool.count < fewest->count) fewest = &q->terms[i]->pool;
    }
    EACH_IN_POOL(slot, qv__store(w), fewest) {
        if (!admit(w, q, qv__entity_at(qv__entities(w), slot))) return false;
    }
    return true;
}

static bool find_members(qv_world *w, live_query *q) {
    const row_list *l = q->view.list;
    if (l->view->must_rescan && !admit_all(w, q)) return false;
    for (uint32_t i = 0; i < q->newcomer_count; i++) {
        if (!admit(w, q, q->newcomers[i])) return false;
    }
    q->newcomer_count = 0;
    EACH_IN_BIT_SET(number, &l->view->touched) {
        list_row *r = qv__row_numbered(l, number);
        if (r) r->is_member = fits(w, q, r->value->stamp);
    }
    return true;
}

static void update(qv_world *w, void *user) {
    live_query *q = query_of(user);
    if (qv__begin_reading_rows(w, &q->view.reader)) {
        if (find_members(w, q)) {
            qv__update_view(w, &q->view);
        } else {
            qv__run_lacks_memory(w);
        }
    }
    qv__end_reading_rows(w, &q->view.reader);
}

static bool filter(qv_world *w, const void *item, void *user) {
    const live_query *q = user;
    return q->filter(w, *(const qv_entity *)item, q->user);
}

static int compare(qv_world *w, const void *a, const void *b, void *user) {
    const live_query *q = user;
    return q->compare(w, *(const qv_entity *)a, *(const qv_entity *)b, q->user);
}

static void release(qv_world *w, void *user) {
    const live_query *q = user;
    qv__free(qv__allocator(w), q->newcomers);
    if (q->release) q->release(w, q->user);
}

static qv_status follow(qv_world *w, live_query *q, const qv_type *type, type_record **out) {
    qv_status status = qv__term_for(w, type, "qv_live_list_create", out);
    return status ? status : qv__follow_type(w, &q->view.reader, *out);
}

static qv_status add_terms(qv_world *w, live_query *q, const qv_type *const *types) {
    qv_status status = QV_OK;
    for (; types && *types && !status; types++)
        status = follow(w, q, *types, &q->terms[q->term_count++]);
    return status;
}

static size_t count_types(const qv_type *const *types) {
    size_t count = 0;
    while (types && types[count]) count++;
    return count;
}

static qv_status attach_query(qv_world *w, row_list *l, const qv_live_list_desc *desc) {
    size_t terms = count_types(desc->with) + count_types(desc->without);
    list_view *v = qv__attach_view(w, l, NULL, sizeof(live_query) + terms * sizeof(type_record *));
    if (!v) return QV_NO_MEMORY;
    live_query *q = v->user = query_of(l);
    v->release = release;
    v->filter = desc->filter ? filter : NULL;
    v->compare = desc->compare ? compare : NULL;
    v->reader.on_write = on_write;
    l->node->run = update;
    q->filter = desc->filter;
    q->compare = desc->compare;
    q->user = desc->user;
    q->includes_disabled =
        desc->include_disabled || qv__is_in_types(desc->with, qv_type_of(qv_disabled));

    qv_status status = add_terms(w, q, desc->with);
    q->with_count = q->term_count;
    if (!status) status = add_terms(w, q, desc->without);
    type_record *disabled;
    if (!status && !q->includes_disabled) status = follow(w, q, qv_type_of(qv_disabled), &disabled);
    if (!status) q->release = desc->release;
    return status;
}

static qv_status create(qv_world *w, const qv_live_list_desc *desc, node **out) {
    if (!desc->with || !desc->with[0])
        return qv__mistake(w, "qv_live_list_create: .with names no component");
    qv_list_desc plain = {qv_type_of(qv_entity), NULL, desc->owner, desc->name, desc->site};
    row_list *l;
    qv_status status = qv__list_create(w, &plain, NODE_COMPUTED | NODE_OUT_OF_DATE, NULL, &l);
    if (status) return status;
    *out = l->node;
    return attach_query(w, l, desc);
}

qv_list qv_live_list_create_using(qv_world *w, const qv_live_list_desc *desc) {
    if (qv__is_missing(w, desc, "qv_live_list_create")) return (qv_list){0};
    node *n = NULL;
    qv_status status = qv__begin_at(w, desc->site);
    if (!status) status = create(w, desc, &n);
    return (qv_list){qv__end_creating(w, status, n, desc->release, desc->user)};
}
