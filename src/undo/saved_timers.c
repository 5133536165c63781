/* The items for timers that are data. One that starts again has a new handle and its old order, so
 * items know a timer by that. */
#include "loop/tween.h"
#include "undo/tie_item.h"
#include "undo/trial.h"

typedef struct timer_item {
    tie_item tie;
    qv_timer handle;
    timer_setting setting;
} timer_item;

/* A tween's path follows it. */
typedef struct ended_timer_item {
    timer_item timer;
    qv_timer_desc desc;
    type_record *record;
    bool is_tween;
    qv_tween_path tween;
    char field[];
} ended_timer_item;

static bool is_data(const timer *t) { return !t->run && qv__is_games_timer(t); }

bool qv__step_covers_timer(qv_world *w, step_draft *draft, const timer *t) {
    qv_entity e = t->event.target ? t->event.target : QV_WORLD;
    if (!is_data(t)) return false;
    return t->action != QV_TIMER_SEND && t->event.type
               ? qv__step_covers(w, draft, e, qv__known(w, t->event.type))
               : qv__step_covers_all_of(w, draft, e);
}

static void describe(timer_item *item, event_loop *l, const timer *t, const schedule_entry *at) {
    qv__now(l);
    nanos left = qv__later(at->deadline - qv__entry_time(l, at), 0);
    item->handle = (qv_timer){qv__slab_id(&t->item)};
    item->setting = (timer_setting){at->order, at->deadline > END_OF_TIME ? NANOS_NEVER : left,
                                    qv__period_of(t), at->holds & HELD_BY_PAUSE};
}

static timer_item *add_item(qv_world *w, step_draft *draft, const item_ops *ops, const timer *t,
                            const schedule_entry *at) {
    timer_item *item = qv__add_item(w, draft, ops, sizeof *item, QV_NONE);
    if (item) describe(item, qv__loop_of(w), t, at);
    return item;
}

/* Finding */

static timer *find(qv_world *w, const timer_item *item) {
    timer *t = qv__find_timer(w, item->handle);
    const map_value *later =
        t ? NULL : qv__map_find(&qv__undo_part(w)->restarted, (map_key){1, item->setting.order});
    return later ? qv__find_timer(w, (qv_timer){later->number}) : t;
}

/* Those that have ended since are dropped whenever the map has doubled. */
static bool note_restart(qv_world *w, uint64_t order, qv_timer handle) {
    undo_part *p = qv__undo_part(w);
    const allocator *a = qv__allocator(w);
    if (p->restarted.count > 2 * p->restarted_kept) {
        map living = {0};
        if (!qv__map_reserve(&living, a, p->restarted.count)) return false;
        for (uint32_t i = 0; i < p->restarted.count; i++) {
            uint64_t id = qv__map_at(&p->restarted, i)->number;
            const timer *t = qv__slab_find(&qv__loop_of(w)->timers, id);
            if (t) qv__map_ensure(&living, a, (map_key){1, t->entry.order})->number = id;
        }
        qv__map_free(&p->restarted, a);
        p->restarted = living;
        p->restarted_kept = living.count;
    }
    map_value *entry = qv__map_ensure(&p->restarted, a, (map_key){1, order});
    if (entry) entry->number = handle.id;
    return entry;
}

/* One that the step made, or changed */

static qv_status end(qv_world *w, const step_item *item) {
    timer *t = find(w, (const timer_item *)item);
    if (t) qv__end_timer(qv__loop_of(w), t);
    return QV_OK;
}

qv_status qv__save_new_timer(qv_world *w, step_draft *draft, const timer *t) {
    static const item_ops ops = {{[SET_TIME] = end}, NULL};
    return add_item(w, draft, &ops, t, &t->entry) ? QV_OK : QV_NO_MEMORY;
}

static qv_status put_back(qv_world *w, const step_item *item) {
    const timer_item *saved = (const timer_item *)item;
    timer *t = find(w, saved);
    return t ? qv__put_timer_back(qv__loop_of(w), t, &saved->setting) : QV_OK;
}

