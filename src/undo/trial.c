/* Atomic blocks, trials and previews. */
#include "undo/trial.h"

#include <stdio.h>

#include "executor/error_report.h"

void qv__copy_outcome(qv_outcome *to, const qv_outcome *from) {
    memcpy(to, from, offsetof(qv_outcome, reason) + 1);
    if (from->status) memcpy(to->reason, from->reason, sizeof to->reason);
}

void qv__describe_failure(qv_outcome *outcome, qv_status status) {
    *outcome = (qv_outcome){.status = status};
    snprintf(outcome->reason, sizeof outcome->reason, "%s", qv_status_message(status));
}

/* A replay lacks whatever made outside code fail, so it is told. The log is closed meanwhile: a
 * journal reports a full disk and writes the ending later, so that report must cancel nothing. */
static void record_ending(qv_world *w, open_attempt *a, const char *otherwise) {
    const char *ending = a->attempt.outcome.status ? "cancel" : otherwise;
    if (!a->is_recorded || !ending) return;
    qv__set_attempt(w, &a->attempt, false);
    qv__tell_in_batch(w, &(qv_input){QV_INPUT_VERDICT, .call = ending});
    qv__set_attempt(w, &a->attempt, true);
}

/* Blocks */

qv_status qv__begin_block(qv_world *w, open_attempt *a, const char *site) {
    a->is_preview = false;
    a->is_recorded = qv__is_called_from_outside(w);
    qv_status status = qv__check_attempt(w, AS_BLOCK, "qv_atomic");
    if (!status && a->is_recorded) status = qv__admit(w, QV_INPUT_TRIAL, .call = "atomic");
    if (!status) qv__open_attempt(w, a, AS_BLOCK, (label){"atomic", site});
    return status;
}

qv_status qv__finish_block(qv_world *w, open_attempt *a) {
    qv__end_own_changes(w, a);
    if (qv__store(w)->log.is_full) qv__fail_attempt(w, QV_NO_MEMORY, NULL);
    record_ending(w, a, "keep");
    return qv__close_attempt(w, a);
}

qv_status qv_atomic_using(qv_world *w, const qv_trial_desc *desc) {
    if (qv__is_missing(w, desc, "qv_atomic")) return QV_MISUSE;
    open_attempt a;
    qv_status status = qv__begin_at(w, desc->site);
    if (!status && (!desc->run || desc->look || desc->done || desc->merge))
        status = qv__mistake(w, "qv_atomic: give .run, and none of .look, .done and .merge");
    if (!status) status = qv__begin_block(w, &a, desc->site);
    qv_status refusal = status;
    if (!refusal) {
        ASSUME(desc->run);
        desc->run(w, desc->user);
        status = qv__finish_block(w, &a);
        if (desc->outcome) qv__copy_outcome(desc->outcome, &a.attempt.outcome);
    } else if (desc->outcome) {
        qv__describe_failure(desc->outcome, refusal);
    }
    qv__release(w, desc->release, desc->user);

    /* One that is cancelled fails nothing around it. */
    qv_status ended = qv__end(w, refusal);
    return status && ended != QV_CLOSED ? status : ended;
}

/* Trials */

qv_status qv__begin_trial(qv_world *w, open_attempt *a, const trial_call *call, uint64_t number) {
    const char *input = call->desc.merge ? "merge" : call->kind->input;
    a->is_preview = call->kind->is_preview;
    a->is_recorded = !a->is_preview && qv__is_called_from_outside(w);
    qv_status status = qv__check_attempt(w, AS_TRIAL, call->kind->name);
    if (!status && !a->is_preview)
        status = qv__admit(w, QV_INPUT_TRIAL, .call = input, .work = number);
    if (!status) qv__open_attempt(w, a, AS_TRIAL, (label){call->kind->input, call->desc.site});
    return status;
}

/* A replay has no look of outside code's, so that may only read. */
static void look(qv_world *w, open_attempt *a, const qv_trial_desc *desc) {
    nested_scope outer = qv__scope_begin(w, a->is_recorded ? QV_MISUSE : QV_OK);
    a->look_depth = qv__depth(w);
    if (a->is_recorded) qv__set_attempt(w, &a->attempt, false);
    desc->look(w, desc->user);
    qv__set_attempt(w, &a->attempt, true);
    a->look_depth = 0;
    qv__scope_end(w, outer);
    qv__run_rules(w, a);
}

/* At the root the end of the batch stands for "run", so that it is on file before any rule runs. */
void qv__finish_trial(qv_world *w, open_attempt *a, const qv_trial_desc *desc) {
    bool is_at_root = a->tree.depth == 1;
    qv__end_own_changes(w, a);
    if (a->is_recorded) {
        record_ending(w, a, is_at_root ? NULL : "run");
        qv__set_attempt(w, &a->attempt, false);
        qv_status status = qv__pause_outside_batch(w, &a->gate, is_at_root);
        if (!a->tree.status) a->tree.status = status; /* the call's result, and not the outcome */
        qv__set_attempt(w, &a->attempt, true);
    }
    qv__run_rules(w, a);
    if (desc->look && !a->attempt.outcome.status) look(w, a, desc);
}

static qv_status run_trial(qv_world *w, const trial_call *call, qv_outcome *outcome) {
    open_attempt a;
    qv_status status = qv__begin_trial(w, &a, call, 0);
    if (status) return status;
    call->desc.run(w, call->desc.user);
    qv__finish_trial(w, &a, &call->desc);
    qv__close_attempt(w, &a);
    qv__copy_outcome(outcome, &a.attempt.outcome);
    return qv__come_to_rest(w, &a, qv__last_tier(w));
}

const call_kind qv__try_call = {"qv_try", "try", .needs_done = true, .run = run_trial};

qv_status qv_try_using(qv_world *w, const qv_trial_desc *desc) {
    return qv__run_or_queue(w, &qv__try_call, desc, (qv_undo_stack){0});
}

qv_status qv_preview_using(qv_world *w, const qv_trial_desc *desc) {
    static const call_kind kind = {"qv_preview", "preview", .is_preview = true, .needs_done = true,
                                   .run = run_trial};
    return qv__run_or_queue(w, &kind, desc, (qv_undo_stack){0});
}

/* A trial's own events come before all that its rules and its look add to the log. */
qv_sent qv_sent_at(qv_world *w, size_t index) {
    open_attempt *a = qv__innermost(w);
    if (!a || !a->look_depth) {
        qv__report_at(w, NULL, QV_MISUSE, "qv_sent_at: call it from a trial's look");
        return (qv_sent){0};
    }
    if (!a->last_sent || index < a->last_sent_index) {
        a->last_sent = a->since.newest;
        a->last_sent_index = 0;
    }
    for (; a->last_sent != a->last_own_entry; a->last_sent = a->last_sent->newer) {
        const log_entry *next = a->last_sent->newer;
        if (next->kind != &qv__event_entry) continue;
        if (a->last_sent_index == index) return ((const logged_event *)next)->sent;
        a->last_sent_index++;
    }
    return (qv_sent){0};
}
