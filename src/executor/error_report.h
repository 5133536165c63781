/* A report is one line for the world's error handler. These functions build it, naming entities and
 * callbacks as the program does. */
#ifndef QV_EXECUTOR_ERROR_REPORT_H
#define QV_EXECUTOR_ERROR_REPORT_H

#include "base/message.h"
#include "executor/executor.h"
#include "internal.h"

void qv__print_error(qv_world *w, qv_status status, const char *text, void *user);

/* With a NULL function it prints. The old handler is released. */
void qv__replace_error_handler(qv_world *w, qv_error_fn *run, void *user, qv_release_fn *release);

/* Each returns the status that it reported. */
qv_status qv__report(qv_world *w, qv_status status, const message *m);

/* It begins with the place of the call, if that was begun with qv__begin_at. */
COLD qv_status qv__mistake(qv_world *w, const char *format, ...) PRINTF_LIKE(2, 3);

/* Before a call that ends, pauses or moves a callback. While input is being recorded, it refuses a
 * root call on one that a replay would have. */
qv_status qv__admit_rule_change(qv_world *w, provenance made, const char *call);

/* Reports a limit that tripped, or lost work, and makes the root call return it. */
qv_status qv__fail_tree(qv_world *w, qv_status status, const message *m);
qv_status qv__dropped(qv_world *w, qv_status status, const char *what, const char *name);

/* Why the arena just failed. Passing its limit is trouble. */
COLD qv_status qv__arena_failure(qv_world *w);

enum { LONGEST_SHOWN_NAME = 64 };

/* A site with a name and no place, for a callback of the library's own. */
#define SITE_NAMED(name) ": .run = " name

void qv__add_entity(qv_world *w, message *m, qv_entity e);
void qv__add_name(message *m, label l);
void qv__add_source(message *m, label l); /* heal at game.c:10 */

/* `heal(Health, orc) -> ...; heal at game.c:10, ...`, with `omitted` links after the first. */
void qv__add_cycle(qv_world *w, message *m, const callback_run *links, size_t count,
                   size_t omitted);

#endif
