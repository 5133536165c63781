#include "react/hooks.h"

#include "react/call.h"
#include "react/guard.h"
#include "react/report.h"
#include "react/witness.h"

enum { SHOWN_LINKS = 12 };

/* A tally holds the call's serial above its count of runs. */
enum { COUNT_BITS = 32 };
#define MUTED UINT64_MAX

static const char *const hook_names[HOOK_KINDS] = {
    "add hook", "replace hook", "insert hook", "despawn hook", "remove hook",
};

typedef struct hook_call {
    qv_hook_call public;
    qv_world *world;
} hook_call;

static culprit culprit_of(const task *write, const char *name) {
    return (culprit){
        {name, write->subject->hooks.site}, write->subject->name, write->notice.entity};
}

static void report_cycle(qv_world *w, const task *write, hook_kind kind) {
    culprit links[SHOWN_LINKS];
    size_t first = SHOWN_LINKS;
    links[--first] = culprit_of(write, hook_names[kind]);
    for (const task *t = write->as.write.set_off_by; t && t != &w->root && first > 0;
         t = t->as.write.set_off_by) {
        bool closes = t->subject == write->subject && t->notice.entity == write->notice.entity;
        links[--first] = culprit_of(t, closes ? hook_names[kind] : "a hook");
        if (closes) break;
    }
    message m = {0};
    qv__message_add(&m, "loop: ");
    qv__add_cycle(w, &m, links + first, SHOWN_LINKS - first, 0);
    qv__message_add(&m, "; its writes fail there after %u runs", w->guard.family_limit);
    qv__trouble(w, QV_LOOP, &m);
}

static uint64_t runs_in_call(uint64_t tally, uint32_t call) {
    return tally >> COUNT_BITS == call ? tally & UINT32_MAX : 0;
}

static bool is_muted(qv_world *w, const task *write, hook_kind kind, uint32_t call) {
    map_value *tally = qv__map_find(
        &w->guard.tallies, qv__key(&write->subject->hooks.run[kind], write->notice.entity));
    if (!tally) return false;
    if (tally->number == MUTED) return true;
    if (runs_in_call(tally->number, call) < w->guard.family_limit) return false;
    tally->number = MUTED;
    report_cycle(w, write, kind);
    return true;
}

static void count_run(qv_world *w, const task *write, hook_kind kind, uint32_t call) {
    uint64_t *tally = qv__tally(w, &write->subject->hooks.run[kind], write->notice.entity);
    if (tally && *tally != MUTED)
        *tally = (uint64_t)call << COUNT_BITS | (runs_in_call(*tally, call) + 1);
}

static void call_hook(qv_world *w, const subject *s, hook_kind kind, hook_call call,
                      const task *write, bool muted) {
    label name = {hook_names[kind], s->hooks.site};
    aside saved = qv__aside_begin_callback(w, name);
    if (muted && !w->refusal) w->refusal = QV_LOOP;
    if (write) w->origin = write->notice.origin;
    witnessing run = qv__witness_begin(w, (sighting){.kind = SEEN_HOOK,
                                                     .cause = write ? write->entry : 0,
                                                     .label = name,
                                                     .entity = call.public.entity,
                                                     .subject = s});
    s->hooks.run[kind](w, &call.public, s->hooks.user);
    qv__witness_end(w, run);
    qv__aside_end(w, saved);
}

static void run_write_hook(qv_world *w, const task *write, hook_kind kind, uint32_t call) {
    const subject *s = write->subject;
    if (!s->hooks.run[kind]) return;
    const void *value = kind == HOOK_REPLACE ? write->notice.before : write->notice.after;
    hook_call about = {{write->notice.entity, s->type, value, false}, w};
    call_hook(w, s, kind, about, write, is_muted(w, write, kind, call));

    /* The usual call, whose one write sets off nothing more, needs no counting. */
    if (w->due || write->as.write.set_off_by) count_run(w, write, kind, call);
}

void qv__drain_hooks(qv_world *w) {
    uint32_t call = (uint32_t)++w->guard.serial;
    while (w->due) {
        task *write = w->due;
        w->due = write->as.write.next_due;
        if (!w->due) w->due_end = &w->due;
        w->hooking = write;
        run_write_hook(w, write, write->notice.kind == QV_ADD ? HOOK_ADD : HOOK_REPLACE, call);
        run_write_hook(w, write, HOOK_INSERT, call);
    }
    w->hooking = NULL;
}

void qv__run_parting_hook(qv_world *w, subject *s, hook_kind kind, qv_entity e, bool despawning) {
    if (!s->hooks.run[kind]) return;
    hook_call about = {{e, s->type, qv__pool_find(&s->pool, qv__slot(e)), despawning}, w};
    w->hooking = &w->root; /* no write set it off */
    call_hook(w, s, kind, about, NULL, false);
    qv__drain_hooks(w);
}

const void *qv_hooked_value(const qv_hook_call *call, const qv_type *type) {
    if (call->type == type) return call->value;
    qv__mistake(CONTAINER_OF(call, hook_call, public)->world, "a hook of %s read its value as %s",
                call->type->name, type ? type->name : "NULL");
    return NULL;
}

/* On success, `hooks` is left holding the ones that were replaced. */
static qv_status swap_hooks(qv_world *w, const qv_type *type, hook_set *hooks) {
    if (w->hooking) return qv__mistake(w, "qv_hook: hooks cannot be set from inside a hook");
    subject *s;
    qv_status status = qv__subject_for(w, type, TRAIT_NO_COMPONENT, "qv_hook", &s);
    if (status) return status;
    hook_set replaced = s->hooks;
    s->hooks = *hooks;
    *hooks = replaced;

    s->traits &= ~(uint32_t)TRAIT_HOOKED;
    for (size_t kind = 0; kind < HOOK_KINDS; kind++) {
        if (s->hooks.run[kind]) s->traits |= TRAIT_HOOKED;
    }
    w->has_hooks = true;
    return QV_OK;
}

qv_status qv_hook_sized(qv_world *w, const qv_hook_desc *given, size_t size) {
    qv_hook_desc spare;
    const qv_hook_desc *desc = qv__descriptor(given, size, &spare, sizeof spare);
    if (!desc) return qv__bad_descriptor(w, "qv_hook");
    hook_set hooks = {
        .run = {desc->add, desc->replace, desc->insert, desc->despawn, desc->remove},
        .user = desc->user,
        .release = desc->release,
        .site = desc->site,
    };
    qv_status status = qv__begin(w);
    if (!status) status = swap_hooks(w, desc->type, &hooks);
    qv__release(w, hooks.release, hooks.user);
    return qv__end(w, status);
}
