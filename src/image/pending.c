/* Finding what a save would lose: code that is waiting to run, which nothing will make again, and
 * data that has no field list. A load ends such code, as it must have begun since the save. */
#include <quiver/reflect.h>

#include "executor/error_report.h"
#include "image/checkpoint.h"
#include "image/image_private.h"
#include "image/member_details.h"
#include "loop/tick.h"
#include "loop/timer.h"
#include "loop/work.h"
#include "machine/task.h"
#include "observer/registry.h"
#include "world/changed_query.h"

typedef struct callback_kind {
    const char *name, *advice;
    bool runs_out; /* so a new run that makes it again does not make it as it was */
    void (*end)(qv_world *w, uint64_t id);
} callback_kind;

static void end_timer(qv_world *w, uint64_t id) { qv_timer_cancel(w, (qv_timer){id}); }
static void end_observer(qv_world *w, uint64_t id) { qv_observer_revoke(w, (qv_observer){id}); }
static void end_work(qv_world *w, uint64_t id) { qv_work_cancel(w, (qv_work){id}); }
static void end_tick(qv_world *w, uint64_t id) { qv_tick_cancel(w, (qv_tick){id}); }
static void end_changes(qv_world *w, uint64_t id) { qv_changes_cancel(w, (qv_changes){id}); }
static void end_system(qv_world *w, uint64_t id) { qv_system_remove(w, (qv_system){id}); }

static const callback_kind timer_kind = {
    "timer", "use a timed change (remove_after, set_after or despawn_after) or a delayed event",
    true, end_timer};
static const callback_kind routine_kind = {
    "routine", "keep its progress in components, with a machine or timed changes", true,
    end_observer};
static const callback_kind work_kind = {
    "work", "save once it has finished, or start it from a mirror", true, end_work};
static const callback_kind observer_kind = {
    "observer",
    "observe a component from the start and give the entity that, or make it in a mirror", false,
    end_observer};
static const callback_kind tick_kind = {"tick", "start it with the program, or in a mirror", false,
                                        end_tick};
static const callback_kind system_kind = {
    "system", "add it from the start with a `when` condition, or in a mirror", false, end_system};

static const callback_kind changes_kind = {
    "change set", "make it with the program, or with the option `mirror`", false, end_changes};

typedef struct callback {
    const callback_kind *kind;
    const slab_item *item;
    label label;
    provenance made;
    const tie *tie;   /* may be NULL */
    qv_entity entity; /* that it is for, if any */
} callback;

typedef struct search {
    subset subset;
    callback *owned; /* those that are lost if their owners are saved */
    uint32_t owned_count, owned_capacity;
    map by_tie; /* an index in `owned` */
    qv_status status;
    size_t count;
    message first;
    pending_list *to_end; /* for a load */
    set_up_visitor *visit;
    void *user;
} search;

/* A program may have set itself up in a callback, so its rules stay unless they are an entity's. */
static void note_to_end(search *s, const callback *c) {
    pending_list *l = s->to_end;
    if (!c->kind->runs_out && !c->entity && !(c->tie && c->tie->link.link)) return;
    if (RESERVE(qv__allocator(s->subset.world), l->items, l->capacity, (size_t)l->count + 1)) {
        l->items[l->count++] = (pending_item){c->kind->end, qv__slab_id(c->item)};
    } else {
        s->status = QV_NO_MEMORY;
    }
}

static void explain(message *m, const callback *c) {
    qv__message_add(m, "the %s ", c->kind->name);
    qv__add_source(m, c->label);
    qv__message_add(m, " would be lost; %s, or mark it transient", c->kind->advice);
}

static void note_lost(search *s, const callback *c) {
    if (s->to_end) {
        note_to_end(s, c);
    } else if (!s->count++) {
        explain(&s->first, c);
    }
}

/* A load starts these afresh, or leaves them as they are. Either would make a replay differ. */
static bool is_lost_from_checkpoint(const callback *c) {
    return c->kind == &routine_kind || (c->kind == &timer_kind && c->made.maker == BY_MIRROR);
}

static void visit_if_set_up(search *s, const callback *c) {
    bool is_timer = c->kind == &timer_kind;
    if (c->made.maker == BY_ROOT && !s->status && (is_timer || c->kind->end == end_observer))
        s->status = s->visit(is_timer, qv__slab_id(c->item), c->label.site, s->user);
}

/* What the library makes for itself, such as a debounce's timer, holds nothing of the game. */
static bool is_librarys(const callback *c) {
    return c->label.site && !qv__site_has_place(c->label.site);
}

static bool is_never_lost(const callback *c) {
    return qv__is_transient(c->made) || is_librarys(c) ||
           (c->made.maker == BY_ROOT && !c->kind->runs_out);
}

