#include "undo/random_game.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "machine/crowd/crowd.h"
#include "machine/deferred.h"
#include "machine/validate.h"
#include "react/validate.h"
#include "signal/validate.h"

enum { PLACES = 12, KEPT = 4, FUEL = 12, FILLERS = 250 };

typedef struct {
    int64_t seed;
    int fuel, serial;
} Dice;
QV_COMPONENT(Dice, QV_FIELDS(seed, fuel, serial));

typedef struct {
    qv_entity at[PLACES];
} Cast;
QV_COMPONENT(Cast, QV_FIELDS(QV_ENTITY(at)));

typedef struct {
    qv_observer observers[KEPT];
    qv_timer timers[KEPT];
    qv_cleanup cleanups[KEPT];
    qv_signal signals[KEPT];
    qv_effect effects[KEPT];
    qv_list view;
    qv_system system;
    qv_clock clock;
} Handles;
QV_COMPONENT(Handles, .transient = true);

typedef struct {
    int n;
} Serial, Life, Power, Likes, Holds, Poke, Reap, Rare;
typedef struct {
    float x, y;
} Spot;
typedef struct {
    const char *text;
} Label, Rumour, Shout;
typedef struct {
    int id;
    const char *text;
} Ware;
typedef struct {
    uint64_t hash;
} Summary;
typedef enum { CALM, ANGRY, ASLEEP } Mood;
typedef enum { IDLE, BUSY } Duty;
QV_COMPONENT(Serial, QV_FIELDS(n));
QV_COMPONENT(Life, QV_FIELDS(n));
QV_COMPONENT(Power, QV_FIELDS(n));
QV_COMPONENT(Rare, QV_FIELDS(n));
QV_COMPONENT(Spot, QV_FIELDS(x, y));
QV_COMPONENT(Label, QV_FIELDS(text));
QV_TAG(Burning);
QV_RELATION(Likes, QV_FIELDS(n));
QV_RELATION(Holds, QV_FIELDS(n), .exclusive = true, .acyclic = true, .despawn_source = true);
QV_RELATION(Rumour, QV_FIELDS(text));
QV_EVENT(Poke, QV_FIELDS(n));
QV_EVENT(Reap, QV_FIELDS(n));
QV_EVENT(Shout, QV_FIELDS(text), .bubbles = true);
QV_DATA(Ware, QV_FIELDS(id, text));
QV_DATA(
    Summary); /* never equal to another, so its readers would notice any run that is left over */
QV_STATE(Mood);
QV_STATE(Duty);

static QV_MATCHER(calm, QV_IS(Mood, CALM));
static QV_MATCHER(awake, QV_IS_ONE_OF(Mood, CALM, ANGRY));

static const char *const words[] = {"oak", "elm", "ash"};

static void mix(uint64_t *hash, uint64_t number) {
    *hash = (*hash ^ number) * 0x100000001B3U;
    *hash ^= *hash >> 31;
}

static uint32_t roll(qv_world *w, uint32_t bound) {
    Dice *dice = qv_quiet_edit(w, QV_WORLD, Dice);
    uint64_t seed = (uint64_t)dice->seed;
    uint32_t number = random_below(&seed, bound);
    dice->seed = (int64_t)seed;
    return number;
}

static int roll_int(qv_world *w, uint32_t bound) { return (int)roll(w, bound); }
static qv_entity anyone(qv_world *w) { return qv_get(w, QV_WORLD, Cast)->at[roll(w, PLACES)]; }
static Handles *handles(qv_world *w) { return qv_edit(w, QV_WORLD, Handles); }

static uint64_t serial_of(qv_world *w, qv_entity e) {
    const Serial *serial = qv_get(w, e, Serial);
    return serial ? (uint64_t)serial->n : 0;
}

static void mix_value(uint64_t *hash, const qv_type *type, const void *value) {
    if (!value || type == qv_type_of(qv_parent)) {
        mix(hash, value != NULL);
    } else if (type->fields && type->fields[0].kind == QV_KIND_STRING) {
        for (const char *c = *(const char *const *)value; c && *c; c++) mix(hash, (uint64_t)*c);
    } else {
        for (size_t i = 0; i < type->size; i++) mix(hash, ((const uint8_t *)value)[i]);
    }
}

static void write_down(game *g, uint64_t *hash, const qv_notice *n, uint64_t who) {
    if (g->muted) return;
    mix(hash, who);
    mix(hash, n->kind);
    if (hash == &g->rules) mix(hash, serial_of(g->world, n->entity));
    if (n->type) mix_value(hash, n->type, n->before);
    if (n->type) mix_value(hash, n->type, n->after);
}

/* Callbacks that the game makes as it goes */

static void act(game *g);

static void use_fuel(game *g) {
    if (qv_get(g->world, QV_WORLD, Dice)->fuel <= 0 || roll(g->world, 3)) return;
    qv_edit(g->world, QV_WORLD, Dice)->fuel--;
    act(g);
}

