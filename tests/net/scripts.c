/* Servers in Lua, and the pool work that their logins wait for. */
#include <quiver/journal.h>
#include <quiver/lua.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <lauxlib.h>

#include "game.h"
#include "internal_testing.h"

typedef struct {
    int number;
    bool is_even;
} Lookup;
static QV_EVENT(Lookup, QV_FIELDS(number, is_even));

static atomic_int released;

/* Each waits until the test has released its number. */
static void look_up(qv_world *w, void *event, void *user) {
    Lookup *l = event;
    while (!(atomic_load(&released) & 1 << l->number)) usleep(200);
    l->is_even = l->number % 2 == 0;
}

static const qv_work_offer offers[] = {{.event = qv_type_of(Lookup), .run = look_up},
                                       {.event = NULL}};
static qv_script *script;
static int notes;

static int take_note(lua_State *L) {
    note("%s", luaL_tolstring(L, 1, NULL));
    notes++;
    return 0;
}

static int set_port(lua_State *L) {
    game.port = (int)luaL_checkinteger(L, 1);
    return 0;
}

static void extend(lua_State *L, void *user) {
    lua_pushvalue(L, 1);
    luaL_setfuncs(L, (luaL_Reg[]){{"note", take_note}, {"set_port", set_port}, {NULL, NULL}}, 0);
}

static qv_status load(const char *code) {
    static char text[4096];
    snprintf(text, sizeof text,
             "local qv = require 'quiver' local Lookup = qv.types.Lookup "
             "local Spot, Jump = qv.component('Spot', { x = 'int' }), qv.event 'Jump' "
             "local function serve(o) o.heartbeat = o.heartbeat or 600 "
             "set_port(qv.serve(o).port) end %s",
             code);
    return qv_script_load_sources(script, &(qv_source){"s.lua", text, strlen(text)}, 1);
}

static void open_clocked_world(void) {
    world = open_world();
    assert_ok(qv_loop_open(world, .manual_clock = true));
    atomic_store(&released, 0);
    notes = 0;
}

static void open_script(void) {
    script = qv_script_open(world, .net = &qv_net_for_scripts, .work = offers, .extend = extend);
}

static void begin(const char *code) {
    open_clocked_world();
    open_script();
    assert_ok(load(code));
}

static void release(int number) { atomic_fetch_or(&released, 1 << number); }

static void end(Client *v) {
    atomic_store(&released, -1);
    if (v) link_close(&v->link);
    close_game();
}

#define ARRIVE "qv.on_add(qv.Client, function(c) c[Spot] = { x = 1 } end) "

TEST(clients_stay_through_a_reload_and_get_its_lists_and_rules) {
    Client ann;
    begin(ARRIVE "serve { shared = { Spot }, tick = qv.tick(10, function() end) }");
    join(&ann, QV_NONE);
    int port = game.port;
    assert_ok(load(ARRIVE
                   "local Hand = qv.component('Hand', 'int') "
                   "qv.on(Jump, function(c) c[Hand] = 5 qv.reply(Spot { x = 9 }) note 'up' end) "
                   "serve { owner_only = { Hand }, inputs = { Jump }, "
                   "tick = qv.tick(10, function() end) }"));
    assert_int_equal(game.port, port);
    tell(&ann, "{'type':'event','name':'Jump','id':3}");
    until(notes == 1);
    tick();
    assert_contains(hear(&ann),
                    "\"set\":{\"Hand\":5}}],\"replies\":[{\"id\":3,\"value\":{\"x\":9}}]}",
                    __FILE__, __LINE__);
    assert_log("up");

    assert_ok(load(""));
    assert_int_equal(qv_count(world, qv_client), 0);
    assert_hears(&ann, "end");
    end(&ann);
}