static void consider(search *s, callback c) {
    const subset *v = &s->subset;
    bool by_root = c.made.maker == BY_ROOT;
    bool is_replayed = !is_librarys(&c) && !c.made.marked && !c.made.is_late;
    if (s->visit) {
        if (is_replayed) visit_if_set_up(s, &c);
        return;
    }
    if (is_replayed && !s->to_end && is_lost_from_checkpoint(&c) && qv__is_checkpoint(v->world)) {
        note_lost(s, &c);
        return;
    }
    if (is_never_lost(&c)) return;
    if (!c.tie || !c.tie->link.link) {
        if (c.entity ? qv__subset_covers(v, c.entity) : !by_root && qv__subset_is_whole(v))
            note_lost(s, &c);
        return;
    }
    const allocator *a = qv__allocator(v->world);
    map_value *index = RESERVE(a, s->owned, s->owned_capacity, (size_t)s->owned_count + 1)
                           ? qv__map_ensure(&s->by_tie, a, qv__key(c.tie, 0))
                           : NULL;
    if (!index) {
        s->status = QV_NO_MEMORY;
        return;
    }
    index->number = s->owned_count;
    s->owned[s->owned_count++] = c;
}

static qv_status on_tie(const subset *v, const tie *t, const qv_owner *owner, void *user) {
    search *s = user;
    const map_value *index = qv__map_find(&s->by_tie, qv__key(t, 0));
    if (index) note_lost(s, &s->owned[index->number]);
    return QV_OK;
}

/* A timer that is making its last call, which may be to save, has nothing left to lose. */
static bool is_waiting(const timer *t) {
    return !t->ended && !(t->running && t->entry.index == ENTRY_UNSET);
}

static callback of_timer(const timer *t) {
    return (callback){&timer_kind, &t->item, {.site = t->site}, t->made, &t->tie, t->event.target};
}

static callback of_job(const job *j) {
    return (callback){&work_kind, &j->item, {.site = j->site}, j->made, &j->tie, j->event.target};
}

static callback of_system(const tick_system *y) {
    return (callback){&system_kind, &y->item, {.site = y->site}, y->made, &y->tie, QV_NONE};
}

static callback of_tick(const tick *t) {
    return (callback){&tick_kind, &t->item, {.site = t->site}, t->made, &t->tie, QV_NONE};
}

static callback of_change_set(const change_set *set) {
    label name = {set->record->name, set->site};
    return (callback){&changes_kind, &set->item, name, set->made, &set->tie, QV_NONE};
}

static void search_loop(search *s, const event_loop *l) {
    EACH_IN_SLAB(const timer, t, &l->timers) {
        if (t->run && is_waiting(t)) consider(s, of_timer(t));
    }
    EACH_IN_SLAB(const job, j, &l->jobs) {
        if (!j->ended) consider(s, of_job(j));
    }
    EACH_IN_SLAB(const tick_system, y, &l->systems) {
        if (!y->ended) consider(s, of_system(y));
    }
    EACH_IN_SLAB(const tick, t, &l->ticks) {
        if (!t->ended) consider(s, of_tick(t));
    }
}

/* One of the entities that it watches: if it can be, one that is being saved. */
static qv_entity watched_entity(const subset *v, observer *o) {
    qv_entity e = QV_NONE;
    for (trigger *t = NULL; !qv__subset_covers(v, e) && (t = qv__next_trigger(o, t));) {
        if (t->slot) e = qv__id_of_slot(v->world, t->slot);
    }
    return e;
}

static callback of_observer(const subset *v, observer *o) {
    callback c = {&routine_kind,
                  &o->item,
                  qv__label_of(&o->listener),
                  o->listener.made,
                  qv__extras_of(o) ? &qv__extras_of(o)->owner : NULL,
                  QV_NONE};
    if (!qv__is_task(&o->listener, &c.entity)) {
        c.kind = &observer_kind;
        c.entity = watched_entity(v, o);
    }
    return c;
}

static void search_observers(search *s) {
    EACH_IN_SLAB(observer, o, qv__observers(s->subset.world)) {
        if (!(o->listener.checks & OBSERVER_ENDED)) consider(s, of_observer(&s->subset, o));
    }
}

bool qv__explain_if_lost(qv_world *w, item_kind kind, const void *item, bool has_owner,
                         message *why) {
    const subset all = {.world = w, .top = QV_WORLD};
    callback c = kind == ITEM_NEW_TIMER      ? of_timer(item)
                 : kind == ITEM_NEW_OBSERVER ? of_observer(&all, (observer *)item)
                 : kind == ITEM_NEW_WORK     ? of_job(item)
                 : kind == ITEM_NEW_TICK     ? of_tick(item)
                 : kind == ITEM_NEW_SYSTEM   ? of_system(item)
                                             : of_change_set(item);
    has_owner |= c.entity || (c.tie && c.tie->link.link);
    if (is_never_lost(&c) || (c.made.maker == BY_ROOT && !has_owner)) return false;
    explain(why, &c);
    return true;
}

