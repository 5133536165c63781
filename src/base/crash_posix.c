#include "base/crash.h"

#ifndef _WIN32
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"

enum { STACK_SIZE = 256 << 10, HEADER_SIZE = 64 };

static const struct {
    int number;
    const char *name;
} signals[] = {{SIGSEGV, "SIGSEGV"},
               {SIGBUS, "SIGBUS"},
               {SIGILL, "SIGILL"},
               {SIGFPE, "SIGFPE"},
               {SIGABRT, "SIGABRT"}};

static struct {
    crash_fn *run;
    struct sigaction earlier[COUNT_OF(signals)];
    atomic_int phase;
    pthread_t thread;
    sigjmp_buf give_up;
    FILE *stream;
    char buffer[BUFSIZ];
} watch;

enum { WAITING, RUNNING, OVER };

static void *map_memory(size_t size) {
    void *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return block == MAP_FAILED ? NULL : block;
}

/* The heap may be what is broken, or its lock may be held. */
static void *resize(void *block, size_t size, void *user) {
    char *made = size ? map_memory(HEADER_SIZE + size) : NULL;
    if (size && !made) return NULL;
    if (made) memcpy(made, &size, sizeof size);
    if (block) {
        size_t held;
        memcpy(&held, (char *)block - HEADER_SIZE, sizeof held);
        if (made) memcpy(made + HEADER_SIZE, block, held < size ? held : size);
        munmap((char *)block - HEADER_SIZE, HEADER_SIZE + held);
    }
    return made ? made + HEADER_SIZE : NULL;
}

allocator qv__crash_allocator(void) { return (allocator){.resize = resize}; }

FILE *qv__crash_stream(int fd) {
    return watch.stream && dup2(fd, fileno(watch.stream)) >= 0 ? watch.stream : NULL;
}

static void on_signal(int number, siginfo_t *info, void *context);

static void put_handlers_back(void) {
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct sigaction now;
        if (sigaction(signals[i].number, NULL, &now) == 0 && now.sa_sigaction == on_signal)
            sigaction(signals[i].number, &watch.earlier[i], NULL);
    }
}

static NOINLINE void run_until_second_crash(const char *name) {
    if (sigsetjmp(watch.give_up, 1) == 0) watch.run(name);
}

/* A fault comes again when the handler returns, with all its details. Anything else is raised. */
static void on_signal(int number, siginfo_t *info, void *context) {
    int error = errno, phase = WAITING;
    size_t i = 0;
    while (i + 1 < COUNT_OF(signals) && signals[i].number != number) i++;
    if (atomic_compare_exchange_strong(&watch.phase, &phase, RUNNING)) {
        watch.thread = pthread_self();
        run_until_second_crash(signals[i].name);
        watch.phase = OVER;
    } else if (phase == RUNNING && pthread_equal(watch.thread, pthread_self())) {
        siglongjmp(watch.give_up, 1);
    }
    while (watch.phase == RUNNING) continue; /* another thread has crashed first */
    put_handlers_back();
    sigaction(number, &watch.earlier[i], NULL); /* a later handler may have called this one */
    if (number == SIGABRT || !info || info->si_code <= 0) raise(number);
    errno = error;
}

/* For a stack that has overflowed. It stays, as the thread may be on it at any time. */
static void ensure_signal_stack(void) {
    stack_t stack;
    if (sigaltstack(NULL, &stack) != 0 || !(stack.ss_flags & SS_DISABLE)) return;
    stack = (stack_t){.ss_sp = map_memory(STACK_SIZE), .ss_size = STACK_SIZE};
    if (stack.ss_sp) sigaltstack(&stack, NULL);
}

void qv__watch_for_crash(crash_fn *run) {
    ensure_signal_stack();
    if (watch.run) return;
    watch.run = run;
    watch.phase = WAITING;
    watch.stream = qv__create_private_file("/dev/null");
    if (watch.stream) setvbuf(watch.stream, watch.buffer, _IOFBF, sizeof watch.buffer);
    struct sigaction ours = {.sa_sigaction = on_signal,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    sigemptyset(&ours.sa_mask);
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        if (sigaction(signals[i].number, NULL, &watch.earlier[i]) == 0 &&
            watch.earlier[i].sa_handler != SIG_IGN)
            sigaction(signals[i].number, &ours, NULL);
    }
}

void qv__stop_watching_for_crash(void) {
    if (!watch.run) return;
    put_handlers_back();
    watch.phase = OVER;
    if (watch.stream) fclose(watch.stream);
    watch.stream = NULL;
    watch.run = NULL;
}

#endif