TEST(a_rule_that_throws_or_vetoes_changes_nothing_and_the_client_is_told_why) {
    Client ann;
    begin(ARRIVE "local Push = qv.event('Push', { by = 'int' }) "
                 "qv.on(Push, function(c, push) c[Spot].x = c[Spot].x + push.by "
                 "qv.spawn(Spot) c:emit(Jump) qv.reply(c[Spot]) note(push.by) end) "
                 "qv.on_change(Spot, function(_, spot) "
                 "if spot.x > 9 then qv.veto 'too far' end assert(spot.x > 0, 'fell off') end) "
                 "serve { shared = { Spot, Jump }, inputs = { Push } }");
    join(&ann, QV_NONE);
    tell(&ann, "{'type':'event','name':'Push','value':{'by':20}}");
    assert_hears(&ann, "{'type':'refused','name':'Push','reason':'too far'}");
    tell(&ann, "{'type':'event','name':'Push','value':{'by':-5},'id':4}");
    assert_contains(hear(&ann), "s.lua:1: fell off", __FILE__, __LINE__);
    assert_error("s.lua:1: fell off");
    tell(&ann, "{'type':'event','name':'Push','value':{'by':2},'id':1}");
    until(notes == 3);
    tick();
    assert_hears(&ann, "{'type':'delta','changes':[{'id':me,'set':{'Spot':{'x':3}}},"
                       "{'id':unnamed,'set':{'Spot':{'x':0}}}],"
                       "'events':[{'name':'Jump','target':me,'value':{}}],"
                       "'replies':[{'id':world,'value':{'x':3}}]}");
    end(&ann);
}

TEST(a_client_hears_nothing_of_a_scripts_preview_and_all_of_its_undo) {
    Client ann;
    begin("local orc, history = qv.spawn(Spot { x = 7 }), qv.history() "
          "local function slay() orc:emit(Jump) orc:despawn() end "
          "qv.after(0.15, function() qv.preview(slay, function() end) end) "
          "qv.after(0.25, function() history:step(slay) end) "
          "qv.after(0.35, function() history:undo() end) "
          "serve { shared = { Spot, Jump }, tick = qv.tick(10, function() end) }");
    join(&ann, QV_NONE);
    for (int i = 0; i < 3; i++) tick();
    assert_contains(hear(&ann), "\"gone\":true}],\"events\":[{\"name\":\"Jump\"", __FILE__,
                    __LINE__);
    assert_contains(hear(&ann), "\"set\":{\"Spot\":{\"x\":7}}", __FILE__, __LINE__);
    end(&ann);
}

TEST(a_reload_that_fails_leaves_the_server_as_it_was) {
    static const char *const mistakes[][2] = {
        {"serve { shared = { Spot } } error 'late'", "late"},
        {"serve { shared = { Spot, Spot } }", "Spot is twice"},
        {"serve { shared = { Spot }, heartbeat = 7 }", "a new heartbeat needs a restart"},
        {"serve { shared = { Spot } } serve { host = 'here' }", "is no IPv4"},
        {"serve { shared = { Spot, 'Hand' } }", "item 2 of shared should be a type"},
        {"serve { folder = '../up' }", "inside the script's own"},
        {"serve { share = {} }", "did you mean \"shared\""},
    };
    Client ann;
    begin(ARRIVE "serve { shared = { Spot } }");
    join(&ann, QV_NONE);
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++) {
        assert_status(load(mistakes[i][0]), QV_MISUSE);
        assert_contains(take_errors(), mistakes[i][1], __FILE__, __LINE__);
    }
    qv_set_value(world, ann.entity, qv_find_type(world, "Spot"), &(int){2});
    tick();
    assert_hears(&ann, "{'type':'delta','changes':[{'id':me,'set':{'Spot':{'x':2}}}]}");
    end(&ann);
}

TEST(a_script_cannot_serve_or_ask_for_work_unless_its_host_lets_it) {
    open_clocked_world();
    qv_register(world, Lookup);
    script = qv_script_open(world, .seed = 1);
    assert_status(load("serve {}"), QV_MISUSE);
    take_errors();
    assert_status(load("qv.serve {}"), QV_MISUSE);
    assert_error("no .net");
    assert_status(load("qv.work(Lookup)"), QV_MISUSE);
    assert_error("offers no work for Lookup");
    end(NULL);
}

