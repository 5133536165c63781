/* The systems of a tick: adding them, sorting them by priority and running them. */
#include <quiver/entity.h>

#include "executor/tracer.h"
#include "loop/tick.h"
#include "observer/filter.h"
#include "store/matcher.h"
#include "world/gate.h"

static tick_system *system_at(list *link) { return CONTAINER_OF(link, tick_system, link); }

static void free_system(event_loop *l, tick_system *s) {
    qv_release_fn *release = s->release;
    void *user = s->user;
    qv__free(&l->allocator, s->when.patterns);
    qv__slab_give_back(&l->systems, &s->item);
    qv__release(l->world, release, user);
}

static void end_system(event_loop *l, tick_system *s) {
    s->ended = true;
    qv__untie(&s->tie);
    if (l->next_system == &s->link) l->next_system = s->link.next;
    qv__list_remove(&s->link);
    if (!s->running) free_system(l, s);
}

static void end_with_owner(qv_world *w, tie *t) {
    end_system(qv__loop_of(w), CONTAINER_OF(t, tick_system, tie));
}

void qv__end_systems(event_loop *l, tick *t) {
    while (!qv__list_empty(&t->systems)) end_system(l, system_at(t->systems.next));
}

static bool may_run(qv_world *w, const qv_condition *when) {
    if (!when->type) return true;
    const void *value = qv_get_value(w, when->entity, when->type);
    return value && qv__value_fits(w, when->patterns, value);
}

static void run_system(event_loop *l, tick_system *s, const qv_frame *frame) {
    qv_world *w = l->world;
    bool is_among_rules = s->made.is_late && !l->fires_late;
    qv__count_late_runs(w, is_among_rules);
    qv__enter(w);
    if (may_run(w, &s->when)) {
        nested_scope outer = qv__scope_begin_callback(w, (label){.site = s->site});
        s->running = true;
        trace_span run =
            qv__trace_begin(w, (trace_event){.kind = TRACED_SYSTEM, .label = {.site = s->site}});
        outside_scope outside = qv__outside_begin(w, l->fires_late);
        s->run(w, frame, s->user);
        qv__outside_end(w, outside);
        qv__trace_end(w, run);
        s->running = false;
        qv__scope_end(w, outer);
        if (s->ended) free_system(l, s);
    }
    qv__loop_end_tree(l);
    qv__count_late_runs(w, -is_among_rules);
}

/* A radix sort: for each bit of the priority, those that lack it go to the back, in order. */
static void sort_systems(tick *t) {
    for (int bit = 1; bit <= UINT16_MAX && !qv__list_empty(&t->systems); bit *= 2) {
        const list *last = t->systems.prev;
        for (list *link = NULL, *next = t->systems.next; link != last;) {
            link = next;
            next = link->next;
            if ((system_at(link)->priority - INT16_MIN) & bit) continue;
            qv__list_remove(link);
            qv__list_insert_before(&t->systems, link);
        }
    }
    t->unsorted = false;
}

void qv__run_systems(event_loop *l, tick *t, double dt) {
    if (t->unsorted) sort_systems(t);
    l->next_system = t->systems.next;
    while (l->next_system != &t->systems && !qv__is_closing(l->world)) {
        tick_system *s = system_at(l->next_system);
        l->next_system = s->link.next;
        if (s->added_in == t->number) continue;
        s->dt += dt;
        if (t->number % s->every != 0) continue;
        qv_frame frame = {{qv__slab_id(&s->item)}, t->number, s->dt};
        s->dt = 0;
        run_system(l, s, &frame);
    }
}

/* The time is added up as it would have been, so that it rounds the same. */
void qv__resume_systems(tick *t) {
    for (list *link = t->systems.next; link != &t->systems; link = link->next) {
        tick_system *s = system_at(link);
        s->added_in = UINT64_MAX;
        s->dt = 0;
        for (uint64_t n = t->number % s->every; t->rate > 0 && n > 0; n--) s->dt += 1 / t->rate;
    }
}

static qv_status keep_condition(qv_world *w, qv_condition *kept, const qv_condition *given) {
    if (!given->type) return QV_OK;
    type_record *r;
    qv_status status = qv__check_condition(w, given, "qv_system_add: .when", &r);
    if (status) return status;
    *kept = (qv_condition){given->entity == QV_NONE ? QV_WORLD : given->entity, given->type, NULL};
    if (!given->patterns) return QV_OK;
    kept->patterns = qv__matcher_copy(given->patterns, qv__allocator(w));
    return kept->patterns ? QV_OK : QV_NO_MEMORY;
}

qv_status qv__add_system(qv_world *w, const qv_system_desc *desc, uint64_t *id) {
    if (!desc->run) return qv__mistake(w, "qv_system_add: .run is NULL");
    if (!desc->tick.id) return qv__mistake(w, "qv_system_add: give a .tick from qv_tick_start");
    tick *t = qv__find_tick(w, desc->tick);
    if (!t) return QV_STALE;
    event_loop *l = qv__loop_of(w);
    tick_system *s = qv__slab_take(&l->systems, &l->allocator);
    if (!s) return QV_NO_MEMORY;
    *s = (tick_system){
        .item = s->item,
        .made = qv__provenance(w, desc->transient, &desc->owner),
        .priority = desc->priority,
        .every = desc->every ? desc->every : 1,
        .added_in = t->number,
        .run = desc->run,
        .user = desc->user,
        .site = desc->site,
    };
    qv_status status = keep_condition(w, &s->when, &desc->when);
    if (!status) status = qv__tie(w, &s->tie, end_with_owner, &desc->owner);
    if (!status) status = qv__log_new(w, &s->tie);
    if (status) {
        qv__untie(&s->tie);
        free_system(l, s);
        return status;
    }
    s->release = desc->release;
    if (!qv__list_empty(&t->systems) && system_at(t->systems.prev)->priority < s->priority)
        t->unsorted = true;
    qv__list_insert_before(&t->systems, &s->link);
    *id = qv__slab_id(&s->item);
    qv__item_changed(qv__store(w), ITEM_NEW_SYSTEM, s, 0);
    return QV_OK;
}

qv_status qv_system_remove(qv_world *w, qv_system handle) {
    event_loop *l = qv__loop_of(w);
    tick_system *s = l ? qv__slab_find(&l->systems, handle.id) : NULL;
    if (!s || s->ended || s->tie.endings) return QV_STALE;
    if (qv__admit_rule_change(w, s->made, "qv_system_remove")) return QV_MISUSE;
    qv_status status = qv__begin_ending(w);
    if (!status) status = qv__end_tie(w, &s->tie);
    return qv__end(w, status);
}

void qv__system_take_place(qv_world *w, qv_system handle, qv_system old) {
    const slab *systems = &qv__loop_of(w)->systems;
    tick_system *s = qv__slab_find(systems, handle.id), *was = qv__slab_find(systems, old.id);
    if (!s || !was || s->ended || was->ended || s->priority != was->priority) return;
    qv__list_remove(&s->link);
    qv__list_insert_before(&was->link, &s->link);
    if (s->every == was->every) s->dt = was->dt;
}
