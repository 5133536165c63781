#include "replica.h"

#include <string.h>

static void apply(replica *r, const qv_diff *d) {
    r->heard[d->kind]++;
    if (d->kind != QV_ROW_INSERTED) {
        assert_true(d->from < r->count);
        assert_int_equal(r->rows[d->from].id, d->row.id);
        memmove(r->rows + d->from, r->rows + d->from + 1, (--r->count - d->from) * sizeof d->row);
    }
    if (d->kind != QV_ROW_REMOVED) {
        assert_true(d->index <= r->count && r->count < MOST_ROWS);
        memmove(r->rows + d->index + 1, r->rows + d->index,
                (r->count++ - d->index) * sizeof d->row);
        r->rows[d->index] = d->row;
    }
}

void patch_replica(qv_world *w, const qv_diff *diffs, size_t count, void *user) {
    for (size_t i = 0; i < count; i++) {
        assert_non_null(qv_signal_type(w, diffs[i].row));
        apply(user, &diffs[i]);
    }
}

void assert_replicates(qv_world *w, const replica *r, qv_list list) {
    assert_int_equal(r->count, qv_list_count(w, list));
    for (size_t i = 0; i < r->count; i++)
        assert_int_equal(r->rows[i].id, qv_list_row(w, list, i).id);
}

void note_diffs(qv_world *w, const qv_diff *diffs, size_t count, void *user) {
    for (const qv_diff *d = diffs; d < diffs + count; d++) {
        if (d->kind == QV_ROW_MOVED) {
            note("%zu>%zu", d->from, d->index);
        } else {
            note("%c%zu", "-+>~"[d->kind], d -> index);
        }
    }
}
