/* Everything about a chart that can be worked out once, so that no machine has to. */
#include "machine/chart/chart.h"

static chart_state *writable(qv_chart *chart, const chart_state *n) {
    return &chart->states[n->index];
}

static void link_children(qv_chart *chart) {
    EACH_STATE(n, chart) n->is_history = n->history && n->parent;
    EACH_STATE(n, chart) {
        if (n->parent) writable(chart, n->parent)->is_history = false;
        for (const chart_state *level = n; level; level = level->parent)
            n->path[level->depth] = level->index;
    }
    for (uint32_t i = chart->state_count; i-- > 0;) {
        chart_state *n = &chart->states[i];
        if (n->history) writable(chart, qv__state_meant(n))->remembers = chart->remembers = true;
        if (n->is_history) continue;
        const chart_state **first =
            n->parent ? &writable(chart, n->parent)->first_child : &chart->first_state;
        n->next_sibling = *first;
        if (*first && n->parent && n->parent->is_parallel)
            writable(chart, *first)->previous_region = n;
        *first = n;
    }
}

/* Numbers the descendants of `parent`, and gives where its lanes end. */
static uint32_t number_children(qv_chart *chart, const chart_state *parent, uint32_t *order) {
    uint32_t lane = qv__first_lane(parent), end = lane + 1, position = 0;
    EACH_STATE(n, chart) {
        if (n->parent != parent) continue;
        n->order = (uint8_t)*order;
        chart->by_order[(*order)++] = n->index;
        n->lane = (uint8_t)(n->is_history ? qv__first_lane(parent) : lane);
        if (n->is_history) continue;
        n->position = (uint8_t)position++;
        if (parent) n->outermost_parallel = parent->outermost_parallel;
        if (parent && parent->is_parallel && !n->outermost_parallel) n->outermost_parallel = parent;
        uint32_t own_end = number_children(chart, n, order);
        n->lane_count = (uint8_t)(own_end - n->lane);
        if (end < own_end) end = own_end;
        if (parent && parent->is_parallel) lane = own_end;
    }
    return end;
}

void qv__chart_lay_out_states(qv_chart *chart) {
    uint32_t order = 0;
    link_children(chart);
    chart->lane_count = number_children(chart, NULL, &order);
}

static outgoing *outgoing_for(qv_chart *chart, const chart_transition *e) {
    return e->from ? &writable(chart, e->from)->outgoing : &chart->any;
}

static transition_list *list_for(qv_chart *chart, const chart_transition *e) {
    outgoing *out = outgoing_for(chart, e);
    return e->event || e->on_any_event ? &out->on_event : &out->followed;
}

/* Gives the list its share of the array, and empties it for filling. */
static chart_transition *allot(transition_list *list, chart_transition *next) {
    uint32_t count = list->count;
    *list = (transition_list){next, 0};
    return next + count;
}

static bool fires_once(const chart_transition *e) {
    bool has_event = e->event || e->on_any_event;
    return e->after && e->from && !has_event && (!e->to || e->domain == e->from);
}

static void place_transition(qv_chart *chart, const chart_transition *given) {
    transition_list *list = list_for(chart, given);
    chart_transition *e = &list->first[list->count++];
    *e = *given;
    e->has_conditions = !e->from || e->after || e->done || e->on_any_event;
    if (fires_once(e) || (e->after && e->from && e->from->first_child)) chart->keeps_ages = true;
    chart->defers |= e->is_deferral;
    chart->hears_any_event |= e->on_any_event;
}

/* The initial ones come last, in no list. */
static void sort_transitions(qv_chart *chart, const chart_transition *given, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) list_for(chart, &given[i])->count += !given[i].is_initial;
    chart_transition *next = chart->transitions;
    for (uint32_t i = 0; i <= chart->state_count; i++) {
        outgoing *out = i < chart->state_count ? &chart->states[i].outgoing : &chart->any;
        next = allot(&out->on_event, allot(&out->followed, next));
    }
    for (uint32_t i = 0; i < count; i++) {
        if (given[i].is_initial) {
            *next = given[i];
            outgoing_for(chart, next)->initial = next;
            next++;
        } else if (!given[i].is_deferral) {
            place_transition(chart, &given[i]);
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        if (given[i].is_deferral) place_transition(chart, &given[i]);
    }
    chart->transition_count = count;
}

/* A history state with no default of its own has its parent's. */
static void lend_initial(chart_state *n) {
    const chart_transition *e = n->is_history ? n->parent->outgoing.initial : NULL;
    if (e && !n->outgoing.initial && !(e->to->is_history && e->to->parent == n->parent))
        n->outgoing.initial = e;
}

/* With regions, which state an any-transition is timed by depends on what is active. */
static void note_followed(const qv_chart *chart, chart_state *n, const transition_list *list) {
    EACH_TRANSITION(e, *list) {
        if (!e->from && e->target_count == 1 && qv__state_within(n, qv__state_meant(e->to)))
            continue;
        n->follows = true;
        n->polls |= !e->after;
        bool is_its_own = !e->from   ? chart->lane_count == 1
                          : e->after ? e->from == n && !fires_once(e)
                                     : qv__state_within(n, e->from);
        if (is_its_own) n->wake = qv__sooner(n->wake, e->after);
    }
}

