/* The inspector's side of the conversation. tests/browser has the page's. */
#include <jansson.h>
#include <quiver/derived.h>
#include <quiver/inspector.h>
#include <quiver/journal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <uv.h>

#include "../net/websocket_client.h"
#include "support/world.h"

typedef struct {
    int8_t count;
    const char *label;
} Slot;
typedef struct {
    Slot slots[2];
    uint64_t serial;
    int unlisted;
} Bag;
typedef struct {
    int secret;
} Opaque;
typedef enum { DAY, NIGHT } Hour;

static QV_DATA(Slot, QV_FIELDS(count, label));
static QV_COMPONENT(Bag,
                    QV_FIELDS(QV_STRUCT(slots, Slot), QV_UNSIGNED(serial), QV_TRANSIENT(unlisted)));
static QV_COMPONENT(Opaque);
static QV_STATE(Hour, QV_CONSTANTS(QV_CONSTANT(DAY), QV_CONSTANT(NIGHT)));

static qv_world *world;
static qv_inspector inspector;
static Link page;
static json_t *answer;
static int close_code;

static void step(time_t since) {
    assert_true(time(NULL) - since < 60);
    if (world && qv_loop_step(world, NULL) == QV_CLOSED) world = NULL;
    usleep(200);
}

static int dial(Link *link, const char *more_headers) {
    char headers[256];
    snprintf(headers, sizeof headers,
             "Host: 127.0.0.1:%d\r\nSec-WebSocket-Protocol: quiver.inspector\r\n%s", inspector.port,
             more_headers);
    assert_true(link_dial(link, inspector.port, 0) && link_upgrade(link, headers));
    int status = 0;
    for (time_t since = time(NULL); !(status = link_take_status(link)); link_read(link))
        step(since);
    return status;
}

/* Sets `answer`, or else `close_code`. A backtick stands for a double quote. */
__attribute__((format(printf, 2, 3))) static void ask(Link *link, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (char *c = text; (c = strchr(c, '`'));) *c = '"';
    assert_true(link_send(link, OP_TEXT | FINAL, text, strlen(text)));

    json_decref(answer);
    answer = NULL;
    close_code = 0;
    for (time_t since = time(NULL); !answer && !close_code; step(since)) {
        Frame frame;
        link_read(link);
        if (!link_take_frame(link, &frame)) {
            if (link->ended) close_code = -1;
        } else if (frame.opcode == OP_TEXT) {
            assert_non_null(answer = json_loadb(frame.payload, frame.length, 0, NULL));
        } else if (frame.opcode == OP_CLOSE) {
            close_code = (uint8_t)frame.payload[0] << 8 | (uint8_t)frame.payload[1];
        }
    }
}

static void enter(Link *link) {
    assert_int_equal(dial(link, ""), 101);
    ask(link, "{`type`:`hello`,`token`:`%s`}", strchr(inspector.url, '#') + 1);
}

static qv_world *begin(bool read_only) {
    world = open_world();
    assert_ok(qv_inspect(world, .started = &inspector, .read_only = read_only));
    enter(&page);
    assert_non_null(answer);
    return world;
}

static void finish(void) {
    link_close(&page);
    json_decref(answer);
    answer = NULL;
    if (world) close_world(world);
}

/* Follows a path such as "rows/0/name" in the answer. */
static json_t *at(const char *path) {
    char keys[128], *rest = keys;
    snprintf(keys, sizeof keys, "%s", path);
    json_t *json = answer;
    for (char *key; (key = strtok_r(rest, "/", &rest));) {
        json = json_is_array(json) ? json_array_get(json, strtoul(key, NULL, 10))
                                   : json_object_get(json, key);
    }
    if (!json) fail_msg("the answer has no %s", path);
    return json;
}

#define text_at(path) json_string_value(at(path))
#define number_at(path) json_integer_value(at(path))
#define size_at(path) json_array_size(at(path))

static void edit(qv_entity e, const char *component, const char *path, const char *value) {
    ask(&page, "{`type`:`edit`,`entity`:%llu,`component`:`%s`,`path`:%s,`value`:%s}",
        (unsigned long long)e, component, path, value);
}

TEST(only_the_token_lets_a_page_in) {
    static const char *const greetings[] = {
        "{`type`:`hello`}",
        "{`type`:`hello`,`token`:``}",
        "{`type`:`hello`,`token`:`00000000000000000000000000000000`}",
        "{`type`:`look`}",
        "{`type`:`edit`,`entity`:1,`component`:`Hour`,`value`:`NIGHT`}",
        "nonsense",
    };
    qv_world *w = begin(false);
    qv_set(w, QV_WORLD, Hour, DAY);
    Link stranger;
    for (size_t i = 0; i < sizeof greetings / sizeof *greetings; i++) {
        assert_int_equal(dial(&stranger, ""), 101);
        ask(&stranger, "%s", greetings[i]);
        assert_int_equal(close_code, *greetings[i] == '{' ? 4401 : 4400);
        link_close(&stranger);
    }
    assert_int_equal(dial(&stranger, "Origin: http://example.com\r\n"), 403);
    link_close(&stranger);
    ask(&page, "{`type`:`look`,`selected`:1}");
    assert_string_equal(text_at("entity/components/0/value"), "DAY");
    finish();
}

