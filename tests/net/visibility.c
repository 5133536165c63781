/* Several rooms, distance, groups, and changes to single fields. */
#include <quiver/json.h>
#include <string.h>

#include "game.h"
#include "json/encode_value.h"
#include "json/sample.h"
#include "json/write_value.h"

static void leave(Client *ann, Client *bob) {
    link_close(&ann->link);
    if (bob) link_close(&bob->link);
    close_game();
}

TEST(a_change_sends_only_the_fields_that_changed) {
    open_game(.shared = QV_TYPES(Place, Label));
    qv_entity orc = spawn_in(QV_NONE, "orc");
    qv_set(world, orc, Place, {1, 2, "a,\"b\"}"});
    Client ann;
    join(&ann, QV_NONE);
    qv_set(world, orc, Place, {1, 3, "a,\"b\"}"});
    qv_set(world, orc, Label, {"orc"});
    tick();
    assert_hears(&ann, "{'type':'delta','changes':"
                       "[{'id':orc,'set':{'Label':{'text':'orc'}},'patch':{'Place':{'y':3.0}}}]}");
    qv_set(world, orc, Place, {9, 9, NULL});
    qv_set(world, orc, Place, {1, 3, "a,\"b\"}"});
    tick();
    assert_plays_on(&ann);
    leave(&ann, NULL);
}

static void nudge_quietly(qv_world *w, const qv_timer_call *call, void *user) {
    ((Place *)qv_edit_value(w, call->target, qv_type_of(Place), QV_EDIT_QUIET))->x = 5;
}

TEST(a_newcomer_who_saw_a_quiet_edit_is_not_left_with_it) {
    open_game(.shared = QV_TYPES(Place));
    qv_entity orc = spawn_in(QV_NONE, "orc");
    qv_set(world, orc, Place, {1, 2, NULL});
    Client ann, bob;
    join(&ann, QV_NONE);
    qv_timer_start(world, .run = nudge_quietly, .target = orc);
    join(&bob, QV_NONE);
    qv_set(world, orc, Place, {1, 3, NULL});
    tick();
    assert_non_null(strstr(hear(&bob), "\"x\":1.0"));
    leave(&ann, &bob);
}

TEST(a_value_is_written_as_its_json_reads) {
    qv_world *w = open_world();
    for (uint64_t seed = 1, i = 0; i < 2000; i++) {
        Hero hero = random_hero(&seed);
        Place place = {(float)random_below(&seed, 1000000) / 1000, -1 / (float)(i + 1), "é\n"};
        qv_value value =
            i % 2 ? (qv_value){qv_type_of(Hero), &hero} : (qv_value){qv_type_of(Place), &place};
        text_buffer text = {0};
        assert_ok(qv__write_value(&text, w, value, NULL, NULL));
        json_t *read = json_loadb(text.bytes, text.length, 0, NULL), *tree = qv_to_json(w, value);
        if (!json_equal(read, tree))
            fail_msg("%.*s is not %s", (int)text.length, text.bytes, json_dumps(tree, 0));
        json_decref(read);
        json_decref(tree);
        qv__buffer_clear(&text, 0);
    }
    close_world(w);
}

TEST(a_client_watches_other_rooms_and_walks_into_one_with_no_new_view) {
    open_game();
    qv_entity hall = open_room("hall"), yard = open_room("yard"), orc = spawn_in(yard, "orc");
    qv_set(world, orc, Spot, {1});
    Client ann;
    join(&ann, hall);
    qv_link(world, ann.entity, yard, qv_watches);
    qv_emit(world, orc, Shout, {"hey"});
    tick();
    assert_hears(&ann, "{'type':'delta','changes':[{'id':orc,'set':{'Spot':{'x':1}}}],"
                       "'events':[{'name':'Shout','target':orc,'value':{'text':'hey'}}]}");
    qv_set(world, ann.entity, qv_parent, {yard});
    tick();
    assert_hears(&ann, "{'type':'delta','room':yard,'changes':[]}");

    qv_link(world, ann.entity, hall, qv_watches);
    qv_set(world, orc, qv_parent, {hall});
    tick();
    hear(&ann);
    qv_unlink(world, ann.entity, hall, qv_watches);
    qv_emit(world, orc, Shout, {"unheard"});
    tick();
    assert_hears(&ann, "{'type':'delta','changes':[{'id':orc,'gone':true}]}");
    leave(&ann, NULL);
}

