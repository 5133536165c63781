/* Random charts, run as single machines and as a crowd. Every callback hashes what it sees into its
 * member's data and draws what to do from there, so any difference at all spreads. */
#include "fixture.h"
#include "validate.h"

enum { CHARTS = 200, MEMBERS = 40, STEPS = 40, MOST_STATES = 12 };

static uint64_t callbacks;

/* Few callbacks and nothing kept per member, not even history: many moves then skip the engine. */
static bool bare;

/* The charts have regions and the rest of SCXML. The members may be saved and restored too. */
static bool has_regions, is_restored;

typedef uint64_t Trace;
typedef uint8_t Entries;
static QV_DATA(Trace);
static QV_DATA(Entries);

static uint32_t draw(qv_machine *m, uint64_t salt, uint32_t bound) {
    uint64_t *trace = qv_machine_data(m);
    const char *previous = bare ? NULL : qv_machine_previous(m);
    *trace = *trace * 31 + salt;
    *trace = *trace * 31 + (uint64_t)(qv_machine_state(m) + 1) +
             (uint64_t)(previous ? previous[0] : 0) * 16;
    *trace = *trace * 31 + (uint64_t)(qv_machine_time(m) * 1e6) * 2 + qv_machine_running(m);
    const char *second = qv_machine_active(m, 1);
    *trace = *trace * 31 + (uint64_t)(second ? second[0] : 0);
    callbacks++;
    return random_below(trace, bound);
}

static void act(qv_machine *m, uint32_t what, uint32_t which) {
    const qv_chart *chart = qv_machine_chart(m);
    const char *name = qv_chart_state_name(chart, (int)which % qv_chart_state_count(chart));
    if (bare && what == 2) return;
    switch (what) {
    case 0: qv_machine_change(m, name); break;
    case 1: qv_machine_force(m, name); break;
    case 2: qv_machine_back(m); break;
    case 3: qv_machine_restart(m); break;
    case 4: qv_machine_pause(m); break;
    case 5: qv_machine_disable(m); break;
    case 6: qv_machine_clear_history(m); break;
    case 7: qv_machine_send(m, Pong); break;
    case 8: qv_machine_send(m, Ping, {.amount = (int)which}); break;
    case 9:
    case 10: qv_machine_jump(m, name); break;
    case 11:
    case 12: qv_machine_resume(m); break;
    case 13:
    case 14: qv_machine_enable(m); break;
    case 15: qv_machine_raise(m, Pong); break;
    default: break;
    }
}

static void act_at_random(qv_machine *m, uint64_t salt) {
    uint32_t what = draw(m, salt, has_regions ? 300 : 70);
    act(m, what, draw(m, salt, MOST_STATES));
}

STATE_FN(on_enter) { act_at_random(m, 1 + (uint64_t)++ * (uint8_t *)qv_machine_state_data(m)); }
STATE_FN(on_exit_state) { act_at_random(m, 2); }
STATE_FN(on_update) { act_at_random(m, 3); }

/* Being done must seldom lead to being done again, or some charts would run to their limits. */
GUARD(sometimes) {
    return draw(m, 4, qv_machine_event(m, qv_done) ? 200 : has_regions ? 12 : 4) == 0;
}

ROUTINE(on_cleanup) { draw(qv_routine_machine(r), 5 + qv_routine_cancelled(r), 1); }

static void on_update_many(const qv_members *members, void *user) {
    for (size_t i = 0; i < members->count; i++) act_at_random(qv_members_machine(members, i), 7);
}

static void on_changed(qv_machine *m, void *data, const char *from, const char *to, void *user) {
    draw(m, (uint64_t)(from ? from[0] : 0) * 256 + (uint64_t)to[0], 1);
}

ROUTINE(wander) {
    qv_machine *m = qv_routine_machine(r);
    const qv_body children[] = {{.run = wander, .cleanup = on_cleanup},
                                {.run = wander, .cleanup = on_cleanup}};
    act_at_random(m, (uint64_t)(qv_routine_dt(r) * 1e6) * 2 + qv_timed_out(r));
    uint32_t choice = draw(m, 8, 9);
    if (choice == 0) qv_routine_yield(r);
    if (choice == 1 || choice == 2) qv_routine_wait(r, draw(m, 9, 30) * 0.1);
    if (choice == 3) qv_routine_listen(r, qv_type_of(Ping), 4);
    if (choice == 4) qv_routine_listen(r, qv_type_of(Pong), QV_FOREVER);
    if (choice == 5) qv_routine_fork(r, (qv_join)draw(m, 10, 2), children, 2);
}

