/* Declaring sub-states and computed states. */
#include "executor/call_frame.h"
#include "executor/error_report.h"
#include "executor/value_callbacks.h"
#include "internal_debug.h"
#include "observer/filter.h"
#include "state/entity_states.h"
#include "store/matcher.h"

enum { DEEPEST_DERIVATION = 64 };

/* Depths fall along every path, so the search skips what cannot lead to `sought`. */
static bool derives_from(const type_record *r, const type_record *sought, uint64_t search) {
    state_rule *rule = qv__rule(r);
    if (r == sought) return true;
    if (rule->searched_in == search || rule->depth <= qv__rule(sought)->depth) return false;
    rule->searched_in = search;
    for (uint32_t i = 0; i < rule->from.source_count; i++) {
        if (derives_from(rule->from.sources[i], sought, search)) return true;
    }
    return false;
}

static void deepen(type_record *r, uint32_t depth) {
    state_rule *rule = qv__rule(r);
    if (rule->depth >= depth) return;
    rule->depth = depth;
    for (uint32_t i = 0; i < rule->dependent_count; i++) deepen(rule->dependents[i], depth + 1);
}

static void raise_height(type_record *r, uint32_t height) {
    state_rule *rule = qv__rule(r);
    if (rule->height >= height) return;
    rule->height = height;
    for (uint32_t i = 0; i < rule->from.source_count; i++)
        raise_height(rule->from.sources[i], height + 1);
}

static qv_status add_source(qv_world *w, type_record *r, derivation *draft, const qv_type *type,
                            const char *call) {
    type_record *source;
    if (draft->source_count == QV_MAX_SOURCES)
        return qv__mistake(w, "%s: %s has more than %d sources", call, r->name, QV_MAX_SOURCES);
    qv_status status = qv__state_for(w, type, call, &source);
    if (status) return status;
    if (source == r || (qv__rule(r)->height && derives_from(source, r, qv__next_serial(w)))) {
        return qv__report_at(w, qv__site_of_call(w), QV_CYCLE,
                             "%s: %s would depend on itself, through %s", call, r->name,
                             source->name);
    }
    state_rule *rule = qv__rule(source);
    if (rule->depth + 1 + qv__rule(r)->height > DEEPEST_DERIVATION)
        return qv__mistake(w, "%s: states derive more than %d deep", call, DEEPEST_DERIVATION);
    draft->sources[draft->source_count++] = source;
    size_t needed = (size_t)rule->dependent_count + QV_MAX_SOURCES;
    return RESERVE(qv__allocator(w), rule->dependents, rule->dependent_capacity, needed)
               ? QV_OK
               : QV_NO_MEMORY;
}

static qv_status begin_declaring(qv_world *w, const qv_type *type, const char *call,
                                 type_record **r) {
    qv_status status = qv__state_for(w, type, call, r);
    if (status) return status;
    if ((*r)->traits & TRAIT_DERIVED)
        return qv__mistake(w, "%s: %s is derived already", call, type->name);

    /* One that a script or a plugin takes up has the values that it was left with. */
    if ((*r)->pool.count && !qv__world_declarer(*r))
        return qv__mistake(w, "%s: declare %s before any entity has it", call, type->name);
    return QV_OK;
}

/* Entities that have a source already get the new state in this tree. */
static void adopt(qv_world *w, type_record *r, const derivation *draft) {
    state_rule *rule = qv__rule(r);
    rule->from = *draft;
    r->traits |= TRAIT_DERIVED;
    qv__states(w)->rules_version++;

    for (uint32_t i = 0; i < rule->from.source_count; i++) {
        type_record *source = rule->from.sources[i];
        qv__rule(source)->dependents[qv__rule(source)->dependent_count++] = r;
        deepen(r, qv__rule(source)->depth + 1);
        raise_height(source, rule->height + 1);
        EACH_IN_POOL(slot, qv__store(w), &source->pool) {
            qv_entity e = qv__entity_at(qv__entities(w), slot);
            if (qv__entity_writable(qv__entities(w), e))
                qv__schedule_transition(w, qv__entity_states(w, e));
        }
    }
}

