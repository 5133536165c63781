#include "image/delta/delta.h"

#include "executor/call_frame.h"

delta_row *qv__add_row(world_delta *d, delta_row row) {
    const allocator *a = qv__allocator(d->world);
    if (d->status ||
        !qv__check_memory(d, RESERVE(a, d->rows, d->row_capacity, (size_t)d->row_count + 1)))
        return NULL;
    if (row.name) {
        row.name = qv__copy_string(a, row.name);
        if (!qv__check_memory(d, row.name)) return NULL;
    }
    d->rows[d->row_count] = row;
    return &d->rows[d->row_count++];
}

qv_status qv__add_fact_to_row(world_delta *d, const qv_fact *f) {
    const allocator *a = qv__allocator(d->world);
    if (d->status ||
        !qv__check_memory(d, RESERVE(a, d->facts, d->fact_capacity, (size_t)d->fact_count + 1)))
        return d->status;
    d->rows[d->row_count - 1].fact_count++;
    return d->status = qv__copy_fact(d->world, &d->facts[d->fact_count++], f);
}

image_column *qv__add_column(world_delta *d, type_record *r) {
    const allocator *a = qv__allocator(d->world);
    if (d->status ||
        !qv__check_memory(d, RESERVE(a, d->columns, d->column_capacity, d->column_count + 1)))
        return NULL;
    d->columns[d->column_count] = (image_column){.record = r};
    return &d->columns[d->column_count++];
}

bool qv__delta_is_whole(const world_delta *d) { return d->is_whole; }

qv_status qv__describe_delta(const world_delta *d, delta_row_fn *tell, void *user) {
    qv_status status = QV_OK;
    for (uint32_t i = 0, first_fact = 0; i < d->row_count && !status; i++) {
        delta_row row = d->rows[i];
        if (row.fact_count) row.facts = &d->facts[first_fact];
        first_fact += row.fact_count;
        status = tell(&row, user);
    }
    EACH_COLUMN(c, d) {
        delta_row row = {.kind = ROW_VALUE, .value.type = c->record->type};
        if (c->record->type->role == QV_ROLE_RELATION) continue;
        for (column_cursor r = {.column = c}; !status && qv__next_row(&r);) {
            row.entity = r.entity;
            row.value.data = r.value;
            status = tell(&row, user);
        }
    }
    return status;
}

/* The scope keeps the values' destructors from using up the numbers of trees. */
void qv__delta_destroy(world_delta *d) {
    if (!d) return;
    qv_world *w = d->world;
    const allocator *a = qv__allocator(w);
    nested_scope outer = qv__scope_begin(w, QV_OK);
    EACH_COLUMN(c, d) qv__free_column(w, c);
    for (uint32_t i = 0; i < d->fact_count; i++) qv__free_fact(w, &d->facts[i]);
    qv__scope_end(w, outer);
    for (uint32_t i = 0; i < d->row_count; i++) qv__free(a, d->rows[i].name);
    qv__free(a, d->columns);
    qv__free(a, d->facts);
    qv__free(a, d->rows);
    qv__free(a, d);
}