static const char *const names[MOST_STATES] = {"a", "b", "c", "d", "e", "f",
                                               "g", "h", "i", "j", "k", "l"};

static bool one_in(uint64_t *seed, uint32_t n) { return random_below(seed, n) == 0; }

static void ignore_loops(qv_world *w, qv_status status, const char *message, void *user) {
    if (status != QV_LOOP && status != QV_FULL) fail_msg("%s", message);
}

static void random_states(uint64_t *seed, qv_state_desc *states, uint32_t count) {
    bool bodies = !bare && !is_restored && one_in(seed, 2);
    bool nests = has_regions || one_in(seed, 2);
    for (uint32_t i = 0; i < count; i++) {
        qv_state_desc *s = &states[i];
        *s = (qv_state_desc){.name = names[i], .data_type = bare ? NULL : qv_type_of(Entries)};
        if (one_in(seed, bare ? 8 : 2)) s->enter = bare ? on_update : on_enter;
        if (one_in(seed, bare ? 8 : 2)) s->exit = on_exit_state;
        if (one_in(seed, 5)) s->update = on_update;
        if (one_in(seed, 5)) s->update_many = on_update_many;
        if (bodies && one_in(seed, 2)) s->body = (qv_body){.run = wander, .cleanup = on_cleanup};
        if (i == 0 || !nests || one_in(seed, has_regions ? 10 : 3)) continue;
        qv_state_desc *parent = &states[random_below(seed, has_regions ? (i + 1) / 2 : i)];
        s->parent = parent->name;
        if (!bare) parent->history = (qv_history)random_below(seed, 3);
        if (has_regions && one_in(seed, 3)) parent->parallel = true;
    }
}

static void add_finals_and_deferrals(uint64_t *seed, qv_state_desc *states, uint32_t count) {
    static const qv_type *const pings[] = {qv_type_of(Ping), NULL};
    for (uint32_t i = 0; i < count; i++) {
        bool may_be_final = states[i].parent && !states[states[i].parent[0] - 'a'].parallel;
        for (uint32_t k = 0; k < count; k++) may_be_final &= states[k].parent != names[i];
        states[i].final = may_be_final && one_in(seed, 4);
        if (!states[i].final && one_in(seed, 6)) states[i].defers = pings;
    }
}

static void vary_transition(uint64_t *seed, qv_transition_desc *t, const qv_state_desc *states) {
    if (t->from && states[t->from[0] - 'a'].final) t->from = states[t->from[0] - 'a'].parent;
    t->action = one_in(seed, 2) ? on_update : NULL;
    t->internal = one_in(seed, 3);
    t->any_event = !t->event && one_in(seed, 8);
    if (t->any_event) t->guard = sometimes;
    if (t->action && (t->event || (t->from && t->seconds > 0)) && one_in(seed, 2)) t->to = NULL;
}

static qv_chart *random_chart(uint64_t *seed) {
    qv_state_desc states[MOST_STATES];
    uint32_t count = has_regions ? MOST_STATES : 1 + random_below(seed, 8);
    random_states(seed, states, count);
    if (has_regions) add_finals_and_deferrals(seed, states, count);
    qv_chart_builder *b =
        qv_chart_begin(.name = "twins", .states = states, .state_count = count,
                       .changed = bare ? NULL : on_changed, .on_error = ignore_loops);
    for (uint32_t i = random_below(seed, 2 * count + 1); i > 0; i--) {
        qv_transition_desc t = {.to = names[random_below(seed, count)]};
        if (!one_in(seed, 6)) t.from = names[random_below(seed, count)];
        if (one_in(seed, 3)) t.event = one_in(seed, 2) ? qv_type_of(Ping) : qv_type_of(Pong);
        if (!one_in(seed, 3)) t.seconds = 0.3 * random_below(seed, 12);
        if (one_in(seed, 3) || (!t.event && t.seconds == 0)) t.guard = sometimes;
        if (has_regions) vary_transition(seed, &t, states);
        qv_chart_add_transition(b, &t);
    }
    return qv_chart_finish(b);
}

