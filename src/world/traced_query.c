/* Tracing a query's quiet columns. Each is one event, so that moving a crowd does not fill the
 * trace. The rows that it changes are found by comparing them with a copy. */
#include "world/query.h"

#include "base/reserve.h"
#include "executor/tracer.h"

void qv__trace_query(query *q) {
    qv__note_place(q->world, q->desc->site);
    for (uint32_t i = 0; i < q->selection.term_count; i++) {
        q->trace_ids[i] = 0;
        if (q->desc->terms[i].access != QV_ACCESS_QUIET_EDIT) continue;
        trace_span column =
            qv__trace_begin(q->world, (trace_event){.kind = TRACED_QUIET, .record = q->records[i]});
        qv__trace_end(q->world, column);
        q->trace_ids[i] = column.id;
        q->is_traced = true;
    }
}

static bool is_watched(const query *q, uint32_t term) {
    return q->trace_ids[term] && q->columns[term] && !(q->records[term]->traits & TRAIT_TAG);
}

/* Gives NULL for values that own memory, as their bytes do not show every change. */
static char *copy_column(const query *q, const allocator *a, uint32_t term) {
    const type_record *r = q->records[term];
    if (r->traits & TRAIT_OWNS_MEMORY) return NULL;
    size_t size = q->rows.count * r->pool.size;
    char *copy = qv__alloc_aligned(a, size, r->type->align);
    return copy ? memcpy(copy, q->columns[term], size) : NULL;
}

/* With no copy, every row counts as changed. */
static void trace_rows(const query *q, uint32_t term, const char *copy) {
    qv_world *w = q->world;
    size_t size = q->records[term]->pool.size;
    trace_event row = {.kind = TRACED_QUIET, .record = q->records[term]};
    for (size_t i = 0; i < q->rows.count; i++) {
        row.before = copy ? copy + i * size : NULL;
        row.after = (const char *)q->columns[term] + i * size;
        if (copy && memcmp(row.before, row.after, size) == 0) continue;
        row.entity = qv_row_entity(&q->rows, i);
        qv__trace_row(w, &row, q->trace_ids[term]);
    }
}

void qv__run_traced_body(query *q) {
    const allocator a = qv__without_reserve(qv__allocator(q->world));
    uint32_t count = q->selection.term_count;
    char *copies[QV_MAX_TERMS];
    for (uint32_t i = 0; i < count; i++)
        copies[i] = is_watched(q, i) ? copy_column(q, &a, i) : NULL;
    q->desc->run(q->world, &q->rows, q->desc->user);
    for (uint32_t i = 0; i < count; i++) {
        if (is_watched(q, i)) trace_rows(q, i, copies[i]);
        qv__free_aligned(&a, copies[i]);
    }
}
