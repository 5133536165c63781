/* The rules that are written in C. Any call may find no memory, so gold moves only between two
 * edits that have both begun, and nothing is despawned while it has any. */
#include <quiver/reflect.h>
#include <stdlib.h>

#include "simulation/faults.h"
#include "support/world.h"

typedef struct {
    uint64_t state;
} Dice;
typedef struct {
    int naps;
} Sleep;

QV_COMPONENT(Serial, QV_FIELDS(number));
QV_COMPONENT(Purse, QV_FIELDS(gold));
QV_COMPONENT(Monster, QV_FIELDS(hp, QV_ENTITY(foe), cry, QV_LIST(robbed, qv_entity)));
QV_COMPONENT(Hand, QV_FIELDS(orders));
QV_STATE(Phase, QV_CONSTANTS(QV_CONSTANT(DAY), QV_CONSTANT(NIGHT)));
QV_STATE(Mood, QV_CONSTANTS(QV_CONSTANT(ASLEEP), QV_CONSTANT(AWAKE), QV_CONSTANT(ANGRY)));
QV_EVENT(Pay, QV_FIELDS(QV_ENTITY(to), amount));
QV_EVENT(Hit, QV_FIELDS(damage));
QV_EVENT(Order, QV_FIELDS(number, room, damage));
QV_EVENT(Done, QV_FIELDS(number));
QV_TAG(Haste);
QV_EVENT_TAG(Summon);
QV_EVENT_TAG(Shout);
QV_EVENT_TAG(Enchant);
QV_EVENT_TAG(Audit, .transient = true);
static QV_COMPONENT(Dice, QV_FIELDS(QV_UNSIGNED(state)));
static QV_DATA(Sleep, QV_FIELDS(naps));
static QV_TAG(Torch);

/* A rule may lose a race with a despawn or a transition. */
#define done(call) is_done(call, #call)
#define made(w, handle) is_done((handle) ? QV_OK : qv_last_status(w), #handle)
static bool is_done(qv_status status, const char *call) {
    return status != QV_GONE && status != QV_ABSENT && note_status(status, call);
}

static void *edit(qv_world *w, qv_entity e, const qv_type *type) {
    if (!qv_get_value(w, e, type) || qv_dying(w, e)) return NULL;
    void *value = qv_edit_value(w, e, type, QV_EDIT_TRY);
    if (!value) note_status(QV_NO_MEMORY, "qv_try_edit");
    return value;
}

static int throw_die(qv_world *w, uint32_t bound) {
    Dice *dice = edit(w, QV_WORLD, qv_type_of(Dice));
    return dice ? (int)random_below(&dice->state, bound) : 0;
}

size_t find_all(qv_world *w, const qv_type *type, qv_entity found[MOST_ENTITIES]) {
    size_t total = 0;
    for (qv_entity e = QV_NONE; (e = qv_next_entity(w, e));) {
        expect(total < MOST_ENTITIES, "there are too many entities");
        if (qv_get_value(w, e, type)) found[total++] = e;
    }
    return total;
}

qv_entity room_numbered(qv_world *w, int number) {
    return number == 0 ? QV_NONE : qv_find(w, number == 1 ? "hall" : "cellar");
}

/* A reload may rename, move or widen a chest's fields. */
static const qv_field *loose_gold(const qv_type *chest) {
    const qv_field *gold = qv_find_field(chest, "gold");
    return gold ? gold : qv_find_field(chest, "coins");
}

static int read_field(const qv_field *field, const char *value) {
    int64_t number = 0;
    expect(field && qv_read_int(field, value + field->offset, &number), "a chest lacks a field");
    return (int)number;
}

int gold_of(qv_world *w, qv_entity e) {
    const qv_type *type = qv_find_type(w, "Chest");
    const char *chest = qv_get_value(w, e, type);
    if (!chest) return qv_has(w, e, Purse) ? qv_get(w, e, Purse)->gold : 0;
    return read_field(loose_gold(type), chest) + read_field(qv_find_field(type, "locked"), chest);
}

