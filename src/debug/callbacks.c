/* Listing a world's callbacks with their costs, whether or not they have run. */
#include "loop/tick.h"
#include "loop/timer.h"
#include "observer/registry.h"
#include "signal/graph/graph.h"
#include "trace/recorder.h"
#include "world/hooks.h"

enum { MOST_TRIGGERS = 4 };

typedef struct living {
    uint64_t count;
    observer *first;
} living;

typedef struct census {
    recorder *recorder;
    living *found; /* by callback, and then by kind */
    uint32_t capacity;
    bool has_failed;
} census;

/* The library's own are of no interest until they cost something. A script's has its line as its
 * name. */
static void count(census *k, unsigned kind, label l, observer *o) {
    if (!qv__site_has_place(l.site) && !(l.name && strchr(l.name, ':'))) return;
    size_t at =
        (size_t)qv__callback_index(&k->recorder->callbacks, l) * RUN_KINDS + kind - TRACED_OBSERVER;
    uint32_t known = k->capacity;
    if (!RESERVE(&k->recorder->allocator, k->found, k->capacity, at + 1)) {
        k->has_failed = true;
        return;
    }
    memset(k->found + known, 0, (k->capacity - known) * sizeof *k->found);
    if (k->found[at].count++ == 0) k->found[at].first = o;
}

static void count_in_loop(census *k, const event_loop *l) {
    EACH_IN_SLAB(const tick_system, s, &l->systems) {
        if (!s->ended) count(k, TRACED_SYSTEM, (label){.site = s->site}, NULL);
    }
    EACH_IN_SLAB(const timer, t, &l->timers) {
        if (!t->ended && t->run) count(k, TRACED_TIMER, (label){.site = t->site}, NULL);
    }
}

static void count_all(qv_world *w, census *k) {
    EACH_IN_SLAB(observer, o, qv__observers(w)) {
        if (!(o->listener.checks & OBSERVER_ENDED))
            count(k, TRACED_OBSERVER, qv__label_of(&o->listener), o);
    }
    EACH_IN_SLAB(const hook_set, set, qv__hook_sets(w)) {
        for (size_t i = 0; i < HOOK_KINDS; i++) {
            if (set->run[i]) count(k, TRACED_HOOK, (label){qv__hook_names[i], set->site}, NULL);
        }
    }
    if (qv__loop_of(w)) count_in_loop(k, qv__loop_of(w));
    if (!qv__graph(w)) return;
    EACH_IN_SLAB(const node, n, &qv__graph(w)->effects) {
        if (!(n->flags & NODE_GONE)) count(k, TRACED_EFFECT, qv__node_label(n), NULL);
    }
}

static void add_triggers(qv_world *w, message *m, observer *o) {
    int shown = 0;
    for (trigger *t = NULL; shown <= MOST_TRIGGERS && (t = qv__next_trigger(o, t)); shown++) {
        const type_record *r = qv__record_at(w, t->record);
        if (shown) qv__message_add(m, shown == MOST_TRIGGERS ? ", ..." : ", ");
        if (shown == MOST_TRIGGERS) break;
        qv__message_add(m, "%s%s%s", qv__traced_kind_name(t->kind), t->record ? " " : "",
                        t->record ? r->name : "");
    }
}

static bool visit_row(qv_world *w, const census *k, size_t at, double seconds_per_tick,
                      bool (*visit)(const callback_row *row, void *user), void *user) {
    const known_callback *c = &k->recorder->callbacks.known[at / RUN_KINDS];
    const run_costs *costs = &c->costs[at % RUN_KINDS];
    living alive = at < k->capacity ? k->found[at] : (living){0};
    if (!alive.count && !costs->runs) return true;
    message name = {0}, source = {0}, hears = {0};
    qv__add_name(&name, c->label);
    qv__message_add_place(&source, c->label.site);
    if (alive.first) add_triggers(w, &hears, alive.first);
    return visit(&(callback_row){qv__traced_kind_name((unsigned)(TRACED_OBSERVER + at % RUN_KINDS)),
                                 name.text, source.text, hears.text, alive.count, costs->runs,
                                 (double)costs->total * seconds_per_tick,
                                 (double)costs->longest * seconds_per_tick},
                 user);
}

bool qv__each_callback(qv_world *w, bool (*visit)(const callback_row *row, void *user),
                       void *user) {
    census k = {.recorder = qv__recorder(w)};
    if (!k.recorder) return true;
    count_all(w, &k);
    double seconds_per_tick = qv__nanoseconds_per_tick(k.recorder) / 1e9;
    size_t end = ((size_t)k.recorder->callbacks.count + 1) * RUN_KINDS;
    for (size_t at = RUN_KINDS; at < end && !k.has_failed; at++)
        k.has_failed = !visit_row(w, &k, at, seconds_per_tick, visit, user);
    qv__free(&k.recorder->allocator, k.found);
    return !k.has_failed;
}
