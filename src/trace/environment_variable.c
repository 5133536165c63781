/* QUIVER_TRACE names a file for the trace of a program that asks for none itself. */

#include <errno.h>
#include <quiver/trace.h>
#include <stdatomic.h>

#include "base/crash.h"
#include "base/platform.h"
#include "internal.h"
#include "trace/recorder.h"
#include "trace/trace.h"

/* The recorders to save at exit. Worlds on different threads share the list, and a spin lock
 * guards it because a program that only observes links no thread library. */
static atomic_flag locked = ATOMIC_FLAG_INIT;
static chain *unsaved;
static bool has_exit_handler;

static void lock(void) {
    while (atomic_flag_test_and_set(&locked)) continue;
}

static void unlock(void) { atomic_flag_clear(&locked); }

static qv_trace_format format_for(const char *path) {
    const char *extension = strrchr(path, '.');
    if (extension && strcmp(extension, ".txt") == 0) return QV_TRACE_TEXT;
    return extension && strcmp(extension, ".dot") == 0 ? QV_TRACE_DOT : QV_TRACE_CHROME;
}

static bool holds_something_else(const char *path) {
    static const char *const beginnings[] = {"{\"quiverTrace\"", "digraph {\n  node [shape=box];",
                                             "tree "};
    file_facts facts;
    if (!qv__describe_path(path, &facts) || !facts.is_regular || facts.size == 0) return false;
    char start[64] = {0};
    int fd = qv__open_file(path, OPEN_TO_READ);
    bool is_read = fd >= 0 && qv__read_file_at(fd, start, sizeof start - 1, 0) > 0;
    if (fd >= 0) qv__close_file(fd);
    for (size_t i = 0; is_read && i < COUNT_OF(beginnings); i++) {
        if (strncmp(start, beginnings[i], strlen(beginnings[i])) == 0) return false;
    }
    return true;
}

static qv_status write_file(const qv_trace *t, const char *path) {
    if (holds_something_else(path)) return QV_INVALID;
    FILE *out = qv__create_private_file(path);
    if (!out) return QV_SYSTEM;
    qv_status status = qv_trace_write(t, format_for(path), out);
    return fclose(out) ? QV_SYSTEM : status;
}

static void write_everything(recorder *r, const char *path) {
    qv_world *w = r->world;
    qv__collect_archive(w);
    qv_trace *t = qv__take_everything(w, &r->allocator, true);
    qv_status status = t ? write_file(t, path) : QV_NO_MEMORY;
    if (status) {
        qv__report_at(w, NULL, status, "QUIVER_TRACE: cannot write %s: %s", path,
                      status == QV_SYSTEM    ? strerror(errno)
                      : status == QV_INVALID ? "it is no trace, and is left as it is"
                                             : qv_status_message(status));
    }
    qv_trace_destroy(t);
}

/* A program's own handler for a crash may call exit, which must not write over the crash. */
static void save(recorder *r) {
    char *path = r->path;
    r->path = NULL;
    if (r->next != r->next_at_crash) write_everything(r, path);
    qv__free(qv__allocator(r->world), path);
}

/* It takes no lock, as the crash may have come while one was held. The world is the one that is in
 * a call, or else the oldest. */
static void save_at_crash(const char *signal_name) {
    recorder *r = NULL;
    for (chain *link = unsaved; link && !(r && qv__depth(r->world)); link = link->next)
        r = CONTAINER_OF(link, recorder, in_unsaved);
    if (!r || holds_something_else(r->path)) return;
    const allocator memory = qv__crash_allocator();
    qv_trace *t = qv__take_everything(r->world, &memory, false);
    uint64_t cause = qv__reason(r->world);
    qv_trace_add(t, &(qv_trace_entry){.id = r->next + qv_trace_count(t), /* past any quiet rows */
                                      .cause = qv__is_event(cause) ? cause : 0,
                                      .tree = qv__depth(r->world) ? qv__tree(r->world) : 0,
                                      .kind = "error",
                                      .name = "crash",
                                      .after = signal_name});
    int fd = t ? qv__open_file(r->path, OPEN_TO_OVERWRITE) : -1;
    if (fd >= 0) qv_trace_write(t, format_for(r->path), qv__crash_stream(fd));
    if (fd >= 0) qv__close_file(fd);
    if (fd >= 0) r->next_at_crash = r->next;
}

/* With the lock held. */
static void leave_unsaved(chain *link) {
    qv__chain_remove(link);
    if (!unsaved) qv__stop_watching_for_crash();
}

static void save_at_close(qv_world *w, part *self) {
    recorder *r = qv__recorder(w);
    qv_trace_stop(w);
    lock();
    bool is_unsaved = r->in_unsaved.link != NULL;
    leave_unsaved(&r->in_unsaved);
    unlock();
    if (is_unsaved) save(r);
}

static void save_at_exit(void) {
    for (;;) {
        lock();
        chain *first = unsaved;
        if (first) leave_unsaved(first);
        has_exit_handler = first != NULL;
        unlock();
        if (!first) return;
        save(CONTAINER_OF(first, recorder, in_unsaved));
    }
}

static bool arrange_to_save(qv_world *w, const char *path) {
    recorder *r = qv__recorder(w);
    lock();
    if (!has_exit_handler) has_exit_handler = atexit(save_at_exit) == 0;
    bool is_ready = has_exit_handler;
    unlock();
    if (!is_ready || !(r->path = qv__copy_string(qv__allocator(w), path))) return false;
    r->world = w;
    r->part.close = save_at_close;
    lock();
    qv__chain_push(&unsaved, &r->in_unsaved);
    qv__watch_for_crash(save_at_crash);
    unlock();
    return true;
}

void qv__trace_from_environment(qv_world *w) {
    const char *path = qv__read_environment("QUIVER_TRACE");
    if (path && *path && (qv_trace_start(w) != QV_OK || !arrange_to_save(w, path)))
        qv_report(w, QV_NO_MEMORY, "QUIVER_TRACE: there is no memory for the trace");
}
