/* Random charts, run by the library and by w3c.c. Every callback must come in the same order and
 * see the same active states. */
#include <stdio.h>
#include <string.h>

#include "fixture.h"
#include "internal.h"
#include "w3c.h"

enum { SENDS = 24, FUEL = 7, MOST_NODES = 20, MANY_DEFERRED = 100 };

static QV_EVENT_TAG(Pang);

static model the_model;
static run_log heard;
static bool is_listening;
static char names[MODEL_STATES][8];

static bool one_in(uint64_t *seed, uint32_t n) { return random_below(seed, n) == 0; }

static int maybe_event(uint64_t *seed, uint32_t n) {
    return one_in(seed, n) ? (int)random_below(seed, MODEL_EVENTS) : NO_EVENT;
}

static int add_node(uint64_t *seed, int parent, node_kind kind) {
    model_state *s = &the_model.states[the_model.state_count];
    *s = (model_state){.parent = parent, .kind = kind};
    s->raises_on_entry = maybe_event(seed, 8);
    s->raises_on_exit = maybe_event(seed, 12);
    if (kind <= PARALLEL && one_in(seed, 10)) s->defers = 1U << random_below(seed, MODEL_EVENTS);
    return the_model.state_count++;
}

static void add_children(uint64_t *seed, int parent, int depth) {
    bool are_regions = the_model.states[parent].kind == PARALLEL;
    for (int i = 0, count = 2 + (int)random_below(seed, 2); i < count; i++) {
        if (i > 0 && the_model.state_count >= MOST_NODES) return;
        bool nests = depth < 4 && the_model.state_count < MOST_NODES - 1 &&
                     (are_regions || depth == 0 ? !one_in(seed, 5) : one_in(seed, 3));
        bool is_final = !nests && !are_regions && one_in(seed, depth ? 2 : 8);
        int s = add_node(seed, parent,
                         is_final                   ? FINAL
                         : nests && one_in(seed, 3) ? PARALLEL
                                                    : PLAIN);
        if (nests && one_in(seed, 3)) add_node(seed, s, one_in(seed, 2) ? SHALLOW : DEEP);
        if (nests) add_children(seed, s, depth + 1);
    }
}

static int meant(int s) {
    return the_model.states[s].kind >= SHALLOW ? the_model.states[s].parent : s;
}

static bool are_in_different_regions(int a, int b) {
    if (a == b || is_descendant(&the_model, a, b) || is_descendant(&the_model, b, a)) return false;
    while (!is_descendant(&the_model, b, a)) a = the_model.states[a].parent;
    return the_model.states[a].kind == PARALLEL;
}

/* At least one, and each may be active with the rest. */
static state_set random_targets(uint64_t *seed, int below, bool allows_its_history) {
    state_set targets = 0;
    for (int tries = one_in(seed, 3) ? 6 : 0; !targets || tries > 0; tries--) {
        int s = 1 + (int)random_below(seed, (uint32_t)the_model.state_count - 1);
        bool fits =
            is_descendant(&the_model, s, below) && (allows_its_history || meant(s) != below);
        for (int other = 1; other < the_model.state_count; other++)
            fits &= !(targets & only(other)) || are_in_different_regions(meant(s), meant(other));
        if (fits) targets |= only(s);
    }
    return targets;
}

static bool has_children(int s) {
    return s + 1 < the_model.state_count && the_model.states[s + 1].parent == s;
}

static model_transition *add_transition(uint64_t *seed, int source) {
    model_transition *t = &the_model.transitions[the_model.transition_count++];
    *t = (model_transition){.source = source, .raises = maybe_event(seed, 6)};
    return t;
}

static int random_state(uint64_t *seed) {
    return meant(1 + (int)random_below(seed, (uint32_t)the_model.state_count - 1));
}

static void add_random_transition(uint64_t *seed) {
    int source = random_state(seed), other = random_state(seed), scope = source;
    if (the_model.states[source].kind == FINAL) return;
    model_transition *t = add_transition(seed, source);
    while (scope > 0 && (!has_children(scope) || one_in(seed, 3)))
        scope = the_model.states[scope].parent;
    if (!one_in(seed, 7)) t->targets = random_targets(seed, scope, true);
    t->is_internal = one_in(seed, 3);
    if (one_in(seed, 4)) t->needs = other;
    uint32_t kind = random_below(seed, 16);
    t->events = kind == 0 ? 0 : kind == 1 ? UINT64_MAX : 1 + random_below(seed, 4);
    if (kind >= 12 && has_children(source))
        t->events = UINT64_C(1) << (DONE + (kind == 12 && has_children(other) ? other : source));
}

