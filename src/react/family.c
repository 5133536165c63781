/* The recursion guard. A family is one reaction, and the open reactions of the same observer on the
 * same entity that descend from it. Families are worked out only once the counts are high. */
#include "react/guard.h"
#include "react/report.h"

enum { SHOWN_LINKS = 12 };

/* The nearest of `r` and its causes that is this observer's on this entity. */
static reaction *nearest_relative(reaction *r, const observer *o, qv_entity e,
                                  uint32_t least_depth) {
    for (; r && r->depth >= least_depth; r = r->step.cause) {
        if (r->observer == o && r->entity == e) return r;
    }
    return NULL;
}

static void place_in_family(reaction *r) {
    r->least_depth = r->depth;
    if (r->on_entity > 1 && r->older->least_depth < r->depth)
        r->least_depth = r->older->least_depth;

    bool known_as_head = r->family_size == 1;
    reaction *relative =
        known_as_head ? NULL
                      : nearest_relative(r->step.cause, r->observer, r->entity, r->least_depth);
    r->family_size = 0;
    r->family = relative ? relative->family : r;
    r->family->family_size++;
}

/* Causes must be placed first, so the unplaced reactions are linked oldest first through `family`.
 */
static void place_all(reaction *newest) {
    reaction *next = NULL;
    for (reaction *r = newest; r && !r->family; r = r->on_entity > 1 ? r->older : NULL) {
        r->family = next;
        next = r;
    }
    while (next) {
        reaction *r = next;
        next = r->family;
        place_in_family(r);
    }
}

static culprit culprit_of(const reaction *r) {
    return (culprit){qv__observer_label(r->observer), r->subject->name, r->entity};
}

static void report_cycle(qv_world *w, const task *t, const reaction *relative, uint32_t limit) {
    size_t between = t->step.cause->depth - relative->depth;
    size_t shown = between < SHOWN_LINKS ? between : SHOWN_LINKS;
    culprit links[SHOWN_LINKS + 2] = {culprit_of(relative)};
    links[shown + 1] = (culprit){links[0].label, t->subject->name, t->notice.entity};
    const reaction *r = t->step.cause;
    for (size_t i = shown; i > 0; i--, r = r->step.cause) links[i] = culprit_of(r);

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

    place_all(newest);
    const reaction *relative = nearest_relative(t->step.cause, o, e, newest->least_depth);
    if (!relative || relative->family->family_size < limit) return true;

    report_cycle(w, t, relative, limit);
    if (qv__tally(w, o, e)) o->flags |= OBSERVER_MUTED;
    return false;
}

bool qv__is_muted(qv_world *w, observer *o, qv_entity e) {
    if (w->guard.tallies.count == 0) o->flags &= (uint16_t)~OBSERVER_MUTED;
    return qv__map_find(&w->guard.tallies, qv__key(o, e)) != NULL;
}