OBSERVER(react) {
    game *g = qv_world_user(w);
    write_down(g, &g->rules, n, user ? *(const uint64_t *)user : 0);
    g->rule_count += !g->muted;
    if (g->interrupt) g->interrupt(g);
    if (n->type == qv_type_of(Poke) && !roll(w, 4)) qv_amend(n, Poke)->n++;
    if (n->kind == QV_EMIT && !roll(w, 9)) qv_stop(n);
    use_fuel(g);
}

static void *new_user(game *g) {
    uint64_t *user = malloc(sizeof *user);
    *user = roll(g->world, 1000);
    g->live_users++;
    return user;
}

static void free_user(qv_world *w, void *user) {
    game *g = qv_world_user(w);
    if (!g->muted) mix(&g->releases, *(uint64_t *)user);
    g->live_users--;
    free(user);
}

static void note_run(game *g, const void *user) {
    if (!g->muted) mix(&g->rules, *(const uint64_t *)user);
    use_fuel(g);
}

static void on_timer(qv_world *w, const qv_timer_call *call, void *user) {
    note_run(qv_world_user(w), user);
}

static void on_frame(qv_world *w, const qv_frame *frame, void *user) {
    note_run(qv_world_user(w), user);
}

static void note_cleanup(qv_world *w, void *unused) {
    game *g = qv_world_user(w);
    if (!g->muted) mix(&g->releases, 7);
}

static qv_owner any_owner(qv_world *w, qv_entity e) {
    switch (roll(w, 5)) {
    case 0: return qv_owned_by_component(e, Life);
    case 1:
        return (qv_owner){QV_OWNER_SCOPE, e, qv_type_of(Mood),
                          .patterns = roll(w, 2) ? calm : awake};
    case 2: return qv_owned_by_link(e, qv_target(w, e, Holds), Holds);
    default: return qv_owned_by(e);
    }
}

static qv_trigger any_trigger(qv_world *w, qv_entity e) {
    const qv_trigger all[] = {qv_on_change(Life), qv_on_event(Poke), qv_on_despawn(),
                              qv_on_remove(Label)};
    return qv_at(e, all[roll(w, 4)]);
}

static void act_on_observer(game *g, qv_entity e) {
    qv_world *w = g->world;
    uint32_t i = roll(w, KEPT), choice = roll(w, 9);
    qv_observer o = qv_get(w, QV_WORLD, Handles)->observers[i];
    qv_trigger on = any_trigger(w, e);
    if (choice < 4) {
        qv_owner owner = choice < 2 ? any_owner(w, anyone(w)) : (qv_owner){0};
        o = qv_observe(w, .on = {on}, .run = react, .once = choice & 1, .owner = owner,
                       .user = new_user(g), .release = free_user, .transient = true);
        handles(w)->observers[i] = o;
    }
    if (choice == 4) qv_observer_revoke(w, o);
    if (choice == 5) (roll(w, 2) ? qv_observer_pause : qv_observer_resume)(w, o);
    if (choice == 6) qv_observer_add(w, o, on);
    if (choice == 7) qv_observer_drop(w, o, on);
    if (choice == 8) qv_observer_run(w, o, e);
}

static qv_timer start_data_timer(qv_world *w, qv_entity e, qv_clock clock) {
    double after = 0.25 * (1 + roll(w, 12));
    int n = roll_int(w, 50);
    switch (roll(w, 5)) {
    case 0: return qv_remove_after(w, e, after, Life);
    case 1: return qv_set_after(w, e, after, Label, {words[n % 3]});
    case 2: return qv_tween(w, e, Spot, x, .to = n, .seconds = after);
    case 3: return qv_despawn_after(w, e, 4 * after);
    default:
        return qv_timer_start(w, .after = after, .every = n % 2, .event = qv_value_of(Poke, {n}),
                              .target = e, .owner = any_owner(w, e), .clock = clock);
    }
}

static void act_on_time(game *g, qv_entity e) {
    qv_world *w = g->world;
    const Handles h = *qv_get(w, QV_WORLD, Handles);
    uint32_t i = roll(w, KEPT), choice = roll(w, 14);
    qv_timer t = h.timers[i];
    qv_clock clock = qv_clock_alive(w, h.clock) ? h.clock : QV_MAIN_CLOCK;
    if (choice < 3) t = start_data_timer(w, e, clock);
    if (choice == 3) {
        qv_owner owner = any_owner(w, e);
        t = qv_timer_start(w, .every = 0.5, .run = on_timer, .owner = owner, .clock = clock,
                           .user = new_user(g), .release = free_user, .transient = true);
    }
    if (choice <= 3) handles(w)->timers[i] = t;
    if (choice == 4) qv_timer_cancel(w, t);
    if (choice == 5) qv_timer_restart(w, t, 0.75);
    if (choice == 6) (roll(w, 2) ? qv_timer_pause : qv_timer_resume)(w, t);
    if (choice == 7 && qv_timer_period(w, t) > 0) qv_timer_set_period(w, t, 1.5);
    if (choice == 8 && !clock.id) {
        clock = qv_clock_create(w, .owner = qv_owned_by(e));
        handles(w)->clock = clock;
    }
    if (choice == 9 && clock.id) qv_clock_set_scale(w, clock, 1 + roll(w, 2));
    if (choice == 10 && clock.id) qv_clock_set_paused(w, clock, roll(w, 2));
    if (choice == 11) qv_system_remove(w, h.system);
    if (choice == 12) {
        qv_system made =
            qv_system_add(w, .tick = g->tick, .run = on_frame, .owner = qv_owned_by(e),
                          .user = new_user(g), .release = free_user, .transient = true);
        handles(w)->system = made;
    }
    if (choice == 13 && roll(w, 2)) qv_cleanup_cancel(w, h.cleanups[i]);
    if (choice == 13) {
        qv_cleanup made = qv_cleanup_create(w, any_owner(w, e), note_cleanup, NULL);
        handles(w)->cleanups[i] = made;
    }
}