TEST(a_ninth_page_waits_for_a_place) {
    begin(false);
    Link *others = calloc(9, sizeof *others);
    for (int i = 0; i < 8; i++) enter(&others[i]);
    assert_int_equal(close_code, 4503);
    ask(&page, "[]");
    assert_int_equal(close_code, 4400);
    enter(&others[8]);
    assert_non_null(answer);
    for (int i = 0; i < 9; i++) link_close(&others[i]);
    free(others);
    finish();
}

TEST(an_edit_changes_one_field_and_keeps_the_rest) {
    qv_world *w = begin(false);
    qv_entity e = qv_spawn_with(w, qv_value_of(Bag, {{{1, "\xff"}, {2, "rope"}}, UINT64_MAX, 7}));
    qv_observe(w, .on = {qv_on_change(Bag)}, .run = say, .user = "heard", .name = "listener");
    edit(e, "Bag", "[`slots`,1,`count`]", "-5");
    assert_log("heard");
    assert_int_equal(number_at("size"), 3);
    assert_string_equal(text_at("entries/0/kind"), "inspector");
    assert_string_equal(text_at("entries/2/name"), "listener");
    assert_int_equal(number_at("entries/2/cause"), number_at("entries/1/id"));
    const Bag *bag = qv_get(w, e, Bag);
    assert_true(bag->slots[0].count == 1 && bag->slots[1].count == -5);
    assert_true(bag->serial == UINT64_MAX && bag->unlisted == 7);
    assert_string_equal(bag->slots[0].label, "\xff");
    finish();
}

TEST(a_bad_edit_says_why_and_changes_nothing) {
    static const char *const cases[][4] = {
        {"Bag", "[`slots`,0,`count`]", "128", "Bag.slots[0].count"},
        {"Bag", "[`slots`,0,`count`]", "`many`", "Bag.slots[0].count"},
        {"Bag", "[`slots`,2]", "1", "no such field"},
        {"Bag", "[`slots`,-1]", "1", "no such field"},
        {"Bag", "[`unlisted`]", "1", "no such field"},
        {"Bag", "[null]", "1", "no such field"},
        {"Slot", "[]", "{}", "no longer has"},
        {"Nothing", "[]", "1", "no longer has"},
        {"Opaque", "[]", "{}", "Opaque"},
        {"Hour", "[]", "`NOON`", "NOON"},
    };
    qv_world *w = begin(false);
    qv_entity e = qv_spawn_with(w, qv_value_of(Bag), qv_value_of(Opaque), qv_value_of(Hour));
    qv_entity child = qv_spawn_with(w, qv_value_of(qv_parent, {e}));
    qv_observe(w, .on = {qv_on_any(QV_CHANGE)}, .run = say, .user = "changed");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        edit(e, cases[i][0], cases[i][1], cases[i][2]);
        assert_contains(text_at("fault"), cases[i][3], __FILE__, __LINE__);
    }
    char itself[24];
    snprintf(itself, sizeof itself, "%llu", (unsigned long long)child);
    edit(child, "qv_parent", "[`entity`]", itself);
    assert_contains(text_at("fault"), "its own ancestor", __FILE__, __LINE__);
    edit(child, "qv_parent", "[`entity`]", "9999");
    assert_string_equal(text_at("fault"), "there is no entity #9999");
    take_errors();
    assert_log("");
    finish();
}

typedef struct {
    int kilos;
} Load;
static QV_COMPONENT(Load, QV_FIELDS(kilos));

static void weigh(qv_world *w, qv_entity e, void *user) { qv_set_result(w, Load, {7}); }

TEST(a_derived_value_cannot_be_edited) {
    qv_world *w = begin(false);
    assert_ok(qv_derive(w, Load, .with = QV_TYPES(Bag), .run = weigh));
    qv_entity e = qv_spawn_with(w, qv_value_of(Bag));
    edit(e, "Load", "[`kilos`]", "1");
    assert_contains(text_at("fault"), "it is derived", __FILE__, __LINE__);
    assert_int_equal(qv_get(w, e, Load)->kilos, 7);
    finish();
}

