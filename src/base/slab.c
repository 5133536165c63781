#include "base/slab.h"

static bool add_page(slab *s, const allocator *a) {
    uint32_t page = s->count >> SLAB_SHIFT;
    if (s->count > UINT32_MAX - 2 * SLAB_PAGE) return false;
    if (!RESERVE(a, s->pages, s->page_capacity, page + 1)) return false;
    s->pages[page] = qv__alloc(a, (size_t)SLAB_PAGE * s->item_size);
    return s->pages[page] != NULL;
}

void *qv__slab_take(slab *s, const allocator *a) {
    if (s->first_free) {
        uint32_t index = s->first_free - 1;
        slab_item *item = qv__slab_item(s, index);
        s->first_free = item->index;
        *item = (slab_item){index, item->generation + 1};
        return item;
    }
    if (s->count % SLAB_PAGE == 0 && !add_page(s, a)) return NULL;
    slab_item *item = qv__slab_item(s, s->count);
    *item = (slab_item){s->count++, 1};
    return item;
}

void qv__slab_give_back(slab *s, slab_item *item) {
    /* A place whose generations have run out is retired, so no stale handle comes back to life. */
    if (++item->generation == 0) return;
    uint32_t index = item->index;
    item->index = s->first_free;
    s->first_free = index + 1;
}

void qv__slab_free(slab *s, const allocator *a) {
    for (uint32_t i = 0; i < (s->count + SLAB_PAGE - 1) >> SLAB_SHIFT; i++)
        qv__free(a, s->pages[i]);
    qv__free(a, s->pages);
    *s = (slab){.item_size = s->item_size};
}
