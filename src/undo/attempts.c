#include "undo/attempts.h"

#include "executor/error_report.h"
#include "world/hooks.h"
#include "world/net_changes.h"

static change_log *log_of(const qv_world *w) { return &qv__store(w)->log; }

qv_status qv__check_attempt(qv_world *w, attempt_kind kind, const char *call) {
    if (log_of(w)->is_full) return QV_NO_MEMORY;
    if (log_of(w)->depth == QV_MAX_TRIAL_DEPTH)
        return qv__mistake(w, "%s: blocks and trials are nested over %d deep", call,
                           QV_MAX_TRIAL_DEPTH);
    if (!qv__has_old_order(w)) return QV_OK;
    return qv__mistake(w, "%s: a journal of format version 1 is being replayed, which had none",
                       call);
}

void qv__open_attempt(qv_world *w, open_attempt *a, attempt_kind kind, label name) {
    change_log *log = log_of(w);
    bool is_in_trial = kind == AS_TRIAL || qv__is_in_trial(w);
    read_fn *on_read = qv__follow_reads(w, NULL);
    qv__follow_reads(w, on_read);
    if (kind == AS_BLOCK) {
        a->requests = qv__mark_requests(w);
    } else {
        a->gate = qv__begin_inner_gate(w, a->is_preview);
        qv__begin_inner_tree(w, &a->tree);
    }
    a->attempt.outer = qv__attempt(w);
    a->attempt.kind = kind;
    a->attempt.is_in_trial = is_in_trial;
    a->attempt.outcome.status = QV_OK;
    a->attempt.outcome.held_routines = false;
    a->attempt.outcome.left_out = 0;
    a->attempt.outcome.reason[0] = '\0';
    a->since = log->at;
    a->look_depth = 0;
    a->before_keeping = NULL;
    a->was_for_preview = log->is_for_preview;
    a->was_regrouping_due = qv__swap_regrouping(w, false);
    log->is_for_preview |= a->is_preview;
    log->depth++;
    qv__set_attempt(w, &a->attempt, true);
    qv__tell_of_attempt(w, ATTEMPT_BEGINS);
    for (chain *link = log->regions; link; link = link->next) {
        const logged_region *r = CONTAINER_OF(link, logged_region, link);
        qv__log_bytes_slowly(w, r->bytes, r->size);
    }

    a->span = qv__trace_begin(w, (trace_event){.kind = TRACED_TRIAL, .label = name});
    a->scope = qv__scope_begin(w, QV_OK);
    a->outside = qv__outside_begin(w, a->is_recorded);
    a->attempt.send_depth = kind == AS_TRIAL ? qv__depth(w) : 0;
    if (kind == AS_BLOCK) qv__follow_reads(w, on_read); /* it reads for its caller */
}

void qv__end_own_changes(qv_world *w, open_attempt *a) {
    a->attempt.send_depth = 0;
    a->last_own_entry = log_of(w)->at.newest;
    a->last_sent = NULL;
    qv__outside_end(w, a->outside);
    qv__scope_end(w, a->scope);
}

void qv__run_rules(qv_world *w, open_attempt *a) {
    qv__run_tiers(w, TIER_EFFECTS);
    qv_status status = qv__restart_inner_tree(w);
    if (status) qv__fail_attempt(w, status, NULL);
    qv__use_reason(w, a->span.id);
}

/* Dropping */

static void free_entries(qv_world *w, log_entry *after, const log_entry *last) {
    for (log_entry *entry = after; entry != last;) {
        entry = entry->newer;
        if (entry->kind->free) entry->kind->free(w, entry);
    }
}

static void trace_drop(qv_world *w, const open_attempt *a) {
    const attempt *at = &a->attempt;
    if (at->outcome.status) {
        qv__trace(w, (trace_event){.kind = TRACED_DROP,
                                   .cause = at->veto_cause,
                                   .after = at->outcome.reason});
    }
    qv__trace_drop(w, a->span);
}

