/* Handing a selection's runs to a query's body, with the edits that its columns stand for. */
#include "world/query.h"

#include <quiver/entity.h>

#include "executor/call_frame.h"
#include "executor/tracer.h"
#include "executor/value_callbacks.h"
#include "internal.h"
#include "store/disabling.h"
#include "world/changed_query.h"
#include "world/deferred_writes.h"
#include "world/edit.h"
#include "world/edit_marks.h"
#include "world/gate.h"
#include "world/world.h"

enum { DEEPEST_NESTING = 64 };

static presence presence_of(const qv_term *term) {
    if (term->access == QV_ACCESS_WITHOUT) return TERM_EXCLUDED;
    return term->optional ? TERM_OPTIONAL : TERM_REQUIRED;
}

static qv_status add_term(qv_world *w, query *q, const qv_term *term) {
    uint32_t i = q->selection.term_count;
    qv_status status = qv__term_for(w, term->type, "qv_query", &q->records[i]);
    if (!status && qv__is_edit(term) && term->type->role == QV_ROLE_RELATION)
        status = qv__mistake(w, "qv_query: %s is a relation, and has no column", term->type->name);
    if (!status && qv__is_edit(term)) status = qv__check_editable(w, q->records[i]);
    if (status) return status;
    for (uint32_t earlier = 0; earlier < i; earlier++) {
        if (q->desc->terms[earlier].type == term->type)
            return qv__mistake(w, "qv_query: %s is listed twice", term->type->name);
    }
    qv__note_read(w, QV_NONE, q->records[i]->type);
    q->edits |= qv__is_edit(term);
    if (term->access == QV_ACCESS_EDIT) qv__note_plain_edit(w, q->records[i]);
    q->selection.terms[q->selection.term_count++] =
        (selection_term){&q->records[i]->pool, presence_of(term)};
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
        has_required |= presence_of(&desc->terms[i]) == TERM_REQUIRED;
    }
    if (!has_required)
        return qv__mistake(w, "qv_query: every term is optional or excluded; require one");
    return q->edits && qv__refusal(w) ? qv__refuse(w) : QV_OK;
}

/* Whether some column of the row may not be the stored value. Such a row is a run of its own. */
static bool needs_own_run(const query *q, uint32_t slot) {
    const qv_world *w = q->world;
    bool is_read_only = qv__flagged(qv__entities(w), slot, ENTITY_READ_ONLY);
    if (!is_read_only && !qv__may_have_history(w, slot)) return false;
    for (uint32_t i = 0; i < q->selection.term_count; i++) {
        const type_record *r = q->records[i];
        if (qv__waiting_write(w, r, slot)) return true;
        if (qv__is_edit(&q->desc->terms[i]) &&
            (is_read_only || qv__removal_under_way(w, r, slot) || qv__open_edit(w, r, slot))) {
            return true;
        }
    }
    return false;
}

/* How many rows from the first are plain stored values. */
static uint32_t count_ordinary(const query *q, const uint32_t *slots, uint32_t count) {
    const qv_world *w = q->world;
    if (UNLIKELY(q->meets_gate)) return 0;
    if (!w->waiting && !(q->edits && (qv__is_running_tasks(w) || qv__has_open_edits(w))))
        return count;
    uint32_t ordinary = 0;
    while (ordinary < count && !needs_own_run(q, slots[ordinary])) ordinary++;
    return ordinary;
}

static NOINLINE qv_status open_lone_row(query *q) {
    qv_world *w = q->world;
    qv_entity e = qv_row_entity(&q->rows, 0);
    for (uint32_t i = 0; i < q->selection.term_count; i++) {
        if (!q->columns[i]) continue;
        void *visible = qv__visible(w, q->records[i], qv__slot(e));
        if (visible) q->columns[i] = visible;
        if (!qv__is_edit(&q->desc->terms[i])) continue;
        bool quiet = q->desc->terms[i].access == QV_ACCESS_QUIET_EDIT;
        qv_status status = qv__admit_edit(w, q->records[i], e, quiet);
        if (!status) status = qv__edit(w, q->records[i], e, quiet, &q->columns[i]);
        if (status && status != QV_GONE && status != QV_ABSENT) return status;
        if (status) q->columns[i] = qv__scratch(w, q->records[i]);
    }
    return QV_OK;
}