/* Signals. What effects and watchers see goes with the mirrors, and is written down even when that
 * is muted, as they may never run for what is dropped. */

static int read_int(qv_world *w, qv_signal s) {
    const int *n = qv_signal_try_get(w, s, int);
    return n ? *n : -1;
}

static int power_of(qv_world *w, qv_entity e) {
    const Power *power = qv_get(w, e, Power);
    return power ? power->n : -1;
}

static void mix_entities(qv_world *w, uint64_t *hash, qv_list l) {
    for (size_t i = 0; i < qv_list_count(w, l); i++)
        mix(hash, serial_of(w, qv_list_get(w, l, i, qv_entity)));
}

static void mix_wares(qv_world *w, uint64_t *hash, qv_list l) {
    for (size_t i = 0; i < qv_list_count(w, l); i++) {
        Ware ware = qv_list_get(w, l, i, Ware);
        mix(hash, 256U * (uint64_t)ware.id + (uint8_t)(ware.text ? *ware.text : 0));
    }
}

/* What it reads depends on the bar. */
static void summarize(qv_world *w, void *user) {
    const game *g = user;
    int bar = read_int(w, g->bar);
    uint64_t hash = (uint64_t)power_of(w, qv_get(w, QV_WORLD, Cast)->at[bar]);
    if (bar % 2) mix_entities(w, &hash, g->strong);
    if (bar % 3) mix_wares(w, &hash, g->bag);
    if (bar == 5) qv_set_failure(w, QV_INVALID, "five");
    qv_set_result(w, Summary, {hash});
}

static uint64_t read_summary(const game *g) {
    const Summary *summary = qv_signal_try_get(g->world, g->summary, Summary);
    return summary ? summary->hash : 5;
}

/* In a kept trial a derived value outlasts its absence, which may save a run. */
static void show_summary(qv_world *w, void *user) {
    game *g = user;
    uint64_t seen = read_summary(g);
    assert_false(qv_in_trial(w));
    if (!g->ignores_rows) mix(&g->mirrors, seen);
}

static void show_total(qv_world *w, void *user) {
    game *g = user;
    const double *total = qv_signal_try_get(w, g->total, double);
    if (total) mix(&g->mirrors, (uint64_t)(int64_t)*total);
}

/* Which rows are said to move is not defined. */
static void watch_rows(qv_world *w, const qv_diff *diffs, size_t count, void *user) {
    game *g = qv_world_user(w);
    assert_false(qv_in_trial(w));
    mix(&g->mirrors, 1);
    for (size_t i = 0; i < count; i++) {
        if (diffs[i].kind != QV_ROW_MOVED) mix(&g->mirrors, diffs[i].kind);
    }
}

static qv_signal *keep_signal(game *g, qv_signal s) {
    qv_signal *kept = malloc(sizeof *kept);
    *kept = s;
    g->live_users++;
    return kept;
}

static void free_signal(qv_world *w, void *user) {
    ((game *)qv_world_user(w))->live_users--;
    free(user);
}

static void add_bar(qv_world *w, void *user) {
    const game *g = qv_world_user(w);
    qv_set_result(w, int, read_int(w, *(qv_signal *)user) + read_int(w, g->bar));
}

static void show_signal(qv_world *w, void *user) {
    mix(&((game *)qv_world_user(w))->mirrors, (uint64_t)read_int(w, *(qv_signal *)user));
    qv_effect_cleanup(w, note_cleanup, NULL);
}

static bool is_over_bar(qv_world *w, const void *item, void *user) {
    return power_of(w, *(const qv_entity *)item) > read_int(w, ((game *)user)->bar);
}

static int by_life(qv_world *w, qv_entity a, qv_entity b, void *user) {
    int order = qv_get(w, a, Life)->n - qv_get(w, b, Life)->n;
    return order ? order : (int)serial_of(w, a) - (int)serial_of(w, b);
}

static double life_of(qv_world *w, const void *item, void *user) {
    return qv_get(w, *(const qv_entity *)item, Life)->n;
}

static int by_text(qv_world *w, const void *a, const void *b, void *user) {
    return strcmp(((const Ware *)a)->text, ((const Ware *)b)->text);
}

