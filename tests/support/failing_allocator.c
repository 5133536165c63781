#include "support/failing_allocator.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "react/validate.h"

enum { BUCKETS = 1 << 12 };

typedef struct block {
    struct block *next;
    const void *address;
    size_t size;
} block;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    failure_kind kind; /* 0 between runs */
    long first_refused, requests, live;
    size_t bytes;
    bool enabled;
    block *blocks[BUCKETS];
} failures;

void (*on_refusal)(void);

static _Thread_local int pauses;
static _Thread_local bool parsing;

/* Jansson's parser drops a character, unawares, if the buffer for a token cannot grow, and may then
 * read past its end. Those requests, for 32 bytes and its doubles, are spared. */
static bool is_token_buffer(size_t size) { return parsing && size >= 32 && !(size & (size - 1)); }

static bool refuses(size_t size) {
    if (pauses || is_token_buffer(size)) return false;
    pthread_mutex_lock(&lock);
    long past = failures.enabled ? ++failures.requests - failures.first_refused : -1;
    bool refused = past >= 0 && (failures.kind == LASTING || past < (long)failures.kind);
    pthread_mutex_unlock(&lock);
    if (refused && on_refusal) on_refusal();
    if (refused) errno = ENOMEM;
    return refused;
}

/* The linker chooses these names. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void *__real_malloc(size_t size);
void __real_free(void *address);

static block **bucket_of(const void *address) {
    return &failures.blocks[(uintptr_t)address / 16 % BUCKETS];
}

static void *remember(void *address, size_t size) {
    pthread_mutex_lock(&lock);
    block *b = address && failures.kind ? __real_malloc(sizeof *b) : NULL;
    if (b) {
        *b = (block){*bucket_of(address), address, size};
        *bucket_of(address) = b;
        failures.bytes += size;
        failures.live++;
    }
    pthread_mutex_unlock(&lock);
    return address;
}

static void *forget(void *address) {
    pthread_mutex_lock(&lock);
    block **at = bucket_of(address);
    while (*at && (*at)->address != address) at = &(*at)->next;
    block *b = *at;
    if (b) {
        *at = b->next;
        failures.bytes -= b->size;
        failures.live--;
    }
    pthread_mutex_unlock(&lock);
    __real_free(b);
    return address;
}

void __wrap_free(void *address) { __real_free(forget(address)); }

#define WRAP(name, parameters, size, call)                                                         \
    void *__real_##name parameters;                                                                \
    void *__wrap_##name parameters { return refuses(size) ? NULL : (call); }

WRAP(malloc, (size_t size), size, remember(__real_malloc(size), size))
WRAP(calloc, (size_t count, size_t size), 0, remember(__real_calloc(count, size), count *size))
WRAP(realloc, (void *old, size_t size), 0, remember(__real_realloc(forget(old), size), size))
WRAP(strdup, (const char *text), 0, remember(__real_strdup(text), strlen(text) + 1))
WRAP(fdopen, (int fd, const char *mode), 0, __real_fdopen(fd, mode))

char *__real_realpath(const char *path, char *room);
char *__wrap_realpath(const char *path, char *room) {
    if (room) return __real_realpath(path, room);
    return refuses(0) ? NULL : remember(__real_realpath(path, NULL), PATH_MAX);
}

#ifdef HAS_JANSSON
#include <jansson.h>

json_t *__real_json_loadb(const char *text, size_t length, size_t flags, json_error_t *error);
json_t *__wrap_json_loadb(const char *text, size_t length, size_t flags, json_error_t *error) {
    parsing = true;
    json_t *json = __real_json_loadb(text, length, flags, error);
    parsing = false;
    return json;
}

json_t *__wrap_json_loads(const char *text, size_t flags, json_error_t *error) {
    return __wrap_json_loadb(text, strlen(text), flags, error);
}

__attribute__((constructor)) static void wrap_jansson(void) {
    json_set_alloc_funcs(__wrap_malloc, __wrap_free);
}
#endif
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void set_enabled(bool enabled) {
    pthread_mutex_lock(&lock);
    failures.enabled = enabled;
    pthread_mutex_unlock(&lock);
}

void start_failing(void) { set_enabled(true); }
void stop_failing(void) { set_enabled(false); }
void pause_failing(void) { pauses++; }
void resume_failing(void) { pauses--; }

bool allocation_failed(void) {
    pthread_mutex_lock(&lock);
    bool struck = failures.requests >= failures.first_refused;
    pthread_mutex_unlock(&lock);
    return struck;
}

void fail_allocation(failure_kind kind, long nth) {
    pthread_mutex_lock(&lock);
    failures.kind = kind;
    failures.first_refused = nth;
    failures.requests = 0;
    pthread_mutex_unlock(&lock);
}

long allocations_asked_for(void) { return failures.requests; }
size_t bytes_in_use(void) { return failures.bytes; }

bool check_succeeded(qv_status status, const char *file, int line) {
    const char *allowed = allocation_failed() && status ? "QV_NO_MEMORY" : "QV_OK";
    _assert_string_equal(qv_status_name(status), allowed, file, line);
    return status == QV_OK;
}

/* Gives how many blocks the last run left. */
static long prepare(failure_kind kind, long first_refused) {
    pthread_mutex_lock(&lock);
    long left = failures.live;
    for (size_t i = 0; failures.live > 0; i++) {
        for (block *b; (b = failures.blocks[i]); failures.live--) {
            failures.blocks[i] = b->next;
            __real_free(b);
        }
    }
    failures.bytes = 0;
    failures.kind = kind;
    failures.first_refused = first_refused;
    failures.requests = 0;
    failures.enabled = false;
    pthread_mutex_unlock(&lock);
    pauses = 0;
    return left;
}

/* A failed assertion jumps out of the scenario, and the failures must stop with it. */
static void abandon(void) {
    if (failures.kind)
        print_error("at allocation %ld, kind %d\n", failures.first_refused, failures.kind);
    prepare(0, 0);
}

void fail_each_allocation(void (*scenario)(void), unsigned kinds, long at_least) {
    after_test = abandon;
    for (failure_kind kind = ONE_REFUSAL; kind <= LASTING; kind *= 2) {
        long count = 0;
        for (bool struck = kinds & kind; struck;) {
            prepare(kind, ++count);
            take_log();
            take_errors();
            scenario();
            struck = allocation_failed();
            if (!struck) assert_string_equal(take_errors(), "");
            long left = prepare(0, 0);
            if (left) fail_msg("%ld blocks leak at allocation %ld, kind %d", left, count, kind);
        }
        if (count) print_message("# %ld allocations\n", count - 1);
        if (count) assert_true(count > at_least);
    }
}

qv_world *open_test_world(void) {
    qv_world *w = qv_world_create(&(qv_world_desc){.on_error = record_error});
    assert_ok(qv_loop_open(w, .manual_clock = true));
    return w;
}

static QV_EVENT_TAG(Ping);

void close_test_world(qv_world *w) {
    stop_failing();
    validate_world(w);
    take_log();
    qv_observe(w, .on = {qv_on_event(Ping)}, .run = say, .user = "alive");
    assert_ok(qv_emit(w, qv_spawn(w), Ping));
    assert_log("alive");
    qv_world_destroy(w);
}
