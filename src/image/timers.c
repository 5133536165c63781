/* Describing and restoring the ticks, and the timers that are data. */
#include <stdlib.h>

#include "image/image_private.h"
#include "loop/tick.h"
#include "loop/tween.h"

/* A tick, or a timer with its owner. */
typedef struct timed_item {
    uint64_t order;
    tick *tick;
    timer *timer;
    qv_owner owner;
} timed_item;

typedef struct timed_list {
    timed_item *entries; /* in the order of creation */
    uint32_t count, capacity;
} timed_list;

static qv_status append(qv_world *w, timed_list *d, timed_item entry) {
    if (!RESERVE(qv__allocator(w), d->entries, d->capacity, (size_t)d->count + 1))
        return QV_NO_MEMORY;
    d->entries[d->count++] = entry;
    return QV_OK;
}

static qv_timer handle_of(const timer *t) { return (qv_timer){qv__slab_id(&t->item)}; }

static bool is_saved(const subset *v, const timer *t) {
    if (!t || !qv__is_games_timer(t) || qv__is_in_types(v->skip, t->event.type)) return false;
    return !t->run || qv__key_of_timer(v->extras, handle_of(t));
}

static qv_status append_timer(const subset *v, timed_list *d, timer *t, qv_owner owner) {
    if (!is_saved(v, t)) return QV_OK;
    return append(v->world, d, (timed_item){t->entry.order, .timer = t, .owner = owner});
}

static qv_status append_owned(const subset *v, const tie *t, const qv_owner *owner, void *d) {
    return append_timer(v, d, qv__tied_timer(t), *owner);
}

static qv_status append_ticks(timed_list *d, const event_loop *l) {
    qv_status status = QV_OK;
    for (uint32_t i = 0; i < l->ticks.count && !status; i++) {
        tick *t = qv__slab_at(&l->ticks, i);
        if (t && !t->ended && !t->made.marked)
            status = append(l->world, d, (timed_item){t->entry.order, .tick = t});
    }
    return status;
}

static int by_creation(const void *x, const void *y) {
    return ((const timed_item *)x)->order < ((const timed_item *)y)->order ? -1 : 1;
}

static void sort(timed_list *d) {
    if (d->count) qsort(d->entries, d->count, sizeof *d->entries, by_creation);
}

static qv_status fill(const subset *v, timed_list *d) {
    const event_loop *l = qv__loop_of(v->world);
    if (!l) return QV_OK;
    qv_status status = l->timers.count ? qv__visit_ties(v, append_owned, d) : QV_OK;
    if (!qv__subset_is_whole(v)) return status;
    for (uint32_t i = 0; i < l->timers.count && !status; i++) {
        timer *t = qv__slab_at(&l->timers, i);
        if (t && !t->tie.link.link) status = append_timer(v, d, t, (qv_owner){0});
    }
    return status ? status : append_ticks(d, l);
}

static qv_status describe_tween(const subset *v, const tween *m, qv_fact f) {
    if (m->number.size == 0) return QV_OK;
    message path;
    qv__message_clear(&path);
    f.tween = (qv_tween_path){qv__name_number(f.value.type, m->number.offset, &path), m->from,
                              m->to, m->ease};
    f.exact_every = m->length;
    return qv__tell(v, f);
}

static qv_status describe(const subset *v, const timed_item *entry) {
    const event_loop *l = qv__loop_of(v->world);
    const tick *k = entry->tick;
    const timer *t = entry->timer;
    const schedule_entry *a = k ? &k->entry : &t->entry;
    qv_fact f = {QV_FACT_TICK, .clock = {qv__living_clock(a->clock)->id}};
    if (k) {
        nanos age = qv__entry_time(l, a) - k->started;
        f.clock.id = a->clock->id; /* even one that has ended may have run ahead of the main one */
        f.exact_time = f.clock.id ? age : qv__later(l->now - age, 0);
        f.rate = k->rate;
        f.number = k->number;
        f.dropped = k->dropped;
        return qv__tell(v, f);
    }
    f.key = qv__key_of_timer(v->extras, handle_of(t));
    f.exact_time = qv__due_by_main_clock(l, a);
    f.exact_every = t->every;
    f.paused = a->holds & HELD_BY_PAUSE;
    if (t->run) return qv__tell(v, f);
    if (t->event.target && !qv__subset_covers(v, t->event.target)) return QV_OK;
    f.kind = QV_FACT_TIMER;
    f.action = t->action;
    f.entity = t->event.target;
    f.value = (qv_value){t->event.type, t->event.value};
    f.owner = entry->owner;
    f.timer = handle_of(t);
    return qv__tween_of(t) ? describe_tween(v, qv__tween_of(t), f) : qv__tell(v, f);
}