static qv_status declare_substate(qv_world *w, const qv_substate_desc *desc) {
    const allocator *a = qv__allocator(w);
    type_record *r;
    type_record *parent;
    derivation draft = {.strict = desc->strict, .site = desc->site};
    qv_condition condition = {.type = desc->parent, .patterns = desc->patterns};
    qv_status status = begin_declaring(w, desc->initial.type, "qv_substate", &r);
    if (!status) status = add_source(w, r, &draft, desc->parent, "qv_substate");
    if (!status) status = qv__check_condition(w, &condition, "qv_substate", &parent);
    if (status) return status;

    draft.patterns = qv__matcher_copy(desc->patterns, a);
    draft.initial = qv__alloc_aligned(a, r->type->size, r->type->align);
    status = draft.patterns && draft.initial
                 ? qv__copy_value(w, r, draft.initial, desc->initial.data)
                 : QV_NO_MEMORY;
    if (status) {
        qv__free(a, draft.patterns);
        qv__free_aligned(a, draft.initial);
        return status;
    }
    adopt(w, r, &draft);
    return QV_OK;
}

static qv_status declare_computed(qv_world *w, const qv_computed_state_desc *desc) {
    if (!desc->compute || !desc->sources || !desc->sources[0])
        return qv__mistake(w, "qv_computed_state: it needs .compute and .sources");
    type_record *r;
    derivation draft = {.compute = desc->compute, .user = desc->user, .site = desc->site};
    qv_status status = begin_declaring(w, desc->type, "qv_computed_state", &r);
    for (size_t i = 0; !status && desc->sources[i]; i++)
        status = add_source(w, r, &draft, desc->sources[i], "qv_computed_state");
    if (!status) adopt(w, r, &draft);
    return status;
}

qv_status qv_substate_using(qv_world *w, const qv_substate_desc *desc) {
    if (qv__is_missing(w, desc, "qv_substate")) return QV_MISUSE;
    qv_status status = qv__begin_at(w, desc->site);
    if (!status) status = declare_substate(w, desc);
    return qv__end(w, status);
}

qv_status qv_computed_state_using(qv_world *w, const qv_computed_state_desc *desc) {
    if (qv__is_missing(w, desc, "qv_computed_state")) return QV_MISUSE;
    qv_status status = qv__begin_at(w, desc->site);
    if (!status) status = declare_computed(w, desc);
    return qv__end(w, status);
}

void qv__set_derivation_site(qv_world *w, const qv_type *type, const char *site) {
    const type_record *r = qv__known(w, type);
    if (r && r->traits & TRAIT_DERIVED) qv__rule(r)->from.site = site;
}

static void clear_derivation(qv_world *w, type_record *r) {
    derivation *from = &qv__rule(r)->from;
    if (from->initial) qv__destroy_value(w, r, from->initial);
    qv__free_aligned(qv__allocator(w), from->initial);
    qv__free(qv__allocator(w), from->patterns);
    *from = (derivation){0};
}

static void drop_dependent(state_rule *source, const type_record *r) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < source->dependent_count; i++) {
        if (source->dependents[i] != r) source->dependents[kept++] = source->dependents[i];
    }
    source->dependent_count = kept;
}

void qv__make_underived(qv_world *w, type_record *r) {
    const state_rule *rule = qv__rule(r);
    for (uint32_t i = 0; i < rule->from.source_count; i++)
        drop_dependent(qv__rule(rule->from.sources[i]), r);
    for (uint32_t slot = QV_WORLD; slot < qv__entities(w)->count; slot++) {
        state *const *st = TABLE_FIND(&rule->states, state *, slot);
        if (st && *st) (*st)->worked_out = false;
    }
    clear_derivation(w, r);
    r->traits &= ~(uint32_t)TRAIT_DERIVED;
    qv__states(w)->rules_version++;
}

void qv__free_rules(qv_world *w, part *self) {
    for (uint32_t i = 0; i < qv__record_count(w); i++) {
        type_record *r = qv__record_at(w, i);
        state_rule *rule = r->traits & TRAIT_STATE ? qv__rule(r) : NULL;
        if (!rule) continue;
        clear_derivation(w, r);
        qv__free(qv__allocator(w), rule->dependents);
    }
}
