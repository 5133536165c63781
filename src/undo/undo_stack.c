/* Undo stacks: making steps, and undoing and redoing them. */
#include "undo/step.h"
#include "undo/trial.h"

#include "executor/error_report.h"
#include "signal/derived/derived.h"
#include "world/difference.h"
#include "world/net_changes.h"

enum { DEFAULT_LIMIT = 100, MOST_TYPES = 4096 };
enum { TO_UNDO, TO_REDO };

/* It has no values, and stands for every stack's counts. */
static qv_type counts_type = {.name = "the counts of undo steps", .align = 1};

typedef struct undo_stack {
    slab_item item;
    tie tie;
    list by_age;
    coverage covers;
    uint32_t limit, counts[2];
    list steps[2]; /* oldest first */
    bool is_late;  /* see world/gate.h */
} undo_stack;

static undo_stack *find(const qv_world *w, qv_undo_stack handle) {
    undo_stack *s = qv__undo_part(w) ? qv__slab_find(&qv__undo_part(w)->stacks, handle.id) : NULL;
    return s && !s->tie.endings ? s : NULL;
}

/* The lists of steps. A destructor may end the stack, so steps leave it before any is destroyed. */

static void note_counts(qv_world *w) { qv__touch(w, qv__known(w, &counts_type), 0); }

static undo_step *latest(const undo_stack *s, int side) {
    return s->counts[side] ? CONTAINER_OF(s->steps[side].prev, undo_step, link) : NULL;
}

static void trim_side(undo_stack *s, int side, uint32_t count, list *unwanted) {
    for (; s->counts[side] > count; s->counts[side]--)
        qv__list_insert_before(unwanted, qv__list_take(&s->steps[side]));
}

static void push(undo_stack *s, int side, undo_step *made) {
    qv__list_insert_before(&s->steps[side], &made->link);
    s->counts[side]++;
}

static void destroy_steps(qv_world *w, list *unwanted) {
    for (list *link; (link = qv__list_take(unwanted));)
        qv__step_destroy(w, CONTAINER_OF(link, undo_step, link));
    note_counts(w);
}

static void empty(undo_stack *s, list *unwanted) {
    trim_side(s, TO_UNDO, 0, unwanted);
    trim_side(s, TO_REDO, 0, unwanted);
}

/* Making and ending stacks */

static void end_stack(qv_world *w, tie *t) {
    undo_stack *s = CONTAINER_OF(t, undo_stack, tie);
    list unwanted = {&unwanted, &unwanted};
    empty(s, &unwanted);
    qv__untie(t);
    qv__list_remove(&s->by_age);
    qv__free(qv__allocator(w), s->covers.records);
    qv__slab_give_back(&qv__undo_part(w)->stacks, &s->item);
    destroy_steps(w, &unwanted);
}

static void close_stacks(qv_world *w, part *self) {
    EACH_IN_SLAB(undo_stack, s, &qv__undo_part(w)->stacks) end_stack(w, &s->tie);
}

/* The ids go back in the order in which a save lists them. */
static void forget_steps(qv_world *w) {
    list unwanted = {&unwanted, &unwanted};
    qv__enter(w);
    for (uint32_t slot = qv__entities(w)->count; slot-- > QV_WORLD;) {
        if (qv__slot_is_held(qv__entities(w), slot)) qv__store_despawn(qv__store(w), slot);
    }
    EACH_IN_SLAB(undo_stack, s, &qv__undo_part(w)->stacks) empty(s, &unwanted);
    nested_scope outer = qv__scope_begin(w, QV_RESTORING);
    destroy_steps(w, &unwanted);
    qv__scope_end(w, outer);
    qv__end(w, QV_OK);
}

static qv_status keep_types(qv_world *w, coverage *covers, const qv_type *const *types) {
    uint32_t count = 0;
    while (count <= MOST_TYPES && types[count]) count++;
    if (count == 0 || count > MOST_TYPES)
        return qv__mistake(w, "qv_undo_stack_create: .types must list 1 to %d types", MOST_TYPES);
    covers->records = qv__alloc(qv__allocator(w), count * sizeof(type_record *));
    if (!covers->records) return QV_NO_MEMORY;
    for (; covers->record_count < count; covers->record_count++) {
        const qv_type *type = types[covers->record_count];
        uint32_t unwanted = type->role == QV_ROLE_RELATION ? 0 : TRAITS_OF_UNWRITABLE;
        qv_status status = qv__record_for(w, type, unwanted, "qv_undo_stack_create",
                                          &covers->records[covers->record_count]);
        if (status) return status;
        if (type->transient)
            return qv__mistake(w, "qv_undo_stack_create: %s is transient, so it is never undone",
                               type->name);
    }
    return QV_OK;
}