static bool edits_may_be_noticed(const query *q, uint32_t term) {
    const type_record *r = q->records[term];
    bool quiet = q->desc->terms[term].access == QV_ACCESS_QUIET_EDIT;
    if (!qv__is_edit(&q->desc->terms[term]) || !q->columns[term] || r->traits & TRAIT_TAG)
        return false;
    return qv__edits_need_tasks(r, quiet) ||
           (!quiet && (qv__heard(q->world, r, WRITE_KINDS) || r->pool.extras & POOL_TRACK_SOME));
}

static void mark_run(const query *q, const uint32_t *slots, bool is_again) {
    for (uint32_t i = 0; i < q->selection.term_count; i++) {
        type_record *r = q->records[i];
        const qv_term *term = &q->desc->terms[i];
        if (!r->pool.marks || !qv__is_edit(term) || !q->columns[i] || r->traits & TRAIT_TAG)
            continue;
        uint32_t count = (uint32_t)q->rows.count;
        if (is_again) {
            qv__mark(&r->pool, slots, count, true);
        } else {
            qv__mark_edited_run(q->world, r, slots, count, term->access == QV_ACCESS_QUIET_EDIT);
        }
    }
}

static NOINLINE bool log_run(const query *q, const uint32_t *slots) {
    for (uint32_t i = 0; i < q->selection.term_count; i++) {
        if (!qv__is_edit(&q->desc->terms[i]) || !q->columns[i]) continue;
        for (size_t row = 0; row < q->rows.count; row++) {
            if (!qv__log_value(qv__store(q->world), &q->records[i]->pool, slots[row])) return false;
        }
    }
    return true;
}

static NOINLINE qv_status open_edits(query *q, const uint32_t *slots) {
    if (qv__is_logging(q->world) && !log_run(q, slots)) return QV_NO_MEMORY;
    mark_run(q, slots, false);
    edited_column noticed[QV_MAX_TERMS];
    uint32_t count = 0;
    for (uint32_t i = 0; i < q->selection.term_count; i++) {
        if (!edits_may_be_noticed(q, i)) continue;
        noticed[count++] =
            (edited_column){q->records[i], q->desc->terms[i].access == QV_ACCESS_QUIET_EDIT};
    }
    return count ? qv__edit_rows(q->world, noticed, count, slots, q->rows.count) : QV_OK;
}

static ALWAYS_INLINE void point_at(query *q, uint32_t row, uint32_t present) {
    q->slots = &qv__page(&qv__store(q->world)->rows, row)->slots[qv__in_page(row)];
    for (uint32_t i = 0; i < q->selection.term_count; i++)
        q->columns[i] = present >> i & 1 ? qv__pool_value(&q->records[i]->pool, row) : NULL;
}

void qv__query_point_at(query *q, uint32_t row, uint32_t present) { point_at(q, row, present); }

qv_status qv__query_open(query *q, const uint32_t *slots, uint32_t count) {
    uint32_t ordinary = count_ordinary(q, slots, count);
    q->rows.count = ordinary ? ordinary : 1;
    if (!ordinary) return open_lone_row(q);
    return q->edits ? open_edits(q, slots) : QV_OK;
}

static ALWAYS_INLINE qv_status visit_runs(qv_world *w, query *q, bool is_changed) {
    for (row_run run = {0}; run.length || (run = qv__selection_next(&q->selection)).length;) {
        nested_scope outer = qv__scope_begin(w, QV_OK);
        outside_scope outside = qv__outside_begin(w, q->is_outside);
        point_at(q, run.row, run.present);
        q->rows.count = run.length;
        qv_status status = q->edits || w->waiting ? qv__query_open(q, q->slots, run.length) : QV_OK;
        qv__follow_reads(w, outer.on_read); /* the body reads for its caller */
        if (is_changed && !status) qv__unmark_visited(w, q);
        if (!status) qv__run_body(q);
        if (is_changed && UNLIKELY(q->copies_visited) && !status) qv__copy_visited(w, q);
        qv__outside_end(w, outside);
        qv__scope_end(w, outer);
        if (UNLIKELY(q->read_run)) mark_run(q, q->slots, true);
        q->read_run = 0;
        if (status) return status;
        run.row += (uint32_t)q->rows.count;
        run.length = (uint16_t)(run.length - q->rows.count);
    }
    return QV_OK;
}