/* Hooks have not yet heard of an undo's changes, nor of those of a block that is in a hook. */
static void drop(qv_world *w, open_attempt *a) {
    change_log *log = log_of(w);
    if (qv__is_traced(w)) trace_drop(w, a);
    qv__set_attempt(w, &a->attempt, false);
    log->is_undoing = true;
    nested_scope outer = qv__scope_begin(w, QV_RESTORING);
    task *withdrawn = a->attempt.kind == AS_BLOCK ? qv__withdraw_requests(w, a->requests) : NULL;
    for (log_entry *entry = log->at.newest; entry != a->since.newest; entry = entry->older) {
        if (entry->kind->undo) entry->kind->undo(w, entry);
    }
    qv__tell_of_attempt(w, ATTEMPT_IS_UNDONE);
    if (!qv__in_hook(w) && a->attempt.kind != AS_UNDO) qv__tell_hooks_of_net_changes(w, a->since);
    qv__discard_requests(w, withdrawn);
    free_entries(w, a->since.newest, log->at.newest);
    qv__scope_end(w, outer);
    log->is_undoing = false;
    log->depth--;
    qv__log_cut(log, qv__allocator(w), a->since);
    qv__set_attempt(w, a->attempt.outer, true);
    qv__swap_regrouping(w, a->was_regrouping_due);
}

/* Keeping */

static void join_outer(qv_world *w, open_attempt *a) {
    attempt *outer = a->attempt.outer;
    outer->outcome.held_routines |= a->attempt.outcome.held_routines;
    qv__set_attempt(w, outer, true);
    if (a->attempt.kind != AS_BLOCK || outer->kind == AS_BLOCK) return;
    EACH_ENTRY_SINCE(entry, a->since) {
        if (!entry->kind->is_request) continue;
        if (entry->kind->keep) entry->kind->keep(w, entry);
        entry->kind = &qv__spent_entry;
    }
}

/* Destructors may run blocks, whose values their notices may show. */
static void flush_since(qv_world *w, log_mark since) {
    change_log *log = log_of(w);
    for (log_entry *done = since.newest, *last; (last = log->at.newest) != done; done = last) {
        free_entries(w, done, last);
        qv__run_tiers(w, 0);
    }
    qv__log_cut(log, qv__allocator(w), since);
}

void qv__flush_log(qv_world *w) {
    change_log *log = log_of(w);
    if (log->at.newest != &log->start) flush_since(w, (log_mark){.newest = &log->start});
}

/* A late listener may run a block, whose entries then follow the last of these. */
static void keep_for_good(qv_world *w, open_attempt *a) {
    change_log *log = log_of(w);
    const log_entry *last = log->at.newest;
    bool is_block = a->attempt.kind == AS_BLOCK;
    qv__set_attempt(w, NULL, false);
    log->keeping++;
    EACH_ENTRY_SINCE(entry, a->since) {
        if (entry->kind->seal) entry->kind->seal(w, entry);
    }
    if (a->before_keeping) a->before_keeping(w, a);
    for (log_entry *entry = a->since.newest; entry != last;) {
        entry = entry->newer;
        if (!entry->kind->keep) continue;
        entry->kind->keep(w, entry);
        if (!is_block) qv__run_tiers(w, 0);
    }
    if (!is_block) {
        qv__run_tiers(w, 0);
        flush_since(w, a->since);
    } else if (log->holds_values) {
        qv__request_tier(w, TIER_TRIALS, qv__run_queued_trial);
    } else {
        free_entries(w, a->since.newest, last);
        qv__log_cut(log, qv__allocator(w), a->since);
    }
    log->keeping--;
}

qv_status qv__close_attempt(qv_world *w, open_attempt *a) {
    change_log *log = log_of(w);
    if (UNLIKELY(log->is_full)) qv__fail_attempt(w, QV_NO_MEMORY, NULL);
    if (UNLIKELY(qv__is_closing(w))) qv__fail_attempt(w, QV_CLOSED, NULL);
    if (a->attempt.outcome.status || a->is_preview) {
        drop(w, a);
        qv__trace_end(w, a->span);
    } else {
        qv__tell_of_attempt(w, ATTEMPT_IS_KEPT);
        qv__trace_end(w, a->span);
        log->depth--;
        if (a->was_regrouping_due) qv__swap_regrouping(w, true);
        (a->attempt.outer ? join_outer : keep_for_good)(w, a);
    }
    log->is_for_preview = a->was_for_preview;
    return a->attempt.outcome.status;
}

/* A long search would otherwise pile up the observers that its previews made. */
qv_status qv__come_to_rest(qv_world *w, open_attempt *a, unsigned end_tier) {
    qv__run_tiers(w, a->attempt.outer ? TIER_EFFECTS : end_tier);
    if (qv__has_retired(w)) qv__free_retired(w);
    qv__end_inner_tree(w, &a->tree);
    qv__end_inner_gate(w, a->gate);
    return a->attempt.outcome.status;
}
