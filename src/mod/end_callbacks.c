/* Ending what a plugin has registered. A callback is the plugin's if its function, its `user` or
 * its site is in the plugin's library. So none is missed, however it came to be made, and running
 * one costs nothing more. */
#include <quiver/entity.h>
#include <quiver/link.h>

#include "grid/grid.h"
#include "loop/tick.h"
#include "loop/tween.h"
#include "loop/work.h"
#include "machine/crowd/crowd.h"
#include "mod/mod.h"
#include "signal/derived/derived.h"
#include "signal/list/rows.h"
#include "signal/signal.h"
#include "state/entity_states.h"
#include "store/links.h"
#include "store/value.h"
#include "type_change/type_change.h"
#include "world/changed_query.h"
#include "world/hooks.h"

typedef struct sweep {
    qv_mod *mod;
    qv_world *world;
    library library;
    bool has_ended_any;
} sweep;

#define HOLDS(s, pointer) qv__library_holds(&(s)->library, (uintptr_t)(pointer))

/* For anything that has these four members. */
#define IS_PLUGINS(s, c)                                                                           \
    (HOLDS(s, (c)->run) || HOLDS(s, (c)->site) || HOLDS(s, (c)->user) || HOLDS(s, (c)->release))

static bool ends(sweep *s, bool is_plugins) {
    s->has_ended_any |= is_plugins;
    return is_plugins;
}

static bool has_type(const sweep *s, const qv_type *type) {
    return qv__is_plugins(s->mod, qv__known(s->world, type));
}

/* They come first, as they may end machines and the like that the plugin holds. */
static void run_cleanups(sweep *s) {
    EACH_IN_SLAB(cleanup, c, qv__cleanups(s->world)) {
        if (ends(s, HOLDS(s, c->run) || HOLDS(s, c->site) || HOLDS(s, c->user)))
            c->tie.end(s->world, &c->tie);
    }
}

static bool destroy_a_crowd(sweep *s) {
    EACH_CROWD(c, s->world) {
        if (!ends(s, HOLDS(s, c->runner.options.site))) continue;
        qv_crowd_destroy(c);
        return true;
    }
    return false;
}

static void end_observers(sweep *s) {
    EACH_IN_SLAB(observer, o, qv__observers(s->world)) {
        const listener *l = &o->listener;
        bool is_plugins = HOLDS(s, l->run) || HOLDS(s, l->site) || HOLDS(s, l->user) ||
                          (qv__extras_of(o) && HOLDS(s, qv__extras_of(o)->release));
        if (!(l->checks & OBSERVER_ENDED) && ends(s, is_plugins)) qv__observer_end(s->world, o);
    }
}

static void end_hooks(sweep *s) {
    EACH_IN_SLAB(hook_set, set, qv__hook_sets(s->world)) {
        bool is_plugins = HOLDS(s, set->site) || HOLDS(s, set->user) || HOLDS(s, set->release);
        for (size_t i = 0; i < HOOK_KINDS; i++) is_plugins |= HOLDS(s, set->run[i]);
        if (set->tie.end && ends(s, is_plugins))
            qv_hook_cancel(s->world, (qv_hook){qv__slab_id(&set->item)});
    }
}

/* A timed change, a tween or a delayed event goes on, unless only the plugin can free its value. */
static void end_timer(sweep *s, timer *t) {
    qv_timer handle = {qv__slab_id(&t->item)};
    bool needs_code = has_type(s, t->event.type) && qv__type_has_copy(t->event.type);
    bool is_plugins = qv__tween_of(t) ? HOLDS(s, t->site) : IS_PLUGINS(s, t);
    if (t->ended || !ends(s, needs_code || is_plugins)) return;
    if (needs_code || t->run || t->every) {
        qv_timer_cancel(s->world, handle);
    } else {
        t->site = s->mod->tag_name;
        if (!qv__tween_of(t)) qv__timer_let_go(s->world, handle);
    }
}

static void end_in_loop(sweep *s, event_loop *l) {
    EACH_IN_SLAB(job, j, &l->jobs) {
        if (!j->is_released && ends(s, IS_PLUGINS(s, j) || has_type(s, j->event.type)))
            qv__abandon_job(l, j);
    }
    EACH_IN_SLAB(timer, t, &l->timers) end_timer(s, t);
    EACH_IN_SLAB(tick_system, y, &l->systems) {
        if (!y->ended && ends(s, IS_PLUGINS(s, y)))
            qv_system_remove(s->world, (qv_system){qv__slab_id(&y->item)});
    }
    EACH_IN_SLAB(tick, t, &l->ticks) {
        if (!t->ended && ends(s, HOLDS(s, t->site)))
            qv_tick_cancel(s->world, (qv_tick){qv__slab_id(&t->item)});
    }
}

static bool shows_plugins_type(const sweep *s, const node *n) {
    if (n->flags & NODE_EFFECT) {
        for (const qv_type *const *type = s->mod->plugin->types; type && *type; type++) {
            if (qv__is_binding_of(n, qv__known(s->world, *type))) return true;
        }
        return false;
    }
    const row_list *l = qv__node_details(n, qv__free_list);
    return has_type(s, n->type) || (l && qv__is_plugins(s->mod, l->record));
}

