/* Taking a delta, and its rows about the world as a whole. Those are few, so most are told every
 * time. Nothing notes their changes, which are found by *stamps*: hashes of all that can change. */
#include "base/text.h"
#include "image/delta/tracker.h"
#include "image/set_aside.h"
#include "loop/timer.h"
#include "world/changed_query.h"

static uint64_t mix(uint64_t hash, uint64_t word) {
    return qv__hash_bytes(hash, &word, sizeof word);
}

/* What is set aside depends on the mods' tags. */
static uint64_t stamp_of_extras(qv_world *w) {
    uint64_t hash = mix(mix(HASH_START, qv__count_of_extras_changes(w)), qv__set_aside_count(w));
    if (!qv__set_aside_count(w)) return hash;
    EACH_RANK(rank, qv__entities(w), QV_WORLD) hash = mix(hash, rank);
    return hash;
}

static uint64_t stamp_of_ended_clocks(event_loop *l) {
    uint64_t hash = 0;
    EACH_CLOCK(c, l) hash = c->ended ? mix(hash, c->id) : hash;
    return hash;
}

/* The extras must be current. */
static uint64_t stamp_of_the_rest(const change_tracker *t) {
    qv_world *w = t->world;
    event_loop *l = qv__loop_of(w);
    uint64_t hash = mix(mix(mix(HASH_START, l->clock.paused), l->clocks_made), qv__run_name(w));
    EACH_CLOCK(c, l) {
        hash = mix(mix(mix(hash, c->id), c->entry.holds), c->ended);
        hash = qv__hash_bytes(hash, &c->scale, sizeof c->scale);
    }
    EACH_CHANGE_SET(set, w) hash = set->is_mirror ? hash : mix(hash, set->marks.slots.count);
    for (uint32_t i = 0; i < t->live_count; i++)
        hash = mix(hash, *t->extras.items[t->live_extras[i]].live_number);
    return hash;
}

bool qv__tracker_has_changes(change_tracker *t) {
    return !t->is_following || t->has_notes || qv__has_changed_values(t) ||
           t->extras_stamp != stamp_of_extras(t->world) || t->stamp != stamp_of_the_rest(t);
}

static void begin_world_row(delta_job *j, const char *name) {
    qv__add_row(j->delta, (delta_row){ROW_WORLD, .name = name});
}

static void add_extra(delta_job *j, const listed_extra *e) {
    qv_fact f = qv__fact_of_extra(e);
    qv__add_fact_to_row(j->delta, &f);
}

/* Listing a script's extras takes as long as its start-up code has spawns. A timer's key may come
 * or go with them. */
static void renew_extras(delta_job *j) {
    change_tracker *t = j->tracker;
    qv__note_timers_of_extras(j, &t->extras);
    qv__free_extras(&t->extras);
    t->live_count = 0;
    qv__keep_status(j->delta, qv__list_extras_of_sources(t->world, &t->extras));
    qv__note_timers_of_extras(j, &t->extras);
    begin_world_row(j, "start-up");
    for (uint32_t i = 0; i < t->extras.count; i++) {
        if (!t->extras.items[i].live_number) {
            add_extra(j, &t->extras.items[i]);
        } else if (qv__check_memory(j->delta, RESERVE(&t->allocator, t->live_extras,
                                                      t->live_capacity, t->live_count + 1))) {
            t->live_extras[t->live_count++] = i;
        }
    }
    qv__keep_status(j->delta, qv__describe_set_aside(&j->all, true));
}

static void add_time(delta_job *j, uint64_t clock) {
    nanos shown = qv__time_of_clock(j->tracker->world, (qv_clock){clock}, false);
    qv__add_row(j->delta, (delta_row){ROW_TIME, .number = clock, .serial = (uint64_t)shown});
}

