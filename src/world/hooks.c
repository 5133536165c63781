#include "world/hooks.h"

#include "executor/call_frame.h"
#include "executor/error_report.h"
#include "executor/limits.h"
#include "executor/tracer.h"

enum { SHOWN_LINKS = 12 };

/* A tally holds the call's serial above its count of runs. */
enum { COUNT_BITS = 32 };
#define MUTED UINT64_MAX

const char *const qv__hook_names[HOOK_KINDS] = {
    "add hook", "replace hook", "insert hook", "despawn hook", "remove hook",
};

/* Stands for the write of a hook that no write set off. */
static const task no_write;

typedef struct hook_call {
    qv_hook_call public;
    qv_world *world;
} hook_call;

static const hook_set *set_at(const list *link) { return CONTAINER_OF(link, hook_set, link); }

/* A write does not record which of its type's hooks set off the next one. */
static callback_run run_of(const task *write, const char *name, const hook_set *set) {
    const list *first = qv__world_type(write->record)->hooks;
    if (!set && first && first->next == first) set = set_at(first);
    return (callback_run){
        {name, set ? set->site : NULL}, write->record->name, write->notice.entity};
}

static COLD void report_cycle(qv_world *w, const task *write, const hook_set *set, hook_kind kind) {
    callback_run links[SHOWN_LINKS];
    size_t first = SHOWN_LINKS;
    links[--first] = run_of(write, qv__hook_names[kind], set);
    for (const task *t = write->as.write.set_off_by; t && t != &no_write && first > 0;
         t = t->as.write.set_off_by) {
        bool closes = t->record == write->record && t->notice.entity == write->notice.entity;
        links[--first] = closes ? links[SHOWN_LINKS - 1] : run_of(t, "a hook", NULL);
        if (closes) break;
    }
    message m = {0};
    qv__message_add(&m, "loop: ");
    qv__add_cycle(w, &m, links + first, SHOWN_LINKS - first, 0);
    qv__message_add(&m, "; its writes fail there after %u runs", qv__family_limit(w));
    qv__fail_tree(w, QV_LOOP, &m);
}

static uint64_t runs_in_call(uint64_t tally, uint32_t call) {
    return tally >> COUNT_BITS == call ? tally & UINT32_MAX : 0;
}

static NOINLINE bool is_muted(qv_world *w, const task *write, const hook_set *set, hook_kind kind,
                              uint32_t call) {
    uint64_t *tally = qv__find_tally(w, &set->run[kind], write->notice.entity);
    if (!tally) return false;
    if (*tally == MUTED) return true;
    if (runs_in_call(*tally, call) < qv__family_limit(w)) return false;
    *tally = MUTED;
    report_cycle(w, write, set, kind);
    return true;
}

static NOINLINE void count_run(qv_world *w, const task *write, const hook_set *set, hook_kind kind,
                               uint32_t call) {
    uint64_t *tally = qv__tally(w, &set->run[kind], write->notice.entity);
    if (tally && *tally != MUTED)
        *tally = (uint64_t)call << COUNT_BITS | (runs_in_call(*tally, call) + 1);
}

static ALWAYS_INLINE void call_hook(qv_world *w, const hook_set *set, hook_kind kind,
                                    hook_call call, const task *write, bool muted) {
    label name = {qv__hook_names[kind], set->site};
    nested_scope outer = qv__scope_begin_callback(w, name);
    if (muted) qv__refuse_in_scope(w, QV_LOOP);

    /* One that has ended in a trial may come back, so what it keeps must stay right. */
    if (UNLIKELY(set->tie.endings)) qv__refuse_in_scope(w, QV_RESTORING);
    if (write) qv__use_origin(w, write->notice.origin);
    trace_span run = qv__trace_begin(w, (trace_event){.kind = TRACED_HOOK,
                                                      .cause = write ? qv__trace_id(write) : 0,
                                                      .label = name,
                                                      .entity = call.public.entity,
                                                      .record = set->record});
    set->run[kind](w, &call.public, set->user);
    qv__trace_end(w, run);
    qv__scope_end(w, outer);
}

static ALWAYS_INLINE void run_write_hooks(qv_world *w, const task *write, hook_kind kind,
                                          uint32_t call) {
    const type_record *r = write->record;
    if (!(qv__world_type(r)->hook_kinds >> kind & 1)) return;
    EACH_IN_RING(link, qv__world_type(r)->hooks) {
        const hook_set *set = set_at(link);
        if (!set->run[kind]) continue;
        const void *value = kind == HOOK_REPLACE ? write->notice.before : write->notice.after;
        hook_call about = {{write->notice.entity, r->type, value, false}, w};
        bool muted = qv__has_tallies(w) && is_muted(w, write, set, kind, call);
        call_hook(w, set, kind, about, write, muted);

        /* The usual call, whose one write sets off nothing more, needs no counting. */
        if (w->due || write->as.write.set_off_by) count_run(w, write, set, kind, call);
    }
}

void qv__drain_hooks(qv_world *w) {
    uint32_t call = (uint32_t)qv__next_serial(w);
    while (w->due) {
        task *write = w->due;
        w->due = write->as.write.next_due;
        if (!w->due) w->due_end = &w->due;
        w->hooking = write;
        run_write_hooks(w, write, write->notice.kind == QV_ADD ? HOOK_ADD : HOOK_REPLACE, call);
        run_write_hooks(w, write, HOOK_INSERT, call);
    }
    w->hooking = NULL;
    if (UNLIKELY(w->ended_hooks)) qv__free_ended_hooks(w);
}

static void run_hook(qv_world *w, const hook_set *set, hook_kind kind, qv_hook_call call) {
    if (!set->run[kind]) return;
    w->hooking = &no_write;
    call_hook(w, set, kind, (hook_call){call, w}, NULL, false);
}

void qv__run_stored_hook(qv_world *w, const hook_set *set, hook_kind kind, qv_entity e,
                         bool despawning) {
    const type_record *r = set->record;
    run_hook(w, set, kind, (qv_hook_call){e, r->type, qv__stored(w, r, qv__slot(e)), despawning});
}

void qv__run_hooks_on(qv_world *w, type_record *r, hook_kind kind, qv_entity e, const void *value,
                      bool despawning) {
    EACH_IN_RING(link, qv__world_type(r)->hooks)
        run_hook(w, set_at(link), kind, (qv_hook_call){e, r->type, value, despawning});
    if (w->hooking) qv__drain_hooks(w);
}

static NOINLINE bool log_unhooking(qv_world *w, type_record *r, uint32_t slot) {
    if (!qv__log_value(qv__store(w), &r->pool, slot)) return false;
    ((logged_value *)qv__store(w)->log.at.newest)->is_unhooked = true;
    return true;
}

void qv__run_stored_hooks(qv_world *w, type_record *r, hook_kind kind, qv_entity e,
                          bool despawning) {
    if (qv__is_logging(w) && kind == HOOK_REMOVE && !log_unhooking(w, r, qv__slot(e))) return;
    qv__run_hooks_on(w, r, kind, e, qv__stored(w, r, qv__slot(e)), despawning);
}

const void *qv_hooked_at_(const qv_hook_call *call, const qv_type *type, const char *site) {
    if (call->type == type) return call->value;
    qv__report_at(CONTAINER_OF(call, hook_call, public)->world, site, QV_MISUSE,
                  "a hook of %s read its value as %s", call->type->name,
                  type ? type->name : "NULL");
    return NULL;
}

const void *qv_hooked_value(const qv_hook_call *call, const qv_type *type) {
    return qv_hooked_at_(call, type, NULL);
}
