/* How the calls that start a server or an inspector begin and end. */
#ifndef QV_NET_CALL_H
#define QV_NET_CALL_H

#include <quiver/world.h>

/* Copies a caller's descriptor, which may be of another version, over the zeroed `ours`. Reports
 * one that cannot be. */
bool qv__call_begin(qv_world *w, const char *call, void *ours, size_t our_size, const void *given,
                    size_t size);

/* Hands the fault to `wanted`, or without that reports any failure. */
void qv__call_end(qv_world *w, const char *call, qv_status status, const qv_fault *fault,
                  qv_fault *wanted);

#endif