static void summarise(qv_chart *chart, chart_state *n) {
    n->wake = NEVER;
    if (!n->is_final || n->parent) note_followed(chart, n, &chart->any.followed);
    EACH_STATE(other, chart) {
        if (!qv__may_be_active_with(chart, n, other)) continue;
        note_followed(chart, n, &other->outgoing.followed);
        EACH_PART(p, other) {
            if (p->does.update || p->does.update_many) n->updates |= qv__state_within(n, other);
            if (p->does.body.run) n->has_bodies = chart->has_bodies = true;
        }
    }
    if (n->updates) n->wake = 0;
    chart->has_finals |= n->is_final;
    n->does_something_on_exit = chart->exit || n->remembers;
    EACH_PART(p, n) {
        p->lane = n->lane;
        n->does_something_on_exit |= p->does.exit || p->does.body.run;
        if (p->does.update || p->does.update_many || p->does.body.run) n->runs = true;
        if (p->does.body.run && n->first_child) chart->keeps_ages = true;
    }
}

static bool is_silent(const qv_chart *chart, const chart_state *n) {
    if (chart->enter || chart->exit || chart->changed || chart->has_bodies) return false;
    if (n->first_child || n->is_final || (n->follows && n->wake == 0)) return false;
    for (const chart_state *level = n; level; level = level->parent) {
        EACH_PART(p, level) {
            if (p->does.enter || p->does.exit) return false;
        }
    }
    return true;
}

static const chart_state *timeout_of(const qv_chart *chart, const chart_state *n) {
    uint32_t count = chart->any.followed.count;
    for (const chart_state *above = n->parent; above; above = above->parent)
        count += above->outgoing.followed.count;
    const transition_list *own = &n->outgoing.followed;
    bool is_alone = count == 0 && own->count == 1;
    return is_alone && !own->first->guard && !own->first->action ? own->first->to : NULL;
}

/* Gives a state its share of something that only active states need, and says where that ends. */
typedef size_t share_fn(chart_state *n, size_t at);

/* A state's share comes after those of its ancestors and of the regions before it. */
static size_t share_out(qv_chart *chart, const chart_state *parent, size_t at, share_fn *share) {
    size_t end = at;
    EACH_CHILD(n, chart, parent) {
        size_t own_end = share_out(chart, n, share(writable(chart, n), at), share);
        if (end < own_end) end = own_end;
        if (parent && parent->is_parallel) at = own_end;
    }
    return end;
}

static size_t share_age(chart_state *n, size_t at) {
    n->age_slot = (uint8_t)(at / sizeof(micros));
    return at + sizeof(micros);
}

static size_t share_bodies(chart_state *n, size_t at) {
    EACH_PART(p, n) {
        if (!p->does.body.run) continue;
        p->body_at = (uint32_t)at;
        at += sizeof(void *);
    }
    return at;
}

static size_t lay_out_data(qv_chart *chart, chart_state *n, size_t at) {
    EACH_PART(p, n) {
        if (p->does.data_type) p->does.data_size = p->does.data_type->size;
        if (!p->does.data_size) continue;
        at = qv__round_up(at, _Alignof(max_align_t));
        chart->has_data = true;
        p->data_at = (uint32_t)at;
        at += p->does.data_size;
    }
    n->history_at = (uint32_t)at;
    if (n->remembers) at += n->lane_count;
    for (uint32_t i = 0; i < n->outgoing.followed.count; i++) {
        chart_transition *e = &n->outgoing.followed.first[i];
        if (fires_once(e)) e->fired_at = (uint32_t)at++;
        n->fires_once |= fires_once(e);
    }
    return at;
}

static size_t lay_out_storage(qv_chart *chart) {
    size_t size = chart->keeps_ages ? share_out(chart, NULL, 0, share_age) : 0;
    size = share_out(chart, NULL, size, share_bodies);
    chart->deferred_at = (uint32_t)size;
    if (chart->defers) size += sizeof(void *);
    chart->held_at = (uint32_t)size;
    size += chart->has_bodies;
    if (chart->lane_count > 1) {
        chart->lanes_at = (uint32_t)size;
        chart->jumps_at = chart->lanes_at + chart->lane_count;
        size = chart->jumps_at + chart->lane_count;
    }
    EACH_STATE(n, chart) {
        if (size <= QV_MAX_MACHINE_DATA) size = lay_out_data(chart, n, size);
    }
    return size;
}

void qv__chart_lay_out(qv_chart *chart, const chart_transition *given, uint32_t count) {
    chart->keeps_ages = chart->lane_count > 1;
    sort_transitions(chart, given, count);
    EACH_STATE(n, chart) lend_initial(n);
    for (uint32_t i = 0; i < chart->state_count; i++) summarise(chart, &chart->states[i]);
    EACH_STATE(n, chart) {
        n->silent = is_silent(chart, n);
        n->timeout = timeout_of(chart, n);
    }
    chart->storage_size = (uint32_t)lay_out_storage(chart);
}
