/* `quiver run --inspect`. */
#ifndef QV_CLI_INSPECT_H
#define QV_CLI_INSPECT_H

#include "session.h"

/* Starts the inspector if it was asked for. Gives false, having said why, if it cannot. */
bool inspect_open(session *s);

#endif