qv_status qv__save_changed_timer(qv_world *w, step_draft *draft, const logged_deadline *was) {
    static const item_ops ops = {{[SET_TIME] = put_back}, NULL};
    const timer *t = CONTAINER_OF(was->place, timer, entry);
    bool is_same = was->was.deadline == t->entry.deadline && was->period == qv__period_of(t) &&
                   !((was->was.holds ^ t->entry.holds) & HELD_BY_PAUSE);
    if (is_same || was->was.index == ENTRY_UNSET) return QV_OK;
    timer_item *item = add_item(w, draft, &ops, t, &was->was);
    if (item) item->setting.period = was->period;
    return item ? QV_OK : QV_NO_MEMORY;
}

/* One that it ended */

static qv_status start(event_loop *l, const ended_timer_item *t, qv_timer *made) {
    qv_timer_desc desc = t->desc;
    desc.owner = t->timer.tie.owner;
    if (!qv__find_clock(l, desc.clock)) desc.clock = QV_MAIN_CLOCK;
    if (!t->is_tween) return qv__start_timer(l, &desc, &made->id);
    return qv__start_tween(
        l,
        &(qv_tween_desc){desc.target, t->record->type, .field = t->tween.field, .to = t->tween.to,
                         .seconds = desc.after, .ease = t->tween.ease, .clock = desc.clock,
                         .owner = desc.owner, .site = desc.site},
        &(tween_progress){t->tween.from, t->timer.setting.period}, NULL, &made->id);
}

static qv_status start_again(qv_world *w, const step_item *item) {
    const ended_timer_item *t = (const ended_timer_item *)item;
    const timer_setting *setting = &t->timer.setting;
    qv_timer made = {0};
    qv_status status = start(qv__loop_of(w), t, &made);
    if (!status) status = qv__put_timer_back(qv__loop_of(w), qv__find_timer(w, made), setting);
    if (!status && !note_restart(w, setting->order, made)) status = QV_NO_MEMORY;
    return qv__unless_owner_is_gone(status);
}

/* One that is firing for the last time has done its work. */
qv_status qv__save_ended_timer(qv_world *w, step_draft *draft, const timer *t,
                               const qv_owner *owner) {
    static const item_ops ops = {{[SET_TIME] = start_again}, qv__destroy_tie_item};
    if (!is_data(t) || (t->running && t->entry.index == ENTRY_UNSET)) return QV_OK;
    const tween *m = qv__tween_of(t);
    message path = {0};
    bool has_path = m && qv__name_number(t->event.type, m->number.offset, &path);
    type_record *r = qv__known(w, t->event.type);
    ended_timer_item *item = qv__add_item_with(w, draft, &ops, sizeof *item + path.length + 1,
                                               QV_NONE, t->event.value ? r : NULL, t->event.value);
    if (!item) return QV_NO_MEMORY;
    describe(&item->timer, qv__loop_of(w), t, &t->entry);
    qv_value value = {t->event.type, item->timer.tie.item.value};
    item->record = r;
    item->desc = (qv_timer_desc){
        .after = qv__to_seconds(qv__later(item->timer.setting.left, 1)),
        .event = t->action == QV_TIMER_SEND ? value : (qv_value){0},
        .set = t->action == QV_TIMER_SET ? value : (qv_value){0},
        .remove = t->action == QV_TIMER_REMOVE ? value.type : NULL,
        .despawn = t->action == QV_TIMER_DESPAWN,
        .target = t->event.target,
        .clock = {qv__living_clock(t->entry.clock)->id},
        .site = t->site,
    };
    item->is_tween = m;
    if (m) {
        item->tween = (qv_tween_path){has_path ? memcpy(item->field, path.text, path.length) : NULL,
                                      m->from, m->to, m->ease};
    }
    return qv__keep_owner(w, &item->timer.tie, owner);
}