static qv_status create(qv_world *w, const qv_undo_stack_desc *desc, uint64_t *id) {
    type_record *counts;
    qv_status status = qv__record_for(w, &counts_type, 0, "qv_undo_stack_create", &counts);
    if (status) return status;
    qv__hide_type(w, &counts_type, true);
    if (desc->top && !qv__entity_alive(qv__entities(w), desc->top)) return QV_GONE;
    undo_part *p = qv__ensure_undo_part(w);
    if (!p) return QV_NO_MEMORY;
    p->stacks.item_size = sizeof(undo_stack);
    p->part.close = close_stacks;
    qv__provide_undo_stacks(w, forget_steps);
    undo_stack *s = qv__slab_take(&p->stacks, qv__allocator(w));
    if (!s) return QV_NO_MEMORY;

    *s = (undo_stack){s->item, .covers.top = desc->top,
                      .limit = desc->limit ? desc->limit : DEFAULT_LIMIT,
                      .is_late = qv__provenance(w, false, &desc->owner).is_late};
    qv__list_init(&s->steps[TO_UNDO]);
    qv__list_init(&s->steps[TO_REDO]);
    qv__list_insert_before(&p->stacks_by_age, &s->by_age);
    *id = qv__slab_id(&s->item);
    if (desc->types) status = keep_types(w, &s->covers, desc->types);
    if (!status) status = qv__tie(w, &s->tie, end_stack, &desc->owner);
    if (!status) status = qv__log_new(w, &s->tie);
    if (status) end_stack(w, &s->tie);
    return status;
}

qv_undo_stack qv_undo_stack_create_using(qv_world *w, const qv_undo_stack_desc *desc) {
    if (qv__is_missing(w, desc, "qv_undo_stack_create")) return (qv_undo_stack){0};
    uint64_t id = 0;
    qv_status status = qv__begin_at(w, desc->site);
    if (!status) status = create(w, desc, &id);
    return (qv_undo_stack){qv__end_with_handle(w, status, id)};
}

qv_status qv_undo_stack_cancel(qv_world *w, qv_undo_stack handle) {
    undo_stack *s = find(w, handle);
    if (!s) return QV_STALE;
    qv_status status =
        qv__admit_rule_change(w, (provenance){.is_late = s->is_late}, "qv_undo_stack_cancel");
    if (status) return status;
    status = qv__begin_ending(w);
    if (!status) status = qv__end_tie(w, &s->tie);
    return qv__end(w, status);
}

void qv__undo_stack_take_over(qv_world *w, qv_undo_stack handle, qv_undo_stack old_handle) {
    undo_stack *s = find(w, handle), *old = find(w, old_handle);
    if (!s || !old) return;
    qv__list_remove(&s->by_age);
    qv__list_insert_before(&old->by_age, &s->by_age);
    for (int side = TO_UNDO; side <= TO_REDO; side++) {
        for (; old->counts[side]; old->counts[side]--)
            push(s, side, CONTAINER_OF(qv__list_take(&old->steps[side]), undo_step, link));
    }
    note_counts(w);
}

static size_t count(qv_world *w, qv_undo_stack handle, int side) {
    if (qv__undo_part(w)) qv__note_read(w, QV_NONE, &counts_type);
    const undo_stack *s = find(w, handle);
    return s ? s->counts[side] : 0;
}

size_t qv_undo_count(qv_world *w, qv_undo_stack handle) { return count(w, handle, TO_UNDO); }
size_t qv_redo_count(qv_world *w, qv_undo_stack handle) { return count(w, handle, TO_REDO); }

/* Input */

qv_undo_stack qv__stack_of_input(qv_world *w, uint64_t number) {
    if (!qv__undo_part(w)) return (qv_undo_stack){0};
    EACH_IN_LIST(link, &qv__undo_part(w)->stacks_by_age) {
        const undo_stack *s = CONTAINER_OF(link, undo_stack, by_age);
        if (!s->is_late && --number == 0) return (qv_undo_stack){qv__slab_id(&s->item)};
    }
    return (qv_undo_stack){0};
}

