/* Usage: crash fault|abort. Crashes in an observer, with handlers of its own in place. A stack that
 * overflows is not tried, as Wine then calls no handler. */
#include <quiver/quiver.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

enum { HANDLED = 42 };

static QV_EVENT_TAG(Strike);

static LONG WINAPI on_exception(EXCEPTION_POINTERS *exception) {
    TerminateProcess(GetCurrentProcess(), HANDLED);
    return EXCEPTION_CONTINUE_SEARCH;
}

static void on_abort(int number) { _exit(HANDLED); }

static void go_wrong(qv_world *w, const qv_notice *n, void *how) {
    volatile int *volatile nowhere = NULL;
    if (strcmp(how, "fault") == 0) *nowhere = 1;
    abort();
}

int main(int argc, char **argv) {
    SetUnhandledExceptionFilter(on_exception);
    signal(SIGABRT, on_abort);
    qv_world *w = qv_world_create(NULL);
    qv_observe(w, .on = {qv_on_event(Strike)}, .run = go_wrong, .user = argv[1]);
    qv_broadcast(w, Strike);
    return 0;
}
