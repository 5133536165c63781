#include "base/crash.h"

#ifdef _WIN32
#include <io.h>
#include <signal.h>
#include <windows.h>

/* A thread cannot start while the one that crashed holds the loader's lock. */
enum { LONGEST_WAIT_MS = 60000 };

enum { STACK_AFTER_OVERFLOW = 64 << 10 };

enum { WAITING, RUNNING, OVER };

typedef void signal_fn(int number);

static struct {
    crash_fn *run;
    LPTOP_LEVEL_EXCEPTION_FILTER earlier_filter;
    signal_fn *earlier_abort;
    volatile LONG phase;
    DWORD thread;
    HANDLE heap;
    FILE *stream;
    char buffer[BUFSIZ];
} watch;

/* The program's heap may be what is broken, or its lock may be held. */
static void *resize(void *block, size_t size, void *user) {
    if (!watch.heap) return NULL;
    if (size)
        return block ? HeapReAlloc(watch.heap, 0, block, size) : HeapAlloc(watch.heap, 0, size);
    HeapFree(watch.heap, 0, block);
    return NULL;
}

allocator qv__crash_allocator(void) { return (allocator){.resize = resize}; }

FILE *qv__crash_stream(int fd) {
    return watch.stream && _dup2(fd, _fileno(watch.stream)) == 0 ? watch.stream : NULL;
}

static DWORD WINAPI run_on_thread(void *name) {
    watch.run(name);
    return 0;
}

/* The stack that crashed may have overflowed, so the function has a thread of its own. */
static void run_once(const char *name) {
    if (InterlockedCompareExchange(&watch.phase, RUNNING, WAITING) == WAITING) {
        HANDLE thread = CreateThread(NULL, 0, run_on_thread, (void *)name, 0, &watch.thread);
        if (thread) WaitForSingleObject(thread, LONGEST_WAIT_MS);
        watch.phase = OVER;
    } else if (GetCurrentThreadId() == watch.thread) {
        ExitThread(1);
    }
    while (watch.phase == RUNNING) Sleep(1); /* another thread has crashed first */
}

static LONG WINAPI on_exception(EXCEPTION_POINTERS *exception) {
    DWORD code = exception->ExceptionRecord->ExceptionCode;
    run_once(code == EXCEPTION_ACCESS_VIOLATION     ? "access violation"
             : code == EXCEPTION_STACK_OVERFLOW     ? "stack overflow"
             : code == EXCEPTION_INT_DIVIDE_BY_ZERO ? "division by zero"
                                                    : "unhandled exception");
    return watch.earlier_filter ? watch.earlier_filter(exception) : EXCEPTION_CONTINUE_SEARCH;
}

static void on_abort(int number) {
    run_once("SIGABRT");
    signal(number, watch.earlier_abort);
    raise(number);
}

void qv__watch_for_crash(crash_fn *run) {
    SetThreadStackGuarantee(&(ULONG){STACK_AFTER_OVERFLOW});
    if (watch.run) return;
    watch.run = run;
    watch.phase = WAITING;
    watch.heap = HeapCreate(0, 0, 0);
    watch.stream = fopen("NUL", "wb");
    if (watch.stream) setvbuf(watch.stream, watch.buffer, _IOFBF, sizeof watch.buffer);
    watch.earlier_filter = SetUnhandledExceptionFilter(on_exception);
    watch.earlier_abort = signal(SIGABRT, on_abort);
}

/* A handler can be read only by replacing it. */
void qv__stop_watching_for_crash(void) {
    if (!watch.run) return;
    LPTOP_LEVEL_EXCEPTION_FILTER filter = SetUnhandledExceptionFilter(watch.earlier_filter);
    if (filter != on_exception) SetUnhandledExceptionFilter(filter);
    signal_fn *handler = signal(SIGABRT, watch.earlier_abort);
    if (handler != on_abort) signal(SIGABRT, handler);
    watch.phase = OVER;
    if (watch.heap) HeapDestroy(watch.heap);
    if (watch.stream) fclose(watch.stream);
    watch.heap = NULL;
    watch.stream = NULL;
    watch.run = NULL;
}

#endif
