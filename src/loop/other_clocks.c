#include "loop/other_clocks.h"

#include "base/text.h"
#include "loop/disabling.h"
#include "loop/timer.h"
#include "world/gate.h"

enum { LONGEST_NAME = 255 };

uint64_t qv__id_of_clock_name(const char *name) {
    uint64_t hash = qv__hash_bytes(HASH_START, name, strlen(name));
    return NAMED_CLOCK | ((hash ^ hash >> 52) & (NAMED_CLOCK - 1));
}

void qv__scale_clock(event_loop *l, loop_clock *c, double scale) {
    qv__now(l);
    qv__rebase_clock(l, c);
    c->scale = scale;
    qv__reschedule_clock(l, c);
    qv__wake_tweens(l);
    qv__arm_if_stale(l);
}

void qv__end_clock(event_loop *l, loop_clock *c) {
    qv__untie(&c->tie);
    const map_key key = {1, c->id};
    if (qv__map_pointer(&l->clock_by_id, key) == c) qv__map_remove(&l->clock_by_id, key);
    qv__free(&l->allocator, c->name);
    c->name = NULL;
    qv__clear_subject(l, &c->entry);
    qv__hold(l, &c->entry, HELD_BY_PAUSE, false);
    qv__scale_clock(l, c, 1);
    c->ended = true;
    qv__free_spent_clocks(l, c);
}

/* Ending one frees only itself and older ones. */
void qv__close_clocks(event_loop *l) {
    EACH_CLOCK(c, l) {
        if (!c->ended) qv__end_clock(l, c);
    }
}

static void end_with_owner(qv_world *w, tie *t) {
    qv__end_clock(qv__loop_of(w), CONTAINER_OF(t, loop_clock, tie));
}

loop_clock *qv__tied_clock(const tie *t) {
    return t->end == end_with_owner ? CONTAINER_OF(t, loop_clock, tie) : NULL;
}

bool qv__has_room_to_follow(const loop_clock *above) {
    int depth = 1;
    for (; above->entry.clock; above = above->entry.clock) depth++;
    return depth <= MOST_CLOCK_DEPTH;
}

static qv_status check_depth(event_loop *l, const loop_clock *above) {
    if (qv__has_room_to_follow(above)) return QV_OK;
    return qv__mistake(l->world,
                       "qv_clock_create: over %d clocks in a row would each follow the next",
                       MOST_CLOCK_DEPTH);
}

qv_status qv__add_clock(event_loop *l, const qv_clock_desc *desc, uint64_t id) {
    const allocator *a = &l->allocator;
    loop_clock *above = qv__find_clock(l, desc->follows);
    qv_status status = above ? check_depth(l, above) : QV_STALE;
    if (status) return status;
    if (!qv__log_map_entry(l->world, &l->clock_by_id, (map_key){1, id})) return QV_NO_MEMORY;
    loop_clock *c = qv__map_reserve(&l->clock_by_id, a, 1) ? qv__alloc_zeroed(a, sizeof *c) : NULL;
    if (!c || !qv__add_entry(l, &c->entry, above)) {
        qv__free(a, c);
        return QV_NO_MEMORY;
    }
    qv__now(l);
    c->id = id;
    c->serial = c->entry.order;
    c->scale = 1;
    c->changed_at = qv__entry_time(l, &c->entry);
    c->maker = (uint8_t)qv__current_maker(l->world);
    qv__list_insert_before(&l->clocks, &c->link);
    qv__map_ensure(&l->clock_by_id, a, (map_key){1, id})->pointer = c;
    c->name = desc->name ? qv__copy_string(a, desc->name) : NULL;
    status = desc->name && !c->name ? QV_NO_MEMORY
                                    : qv__tie(l->world, &c->tie, end_with_owner, &desc->owner);
    if (!status) status = qv__log_new(l->world, &c->tie);
    if (!status) qv__set_subject(l, &c->entry, QV_NONE, &desc->owner);
    if (status) {
        attempt *open = qv__attempt(l->world);
        bool was_logging = qv__is_logging(l->world);
        qv__set_attempt(l->world, open, false); /* no entry may point at it */
        qv__end_clock(l, c);
        qv__set_attempt(l->world, open, was_logging);
    }
    return status;
}

qv_status qv__create_clock(event_loop *l, const qv_clock_desc *desc, uint64_t *id) {
    qv_world *w = l->world;
    if (qv__check_mirror(w, "make a clock", NULL)) return QV_MISUSE;
    if (qv__provenance(w, false, &desc->owner).marked) {
        return qv__mistake(w, "qv_clock_create: a clock is saved, so an effect or a transient "
                              "component cannot own one");
    }
    if (desc->name && strlen(desc->name) > LONGEST_NAME)
        return qv__mistake(w, "qv_clock_create: .name is over %d bytes", LONGEST_NAME);

    /* A preview's are counted down from the top, so that they change no later id. */
    bool is_previewed = qv__store(w)->log.is_for_preview;
    *id = desc->name     ? qv__id_of_clock_name(desc->name)
          : is_previewed ? NAMED_CLOCK - ++l->clocks_previewed
                         : REAL_TIME + l->clocks_made + 1;
    if (desc->name && qv__find_clock(l, (qv_clock){*id}))
        return qv__mistake(w, "qv_clock_create: there is a clock named \"%s\" already", desc->name);
    qv_status status = qv__admit(w, QV_INPUT_CLOCK, .call = "create", .name = desc->name,
                                 .clock = desc->follows, .owner = desc->owner);
    if (status) return status;
    l->clocks_made += !desc->name && !is_previewed;
    return qv__add_clock(l, desc, *id);
}