/* A chest keeps its last coin, so that misspelling its field would always lose something. */
static bool move_gold(qv_world *w, qv_entity from, qv_entity to, int amount) {
    qv_entity ends[] = {from, to};
    const qv_field *fields[2];
    char *values[2];
    for (int i = 0; i < 2; i++) {
        bool is_purse = qv_has(w, ends[i], Purse);
        const qv_type *type = is_purse ? qv_type_of(Purse) : qv_find_type(w, "Chest");
        fields[i] = loose_gold(type);
        values[i] = from == to ? NULL : edit(w, ends[i], type);
        if (!values[i]) return false;
        if (i == 0 && read_field(fields[i], values[i]) < amount + !is_purse) return false;
    }
    for (int i = 0; i < 2; i++) {
        qv_write_int(fields[i], values[i] + fields[i]->offset,
                     read_field(fields[i], values[i]) + (i ? amount : -amount));
    }
    return true;
}

typedef struct choice {
    int left;
    qv_entity entity;
} choice;

ROWS(choose) {
    choice *c = user;
    for (size_t i = 0; i < rows->count; i++) {
        if (c->left-- == 0) c->entity = qv_row_entity(rows, i);
    }
}

/* By a query, so that a replay or a load that changed the order of visits would show. */
static qv_entity any_monster(qv_world *w) {
    choice c = {throw_die(w, (uint32_t)qv_count(w, Monster) + 1), QV_NONE};
    done(qv_query(w, .terms = {qv_reads(Monster)}, .run = choose, .user = &c));
    return c.entity;
}

static void enter_room(qv_world *w, qv_entity e, int number) {
    qv_entity room = room_numbered(w, number);
    done(room ? qv_set(w, e, qv_parent, {room}) : qv_remove(w, e, qv_parent));
}

OBSERVER(pay) { move_gold(w, n->entity, qv_payload(n, Pay)->to, qv_payload(n, Pay)->amount); }

OBSERVER(summon) {
    if (qv_count(w, Monster) >= MOST_MONSTERS) return;
    Monster monster = {.hp = 3 + throw_die(w, 6)};
    monster.foe = any_monster(w);
    monster.cry = throw_die(w, 2) ? "grr" : "hiss";
    qv_entity e = qv_spawn_with(w, qv_value_of(Purse), {qv_type_of(Monster), &monster});
    if (!made(w, e)) return;
    enter_room(w, e, throw_die(w, 3));
    move_gold(w, qv_find(w, "bank"), e, 1 + throw_die(w, 9));
    made(w, qv_crowd_attach(qv_find_crowd(w, "monsters"), e, NULL).id);
}

OBSERVER(take_hit) {
    Monster *monster = edit(w, n->entity, qv_type_of(Monster));
    if (!monster) return;
    monster->hp -= qv_payload(n, Hit)->damage;
    if (monster->hp <= 0) {
        if (move_gold(w, n->entity, qv_find(w, "bank"), gold_of(w, n->entity)))
            done(qv_despawn(w, n->entity));
    } else if (done(qv_set(w, n->entity, Haste))) {
        made(w, qv_remove_after(w, n->entity, QV_MS(100 + throw_die(w, 900)), Haste).id);
    }
}

OBSERVER(rob_foe) {
    const Monster *monster = qv_get(w, n->entity, Monster);
    if (!monster || !move_gold(w, monster->foe, n->entity, 1)) return;
    Monster *robber = edit(w, n->entity, qv_type_of(Monster));
    if (robber && robber->robbed.count == 3)
        done(qv_items_remove(w, &robber->robbed, 0, qv_entity));
    if (robber) done(qv_items_append(w, &robber->robbed, qv_entity, robber->foe));
}

OBSERVER(light_torch) {
    qv_entity torch = qv_spawn_with(w, qv_value_of(Torch), qv_value_of(qv_name, {"torch"}));
    if (made(w, torch) &&
        !done(qv_tie(w, torch, qv_owned_by_state(QV_WORLD, Phase, QV_IS(Phase, NIGHT)))))
        done(qv_despawn(w, torch));
    made(w, qv_timer_start(w, .every = 0.3, .event = qv_value_of(Summon),
                           .owner = qv_owned_by_state(QV_WORLD, Phase, QV_IS(Phase, NIGHT)))
                .id);
    made(w, qv_set_after(w, QV_WORLD, 1, Phase, DAY).id);
}

OBSERVER(deal_hand) {
    done(qv_set(w, n->entity, Hand));
    made(w, qv_spawn_with(w, qv_value_of(Hand, {-1}), qv_value_of(qv_parent, {n->entity})));
}

OBSERVER(obey) {
    const Order *order = qv_payload(n, Order);
    const Hand *hand = qv_get(w, n->entity, Hand);
    done(qv_set(w, n->entity, Hand, {hand ? hand->orders + 1 : 1}));
    done(qv_emit(w, n->entity, Done, {order->number}));
    if (order->room >= 0) enter_room(w, n->entity, order->room);
    done(qv_emit(w, any_monster(w), Hit, {order->damage}));
}

