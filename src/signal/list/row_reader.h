/* A row reader is what a view and an aggregate share. It is an incremental computed that calls the
 * program's functions on the rows of a list, and knows which rows are *touched*, and so need
 * another look.
 *
 * What the functions read from the entities that they are given needs no edge for each row: the
 * reader follows the whole type, and hears which entity each write was to. */
#ifndef QV_SIGNAL_LIST_ROW_READER_H
#define QV_SIGNAL_LIST_ROW_READER_H

#include "base/bit_set.h"
#include "signal/graph/dependency_set.h"
#include "signal/list/rows.h"

typedef struct row_reader row_reader;

typedef struct followed_type {
    follower follower;
    row_reader *reader;
    type_record *record;
    struct followed_type *next;
} followed_type;

struct row_reader {
    dependency_set dependencies;
    node *node;
    row_list *base;
    row_list *source; /* NULL for a live list */
    chain among_readers;
    node_tie to_source;
    const allocator *allocator;

    bit_set touched;
    bool must_rescan;   /* every row counts as touched */
    bool must_test_all; /* something that all rows read has changed */
    bool must_sort;

    followed_type *types;
    void (*on_write)(qv_world *w, follower *self, qv_entity e);
    bool has_entities;  /* as its keys */
    qv_entity given[2]; /* to the function that is running */
};

#define EACH_ROW_READER(reader, l)                                                                 \
    for (chain *link_ = (l)->readers; link_; link_ = link_->next)                                  \
        for (row_reader *reader = CONTAINER_OF(link_, row_reader, among_readers); reader;          \
             reader = NULL)

/* It cannot fail. The caller sees to it that the reader's node is stale. */
static inline void qv__touch_row(row_reader *reader, uint32_t number) {
    if (qv__bit_set_reserve(&reader->touched, reader->allocator, number)) {
        qv__bit_set_add(&reader->touched, number);
    } else {
        reader->must_rescan = true;
    }
}

/* Inside a call, for a zeroed reader and a node that has extras. The node ends with the source. */
void qv__row_reader_init(qv_world *w, row_reader *reader, node *n, row_list *base,
                         row_list *source);
void qv__row_reader_free(qv_world *w, row_reader *reader);

/* Has `on_write` hear of every write of the type. */
qv_status qv__follow_type(qv_world *w, row_reader *reader, type_record *r);

/* Around the work of a run. The first brings the source up to date, and touches the rows whose
 * dependencies have changed; it gives false if the run has failed. If it has not, the second leaves
 * nothing to do. Otherwise it is all done again in the next run. */
bool qv__begin_reading_rows(qv_world *w, row_reader *reader);
void qv__end_reading_rows(qv_world *w, row_reader *reader);

static inline bool qv__run_has_failed(const qv_world *w) { return qv__graph(w)->failure != QV_OK; }

static inline qv_entity qv__entity_in(const row_reader *reader, const void *item) {
    qv_entity e = QV_NONE;
    if (reader->has_entities) memcpy(&e, (const char *)item + reader->base->key.offset, sizeof e);
    return e;
}

/* Before each call of the program's functions, which may turn tracking off for themselves. */
static inline void qv__give_items(qv_world *w, row_reader *reader, const void *a, const void *b) {
    reader->given[0] = qv__entity_in(reader, a);
    reader->given[1] = qv__entity_in(reader, b);
    qv__follow_reads(w, qv__current_run(w)->on_read);
}

static inline void qv__forget_row(qv_world *w, row_reader *reader, uint32_t number) {
    if (reader->dependencies.of_single_rows) qv__forget_part(w, &reader->dependencies, number);
}

/* The same, for a function of one row. It gives the item. */
static inline const void *qv__give_row(qv_world *w, row_reader *reader, const list_row *r) {
    const void *item = qv__node_value(r->value);
    qv__forget_row(w, reader, r->number);
    reader->dependencies.part = r->number;
    qv__give_items(w, reader, item, item);
    return item;
}

#endif