#define NEAR .position = qv_type_of(Place), .radius = 10

static void move_to(qv_entity e, float x) {
    qv_set(world, e, Place, {.x = x});
    tick();
}

TEST(what_moves_along_the_edge_of_sight_does_not_flicker) {
    open_game(NEAR);
    qv_entity orc = spawn_in(QV_NONE, "orc"), axe = spawn_in(orc, "axe");
    qv_set(world, axe, Spot, {7});
    qv_set(world, orc, Place, {.x = 10.5F});
    Client ann;
    join(&ann, QV_NONE);
    move_to(ann.entity, 0);
    qv_emit(world, orc, Shout, {"unheard"});
    assert_plays_on(&ann);

    move_to(orc, 10);
    assert_hears(&ann, "{'type':'delta','changes':[{'id':axe,'set':{'Spot':{'x':7}}}]}");
    for (int i = 0; i < 10; i++) move_to(orc, i % 2 ? 9.5F : 11);
    assert_plays_on(&ann);
    move_to(ann.entity, -1.75F);
    assert_hears(&ann, "{'type':'delta','changes':[{'id':axe,'gone':true}]}");

    qv_set(world, ann.entity, qv_sight, {.radius = 12});
    tick();
    assert_hears(&ann, "{'type':'delta','changes':[{'id':axe,'set':{'Spot':{'x':7}}}]}");
    leave(&ann, NULL);
}

TEST(an_event_on_what_has_just_appeared_nearby_is_heard) {
    open_game(NEAR);
    Client ann;
    join(&ann, QV_NONE);
    move_to(spawn_in(ann.entity, "hero"), 0);
    for (int x = 5; x <= 15; x += 10) {
        qv_entity bomb = spawn_in(QV_NONE, "bomb");
        qv_set(world, bomb, Place, {.x = (float)x});
        qv_emit(world, bomb, Shout, {x == 5 ? "near" : "far"});
        qv_despawn(world, bomb);
    }
    tick();
    assert_hears(&ann, "{'type':'delta','changes':[],"
                       "'events':[{'name':'Shout','target':bomb,'value':{'text':'near'}}]}");
    leave(&ann, NULL);
}

TEST(a_group_sees_its_own_in_any_room_and_nobody_else_does) {
    open_game(.shared = QV_TYPES(Spot), .groups = {{qv_type_of(InParty), QV_TYPES(Secret, Shout)}});
    Client ann, bob;
    join(&ann, open_room("hall"));
    join(&bob, QV_NONE);
    qv_entity party = spawn_in(QV_NONE, "party"), hero = spawn_in(ann.entity, "hero");
    qv_set(world, hero, Secret, {1});
    qv_link(world, bob.entity, party, InParty);
    tick();
    assert_hears(&ann, "{'type':'delta','changes':[{'id':hero,'set':{'Secret':{'card':1}}}]}");
    assert_plays_on(&bob);

    qv_link(world, hero, party, InParty);
    qv_emit(world, party, Shout, {"hi"});
    tick();
    assert_hears(&bob, "{'type':'delta','changes':[{'id':hero,'set':{'Secret':{'card':1}}}],"
                       "'events':[{'name':'Shout','target':party,'value':{'text':'hi'}}]}");
    qv_unlink(world, bob.entity, party, InParty);
    qv_emit(world, party, Shout, {"he has gone"});
    tick();
    assert_hears(&bob, "{'type':'delta','changes':[{'id':hero,'gone':true}]}");
    leave(&ann, &bob);
}

#define assert_refused(part, ...)                                                                  \
    assert_status(qv_serve(w, __VA_ARGS__), QV_MISUSE);                                            \
    assert_error(part)

TEST(a_mistake_about_distance_or_groups_is_named) {
    qv_world *w = open_world();
    assert_refused(".radius needs a .position", .radius = 3);
    assert_refused("needs a .radius", .position = qv_type_of(Place));
    assert_refused("Spot, has no field \"y\"", .position = qv_type_of(Spot), .radius = 3);
    assert_refused("exclusive relation, not qv_watches",
                   .groups = {{.relation = qv_type_of(qv_watches)}});
    assert_refused("Spot is twice", .shared = QV_TYPES(Spot),
                   .groups = {{qv_type_of(InParty), QV_TYPES(Spot)}});
    close_world(w);
}
