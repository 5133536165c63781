#include "json/syncer.h"

#include <errno.h>

#include "base/file.h"

/* The other half of the second is for the disk. */
enum { DELAY_NANOS = 500000000 };

bool qv__syncer_init(syncer *s) {
    *s = (syncer){0};
    if (uv_mutex_init(&s->lock) != 0) return false;
    if (uv_cond_init(&s->stopped) == 0) return true;
    uv_mutex_destroy(&s->lock);
    return false;
}

static void run(void *user) {
    syncer *s = user;
    uv_mutex_lock(&s->lock);
    while (s->has_writes && !s->must_stop) {
        uv_cond_timedwait(&s->stopped, &s->lock, DELAY_NANOS);
        if (s->must_stop) break;
        s->has_writes = false;
        uv_mutex_unlock(&s->lock);
        int error = qv__sync_file(s->fd) ? 0 : errno;
        uv_mutex_lock(&s->lock);
        if (error) s->error = error;
    }
    s->is_running = false;
    uv_mutex_unlock(&s->lock);
}

/* With no thread to be had, it syncs at once. */
int qv__sync_soon(syncer *s, int fd) {
    uv_mutex_lock(&s->lock);
    int error = s->error;
    s->error = 0;
    s->has_writes = true;
    if (!s->is_running) {
        if (s->process) uv_thread_join(&s->thread);
        s->fd = fd;
        s->must_stop = false;
        s->is_running = uv_thread_create(&s->thread, run, s) == 0;
        s->process = s->is_running ? uv_os_getpid() : 0;
        if (!s->is_running && !qv__sync_file(fd)) error = errno;
    }
    uv_mutex_unlock(&s->lock);
    return error;
}

/* A forked child has no such thread, and may have inherited its lock. */
static bool is_inherited(const syncer *s) { return s->process && s->process != uv_os_getpid(); }

void qv__syncer_stop(syncer *s) {
    if (!s->process || is_inherited(s)) return;
    uv_mutex_lock(&s->lock);
    s->must_stop = true;
    uv_cond_signal(&s->stopped);
    uv_mutex_unlock(&s->lock);
    uv_thread_join(&s->thread);
    s->process = 0;
}

void qv__syncer_free(syncer *s) {
    if (is_inherited(s)) return;
    qv__syncer_stop(s);
    uv_cond_destroy(&s->stopped);
    uv_mutex_destroy(&s->lock);
}
