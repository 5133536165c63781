/* QUIVER_TRACE in a program that crashes, and QUIVER_TRACE_SIZE. */
#include "trace/trace_text.h"

/* Windows has no signals for faults. */
#ifndef _WIN32
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define assert_has(text, part) assert_contains(text, part, __FILE__, __LINE__)

static char text[1 << 14];

OBSERVER(crash) { raise(*(const int *)user); }

static void drain(qv_world *w, const qv_rows *rows, void *user) {
    qv_edit_column(rows, Health)[0].n--;
}

static void exit_with_42(int number) { exit(42); }

/* Gives the child's status, and leaves its trace in `text`. */
static int crash_with(int number, void (*handler)(int)) {
    char path[] = "/tmp/quiver-trace-XXXXXX.txt";
    int file = mkstemps(path, 4), status;
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        signal(number, handler);
        setenv("QUIVER_TRACE", path, 1);
        setenv("QUIVER_TRACE_SIZE", "10", 1);
        qv_world *w = qv_world_create(NULL);
        qv_set(w, QV_WORLD, Mana, {3});
        qv_set(w, QV_WORLD, Health, {9});
        qv_query(w, .terms = {qv_quiet_edits(Health)}, .run = drain);
        for (int i = 0; i < 1000; i++) qv_set(w, QV_WORLD, Shield, {i});
        qv_observe(w, .on = {qv_on_event(Ping)}, .run = crash, .user = &number);
        qv_broadcast(w, Ping);
        _exit(0);
    }
    waitpid(child, &status, 0);
    memset(text, 0, sizeof text);
    assert_true(read(file, text, sizeof text - 1) > 0);
    close(file);
    unlink(path);
    return status;
}

TEST(a_crash_writes_the_trace_and_ends_the_program_as_it_would_have) {
    int status = crash_with(SIGABRT, SIG_DFL);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
    assert_has(text, "add Mana on world: {n: 3}");
    assert_has(text, "    observer crash at tests/trace/crashes.c:");
    assert_has(text, "      error crash: SIGABRT\n");
    assert_has(text, "    quiet edit Health on world\n"); /* the crash may have changed it since */
    assert_null(strstr(text, "{n: 500}"));

    status = crash_with(SIGSEGV, exit_with_42);
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) == 42);
    assert_has(text, "error crash: SIGSEGV\n");
}

TEST(the_handlers_are_put_back_with_the_last_world) {
    struct sigaction before, after;
    sigaction(SIGBUS, NULL, &before);
    setenv("QUIVER_TRACE", "/dev/null", 1);
    setenv("QUIVER_TRACE_SIZE", "many", 1);
    qv_world *w = open_world();
    unsetenv("QUIVER_TRACE");
    unsetenv("QUIVER_TRACE_SIZE");
    assert_error("QUIVER_TRACE_SIZE is \"many\"");
    close_world(w);
    sigaction(SIGBUS, NULL, &after);
    assert_true(before.sa_handler == after.sa_handler);
}
#endif
