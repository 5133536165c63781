/* The state of one running query: its terms, its selection, and the columns that its body is
 * handed. */
#ifndef QV_WORLD_QUERY_H
#define QV_WORLD_QUERY_H

#include <quiver/entity.h>
#include <quiver/query.h>

#include "store/query_scan.h"
#include "world/world.h"

typedef struct query {
    qv_rows rows;
    qv_world *world;
    const qv_query_desc *desc;
    const uint32_t *slots; /* of the rows that the body has */
    type_record *records[QV_MAX_TERMS];
    void *columns[QV_MAX_TERMS];
    bool edits;
    bool is_outside;     /* its body is outside code; see gate.h */
    bool meets_gate;     /* so each of its edits has to be admitted */
    bool copies_visited; /* see changed_query.h */
    uint64_t read_run;   /* not 0 if marks have been read during this run; see edit_marks.h */
    bool is_traced;
    uint64_t trace_ids[QV_MAX_TERMS]; /* of the quiet columns, if it is */
    selection selection;
} query;

static inline bool qv__is_edit(const qv_term *term) {
    return term->access == QV_ACCESS_EDIT || term->access == QV_ACCESS_QUIET_EDIT;
}

/* A query that requires the tag could otherwise find nothing. */
static inline bool qv__asks_for_disabled(const qv_query_desc *desc) {
    for (const qv_term *term = desc->terms; term->type && !desc->include_disabled; term++) {
        if (term->type == qv_type_of(qv_disabled)) return term->access != QV_ACCESS_WITHOUT;
    }
    return desc->include_disabled;
}

/* Points the columns of the terms in `present` at a row. */
void qv__query_point_at(query *q, uint32_t row, uint32_t present);

/* Inside a nested scope, with the columns pointing at the first of these entities. Opens the edits
 * of as many as can go to the body together, and leaves that number in `rows.count`. */
qv_status qv__query_open(query *q, const uint32_t *slots, uint32_t count);

/* traced_query.c */
void qv__trace_query(query *q);
void qv__run_traced_body(query *q);

static ALWAYS_INLINE void qv__run_body(query *q) {
    if (UNLIKELY(q->is_traced)) {
        qv__run_traced_body(q);
    } else {
        q->desc->run(q->world, &q->rows, q->desc->user);
    }
}

#endif