static void end_nodes(sweep *s, const slab *nodes) {
    EACH_IN_SLAB(node, n, nodes) {
        if (n->flags & (NODE_STORE | NODE_ENDED)) continue;
        if (!(n->flags & (NODE_COMPUTED | NODE_EFFECT)) && HOLDS(s, qv__node_label(n).site))
            *(n->flags & NODE_EXTRAS ? &n->extras->label.site : &n->site) =
                NULL; /* it is only data */
        bool is_plugins = HOLDS(s, n->run) || HOLDS(s, qv__node_label(n).site) ||
                          HOLDS(s, n->user) ||
                          (n->flags & NODE_EXTRAS && HOLDS(s, n->extras->release));
        if (ends(s, is_plugins || shows_plugins_type(s, n))) qv__node_end(s->world, n);
    }
}

/* Another's grid of one of the plugin's types must find its fields again. */
static void end_grids(sweep *s, const slab *grids) {
    EACH_IN_SLAB(grid, g, grids) {
        if (qv__is_plugins(s->mod, g->record)) g->version = NULL;
        if (ends(s, HOLDS(s, g->site))) qv_grid_cancel(s->world, (qv_grid){qv__slab_id(&g->item)});
    }
}

static void end_derived(sweep *s) {
    EACH_DERIVED_RULE(rule, s->world) {
        if (rule->run && ends(s, IS_PLUGINS(s, rule) || qv__is_plugins(s->mod, rule->record)))
            qv_derive_cancel_type(s->world, rule->record->type);
    }
}

static bool cancel_a_change_set(sweep *s) {
    EACH_IN_LIST(link, qv__change_sets(s->world)) {
        const change_set *set = CONTAINER_OF(link, change_set, in_world);
        if (!ends(s, HOLDS(s, set->site))) continue;
        qv_changes_cancel(s->world, (qv_changes){qv__slab_id(&set->item)});
        return true;
    }
    return false;
}

static bool calls_plugin(sweep *s, const qv_pattern *p) {
    for (; p && p->op; p++) {
        if (HOLDS(s, p->where) || HOLDS(s, p->judge) || calls_plugin(s, p->parts)) return true;
    }
    return false;
}

static bool end_a_scope(sweep *s, state *st) {
    EACH_IN_LIST(link, &st->scopes) {
        scope *sc = CONTAINER_OF(link, scope, link);
        if (!ends(s, calls_plugin(s, sc->patterns))) continue;
        qv__end_ties(s->world, &sc->ties);
        qv__end_empty_scopes(s->world, st);
        return true;
    }
    return false;
}

static void end_in_state(sweep *s, const type_record *r) {
    const state_rule *rule = qv__rule(r);
    if (ends(s, HOLDS(s, rule->from.compute) || calls_plugin(s, rule->from.patterns)))
        qv__forget_derivation(s->world, r->type);
    for (uint32_t slot = QV_WORLD; slot < qv__entities(s->world)->count; slot++) {
        state *const *st = TABLE_FIND(&rule->states, state *, slot);
        if (st && *st) end_a_scope(s, *st);
    }
}

/* Nothing could make sense of what a transient value points at, once its code has gone. */
static void remove_transient_values(sweep *s, const type_record *r) {
    qv_world *w = s->world;
    EACH_IN_POOL(slot, qv__store(w), r->relation ? r->relation->tag : &r->pool) {
        qv_entity e = qv__entity_at(qv__entities(w), slot);
        s->has_ended_any = true;
        if (!r->relation) {
            qv_remove_value(w, e, r->type);
            continue;
        }
        for (qv_links l = qv_targets_type(w, e, r->type); qv_next_link(&l);)
            qv_unlink_value(w, e, l.target, r->type);
    }
}

/* The first turn leaves the plugin's hooks and observers to hear what it removes. */
bool qv__end_plugin_callbacks(qv_mod *mod, bool is_first) {
    qv_world *w = mod->world;
    sweep s = {mod, w, .library.base = mod->library};
    qv__clear_undo_stacks(w);
    run_cleanups(&s);
    while (destroy_a_crowd(&s)) continue;
    end_derived(&s);
    EACH_RECORD(r, w) {
        if (qv__is_plugins(mod, r) && r->type->transient && !(r->traits & TRAIT_READ_ONLY))
            remove_transient_values(&s, r);
    }
    if (is_first) return true;

    end_observers(&s);
    end_hooks(&s);
    if (qv__loop_of(w)) end_in_loop(&s, qv__loop_of(w));
    while (cancel_a_change_set(&s)) continue;
    if (qv__grids(w)) end_grids(&s, qv__grids(w));
    if (qv__graph(w)) end_nodes(&s, &qv__graph(w)->effects);
    if (qv__graph(w)) end_nodes(&s, &qv__graph(w)->signals);
    EACH_RECORD(r, w) {
        if (r->traits & TRAIT_STATE && qv__rule(r)) end_in_state(&s, r);
    }
    return s.has_ended_any;
}
