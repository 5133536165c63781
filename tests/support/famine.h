/* Failing every kind of allocation: the world's, Jansson's, Lua's and the libraries' own. A suite
 * that uses this is linked with famine_dep, which puts it between our code and the C library. */
#ifndef QV_TESTS_FAMINE_H
#define QV_TESTS_FAMINE_H

#include "support/world.h"

typedef enum famine_kind {
    ONE_REFUSAL = 1,
    TWO_REFUSALS = 2, /* in a row, as Lua collects and asks again */
    LASTING = 4,
} famine_kind;

/* Tells the story again and again. The first time, the first allocation after famine_begin is
 * refused; then the second, and so on until none is. It does so for each of the kinds, and fails
 * on a leak, or if the story has fewer than `at_least` allocations. */
void starve(void (*story)(void), unsigned kinds, long at_least);

void famine_begin(void);
void famine_end(void);

/* What a test allocates between these is neither counted nor refused. They nest. */
void famine_pause(void);
void famine_resume(void);

/* Whether anything has been refused in this telling. */
bool famine_struck(void);

/* Gives whether it is QV_OK, and fails the test unless it is that or a famine's QV_NO_MEMORY. */
#define fed(status) is_fed(status, __FILE__, __LINE__)
bool is_fed(qv_status status, const char *file, int line);

/* On the C library's allocator and a manual clock, with its errors recorded. */
qv_world *open_hungry_world(void);

/* Ends the famine, checks that the world still works, and destroys it. */
void close_hungry_world(qv_world *w);

#endif
