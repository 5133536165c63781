/* A bridge joins one world to the others of a cluster, through a NATS broker. This is its
 * struct, and the functions for events and requests. All of it belongs to the world's thread. */
#ifndef QV_NATS_BRIDGE_H
#define QV_NATS_BRIDGE_H

#include <quiver/quiver.h>

#include "base/map.h"
#include "internal.h"
#include "internal_trial.h"
#include "nats/stream.h"
#include "nats/transport.h"
#include "json/encode_value.h"
#include "json/library_types.h"

#define LONGEST_TIMEOUT QV_SECONDS(86400)

/* An event type that this node shares or serves. */
typedef struct bridged_type {
    struct bridged_type *next;
    const qv_type *type;
    bool shared, served, in_group;
} bridged_type;

struct qv_nats {
    qv_world *world;
    transport *transport; /* NULL once closed */
    int references;       /* the program, and each observer and timer that points here */
    bool alone, moves, closing;
    bool missed_passports; /* in a replay */
    char node[NAME_SIZE], cluster[NAME_SIZE];
    qv_nats_state state;
    qv_cleanup with_world;
    qv_observer envelope_observer, share_observer, passport_observer;
    uint64_t last_report; /* a hash of its text */

    bridged_type *types;
    char sender[NAME_SIZE]; /* of the event or request whose tree is running */
    qv_nats_ticket ticket;

    map requests; /* by number */
    uint64_t last_request;

    record_stream stream;
    map by_passport;
    chain *kept, *unsettled;
    uint64_t last_stamp;
    const qv_type **skip;
    uint32_t revision;
    qv_migrate_fn *migrate;
    void *user;
};

/* bridge.c */

qv_nats *qv__bridge_hold(qv_nats *nats);
void qv__bridge_release(qv_world *w, void *user);

/* qv_observe, for an observer of the bridge's own, which is no part of the game. */
qv_observer qv__bridge_observe(qv_nats *nats, qv_observer_desc desc);

/* Reports a call that could not be taken back, if it is made in a block or a trial. */
bool qv__check_outside_trials(qv_world *w, const char *call, const char *site);

/* Tells the world, if that is a change. */
void qv__bridge_set_connected(qv_nats *nats, bool connected);

/* Reports trouble from outside, unless it is the same as the last. */
void qv__bridge_report(qv_nats *nats, qv_status status, const char *format, ...) PRINTF_LIKE(3, 4);

/* name_checks.c */

/* Whether it is safe as one token of a subject. */
bool qv__is_token(const char *name);

bool qv__random_id(char id[ID_SIZE]);
bool qv__is_passport_id(const char *id);

/* message_body.c: {"from": NODE, "type": NAME, "value": JSON}, with "target" or "refused". */

typedef struct message_body {
    json_t *value;
    text_buffer words; /* which holds the rest */
    const char *from, *type, *target, *refused;
} message_body;

/* Terminated text, or else the reason, which has been reported. */
typedef struct encoded_body {
    text_buffer text;
    qv_status status;
} encoded_body;

/* `target` may be NULL. */
encoded_body qv__encode_body(qv_nats *nats, qv_value value, const char *target, const char *site);
encoded_body qv__encode_refusal(qv_nats *nats, qv_status why);

/* Both report a failure, and count what is malformed. The value is for qv__discard_value. */
qv_status qv__parse_body(qv_nats *nats, const char *body, message_body *parsed);
qv_status qv__body_value(qv_nats *nats, const message_body *parsed, const qv_type *type,
                         void **value);
void qv__discard_body(message_body *parsed);
void qv__discard_value(qv_nats *nats, const qv_type *type, void *value);

/* Sends the message with this body, which it frees. Counts and reports one that finds no room. */
qv_status qv__send_body(qv_nats *nats, outgoing_message out, encoded_body body);

/* shared_events.c */

/* Reports a type that is no event, or whose name or value cannot cross. */
bool qv__check_event_type(qv_nats *nats, const qv_type *event, const char *call, const char *site);
qv_status qv__add_bridged_type(qv_nats *nats, const qv_type *event, const char *call,
                               const char *site, bridged_type **out);
bridged_type *qv__find_bridged_type(const qv_nats *nats, const char *name);

/* Sends the body's event in this world, marked as remote. Fails as qv__parse_body does. */
qv_status qv__import(qv_nats *nats, const message_body *parsed, const qv_type *type,
                     qv_entity target);

void qv__open_envelope(qv_world *w, const qv_notice *n, void *user);
void qv__hear_event(qv_nats *nats, const qv_nats_mail *mail);

/* requests.c */

#define ANSWER_TOPIC "answer."

void qv__hear_request(qv_nats *nats, const qv_nats_mail *mail);
void qv__hear_answer(qv_nats *nats, const qv_nats_mail *mail);

#endif