/* Frees the list. It is told only if `status` is QV_OK. */
static qv_status describe_list(const subset *v, timed_list *d, qv_status status) {
    sort(d);
    for (uint32_t i = 0; i < d->count && !status; i++) status = describe(v, &d->entries[i]);
    qv__free(qv__allocator(v->world), d->entries);
    return status;
}

qv_status qv__describe_timers(const subset *v) {
    timed_list d = {0};
    qv_status status = qv__describe_other_clocks(v);
    return describe_list(v, &d, status ? status : fill(v, &d));
}

qv_status qv__describe_ticks(const subset *v) {
    timed_list d = {0};
    return describe_list(v, &d, append_ticks(&d, qv__loop_of(v->world)));
}

qv_status qv__describe_timer(const subset *v, timer *t, qv_owner owner) {
    return is_saved(v, t) ? describe(v, &(timed_item){.timer = t, .owner = owner}) : QV_OK;
}

qv_status qv__cancel_delayed_events(const subset *v) {
    timed_list d = {0};
    qv_status status = fill(v, &d);
    for (uint32_t i = 0; i < d.count && !status; i++) {
        /* An earlier release function may have cancelled it. Its `ended` can still be read. */
        const timer *t = d.entries[i].timer;
        if (t && !t->ended) qv_timer_cancel(v->world, handle_of(t));
    }
    qv__free(qv__allocator(v->world), d.entries);
    return status;
}

/* Each saved tick goes to the oldest of its rate that has had none. */
static void restore_tick(event_loop *l, timed_list *ticks, uint32_t *first, const qv_fact *f,
                         nanos age) {
    while (*first < ticks->count && !ticks->entries[*first].tick) ++*first;
    for (timed_item *entry = ticks->entries + *first; entry < ticks->entries + ticks->count;
         entry++) {
        if (!entry->tick || entry->tick->rate != f->rate) continue;
        qv__tick_resume(l, entry->tick, age, f->number, f->dropped);
        entry->tick = NULL;
        return;
    }
}

static qv_timer start_unpaused(qv_world *w, const qv_fact *f, qv_time after) {
    qv_owner owner = f->entity && !f->owner.kind ? qv_owned_by(f->entity) : f->owner;
    qv_clock clock = qv_clock_alive(w, f->clock) ? f->clock : QV_MAIN_CLOCK;
    const char *site = SITE_NAMED("a saved timer");
    if (f->action == QV_TIMER_TWEEN) {
        qv_tween_desc desc = {f->entity,      f->value.type,  .seconds = fmin(after, LONGEST_DELAY),
                              .clock = clock, .owner = owner, .site = site};
        return qv__resume_tween(w, desc, &f->tween, f->exact_every);
    }
    qv_timer_desc desc = {
        .after = after, .target = f->entity, .owner = owner, .clock = clock, .site = site};
    if (after != QV_NEVER) desc.every = qv__to_seconds(f->exact_every);
    if (f->action == QV_TIMER_SEND) desc.event = f->value;
    if (f->action == QV_TIMER_SET) desc.set = f->value;
    if (f->action == QV_TIMER_REMOVE) desc.remove = f->value.type;
    desc.despawn = f->action == QV_TIMER_DESPAWN;
    return qv_timer_start_using(w, &desc);
}

/* A field may have gone since an image was made. */
static bool has_lost_field(const qv_fact *f) {
    return f->action == QV_TIMER_TWEEN &&
           !qv__find_number(f->value.type, f->tween.field, &(qv_field){0});
}

qv_status qv__start_saved_timer(qv_world *w, const qv_fact *f, qv_time after) {
    if (has_lost_field(f)) return QV_OK;
    qv_timer handle = start_unpaused(w, f, after);
    if (!handle.id) return qv_last_status(w);
    return f->paused ? qv_timer_pause(w, handle) : QV_OK;
}

