/* Declaring and cancelling derived components. */
#include "signal/derived/derived.h"

#include "observer/filter.h"
#include "store/value.h"
#include "world/gate.h"

static void drop_function(qv_world *w, derived_rule *rule) {
    qv_release_fn *release = rule->release;
    rule->run = NULL;
    rule->release = NULL;
    qv__release(w, release, rule->user);
}

static void free_unless_queued(qv_world *w, derived_value *v) {
    if (!v->is_queued) qv__free_derived(w, v);
}

/* From here on a get gives the announced value. */
static void close_part(qv_world *w, part *self) {
    derived_part *d = qv__derived(w);
    qv__provide_derived_ops(w, NULL);
    EACH_DERIVED_RULE(rule, w) qv__each_derived(w, rule, free_unless_queued);
    derived_value *queues[] = {d->round, d->next_round, d->failed};
    for (size_t i = 0; i < COUNT_OF(queues); i++) {
        for (derived_value *v = queues[i], *next; v; v = next) {
            next = v->next;
            qv__free_derived(w, v);
        }
    }
    EACH_DERIVED_RULE(rule, w) {
        qv__table_free(&rule->values, qv__allocator(w));
        rule->values = (table){0};
        drop_function(w, rule);
    }
}

static void free_part(qv_world *w, part *self) {
    qv__attach_part(w, PART_DERIVED, NULL);
    qv__free(qv__allocator(w), self);
}

/* A value that failed may be waiting in a dead entity's slot. */
static void trim_part(qv_world *w, part *self) {
    const derived_part *d = qv__derived(w);
    if (d->failed || d->next_round || d->round) return;
    EACH_DERIVED_RULE(rule, w) qv__trim_table(qv__store(w), &rule->values);
}

static type_record *next_type(const qv_world *w, const type_record *after) {
    EACH_DERIVED_RULE(rule, w) {
        if (!after || qv__sorts_before(after, rule->record)) return rule->record;
    }
    return NULL;
}

static bool ensure_part(qv_world *w) {
    static const derived_ops ops = {qv__get_derived, qv__presence_changed, next_type};
    if (qv__derived(w)) return true;
    derived_part *d = qv__ensure_graph(w) ? qv__alloc_zeroed(qv__allocator(w), sizeof *d) : NULL;
    if (!d) return false;
    d->part = (part){.close = close_part, .free = free_part, .trim = trim_part};
    qv__attach_part(w, PART_DERIVED, &d->part);
    qv__provide_derived_ops(w, &ops);
    return true;
}

static bool leads_to(const derived_rule *from, const type_record *to, uint64_t search) {
    for (uint32_t i = 0; from->run && i < from->term_count; i++) {
        const type_record *r = from->terms[i];
        if (r == to) return true;
        derived_rule *next = r->traits & TRAIT_READ_ONLY ? qv__derived_rule(r) : NULL;
        if (!next || next->seen_in == search) continue;
        next->seen_in = search;
        if (leads_to(next, to, search)) return true;
    }
    return false;
}

static qv_status add_terms(qv_world *w, derived_rule *rule, const qv_type *const *types) {
    for (; types && *types; types++) {
        if (rule->term_count == QV_MAX_TERMS)
            return qv__mistake(w, "qv_derive: more than %d types in .with and .without",
                               QV_MAX_TERMS);
        type_record **term = &rule->terms[rule->term_count++];
        qv_status status = qv__term_for(w, *types, "qv_derive", term);
        if (status) return status;
    }
    return QV_OK;
}

/* NULL if it can be derived. */
static const char *fault_in_type(const type_record *r) {
    if (r->traits & (TRAIT_STATE | TRAIT_BUILT_IN) ||
        (!(r->traits & TRAIT_READ_ONLY) && *qv__type_details(r)))
        return "is a state or is built in; for a state, use qv_computed_state";
    if (!qv__type_comparable(r->type)) return "cannot be compared; give it QV_FIELDS or .equal";
    if (r->traits & TRAIT_HOOKED)
        return "has hooks, which a derived component cannot; use observers";
    if (!(r->traits & TRAIT_READ_ONLY) && r->pool.count)
        return "has been set on some entities; derive it before any has it";
    return NULL;
}

static bool is_whole_number(qv_kind kind) {
    return kind == QV_KIND_INT || kind == QV_KIND_UINT || kind == QV_KIND_ENUM ||
           kind == QV_KIND_ENTITY;
}

static bool is_only_whole_numbers(const qv_type *type) {
    uint64_t size = 0;
    for (const qv_field *f = type->fields; f && f->name; f++) {
        if (is_whole_number(f->kind)) size += (uint64_t)f->size * (f->count ? f->count : 1);
    }
    return !type->equal && (size == type->size || is_whole_number(type->kind));
}

static qv_status read_desc(qv_world *w, const qv_derived_desc *desc, derived_rule *rule) {
    *rule = (derived_rule){.run = desc->run};
    qv_status status =
        qv__record_for(w, desc->type, TRAIT_NO_COMPONENT, "qv_derive", &rule->record);
    if (!status) status = add_terms(w, rule, desc->with);
    rule->with_count = rule->term_count;
    if (!status) status = add_terms(w, rule, desc->without);
    if (status) return status;
    const char *name = rule->record->name, *fault = fault_in_type(rule->record);
    if (!desc->run) return qv__mistake(w, "qv_derive: .run is NULL");
    if (!rule->with_count) return qv__mistake(w, "qv_derive: %s needs a component in .with", name);
    if (fault) return qv__mistake(w, "qv_derive: %s %s", name, fault);
    if (!leads_to(rule, rule->record, qv__next_serial(w))) return QV_OK;
    return qv__report_at(w, desc->site, QV_CYCLE,
                         "qv_derive: %s needs or excludes itself, directly or through another",
                         name);
}

