#include "machine/crowd/shown_states.h"

#include <inttypes.h>
#include <quiver/reflect.h>
#include <quiver/state.h>

#include "executor/call_frame.h"
#include "executor/error_report.h"
#include "executor/tracer.h"
#include "store/value.h"

enum { MOST_SHOWN = QV_MAX_STATES + 2 };

static uint32_t list_shown(const qv_chart *chart, const qv_type *first_leaf, shown_state *all) {
    uint32_t count = 0;
    if (first_leaf) all[count++] = (shown_state){.type = first_leaf, .is_first_leaf = true};
    if (chart->shown_as) all[count++] = (shown_state){.type = chart->shown_as};
    for (uint32_t i = 0; i < chart->state_count; i++) {
        const chart_state *n = &chart->states[chart->by_order[i]];
        if (n->shown_as) all[count++] = (shown_state){.type = n->shown_as, .of = n};
    }
    return count;
}

bool qv__list_shown_states(qv_crowd *c, const qv_type *first_leaf) {
    shown_state all[MOST_SHOWN];
    uint32_t count = list_shown(c->runner.options.chart, first_leaf, all);
    if (count == 0) return true;
    c->binding.shown = qv__alloc(&c->runner.env.memory, count * sizeof *all);
    if (!c->binding.shown) return false;
    memcpy(c->binding.shown, all, count * sizeof *all);
    c->binding.shown_count = count;
    return true;
}

static bool shows_a_child(const shown_state *s) {
    return !s->of || (s->of->first_child && !s->of->is_parallel);
}

/* The value that stands for the state, or -1 if none does. */
static int value_for(const shown_state *s, const chart_state *n) {
    if (s->is_first_leaf) return n->index;
    return shows_a_child(s) && n->parent == s->of && !n->is_history ? n->position : -1;
}

/* A constant that is named after a state must stand for it, and each that is shown needs one. */
static qv_status check_constants(const machine_env *env, const qv_crowd_desc *d,
                                 const shown_state *s) {
    const char *noun = s->is_first_leaf ? "state" : "child";
    EACH_STATE(n, d->chart) {
        int value = value_for(s, n);
        for (const qv_constant *k = s->type->constants; value >= 0 && k->name; k++) {
            if (k->value == value) continue;
            if (!qv__same_state_name(k->name, s->is_first_leaf ? n->name : n->own_name)) continue;
            return qv__env_mistake(
                env, d->site, "\"%s\" is %s %d, but %s's %s is %" PRId64 "; list them in one order",
                n->name, noun, value, s->type->name, k->name, k->value);
        }
    }
    EACH_STATE(n, d->chart) {
        int value = value_for(s, n);
        bool is_never_first = s->is_first_leaf && (n->first_child || n->is_history || n->lane > 0);
        if (value < 0 || is_never_first || qv_constant_of(s->type, value)) continue;
        return qv__env_mistake(env, d->site,
                               "\"%s\" is %s %d, and %s has no constant with that value", n->name,
                               noun, value, s->type->name);
    }
    return QV_OK;
}

static bool holds_any_index(const qv_type *type, const qv_chart *chart) {
    if (type->role != QV_ROLE_STATE || type->size > sizeof(uint64_t)) return false;
    if (type->kind == QV_KIND_INT) return type->size > 1 || chart->state_count <= INT8_MAX + 1;
    return type->kind == QV_KIND_UINT || type->kind == QV_KIND_ENUM;
}

qv_status qv__check_shown_states(const machine_env *env, const qv_crowd_desc *desc) {
    shown_state all[MOST_SHOWN];
    uint32_t count = list_shown(desc->chart, desc->state, all);
    for (const shown_state *s = all; s < all + count; s++) {
        if (!holds_any_index(s->type, desc->chart)) {
            return qv__env_mistake(
                env, desc->site,
                ".%s is %s; give a QV_STATE enum or integer that can hold any index",
                s->is_first_leaf ? "state" : "shown_as", s->type->name);
        }
        for (const shown_state *earlier = all; earlier < s; earlier++) {
            if (earlier->type != s->type) continue;
            return qv__env_mistake(env, desc->site, "%s shows two states; give each its own type",
                                   s->type->name);
        }
        qv_status status = s->type->constants ? check_constants(env, desc, s) : QV_OK;
        if (status != QV_OK) return status;
    }
    return QV_OK;
}

int64_t qv__value_to_show(const qv_machine *m, const shown_state *s) {
    if (!m->enabled || s->is_retired || (s->of && !qv__is_active(m, s->of))) return -1;
    if (s->is_first_leaf) return m->state->index;
    return shows_a_child(s) ? qv__active_child(m, s->of)->position : 0;
}

int64_t qv__value_shown(qv_world *w, const qv_machine *m, const shown_state *s) {
    const void *value = qv_get_value(w, m->entity, s->type);
    if (!value) return -1;
    uint64_t number = qv__read_uint(value, s->type->size);
    return number < QV_MAX_STATES ? (int64_t)number : QV_MAX_STATES;
}

uint64_t qv__bytes_to_show(const shown_state *s, int64_t value) {
    uint64_t bytes = 0;
    qv_write_uint(&(qv_field){.kind = QV_KIND_UINT, .size = s->type->size}, &bytes,
                  value < 0 ? 0 : (uint64_t)value);
    return bytes;
}

