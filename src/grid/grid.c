/* Making and ending grids. */
#include "grid/grid.h"

#include <math.h>

#include "executor/call_frame.h"
#include "executor/error_report.h"
#include "internal.h"
#include "part_numbers.h"
#include "world/owners.h"

typedef struct grid_part {
    part part;
    slab grids;
} grid_part;

static grid_part *part_of(const qv_world *w) { return (grid_part *)qv__part(w, PART_GRIDS); }

grid *qv__find_grid(const qv_world *w, qv_grid handle) {
    grid *g = part_of(w) ? qv__slab_find(&part_of(w)->grids, handle.id) : NULL;
    return g && !g->tie.endings ? g : NULL;
}

const slab *qv__grids(const qv_world *w) { return part_of(w) ? &part_of(w)->grids : NULL; }

static void end_grid(qv_world *w, tie *t) {
    grid *g = CONTAINER_OF(t, grid, tie);
    const allocator *a = qv__allocator(w);
    qv__untie(t);
    qv__remove_mark_set(g->record, &g->marks);
    qv__cells_free(&g->table, a);
    qv__free(a, g->run_copy);
    for (size_t i = 0; i < COUNT_OF(g->names); i++) qv__free(a, g->names[i]);
    qv__slab_give_back(&part_of(w)->grids, &g->item);
}

static void free_part(qv_world *w, part *self) {
    slab *grids = &((grid_part *)self)->grids;
    EACH_IN_SLAB(grid, g, grids) end_grid(w, &g->tie);
    qv__slab_free(grids, qv__allocator(w));
    qv__attach_part(w, PART_GRIDS, NULL);
    qv__free(qv__allocator(w), self);
}

static grid *new_grid(qv_world *w) {
    if (!part_of(w)) {
        grid_part *p = qv__alloc(qv__allocator(w), sizeof *p);
        if (!p) return NULL;
        *p = (grid_part){.part.free = free_part, .grids.item_size = sizeof(grid)};
        qv__attach_part(w, PART_GRIDS, &p->part);
    }
    return qv__slab_take(&part_of(w)->grids, qv__allocator(w));
}

static void forget_entity(mark_set *marks, uint32_t slot) {
    qv__cells_remove(&CONTAINER_OF(marks, grid, marks)->table, slot);
}

static char *copy_name(qv_world *w, const char *name) {
    char *copy = qv__alloc(qv__allocator(w), strlen(name) + 1);
    return copy ? memcpy(copy, name, strlen(name) + 1) : NULL;
}

static qv_status create(qv_world *w, const qv_grid_desc *desc, uint64_t *id) {
    type_record *r;
    qv_status status = qv__record_for(w, desc->position, TRAIT_NO_COMPONENT, "qv_grid_create", &r);
    if (status) return status;
    if (!(desc->cell > 0 && isfinite(desc->cell) && isfinite(1 / desc->cell)))
        return qv__mistake(w, "qv_grid_create: give .cell, the side of a square, above 0");
    grid *g = new_grid(w);
    if (!g) return QV_NO_MEMORY;
    *g = (grid){
        .item = g->item,
        .record = r,
        .site = desc->site,
        .marks.erased = forget_entity,
        .table.cells_per_unit = 1 / desc->cell,
        .names = {copy_name(w, desc->x ? desc->x : "x"), copy_name(w, desc->y ? desc->y : "y")}};
    bool has_marks = qv__add_mark_set(r, &g->marks);
    *id = qv__slab_id(&g->item);
    status = has_marks && g->names[0] && g->names[1] ? QV_OK : QV_NO_MEMORY;

    /* A reload makes its grids before it gives their types the new fields. */
    if (!status && !r->type->is_changing_) status = qv__grid_find_axes(w, g, desc->site);
    if (!status) status = qv__tie(w, &g->tie, end_grid, &desc->owner);
    if (!status) status = qv__log_new(w, &g->tie);
    if (status) end_grid(w, &g->tie);
    return status;
}

qv_grid qv_grid_create_using(qv_world *w, const qv_grid_desc *desc) {
    if (qv__is_missing(w, desc, "qv_grid_create")) return (qv_grid){0};
    uint64_t id = 0;
    qv_status status = qv__begin_at(w, desc->site);
    if (!status) status = create(w, desc, &id);
    return (qv_grid){qv__end_with_handle(w, status, id)};
}

qv_status qv_grid_cancel(qv_world *w, qv_grid handle) {
    grid *g = qv__find_grid(w, handle);
    return g ? qv__end_tie(w, &g->tie) : QV_STALE;
}