TEST(answers_that_come_in_the_other_order_each_reach_their_own_request) {
    begin("qv.on(Lookup, function() note 'overheard' end) "
          "qv.start(function() local a, b = qv.work(Lookup { number = 1 }), qv.work(Lookup { "
          "number = 2 }) "
          "qv.start(function() note(qv.wait(b).is_even) end) "
          "note(qv.wait(a).number) note(qv.wait(b).number) end)");
    release(2);
    until(notes == 1);
    release(1);
    until(notes == 3);
    assert_log("true 1 2");
    end(NULL);
}

TEST(a_wait_for_work_says_that_it_timed_out_or_that_the_owner_has_ended) {
    begin(
        "local owner = qv.spawn 'owner' "
        "qv.start(function() local job = qv.work(Lookup { number = 1 }, { owner = owner }) "
        "for _, timeout in ipairs { 2.5, 100 } do note(select(2, qv.wait(job, timeout))) end end)");
    for (int i = 0; i < 24; i++) tick();
    assert_log("");
    tick();
    assert_log("timeout");
    qv_despawn(world, qv_find(world, "owner"));
    assert_log("cancelled");
    end(NULL);
}

TEST(a_dropped_trial_neither_starts_work_nor_cancels_it) {
    begin("local job = qv.work(Lookup { number = 1 }) "
          "qv.start(function() note(qv.wait(job).number) end) "
          "qv.after(0, function() local lost "
          "qv.preview(function() job:cancel() lost = qv.work(Lookup { number = 2 }) end) "
          "note(job.alive) qv.start(function() note(select(2, qv.wait(lost))) end) end)");
    until(notes == 2);
    release(1);
    until(notes == 3);
    assert_log("true cancelled 1");
    assert_false(qv__script_has_work(script));
    end(NULL);
}

#define LOGINS                                                                                     \
    "serve { shared = { Spot }, "                                                                  \
    "authenticate = function(_, word) return word ~= 'spam', 'not here' end, "                     \
    "login = function(c, word) "                                                                   \
    "local answer = qv.wait(qv.work(Lookup { number = tonumber(word) + 0 })) "                     \
    "c[Spot] = { x = answer.number } return answer.is_even, 'that is odd' end }"

static void apply(Client *v, const char *credentials) {
    *v = (Client){0};
    open_websocket(v);
    tell(v, "{'type':'hello','credentials':'%s'}", credentials);
}

TEST(logins_wait_for_their_own_answers_and_a_journal_replays_them) {
    char path[64];
    snprintf(path, sizeof path, "/tmp/quiver-logins-%d", (int)getpid());
    open_clocked_world();
    qv_journal *journal = qv_journal_open(world, path, QV_RECORD, .check_every = 1);
    open_script();
    assert_ok(load(LOGINS));
    assert_ok(qv_journal_start(journal, NULL));
    Client ann, bob, cat;
    apply(&ann, "2");
    apply(&bob, "3");
    apply(&cat, "spam");
    assert_hears(&cat, "close 4401 not here");
    assert_hears(&ann, "{'type':'pending'}");
    assert_hears(&bob, "{'type':'pending'}");
    release(3);
    assert_hears(&bob, "close 4401 that is odd");
    release(2);
    await_welcome(&ann);
    tick();
    assert_contains(hear_named(&ann), "{'id':me,'set':{'Spot':{'x':2}}}", __FILE__, __LINE__);
    link_close(&bob.link);
    link_close(&cat.link);
    end(&ann);

    open_clocked_world();
    journal = qv_journal_open(world, path, QV_REPLAY);
    open_script();
    assert_ok(load(LOGINS));
    assert_ok(qv_journal_start(journal, NULL));
    assert_int_equal(*(const int *)qv_get_value(world, ann.entity, qv_find_type(world, "Spot")), 2);
    end(NULL);
    unlink(path);
}

TEST(a_login_that_throws_is_reported_and_its_applicant_is_refused) {
    Client ann;
    begin(LOGINS);
    apply(&ann, "no number");
    assert_hears(&ann, "{'type':'pending'}");
    assert_hears(&ann, "close 4401 the server could not check the credentials");
    assert_error("s.lua:1: attempt to perform arithmetic");
    end(&ann);
}