/* The entity's state goes straight to the member's latest, whatever was pending. */
static qv_status show(qv_world *w, const qv_machine *m, const shown_state *s, bool reenters) {
    int64_t wanted = qv__value_to_show(m, s), shown = qv__value_shown(w, m, s);
    if (wanted < 0 && shown >= 0) return qv_remove_value(w, m->entity, s->type);
    qv_status status = qv_keep_value(w, m->entity, s->type);
    if (wanted == shown)
        return reenters && wanted >= 0 ? qv_reenter_value(w, m->entity, s->type) : status;
    uint64_t value = qv__bytes_to_show(s, wanted);
    return qv_set_value(w, m->entity, s->type, &value);
}

/* One that is lacking, as after a load of an older save, is written too. */
qv_status qv__show_move(const qv_crowd *c, const qv_machine *m, const chart_state *domain,
                        bool reenters) {
    qv_world *w = c->runner.env.world;
    qv_status first = QV_OK;
    EACH_SHOWN(s, c) {
        bool is_moved =
            s->is_first_leaf ? qv__first_lane(domain) == 0 : qv__state_at_or_below(s->of, domain);
        if (!is_moved && (qv__value_to_show(m, s) < 0 || qv__value_shown(w, m, s) >= 0)) continue;
        qv_status status = show(w, m, s, reenters);
        if (first == QV_OK) first = status;
    }
    return first;
}

bool qv__retire_shown_states(qv_crowd *c, const qv_crowd *old) {
    world_binding *bound = &c->binding;
    uint32_t capacity = bound->shown_count;
    EACH_SHOWN(was, old) {
        bool is_kept = false;
        EACH_SHOWN(s, c) is_kept |= s->type == was->type;
        if (is_kept) continue;
        if (!RESERVE(&c->runner.env.memory, bound->shown, capacity, bound->shown_count + 1))
            return false;
        bound->shown[bound->shown_count++] = (shown_state){.type = was->type, .is_retired = true};
    }
    return true;
}

qv_status qv__show_all_members(qv_crowd *c) {
    member_table *t = &c->table;
    qv_status status = QV_OK;
    for (uint32_t b = DISABLED; c->binding.shown && b < t->bucket_count; b++) {
        for (page_span s = qv__members_top(t, b); s.count > 0; s = qv__members_below(t, s)) {
            for (uint32_t i = 0; i < s.count && status != QV_NO_MEMORY; i++) {
                qv_machine m = {.runner = &c->runner};
                qv__crowd_load(c, &m, s.page << t->shift | i);
                if (m.entity) status = qv__show_move(c, &m, NULL, false);
            }
        }
    }
    if (status == QV_NO_MEMORY) return status;
    while (c->binding.shown && c->binding.shown_count > 0 &&
           c->binding.shown[c->binding.shown_count - 1].is_retired)
        c->binding.shown_count--;
    return QV_OK;
}

static COLD void refuse_value(qv_world *w, const qv_crowd *c, const qv_machine *m,
                              const shown_state *s, bool is_absent) {
    message text = {0};
    qv__message_add(&text, "crowd \"%s\": the %s of ", c->binding.name ? c->binding.name : "",
                    s->type->name);
    qv__add_entity(w, &text, m->entity);
    qv__message_add(&text, " was %s, and is put back",
                    is_absent ? "removed while its state is active"
                              : "set to the index of no state");
    qv__fail_tree(w, QV_MISUSE, &text);
    show(w, m, s, false);
}

static const chart_state *state_for(const qv_chart *chart, const shown_state *s, int64_t value) {
    if (!shows_a_child(s)) return value == 0 ? s->of : NULL;
    EACH_STATE(n, chart) {
        if (value >= 0 && value_for(s, n) == value) return n;
    }
    return NULL;
}

static void follow(qv_world *w, const entity_link *link, const qv_machine *m,
                   const shown_state *s) {
    qv_crowd *c = link->crowd;
    int64_t value = qv__value_shown(w, m, s);
    const chart_state *target = state_for(c->runner.options.chart, s, value);
    if (!target && (value >= 0 || s->of)) {
        refuse_value(w, c, m, s, value < 0);
        return;
    }

    /* A state of a later region is never the first leaf, so the move alone would not put it back.
     */
    if (target && s->is_first_leaf && target->lane > 0) show(w, m, s, false);
    c->binding.following = true;
    qv__crowd_submit(c, &(machine_call){.kind = target ? CALL_CHANGE : CALL_DISABLE,
                                        .member = link->member.id,
                                        .state = target});
}

bool qv__follow_entity(qv_world *w, const entity_link *link) {
    qv_crowd *c = link->crowd;
    qv_machine m = {.runner = &c->runner};
    qv__crowd_load(c, &m, qv__members_find(&c->table, link->member.id));
    EACH_SHOWN(s, c) {
        if (s->is_retired || qv__value_shown(w, &m, s) == qv__value_to_show(&m, s)) continue;
        nested_scope outer = qv__scope_begin_callback(w, (label){.name = "a crowd's .state"});
        qv__use_origin(w, link->origin);
        qv__recall_reason(w, link);
        follow(w, link, &m, s);
        qv__scope_end(w, outer);
        return true;
    }
    return false;
}
