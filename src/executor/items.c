/* The calls that change a list field. Like qv_assign_string, they use no part of the world that
 * another thread may not, until they have a mistake to report. */
#include "store/items.h"

#include <quiver/attachment_.h>

#include "internal.h"
#include "store/value.h"

static void *resize_for_any_thread(void *block, size_t size, void *world) {
    if (size > 0) return qv_alloc(world, size);
    qv_free(world, block);
    return NULL;
}

/* It only takes and frees, as no list is resized in place. */
static allocator allocator_for(qv_world *w) {
    return (allocator){.resize = resize_for_any_thread, .user = w};
}

qv_status qv_own_fields_(qv_world *w, const qv_type *type, void *value) {
    const allocator a = allocator_for(w);
    return qv__value_deepen(w, &a, type, value, value);
}

void qv_free_fields_(qv_world *w, const qv_type *type, void *value) {
    const allocator a = allocator_for(w);
    qv__value_destroy(w, &a, type, value);
}

static bool is_usable(const void *list_field, const qv_type *type) {
    return list_field && type && type->size > 0;
}

qv_status qv_items_insert_value(qv_world *w, void *list_field, size_t index, const qv_type *type,
                                const void *item) {
    if (!is_usable(list_field, type) || !item) return QV_MISUSE;
    const allocator a = allocator_for(w);
    if (index == SIZE_MAX) index = qv__read_list(list_field).count;
    return qv__insert_item(w, &a, type, list_field, index, item);
}

qv_status qv_items_remove_value(qv_world *w, void *list_field, size_t index, const qv_type *type) {
    const allocator a = allocator_for(w);
    return is_usable(list_field, type) ? qv__remove_item(w, &a, type, list_field, index)
                                       : QV_MISUSE;
}

qv_status qv_items_assign_values(qv_world *w, void *list_field, const qv_type *type,
                                 const void *items, size_t count) {
    if (!is_usable(list_field, type)) return QV_MISUSE;
    if (count > QV_MAX_ITEMS) return QV_FULL;
    const allocator a = allocator_for(w);
    return qv__assign_list(w, &a, type, list_field,
                           (qv_items){.items = (void *)items, .count = (uint32_t)count});
}

static qv_status report(qv_world *w, qv_status status, const char *call, const qv_type *type,
                        const char *misuse, const char *site) {
    if (status == QV_MISUSE) qv__report_at(w, site, status, "%s: %s", call, misuse);
    if (status != QV_FULL) return status;
    return qv__report_at(w, site, status, "%s: a list of %s holds at most %u items", call,
                         type->name, qv__most_items(type));
}

qv_status qv_items_insert_at_(qv_world *w, void *list_field, size_t index, const qv_type *type,
                              const void *item, const char *site) {
    return report(w, qv_items_insert_value(w, list_field, index, type, item),
                  index == SIZE_MAX ? "qv_items_append" : "qv_items_insert", type,
                  "the index is past the end, or the list's count is wrong", site);
}

qv_status qv_items_assign_at_(qv_world *w, void *list_field, const qv_type *type, const void *items,
                              size_t count, const char *site) {
    return report(w, qv_items_assign_values(w, list_field, type, items, count), "qv_items_assign",
                  type, "the list or the items are NULL", site);
}