static void add_signals(game *g) {
    qv_world *w = g->world;
    g->bar = qv_signal_create(w, qv_value_of(int, 3));
    g->bag = qv_list_create(w, Ware, .key = "id");
    g->ranking = qv_live_list_create(w, .with = QV_TYPES(Life), .compare = by_life);
    g->strong = qv_list_view_create(w, g->ranking, .filter = is_over_bar, .user = g);
    g->total = qv_list_aggregate(w, g->strong, QV_SUM, .measure = life_of);
    g->summary = qv_computed_create(w, Summary, .run = summarize, .user = g);
    qv_effect_create(w, .run = show_summary, .user = g);
    qv_effect_create(w, .run = show_total, .user = g);
    qv_list_watch(w, g->strong, .run = watch_rows);
    qv_list_watch(w, g->bag, .run = watch_rows);
}

static void act_on_list(game *g) {
    qv_world *w = g->world;
    Ware ware = {.id = roll_int(w, 6)}, both[2] = {{5 - ware.id, words[0]}, {ware.id, words[1]}};
    ware.text = words[roll(w, 3)];
    const qv_type *type = qv_type_of(Ware);
    size_t at = qv_list_find_value(w, g->bag, type, &ware);
    uint32_t choice = roll(w, 7);
    if (choice == 0) {
        qv_list_assign(w, g->bag, Ware, both, 2);
    } else if (at == QV_LIST_END) {
        qv_list_insert_value(w, g->bag, choice % 2 ? 0 : QV_LIST_END, type, &ware);
    } else if (choice < 3) {
        qv_list_remove(w, g->bag, at);
    } else if (choice < 5) {
        qv_list_move(w, g->bag, at, 0);
    } else {
        qv_list_update_value(w, g->bag, type, &ware);
    }
}

static void act_on_signal(game *g, qv_entity e) {
    qv_world *w = g->world;
    Handles h = *qv_get(w, QV_WORLD, Handles);
    uint32_t i = roll(w, KEPT), choice = roll(w, 12);
    qv_owner owner = roll(w, 2) ? any_owner(w, e) : (qv_owner){0};
    qv_signal s = h.signals[i];
    if (choice == 0) h.signals[i % 2] = qv_signal_create(w, qv_value_of(int, 1), .owner = owner);
    if (choice == 1) {
        h.signals[2 + i % 2] =
            qv_computed_create(w, int, .run = add_bar, .owner = owner, .user = keep_signal(g, s),
                               .release = free_signal);
    }
    if (choice == 2) {
        h.effects[i] = qv_effect_create(w, .run = show_signal, .owner = owner,
                                        .user = keep_signal(g, s), .release = free_signal);
    }
    if (choice == 3) h.view = qv_list_view_create(w, g->bag, .compare = by_text, .owner = owner);
    if (choice == 4) h.effects[i] = qv_list_watch(w, h.view, .run = watch_rows);
    if (choice <= 4) *handles(w) = h;
    if (choice == 5) qv_signal_dispose(w, s);
    if (choice == 6) qv_effect_dispose(w, h.effects[i]);
    if (choice == 7) qv_list_dispose(w, h.view);
    if (choice == 8) qv_signal_set(w, h.signals[i % 2], int, roll_int(w, 3));
    if (choice == 9 && i < 2 && qv_signal_type(w, s))
        qv_observe(w, .on = {qv_on_signal(w, s)}, .run = react, .once = true, .transient = true);
    if (choice > 9) qv_signal_set(w, g->bar, int, roll_int(w, PLACES));
}

static void read_signals(game *g, uint64_t *hash) {
    qv_world *w = g->world;
    const Handles *h = qv_get(w, QV_WORLD, Handles);
    mix(hash, read_summary(g));
    mix_wares(w, hash, h->view);
    for (int i = 0; i < KEPT; i++)
        mix(hash, 2 * (uint64_t)read_int(w, h->signals[i]) + qv_effect_alive(w, h->effects[i]));
}

/* Machines and routines */

typedef enum { RESTING, ALERT } Stance;
typedef struct {
    int n;
} Tally;
static QV_STATE(Stance);
static QV_DATA(Tally, QV_FIELDS(n));

static const char *const guard_states[] = {"resting", "alert", "hunting", "lost", "dark", "lit"};

/* The order of members goes by when their routines ran, which a kept trial changes. */
static void on_state(qv_machine *m, void *data, void *user) {
    game *g = qv_world_user(qv_machine_world(m));
    if (data) ((Tally *)data)->n++;
    if (g->ignores_rows) return;
    if (!g->muted)
        mix(&g->rules, 256 * serial_of(g->world, qv_machine_entity(m)) + qv_machine_state(m));
    g->machine_depth++;
    if (g->interrupt) g->interrupt(g);
    use_fuel(g);
    g->machine_depth--;
}

static void burn(qv_machine *m, void *data, void *user) {
    on_state(m, data, user);
    Tally *burnt = qv_machine_state_data(m);
    if (burnt && ++burnt->n % 3 == 0) qv_machine_jump(m, "dark");
}

