/* An inspector serves the pages that show one world. It *stops* that world by not returning: at a
 * point where the world is at rest, it runs its own loop until a page says to go on. So the program
 * does the same things in the same order, however it is stepped. */
#ifndef QV_NET_INSPECTOR_INSPECTOR_H
#define QV_NET_INSPECTOR_INSPECTOR_H

#include "net/inspector/answers.h"
#include "net/inspector/breakpoints.h"
#include "net/inspector/inner_loop.h"
#include "net/web/http_server.h"

enum { MOST_PAGES = 8, ENDING_SIGNALS = 3 };

typedef struct open_page {
    bool is_open;
    uint64_t cursor; /* the last entry of the trace that it has been told of */
} open_page;

typedef enum run_mode { RUNNING, PAUSING, TO_NEXT_TREE, TO_NEXT_TICK, PAUSED } run_mode;

/* recording.c. An earlier step is reached by replaying from the start, in a new world. */
typedef struct recording {
    bool is_open;
    uint64_t step;     /* how many have been played */
    uint64_t furthest; /* in any replay */
    uint64_t target;   /* if it `is_seeking` */
    uint64_t replays;  /* that have begun */
    uint8_t *is_rest;  /* by step; those inside a batch are not */
    uint32_t rest_capacity;
    bool is_seeking, is_in_step, is_at_end, has_known_end, must_restart;
} recording;

typedef struct inspector {
    qv_world *world; /* NULL once it has ended, and between replays */
    inner_loop loop;
    http_server *http;
    token token;
    bool read_only, began_tracing;
    bool is_serving, is_stopping; /* it is not freed during either */
    open_page pages[MOST_PAGES];
    json_t *held_edits; /* until a journal's step has ended; may be NULL */

    /* stopping.c */
    trace_follower follower;
    run_mode mode;
    bool has_stepped, is_mid_turn, is_interrupted;
    uint64_t stops;
    uint64_t served_at; /* in nanoseconds */
    uint64_t hit;       /* the entry that has met a breakpoint, or 0 */
    int hit_index;
    bool hit_is_report; /* so it stands, even in a trial that is dropped */
    breakpoint_list breakpoints;
    uv_timer_t while_stopped;
    uint64_t watched_at; /* when a page was last open, by the inner loop's time */
    uv_signal_t signals[ENDING_SIGNALS];

    recording recording;
} inspector;

/* inspector.c */
qv_status qv__open_inspector(int port, inspector **opened, qv_fault *fault);
qv_status qv__attach_inspector(inspector *in, qv_world *w, qv_owner owner, qv_observer *life);
void qv__inspector_url(const inspector *in, char *url, size_t size);

/* Frees it if its world has gone and nothing is using it. */
void qv__release_inspector(inspector *in);

/* questions.c. Gives false if there is no such question. `*answer` is NULL if there is no memory.
 */
bool qv__answer(inspector *in, open_page *p, const json_t *question, json_t **answer);
void qv__make_held_edits(inspector *in);

/* stopping.c */
void qv__init_stopping(inspector *in);
void qv__close_stopping(inspector *in);

/* Answers what has been asked. The second does nothing unless the pages have waited a while. */
void qv__serve_pages(inspector *in);
void qv__serve_pages_if_due(inspector *in, bool is_mid_turn);

/* At rest: returns when it is told to go on, or at once if there is no reason to stop. */
bool qv__stop_if_asked(inspector *in, bool is_mid_turn);

/* recording.c */
void qv__go_to_step(inspector *in, uint64_t step);
json_t *qv__describe_recording(const recording *r);

#endif
