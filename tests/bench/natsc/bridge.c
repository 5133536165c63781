/* The same bytes on nats.c alone, written with snprintf and read with strtoul. */
#include "bridge.h"

#include <nats/nats.h>
#include <string.h>

static void hear(natsConnection *connection, natsSubscription *subscription, natsMsg *message,
                 void *size) {
    bench_tally(strtoul(strrchr(natsMsg_GetData(message), ':') + 1, NULL, 10) ^ bench_calls);
    natsMsg_Destroy(message);
    if (bench_calls % *(uint32_t *)size != 0) return;
    natsConnection_PublishString(connection, "quiver.event.b.RoundOver", "");
    natsConnection_Flush(connection);
}

static void must(natsStatus status) {
    if (status != NATS_OK) abort();
}

JOB(bridge, "bridge") {
    Broker broker = start_broker();
    natsConnection *sender = NULL, *receiver = NULL;
    natsSubscription *blows = NULL, *words = NULL;
    must(natsConnection_ConnectTo(&sender, broker.url));
    must(natsConnection_ConnectTo(&receiver, broker.url));
    must(natsConnection_Subscribe(&blows, receiver, "quiver.event.a.*", hear, &size));
    must(natsConnection_SubscribeSync(&words, sender, "quiver.event.b.*"));
    must(natsConnection_Flush(receiver));
    bench_start();
    for (uint32_t round = 0; round < rounds; round++) {
        for (uint32_t i = 0; i < size; i++) {
            char body[80];
            snprintf(body, sizeof body,
                     "{\"from\":\"a\",\"type\":\"Blow\",\"value\":{\"amount\":%u}}", i);
            must(natsConnection_PublishString(sender, "quiver.event.a.Blow", body));
        }
        natsMsg *word = NULL;
        must(natsConnection_Flush(sender));
        must(natsSubscription_NextMsg(&word, words, 60000));
        natsMsg_Destroy(word);
    }
    bench_stop((uint64_t)size * rounds);
    natsSubscription_Destroy(blows);
    natsSubscription_Destroy(words);
    natsConnection_Destroy(sender);
    natsConnection_Destroy(receiver);
    nats_CloseAndWait(0);
    broker_end(&broker);
}
