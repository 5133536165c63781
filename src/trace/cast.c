#include "trace/cast.h"

#include "base/text.h"

enum { MOST_ACTORS = 1 << 16 };

static void free_label(const allocator *a, label l) {
    qv__free(a, l.name);
    qv__free(a, l.site);
}

static uint32_t enrol(cast *c, const allocator *a, label l) {
    uint32_t actor = c->count + 1;
    if (actor == MOST_ACTORS || !RESERVE(a, c->actors, c->capacity, actor + 1)) return 0;
    label copy = {l.name ? qv__copy_string(a, l.name) : NULL,
                  l.site ? qv__copy_string(a, l.site) : NULL};
    if (!copy.name != !l.name || !copy.site != !l.site) {
        free_label(a, copy);
        return 0;
    }
    c->actors[actor] = copy;
    return c->count = actor;
}

uint32_t qv__cast_find(cast *c, const allocator *a, label l) {
    map_key key = {(l.name ? qv__hash_text(l.name) : 0) | 1, (uintptr_t)l.site};
    const map_value *known = qv__map_find(&c->by_label, key);
    uint32_t actor = known ? (uint32_t)known->number : 0;
    if (!known && qv__map_reserve(&c->by_label, a, 1)) {
        actor = enrol(c, a, l);
        if (actor) qv__map_ensure(&c->by_label, a, key)->number = actor;
    }
    if (!l.name) {
        c->latest_site = l.site;
        c->latest = actor;
    }
    return actor;
}

void qv__cast_clear(cast *c, const allocator *a) {
    for (uint32_t actor = 1; actor <= c->count; actor++) free_label(a, c->actors[actor]);
    qv__free(a, c->actors);
    qv__map_free(&c->by_label, a);
    *c = (cast){0};
}