static void count_pokes(qv_routine *r, void *locals, void *user) {
    game *g = qv_world_user(qv_routine_world(r));
    uint64_t *heard = locals;
    assert_false(qv_in_trial(g->world));
    QV_BEGIN(r);
    for (;;) {
        g->routines += ++*heard;
        QV_WAIT_EVENT(r, Poke);
        mix(heard, (uint64_t)qv_heard(r, Poke)->n);
        QV_WAIT_EVENT_FOR(r, Reap, 0.5);
    }
    QV_END(r);
}

static void stop_counting(qv_routine *r, void *locals, void *user) {
    ((game *)qv_world_user(qv_routine_world(r)))->routines += 3 * *(uint64_t *)locals;
}

static const qv_body counter = {
    .run = count_pokes, .locals_size = sizeof(uint64_t), .cleanup = stop_counting};

static qv_chart *guard_chart(const qv_type *shown) {
    return qv_chart_create(
        QV_STATES(
            {.name = "on duty", .parallel = true},
            {.name = "stance", .parent = "on duty", .shown_as = shown},
            {.name = "resting", .parent = "stance", .enter = on_state},
            {.name = "alert",
             .parent = "stance",
             .history = QV_HISTORY_SHALLOW,
             .exit = on_state,
             .defers = QV_TYPES(Shout)},
            {.name = "hunting", .parent = "alert", .body = counter},
            {.name = "lost", .parent = "alert"}, {.name = "lamp", .parent = "on duty"},
            {.name = "dark", .parent = "lamp"},
            {.name = "lit", .parent = "lamp", .update = burn, .data_type = qv_type_of(Tally)}),
        QV_TRANSITIONS({"resting", "alert", .event = qv_type_of(Poke)},
                       {"resting", .event = qv_type_of(Shout), .action = on_state},
                       {"hunting", "lost", .seconds = 1.5}, {"alert", "resting", .seconds = 2},
                       {"lost", "hunting", .event = qv_type_of(Poke)},
                       {"dark", "lit", .event = qv_type_of(Reap)}));
}

static qv_crowd *make_crowd(qv_world *w, const char *name, double rate, qv_owner owner) {
    qv_chart *chart = guard_chart(strcmp(name, "guards") == 0 ? qv_type_of(Stance) : NULL);
    qv_crowd *made = qv_crowd_create(chart, .world = w, .name = name, .rate = rate, .owner = owner,
                                     .data_type = qv_type_of(Tally), .history = 3);
    qv_chart_release(chart);
    return made;
}

static void add_machines(game *g) {
    g->guards = make_crowd(g->world, "guards", 4, (qv_owner){0});
    g->moles = make_crowd(g->world, "moles", 0, (qv_owner){0});
    qv_chart *chart = guard_chart(NULL);
    g->single = qv_machine_create(chart, .world = g->world, .rate = 4);
    qv_chart_release(chart);
}

static qv_machine *machine_of(qv_crowd *c, qv_entity e) {
    return qv_crowd_machine(c, qv_crowd_member_of(c, e));
}

static void drive(qv_world *w, qv_machine *m, uint32_t choice, const char *state) {
    Tally *tally = choice == 0 ? qv_machine_data(m) : NULL;
    if (tally) tally->n += 100;
    if (choice == 1 || choice == 2) qv_machine_change(m, state);
    if (choice == 3) qv_machine_jump(m, state);
    if (choice == 4) qv_machine_back(m);
    if (choice == 5) qv_machine_send(m, Shout, {words[1]});
    if (choice == 6) qv_machine_raise(m, Poke, {2});
    if (choice == 7) (qv_machine_paused(m) ? qv_machine_resume : qv_machine_pause)(m);
    if (choice == 8) (qv_machine_current(m) ? qv_machine_disable : qv_machine_enable)(m);
}

static void act_on_machine(game *g, qv_entity e) {
    qv_world *w = g->world;
    uint32_t choice = roll(w, 17), which = roll(w, 8);
    const char *state = guard_states[roll(w, 6)];
    qv_crowd *visitors = qv_find_crowd(w, "visitors");
    qv_crowd *c = which == 0 && visitors ? visitors : which < 5 ? g->guards : g->moles;
    if (choice < 9)
        drive(w, which == 7 && !g->is_all_data ? g->single : machine_of(c, e), choice, state);
    if (choice >= 9 && choice < 12 && !qv_crowd_member_of(c, e).id) qv_crowd_attach(c, e, NULL);
    if (choice == 12) qv_crowd_leave(c, qv_crowd_member_of(c, e));
    if (choice == 13 && !g->machine_depth) qv_crowd_step(g->moles, 0.75);
    if (choice == 14 && qv_has(w, e, Stance)) qv_set(w, e, Stance, (Stance)(which % 2));
    if (g->is_all_data || !qv_alive(w, e) || qv_dying(w, e)) return;
    if (choice == 15) qv_task_start(w, .body = counter, .entity = e, .transient = true);
    if (choice != 16 || g->ignores_rows) return;
    if (visitors && which < 2) qv_crowd_destroy(visitors);
    if (!visitors) make_crowd(w, "visitors", 2, qv_owned_by(e));
}