/* The ids that a stack holds decide those of later spawns, so a replay must have it too. */
static qv_status find_to_use(qv_world *w, const trial_call *call, undo_stack **out,
                             uint64_t *number) {
    const undo_stack *s = *out = find(w, call->stack);
    *number = 0;
    if (!s || !qv__is_gated(w)) return s ? QV_OK : QV_STALE;
    if (s->is_late) {
        return qv__mistake(w,
                           "%s: the journal cannot record this, as the undo stack was made after "
                           "it started; make the stack before that",
                           call->kind->name);
    }
    for (const list *link = &s->by_age; link != &qv__undo_part(w)->stacks_by_age; link = link->prev)
        *number += !CONTAINER_OF(link, undo_stack, by_age)->is_late;
    return QV_OK;
}

/* Steps */

qv_status qv__begin_step(qv_world *w, open_attempt *a, const trial_call *call, uint64_t *began) {
    undo_stack *s;
    uint64_t number;
    qv_status status = find_to_use(w, call, &s, &number);
    if (!status) status = qv__begin_trial(w, a, call, number);
    qv__store(w)->lists_spawns = !status;
    *began = qv__tick(w);
    return status;
}

/* Gives the step, once the attempt has been kept. The stack may have ended by then. */
static undo_step *close_with_step(qv_world *w, open_attempt *a, const coverage *covers,
                                  uint64_t began) {
    undo_step *made = NULL;
    if (qv__store(w)->log.is_full) qv__fail_attempt(w, QV_NO_MEMORY, NULL);
    qv_status status =
        a->attempt.outcome.status ? QV_OK : qv__capture_step(w, a->since, covers, began, &made);
    if (status) qv__fail_attempt(w, status, NULL);
    qv__store(w)->lists_spawns = false;
    if (!qv__close_attempt(w, a)) return made;
    qv__step_destroy(w, made);
    return NULL;
}

qv_status qv__finish_step(qv_world *w, open_attempt *a, const trial_call *call, uint64_t began) {
    qv__finish_trial(w, a, &call->desc);
    const undo_stack *before = qv__slab_find(&qv__undo_part(w)->stacks, call->stack.id);
    undo_step *made = close_with_step(w, a, &before->covers, began);
    undo_stack *s = find(w, call->stack);
    if (made && s) {
        list unwanted = {&unwanted, &unwanted};
        if (call->desc.merge && s->counts[TO_UNDO] && !s->counts[TO_REDO]) {
            qv__merge_steps(w, latest(s, TO_UNDO), made);
        } else {
            push(s, TO_UNDO, made);
        }
        trim_side(s, TO_UNDO, s->limit, &unwanted);
        trim_side(s, TO_REDO, 0, &unwanted);
        destroy_steps(w, &unwanted);
    } else {
        qv__step_destroy(w, made);
    }
    return qv__come_to_rest(w, a, qv__last_tier(w));
}

static qv_status run_step(qv_world *w, const trial_call *call, qv_outcome *outcome) {
    open_attempt a;
    uint64_t began;
    qv_status status = qv__begin_step(w, &a, call, &began);
    if (status) return status;
    call->desc.run(w, call->desc.user);
    status = qv__finish_step(w, &a, call, began);
    qv__copy_outcome(outcome, &a.attempt.outcome);
    return status;
}

const call_kind qv__step_call = {"qv_undo_step", "step", .needs_done = true, .is_of_stack = true,
                                 .run = run_step};

qv_status qv_undo_step_using(qv_world *w, qv_undo_stack stack, const qv_trial_desc *desc) {
    return qv__run_or_queue(w, &qv__step_call, desc, stack);
}

/* Undoing and redoing */

typedef struct open_undo {
    open_attempt attempt;
    difference for_mirrors;
} open_undo;

static bool trace_net_change(qv_world *w, const net_change *c, void *user) {
    if (!c->is_of_dead) qv__trace_change(w, c->record, c->entity, c->target, c->before, c->after);
    return true;
}

