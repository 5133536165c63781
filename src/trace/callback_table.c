/* A table of the callbacks that a recorder has seen run, so that a record holds only an index.
 * Their names are copied once, as a callback may be freed before the trace is read. */
#include "base/text.h"
#include "trace/recorder.h"

enum { MOST_CALLBACKS = 1 << 16 };

static void free_label(const allocator *a, label l) {
    qv__free(a, l.name);
    qv__free(a, l.site);
}

static uint32_t add_callback(callback_table *c, label l) {
    const allocator *a = &c->allocator;
    uint32_t callback = c->count + 1;
    if (callback == MOST_CALLBACKS || !RESERVE(a, c->known, c->capacity, callback + 1)) return 0;
    label copy = {l.name ? qv__copy_string(a, l.name) : NULL,
                  l.site ? qv__copy_string(a, l.site) : NULL};
    if (!copy.name != !l.name || !copy.site != !l.site) {
        free_label(a, copy);
        return 0;
    }
    c->known[callback] = (known_callback){.label = copy};
    return c->count = callback;
}

static uint32_t find(callback_table *c, map_key key, label l) {
    const map_value *known = qv__map_find(&c->by_label, key);
    uint32_t callback = known ? (uint32_t)known->number : 0;
    if (!known && qv__map_reserve(&c->by_label, &c->allocator, 1)) {
        callback = add_callback(c, l);
        if (callback) qv__map_ensure(&c->by_label, &c->allocator, key)->number = callback;
    }
    return callback;
}

uint32_t qv__find_callback(callback_table *c, label l) {
    map_key key = {(l.name ? qv__hash_text(l.name) : 0) | 1, (uintptr_t)l.site};
    uint32_t callback = find(c, key, l);
    if (!l.name) {
        c->latest_site = l.site;
        c->latest = callback;
    }
    return callback;
}

uint32_t qv__find_place(callback_table *c, const char *site) {
    return find(c, (map_key){0, qv__hash_text(site)}, (label){.site = site});
}

void qv__clear_callbacks(callback_table *c) {
    for (uint32_t callback = 1; callback <= c->count; callback++)
        free_label(&c->allocator, c->known[callback].label);
    qv__free(&c->allocator, c->known);
    qv__map_free(&c->by_label, &c->allocator);
    *c = (callback_table){.allocator = c->allocator};
}

void qv__forget_sites(callback_table *c) {
    qv__map_clear(&c->by_label, &c->allocator);
    c->latest_site = NULL;
    c->latest = 0;
}
