/* The items for what ended with an owner and is data: clocks, timers with no callback, and
 * ties of entities. Each starts again if its owner is back. */
#include "undo/step.h"

#include "executor/value_callbacks.h"
#include "image/image_private.h"
#include "loop/other_clocks.h"
#include "loop/tween.h"
#include "state/entity_states.h"
#include "store/matcher.h"

typedef struct tie_item {
    step_item item;
    qv_owner owner; /* it owns the patterns */
} tie_item;

/* A tween's path follows it. */
typedef struct timer_item {
    tie_item tie;
    qv_timer_desc desc;
    type_record *record;
    bool is_paused, is_tween;
    qv_tween_path tween;
    nanos length;
    char field[];
} timer_item;

typedef struct clock_item {
    tie_item tie;
    qv_fact fact;
    char name[];
} clock_item;

static qv_status unless_owner_is_gone(qv_status status) {
    return status == QV_GONE || status == QV_ABSENT || status == QV_STALE ? QV_OK : status;
}

static qv_status keep_owner(qv_world *w, tie_item *item, const qv_owner *owner) {
    if (!item) return QV_NO_MEMORY;
    item->owner = *owner;
    if (!owner->patterns) return QV_OK;
    item->owner.patterns = qv__matcher_copy(owner->patterns, qv__allocator(w));
    return item->owner.patterns ? QV_OK : QV_NO_MEMORY;
}

static void destroy_tie(qv_world *w, step_item *item) {
    qv__free(qv__allocator(w), ((tie_item *)item)->owner.patterns);
}

/* Entities */

static qv_status tie_again(qv_world *w, const step_item *item) {
    return unless_owner_is_gone(
        qv__give_owner(w, item->entity, &((const tie_item *)item)->owner, false));
}

