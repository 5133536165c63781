/* Having a record go by another qv_type with the same layout, as when a plugin's declaration takes
 * the place of the world's copy. Everything that points at the one is made to point at the other.
 */
#include "image/image.h"
#include "loop/tick.h"
#include "loop/tween.h"
#include "loop/work.h"
#include "signal/graph/graph.h"
#include "state/entity_states.h"
#include "type_change/type_change.h"

typedef struct replacement {
    qv_world *world;
    const qv_type *from, *to;
} replacement;

static void replace(const replacement *r, const qv_type *const *place) {
    if (*place == r->from) *(const qv_type **)place = r->to;
}

static void replace_in_matcher(const replacement *r, const qv_pattern *p) {
    for (; p && p->op; p++) {
        replace(r, &p->type);
        replace_in_matcher(r, p->parts);
    }
}

static void replace_in_observers(const replacement *r) {
    EACH_IN_SLAB(observer, o, qv__observers(r->world)) {
        if (qv__extras_of(o)) replace_in_matcher(r, qv__extras_of(o)->when_patterns);
        for (trigger *t = NULL; (t = qv__next_trigger(o, t));) {
            const extra_trigger *x = t->is_extra ? CONTAINER_OF(t, extra_trigger, trigger) : NULL;
            if (!x) continue;
            replace(r, &x->aimed);
            replace_in_matcher(r, x->from);
            replace_in_matcher(r, x->to);
        }
    }
}

static void replace_in_states(const replacement *r, const state_rule *rule) {
    for (uint32_t i = 0; i < rule->dependent_count; i++)
        replace_in_matcher(r, qv__rule(rule->dependents[i])->from.patterns);
    for (uint32_t slot = QV_WORLD; slot < qv__entities(r->world)->count; slot++) {
        state *const *st = TABLE_FIND(&rule->states, state *, slot);
        if (!st || !*st) continue;
        EACH_IN_LIST(link, &(*st)->scopes)
            replace_in_matcher(r, CONTAINER_OF(link, scope, link)->patterns);
    }
}

static void replace_in_loop(const replacement *r, event_loop *l) {
    EACH_IN_SLAB(timer, t, &l->timers) {
        if (t->event.type != r->from) continue;
        qv__set_timer_type(l, t, r->to);
        if (qv__tween_of(t)) qv__note_tween_type(l, qv__tween_of(t));
    }
    EACH_IN_SLAB(job, j, &l->jobs) replace(r, &j->event.type);
    EACH_IN_SLAB(tick_system, s, &l->systems) {
        replace(r, &s->when.type);
        replace_in_matcher(r, s->when.patterns);
    }
}

static void replace_in_image(const replacement *r, const qv_image *image) {
    for (uint32_t i = 0; i < image->fact_count; i++) {
        replace(r, &image->facts[i].value.type);
        replace(r, &image->facts[i].owner.type);
        replace_in_matcher(r, image->facts[i].owner.patterns);
    }
    for (uint32_t i = 0; i < image->page_count; i++) {
        for (uint32_t n = 0; n < image->pages[i]->type_count; n++)
            replace(r, &image->pages[i]->types[n]);
    }
}

/* A type that has this one as a field was laid out for the fields that it has now. */
static void replace_in_outer_types(const replacement *r) {
    const replacement inner = {r->world, r->from, qv__version_of(r->to)};
    for (uint32_t i = 0; i < qv__record_count(r->world); i++) {
        const qv_type *outer = qv__record_at(r->world, i)->made_type;
        if (outer) replace(r, &outer->bubbles_along);
        for (const qv_field *f = outer ? outer->fields : NULL; f && f->name; f++)
            replace(&inner, &f->type);
    }
}

void qv__replace_type(qv_world *w, type_record *record, const qv_type *type) {
    qv__clear_undo_stacks(w);
    const replacement r = {w, record->type, type};
    for (chain *link = *qv__images(w); link; link = link->next) {
        const qv_image *image = CONTAINER_OF(link, qv_image, in_world);
        if (image->await_reader) image->await_reader(image->reader);
        replace_in_image(&r, image);
    }
    qv__scratch_clear(w, record);
    qv__go_by_type(w, record, type);
    qv__replace_type_in_ties(w, r.from, r.to);
    replace_in_outer_types(&r);
    replace_in_observers(&r);
    if (record->traits & TRAIT_STATE && qv__rule(record)) replace_in_states(&r, qv__rule(record));
    if (qv__loop_of(w)) replace_in_loop(&r, qv__loop_of(w));
    if (!qv__graph(w)) return;
    EACH_IN_SLAB(node, n, &qv__graph(w)->signals) {
        if (!(n->flags & NODE_STORE)) replace(&r, &n->type);
    }
}
