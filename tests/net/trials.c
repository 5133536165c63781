/* Inputs as trials, and what clients hear of trials and undos. */
#include <quiver/undo.h>
#include <string.h>

#include "game.h"

static Client ann, bob;
static int heard;

/* Each word in the text is something to do. */
OBSERVER(obey) {
    const char *text = qv_payload(n, Say)->text;
    heard++;
    qv_set(w, n->entity, Spot, {heard});
    qv_emit(w, n->entity, Shout, {"done"});
    qv_reply(w, Hand, {7});
    if (strstr(text, "dismiss")) qv_dismiss(w, bob.entity, text);
    if (strstr(text, "stop")) assert_ok(qv_server_stop(w, game));
    if (strstr(text, "serve")) qv_serve(w, .shared = QV_TYPES(Spot));
    if (strstr(text, "fail")) qv_report(w, QV_MISUSE, "it has failed");
    if (strstr(text, "veto")) qv_emit(w, n->entity, Aim);
}

OBSERVER(refuse) { qv_veto(w, "not \"here\""); }

static void begin(bool without_trials) {
    heard = 0;
    open_game(.without_trials = without_trials);
    qv_observe(world, .on = {qv_on_event(Say)}, .run = obey);
    qv_observe(world, .on = {qv_on_event(Aim)}, .run = refuse);
    join(&ann, QV_NONE);
    join(&bob, QV_NONE);
}

static void end(void) {
    link_close(&ann.link);
    link_close(&bob.link);
    close_game();
}

static void ask(const char *text) {
    int before = heard;
    tell(&ann, "{'type':'event','name':'Say','value':{'text':'%s'},'id':1}", text);
    until(heard > before);
}

#define assert_hears_of(v, part) assert_contains(hear_named(v), part, __FILE__, __LINE__)

TEST(an_input_that_is_vetoed_or_fails_changes_nothing_and_its_sender_is_told_why) {
    begin(false);
    ask("dismiss stop veto");
    assert_hears_of(&ann, "'name':'Say','reason':'not \\'here\\''");
    ask("fail");
    assert_hears_of(&ann, "'reason':'it has failed'");
    assert_error("it has failed");
    ask("serve");
    assert_hears_of(&ann, "a server cannot start in a block or a trial");
    assert_error("a server cannot start");
    assert_int_equal(qv_count(world, Spot), 0);
    assert_plays_on(&ann);
    assert_plays_on(&bob);

    ask("dismiss him");
    tick();
    assert_hears_of(&ann, "'x':4}}}],'events':[{'name':'Shout','target':me,'value':{'text':'done'}}"
                          "],'replies':[{'id':world,'value':{'card':7}}]}");
    assert_hears_of(&bob, "'done'");
    assert_hears(&bob, "close 4410 dismiss him");
    ask("stop");
    assert_hears(&ann, "end");
    end();
}

TEST(without_trials_what_a_rule_did_before_it_failed_stays_done) {
    begin(true);
    ask("fail");
    assert_error("it has failed");
    tick();
    assert_hears_of(&bob, "'set':{'Spot':{'x':1}}");
    assert_hears_of(&ann, "'replies'");
    end();
}

static void set_off_trap(qv_world *w, void *parent) {
    qv_entity trap = spawn_in(*(qv_entity *)parent, "trap");
    qv_emit(w, trap, Shout, {"snap"});
    qv_despawn(w, trap);
}

TEST(an_event_of_what_a_trial_has_despawned_is_heard_in_its_room) {
    begin(false);
    qv_entity cellar = open_room("cellar");
    qv_set(world, bob.entity, qv_parent, {cellar});
    tick();
    assert_hears_of(&bob, "'view'");
    assert_ok(qv_preview(world, .run = set_off_trap, .user = &cellar));
    assert_ok(qv_try(world, .run = set_off_trap, .user = &cellar));
    tick();
    assert_hears(&bob, "{'type':'delta','changes':[],'events':"
                       "[{'name':'Shout','target':trap,'value':{'text':'snap'}}]}");
    assert_plays_on(&ann);
    end();
}

static void wound_and_slay(qv_world *w, void *orc) {
    qv_set(w, *(qv_entity *)orc, Spot, {2});
    qv_despawn(w, *(qv_entity *)orc);
}

TEST(an_undo_sends_what_it_revives_under_its_old_id) {
    begin(false);
    qv_entity orc = spawn_in(QV_NONE, "orc");
    qv_set(world, orc, Spot, {1});
    tick();
    hear(&ann);
    qv_undo_stack edits = qv_undo_stack_create(world);
    assert_ok(qv_undo_step(world, edits, .run = wound_and_slay, .user = &orc));
    tick();
    assert_hears(&ann, "{'type':'delta','changes':[{'id':orc,'gone':true}]}");
    assert_ok(qv_undo(world, edits));
    tick();
    assert_hears(&ann, "{'type':'delta','changes':[{'id':orc,'set':{'Spot':{'x':1}}}]}");
    assert_ok(qv_redo(world, edits));
    tick();
    assert_hears(&ann, "{'type':'delta','changes':[{'id':orc,'gone':true}]}");
    end();
}
