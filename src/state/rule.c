/* Declaring sub-states and computed states. */
#include "react/call.h"
#include "react/filter.h"
#include "react/report.h"
#include "state/board.h"
#include "store/matcher.h"

enum { DEEPEST_DERIVATION = 64 };

/* Depths fall along every path, so the search skips what cannot lead to `sought`. */
static bool derives_from(const subject *s, const subject *sought, uint64_t search) {
    state_rule *rule = qv__rule(s);
    if (s == sought) return true;
    if (rule->searched_in == search || rule->depth <= qv__rule(sought)->depth) return false;
    rule->searched_in = search;
    for (uint32_t i = 0; i < rule->from.source_count; i++) {
        if (derives_from(rule->from.sources[i], sought, search)) return true;
    }
    return false;
}

static void deepen(subject *s, uint32_t depth) {
    state_rule *rule = qv__rule(s);
    if (rule->depth >= depth) return;
    rule->depth = depth;
    for (uint32_t i = 0; i < rule->dependent_count; i++) deepen(rule->dependents[i], depth + 1);
}

static void heighten(subject *s, uint32_t height) {
    state_rule *rule = qv__rule(s);
    if (rule->height >= height) return;
    rule->height = height;
    for (uint32_t i = 0; i < rule->from.source_count; i++)
        heighten(rule->from.sources[i], height + 1);
}

static qv_status add_source(qv_world *w, subject *s, derivation *draft, const qv_type *type,
                            const char *call) {
    subject *source;
    if (draft->source_count == QV_MAX_SOURCES) {
        return qv__mistake(w, "%s: %s has more than %d sources", call, s->name, QV_MAX_SOURCES);
    }
    qv_status status = qv__state_subject(w, type, call, &source);
    if (status) return status;
    if (source == s || (qv__rule(s)->height && derives_from(source, s, ++w->guard.serial))) {
        message m = {0};
        qv__message_add(&m, "%s: %s would depend on itself, through %s", call, s->name,
                        source->name);
        return qv__report(w, QV_CYCLE, &m);
    }
    state_rule *rule = qv__rule(source);
    if (rule->depth + 1 + qv__rule(s)->height > DEEPEST_DERIVATION) {
        return qv__mistake(w, "%s: states derive more than %d deep", call, DEEPEST_DERIVATION);
    }
    draft->sources[draft->source_count++] = source;
    size_t needed = (size_t)rule->dependent_count + QV_MAX_SOURCES;
    return RESERVE(qv__allocator(w), rule->dependents, rule->dependent_capacity, needed)
               ? QV_OK
               : QV_NO_MEMORY;
}

static qv_status begin_declaring(qv_world *w, const qv_type *type, const char *call, subject **s) {
    qv_status status = qv__state_subject(w, type, call, s);
    if (status) return status;
    if ((*s)->traits & TRAIT_DERIVED)
        return qv__mistake(w, "%s: %s is derived already", call, type->name);
    if ((*s)->pool.count)
        return qv__mistake(w, "%s: declare %s before any entity has it", call, type->name);
    return QV_OK;
}

/* Entities that have a source already get the new state in this tree. */
static void adopt(qv_world *w, subject *s, const derivation *draft) {
    state_rule *rule = qv__rule(s);
    rule->from = *draft;
    s->traits |= TRAIT_DERIVED;

    for (uint32_t i = 0; i < rule->from.source_count; i++) {
        subject *source = rule->from.sources[i];
        qv__rule(source)->dependents[qv__rule(source)->dependent_count++] = s;
        deepen(s, qv__rule(source)->depth + 1);
        heighten(source, rule->height + 1);
        for (uint32_t row = 0; row < source->pool.count; row++) {
            qv_entity e = qv__entity_at(qv__entities(w), source->pool.slots[row]);
            if (qv__entity_writable(qv__entities(w), e)) qv__board_schedule(w, qv__board_of(w, e));
        }
    }
}

static qv_status declare_substate(qv_world *w, const qv_substate_desc *desc) {
    const allocator *a = qv__allocator(w);
    subject *s;
    subject *parent;
    derivation draft = {.strict = desc->strict};
    qv_condition condition = {.type = desc->parent, .patterns = desc->patterns};
    qv_status status = begin_declaring(w, desc->initial.type, "qv_substate", &s);
    if (!status) status = add_source(w, s, &draft, desc->parent, "qv_substate");
    if (!status) status = qv__check_condition(w, &condition, "qv_substate", &parent);
    if (status) return status;

    draft.patterns = qv__matcher_copy(desc->patterns, a);
    draft.initial = qv__alloc_aligned(a, s->type->size, s->type->align);
    status = draft.patterns && draft.initial
                 ? qv__copy_value(w, s, draft.initial, desc->initial.data)
                 : QV_NO_MEMORY;
    if (status) {
        qv__free(a, draft.patterns);
        qv__free_aligned(a, draft.initial);
        return status;
    }
    adopt(w, s, &draft);
    return QV_OK;
}

static qv_status declare_computed(qv_world *w, const qv_computed_state_desc *desc) {
    if (!desc->compute || !desc->sources || !desc->sources[0]) {
        return qv__mistake(w, "qv_computed_state: it needs .compute and .sources");
    }
    subject *s;
    derivation draft = {.compute = desc->compute, .user = desc->user};
    qv_status status = begin_declaring(w, desc->type, "qv_computed_state", &s);
    for (size_t i = 0; !status && desc->sources[i]; i++) {
        status = add_source(w, s, &draft, desc->sources[i], "qv_computed_state");
    }
    if (!status) adopt(w, s, &draft);
    return status;
}

qv_status qv_substate_sized(qv_world *w, const qv_substate_desc *given, size_t size) {
    qv_substate_desc spare;
    const qv_substate_desc *desc = qv__descriptor(given, size, &spare, sizeof spare);
    qv_status status = qv__begin(w);
    if (!status) status = desc ? declare_substate(w, desc) : qv__bad_descriptor(w, "qv_substate");
    return qv__end(w, status);
}

qv_status qv_computed_state_sized(qv_world *w, const qv_computed_state_desc *given, size_t size) {
    qv_computed_state_desc spare;
    const qv_computed_state_desc *desc = qv__descriptor(given, size, &spare, sizeof spare);
    qv_status status = qv__begin(w);
    if (!status)
        status = desc ? declare_computed(w, desc) : qv__bad_descriptor(w, "qv_computed_state");
    return qv__end(w, status);
}

void qv__free_rules(qv_world *w) {
    for (uint32_t i = 0; i < w->subject_count; i++) {
        subject *s = w->subjects[i];
        state_rule *rule = s->traits & TRAIT_GATED ? qv__rule(s) : NULL;
        if (!rule) continue;
        if (rule->from.initial) qv__destroy_value(w, s, rule->from.initial);
        qv__free_aligned(qv__allocator(w), rule->from.initial);
        qv__free(qv__allocator(w), rule->from.patterns);
        qv__free(qv__allocator(w), rule->dependents);
    }
}
