/* What the jobs that serve an audience share. */
#ifndef QV_BENCH_QUIVER_SERVER_H
#define QV_BENCH_QUIVER_SERVER_H

#include <quiver/net.h>

/* Takes the audience's inputs, calls `run` in each tick, and returns when the rounds are over. */
void serve_audience(qv_world *w, qv_server_desc desc, qv_system_fn *run, void *user);

/* zone.c. `set_up` may be NULL. It is called once the things are there, before any client is. */
void serve_zone(uint32_t clients, uint32_t rounds, void (*set_up)(qv_world *w));

#endif