typedef struct {
    uint64_t trace;
    qv_machine *single;
    qv_member member;
    qv_entity entity;
} Twins;

static void disturb(uint64_t *seed, qv_crowd *crowd, Twins *twins) {
    for (int i = 0; i < MEMBERS; i++) {
        uint32_t what = random_below(seed, 60);
        uint32_t which = random_below(seed, MOST_STATES);
        act(twins[i].single, what, which);
        act(qv_crowd_machine(crowd, twins[i].member), what, which);
    }
    if (!one_in(seed, 8)) return;
    qv_crowd_send(crowd, Pong);
    for (int i = 0; i < MEMBERS; i++) qv_machine_send(twins[i].single, Pong);
}

static void restore(qv_world *w, qv_crowd *crowd, Twins *twins) {
    qv_image *image = qv_image_capture(w, QV_WORLD, NULL);
    assert_ok(qv_image_restore(image, NULL, NULL));
    qv_image_destroy(image);
    for (int i = 0; i < MEMBERS; i++) twins[i].member = qv_crowd_member_of(crowd, twins[i].entity);
}

static void compare(uint64_t number) {
    uint64_t seed = number;
    qv_chart *chart = random_chart(&seed);
    bool resumes = one_in(&seed, 2);
    bool restarts = one_in(&seed, 2);
    qv_world *w = is_restored ? qv_world_create(&(qv_world_desc){.on_error = ignore_loops}) : NULL;
    qv_crowd *crowd =
        qv_crowd_create(chart, .world = w, .data_type = qv_type_of(Trace), .history = bare ? 0 : 3,
                        .enable_resumes = resumes, .enable_restarts = restarts);
    Twins twins[MEMBERS] = {0};
    for (int step = 0; step < STEPS; step++) {
        for (Twins *t = twins; t < twins + MEMBERS; t++) {
            if (t->single && !one_in(&seed, 50)) continue;
            qv_machine_destroy(t->single);
            qv_crowd_leave(crowd, t->member);
            t->trace = random_below(&seed, UINT32_MAX);
            if (w && !t->entity) t->entity = qv_spawn(w);
            t->member =
                w ? qv_crowd_attach(crowd, t->entity, &t->trace) : qv_crowd_join(crowd, &t->trace);
            t->single = qv_machine_create(chart, .data = &t->trace, .history = 3,
                                          .enable_resumes = resumes, .enable_restarts = restarts);
        }
        disturb(&seed, crowd, twins);
        if (w && one_in(&seed, 4)) restore(w, crowd, twins);
        double dt = random_below(&seed, 8) / 9.0;
        qv_crowd_step(crowd, dt);
        assert_true(member_table_is_valid(&crowd->table));
        for (Twins *t = twins; t < twins + MEMBERS; t++) {
            qv_machine_update(t->single, dt);
            if (draw(t->single, 0, UINT32_MAX) ==
                draw(qv_crowd_machine(crowd, t->member), 0, UINT32_MAX))
                continue;
            fail_msg("chart %d, step %d, member %d", (int)number, step, (int)(t - twins));
        }
    }
    for (int i = 0; i < MEMBERS; i++) qv_machine_destroy(twins[i].single);
    qv_crowd_destroy(crowd);
    if (w) qv_world_destroy(w);
    qv_chart_release(chart);
}

static void compare_all(uint64_t charts) {
    callbacks = 0;
    for (uint64_t number = 0; number < charts; number++) compare(number);
    assert_true(callbacks > 3 * charts * MEMBERS * STEPS);
    bare = has_regions = is_restored = false;
}

TEST(members_have_the_same_histories_as_single_machines) { compare_all(CHARTS); }

TEST(so_do_members_whose_moves_run_no_callback) {
    bare = true;
    compare_all(CHARTS);
}

TEST(so_do_members_with_regions) {
    has_regions = true;
    compare_all(CHARTS / 8);
}

TEST(so_do_members_with_regions_that_are_often_restored) {
    has_regions = is_restored = true;
    compare_all(CHARTS / 10);
}
