/* Derived values in the change log. Their runs are logged as any computed's are, and what the store
 * holds as any component is. A value is not freed until no block or trial is left open. */
#include "signal/derived/derived.h"

typedef struct logged_announcement {
    log_entry entry;
    derived_value *value;
    uint64_t announced;
    bool was_present;
} logged_announcement;

static void undo_announcement(qv_world *w, void *entry) {
    const logged_announcement *a = entry;
    a->value->announced = a->announced;
    a->value->was_announced_present = a->was_present;
    qv__wake_derived(w, &a->value->node);
}

static void wake_if_unneeded(qv_world *w, void *entry) {
    derived_value *v = ((logged_announcement *)entry)->value;
    if (!v->is_queued && !qv__is_needed(w, v)) qv__wake_derived(w, &v->node);
}

bool qv__log_announcement(qv_world *w, derived_value *v) {
    static const log_kind kind = {.undo = undo_announcement, .seal = wake_if_unneeded};
    logged_announcement *a = LOG_ENTRY(w, logged_announcement, &kind);
    if (a) *a = (logged_announcement){a->entry, v, v->announced, v->was_announced_present};
    return a;
}

/* No round starts during a block, and a trial starts at rest. */
void qv__note_derived_queue(qv_world *w, graph_level *level) {
    level->had_fed_back = qv__derived(w)->has_fed_back;
    if (qv__attempt(w)->kind == AS_BLOCK) level->first_woken = qv__derived(w)->next_round;
}

void qv__withdraw_derived(qv_world *w, const graph_level *level) {
    derived_part *d = qv__derived(w);
    if (qv__attempt(w)->kind != AS_BLOCK) {
        qv__add_to_next_round(d, &d->round);
        qv__add_to_next_round(d, &d->failed);
        d->failed_in = 0;
        if (d->next_round || d->has_rule_to_see) qv__request_announcing(w);
    }
    d->has_fed_back = level->had_fed_back;
    for (derived_value *v = d->next_round; v && v != level->first_woken; v = v->next) {
        v->node.flags |= NODE_WITHDRAWN;
        d->has_withdrawn = true;
        qv__rearm(&v->node);
    }
}
