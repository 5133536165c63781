/* Handing a selection's runs to a query's body, with the edits that its columns stand for. */
#include <quiver/query.h>

#include "react/call.h"
#include "react/edit.h"
#include "react/write.h"

enum { DEEPEST_NESTING = 64 };

/* Runs shorter than this, on average, are worth moving values for. */
enum { SHORT_RUN = 16 };

typedef struct query {
    qv_rows rows;
    qv_world *world;
    const qv_term *terms;
    selection selection;
    subject *subjects[QV_MAX_TERMS];
    void *columns[QV_MAX_TERMS];
    bool edits;
} query;

static bool is_edit(const qv_term *term) {
    return term->access == QV_ACCESS_EDIT || term->access == QV_ACCESS_QUIET_EDIT;
}

static qv_status add_term(qv_world *w, query *q, const qv_term *term) {
    uint32_t i = q->selection.term_count;
    qv_status status =
        qv__subject_for(w, term->type, TRAIT_NO_COMPONENT, "qv_query", &q->subjects[i]);
    if (!status && is_edit(term)) status = qv__check_editable(w, q->subjects[i]);
    if (status) return status;
    for (uint32_t earlier = 0; earlier < i; earlier++) {
        if (q->terms[earlier].type == term->type)
            return qv__mistake(w, "qv_query: %s is listed twice", term->type->name);
    }
    qv__note_read(w, QV_NONE, term->type);
    q->edits |= is_edit(term);
    q->selection.terms[q->selection.term_count++] = (selection_term){
        .pool = &q->subjects[i]->pool,
        .presence = term->access == QV_ACCESS_WITHOUT ? TERM_EXCLUDED
                    : term->optional                  ? TERM_OPTIONAL
                                                      : TERM_REQUIRED,
    };
    return QV_OK;
}

static qv_status compile(qv_world *w, query *q, const qv_query_desc *desc) {
    if (!desc->run) return qv__mistake(w, "qv_query: .run is NULL");
    if (desc->terms[QV_MAX_TERMS].type)
        return qv__mistake(w, "qv_query: more than %d terms", QV_MAX_TERMS);
    if (w->query_depth == DEEPEST_NESTING)
        return qv__mistake(w, "qv_query: nested more than %d deep", DEEPEST_NESTING);

    bool has_required = false;
    for (uint32_t i = 0; desc->terms[i].type; i++) {
        qv_status status = add_term(w, q, &desc->terms[i]);
        if (status) return status;
        has_required |= q->selection.terms[i].presence == TERM_REQUIRED;
    }
    if (!has_required)
        return qv__mistake(w, "qv_query: every term is optional or excluded; require one");
    return q->edits && w->refusal ? qv__refuse(w) : QV_OK;
}

/* Whether some column of the row may not be the stored value. Such a row is a run of its own. */
static bool stands_apart(const query *q, uint32_t slot) {
    const entities *es = qv__entities(q->world);
    if (!q->world->waiting && !qv__flagged(es, slot, ENTITY_FROZEN | ENTITY_BUSY)) return false;
    for (uint32_t i = 0; i < q->selection.term_count; i++) {
        const lane *l = qv__lane(q->subjects[i], slot);
        if (l && l->waiting) return true;
        if (is_edit(&q->terms[i]) &&
            (qv__flagged(es, slot, ENTITY_FROZEN) || qv__leaving(l) || qv__open_edit(l))) {
            return true;
        }
    }
    return false;
}

/* How many rows from the first are plain stored values. */
static uint32_t count_ordinary(const query *q, uint32_t count) {
    if (!q->world->running && qv__list_empty(&q->world->agenda)) return count;
    const uint32_t *slots = qv__selection_slots(&q->selection);
    uint32_t ordinary = 0;
    while (ordinary < count && !stands_apart(q, slots[ordinary])) ordinary++;
    return ordinary;
}

static qv_status open_lone_row(query *q) {
    qv_world *w = q->world;
    qv_entity e = qv_row_entity(&q->rows, 0);
    for (uint32_t i = 0; i < q->selection.term_count; i++) {
        if (!q->columns[i]) continue;
        void *visible = qv__visible(w, q->subjects[i], qv__slot(e));
        if (visible) q->columns[i] = visible;
        if (!is_edit(&q->terms[i])) continue;
        qv_status status = qv__edit(w, q->subjects[i], e,
                                    q->terms[i].access == QV_ACCESS_QUIET_EDIT, &q->columns[i]);
        if (status && status != QV_GONE && status != QV_ABSENT) return status;
        if (status) q->columns[i] = qv__scratch(w, q->subjects[i]);
    }
    return QV_OK;
}