static bool has_saved_member(const subset *v, const qv_crowd *c) {
    for (uint32_t i = 0; i < v->count; i++) {
        if (qv__link_of(c, qv__id_of_slot(v->world, v->slots[i]))) return true;
    }
    return qv__subset_is_whole(v) && c->binding.links.count > 0;
}

bool qv__explain_if_data_is_lost(const qv_crowd *c, message *why) {
    const char *state;
    if (c->binding.restored || !qv__has_unlisted_data(c, &state)) return false;
    qv__message_add(why, "the data of ");
    if (state) qv__message_add(why, "state \"%s\" of ", state);
    qv__message_add(why, "the crowd ");
    qv__add_source(why, (label){.name = qv_crowd_name(c), .site = c->runner.options.site});
    qv__message_add(why, " would be lost; give it a .data_type with a field list, or rebuild it in "
                         ".restored");
    return true;
}

static void search_crowds(search *s) {
    EACH_CROWD(c, s->subset.world) {
        message why;
        qv__message_clear(&why);
        if (has_saved_member(&s->subset, c) && qv__explain_if_data_is_lost(c, &why) && !s->count++)
            s->first = why;
    }
}

static bool has_live_body(qv_crowd *c, const chart_state **state) {
    qv_machine m = {.runner = &c->runner};
    for (qv_entity e = QV_NONE; (e = qv_next_entity(c->runner.env.world, e));) {
        const entity_link *link = qv__link_of(c, e);
        if (link) qv__crowd_load(c, &m, qv__members_find(&c->table, link->member.id));
        *state = m.state;
        if (link && m.enabled && qv__machine_has_live_body(&m)) return true;
    }
    return false;
}

static void search_bodies(search *s) {
    EACH_CROWD(c, s->subset.world) {
        const chart_state *state;
        if (!has_live_body(c, &state) || s->count++) continue;
        qv__message_add(&s->first, "the routine of state \"%s\" of the crowd ", state->name);
        qv__add_source(&s->first,
                       (label){.name = qv_crowd_name(c), .site = c->runner.options.site});
        qv__message_add(&s->first, " would be lost; make its waits states of their own, or compact "
                                   "when no member is in it");
    }
}

static void search_callbacks(search *s) {
    qv_world *w = s->subset.world;
    if (qv__loop_of(w)) search_loop(s, qv__loop_of(w));
    search_observers(s);
    EACH_CHANGE_SET(set, w) consider(s, of_change_set(set));
    if (s->owned_count) qv__visit_ties(&s->subset, on_tie, s);
    qv__free(qv__allocator(w), s->owned);
    qv__map_free(&s->by_tie, qv__allocator(w));
}

qv_status qv__list_pending(const subset *v, pending_list *to_end) {
    search s = {.subset = *v, .to_end = to_end};
    search_callbacks(&s);
    return s.status;
}

qv_status qv__visit_set_up(qv_world *w, set_up_visitor *visit, void *user) {
    search s = {.subset = {.world = w, .top = QV_WORLD}, .visit = visit, .user = user};
    search_callbacks(&s);
    return s.status;
}

static qv_status search_world(search *s) {
    subset *v = &s->subset;
    qv_status status = qv__require_rest(v->world, "saving a world");
    if (!status && !qv_alive(v->world, v->top)) status = QV_GONE;
    if (!status && !qv__subset_is_whole(v)) status = qv__list_subtree(v);
    if (status) return status;
    search_callbacks(s);
    search_crowds(s);
    if (qv__is_checkpoint(v->world)) search_bodies(s);
    return s->status ? s->status : s->count ? QV_PENDING : QV_OK;
}

qv_status qv_can_save(qv_world *w, qv_entity top, const qv_type *const *skip, qv_fault *fault) {
    const allocator *a = qv__allocator(w);
    search s = {.subset = {.world = w, .top = top, .skip = skip}};
    qv_status status = search_world(&s);
    qv__free(a, s.subset.slots);
    qv__map_free(&s.subset.members, a);
    if (status != QV_PENDING) return qv__fill_fault(fault, status);
    if (s.count > 1) qv__message_add(&s.first, " (and %zu more)", s.count - 1);
    return fault ? qv__set_fault(fault, status, "%s", s.first.text)
                 : qv__report(w, status, &s.first);
}

qv_image *qv_image_capture(qv_world *w, qv_entity top, const qv_type *const *skip) {
    qv_status status = qv_can_save(w, top, skip, NULL);
    if (!status) return qv__capture_facts(w, top, skip);
    qv__set_last_status(w, status);
    return NULL;
}