static void mix_machine(uint64_t *hash, const qv_machine *m) {
    mix(hash, m != NULL);
    if (!m) return;
    for (uint32_t lane = 0; lane < 2 && m->enabled; lane++) mix(hash, qv__leaf_in(m, lane)->index);
    mix(hash, (uint64_t)(1e6 * qv_machine_time(m)) + qv_machine_paused(m));
    mix(hash, *m->jump + 256U * (m->previous ? m->previous->index : 0));
    mix_value(hash, qv_type_of(Tally), qv_machine_data(m));
    EACH_DEFERRED(d, m) mix_value(hash, d->type, d->payload);
}

/* Changes of data */

static void spawn_one(qv_world *w) {
    int serial = ++qv_edit(w, QV_WORLD, Dice)->serial, life = roll_int(w, 20);
    qv_entity e = roll(w, 2)
                      ? qv_spawn_with(w, qv_value_of(Serial, {serial}), qv_value_of(Life, {life}),
                                      qv_value_of(Spot, {(float)life, 1}), qv_value_of(Mood, CALM))
                      : qv_spawn(w);
    if (!qv_has(w, e, Serial)) qv_set(w, e, Serial, {serial});
    uint32_t place = roll(w, PLACES);
    for (int tries = 0; tries < PLACES && qv_alive(w, qv_get(w, QV_WORLD, Cast)->at[place]);
         tries++)
        place = (place + 1) % PLACES;
    qv_despawn(w, qv_get(w, QV_WORLD, Cast)->at[place]);
    qv_edit(w, QV_WORLD, Cast)->at[place] = e;
}

ROWS(drift) {
    Spot *spots = qv_edit_column(rows, Spot);
    for (size_t i = 0; i < rows->count; i++) spots[i].y++;
}

ROWS(note_visits) {
    game *g = qv_world_user(w);
    for (size_t i = 0; i < rows->count && !g->muted && !g->ignores_rows; i++)
        mix(&g->rules, serial_of(w, qv_row_entity(rows, i)));
}

static void act_on_value(game *g, qv_entity e) {
    qv_world *w = g->world;
    int n = roll_int(w, 20);
    Life *life;
    Label *label;
    switch (roll(w, 17)) {
    case 0:
    case 1: qv_set(w, e, Life, {n}); break;
    case 2:
        if ((life = qv_try_edit(w, e, Life))) life->n -= n;
        break;
    case 3: qv_remove(w, e, Life); break;
    case 4: qv_set(w, e, Label, {words[n % 3]}); break;
    case 5:
        if ((label = qv_try_edit(w, e, Label))) qv_assign_string(w, &label->text, words[n % 3]);
        break;
    case 6: qv_remove(w, e, Label); break;
    case 7: (void)(n % 2 ? qv_set(w, e, Burning) : qv_remove(w, e, Burning)); break;
    case 8: qv_set(w, e, Spot, {(float)n, 0}); break;
    case 9: qv_set(w, e, qv_name, {words[n % 2]}); break;
    case 10: (void)(n % 3 ? qv_enable(w, e) : qv_disable(w, e)); break;
    case 11: qv_query(w, .terms = {qv_edits(Spot), qv_reads(Life)}, .run = drift); break;
    case 12: qv_query(w, .terms = {qv_reads(Spot)}, .changed = g->moved, .run = note_visits); break;
    case 13: qv_query(w, .terms = {qv_reads(Serial)}, .run = note_visits); break;
    case 14: (void)(n ? qv_remove(w, e, Rare) : qv_set(w, e, Rare, {n})); break;
    default:
        if (n < 13) qv_set(w, e, Mood, (Mood)(n % 3));
        if (n == 13 || n == 14) qv_set(w, e, Duty, BUSY);
        if (n == 15) qv_remove(w, e, Mood);
        if (n == 16 || n == 17) qv_reenter(w, e, Mood);
        if (n > 17) qv_keep(w, e, Mood);
    }
}

/* A cycle would be a reported mistake, and so would veto. */
static void hold(qv_world *w, qv_entity item, qv_entity holder) {
    if (serial_of(w, item) > serial_of(w, holder)) qv_link(w, item, holder, Holds, {1});
}

static void act_on_two(game *g, qv_entity e, qv_entity other) {
    qv_world *w = g->world;
    int n = roll_int(w, 20);
    switch (roll(w, 12)) {
    case 0:
    case 1: qv_link(w, e, other, Likes, {n}); break;
    case 2: qv_unlink(w, e, qv_target(w, e, Likes), Likes); break;
    case 3: hold(w, e, other); break;
    case 4: qv_unlink(w, e, qv_target(w, e, Holds), Holds); break;
    case 5: qv_link(w, e, other, Rumour, {words[n % 3]}); break;
    case 6:
    case 7:
        if (serial_of(w, e) > serial_of(w, other)) qv_set(w, e, qv_parent, {other});
        break;
    case 8: qv_remove(w, e, qv_parent); break;
    case 9:
        if (qv_parent_of(w, e) && qv_first_child(w, qv_parent_of(w, e)))
            qv_reorder(w, qv_first_child(w, qv_parent_of(w, e)), QV_NONE);
        break;
    case 10:
        if (!g->is_all_data) qv_tie(w, e, any_owner(w, other));
        break;
    default: qv_untie(w, e, qv_owned_by(other));
    }
}