static void nap(qv_machine *m, void *data, void *user) { ((Sleep *)data)->naps++; }

static void step_monsters(qv_world *w, const qv_frame *frame, void *user) {
    done(qv_crowd_step(user, frame->dt));
    qv_entity e = throw_die(w, 4) ? QV_NONE : any_monster(w);
    if (e) enter_room(w, e, throw_die(w, 3));
}

static void wake_one(qv_world *w, const qv_timer_call *call, void *user) {
    done(qv_emit(w, any_monster(w), Hit, {0}));
}

OBSERVER(reward_the_first) { move_gold(w, qv_find(w, "bank"), n->entity, 50); }

static void add_monsters(qv_world *w) {
    qv_chart *chart =
        qv_chart_create(.name = "monsters",
                        QV_STATES({.name = "asleep", .enter = nap}, {.name = "awake"},
                                  {.name = "angry"}),
                        QV_TRANSITIONS({.from = "asleep", .to = "awake", .seconds = 0.4},
                                       {.from = "awake", .to = "asleep", .seconds = 0.7},
                                       {.from = "angry", .to = "awake", .seconds = 0.3},
                                       {.to = "angry", .event = qv_type_of(Hit)}));
    qv_crowd *crowd = qv_crowd_create(chart, .world = w, .data_type = qv_type_of(Sleep),
                                      .state = qv_type_of(Mood), .history = 2);
    qv_chart_release(chart);
    qv_system_add(w, .tick = qv_tick_start(w, .rate = 10), .run = step_monsters, .user = crowd);
}

static void add_rules(qv_world *w) {
    qv_register(w, Monster, Hand, Haste, Torch, Mood, qv_client, qv_pending, qv_room);
    qv_register(w, Done, Shout, Enchant, Audit);
    qv_observe(w, .on = {qv_on_event(Pay)}, .run = pay);
    qv_observe(w, .on = {qv_on_event(Summon)}, .run = summon);
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = take_hit);
    qv_observe(w, .on = {qv_on_event(Order)}, .run = obey);
    qv_observe(w, .on = {qv_on_add(qv_client)}, .run = deal_hand);
    qv_observe(w, .on = {qv_on_enter(Mood, QV_IS(Mood, ANGRY))}, .run = rob_foe);
    qv_observe(w, .on = {qv_on_enter(Phase, QV_IS(Phase, NIGHT))}, .run = light_torch);
    qv_observe(w, .on = {qv_on_add(Haste)}, .run = reward_the_first, .once = true);
    qv_timer_start(w, .every = 1.3, .run = wake_one);
    qv_timer_start(w, .after = 3, .run = wake_one);
    add_monsters(w);
    add_link_rules(w);
    add_sight(w);
}

void open_game(game *g, qv_journal_mode mode) {
    qv_world *w = qv_world_create(&(qv_world_desc){.on_error = hear_report});
    qv_loop_open(w, .manual_clock = true);
    *g = (game){w, .journal = qv_journal_open(w, JOURNAL, .mode = mode, .seed = roll(1000000),
                                              .redo = switch_plugin)};
    expect(g->journal, "the journal cannot be opened");
    uint64_t seed = qv_journal_seed(g->journal);

    /* The script's chests hold the other 200. */
    qv_set(w, QV_WORLD, Dice, {seed});
    qv_set(w, QV_WORLD, Serial);
    qv_set(w, QV_WORLD, Phase, DAY);
    qv_spawn_with(w, qv_value_of(qv_name, {"bank"}), qv_value_of(Purse, {ALL_GOLD - 300}));
    qv_spawn_with(w, qv_value_of(qv_name, {"hall"}), qv_value_of(qv_room));
    qv_entity cellar = qv_spawn_with(w, qv_value_of(qv_name, {"cellar"}), qv_value_of(qv_room));
    qv_spawn_with(w, qv_value_of(Purse, {100}), qv_value_of(qv_parent, {cellar}));
    add_rules(w);
    add_derived(w);
    add_puppet(w);
    add_forge(w);
    add_undo_stacks(w);
    open_views(g);

    g->script = qv_script_open(w, .seed = seed);
    works(qv_script_load(g->script, SCRIPT));
    open_mods(g, seed);
}

void close_game(game *g) {
    qv_image_destroy(g->image);
    qv_world_destroy(g->world);
    close_views(g);
    *g = (game){0};
}
