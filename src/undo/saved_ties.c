/* The log's entries about what can have an owner. Of that, a step takes back what is data: ties of
 * entities, clocks, and timers with no callback. Each starts again only if its owner is there. */
#include "image/subset.h"
#include "loop/other_clocks.h"
#include "loop/timer.h"
#include "state/entity_states.h"
#include "undo/tie_item.h"

/* Entities */

static qv_status tie_again(qv_world *w, const step_item *item) {
    return qv__unless_owner_is_gone(
        qv__give_owner(w, item->entity, &((const tie_item *)item)->owner, false));
}

static qv_status save_tie(qv_world *w, step_draft *draft, const tie *to_owner, qv_owner owner) {
    static const item_ops ops = {{[START_AGAIN] = tie_again}, qv__destroy_tie_item};
    qv_entity e = qv__tied_entity(to_owner);
    if (qv__order_of_tie(to_owner) > draft->began || owner.kind == QV_OWNER_EFFECT ||
        !qv__step_covers(w, draft, e, NULL))
        return QV_OK;
    return qv__keep_owner(w, qv__add_item(w, draft, &ops, sizeof(tie_item), e), &owner);
}

/* For an entity that died before its owner. */
static qv_status save_tie_to_owner(qv_world *w, step_draft *draft, const tie *to_entity) {
    qv_owner owner;
    chain **owners_ties;
    const tie *to_owner = qv__tie_to_owner(to_entity, &owner, &owners_ties);
    if (!to_owner || to_owner->endings) return QV_OK;
    if (owner.kind == QV_OWNER_SCOPE)
        owner.patterns = CONTAINER_OF(owners_ties, scope, ties)->patterns;
    return save_tie(w, draft, to_owner, owner);
}

/* Timers and clocks */

static const schedule_entry *entry_of(const tie *t) {
    return qv__tied_timer(t)   ? &qv__tied_timer(t)->entry
           : qv__tied_clock(t) ? &qv__tied_clock(t)->entry
                               : NULL;
}

static bool is_new(const step_draft *draft, const tie *t) {
    return qv__map_find(&draft->new_ties, qv__key(t, 0));
}

static bool covers(qv_world *w, step_draft *draft, const tie *t) {
    return qv__tied_timer(t) ? qv__step_covers_timer(w, draft, qv__tied_timer(t))
                             : qv__step_covers_clock(w, draft, qv__tied_clock(t));
}

static qv_status save_ended(qv_world *w, step_draft *draft, const tie *t, const qv_owner *owner) {
    if (is_new(draft, t)) return QV_OK;
    return qv__tied_timer(t) ? qv__save_ended_timer(w, draft, qv__tied_timer(t), owner)
                             : qv__save_ended_clock(w, draft, qv__tied_clock(t), owner);
}

qv_status qv__save_new_tie(qv_world *w, const tie *t, step_draft *draft) {
    if (!entry_of(t)) return QV_OK;
    if (!qv__map_ensure(&draft->new_ties, qv__allocator(w), qv__key(t, 0))) return QV_NO_MEMORY;
    if (t->endings || !covers(w, draft, t)) return QV_OK;
    return qv__tied_timer(t) ? qv__save_new_timer(w, draft, qv__tied_timer(t))
                             : qv__save_new_clock(w, draft, qv__tied_clock(t));
}

/* Only the oldest entry counts. What ends as well is first started again by a newer item. */
qv_status qv__save_deadline(qv_world *w, const logged_deadline *was, step_draft *draft) {
    const schedule_entry *a = was->place;
    if (a->fire ? !a->is_timer : !a->clock) return QV_OK;
    const tie *t =
        a->fire ? &CONTAINER_OF(a, timer, entry)->tie : &CONTAINER_OF(a, loop_clock, entry)->tie;
    if (!entry_of(t) || is_new(draft, t) || !covers(w, draft, t)) return QV_OK;
    map_value *changes = qv__map_ensure(&draft->changed_ties, qv__allocator(w), qv__key(t, 0));
    if (!changes) return QV_NO_MEMORY;
    if (changes->number++ > 0) return QV_OK;
    return a->fire ? qv__save_changed_timer(w, draft, was) : qv__save_changed_clock(w, draft, was);
}

/* One may be ended several times, and is saved once. Gives whether this is the first, or else it
 * was still waiting for its owner to be found. */
static bool note_ended(qv_world *w, step_draft *draft, const tie *t, bool waits) {
    bool is_known = qv__map_find(&draft->ended_ties, qv__key(t, 0));
    map_value *waiting = qv__map_ensure(&draft->ended_ties, qv__allocator(w), qv__key(t, 0));
    draft->lacks_memory |= !waiting;
    if (!waiting || (is_known && (waits || !waiting->pointer))) return false;
    waiting->pointer = waits ? (void *)t : NULL;
    if (waits) draft->owners_sought++;
    if (is_known) draft->owners_sought--;
    return true;
}

qv_status qv__save_cancelled_tie(qv_world *w, const tie *t, step_draft *draft) {
    if (!entry_of(t) || is_new(draft, t) || !covers(w, draft, t)) return QV_OK;
    bool has_owner = t->link.link;
    if (!note_ended(w, draft, t, has_owner) || has_owner) return QV_OK;
    return save_ended(w, draft, t, &(qv_owner){0});
}

static qv_status save_if_cancelled(const subset *v, const tie *t, const qv_owner *owner,
                                   void *user) {
    step_draft *draft = user;
    bool is_sought = t->endings && qv__map_pointer(&draft->ended_ties, qv__key(t, 0));
    return is_sought && note_ended(v->world, draft, t, false)
               ? save_ended(v->world, draft, t, owner)
               : QV_OK;
}

/* A tie does not know its owner, which is most often its own entity or else the world. */
qv_status qv__find_owners_of_cancelled(qv_world *w, step_draft *draft) {
    const subset all = {.world = w, .top = QV_WORLD};
    qv_status status = QV_OK;
    for (uint32_t i = 0; i < draft->ended_ties.count && !status; i++) {
        const tie *t = qv__map_at(&draft->ended_ties, i)->pointer;
        if (t && entry_of(t)->subject)
            status = qv__visit_ties_of(&all, entry_of(t)->subject, save_if_cancelled, draft);
    }
    EACH_SLOT(slot, &all) {
        if (status || !draft->owners_sought) break;
        status = qv__visit_ties_of(&all, slot, save_if_cancelled, draft);
    }
    return status;
}

/* All that an owner had. An entity's tie that has ended twice was untied before that. */
qv_status qv__save_ties(qv_world *w, const logged_owner *ended, step_draft *draft) {
    const qv_owner *owner = &ended->owner;
    if (!owner->kind || owner->kind == QV_OWNER_EFFECT) return QV_OK;
    bool is_covered = qv__step_covers(w, draft, owner->id, qv__known(w, owner->type));
    EACH_IN_CHAIN_OLDEST_FIRST(link, ended->ties) {
        const tie *t = CONTAINER_OF(link, tie, link);
        qv_status status = QV_OK;
        if (entry_of(t)) {
            if (note_ended(w, draft, t, false) && is_covered)
                status = save_ended(w, draft, t, owner);
        } else if (t->endings <= 1) {
            status =
                qv__tied_entity(t) ? save_tie(w, draft, t, *owner) : save_tie_to_owner(w, draft, t);
        }
        if (status) return status;
    }
    return QV_OK;
}
