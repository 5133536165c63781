/* Picking a little of each tree out of the ring, so that a busy world is cheap to watch. */
#include "trace/recorder.h"

enum { MOST_PROBLEMS = 10 };

static bool is_problem(const trace_record *e) {
    return e->kind == TRACED_TROUBLE || e->kind == TRACED_ERROR || e->kind == TRACED_DROP;
}

static bool is_about(const trace_record *e, qv_entity only) {
    return e->entity == only || (KIND_BIT(e->kind) & LINK_KINDS && e->target == only);
}

static void pick_entries(id_picks *p, const tree_part *t, qv_entity only, uint32_t most) {
    const recorder *r = qv__recorder(p->world);
    uint32_t picked = 0, problems = 0;
    for (uint64_t id = t->first; id <= t->last; id++) {
        const trace_record *e = qv__record(r, id);
        if (is_problem(e)) {
            const trace_record *cause = only ? qv__find_record(r, e->cause).record : NULL;
            if ((!only || (cause && is_about(cause, only))) && problems++ < MOST_PROBLEMS)
                qv__pick_chain(p, id, LONGEST_KEPT_CHAIN, true);
        } else if (picked < most && (!only || is_about(e, only))) {
            qv__pick_chain(p, id, only || e->cause < t->first ? LONGEST_KEPT_CHAIN : 0, true);
            picked++;
        }
    }
}

tree_part qv__take_tree(qv_world *w, uint64_t after, uint64_t before, qv_entity only,
                        uint32_t most_entries) {
    const recorder *r = qv__recorder(w);
    if (!r || after >= r->next) return (tree_part){0};
    uint64_t oldest = after < qv__oldest_id(r) ? qv__oldest_id(r) : after + 1;
    for (uint64_t end = before < r->next ? before : r->next, first; end > oldest; end = first) {
        uint64_t tree = qv__record(r, end - 1)->tree;
        bool is_wanted = false;
        for (first = end; first > oldest && qv__record(r, first - 1)->tree == tree; first--) {
            const trace_record *e = qv__record(r, first - 1);
            is_wanted |=
                only ? is_about(e, only) : e->kind < TRACED_OBSERVER || e->kind >= TRACED_TRIAL;
        }
        if (!is_wanted) continue;
        tree_part found = {.first = first, .last = end - 1};
        id_picks p = {.world = w};
        pick_entries(&p, &found, only, most_entries);
        found.entries = qv__take_picks(&p);
        return found;
    }
    return (tree_part){0};
}

uint64_t qv__end_of_tree(const qv_world *w, uint64_t id) {
    const recorder *r = qv__recorder(w);
    if (!r || id < qv__oldest_id(r) || id >= r->next) return 0;
    uint64_t end = id + 1;
    while (end < r->next && qv__record(r, end)->tree == qv__record(r, id)->tree) end++;
    return end;
}