static NOINLINE qv_status visit_changed(qv_world *w, query *q) {
    qv_status status = qv__select_changed(w, q);
    return status ? status : visit_runs(w, q, true);
}

static bool includes_disabled(const query *q) {
    qv__note_read(q->world, QV_NONE, qv_type_of(qv_disabled));
    return !qv__any_disabled(qv__store(q->world)) || qv__asks_for_disabled(q->desc);
}

static bool edits_recorded_type(const query *q) {
    for (const qv_term *term = q->desc->terms; term->type; term++) {
        if (qv__is_edit(term) && !qv__is_unrecorded(q->world, term->type)) return true;
    }
    return false;
}

qv_status qv_query_using(qv_world *w, const qv_query_desc *desc) {
    if (qv__is_missing(w, desc, "qv_query")) return QV_MISUSE;
    query q; /* too large to clear for each call */
    q.world = w;
    q.desc = desc;
    q.edits = q.is_traced = false;
    q.read_run = 0;
    q.selection.term_count = 0;
    q.meets_gate = UNLIKELY(qv__is_gated(w)) && qv__meets_gate(w);

    qv__enter(w);
    qv__use_site(w, desc->site);
    q.is_outside = q.meets_gate && qv__is_called_from_outside(w);
    qv_status status = compile(w, &q, desc);
    if (!status) {
        q.meets_gate = q.meets_gate && edits_recorded_type(&q);
        if (q.edits && qv__is_traced(w)) qv__trace_query(&q);
        qv__selection_begin(qv__store(w), &q.selection, includes_disabled(&q));
        w->query_depth++;
        status = desc->changed.id ? visit_changed(w, &q)
                 : w->visit       ? w->visit(&q)
                                  : visit_runs(w, &q, false);
        w->query_depth--;
        qv__selection_end(qv__store(w), &q.selection);
    }
    return qv__end(w, status);
}

static void *find_column(const qv_rows *rows, const qv_type *type, bool to_edit, const char *site) {
    const query *q = CONTAINER_OF(rows, query, rows);
    for (uint32_t i = 0; i < q->selection.term_count; i++) {
        if (q->desc->terms[i].type == type && (!to_edit || qv__is_edit(&q->desc->terms[i])))
            return q->columns[i];
    }
    const char *name = type ? type->name : "NULL";
    qv__report_at(q->world, site, QV_MISUSE, "a query's body asked for %s; add %s(%s) to its terms",
                  name, to_edit ? "qv_edits" : "qv_reads", name);
    return NULL;
}

const void *qv_column_at_(const qv_rows *rows, const qv_type *type, const char *site) {
    return find_column(rows, type, false, site);
}

const void *qv_column_values(const qv_rows *rows, const qv_type *type) {
    return qv_column_at_(rows, type, NULL);
}

void *qv_edit_column_at_(const qv_rows *rows, const qv_type *type, const char *site) {
    return find_column(rows, type, true, site);
}

void *qv_edit_column_values(const qv_rows *rows, const qv_type *type) {
    return qv_edit_column_at_(rows, type, NULL);
}

qv_entity qv_row_entity(const qv_rows *rows, size_t row) {
    const query *q = CONTAINER_OF(rows, query, rows);
    if (row >= rows->count) return QV_NONE;
    return qv__entity_at(qv__entities(q->world), q->slots[row]);
}

qv_status qv__ignore_in_order(qv_world *w, const qv_type *type) {
    type_record *r;
    qv__enter(w);
    qv_status status = qv__record_for(w, type, 0, "qv_journal_open", &r);
    if (!status) qv__store_ignore(qv__store(w), &r->pool);
    return qv__end(w, status);
}
