/* `bridge` sends a round of events through a private nats-server, and waits for the receiver's
 * word that it has them all. So no queue overflows, and the figure is a rate that can be
 * kept up. */
#ifndef QV_BENCH_BRIDGE_H
#define QV_BENCH_BRIDGE_H

#include <stdlib.h>

#include "children.h"
#include "harness.h"

static inline Broker start_broker(void) {
    Broker broker = {.without_jetstream = true};
    if (!broker_start(&broker)) abort();
    return broker;
}

#endif