static void make_model(uint64_t *seed) {
    the_model = (model){.state_count = 1};
    add_children(seed, 0, 0);
    for (int s = 0; s < the_model.state_count; s++) {
        model_state *n = &the_model.states[s];
        if (n->kind < SHALLOW && (n->kind != PLAIN || !has_children(s))) continue;
        model_transition *t = add_transition(seed, s);
        t->is_initial = true;
        t->targets = random_targets(seed, meant(s), n->kind < SHALLOW);
        n->initial = t;
    }
    for (int i = 0; i < 2 * the_model.state_count; i++) add_random_transition(seed);
}

static const qv_type *type_of_event(int event) {
    return (const qv_type *[]){qv_type_of(Ping), qv_type_of(Pong), qv_type_of(Pang)}[event];
}

static const void *payload_of(int event) {
    static const Ping ping = {.amount = 7, .text = "seven"};
    return event == 0 ? &ping : NULL;
}

static void hear(qv_machine *m, happening what, int number, int raises) {
    if (!is_listening) return;
    state_set active = 0;
    for (int s = 1; s < the_model.state_count; s++)
        active |= qv_machine_in(m, names[s]) ? only(s) : 0;
    log_happening(&heard, what, number, active);
    const Ping *ping = qv_machine_event(m, Ping);
    if (ping) assert_string_equal(ping->text, "seven");
    if (raises != NO_EVENT)
        assert_ok(qv_machine_raise_value(m, type_of_event(raises), payload_of(raises)));
}

STATE_FN(on_entry) {
    const model_state *s = user;
    hear(m, ENTERED, (int)(s - the_model.states), s->raises_on_entry);
}

STATE_FN(on_leaving) {
    const model_state *s = user;
    hear(m, EXITED, (int)(s - the_model.states), s->raises_on_exit);
}

STATE_FN(on_transition) {
    const model_transition *t = user;
    hear(m, ACTED, (int)(t - the_model.transitions), t->raises);
    heard.fuel -= !t->is_initial;
}

GUARD(condition) {
    const model_transition *t = user;
    return heard.fuel > 0 && (!t->needs || qv_machine_in(m, names[t->needs]));
}

static void list_events(uint64_t events, const qv_type *types[MODEL_EVENTS + 1]) {
    for (int i = 0; i < MODEL_EVENTS; i++) {
        if (events >> i & 1) *types++ = type_of_event(i);
    }
    *types = NULL;
}

/* Siblings come before their children, so that indexes are not in document order. */
static void describe_children(qv_chart_builder *b, int parent) {
    for (int s = 1; s < the_model.state_count; s++) {
        model_state *n = &the_model.states[s];
        if (n->parent != parent) continue;
        const qv_type *defers[MODEL_EVENTS + 1];
        list_events(n->defers, defers);
        qv_state_desc desc = {.name = names[s],
                              .parent = parent ? names[parent] : NULL,
                              .user = n,
                              .parallel = n->kind == PARALLEL,
                              .final = n->kind == FINAL,
                              .defers = defers};
        if (n->kind >= SHALLOW) {
            desc.history = n->kind == DEEP ? QV_HISTORY_DEEP : QV_HISTORY_SHALLOW;
        } else {
            desc.enter = on_entry;
            desc.exit = on_leaving;
        }
        qv_chart_add_state(b, &desc);
    }
    for (int s = the_model.state_count - 1; s > 0; s--) {
        if (the_model.states[s].parent == parent) describe_children(b, s);
    }
}

static void describe_transition(qv_chart_builder *b, model_transition *t) {
    const char *targets[MODEL_STATES] = {0}, **next = targets;
    const qv_type *events[MODEL_EVENTS + 1];
    qv_transition_desc desc = {.from = t->source ? names[t->source] : NULL,
                               .guard = t->is_initial ? NULL : condition,
                               .user = t,
                               .action = on_transition,
                               .targets = targets,
                               .events = events,
                               .any_event = t->events == UINT64_MAX,
                               .internal = t->is_internal,
                               .initial = t->is_initial};
    list_events(desc.any_event ? 0 : t->events, events);
    for (int s = 1; s < the_model.state_count; s++) {
        if (t->targets & only(s)) *next++ = names[s];
        if (t->events == UINT64_C(1) << (DONE + s)) desc.done = names[s];
    }
    qv_chart_add_transition(b, &desc);
}

