/* A derived component has a *rule*, and a *derived value* for each entity that fits the rule. That
 * is a computed in the signal graph, which a get pulls. The store holds a second copy, the
 * *announced* one, which the first tier brings into line. The files are listed from the lowest up.
 */
#ifndef QV_SIGNAL_DERIVED_DERIVED_H
#define QV_SIGNAL_DERIVED_DERIVED_H

#include <quiver/derived.h>

#include "signal/signal.h"

/* The details of the type's record. */
typedef struct derived_rule {
    type_record *record;
    type_record *terms[QV_MAX_TERMS]; /* those that it needs, and then those that it excludes */
    uint32_t with_count, term_count;
    qv_derive_fn *run; /* NULL once it is cancelled */
    void *user;
    qv_release_fn *release;
    const char *site;
    bool compares_bytes; /* equal values have equal bytes */

    table values; /* pointers, by slot */
    uint32_t value_count;
    bool must_scan;   /* some entities that fit may have no value yet */
    uint32_t order;   /* by name, so that it is the same after a load or a reload */
    uint64_t seen_in; /* the latest search for a cycle to come here */
    struct derived_rule *next;
} derived_rule;

typedef struct derived_value {
    node node;
    derived_rule *rule;
    qv_entity entity;
    box *box; /* NULL until it is first present */

    /* The stamp that goes with what the store has, or 0 if that is not known. */
    uint64_t announced;
    bool is_present, was_announced_present;
    bool has_result; /* in the run that is under way */

    bool is_queued;
    struct derived_value *next;
    uint64_t origin, reason; /* of the write that made it stale */
} derived_value;

/* Values are announced in *rounds*, each in order of rule and slot. */
typedef struct derived_part {
    part part;
    derived_rule *rules;
    derived_value *round, *next_round;
    bool has_rule_to_see; /* one must be scanned, or is cancelled */
    bool is_held;
    bool has_withdrawn; /* in the next round; see graph/logged_graph.h */

    /* What lacked memory, or met a limit, waits for another tree. */
    derived_value *failed;
    uint64_t failed_in;

    /* The latest to be announced, and who then made some value stale, if anyone did. */
    derived_rule *latest_rule;
    qv_entity latest_entity;
    bool has_fed_back;
    callback_run fed_back_by;
    uint32_t rounds_past_limit;
} derived_part;

static inline derived_part *qv__derived(const qv_world *w) {
    return (derived_part *)qv__part(w, PART_DERIVED);
}

static inline derived_rule *qv__derived_rule(const type_record *r) { return *qv__type_details(r); }
static inline derived_value *qv__derived_value(const node *n) { return n->user; }

#define EACH_DERIVED_RULE(rule, w)                                                                 \
    for (derived_rule *rule = qv__derived(w) ? qv__derived(w)->rules : NULL; rule;                 \
         rule = rule->next)

/* value.c */

/* Has the tier look at it. It needs no memory. */
void qv__wake_derived(qv_world *w, node *n);

/* For a change that no edge stands for. */
void qv__invalidate_derived(qv_world *w, derived_value *v);

/* Whether the entity fits by what is stored. At rest, just those have a value. */
bool qv__fits_rule(const qv_world *w, const derived_rule *rule, qv_entity e);

static inline bool qv__is_needed(const qv_world *w, const derived_value *v) {
    return v->is_present || qv__fits_rule(w, v->rule, v->entity);
}

/* Finds it, or makes one that is stale and queued. Gives NULL if there is no memory. */
derived_value *qv__ensure_derived(qv_world *w, derived_rule *rule, qv_entity e);

/* Drops what it has worked out, and tells nobody. */
void qv__forget_derived(qv_world *w, derived_value *v);

/* It must be in no queue. */
void qv__free_derived(qv_world *w, derived_value *v);

void qv__each_derived(qv_world *w, const derived_rule *rule,
                      void (*visit)(qv_world *w, derived_value *v));

const void *qv__get_derived(qv_world *w, type_record *r, qv_entity e);
void qv__presence_changed(qv_world *w, const type_record *r, uint32_t slot);
qv_status qv__set_derived_result(qv_world *w, derived_value *v, const void *value);

/* names.c */

/* Such as "Power of orc". */
void qv__add_derived_name(qv_world *w, message *m, const derived_value *v);

/* Begins a span that lists what the value was worked out from. */
trace_span qv__trace_sources(qv_world *w, const derived_value *v);

/* One source; and what a computed last read, as "from Base of orc, the signal rage". */
bool qv__is_worth_naming(const node *source);
void qv__add_source_name(qv_world *w, message *m, const node *n);
void qv__add_source_names(qv_world *w, message *m, const node *reader);

/* rounds.c */

/* Moves a whole queue there. */
void qv__add_to_next_round(derived_part *d, derived_value **queue);

/* The next round, which may be empty. */
derived_value *qv__take_round(qv_world *w);

/* Takes the first of a round, and brings it up to date. Gives NULL if that fails. */
derived_value *qv__take_current(qv_world *w, derived_value **round);

/* Gives QV_ADD, QV_CHANGE or QV_REMOVE, or 0 if the store has it right. */
qv_notice_kind qv__derived_difference(qv_world *w, const derived_value *v);

/* For when the store has it right, or is about to. It frees one that is no longer needed. */
void qv__note_announced(qv_world *w, derived_value *v);

void qv__retry_derived_later(qv_world *w, derived_value *v);

/* logged_values.c */

/* Before its `announced` changes, with the log open. */
bool qv__log_announcement(qv_world *w, derived_value *v);

/* As a block or a trial begins, and once it has been undone. */
void qv__note_derived_queue(qv_world *w, graph_level *level);
void qv__withdraw_derived(qv_world *w, const graph_level *level);

/* mirrors.c */

/* Brings the store into line with a round, and tells only mirrors. */
void qv__show_to_mirrors(qv_world *w, derived_value *round, bool uses_reserve);

/* Around a restore. The first needs no memory, and the second draws on the reserve. */
void qv__begin_restoring_derived(qv_world *w);
void qv__finish_restoring_derived(qv_world *w);

/* The same for the values that an undo has made stale. */
void qv__show_stale_to_mirrors(qv_world *w);

/* announce.c */

bool qv__announce_derived(qv_world *w);

static inline void qv__request_announcing(qv_world *w) {
    qv__request_tier(w, TIER_DERIVED, qv__announce_derived);
}

/* rule.c: for when the type has other fields. `old` is the record of the version that it had. */
void qv__derive_in_new_version(qv_world *w, const type_record *r, const type_record *old);

#endif