static void tell_of_difference(qv_world *w, open_attempt *a) {
    difference *d = &CONTAINER_OF(a, open_undo, attempt)->for_mirrors;
    uint64_t reason = qv__reason(w);
    qv__use_reason(w, a->span.id);
    if (qv__is_traced(w)) qv__each_net_change(w, a->since, trace_net_change, NULL);
    nested_scope outer = qv__scope_begin(w, QV_RESTORING);
    qv__tell_hooks_of_net_changes(w, a->since);
    qv__scope_end(w, outer);
    if (d->is_made) {
        qv__tell_mirrors_of_departures(w, d);
        qv__tell_mirrors_of_arrivals(w, d);
    }
    if (qv__derived(w)) qv__show_stale_to_mirrors(w);
    qv__use_reason(w, reason);
}

static qv_status move_step(qv_world *w, const trial_call *call, qv_outcome *outcome, int from) {
    undo_stack *s;
    uint64_t number;
    qv_status status = find_to_use(w, call, &s, &number);
    if (!status)
        status = latest(s, from) ? qv__check_attempt(w, AS_UNDO, call->kind->name) : QV_ABSENT;
    if (!status) status = qv__admit(w, QV_INPUT_UNDO, .call = call->kind->input, .work = number);
    if (!status && !latest(s, from)) status = QV_ABSENT; /* the journal has just compacted */
    if (status) return status;

    /* The step stays off the stack until it is known to be needed again. */
    undo_step *taken = latest(s, from);
    qv__list_remove(&taken->link);
    s->counts[from]--;
    open_undo u;
    u.attempt.is_preview = u.attempt.is_recorded = false;
    u.for_mirrors = (difference){0};
    qv__open_attempt(w, &u.attempt, AS_UNDO, (label){call->kind->input, call->desc.site});
    u.attempt.before_keeping = tell_of_difference;
    qv__store(w)->lists_spawns = true;
    uint64_t began = qv__tick(w);
    status = qv__apply_step(w, taken);
    qv__end_own_changes(w, &u.attempt);
    if (!status && qv__has_had_mirrors(w) &&
        !qv__difference_since(w, &u.for_mirrors, u.attempt.since))
        status = QV_NO_MEMORY;
    if (status) qv__fail_attempt(w, status, NULL);

    undo_step *inverse = close_with_step(w, &u.attempt, NULL, began);
    if (u.for_mirrors.is_made) qv__difference_free(w, &u.for_mirrors);
    s = find(w, call->stack);
    if (s) push(s, inverse ? !from : from, inverse ? inverse : taken);
    if (inverse || !s) qv__step_destroy(w, taken);
    if (!s) qv__step_destroy(w, inverse);
    if (inverse) note_counts(w);
    qv__copy_outcome(outcome, &u.attempt.attempt.outcome);
    return qv__come_to_rest(w, &u.attempt, qv__last_tier(w));
}

static qv_status run_undo(qv_world *w, const trial_call *call, qv_outcome *outcome) {
    return move_step(w, call, outcome, TO_UNDO);
}

static qv_status run_redo(qv_world *w, const trial_call *call, qv_outcome *outcome) {
    return move_step(w, call, outcome, TO_REDO);
}

static qv_status run_clear(qv_world *w, const trial_call *call, qv_outcome *outcome) {
    undo_stack *s;
    uint64_t number;
    qv_status status = find_to_use(w, call, &s, &number);
    if (!status) status = qv__admit(w, QV_INPUT_UNDO, .call = call->kind->input, .work = number);
    if (status) return status;
    list unwanted = {&unwanted, &unwanted};
    empty(s, &unwanted);
    destroy_steps(w, &unwanted);
    *outcome = (qv_outcome){0};
    return QV_OK;
}

qv_status qv_undo_using(qv_world *w, qv_undo_stack stack, const qv_trial_desc *desc) {
    static const call_kind kind = {"qv_undo", "undo", .is_of_stack = true, .run = run_undo};
    return qv__run_or_queue(w, &kind, desc, stack);
}

qv_status qv_redo_using(qv_world *w, qv_undo_stack stack, const qv_trial_desc *desc) {
    static const call_kind kind = {"qv_redo", "redo", .is_of_stack = true, .run = run_redo};
    return qv__run_or_queue(w, &kind, desc, stack);
}

qv_status qv_undo_clear_using(qv_world *w, qv_undo_stack stack, const qv_trial_desc *desc) {
    static const call_kind kind = {"qv_undo_clear", "clear", .is_of_stack = true, .run = run_clear};
    return qv__run_or_queue(w, &kind, desc, stack);
}
