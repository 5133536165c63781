/* Usage: playground [HEARTBEAT-MS [CERTIFICATE KEY]]. A server for the client module's tests. */
#include <quiver/net.h>
#include <quiver/quiver.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

typedef struct {
    float x;
} Spot, Step;
typedef struct {
    int card;
} Hand;
typedef struct {
    const char *text;
} Echo;
static QV_COMPONENT(Spot, QV_FIELDS(x));
static QV_COMPONENT(Hand, QV_FIELDS(card));
static QV_EVENT(Step, QV_FIELDS(x));
static QV_EVENT(Echo, QV_FIELDS(text));
static QV_EVENT_TAG(Fold);
static QV_EVENT_TAG(Farewell);

static bool deal_in(qv_world *w, const qv_applicant *applicant, void *user) {
    if (strcmp(applicant->credentials, "open sesame") != 0) return false;
    qv_set(w, applicant->entity, Spot);
    qv_set(w, applicant->entity, Hand, {7});
    return true;
}

static void step(qv_world *w, const qv_notice *n, void *user) {
    qv_set(w, n->entity, Spot, *qv_payload(n, Step));
    qv_reply(w, Hand, {(int)qv_payload(n, Step)->x});
}

static void fold(qv_world *w, const qv_notice *n, void *user) { qv_remove(w, n->entity, Hand); }

static void wave(qv_world *w, const qv_notice *n, void *user) { qv_emit(w, n->entity, Farewell); }

static void stop(uv_signal_t *watcher, int number) { qv_loop_stop(watcher->data); }

int main(int argc, char **argv) {
    qv_world *w = qv_world_create(NULL);
    qv_observe(w, .on = {qv_on_event(Step)}, .run = step);
    qv_observe(w, .on = {qv_on_event(Fold)}, .run = fold);
    qv_observe(w, .on = {qv_on_remove(qv_client)}, .run = wave);

    uv_signal_t terminate = {.data = w};
    uv_signal_init(qv_loop_uv(w), &terminate);
    uv_signal_start(&terminate, stop, SIGTERM);

    qv_server server;
    qv_status status = qv_serve(
        w, .started = &server, .shared = QV_TYPES(Spot, Farewell, Echo),
        .owner_only = QV_TYPES(Hand), .inputs = QV_TYPES(Step, Fold, Echo), .authenticate = deal_in,
        .message_limit = 4 << 20, .heartbeat = argc > 1 ? QV_MS(strtol(argv[1], NULL, 10)) : 0,
        .certificate = argc > 3 ? argv[2] : NULL, .private_key = argc > 3 ? argv[3] : NULL);
    if (!status) {
        printf("127.0.0.1:%d\n", server.port);
        fflush(stdout);
        status = qv_loop_run(w);
    }
    qv_world_destroy(w);
    return status != QV_OK;
}
