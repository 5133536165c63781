#include "base/lender.h"

enum { PAGE_BYTES = TABLE_PAGE * LARGEST_LENT_ENTRY, MOST_SPARE_PAGES = 512 };

typedef struct loan {
    table *table;
    uint32_t page;
} loan;

typedef struct spare_page {
    struct spare_page *next;
} spare_page;

static void *take_spare(lender *l) {
    spare_page *page = l->spare;
    l->spare = page->next;
    l->spare_count--;
    page->next = NULL;
    return page;
}

bool qv__lend(lender *l, const allocator *a, table *t, uint32_t slot) {
    uint32_t page = slot >> TABLE_SHIFT;
    if (!qv__table_reach(t, a, page) || !RESERVE(a, l->loans, l->capacity, l->count + 1))
        return false;
    t->pages[page] = l->spare ? take_spare(l) : qv__alloc_zeroed(a, PAGE_BYTES);
    if (t->pages[page]) l->loans[l->count++] = (loan){t, page};
    return t->pages[page] != NULL;
}

void qv__lender_recall(lender *l, const allocator *a) {
    while (l->count > 0) {
        loan due = l->loans[--l->count];
        spare_page *page = (void *)due.table->pages[due.page];
        due.table->pages[due.page] = NULL;
        if (l->spare_count == MOST_SPARE_PAGES) {
            qv__free(a, page);
            continue;
        }
        page->next = l->spare;
        l->spare = page;
        l->spare_count++;
    }
}

void qv__lender_free(lender *l, const allocator *a) {
    while (l->spare) qv__free(a, take_spare(l));
    qv__free(a, l->loans);
}
