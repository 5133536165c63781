/* Writing a trace in each format, and QUIVER_TRACE. */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "trace/trace_text.h"

#define assert_has(text, part) assert_contains(text, part, __FILE__, __LINE__)

static const char awkward[] = "a\"b\\\n<i>&amp;\xFF\xC3\xA9";

OBSERVER(do_nothing) {}

static qv_trace *awkward_trace(void) {
    qv_world *w = qv_world_create(NULL);
    qv_observe(w, .on = {qv_on_add(qv_name)}, .run = do_nothing, .name = awkward);
    qv_trace_start(w);
    spawn_named(w, awkward);
    qv_trace *trace = qv_trace_take(w, 0);
    qv_world_destroy(w);
    return trace;
}

/* Feeds the text to a command, which must succeed. */
static void assert_accepts(const char *command, const char *text) {
    FILE *pipe = popen(command, "w"); /* NOLINT(cert-env33-c) */
    fputs(text, pipe);
    assert_int_equal(pclose(pipe), 0);
}

TEST(names_stay_one_line_of_text) {
    assert_has(written(awkward_trace(), QV_TRACE_TEXT),
               "observer a\"b\\\\x0A<i>&amp;\\xFF\xC3\xA9 at ");
}

TEST(names_stay_text_in_json) {
    assert_accepts(
        "python3 -c 'import json, sys\n"
        "add, run = json.load(sys.stdin.buffer)[\"traceEvents\"]\n"
        "assert run[\"name\"] == r\"\"\"a\"b\\\\x0A<i>&amp;\\xFF\"\"\" + chr(233)\n"
        "assert run[\"args\"][\"cause\"] == add[\"args\"][\"id\"] and run[\"ph\"] == \"X\"'",
        written(awkward_trace(), QV_TRACE_CHROME));
}

TEST(names_stay_text_in_a_graph_that_graphviz_accepts) {
    assert_accepts("dot -Tsvg | grep -F 'observer a&quot;b\\\\x0A&lt;i&gt;&amp;amp;' >/dev/null",
                   written(awkward_trace(), QV_TRACE_DOT));
}

TEST(costs_are_summed_by_callback_and_sorted) {
    qv_trace_entry entries[] = {
        {.id = 1,
         .kind = "observer",
         .is_run = true,
         .name = "often",
         .source = "a.c:1",
         .duration = 2e-6},
        {.id = 2, .kind = "change", .type = "Health"},
        {.id = 3, .kind = "timer", .is_run = true, .name = "slow", .duration = 4e-6},
        {.id = 4,
         .kind = "observer",
         .is_run = true,
         .name = "often",
         .source = "a.c:1",
         .duration = 3e-6},
    };
    qv_trace *trace = qv_trace_create();
    for (size_t i = 0; i < 4; i++) assert_ok(qv_trace_add(trace, &entries[i]));
    assert_status(qv_trace_add(trace, &entries[3]), QV_INVALID);
    assert_string_equal(written(trace, QV_TRACE_COSTS),
                        "    total us      runs   longest us  callback\n"
                        "         5.0         2          3.0  observer often at a.c:1\n"
                        "         4.0         1          4.0  timer slow\n");
}

TEST(a_full_disk_is_reported) {
    qv_trace *trace = awkward_trace();
    FILE *full = fopen("/dev/full", "w");
    assert_status(qv_trace_write(trace, QV_TRACE_TEXT, full), QV_SYSTEM);
    fclose(full);
    qv_trace_destroy(trace);
}

static void drain(qv_world *w, const qv_rows *rows, void *user) {
    qv_edit_column(rows, Mana)[0].n--;
}

static const char *traced_by_environment(bool destroys_world) {
    static char text[400];
    char path[] = "/tmp/quiver-trace-XXXXXX.txt";
    int file = mkstemps(path, 4);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        static qv_world *w;
        setenv("QUIVER_TRACE", path, 1);
        w = qv_world_create(NULL);
        qv_world_destroy(qv_world_create(NULL)); /* which the exit must not save again */
        qv_set(w, QV_WORLD, Mana, {3});
        qv_query(w, .terms = {qv_quiet_edits(Mana)}, .run = drain);
        qv_set(w, QV_WORLD, Shield);
        if (destroys_world) qv_world_destroy(w);
        exit(0);
    }
    waitpid(child, NULL, 0);
    memset(text, 0, sizeof text);
    assert_true(read(file, text, sizeof text - 1) > 0);
    close(file);
    unlink(path);
    return text;
}

TEST(the_environment_turns_it_on_whether_or_not_the_world_is_destroyed) {
    for (int destroys_world = 0; destroys_world < 2; destroys_world++) {
        const char *text = traced_by_environment(destroys_world);
        assert_contains(text, "tree 1\n  add Mana on world: {n: 3} at ", __FILE__, __LINE__);
        assert_contains(text, "\n    quiet edit Mana on world: {n: 2}\ntree 3\n", __FILE__,
                        __LINE__);
        assert_null(strstr(strstr(text, "tree 3"), "tree 2"));
    }
}

TEST(a_file_that_cannot_be_written_is_named) {
    setenv("QUIVER_TRACE", "/no/such/folder/trace.json", 1);
    qv_world *w = open_world();
    unsetenv("QUIVER_TRACE");
    qv_world_destroy(w);
    assert_error("cannot write /no/such/folder/trace.json: No such file");
    assert_int_equal(memory.live, 0);
}

TEST(the_files_ending_chooses_the_format_and_any_allocation_can_fail) {
    char path[] = "/tmp/quiver-trace-XXXXXX.dot";
    int file = mkstemps(path, 4);
    char start[8] = "";
    int losses = 0;
    setenv("QUIVER_TRACE", path, 1);
    for (long failing = 1, reached = 1; reached; failing++) {
        memory = (test_memory){.fail_at = failing};
        qv_world *w =
            qv_world_create(&(qv_world_desc){.resize = test_resize, .on_error = record_error});
        if (w) qv_set(w, QV_WORLD, Mana);
        qv_world_destroy(w);
        reached = memory.requests >= failing;
        losses += strncmp(take_errors(), "QUIVER_TRACE: ", 14) == 0;
        assert_int_equal(memory.live, 0);
    }
    unsetenv("QUIVER_TRACE");
    assert_int_equal(read(file, start, 7), 7);
    close(file);
    unlink(path);
    assert_string_equal(start, "digraph");
    assert_true(losses >= 6);
}
