/* A session is one `quiver run`: its world, its script, and the driving of its loop. */
#ifndef QV_CLI_SESSION_H
#define QV_CLI_SESSION_H

#include <quiver/lua.h>
#include <uv.h>

#include "persistence.h"
#include "run_options.h"
#include "standard_input.h"

/* It holds libuv handles, so it must outlast its world, which closes them. */
typedef struct session {
    run_options options;
    qv_world *world;
    qv_script *script;
    unsigned long errors;
    int status;      /* as the script gave it to qv.quit */
    bool has_script; /* its file could be read */
    bool is_running, over;
    bool has_replayed; /* to its end, or as far as it could */
    bool has_diverged; /* a replay of an old journal has, and has played on */

    line_reader input;
    persistence persistence;
    struct qv_database *database;
    struct inspector *replay_inspector; /* for --replay with --inspect */
    bool (*between_steps)(uint64_t steps, void *inspector);
    uv_timer_t deadline;
    uv_signal_t interrupt, terminate, hang_up, broken_pipe;
} session;

/* Makes the world. Gives false, having said why, if it cannot. */
bool session_open(session *s);

/* Prints and counts an error, and gives false. */
bool session_report(session *s, const qv_fault *fault);

/* From now on, a hang-up or a closed standard output ends the session and not the process. */
void session_outlast_terminal(session *s);

/* Runs until nothing is left to wait for, the time is up, or session_end is called. */
void session_run(session *s);

void session_end(session *s);

/* inspecting.c. The first gives false, having said why, if what was asked for cannot start. The
 * second shows a replay that has ended, and gives whether to replay in a new session. */
bool inspector_open(session *s);
bool inspector_wants_replay(session *s);
void inspector_close(session *s);

/* database.c. The first follows the script's first load, and gives false, having said why. */
bool database_open(session *s);
void database_close(session *s);

#endif