qv_status qv__check_derived(qv_world *w, const qv_derived_desc *desc) {
    derived_rule rule;
    qv_status status = qv__begin_at(w, desc->site);
    if (!status) status = read_desc(w, desc, &rule);
    return qv__end(w, status);
}

/* Its values are no part of a save, so they must have no say in the order of visits. */
static derived_rule *add_rule(qv_world *w, type_record *r) {
    derived_rule *rule = ensure_part(w) ? qv__alloc_zeroed(qv__allocator(w), sizeof *rule) : NULL;
    if (!rule) return NULL;
    rule->record = r;
    *qv__type_details(r) = rule;
    r->traits |= TRAIT_READ_ONLY;
    qv__store_ignore(qv__store(w), &r->pool);

    derived_rule **link = &qv__derived(w)->rules;
    while (*link && qv__sorts_before((*link)->record, r)) link = &(*link)->next;
    rule->next = *link;
    *link = rule;
    uint32_t order = 0;
    EACH_DERIVED_RULE(each, w) each->order = order++;
    return rule;
}

static void follow_new_function(qv_world *w, derived_value *v) {
    *(v->node.flags & NODE_EXTRAS ? &v->node.extras->label.site : &v->node.site) = v->rule->site;
    qv__invalidate_derived(w, v);
}

static void work_out_all(qv_world *w, derived_rule *rule) {
    qv__each_derived(w, rule, follow_new_function);
    rule->must_scan = qv__derived(w)->has_rule_to_see = true;
    qv__request_announcing(w);
}

static qv_status check_no_attempt(qv_world *w, const char *call) {
    if (!qv__attempt(w)) return QV_OK;
    return qv__mistake(w, "%s: this cannot be taken back, so call it outside any block or trial",
                       call);
}

static qv_status declare(qv_world *w, const qv_derived_desc *desc) {
    derived_rule given;
    qv_status status = read_desc(w, desc, &given);
    if (!status)
        status = qv__admit_unrecordable(w, "a new derived component",
                                        "derive it before qv_journal_start");
    if (status) return status;
    type_record *r = given.record;
    derived_rule *rule = r->traits & TRAIT_READ_ONLY ? qv__derived_rule(r) : add_rule(w, r);
    if (!rule) return QV_NO_MEMORY;
    if (rule->run) return qv__mistake(w, "qv_derive: %s is derived already", r->name);
    memcpy(rule->terms, given.terms, sizeof rule->terms);
    rule->with_count = given.with_count;
    rule->term_count = given.term_count;
    rule->run = desc->run;
    rule->user = desc->user;
    rule->release = desc->release;
    rule->site = desc->site;
    rule->compares_bytes = is_only_whole_numbers(r->type);
    for (uint32_t i = 0; i < rule->term_count; i++)
        rule->terms[i]->pool.extras |= POOL_TRACK_PRESENCE;
    work_out_all(w, rule);
    return QV_OK;
}

qv_status qv_derive_using(qv_world *w, const qv_derived_desc *desc) {
    if (qv__is_missing(w, desc, "qv_derive")) return QV_MISUSE;
    qv_status status = qv__begin_at(w, desc->site);
    if (!status) status = qv__check_mirror(w, "derive", NULL);
    if (!status) status = check_no_attempt(w, "qv_derive");
    if (!status) status = declare(w, desc);
    if (status) qv__release(w, desc->release, desc->user);
    return qv__end(w, status);
}

bool qv_is_derived(qv_world *w, const qv_type *type) {
    const type_record *r = qv__known(w, type);
    return r && r->traits & TRAIT_READ_ONLY;
}

qv_status qv_derive_cancel_type(qv_world *w, const qv_type *type) {
    derived_rule *rule = qv_is_derived(w, type) ? qv__derived_rule(qv__known(w, type)) : NULL;
    if (!rule || !rule->run) return QV_ABSENT;
    qv_status status = qv__admit_rule_change(w, (provenance){.maker = BY_ROOT}, "qv_derive_cancel");
    if (status) return status;
    status = qv__begin_ending(w);
    if (!status) status = check_no_attempt(w, "qv_derive_cancel");
    if (status) return qv__end(w, status);
    rule->site = NULL;
    if (!qv__is_closing(w)) work_out_all(w, rule);
    drop_function(w, rule);
    return qv__end(w, QV_OK);
}

static void forget_value(qv_world *w, derived_value *v) {
    qv__forget_derived(w, v);
    qv__invalidate_derived(w, v);
}

void qv__derive_in_new_version(qv_world *w, const type_record *r, const type_record *old) {
    qv__derived_rule(r)->compares_bytes = is_only_whole_numbers(r->type);
    qv__each_derived(w, qv__derived_rule(r), forget_value);
    for (box *b = qv__graph(w)->replaced; b; b = b->next) {
        if (b->record == r) b->record = old;
    }
}

void qv__hold_derived(qv_world *w, bool is_held) {
    derived_part *d = qv__derived(w);
    if (!d || qv__is_closing(w)) return;
    d->is_held = is_held;
    if (is_held || !(d->round || d->next_round || d->has_rule_to_see)) return;
    qv__enter(w);
    qv__request_announcing(w);
    qv__end(w, QV_OK);
}
