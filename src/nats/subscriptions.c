/* A subscription in nats.c for each interest. Its callbacks come on nats.c's threads. */
#include "nats/line_parts.h"

static const char *header(natsMsg *message, const char *key) {
    const char *value = NULL;
    return natsMsgHeader_Get(message, key, &value) == NATS_OK ? value : NULL;
}

static void on_message(natsConnection *connection, natsSubscription *subscription, natsMsg *message,
                       void *user) {
    const interest *i = user;
    incoming in = {.subject = natsMsg_GetSubject(message),
                   .reply = natsMsg_GetReply(message),
                   .body = natsMsg_GetData(message)};
    if (i->kind == MAIL_REPLY || i->kind == MAIL_NEWS) {
        in.status = header(message, "Status");
        in.sequence = header(message, "Nats-Sequence");
        in.custody = header(message, CUSTODY_HEADER);
    }
    qv_nats_mail mail;
    if (qv__interest_sort(i, &in, &mail)) qv__line_post(i->line, mail);
    natsMsg_Destroy(message);
}

static void count_callbacks(line *l, int change) {
    uv_mutex_lock(&l->lock);
    l->callbacks += change;
    wake_and_unlock(l);
}

static void on_unsubscribed(void *user) { count_callbacks(user, -1); }

static natsStatus subscribe(line *l, interest *i) {
    natsStatus status =
        i->in_group
            ? natsConnection_QueueSubscribe(&i->subscription, l->connection, i->subject, l->cluster,
                                            on_message, i)
            : natsConnection_Subscribe(&i->subscription, l->connection, i->subject, on_message, i);
    if (!status) status = natsSubscription_SetOnCompleteCB(i->subscription, on_unsubscribed, l);
    if (!status) count_callbacks(l, 1);
    return status;
}

static void unsubscribe(interest *i) {
    natsSubscription_Destroy(i->subscription);
    i->subscription = NULL;
}

/* Interests are only ever added at the front, so the rest of the list needs no lock. */
static interest *first_interest(line *l) {
    uv_mutex_lock(&l->lock);
    interest *first = l->interests;
    uv_mutex_unlock(&l->lock);
    return first;
}

natsStatus qv__subscriptions_update(line *l) {
    natsStatus status = NATS_OK;
    for (interest *i = first_interest(l); i && !status; i = i->next) {
        uv_mutex_lock(&l->lock);
        bool wanted = i->wanted;
        uv_mutex_unlock(&l->lock);
        if (wanted && !i->subscription) status = subscribe(l, i);
        if (wanted || !i->subscription) continue;
        natsSubscription_Drain(i->subscription);
        natsSubscription_WaitForDrainCompletion(i->subscription, in_milliseconds(l->patience));
        unsubscribe(i);
    }
    return status;
}

void qv__subscriptions_end(line *l) {
    for (interest *i = first_interest(l); i; i = i->next) unsubscribe(i);
}