static void act(game *g) {
    qv_world *w = g->world;
    uint32_t choice = roll(w, 52);
    qv_entity e = anyone(w);
    if (choice < 11) {
        act_on_value(g, e);
    } else if (choice < 18) {
        act_on_two(g, e, anyone(w));
    } else if (choice < 21) {
        spawn_one(w);
    } else if (choice == 21) {
        qv_despawn(w, e);
    } else if (choice < 24) {
        qv_emit(w, e, Poke, {roll_int(w, 9)});
    } else if (choice == 24) {
        qv_emit(w, e, Shout, {words[0]});
    } else if (choice == 25) {
        qv_send(w, qv_value_of(Reap, {roll_int(w, 9)}), .settled = true);
    } else if (choice >= 42) {
        act_on_machine(g, e);
    } else if (choice >= 39) {
        read_signals(g, g->muted ? &(uint64_t){0} : &g->rules);
    } else if (choice >= 32 && !g->is_all_data) {
        if (choice < 34) act_on_list(g);
        if (choice >= 34) act_on_signal(g, e);
    } else if (!g->is_all_data) {
        (choice < 29 ? act_on_observer : act_on_time)(g, e);
    }
}

void play(qv_world *w, void *g) {
    qv_edit(w, QV_WORLD, Dice)->fuel = FUEL;
    for (uint32_t count = 1 + roll(w, 4); count > 0; count--) act(g);
}

void shake_dice(game *g, uint64_t seed) { qv_edit(g->world, QV_WORLD, Dice)->seed = (int64_t)seed; }

void pass_time(game *g, double seconds) {
    qv_clock_advance(g->world, seconds);
    qv_loop_step(g->world, NULL);
}

/* What lasts all game */

HOOK(add_to_sum) { ((game *)user)->hooked_sum += qv_hooked(call, Life)->n; }
HOOK(take_from_sum) { ((game *)user)->hooked_sum -= qv_hooked(call, Life)->n; }

OBSERVER(mirror) {
    game *g = user;
    assert_false(qv_in_trial(w));
    write_down(g, &g->mirrors, n, 0);
    if (n->type == qv_type_of(Likes)) g->mirrored_links += n->kind == QV_LINK ? 1 : -1;
    if (n->type != qv_type_of(Life)) return;
    assert_non_null(qv_get(w, n->entity, Serial));
    if (n->before) g->mirrored_sum -= qv_before(n, Life)->n;
    if (n->after) g->mirrored_sum += qv_after(n, Life)->n;
}

static void derive_power(qv_world *w, qv_entity e, void *user) {
    int n = qv_get(w, e, Life)->n;
    for (qv_links l = qv_sources(w, e, Likes); qv_next_link(&l);) n += ((const Likes *)l.value)->n;
    qv_set_result(w, Power, {n});
}

/* A round of derived values goes by id, so this does not depend on their order. */
OBSERVER(add_power) { ((game *)user)->rules += (uint64_t)qv_after(n, Power)->n; }

static void add_rules(game *g) {
    qv_world *w = g->world;
    const qv_trigger all[] = {
        qv_on_add(Life),
        qv_on_change(Life),
        qv_on_remove(Life),
        qv_on_change(Label),
        qv_on_remove(Label),
        qv_on_event(Poke),
        qv_on_event(Poke),
        qv_on_event(Reap),
        qv_on_event(Shout),
        qv_on_dying(),
        qv_on_despawn(),
        qv_on_enter(Mood),
        qv_on_exit(Mood),
        qv_on_enter(Duty),
        qv_on_link(Likes),
        qv_on_unlink(Likes),
        qv_on_unlink(Holds),
        qv_on_relink(Rumour),
        qv_on_match(.with = QV_TYPES(Burning, Life)),
        qv_on_unmatch(.with = QV_TYPES(Burning, Life)),
    };
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        qv_observe(w, .on = {all[i]}, .run = react);
    qv_observe(w,
               .on = {qv_on_add(Life), qv_on_change(Life), qv_on_remove(Life), qv_on_event(Shout)},
               .run = mirror, .user = g, .mirror = true);
    qv_observe(w,
               .on = {qv_on_link(Likes), qv_on_unlink(Likes), qv_on_despawn(), qv_on_change(Label)},
               .run = mirror, .user = g, .mirror = true);
    qv_hook(w, Life, .insert = add_to_sum, .replace = take_from_sum, .remove = take_from_sum,
            .user = g);
    assert_ok(qv_substate(w, qv_value_of(Duty, IDLE), .parent = qv_type_of(Mood),
                          .patterns = QV_PATTERNS(QV_IS(Mood, ANGRY))));
    qv_observe(w, .on = {qv_on_change(Power)}, .run = g->ignores_rows ? add_power : react,
               .user = g->ignores_rows ? g : NULL);
    assert_ok(qv_derive(w, Power, .with = QV_TYPES(Life), .run = derive_power));
}

