/* A syncer sends a file's writes to the disk soon after they are made, so that the writer need not
 * wait. Its thread lasts only while there are writes, and does not rely on any loop being run. */
#ifndef QV_JSON_SYNCER_H
#define QV_JSON_SYNCER_H

#include <stdbool.h>
#include <uv.h>

typedef struct syncer {
    uv_mutex_t lock;
    uv_cond_t stopped;
    uv_thread_t thread;
    uv_pid_t process; /* that has a thread to join, or 0 */
    int fd, error;
    bool has_writes, is_running, must_stop;
} syncer;

bool qv__syncer_init(syncer *s);
void qv__syncer_free(syncer *s);

/* After a write. Gives the errno of any sync that has failed since the last call, or 0. */
int qv__sync_soon(syncer *s, int fd);

/* Before the file is closed. What is left to sync is the caller's. */
void qv__syncer_stop(syncer *s);

#endif
