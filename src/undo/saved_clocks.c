/* The items for clocks. One that starts again has its old id and its old serial. A name may pass to
 * another clock, so items know a clock by both. */
#include "image/image_private.h"
#include "loop/other_clocks.h"
#include "loop/timer.h"
#include "undo/tie_item.h"

static loop_clock *find(qv_world *w, const step_item *item) {
    const clock_item *saved = (const clock_item *)item;
    loop_clock *c = qv__find_clock(qv__loop_of(w), saved->fact.clock);
    return c && c->serial == saved->serial ? c : NULL;
}

static clock_item *add_item(qv_world *w, step_draft *draft, const item_ops *ops,
                            const loop_clock *c) {
    size_t size = c->name ? strlen(c->name) + 1 : 0;
    clock_item *item = qv__add_item(w, draft, ops, sizeof *item + size, QV_NONE);
    if (!item) return NULL;
    qv__now(qv__loop_of(w));
    item->fact = qv__fact_of_clock(qv__loop_of(w), c, (qv_owner){0});
    item->serial = c->serial;
    if (c->name) item->fact.key = memcpy(item->name, c->name, size);
    return item;
}

bool qv__step_covers_clock(qv_world *w, step_draft *draft, const loop_clock *c) {
    uint32_t slot = c->entry.subject;
    return !c->ended && qv__step_covers_all_of(w, draft, slot ? qv__id_of_slot(w, slot) : QV_WORLD);
}

static qv_status end(qv_world *w, const step_item *item) {
    loop_clock *c = find(w, item);
    return c ? qv__end_tie(w, &c->tie) : QV_OK;
}

/* It is ended early to free its name, and late in case a step that was merged has started it. */
qv_status qv__save_new_clock(qv_world *w, step_draft *draft, const loop_clock *c) {
    static const item_ops ops = {{[END_CLOCK] = end, [SET_TIME] = end}, NULL};
    return add_item(w, draft, &ops, c) ? QV_OK : QV_NO_MEMORY;
}

static qv_status put_back(qv_world *w, const step_item *item) {
    const qv_fact *was = &((const clock_item *)item)->fact;
    loop_clock *c = find(w, item);
    if (!c) return QV_OK;
    if (!qv__log_scale(w, c)) return QV_NO_MEMORY;
    qv__hold(qv__loop_of(w), &c->entry, HELD_BY_PAUSE, was->paused);
    if (c->scale != was->rate) qv__scale_clock(qv__loop_of(w), c, was->rate);
    return QV_OK;
}

qv_status qv__save_changed_clock(qv_world *w, step_draft *draft, const logged_deadline *was) {
    static const item_ops ops = {{[SET_TIME] = put_back}, NULL};
    const loop_clock *c = CONTAINER_OF(was->place, loop_clock, entry);
    if (!((was->was.holds ^ c->entry.holds) & HELD_BY_PAUSE) && was->scale == c->scale)
        return QV_OK;
    clock_item *item = add_item(w, draft, &ops, c);
    if (!item) return QV_NO_MEMORY;
    item->fact.paused = was->was.holds & HELD_BY_PAUSE;
    item->fact.rate = was->scale;
    return QV_OK;
}

/* Its name may have been taken since. */
static qv_status start_again(qv_world *w, const step_item *item) {
    const clock_item *saved = (const clock_item *)item;
    event_loop *l = qv__loop_of(w);
    qv_fact fact = saved->fact;
    fact.owner = saved->tie.owner;
    if (qv__find_clock(l, fact.clock)) return QV_OK;
    qv_status status = qv__restore_other_clock(l, &fact);
    if (!status) qv__find_clock(l, fact.clock)->serial = saved->serial;
    return qv__unless_owner_is_gone(status);
}

qv_status qv__save_ended_clock(qv_world *w, step_draft *draft, const loop_clock *c,
                               const qv_owner *owner) {
    static const item_ops ops = {{[START_CLOCK] = start_again}, qv__destroy_tie_item};
    return c->ended ? QV_OK : qv__keep_owner(w, (tie_item *)add_item(w, draft, &ops, c), owner);
}
