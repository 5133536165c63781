#include "rules/grid.h"

enum { BUCKETS = 4096 };

typedef struct Entry {
    struct Entry *next;
    qv_entity entity;
    Position at;
} Entry;

struct Grid {
    Entry *buckets[BUCKETS];
};

static Entry **bucket_of(Grid *grid, Position at) {
    uint64_t square = (at.room * FLOOR_HEIGHT + (uint64_t)at.y) * FLOOR_WIDTH + (uint64_t)at.x;
    return &grid->buckets[square % BUCKETS];
}

/* Buckets are sorted by entity, so that what is found does not depend on who came first. */
static Entry **link_to(Grid *grid, Position at, qv_entity entity) {
    Entry **link = bucket_of(grid, at);
    while (*link && (*link)->entity < entity) link = &(*link)->next;
    return link;
}

static void index_position(qv_world *w, const qv_hook_call *call, void *grid) {
    Entry *entry = qv_alloc(w, sizeof *entry);
    if (!entry) {
        qv_report(w, QV_NO_MEMORY, "no memory to index a position");
        return;
    }
    Position at = *qv_hooked(call, Position);
    Entry **link = link_to(grid, at, call->entity);
    *entry = (Entry){*link, call->entity, at};
    *link = entry;
}

static void forget_position(qv_world *w, const qv_hook_call *call, void *grid) {
    Entry **link = link_to(grid, *qv_hooked(call, Position), call->entity);
    Entry *entry = *link;
    if (!entry || entry->entity != call->entity) return;
    *link = entry->next;
    qv_free(w, entry);
}

Grid *grid_install(qv_world *w) {
    Grid *grid = qv_alloc(w, sizeof *grid);
    if (!grid) return NULL;
    *grid = (Grid){0};
    qv_status status = qv_hook(w, Position, .insert = index_position, .replace = forget_position,
                               .remove = forget_position, .user = grid, .release = qv_free);
    return status == QV_OK ? grid : NULL;
}

static void gather(Grid *grid, Position at, Nearby *found) {
    for (const Entry *e = *bucket_of(grid, at); e && found->count < MOST_NEARBY; e = e->next) {
        if (e->at.room == at.room && e->at.x == at.x && e->at.y == at.y) {
            found->entities[found->count++] = e->entity;
        }
    }
}

Nearby grid_near(Grid *grid, Position centre, int reach) {
    Nearby found = {0};
    for (int y = centre.y - reach; y <= centre.y + reach; y++) {
        for (int x = centre.x - reach; x <= centre.x + reach; x++) {
            gather(grid, (Position){centre.room, x, y}, &found);
        }
    }
    return found;
}
