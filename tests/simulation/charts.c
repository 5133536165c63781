/* Statecharts. A forge works through its orders in one region while its fire burns in another, and
 * defers the orders that come while it is busy. The summary has all of that, so a restart, a load
 * or a replay that lost some would show. The script's Lid has regions too, for reloads. */
#include <string.h>

#include "simulation/faults.h"

typedef struct {
    int blows;
    const char *item;
} Commission;
typedef struct {
    int blows;
} Work;
typedef enum { IDLE, BUSY } Anvil;

static QV_EVENT(Commission, QV_FIELDS(blows, item));
static QV_EVENT_TAG(Stoke);
static QV_DATA(Work, QV_FIELDS(blows));
static QV_STATE(Anvil, QV_CONSTANTS(QV_CONSTANT(IDLE), QV_CONSTANT(BUSY)));
QV_STATE(Fire, QV_CONSTANTS(QV_CONSTANT(COLD_FIRE), QV_CONSTANT(HOT_FIRE)));

static qv_signal watched;

OUTCOME(an_order_was_deferred)

static qv_machine *forge_in(qv_world *w) {
    qv_crowd *forges = qv_find_crowd(w, "forge");
    return qv_crowd_machine(forges, qv_crowd_member_of(forges, qv_find(w, "forge")));
}

static void take_order(qv_machine *m, void *data, void *user) {
    const Commission *order = qv_machine_event(m, Commission);
    expect(strcmp(order->item, "sword") == 0, "a deferred event has lost its text");
    ((Work *)data)->blows += order->blows;
}

static int states_of(qv_world *w) {
    const qv_machine *m = forge_in(w);
    return qv_machine_in(m, "busy") * 2 + qv_machine_in(m, "hot");
}

static void watch_forge(qv_world *w, void *user) { qv_set_result(w, int, states_of(w)); }

void add_forge(qv_world *w) {
    qv_chart *chart = qv_chart_create(
            .name = "forge",
            QV_STATES({.name = "open", .parallel = true},
                      {.name = "fire", .parent = "open", .shown_as = qv_type_of(Fire)},
                      {.name = "cold", .parent = "fire"}, {.name = "hot", .parent = "fire"},
                      {.name = "anvil", .parent = "open", .shown_as = qv_type_of(Anvil)},
                      {.name = "idle", .parent = "anvil"},
                      {.name = "busy", .parent = "anvil", .defers = QV_TYPES(Commission)},
                      {.name = "beating", .parent = "busy"},
                      {.name = "cooled", .parent = "busy", .final = true}),
            QV_TRANSITIONS({"fire", "hot", .event = qv_type_of(Stoke), .internal = true},
                           {"hot", "cold", .seconds = 0.9},
                           {"idle", "busy", .event = qv_type_of(Commission), .action = take_order},
                           {"beating", "cooled", .seconds = 0.4}, {"busy", "idle", .done = "busy"},
                           {"busy", "idle", .seconds = 2}));
    qv_crowd *forges =
        qv_crowd_create(chart, .world = w, .data_type = qv_type_of(Work), .history = 2, .rate = 5);
    qv_chart_release(chart);
    qv_crowd_attach(forges, qv_spawn_with(w, qv_value_of(qv_name, {"forge"})), NULL);
    watched = qv_computed_create(w, int, .run = watch_forge);
}

/* Any move that has memory brings the shown states into line. */
static bool expect_shown(qv_world *w) {
    qv_entity forge = qv_find(w, "forge");
    const Fire *fire = qv_get(w, forge, Fire);
    const Anvil *anvil = qv_get(w, forge, Anvil);
    expect(was_told() || (fire && anvil && (int)*anvil * 2 + (int)*fire == states_of(w)),
           "the forge's entity shows other states than its machine has");
    return true;
}

static qv_status count_deferred(const qv_fact *f, void *count) {
    *(int *)count += f->kind == QV_FACT_DETAIL && f->value.type == qv_type_of(Commission);
    return QV_OK;
}

static int orders_waiting(qv_world *w) {
    int waiting = 0;
    works(qv_describe(w, qv_find(w, "forge"), NULL, count_deferred, &waiting));
    return waiting;
}

ACTION(commission_a_sword, 3) {
    qv_world *w = g->world;
    if (!qv_machine_in(forge_in(w), "busy") && one_in(2))
        works(qv_emit(w, qv_find(w, "forge"), Commission, {1, "sword"}));
    int waiting = orders_waiting(w), blows = 1 + (int)roll(9);
    bool is_busy = qv_machine_in(forge_in(w), "busy");
    if (waiting >= 4 || !attempt(qv_emit(w, qv_find(w, "forge"), Commission, {blows, "sword"})))
        return false;
    expect(was_told() || orders_waiting(w) == waiting + is_busy, "an order was not deferred");
    if (is_busy) happened(an_order_was_deferred);
    return is_busy || expect_shown(w);
}

ACTION(stoke_the_forge, 2) {
    qv_world *w = g->world;
    qv_entity forge = qv_find(w, "forge");
    bool sets =
        one_in(2) && !qv_machine_in(forge_in(w), "hot") && *qv_get(w, forge, Fire) == COLD_FIRE;
    if (!attempt(sets ? qv_set(w, forge, Fire, HOT_FIRE) : qv_emit(w, forge, Stoke))) return false;
    expect(was_told() || qv_machine_in(forge_in(w), "hot"), "the fire is cold");
    return expect_shown(w);
}

CHECK(the_forge_has_both_regions_and_its_reader_agrees) {
    qv_world *w = g->world;
    const qv_machine *m = forge_in(w);
    expect(qv_machine_active(m, 1) && !qv_machine_active(m, 2), "the forge has lost a region");
    expect(qv_machine_in(m, "busy") || orders_waiting(w) == 0, "an order waits for an idle forge");
    expect(qv_signal_get(w, watched, int) == states_of(w),
           "a computed has missed a machine's move");
}
