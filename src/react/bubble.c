/* Events that go on from their target to its ancestors. */
#include "react/delivery.h"
#include "react/event.h"
#include "store/hierarchy.h"

/* The ancestors that had a listener when delivery started. Later listeners would not hear it. */
typedef struct route {
    uint64_t serial;
    uint32_t count, reached;
    qv_entity stops[];
} route;

static size_t route_size(size_t count) { return sizeof(route) + count * sizeof(qv_entity); }

static uint32_t list_stops(qv_world *w, const task *t, qv_entity *stops) {
    uint32_t count = 0;
    for (uint32_t slot = qv__slot(t->notice.target); (slot = qv__parent_slot(&w->store, slot));) {
        if (!qv__watching(&t->subject->channels[QV_EMIT], slot) &&
            !qv__watching(&w->any.channels[QV_EMIT], slot)) {
            continue;
        }
        if (stops) stops[count] = qv__entity_at(qv__entities(w), slot);
        count++;
    }
    return count;
}

static route *plan_route(qv_world *w, const task *t) {
    uint32_t count = list_stops(w, t, NULL);
    if (count == 0) return NULL;
    route *r = qv__arena_take(&w->arena, qv__allocator(w), route_size(count));
    if (!r) {
        qv__dropped(w, qv__arena_failure(w), "the bubbling of", t->subject->name);
        return NULL;
    }
    *r = (route){.serial = ++w->guard.serial, .count = count};
    list_stops(w, t, r->stops);
    return r;
}

static bool move_up(qv_world *w, task *t) {
    route *r = t->as.event.route;
    while (r && r->reached < r->count && !(t->flags & TASK_STAYS_PUT)) {
        t->notice.entity = r->stops[r->reached++];
        if (!qv__entity_alive(qv__entities(w), t->notice.entity)) continue;
        qv__start_delivery(w, t);
        return true;
    }
    return false;
}

void qv__bubbling_step(qv_world *w, task *t) {
    if (t->phase == NOTICE_QUEUED) {
        t->phase = NOTICE_UNDER_WAY;
        t->as.event.route = plan_route(w, t);
        qv__start_delivery(w, t);
    }
    do {
        if (!qv__deliver_fully(w, t)) return;
    } while (move_up(w, t));

    route *r = t->as.event.route;
    if (r) qv__arena_give_back(&w->arena, qv__allocator(w), r, route_size(r->count));
    qv__task_finish(w, t);
}

bool qv__first_hearing(qv_world *w, const task *t, observer *o) {
    if (t->step.run != qv__bubbling_step || !t->as.event.route) return true;
    uint64_t *hearings = qv__tally(w, &o->first, t->as.event.route->serial);
    return hearings && ++*hearings == 1;
}
