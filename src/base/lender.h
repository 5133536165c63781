/* Lends pages to tables whose entries are only needed for a while, and are zero again afterwards.
 * So such tables take memory for the entities in use, and not for all that ever were. */
#ifndef QV_BASE_LENDER_H
#define QV_BASE_LENDER_H

#include "base/table.h"

enum { LARGEST_LENT_ENTRY = 3 * sizeof(void *) };

typedef struct lender {
    struct loan *loans;
    uint32_t count, capacity;
    struct spare_page *spare;
    uint32_t spare_count;
} lender;

/* Gives the table the slot's page, which it must lack. Gives false if there is no memory. */
bool qv__lend(lender *l, const allocator *a, table *t, uint32_t slot);

/* Every entry of every page must be zero. */
void qv__lender_recall(lender *l, const allocator *a);

/* Pages that are on loan are freed with their tables. */
void qv__lender_free(lender *l, const allocator *a);

#endif