TEST(a_read_only_inspector_refuses_edits) {
    qv_world *w = begin(true);
    qv_set(w, QV_WORLD, Hour, DAY);
    edit(QV_WORLD, "Hour", "[]", "`NIGHT`");
    assert_string_equal(text_at("fault"), "this inspector is read-only");
    ask(&page, "{`type`:`run`,`to`:`pause`}");
    assert_string_equal(text_at("fault"), "this inspector is read-only");
    assert_int_equal(*qv_get(w, QV_WORLD, Hour), DAY);
    finish();
}

TEST(a_wide_and_deep_world_is_shown_a_part_at_a_time) {
    qv_world *w = begin(false);
    qv_entity room = spawn_named(w, "caf\xe9"), last = room;
    for (int i = 0; i < 10000; i++) qv_spawn_with(w, qv_value_of(qv_parent, {room}));
    for (int i = 0; i < 10000; i++) last = qv_spawn_with(w, qv_value_of(qv_parent, {last}));
    qv_set(w, last, Opaque);

    ask(&page, "{`type`:`look`}");
    assert_int_equal(size_at("rows"), 2);
    assert_string_equal(text_at("rows/1/name"), "caf\\xE9");
    ask(&page, "{`type`:`look`,`open`:{`%llu`:3}}", (unsigned long long)room);
    assert_int_equal(size_at("rows"), 6);
    assert_int_equal(number_at("rows/5/shown"), 3);
    ask(&page, "{`type`:`look`,`open`:{`%llu`:-1}}", (unsigned long long)room);
    assert_int_equal(size_at("rows"), 5001);
    ask(&page, "{`type`:`look`,`find`:`opaq`,`selected`:%llu}", (unsigned long long)last);
    assert_int_equal(size_at("rows"), 1);
    assert_int_equal(number_at("rows/0/id"), last);
    assert_contains(text_at("entity/components/1/fault"), "Opaque", __FILE__, __LINE__);
    finish();
}

TEST(every_run_and_error_is_counted_however_small_the_trace) {
    qv_world *w = begin(false);
    assert_ok(qv_trace_start(w, .capacity = 64));
    qv_observer_desc o = {{qv_on_change(Opaque)}, say, "", .name = "o", .site = "f.c:1: "};
    qv_observe_using(w, &o);
    qv_set(w, QV_WORLD, Opaque);
    ask(&page, "{`type`:`look`,`panels`:{`callbacks`:true}}");
    assert_string_equal(text_at("callbacks/0/hears"), "change Opaque");
    assert_int_equal(number_at("callbacks/0/runs"), 0);
    for (int i = 0; i < 300; i++) {
        if (i < 3) qv_report(w, QV_MISUSE, "oops");
        qv_set(w, QV_WORLD, Opaque, {i});
    }
    take_errors();
    ask(&page, "{`type`:`look`,`panels`:{`callbacks`:true,`problems`:true}}");
    assert_int_equal(number_at("callbacks/0/runs"), 300);
    assert_int_equal(number_at("problems/0/count"), 3);
    assert_string_equal(text_at("problems/0/entries/0/after"), "oops");
    assert_int_equal(size_at("trees"), 20);
    ask(&page, "{`type`:`look`}");
    assert_int_equal(size_at("trees"), 0);
    ask(&page, "{`type`:`look`,`only`:2,`afresh`:true}");
    assert_int_equal(size_at("trees"), 0);
    finish();
}

TEST(a_bad_breakpoint_says_why) {
    static const char *const cases[][2] = {
        {"`on`:`nothing`", "no breakpoint"},
        {"`on`:`value`,`name`:`Bag`,`test`:`~`", "no breakpoint"},
        {"`on`:`value`,`name`:`Sack`", "no component called"},
        {"`on`:`value`,`name`:`Bag`,`path`:[`slots`,2]", "no such field"},
        {"`on`:`value`,`name`:`Bag`,`test`:`<`,`operand`:`1`", "one field"},
        {"`on`:`value`,`name`:`Hour`,`test`:`==`,`operand`:`NOON`", "NOON"},
    };
    qv_spawn_with(begin(false), qv_value_of(Bag), qv_value_of(Hour));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ask(&page, "{`type`:`breakpoints`,`all`:[{%s}]}", cases[i][0]);
        assert_contains(text_at("fault"), cases[i][1], __FILE__, __LINE__);
    }
    finish();
}

OBSERVER(stop_inspecting) { assert_ok(qv_inspector_stop(w, inspector)); }
OBSERVER(destroy_world) { qv_world_destroy(w); }

TEST(an_edit_may_end_the_inspector_or_the_world) {
    for (int ends_world = 0; ends_world < 2; ends_world++) {
        qv_world *w = begin(false);
        qv_set(w, QV_WORLD, Hour, DAY);
        qv_observe(w, .on = {qv_on_change(Hour)},
                   .run = ends_world ? destroy_world : stop_inspecting);
        edit(QV_WORLD, "Hour", "[]", "`NIGHT`");
        assert_null(answer);
        assert_true(ends_world ? !world : !qv_tracing(w));
        finish();
    }
}