static qv_status save_tie(qv_world *w, step_draft *draft, const tie *to_owner, qv_owner owner) {
    static const item_ops ops = {{[START_AGAIN] = tie_again}, destroy_tie};
    qv_entity e = qv__tied_entity(to_owner);
    if (qv__order_of_tie(to_owner) > draft->began || owner.kind == QV_OWNER_EFFECT ||
        !qv__step_covers(w, draft, e, NULL))
        return QV_OK;
    return keep_owner(w, qv__add_item(w, draft, &ops, sizeof(tie_item), e), &owner);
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

/* Clocks */

/* Its name may have been taken since. */
static qv_status start_clock(qv_world *w, const step_item *item) {
    const clock_item *c = (const clock_item *)item;
    qv_fact fact = c->fact;
    fact.owner = c->tie.owner;
    if (qv__find_clock(qv__loop_of(w), fact.clock)) return QV_OK;
    return unless_owner_is_gone(qv__restore_other_clock(qv__loop_of(w), &fact));
}

static qv_status save_clock(qv_world *w, step_draft *draft, const loop_clock *c,
                            const qv_owner *owner) {
    static const item_ops ops = {{[START_CLOCK] = start_clock}, destroy_tie};
    if (c->ended || c->entry.order > draft->began) return QV_OK;
    size_t size = c->name ? strlen(c->name) + 1 : 0;
    clock_item *item = qv__add_item(w, draft, &ops, sizeof *item + size, owner->id);
    if (!item) return QV_NO_MEMORY;
    qv__now(qv__loop_of(w));
    item->fact = qv__fact_of_clock(qv__loop_of(w), c, (qv_owner){0});
    if (c->name) item->fact.key = memcpy(item->name, c->name, size);
    return keep_owner(w, &item->tie, owner);
}

/* Timers */

static qv_status start_again(qv_world *w, const step_item *item) {
    const timer_item *t = (const timer_item *)item;
    event_loop *l = qv__loop_of(w);
    qv_timer_desc desc = t->desc;
    desc.owner = t->tie.owner;
    if (!qv__find_clock(l, desc.clock)) desc.clock = QV_MAIN_CLOCK;
    qv_timer made = {0};
    qv_status status =
        t->is_tween
            ? qv__start_tween(
                  l,
                  &(qv_tween_desc){desc.target, t->record->type, .field = t->tween.field,
                                   .to = t->tween.to, .seconds = desc.after, .ease = t->tween.ease,
                                   .clock = desc.clock, .owner = desc.owner, .site = desc.site},
                  &(tween_progress){t->tween.from, t->length}, NULL, &made.id)
            : qv__start_timer(l, &desc, &made.id);
    if (!status && t->is_paused) qv__hold(l, &qv__find_timer(w, made)->entry, HELD_BY_PAUSE, true);
    return unless_owner_is_gone(status);
}

static void describe(timer_item *item, event_loop *l, const timer *t) {
    qv_value value = {t->event.type, item->tie.item.value};
    nanos left = qv__later(t->entry.deadline - qv__entry_time(l, &t->entry), 1);
    item->is_paused = t->entry.holds & HELD_BY_PAUSE;
    item->desc = (qv_timer_desc){
        .after = t->entry.deadline > END_OF_TIME ? QV_NEVER : qv__to_seconds(left),
        .every = qv__to_seconds(t->every),
        .event = t->action == QV_TIMER_SEND ? value : (qv_value){0},
        .set = t->action == QV_TIMER_SET ? value : (qv_value){0},
        .remove = t->action == QV_TIMER_REMOVE ? value.type : NULL,
        .despawn = t->action == QV_TIMER_DESPAWN,
        .target = t->event.target,
        .clock = {qv__living_clock(t->entry.clock)->id},
        .site = t->site,
    };
}

static qv_status save_timer(qv_world *w, step_draft *draft, const timer *t, const qv_owner *owner) {
    static const item_ops ops = {{[START_AGAIN] = start_again}, destroy_tie};
    if (t->run || t->ended || qv__is_transient(t->made) || t->entry.index == ENTRY_UNSET ||
        t->entry.order > draft->began)
        return QV_OK;
    const tween *m = qv__tween_of(t);
    message path = {0};
    bool has_path = m && qv__name_number(t->event.type, m->number.offset, &path);
    type_record *r = qv__known(w, t->event.type);
    timer_item *item = qv__add_item_with(w, draft, &ops, sizeof *item + path.length + 1, owner->id,
                                         t->event.value ? r : NULL, t->event.value);
    if (!item) return QV_NO_MEMORY;
    item->record = r;
    qv__now(qv__loop_of(w));
    describe(item, qv__loop_of(w), t);
    if (m) {
        item->is_tween = true;
        item->length = m->length;
        item->tween = (qv_tween_path){has_path ? memcpy(item->field, path.text, path.length) : NULL,
                                      m->from, m->to, m->ease};
    }
    return keep_owner(w, &item->tie, owner);
}

/* A tie that has ended twice was cancelled before its owner ended. */
qv_status qv__save_ties(qv_world *w, const logged_owner *ended, step_draft *draft) {
    const qv_owner *owner = &ended->owner;
    if (!owner->kind || owner->kind == QV_OWNER_EFFECT) return QV_OK;
    bool is_covered = qv__step_covers(w, draft, owner->id, qv__known(w, owner->type));
    EACH_IN_CHAIN_OLDEST_FIRST(link, ended->ties) {
        const tie *t = CONTAINER_OF(link, tie, link);
        const timer *timed = qv__tied_timer(t);
        const loop_clock *clock = qv__tied_clock(t);
        qv_status status = t->endings > 1       ? QV_OK
                           : qv__tied_entity(t) ? save_tie(w, draft, t, *owner)
                           : !timed && !clock   ? save_tie_to_owner(w, draft, t)
                           : !is_covered        ? QV_OK
                           : timed              ? save_timer(w, draft, timed, owner)
                                                : save_clock(w, draft, clock, owner);
        if (status) return status;
    }
    return QV_OK;
}
