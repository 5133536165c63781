#include "executor/attempt.h"

#include "base/text.h"
#include "executor/call_frame.h"
#include "executor/error_report.h"
#include "executor/tracer.h"

void qv__set_attempt(qv_world *w, attempt *a, bool logs) {
    qv__executor(w)->attempt = a;
    qv__executor(w)->is_logged = qv__store(w)->log.is_open = a && logs;
}

/* Failing */

/* With no countdown, every later listener meets the guard, which skips it. */
void qv__fail_attempt(qv_world *w, qv_status status, const char *reason) {
    attempt *a = qv__attempt(w);
    if (!qv__is_logging(w) || a->outcome.status) return;
    a->outcome.status = status;
    a->veto_cause = qv__reason(w);
    qv__copy_as_line(a->outcome.reason, sizeof a->outcome.reason,
                     reason ? reason : qv_status_message(status));
    if (a->kind == AS_TRIAL) qv__executor(w)->countdown = 0;
}

/* In a trial, such races as hitting the dead are normal. */
void qv__note_failed_call(qv_world *w, qv_status status) {
    if (status == QV_RESTORING || (qv__attempt(w)->kind == AS_TRIAL && status != QV_NO_MEMORY))
        return;
    message m = {0};
    qv__message_add_site(&m, qv__site_of_call(w));
    qv__message_add(&m, "%s", qv_status_message(status));
    qv__fail_attempt(w, status, m.text);
}

qv_status qv_veto_at_(qv_world *w, const char *reason, const char *site) {
    qv_status status = qv__begin_at(w, site);
    if (!status && !qv__is_logging(w)) {
        status = qv__mistake(w, "qv_veto: there is no trial or atomic block to refuse; run the "
                                "change as a trial, or ask first whether it is in one");
    }
    if (!status) qv__fail_attempt(w, QV_VETOED, reason);
    return qv__end(w, status);
}

qv_status qv_veto_with(qv_world *w, const char *reason) { return qv_veto_at_(w, reason, NULL); }

bool qv_in_trial(const qv_world *w) { return qv__is_in_trial(w); }

void qv__note_held_routine(qv_world *w) {
    if (qv__attempt(w)) qv__attempt(w)->outcome.held_routines = true;
}

/* Entries that any part may use */

typedef struct logged_bytes {
    log_entry entry;
    void *place;
    size_t size;
    char bytes[];
} logged_bytes;

static void undo_bytes(qv_world *w, void *entry) {
    const logged_bytes *b = entry;
    memcpy(b->place, b->bytes, b->size);
}

bool qv__log_bytes_slowly(qv_world *w, void *bytes, size_t size) {
    static const log_kind kind = {.undo = undo_bytes};
    logged_bytes *b = qv__log_entry(w, &kind, sizeof *b + size);
    if (!b) return false;
    b->place = bytes;
    b->size = size;
    memcpy(b->bytes, bytes, size);
    return true;
}

typedef struct logged_key {
    log_entry entry;
    map *map;
    map_key key;
    map_value value;
    bool was_there;
} logged_key;

/* The map had room for it then, and has not shrunk. */
static void undo_key(qv_world *w, void *entry) {
    const logged_key *k = entry;
    if (k->was_there) {
        *qv__map_ensure(k->map, qv__allocator(w), k->key) = k->value;
    } else {
        qv__map_remove(k->map, k->key);
    }
}

bool qv__log_map_entry(qv_world *w, map *m, map_key key) {
    static const log_kind kind = {.undo = undo_key};
    if (!qv__is_logging(w)) return true;
    logged_key *k = LOG_ENTRY(w, logged_key, &kind);
    const map_value *found = qv__map_find(m, key);
    if (k) *k = (logged_key){k->entry, m, key, found ? *found : (map_value){0}, found};
    return k;
}

/* Inner trees */

qv_status qv__restart_inner_tree(qv_world *w) {
    executor *x = qv__executor(w);
    qv_status status = x->tree_status;
    x->tree_status = QV_OK;
    qv__restart_callback_count(w);
    if (!(x->pending & PENDING_CLEANUP)) return status;
    qv__guard_reset(w);
    qv__uncount_reactions(w, 0);
    return status;
}

void qv__begin_inner_tree(qv_world *w, outer_tree *outer) {
    executor *x = qv__executor(w);
    *outer = (outer_tree){
        .depth = x->depth,
        .batches = x->batches,
        .pending = x->pending & PENDING_AFTER_CALLBACK,
        .site_depth = x->site_depth,
        .countdown = x->countdown,
        .maker = x->maker,
        .exhausted = x->guard.exhausted,
        .budget = x->guard.budget,
        .origin = x->origin,
        .reason = x->reason,
        .site = x->site,
        .on_read = x->on_read,
        .read_context = x->read_context,
        .acting = x->acting,
    };
    outer->status = qv__restart_inner_tree(w);
    x->depth = 1;
    x->batches = 0;
    x->pending &= ~(uint32_t)PENDING_AFTER_CALLBACK;
    x->site = NULL;
    x->on_read = NULL;
    x->read_context = NULL;
}

void qv__end_inner_tree(qv_world *w, const outer_tree *outer) {
    executor *x = qv__executor(w);
    qv_status status = qv__restart_inner_tree(w);
    if (outer->status || status) qv__set_tree_status(w, outer->status ? outer->status : status);
    x->depth = outer->depth;
    x->batches = outer->batches;
    x->pending |= outer->pending;
    x->site_depth = outer->site_depth;
    x->countdown = x->closing ? 0 : outer->countdown;
    x->maker = outer->maker;
    x->guard.exhausted |= outer->exhausted;
    x->guard.budget = outer->budget;
    x->origin = outer->origin;
    x->reason = outer->reason;
    x->site = outer->site;
    x->on_read = outer->on_read;
    x->read_context = outer->read_context;
    x->acting = outer->acting;
}

task *qv__take_queued_since(qv_world *w, task **place) {
    executor *x = qv__executor(w);
    *x->queued_end = NULL;
    task *first = *place;
    x->queued_end = place;
    if (place == &x->queued) x->pending &= ~(uint32_t)PENDING_QUEUED;
    return first;
}