static void add_world(delta_job *j, const extra_list *of_crowds) {
    change_tracker *t = j->tracker;
    world_delta *d = j->delta;
    begin_world_row(j, "run");
    qv__add_fact_to_row(d, &(qv_fact){QV_FACT_RUN, .number = qv__run_name(t->world)});
    begin_world_row(j, "clock");
    qv__keep_status(d, qv__describe_clock(&j->all));
    begin_world_row(j, "clocks");
    qv__keep_status(d, qv__describe_other_clocks(&j->all));
    begin_world_row(j, "ticks");
    qv__keep_status(d, qv__describe_ticks(&j->all));
    begin_world_row(j, "extras");
    for (uint32_t i = 0; i < of_crowds->count; i++) add_extra(j, &of_crowds->items[i]);
    for (uint32_t i = 0; i < t->live_count; i++) add_extra(j, &t->extras.items[t->live_extras[i]]);
    qv__keep_status(d, qv__describe_change_sets(&j->all));

    add_time(j, MAIN_CLOCK);
    add_time(j, REAL_TIME);
    EACH_CLOCK(c, qv__loop_of(t->world)) {
        if (!c->ended) add_time(j, c->id);
    }
}

static void add_rows(delta_job *j) {
    change_tracker *t = j->tracker;
    qv_world *w = t->world;
    uint64_t ended_clocks = stamp_of_ended_clocks(qv__loop_of(w));
    if (j->has_new_version || (ended_clocks && ended_clocks != t->clocks_stamp))
        qv__note_every_timer(j, !j->has_new_version);
    j->has_new_extras = j->delta->is_whole || t->extras_stamp != stamp_of_extras(w);
    if (j->has_new_extras) renew_extras(j);
    extra_list of_crowds;
    qv__keep_status(j->delta, qv__list_extras_of_crowds(w, &of_crowds));
    qv__note_timers_of_extras(j, &of_crowds);

    qv__add_values_and_links(j);
    qv__add_timers_and_ties(j, &of_crowds);
    qv__add_members(j);
    qv__add_entities(j);
    add_world(j, &of_crowds);
    qv__free_extras(&of_crowds);
    t->clocks_stamp = ended_clocks;
    t->extras_stamp = stamp_of_extras(w);
    t->stamp = stamp_of_the_rest(t);
}

static const qv_type **list_skipped(const change_tracker *t) {
    size_t given = 0;
    while (t->skip && t->skip[given]) given++;
    const qv_type **types =
        qv__alloc_zeroed(&t->allocator, (given + t->type_count + 1) * sizeof(const qv_type *));
    if (!types) return NULL;
    for (size_t i = 0; i < given; i++) types[i] = t->skip[i];
    for (uint32_t i = 0; i < t->type_count; i++) {
        if (t->types[i] && t->types[i]->is_refused)
            types[given++] = qv__record_at(t->world, i)->type;
    }
    return types;
}

static qv_status add_fact(const qv_fact *f, void *delta) { return qv__add_fact_to_row(delta, f); }

/* A mark set that is added within a call makes every other mark all its values, so the types come
 * before the scope. */
world_delta *qv__take_delta(change_tracker *t) {
    qv_world *w = t->world;
    world_delta *d = qv__alloc(qv__allocator(w), sizeof *d);
    if (!d) return NULL;
    *d = (world_delta){.world = w, .is_whole = !t->is_following};
    if (d->is_whole) qv__forget_notes(t);
    qv__now(qv__loop_of(w));
    delta_job j = {.tracker = t, .delta = d};
    qv__follow_types(&j);
    j.has_new_version |= d->is_whole;

    const qv_type **skipped = list_skipped(t);
    j.all = (subset){w, QV_WORLD, skipped, .tell = add_fact, .user = d};
    nested_scope outer = qv__scope_begin(w, QV_MISUSE);
    if (qv__check_memory(d, skipped) && !d->status) add_rows(&j);
    qv__scope_end(w, outer);
    qv__free(&t->allocator, (void *)skipped);

    t->has_notes = false;
    t->is_following = !d->status;
    if (t->is_following) return d;
    qv__forget_notes(t);
    qv__delta_destroy(d);
    return NULL;
}