/* The fillers nearly fill a page, so that spawns come to need another. */
void open_game(game *g, uint64_t seed) {
    qv_world *w = g->world = open_world_with((qv_world_desc){.user = g});
    assert_ok(qv_loop_open(w, .manual_clock = true));
    qv_set(w, QV_WORLD, Dice, {.seed = (int64_t)seed});
    qv_set(w, QV_WORLD, Cast, {{0}});
    qv_set(w, QV_WORLD, Handles, {.system = {0}});
    g->moved = qv_changes_create(w, qv_type_of(Spot));
    g->grid = qv_grid_create(w, qv_type_of(Spot), .cell = 4);
    g->tick = qv_tick_start(w, .rate = 1);
    add_rules(g);
    add_signals(g);
    add_machines(g);
    for (int i = 0; i < FILLERS && seed % 2; i++) qv_spawn(w);
    qv_batch_begin(w);
    for (int i = 0; i < PLACES; i++) spawn_one(w);
    for (int i = 0; i < PLACES; i++)
        qv_crowd_attach(i % 3 ? g->guards : g->moles, qv_get(w, QV_WORLD, Cast)->at[i], NULL);
    qv_batch_end(w);
}

void close_game(game *g) {
    g->ignores_rows = true;
    qv_machine_destroy(g->single);
    close_world(g->world);
    assert_int_equal(g->live_users, 0);
}

/* Hashing */

static void mix_links(qv_world *w, uint64_t *hash, qv_entity e, const qv_type *type) {
    for (qv_links l = qv_targets_type(w, e, type); qv_next_link(&l);) {
        mix(hash, serial_of(w, l.target));
        mix_value(hash, type, l.value);
    }
    for (qv_links l = qv_sources_type(w, e, type); qv_next_link(&l);)
        mix(hash, serial_of(w, l.source));
}

static void mix_entity(qv_world *w, uint64_t *hash, qv_entity e) {
    const qv_type *const *types = QV_TYPES(Life, Power, Rare, Spot, Label, Mood, Duty, qv_name);
    mix(hash, 16 * serial_of(w, e) + 8U * qv_has(w, e, Burning) + qv_alive(w, e) +
                  2U * qv_enabled(w, e) + 4U * qv_dying(w, e));
    for (; *types; types++) {
        mix(hash, qv_get_value(w, e, *types) != NULL);
        mix_value(hash, *types, qv_get_value(w, e, *types));
    }
    for (qv_entity c = qv_first_child(w, e); c; c = qv_next_sibling(w, c))
        mix(hash, serial_of(w, c));
    for (types = QV_TYPES(Likes, Holds, Rumour); *types; types++) mix_links(w, hash, e, *types);
}

static void mix_handles(qv_world *w, uint64_t *hash) {
    const Handles *h = qv_get(w, QV_WORLD, Handles);
    for (int i = 0; i < KEPT; i++) {
        mix(hash, qv_observer_alive(w, h->observers[i]));
        mix(hash,
            qv_timer_alive(w, h->timers[i]) ? (uint64_t)(1e6 * qv_timer_left(w, h->timers[i])) : 1);
    }
}

uint64_t hash_game(game *g, bool timers) {
    qv_world *w = g->world;
    uint64_t hash = 0;
    int64_t sum = 0;
    long links = 0;
    size_t spots = 0;
    validate_world(w);
    if (!g->muted) validate_graph(w);
    mix_value(&hash, qv_type_of(Dice), qv_get(w, QV_WORLD, Dice));
    for (int i = 0; i < PLACES; i++) {
        qv_entity e = qv_get(w, QV_WORLD, Cast)->at[i];
        mix_entity(w, &hash, e);
        mix_value(&hash, qv_type_of(Stance), qv_get(w, e, Stance));
        EACH_CROWD(c, w) mix_machine(&hash, machine_of(c, e));
        sum += qv_has(w, e, Life) ? qv_get(w, e, Life)->n : 0;
        links += (long)qv_count_targets(w, e, Likes);
        spots += qv_has(w, e, Spot) && qv_enabled(w, e);
    }
    for (size_t i = 0; i < 2; i++) mix(&hash, serial_of(w, qv_find(w, words[i])));
    mix_entities(w, &hash, g->ranking);
    mix_entities(w, &hash, g->strong);
    mix_wares(w, &hash, g->bag);
    read_signals(g, &hash);
    if (timers) mix_handles(w, &hash);
    if (timers) mix_machine(&hash, g->single);
    if (timers) mix(&hash, g->routines);
    EACH_CROWD(c, w) assert_true(member_table_is_valid(&c->table) && !c->table.hidden_count);
    assert_int_equal(g->hooked_sum, sum);
    assert_int_equal(g->mirrored_sum, sum);
    assert_int_equal(g->mirrored_links, links);
    assert_int_equal(qv_grid_within(w, g->grid, 0, 0, 1e6), spots);
    return hash;
}
