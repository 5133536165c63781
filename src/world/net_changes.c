#include "world/net_changes.h"

#include "world/hooks.h"

static int compare(const logged_value *x, const logged_value *y) {
    const uint64_t keys[][2] = {{qv__slot(x->entity), qv__slot(y->entity)},
                                {qv__record_of(x->pool)->index, qv__record_of(y->pool)->index},
                                {x->target, y->target}};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (keys[i][0] != keys[i][1]) return keys[i][0] < keys[i][1] ? -1 : 1;
    }
    return 0;
}

static logged_value *merge(logged_value *older, logged_value *newer) {
    logged_value *first, **end = &first;
    while (older && newer) {
        logged_value **least = compare(newer, older) < 0 ? &newer : &older;
        *end = *least;
        end = &(*least)->next;
        *least = *end;
    }
    *end = older ? older : newer;
    return first;
}

/* A merge sort, which leaves each value's entries oldest first. Run i has 2^i entries, or none. */
static logged_value *sorted_entries(log_mark since, uint32_t wanted_traits) {
    logged_value *runs[64];
    size_t count = 0;
    EACH_ENTRY_SINCE(entry, since) {
        if (entry->kind != &qv__value_entry && entry->kind != &qv__link_entry) continue;
        logged_value *run = (logged_value *)entry;
        if ((qv__record_of(run->pool)->traits & wanted_traits) != wanted_traits ||
            !(run->was_undone || qv__is_real_change(run)))
            continue;
        run->next = NULL;
        size_t i = 0;
        for (; i < count && runs[i]; i++) {
            run = merge(runs[i], run);
            runs[i] = NULL;
        }
        runs[i] = run;
        if (i == count) count++;
    }
    logged_value *all = NULL;
    for (size_t i = 0; i < count; i++) all = merge(runs[i], all);
    return all;
}

static const void *present_value(qv_world *w, const logged_value *v) {
    const entities *es = qv__entities(w);
    if (!qv__entity_alive(es, v->entity)) return NULL;
    if (!v->target) return qv__store_value(qv__store(w), v->pool, qv__slot(v->entity));
    const relation *rel = ((const logged_link *)v)->relation;
    uint32_t number = qv__find_link(&rel->links, qv__slot(v->entity), qv__slot(v->target));
    return number ? qv__link_value(rel, number) : NULL;
}

static bool visit_sorted(qv_world *w, const logged_value *all, net_change_fn *visit, void *user) {
    for (const logged_value *oldest = all, *newest; oldest; oldest = newest->next) {
        for (newest = oldest; newest->next && compare(newest->next, oldest) == 0;)
            newest = newest->next;
        net_change c = {qv__record_of(oldest->pool), oldest->entity, oldest->target,
                        .after = present_value(w, oldest),
                        .is_of_dead = !qv__entity_alive(qv__entities(w), oldest->entity)};
        if (newest->was_undone) {
            c.before = newest->has_undone && !newest->is_unhooked ? qv__undone_value(newest) : NULL;
        } else {
            c.before = oldest->had ? oldest->before : NULL;
        }
        bool is_same = c.before && c.after ? !oldest->pool->owns_memory &&
                                                 memcmp(c.before, c.after, oldest->pool->size) == 0
                                           : c.before == c.after;
        if (!is_same && !visit(w, &c, user)) return false;
    }
    return true;
}

bool qv__each_net_change(qv_world *w, log_mark since, net_change_fn *visit, void *user) {
    return visit_sorted(w, sorted_entries(since, 0), visit, user);
}

static bool tell_of_departure(qv_world *w, const net_change *c, void *unused) {
    if (c->before) qv__run_hooks_on(w, c->record, HOOK_REMOVE, c->entity, c->before, c->is_of_dead);
    return true;
}

static bool tell_of_arrival(qv_world *w, const net_change *c, void *unused) {
    if (c->after) qv__run_hooks_on(w, c->record, HOOK_ADD, c->entity, c->after, false);
    if (c->after) qv__run_hooks_on(w, c->record, HOOK_INSERT, c->entity, c->after, false);
    return true;
}

void qv__tell_hooks_of_net_changes(qv_world *w, log_mark since) {
    if (!qv__has_hooks(w)) return;
    const logged_value *all = sorted_entries(since, TRAIT_HOOKED);
    visit_sorted(w, all, tell_of_departure, NULL);
    visit_sorted(w, all, tell_of_arrival, NULL);
}
