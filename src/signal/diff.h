/* Working out the diffs that turn a list's shown order into its listed one. */
#ifndef QV_SIGNAL_DIFF_H
#define QV_SIGNAL_DIFF_H

#include "signal/rows.h"

typedef struct diff_list {
    qv_diff *diffs; /* the caller frees them */
    size_t count;
} diff_list;

/* Applies them too, in O(k log n) for k noted rows. Those that have left stay noted. Gives false,
 * and changes nothing, if there is no memory. */
bool qv__diff_rows(qv_world *w, row_list *l, diff_list *out);

#endif