static qv_chart *chart_of_model(void) {
    for (int s = 0; s < the_model.state_count; s++)
        snprintf(names[s], sizeof names[s], "s%u", (uint8_t)s);
    qv_chart_builder *b = qv_chart_begin(.name = "random");
    describe_children(b, 0);
    for (int i = 0; i < the_model.transition_count; i++)
        describe_transition(b, &the_model.transitions[i]);
    qv_chart *chart = qv_chart_finish(b);
    assert_non_null(chart);
    return chart;
}

/* One is a single machine. The other is on an entity, and is often restored or given a new crowd.
 */
typedef struct subject {
    qv_machine *single;
    qv_world *world;
    qv_crowd *crowd;
    qv_entity entity;
} subject;

static qv_machine *machine_of(const subject *s) {
    return s->world ? qv_crowd_machine(s->crowd, qv_crowd_member_of(s->crowd, s->entity))
                    : s->single;
}

static bool is_never_same(const void *user, const void *old_user) { return false; }

static void disturb(uint64_t *seed, subject *s, qv_chart *chart) {
    is_listening = false;
    if (one_in(seed, 4)) {
        qv_image *image = qv_image_capture(s->world, QV_WORLD, NULL);
        assert_ok(qv_image_restore(image, NULL, NULL));
        qv_image_destroy(image);
    } else if (one_in(seed, 4)) {
        qv_crowd *old = s->crowd;
        s->crowd = qv_crowd_create(chart, .world = s->world);
        assert_ok(qv__crowd_copy_members(s->crowd, old, is_never_same));
        qv__crowd_give_up_members(old, s->crowd);
        qv_crowd_destroy(old);
        assert_ok(qv__crowd_take_over(s->crowd));
    }
    is_listening = true;
}

static w3c_run expected;

static void compare_logs(const subject *s, uint64_t number, int step) {
    hear(machine_of(s), RESTED, !qv_machine_running(machine_of(s)), NO_EVENT);
    log_happening(&expected.log, RESTED, expected.has_halted, expected.configuration);
    for (int i = 0; i < expected.log.count; i++) {
        if (i < heard.count && heard.notes[i] == expected.log.notes[i]) continue;
        fail_msg("chart %d, step %d, note %d: %llx in place of %llx", (int)number, step, i,
                 (unsigned long long)heard.notes[i], (unsigned long long)expected.log.notes[i]);
    }
    heard.count = expected.log.count = 0;
    heard.fuel = expected.log.fuel = FUEL;
}

static void compare(uint64_t number, bool is_on_entity) {
    uint64_t seed = number;
    make_model(&seed);
    qv_chart *chart = chart_of_model();
    expected.model = &the_model;
    expected.configuration = expected.has_halted = false;
    expected.internal.count = expected.deferred.count = 0;
    memset(expected.history_values, 0, sizeof expected.history_values);
    heard.count = expected.log.count = 0;
    heard.fuel = expected.log.fuel = FUEL;

    subject s = {.world = is_on_entity ? open_world() : NULL};
    is_listening = true;
    if (s.world) {
        s.crowd = qv_crowd_create(chart, .world = s.world);
        s.entity = qv_spawn(s.world);
        qv_crowd_attach(s.crowd, s.entity, NULL);
    } else {
        s.single = qv_machine_create(chart);
    }
    w3c_start(&expected);
    compare_logs(&s, number, 0);
    for (int step = 1; step <= SENDS && expected.deferred.count < MANY_DEFERRED; step++) {
        if (s.world) disturb(&seed, &s, chart);
        int event = (int)random_below(&seed, MODEL_EVENTS);
        assert_ok(qv_machine_send_value(machine_of(&s), type_of_event(event), payload_of(event)));
        w3c_send(&expected, event);
        compare_logs(&s, number, step);
    }
    is_listening = false;
    qv_machine_destroy(s.single);
    if (s.world) close_world(s.world);
    qv_chart_release(chart);
}

static void compare_all(uint64_t first, uint64_t count, bool is_on_entity) {
    expected.preemptions = expected.recalls = expected.parallels_done = expected.releases = 0;
    for (uint64_t number = first; number < first + count; number++) compare(number, is_on_entity);
    assert_true(expected.preemptions > 20 && expected.recalls > 20);
    assert_true(expected.parallels_done > 0 && expected.releases > 20);
}

TEST(random_charts_follow_the_w3c_algorithm) { compare_all(0, 300, false); }
TEST(so_do_members_that_are_restored_and_reloaded) { compare_all(0, 150, true); }
