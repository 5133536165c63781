/* Snapshots and journals: --save, --load, --record, --replay, qv.save and qv.load. Without
 * libquiver-json, asking for any of them is an error. */
#ifndef QV_CLI_KEEPING_H
#define QV_CLI_KEEPING_H

#include <quiver/lua.h>
#include <uv.h>

enum { MOST_ERRANDS = 16, LONGEST_SAVE_NAME = 64 };

/* A script's save or load, which waits until the reactions are over. */
typedef struct errand {
    bool loads;
    char name[LONGEST_SAVE_NAME + 1];
} errand;

typedef struct keeping {
    struct qv_journal *journal;
    errand errands[MOST_ERRANDS];
    size_t errand_count;
    bool has_runner;
    uv_idle_t runner;
} keeping;

struct session;

/* In the order in which they are called. False means that the reason has been printed. */

/* Before the script is opened, as a journal has the seed. */
bool keeping_open(struct session *s);
void keeping_extend(struct lua_State *L, struct session *s);

/* Before the script is first loaded. A replay does that itself, and runs to its end. */
bool keeping_start(struct session *s);
void keeping_mind_load(qv_world *w, bool under_way, void *user); /* the session */
void keeping_note_script(struct session *s, const qv_source *sources, size_t count);
bool keeping_load(struct session *s);
void keeping_finish(struct session *s);

/* Between recording.c and saves.c. */
bool keeping_complain(struct session *s, const qv_fault *fault);
qv_status keeping_restore(struct session *s, const char *path, qv_fault *fault);
void keeping_run_errands(struct session *s);

#endif
