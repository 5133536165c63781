/* Shapes that must take linear time and little stack. At these sizes, quadratic time would outlast
 * the suite's time-out, and recursion would overflow the thread. */
#ifndef QV_TESTS_SHAPE_H
#define QV_TESTS_SHAPE_H

#include "react/game.h"

enum { MILLION = 1000000, MANY = 100000 };

/* Runs on a thread with a 256 KiB stack, and gives a count for the test to check. */
#define SHAPE(name, expected)                                                                      \
    static void name##_shape(qv_world *w, long *tally);                                            \
    TEST(name) { assert_int_equal(run_on_small_stack(name##_shape), expected); }                   \
    static void name##_shape(qv_world *w, long *tally)

long run_on_small_stack(void (*shape)(qv_world *w, long *tally));

/* Visits each number below `count` once, in a scattered order. */
static inline int scattered(int i, int count) { return (int)(i * INT64_C(7919) % count); }

#endif
