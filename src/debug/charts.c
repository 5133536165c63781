/* Showing a world's machines, and saying why one is in its states. */
#include "base/text.h"
#include "debug/why.h"
#include "machine/crowd/crowd.h"
#include "machine/tracing.h"
#include "state/entity_states.h"

enum { MOST_EDGES = 512, LONGEST_CONDITION = 96 };

typedef struct edge_list {
    size_t count;
    chart_edge edges[MOST_EDGES];
    char texts[MOST_EDGES][LONGEST_CONDITION];
} edge_list;

/* NULL for a single machine's. */
static qv_crowd *crowd_of(runner *r) {
    return r->kind->id_of ? CONTAINER_OF(r, qv_crowd, runner) : NULL;
}

static bool is_shown(runner *r) { return !crowd_of(r) || !qv__crowd_is_hidden(crowd_of(r)); }

#define EACH_RUNNER(r, w)                                                                          \
    for (chain *link_ = *qv__runners(w); link_; link_ = link_->next)                               \
        for (runner *r = CONTAINER_OF(link_, runner, in_world); r && is_shown(r); r = NULL)

static void add_edges(edge_list *all, const chart_transition *e) {
    message m = {0};
    if (e->done) {
        qv__message_add(&m, " when %s is done", e->done->name);
    } else if (e->event || e->on_any_event) {
        qv__message_add(&m, " %s %s", e->is_deferral ? "defers" : "on",
                        e->event ? e->event->name : "any event");
    }
    if (e->after) qv__message_add(&m, " after %g s", qv__micros_to_seconds(e->after));
    if (e->guard) qv__message_add(&m, " if its guard passes");
    for (uint32_t i = 0; (i == 0 || i < e->target_count) && all->count < MOST_EDGES; i++) {
        char *text = all->texts[all->count];
        qv__copy_as_line(text, LONGEST_CONDITION, m.length ? m.text + 1 : "at once");
        all->edges[all->count++] = (chart_edge){e->from ? e->from->index : QV_NO_STATE,
                                                e->to ? e->targets[i] : QV_NO_STATE, text};
    }
}

/* It loads no machine of the crowd's own, as the program may be holding that. */
static bool count_members(runner *r, qv_entity member, chart_view *view) {
    qv_crowd *c = crowd_of(r);
    const entity_link *link = member ? qv__link_of(c, member) : NULL;
    uint32_t row = link ? qv__members_find(&c->table, link->member.id) : NO_MEMBER;
    if (member && row == NO_MEMBER) return false;
    qv_machine loaded = {.runner = r};
    if (member) qv__crowd_load(c, &loaded, row);
    const qv_machine *one = member ? &loaded : c ? NULL : r->running;
    view->members = one ? 1 : qv_crowd_count(c, NULL);
    EACH_STATE(n, r->options.chart) {
        view->counts[n->index] = one ? qv__is_active(one, n) : qv_crowd_count(c, n->name);
        view->is_parallel[n->index] = n->is_parallel;
    }
    return true;
}

bool qv__each_chart(qv_world *w, qv_entity member,
                    bool (*visit)(const chart_view *view, void *user), void *user) {
    edge_list *all = *qv__runners(w) ? qv__alloc(LIBC_ALLOCATOR, sizeof *all) : NULL;
    bool goes_on = all || !*qv__runners(w);
    EACH_RUNNER(r, w) {
        const qv_chart *chart = r->options.chart;
        message source = {0};
        chart_view view = {qv__traced_name(r), source.text, chart, .is_crowd = crowd_of(r)};
        if (!goes_on || !all || !count_members(r, member, &view)) continue;
        qv__message_add_place(&source, qv__machine_site(r));
        all->count = 0;
        for (uint32_t i = 0; i < chart->transition_count; i++) {
            if (!chart->transitions[i].is_initial) add_edges(all, &chart->transitions[i]);
        }
        view.edges = all->edges;
        view.edge_count = all->count;
        goes_on = visit(&view, user);
    }
    qv__free(LIBC_ALLOCATOR, all);
    return goes_on;
}

static void pick_moves(id_picks *p, const runner *r, qv_entity e) {
    const recorder *trace = qv__recorder(p->world);
    for (uint32_t lane = 0; lane < r->options.chart->lane_count; lane++) {
        uint64_t id =
            qv__latest_of(trace, (subject){.slot = qv__slot(e), .other = qv__region_key(r) + lane});
        const trace_record *move = qv__find_record(trace, id).record;
        if (move && move->entity == e) qv__pick_chain(p, id, UINT32_MAX, false);
    }
}

qv_trace *qv__take_why_of_machine(qv_world *w, const char *name, qv_entity e) {
    if (e && !qv__entity_alive(qv__entities(w), e))
        return qv__take_why_of_value(w, NULL, e, QV_NONE);
    id_picks p = {.world = w};
    EACH_RUNNER(r, w) {
        if (qv__recorder(w) && strcmp(qv__traced_name(r), name) == 0) pick_moves(&p, r, e);
    }
    return qv__take_picks(&p);
}

bool qv__is_computed_state(qv_world *w, const qv_type *type) {
    const type_record *r = qv__known(w, type);
    return r && r->traits & TRAIT_STATE && r->traits & TRAIT_DERIVED && qv__rule(r)->from.compute;
}
