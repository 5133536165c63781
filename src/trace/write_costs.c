/* The table of callbacks, costliest first. */
#include <inttypes.h>
#include <stdlib.h>

#include "trace/trace.h"

typedef struct callback_cost {
    const qv_trace_entry *run; /* the first */
    uint64_t runs, dropped;
    double total, longest;
} callback_cost;

static int compare_callbacks(const qv_trace_entry *x, const qv_trace_entry *y) {
    int order = strcmp(x->name, y->name);
    if (!order) order = strcmp(x->source, y->source);
    return order ? order : strcmp(x->kind, y->kind);
}

static int by_callback(const void *x, const void *y) {
    return compare_callbacks(((const callback_cost *)x)->run, ((const callback_cost *)y)->run);
}

static int by_total(const void *x, const void *y) {
    double more = ((const callback_cost *)y)->total - ((const callback_cost *)x)->total;
    return more > 0 ? 1 : more < 0 ? -1 : by_callback(x, y);
}

/* Gives how many are left. */
static size_t merge(callback_cost *costs, size_t count) {
    qsort(costs, count, sizeof *costs, by_callback);
    size_t kept = 0;
    for (const callback_cost *c = costs; c < costs + count; c++) {
        if (kept == 0 || by_callback(c, &costs[kept - 1]) != 0) {
            costs[kept++] = *c;
            continue;
        }
        callback_cost *sum = &costs[kept - 1];
        sum->runs++;
        sum->dropped += c->dropped;
        sum->total += c->total;
        if (c->longest > sum->longest) sum->longest = c->longest;
    }
    return kept;
}

qv_status qv__write_costs(const qv_trace *t, FILE *out) {
    callback_cost *costs = qv__alloc(&t->allocator, (t->count + 1) * sizeof *costs);
    if (!costs) return QV_NO_MEMORY;
    size_t count = 0;
    for (uint32_t i = 0; i < t->count; i++) {
        const qv_trace_entry *e = &t->entries[i];
        double microseconds = e->duration * 1e6;
        if (e->is_run)
            costs[count++] = (callback_cost){e, 1, e->is_dropped, microseconds, microseconds};
    }
    count = merge(costs, count);
    qsort(costs, count, sizeof *costs, by_total);

    fprintf(out, "%12s %9s %12s  callback\n", "total us", "runs", "longest us");
    for (const callback_cost *c = costs; c < costs + count; c++) {
        fprintf(out, "%12.1f %9" PRIu64 " %12.1f  %s %s%s%s", c->total, c->runs, c->longest,
                c->run->kind, c->run->name, *c->run->source ? " at " : "", c->run->source);
        if (c->dropped) fprintf(out, " (%" PRIu64 " dropped)", c->dropped);
        fputc('\n', out);
    }
    qv__free(&t->allocator, costs);
    return QV_OK;
}