/* Row by row, so that notices come in one order however the runs fall. */
static qv_status open_edits(query *q) {
    uint32_t loud[QV_MAX_TERMS];
    uint32_t loud_count = 0;
    for (uint32_t i = 0; i < q->selection.term_count; i++) {
        bool quiet = q->terms[i].access == QV_ACCESS_QUIET_EDIT;
        if (is_edit(&q->terms[i]) && q->columns[i] &&
            !qv__edits_are_plain(q->world, q->subjects[i], quiet)) {
            loud[loud_count++] = i;
        }
    }
    for (size_t row = 0; loud_count > 0 && row < q->rows.count; row++) {
        for (uint32_t i = 0; i < loud_count; i++) {
            void *place;
            qv_status status =
                qv__edit(q->world, q->subjects[loud[i]], qv_row_entity(&q->rows, row),
                         q->terms[loud[i]].access == QV_ACCESS_QUIET_EDIT, &place);
            if (status) return status;
        }
    }
    return QV_OK;
}

static qv_status open_run(query *q, uint32_t length) {
    if (q->edits && q->world->lone && !qv__history_admit_lone(q->world)) return QV_NO_MEMORY;
    for (uint32_t i = 0; i < q->selection.term_count; i++) {
        const selection_term *term = &q->selection.terms[i];
        q->columns[i] = term->row == NO_ROW ? NULL : qv__pool_value(term->pool, term->row);
    }
    uint32_t ordinary = count_ordinary(q, length);
    q->rows.count = ordinary ? ordinary : 1;
    if (!ordinary) return open_lone_row(q);
    return q->edits ? open_edits(q) : QV_OK;
}

static qv_status visit(qv_world *w, query *q, const qv_query_desc *desc) {
    qv_status status = QV_OK;
    uint32_t runs = 0;
    uint32_t rows = 0;
    uint32_t longest = UINT32_MAX;
    for (uint32_t length; !status && (length = qv__selection_find_run(&q->selection, longest));
         runs++) {
        aside saved = qv__aside_begin(w, QV_OK);
        status = open_run(q, length);
        w->on_read = saved.on_read; /* the body reads for its caller */
        if (!status) desc->run(w, &q->rows, desc->user);
        qv__aside_end(w, saved);
        q->selection.position += (uint32_t)q->rows.count;
        rows += (uint32_t)q->rows.count;

        /* What was cut off a run is measured again, so after a cut the runs grow gradually. */
        if (q->rows.count < length || length == longest) longest = 2 * (uint32_t)q->rows.count;
    }
    if (!q->selection.arranged && runs > SHORT_RUN && rows / runs < SHORT_RUN && !w->refusal) {
        w->wish = q->selection;
        w->has_wish = true;
        qv__needs_tidying(w);
    }
    return status;
}

qv_status qv_query_sized(qv_world *w, const qv_query_desc *given, size_t size) {
    qv_query_desc spare;
    const qv_query_desc *desc = qv__descriptor(given, size, &spare, sizeof spare);
    if (!desc) return qv__bad_descriptor(w, "qv_query");
    query q = {.world = w, .terms = desc->terms};

    qv__enter(w);
    qv_status status = compile(w, &q, desc);
    if (!status) {
        qv__selection_start(&q.selection);
        if (w->depth == 1) qv__selection_arrange(&q.selection);
        w->query_depth++;
        status = visit(w, &q, desc);
        w->query_depth--;
    }
    return qv__end(w, status);
}

static void *find_column(const qv_rows *rows, const qv_type *type, bool to_edit) {
    const query *q = CONTAINER_OF(rows, query, rows);
    for (uint32_t i = 0; i < q->selection.term_count; i++) {
        if (q->terms[i].type == type && (!to_edit || is_edit(&q->terms[i]))) return q->columns[i];
    }
    const char *name = type ? type->name : "NULL";
    qv__mistake(q->world, "a query's body asked for %s; add %s(%s) to its terms", name,
                to_edit ? "qv_edits" : "qv_reads", name);
    return NULL;
}

const void *qv_column_values(const qv_rows *rows, const qv_type *type) {
    return find_column(rows, type, false);
}

void *qv_edit_column_values(const qv_rows *rows, const qv_type *type) {
    return find_column(rows, type, true);
}

qv_entity qv_row_entity(const qv_rows *rows, size_t row) {
    const query *q = CONTAINER_OF(rows, query, rows);
    if (row >= rows->count) return QV_NONE;
    return qv__entity_at(qv__entities(q->world), qv__selection_slots(&q->selection)[row]);
}