/* It becomes the newest in the order of equal deadlines. */
static void resume_timer(event_loop *l, timer *t, const qv_fact *f, nanos due) {
    qv__unset(l, &t->entry);
    qv__hold(l, &t->entry, HELD_BY_PAUSE, f->paused);
    t->entry.order = qv__tick(l->world);
    nanos deadline = qv__deadline_of(l, &t->entry, due);
    if (qv__tween_of(t)) {
        qv__tween_of(t)->written_at = deadline - qv__entry_time(l, &t->entry);
    } else if (f->exact_every || !t->run) {
        t->every = f->exact_every;
    }
    qv__resume_at(l, &t->entry, deadline);
}

static timer *timer_of(const event_loop *l, const listed_extra *e) {
    return e && qv_timer_alive(l->world, e->it.timer) ? qv__slab_find(&l->timers, e->it.timer.id)
                                                      : NULL;
}

/* An image from before there were extras knows a repeating event by its type, target and period. */
static listed_extra *find_like(const event_loop *l, const extra_list *extras, const qv_fact *f) {
    for (uint32_t i = 0; f->exact_every && f->action == QV_TIMER_SEND && i < extras->timer_count;
         i++) {
        listed_extra *e = &extras->items[extras->timers[i]];
        const timer *t = e->resumed ? NULL : timer_of(l, e);
        if (t && t->event.type == f->value.type && t->event.target == f->entity &&
            t->every == f->exact_every)
            return e;
    }
    return NULL;
}

/* A timer whose key its library no longer lists has been taken out of the program. */
static qv_status restore_timer(event_loop *l, const extra_list *extras, const qv_fact *f,
                               nanos deadline) {
    listed_extra *e = f->key           ? qv__find_extra(extras, f->key)
                      : extras->paired ? NULL
                                       : find_like(l, extras, f);
    timer *t = timer_of(l, e);
    if (t) {
        e->resumed = true;
    } else if (f->kind == QV_FACT_TICK || (f->key && !e && qv__is_paired(extras, f->key)) ||
               has_lost_field(f)) {
        return QV_OK;
    } else {
        t = qv__find_timer(l->world, start_unpaused(l->world, f, QV_NEVER));
        if (!t) return qv_last_status(l->world) == QV_ABSENT ? QV_OK : qv_last_status(l->world);
    }
    resume_timer(l, t, f, deadline);
    return QV_OK;
}

/* An extra's number says whether its timer was running. With no list, no other event was. */
static void end_unresumed(const event_loop *l, const extra_list *extras) {
    for (uint32_t i = 0; i < extras->timer_count; i++) {
        const listed_extra *e = &extras->items[extras->timers[i]];
        const timer *t = e->resumed ? NULL : timer_of(l, e);
        if (t && (qv__is_paired(extras, e->it.key) ? e->saved && !e->saved->number : !t->run))
            qv_timer_cancel(l->world, e->it.timer);
    }
}

static qv_status restore_schedule(const qv_image *image, const extra_list *extras) {
    qv_world *w = image->world;
    event_loop *l = qv__loop_of(w);
    qv_status status = qv__restore_clocks(image);
    nanos lateness = l->now - image->clock.exact_time;

    timed_list ticks = {0};
    uint32_t first = 0;
    if (!status) status = append_ticks(&ticks, l);
    sort(&ticks);
    for (uint32_t i = 0; i < image->fact_count && !status; i++) {
        const qv_fact *f = &image->facts[i];
        nanos time = qv__time_add(f->exact_time, lateness);
        if (f->kind == QV_FACT_TIMER || (f->kind == QV_FACT_TICK && f->key)) {
            status = restore_timer(l, extras, f, time);
        } else if (f->kind == QV_FACT_TICK && ticks.count) {
            restore_tick(l, &ticks, &first, f, f->clock.id ? f->exact_time : l->now - time);
        }
    }
    qv__free(qv__allocator(w), ticks.entries);
    if (status) return status;
    return image->clock.paused ? qv_clock_pause(w) : qv_clock_resume(w);
}

qv_status qv__restore_timers_and_extras(const qv_image *image) {
    extra_list extras;
    qv_status status = qv__list_extras(image->world, &extras, image, true);
    if (!status && image->has_clock) status = restore_schedule(image, &extras);
    if (!status) end_unresumed(qv__loop_of(image->world), &extras);
    qv__free_extras(&extras);
    return status;
}
