/* Each allocation of a server and of an inspector fails in turn. */
#include <quiver/journal.h>
#include <string.h>

#include "scripted_clients.h"
#include "support/failing_allocator.h"
#include "json/folder.h"

static void play(const char *script) { clients_play(script, strlen(script)); }

static void begin(void) {
    before_client_work = pause_failing;
    after_client_work = resume_failing;
    clients_set_up(open_test_world());
}

static void finish(void) {
    close_test_world(world);
    clients_clean_up();
}

static void a_game(void) {
    begin();
    start_failing();
    bool began = succeeded(clients_serve());
    play("s0{`type`:`hello`,`credentials`:`seated`}\n"
         "p1{`type`:`hello`,\n"
         "s1`credentials`:`seated`}\n"
         "t\n"
         "s0{`type`:`event`,`name`:`Say`,`value`:{`text`:`all`}}\n"
         "s1{`type`:`event`,`name`:`Aim`,`value`:{`at`:4,`when`:`NIGHT`,`times`:[1,2]}}\n"
         "s1{`type`:`event`,`name`:`Fly`}\n"
         "z1\n"
         "t\n"
         "s0{`type`:`event`,`name`:`Jump`}\n"
         "t\n"
         "z1\n"
         "d1\n"
         "s1{`type`:`hello`,`token`:`$1`}\n"
         "s0{`type`:`event`,`name`:`Say`,`value`:{`text`:`drop`}}\n"
         "t\n");
    stop_failing();

    /* A client that did no wrong is told that it may try again. */
    assert_false(clients_was_blamed());
    int playing = clients_check_mirrors();
    if (!allocation_failed()) assert_int_equal(playing, 2);

    /* A server that lost track of the world has said so, and stopped. */
    play("s2{`type`:`hello`}\nt\n");
    if (began && !clients_last_heard(2)) assert_error("a server has stopped");

    /* One that was turned away does not stay for ever. */
    play("t\nw\nt\nw\nt\n");
    if (clients_last_heard(2)) assert_int_equal(qv_count(world, qv_client), playing + 1);
    finish();
}

TEST(a_server_that_is_short_of_memory_never_shows_a_wrong_world) {
    fail_each_allocation(a_game, ONE_REFUSAL | LASTING, 300);
}

static size_t count_entities(void) {
    size_t count = 0;
    for (qv_entity e = QV_NONE; (e = qv_next_entity(world, e));) count++;
    return count;
}

static const char *journal_path;

/* Under a journal even a despawn needs memory. */
static void two_logins(void) {
    begin();
    qv_journal *journal = qv_journal_open(world, journal_path, QV_RECORD);
    assert_ok(qv_journal_start(journal, NULL));
    assert_ok(clients_serve());
    size_t before = count_entities();
    start_failing();
    play("s0{`type`:`hello`,`credentials`:`wrong`}\ns1{`type`:`hello`}\n");
    stop_failing();
    assert_ok(qv_journal_close(journal, NULL));
    play("t\n");
    if (strstr(take_errors(), "a server has stopped")) assert_ok(clients_serve());
    play("t\n");
    assert_int_equal(count_entities(), before + qv_count(world, qv_client));
    finish();
}

TEST(one_that_is_turned_away_leaves_no_entity) {
    journal_path = fresh_path();
    fail_each_allocation(two_logins, ONE_REFUSAL | LASTING, 10);
}

static void a_refusal(void) {
    begin();
    assert_ok(clients_serve());
    play("s0{`type`:`hello`}\nt\n");
    start_failing();
    play("s0{`type`:`event`,`name`:`Fly`}\n");
    stop_failing();
    bool was_refused = json_object_get(clients_last_heard(0), "reason") != NULL;
    assert_true(was_refused || clients_check_mirrors() == 0);
    finish();
}

TEST(a_client_is_told_of_a_refusal_or_else_is_dropped) {
    fail_each_allocation(a_refusal, ONE_REFUSAL | LASTING, 5);
}

static const char *question;
static json_t *whole_answer;

/* Times differ from run to run, and a trace with no memory for a run's name goes without it. */
static void strip_what_varies(json_t *json) {
    json_object_del(json, "duration");
    json_object_del(json, "costs");
    if (json_is_true(json_object_get(json, "isRun"))) json_object_del(json, "name");
    const char *key;
    json_t *member;
    json_object_foreach(json, key, member) strip_what_varies(member);
    for (size_t i = 0; i < json_array_size(json); i++) strip_what_varies(json_array_get(json, i));
}

/* NULL if the page was turned away, or was told that there is no memory. */
static json_t *ask(void (*before_asking)(void)) {
    begin();
    qv_emit(world, 4, Say, {"hello"});
    before_asking();
    succeeded(clients_inspect());
    play("s4{`type`:`hello`,`token`:`$4`}");
    play(question);
    stop_failing();
    assert_false(clients_was_blamed());
    json_t *answer = json_deep_copy(clients_last_heard(4));
    const char *fault = json_string_value(json_object_get(answer, "fault"));
    if (fault) assert_contains(fault, "memory", __FILE__, __LINE__);
    strip_what_varies(answer);
    finish();
    if (!fault && !json_object_get(answer, "readOnly")) return answer;
    json_decref(answer);
    return NULL;
}

static void a_question(void) {
    json_t *answer = ask(start_failing);
    assert_true(answer || allocation_failed());
    if (answer && !json_equal(answer, whole_answer)) {
        fail_msg("%s is not %s", json_dumps(answer, 0), json_dumps(whole_answer, 0));
    }
    json_decref(answer);
}

static void fail_in_question(const char *script) {
    question = script;
    whole_answer = ask(stop_failing);
    fail_each_allocation(a_question, ONE_REFUSAL | LASTING, 50);
    json_decref(whole_answer);
}

TEST(an_inspector_that_is_short_of_memory_shows_all_or_nothing) {
    fail_in_question("s4{`type`:`look`,`selected`:4,`panels`:{`charts`:true},`open`:{`2`:1}}");
}

TEST(an_inspector_that_is_short_of_memory_explains_all_or_nothing) {
    fail_in_question("s4{`type`:`why`,`entity`:4,`component`:`Label`}");
}

TEST(an_inspector_that_is_short_of_memory_edits_or_says_why_not) {
    fail_in_question(
        "s4{`type`:`edit`,`entity`:4,`component`:`Label`,`path`:[`text`],`value`:`x`}");
}