static void run_world(void *w) {
    if (qv_loop_run(w) != QV_CLOSED) qv_world_destroy(w);
}

static void fill_bag(qv_world *w, void *user) { qv_edit(w, QV_WORLD, Bag)->serial = 1000; }
static void ignore(qv_world *w, void *user) {}

static void count_up(qv_world *w, const qv_timer_call *call, void *user) {
    qv_preview(w, .run = fill_bag, .look = ignore);
    qv_edit(w, QV_WORLD, Bag)->serial++;
    if (*qv_get(w, QV_WORLD, Hour) == NIGHT) qv_timer_cancel(w, call->timer);
}

/* A stopped world's thread does not return, so it has one of its own. */
static void break_at_three_and_edit(qv_timer_fn *count, qv_observer_fn *on_edit) {
    qv_world *w = begin(false);
    qv_set(w, QV_WORLD, Hour, DAY);
    qv_set(w, QV_WORLD, Bag);
    qv_observe(w, .on = {qv_on_change(Hour)}, .run = on_edit);
    ask(&page, "{`type`:`breakpoints`,`all`:[{`on`:`value`,`name`:`Bag`,`path`:[`serial`],"
               "`test`:`>=`,`operand`:`3`}]}");
    qv_timer_start(w, .every = 0.001, .run = count);
    world = NULL;
    uv_thread_t thread;
    assert_int_equal(uv_thread_create(&thread, run_world, w), 0);
    do ask(&page, "{`type`:`look`,`selected`:1}");
    while (strcmp(text_at("run/mode"), "paused") != 0);
    assert_int_equal(number_at("entity/components/1/value/serial"), 3);
    edit(QV_WORLD, "Hour", "[]", "`NIGHT`");
    assert_null(answer);
    uv_thread_join(&thread);
    assert_int_equal(memory.live, 0);
    finish();
}

TEST(a_breakpoint_ignores_previews_and_an_edit_there_may_end_the_inspector_or_the_world) {
    break_at_three_and_edit(count_up, stop_inspecting);
    break_at_three_and_edit(count_up, destroy_world);
}

static void count_rows_up(qv_world *w, const qv_rows *rows, void *user) {
    qv_edit_column(rows, Bag)[0].serial++;
}

static void count_up_quietly(qv_world *w, const qv_timer_call *call, void *user) {
    qv_query(w, .terms = {qv_quiet_edits(Bag)}, .run = count_rows_up);
}

TEST(a_breakpoint_sees_what_a_quiet_query_changes) {
    break_at_three_and_edit(count_up_quietly, destroy_world);
}

TEST(it_ends_with_its_owner_frees_its_port_and_leaves_a_trace_as_it_found_it) {
    qv_world *w = open_world();
    qv_entity owner = qv_spawn(w);
    qv_inspector first, second;
    assert_ok(qv_trace_start(w));
    assert_ok(qv_inspect(w, .started = &first, .owner = qv_owned_by(owner)));
    assert_memory_equal(first.url, "http://127.0.0.1:", 17);
    assert_status(qv_inspect(w, .port = first.port), QV_SYSTEM);
    assert_error("in use");
    qv_despawn(w, owner);
    assert_true(qv_tracing(w));
    assert_status(qv_inspector_stop(w, first), QV_STALE);
    assert_ok(qv_loop_run(w));

    qv_fault fault;
    assert_status(qv_inspect(w, .owner = qv_owned_by(owner), .fault = &fault), QV_GONE);
    assert_ok(qv_inspect(w, .started = &second, .port = first.port));
    assert_string_not_equal(first.url, second.url);
    close_world(w);
}

static qv_entity open_journalled(const char *path, qv_journal_mode mode) {
    world = open_world();
    qv_journal *journal = qv_journal_open(world, path, .mode = mode);
    qv_set(world, QV_WORLD, Hour, DAY);
    qv_entity e = qv_spawn_with(world, qv_value_of(Bag));
    assert_ok(qv_journal_start(journal, NULL));
    return e;
}

TEST(a_journal_keeps_the_edits) {
    char path[64];
    snprintf(path, sizeof path, "/tmp/quiver-inspector-%d", (int)getpid());
    qv_entity e = open_journalled(path, QV_RECORD);
    assert_ok(qv_inspect(world, .started = &inspector));
    enter(&page);
    edit(e, "Bag", "[`slots`,1,`count`]", "-5");
    edit(QV_WORLD, "Hour", "[]", "`NIGHT`");
    finish();

    open_journalled(path, QV_REPLAY);
    assert_int_equal(qv_get(world, e, Bag)->slots[1].count, -5);
    assert_int_equal(*qv_get(world, QV_WORLD, Hour), NIGHT);
    close_world(world);
    unlink(path);
}
