/* The recursion guard. A family is one reaction, and the open reactions of the same observer on the
 * same entity that descend from it. Families are worked out only once the counts are high. */
#include "react/guard.h"
#include "react/report.h"

enum { SHOWN_LINKS = 12, SHORTCUT_SPACING = 32 };

/* What a search found from this reaction up, so that a long chain is not walked again. */
typedef struct shortcut {
    struct shortcut *next;
    const observer *observer;
    qv_entity entity;
    reaction *relative;
} shortcut;

static const shortcut *find_shortcut(const reaction *r, const observer *o, qv_entity e) {
    const shortcut *s = r->shortcuts;
    while (s && (s->observer != o || s->entity != e)) s = s->next;
    return s;
}

/* With no memory for them, the next search is only slower. */
static void leave_shortcuts(qv_world *w, reaction *from, const reaction *to, shortcut found) {
    for (reaction *r = from; r != to; r = r->step.cause) {
        if (r->depth % SHORTCUT_SPACING != SHORTCUT_SPACING - 1) continue;
        shortcut *s = qv__arena_take(&w->arena, qv__allocator(w), sizeof *s);
        if (!s) return;
        *s = found;
        s->next = r->shortcuts;
        r->shortcuts = s;
    }
}

/* The nearest of `from` and its causes that is this observer's on this entity. */
static reaction *nearest_relative(qv_world *w, reaction *from, const observer *o, qv_entity e,
                                  uint32_t least_depth) {
    reaction *relative = NULL;
    reaction *r = from;
    for (; r && r->depth >= least_depth; r = r->step.cause) {
        const shortcut *known = find_shortcut(r, o, e);
        if (!known && (r->observer != o || r->entity != e)) continue;
        relative = known ? known->relative : r;
        break;
    }
    leave_shortcuts(w, from, r, (shortcut){NULL, o, e, relative});
    return relative;
}

static reaction *older_on_entity(const reaction *r) { return r->on_entity > 1 ? r->older : NULL; }

static void place_in_family(qv_world *w, reaction *r) {
    const reaction *older = older_on_entity(r);
    r->least_depth = older && older->least_depth < r->depth ? older->least_depth : r->depth;

    bool known_as_head = r->family_size == 1;
    reaction *relative =
        known_as_head ? NULL
                      : nearest_relative(w, r->step.cause, r->observer, r->entity, r->least_depth);
    r->family_size = 0;
    r->family = relative ? relative->family : r;
    r->family->family_size++;
}

/* Causes must be placed first, so the unplaced reactions are linked oldest
 * first through `family`. */
static void place_all(qv_world *w, reaction *newest) {
    reaction *next = NULL;
    for (reaction *r = newest; r && !r->family; r = older_on_entity(r)) {
        r->family = next;
        next = r;
    }
    while (next) {
        reaction *r = next;
        next = r->family;
        place_in_family(w, r);
    }
}

/* The run that was refused might have caused nothing, so the cycle is the family's latest turn. */
static void report_cycle(qv_world *w, const task *t, const reaction *relative, uint32_t limit) {
    const reaction *earlier =
        nearest_relative(w, relative->step.cause, relative->observer, relative->entity, 0);
    const reaction *first = earlier ? earlier : relative;
    const reaction *r = earlier ? relative->step.cause : t->step.cause;
    size_t between = r->depth - first->depth;
    size_t shown = between < SHOWN_LINKS ? between : SHOWN_LINKS;
    culprit links[SHOWN_LINKS + 2] = {qv__culprit_of(first)};
    links[shown + 1] = qv__culprit_of(relative);
    for (size_t i = shown; i > 0; i--, r = r->step.cause) links[i] = qv__culprit_of(r);

    message m = {0};
    qv__message_add(&m, "loop: ");
    qv__add_cycle(w, &m, links, shown + 2, between - shown);
    qv__message_add(&m, "; ");
    qv__add_name(&m, links[0].label);
    qv__message_add(&m, " is muted there after %u runs", limit);
    qv__trouble(w, QV_LOOP, &m);
}

bool qv__check_family(qv_world *w, const task *t, observer *o, reaction *newest) {
    qv_entity e = t->notice.entity;
    uint32_t limit = w->guard.family_limit;
    if (o->extras && o->extras->family_limit > limit) limit = o->extras->family_limit;
    if (o->open < limit || newest->entity != e || newest->on_entity < limit) return true;

    place_all(w, newest);
    const reaction *relative = nearest_relative(w, t->step.cause, o, e, newest->least_depth);
    if (!relative || relative->family->family_size < limit) return true;

    report_cycle(w, t, relative, limit);
    if (qv__tally(w, o, e)) o->flags |= OBSERVER_MUTED;
    return false;
}

void qv__leave_family(qv_world *w, reaction *r) {
    if (r->family) r->family->family_size--;
    while (r->shortcuts) {
        shortcut *s = r->shortcuts;
        r->shortcuts = s->next;
        qv__arena_give_back(&w->arena, qv__allocator(w), s, sizeof *s);
    }
}

bool qv__is_muted(qv_world *w, observer *o, qv_entity e) {
    if (w->guard.tallies.count == 0) o->flags &= (uint16_t)~OBSERVER_MUTED;
    return qv__map_find(&w->guard.tallies, qv__key(o, e)) != NULL;
}
