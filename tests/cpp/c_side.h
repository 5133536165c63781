/* Types that C declares, and an observer of them. */
#ifndef QV_TESTS_CPP_C_SIDE_H
#define QV_TESTS_CPP_C_SIDE_H

#include <quiver/quiver.h>

QV_BEGIN_DECLS_

typedef struct {
    int coins;
    const char *mint;
} Purse;

typedef struct {
    int coins;
} Tax;

QV_EXTERN(Purse);
QV_EXTERN(Tax);
QV_EXTERN_TAG(Poor);

void collect_taxes(qv_world *w);

QV_END_DECLS_

#endif
