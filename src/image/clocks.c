/* Describing and restoring a world's clocks. */
#include "image/image_private.h"
#include "loop/disabling.h"
#include "loop/other_clocks.h"
#include "loop/timer.h"

/* The clock is not read afresh, as that would make describing a world change it. */
qv_status qv__describe_clock(const subset *v) {
    const event_loop *l = qv__loop_of(v->world);
    if (!l) return QV_OK;
    return qv__tell(v, (qv_fact){QV_FACT_CLOCK, .paused = l->clock.paused, .exact_time = l->now,
                                 .lead = l->real_now - l->now, .number = l->clocks_made});
}

typedef struct clock_owners {
    qv_owner *items;
    uint32_t count, capacity;
    map by_clock;
} clock_owners;

static qv_status note_owner(const subset *v, const tie *t, const qv_owner *owner, void *user) {
    const allocator *a = qv__allocator(v->world);
    clock_owners *all = user;
    if (!qv__tied_clock(t)) return QV_OK;
    map_value *index = RESERVE(a, all->items, all->capacity, (size_t)all->count + 1)
                           ? qv__map_ensure(&all->by_clock, a, qv__key(qv__tied_clock(t), 0))
                           : NULL;
    if (!index) return QV_NO_MEMORY;
    index->number = all->count;
    all->items[all->count++] = *owner;
    return QV_OK;
}

/* How long the scale has lasted decides how its later times round. */
qv_fact qv__fact_of_clock(const event_loop *l, const loop_clock *c, qv_owner owner) {
    return (qv_fact){QV_FACT_OTHER_CLOCK,
                     .clock = {c->id},
                     .key = c->name,
                     .number = qv__living_clock(c->entry.clock)->id,
                     .owner = owner,
                     .paused = c->entry.holds & HELD_BY_PAUSE,
                     .rate = c->scale,
                     .exact_time = qv__clock_time_at(c, qv__present(l)) + c->offset,
                     .exact_every = qv__entry_time(l, &c->entry) - c->changed_at};
}

/* A subtree has those that it owns. */
qv_status qv__describe_other_clocks(const subset *v) {
    event_loop *l = qv__loop_of(v->world);
    if (!l || qv__list_empty(&l->clocks)) return QV_OK;
    clock_owners owners = {0};
    qv_status status = QV_OK;
    EACH_CLOCK(c, l) {
        uint32_t owner = c->tie.link.link ? c->entry.subject : 0;
        if (!status && owner && qv__subset_covers(v, qv__id_of_slot(v->world, owner)) &&
            !qv__map_find(&owners.by_clock, qv__key(c, 0)))
            status = qv__visit_ties_of(v, owner, note_owner, &owners);
        const map_value *index =
            owners.items ? qv__map_find(&owners.by_clock, qv__key(c, 0)) : NULL;
        if (!status && !c->ended && (qv__subset_is_whole(v) || index))
            status = qv__tell(
                v, qv__fact_of_clock(l, c, index ? owners.items[index->number] : (qv_owner){0}));
    }
    qv__free(qv__allocator(v->world), owners.items);
    qv__map_free(&owners.by_clock, qv__allocator(v->world));
    return status;
}

static void add_lag(event_loop *l, schedule_entry *a, const void *user) {
    const moment *span = user;
    if (!a->holds)
        a->lag += a->clock == &l->main ? span->main : a->clock == &l->real ? span->real : 0;
}

/* Moves the two roots, and leaves every entry's own time as it is. Only real time can go back. */
static void skip_time(event_loop *l, moment span) {
    moment read = qv__clock_read(&l->clock);
    l->now += span.main;
    l->real_now += span.real;
    l->turn_start = qv__present(l);
    l->turn_end = qv__time_add(l->turn_end, span.main);
    l->real_turn_end += span.real;
    if (l->tweens_due != NANOS_NEVER) l->tweens_due += span.real;
    qv__clock_rebase(&l->clock,
                     (moment){qv__time_add(read.main, span.main), read.real + span.real});
    qv__schedule_postpone(&l->main.schedule, span.main);
    qv__schedule_postpone(&l->real.schedule, span.real);
    qv__visit_entries(l, add_lag, &span);
    qv__arm(l);
}

/* Its entries go by a time that never jumps, and `offset` makes that the time which it shows. */
static void resume_clock(event_loop *l, loop_clock *c, const qv_fact *f) {
    nanos time = qv__clock_time_at(c, qv__present(l));
    qv__hold(l, &c->entry, HELD_BY_PAUSE, f->paused);
    c->scale = f->rate;
    c->changed_at = qv__entry_time(l, &c->entry) - f->exact_every;
    c->time_at_change = time - qv__scaled(c, f->exact_every);
    c->offset = f->exact_time - time;
    qv__reschedule_clock(l, c);
}

qv_status qv__restore_other_clock(event_loop *l, const qv_fact *f) {
    if (!qv__find_clock(l, f->clock)) {
        qv_clock_desc desc = {{f->number}, f->key, f->owner, SITE_NAMED("a saved clock")};
        if (!qv__find_clock(l, desc.follows) ||
            !qv__has_room_to_follow(qv__find_clock(l, desc.follows)))
            desc.follows = QV_MAIN_CLOCK;
        qv_status status = qv__add_clock(l, &desc, f->clock.id);
        if (status) return status;
        qv__find_clock(l, f->clock)->maker = BY_RULE;
    }
    resume_clock(l, qv__find_clock(l, f->clock), f);
    return QV_OK;
}

qv_status qv__restore_clocks(const qv_image *image) {
    event_loop *l = qv__loop_of(image->world);
    nanos now = qv__later(qv__now(l), image->clock.exact_time);
    nanos real = qv__later(now + image->clock.lead, 0);
    moment span = {now - l->now, (real < END_OF_TIME ? real : END_OF_TIME) - l->real_now};
    if (span.main || span.real) skip_time(l, span);
    if (image->clock.number > l->clocks_made) l->clocks_made = image->clock.number;

    qv_status status = QV_OK;
    for (uint32_t i = 0; i < image->fact_count && !status; i++) {
        const qv_fact *f = &image->facts[i];
        if (f->kind != QV_FACT_OTHER_CLOCK) continue;
        status = qv__restore_other_clock(l, f);
        if (!status) qv__find_clock(l, f->clock)->is_restored = true;
    }
    EACH_CLOCK(c, l) {
        bool stays = c->is_restored || c->maker == BY_ROOT || c->maker == BY_START_UP;
        c->is_restored = false;
        if (!stays && !c->ended) qv__end_clock(l, c);
    }
    qv__wake_tweens(l);
    qv__arm(l);
    return status;
}
