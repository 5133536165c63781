#include "undo/step.h"

#include <stdlib.h>

#include "executor/value_callbacks.h"
#include "undo/tie_item.h"

static step_item *item_at(const list *link) { return CONTAINER_OF(link, step_item, link); }

void *qv__add_item_with(qv_world *w, step_draft *draft, const item_ops *ops, size_t size,
                        qv_entity e, const type_record *r, const void *data) {
    step_item *item = qv__alloc(qv__allocator(w), size + (r ? r->type->align + r->pool.size : 0));
    if (!item) return NULL;
    void *value = r ? qv__align_up((char *)item + size, r->type->align) : NULL;
    if (r && qv__copy_value(w, r, value, data)) {
        qv__free(qv__allocator(w), item);
        return NULL;
    }
    memset(item, 0, size);
    item->ops = ops;
    item->entity = e;
    item->value = value;
    item->version = r ? qv__known(w, qv__version_of(r->type)) : NULL;
    qv__list_insert_before(draft->step->items.next, &item->link);
    return item;
}

void *qv__add_item(qv_world *w, step_draft *draft, const item_ops *ops, size_t size, qv_entity e) {
    return qv__add_item_with(w, draft, ops, size, e, NULL, NULL);
}

void qv__merge_steps(qv_world *w, undo_step *older, undo_step *newer) {
    list *first = older->items.next;
    for (list *link; (link = qv__list_take(&newer->items));) qv__list_insert_before(first, link);
    qv__free(qv__allocator(w), newer);
}

void qv__step_destroy(qv_world *w, undo_step *s) {
    for (list *link; s && (link = qv__list_take(&s->items));) {
        step_item *item = item_at(link);
        if (item->value) qv__destroy_value(w, item->version, item->value);
        if (item->ops->destroy) item->ops->destroy(w, item);
        qv__free(qv__allocator(w), item);
    }
    qv__free(qv__allocator(w), s);
}

static int by_serial(const void *x, const void *y) {
    uint64_t a = (*(const clock_item *const *)x)->serial,
             b = (*(const clock_item *const *)y)->serial;
    return (a > b) - (a < b);
}

/* A clock is younger than the one that it follows, whichever of them ended first. */
static qv_status start_clocks(qv_world *w, const undo_step *s) {
    const step_item **clocks = NULL;
    uint32_t count = 0, capacity = 0;
    qv_status status = QV_OK;
    for (const list *link = s->items.next; link != &s->items && !status; link = link->next) {
        if (!item_at(link)->ops->apply[START_CLOCK]) continue;
        if (!RESERVE(qv__allocator(w), clocks, capacity, (size_t)count + 1)) status = QV_NO_MEMORY;
        if (!status) clocks[count++] = item_at(link);
    }
    if (count) qsort((void *)clocks, count, sizeof(const step_item *), by_serial);
    for (uint32_t i = 0; i < count && !status; i++)
        status = clocks[i]->ops->apply[START_CLOCK](w, clocks[i]);
    qv__free(qv__allocator(w), (void *)clocks);
    return status;
}

static qv_status apply_phase(qv_world *w, const undo_step *s, item_phase phase) {
    bool is_backward = phase == START_AGAIN;
    for (const list *link = is_backward ? s->items.prev : s->items.next; link != &s->items;
         link = is_backward ? link->prev : link->next) {
        const step_item *item = item_at(link);
        qv_status status = item->ops->apply[phase] ? item->ops->apply[phase](w, item) : QV_OK;
        if (status || qv__store(w)->log.is_full) return status;
    }
    return QV_OK;
}

qv_status qv__apply_step(qv_world *w, const undo_step *s) {
    for (item_phase phase = REVIVE; phase < ITEM_PHASES; phase++) {
        qv_status status = phase == START_CLOCK ? start_clocks(w, s) : apply_phase(w, s, phase);
        if (status || qv__store(w)->log.is_full) return status ? status : QV_NO_MEMORY;
    }
    return QV_OK;
}
