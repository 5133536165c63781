/* Each connection is made afresh, without nats.c's reconnecting: that would resend letters which
 * have expired, and would hide from the ledger that news was missed. */
#include "nats/line.h"

#include <inttypes.h>
#include <nats/nats.h>
#include <quiver/thread.h>
#include <quiver/world.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

enum { MOST_URLS = 32, ROOM_FOR_HEADERS = 1024, USUAL_PAYLOAD = 1 << 20 };

#define CUSTODY_HEADER "Quiver-Custody"
#define FIRST_RETRY QV_MS(20)
#define SLOWEST_RETRY QV_SECONDS(1)

static QV_EVENT(qv_nats_mail,
                QV_FIELDS(QV_FIELD(qv_nats_mail, line), QV_FIELD(qv_nats_mail, kind),
                          QV_FIELD(qv_nats_mail, status), QV_FIELD(qv_nats_mail, sequence),
                          QV_FIELD(qv_nats_mail, topic), QV_FIELD(qv_nats_mail, custody),
                          QV_FIELD(qv_nats_mail, body)));

typedef struct queued {
    struct queued *next;
    size_t size;
    letter letter;
    char text[];
} queued;

/* A subscription, which is made again on each connection. */
typedef struct interest {
    struct interest *next;
    line *line;
    mail_kind kind;
    bool in_group, wanted;
    natsSubscription *subscription;
    char subject[SUBJECT_SIZE];
} interest;

struct line {
    uint64_t id;
    qv_mailbox *mailbox;
    natsOptions *options; /* NULL with no broker, and then there is no thread */
    qv_time patience;
    size_t backlog_limit;
    char cluster[NAME_SIZE], own_events[SUBJECT_SIZE], inbox[SUBJECT_SIZE];
    uv_thread_t thread;
    natsConnection *connection;

    uv_mutex_t lock; /* for the rest */
    uv_cond_t changed;
    queued *first, **last;
    size_t backlog, largest_body;
    interest *interests;
    qv_time alarm;
    int callbacks; /* that nats.c has yet to finish with */
    bool closing, broken, interests_changed;
    natsStatus trouble;
};

const qv_type *qv__mail_type(void) { return qv_type_of(qv_nats_mail); }

qv_time qv__real_time(void) { return (qv_time)uv_hrtime(); }

static int64_t in_milliseconds(qv_time time) { return (time - 1) / QV_MS(1) + 1; }

static void wake_and_unlock(line *l) {
    uv_cond_signal(&l->changed);
    uv_mutex_unlock(&l->lock);
}

static bool is_closing(line *l) {
    uv_mutex_lock(&l->lock);
    bool closing = l->closing;
    uv_mutex_unlock(&l->lock);
    return closing;
}

qv_status qv__line_loop_back(line *l, qv_nats_mail mail) {
    mail.line = l->id;
    return qv_post(l->mailbox, QV_NONE, qv_nats_mail, mail);
}

bool qv__line_brought(const line *l, const qv_nats_mail *mail) { return mail->line == l->id; }

/* While this waits for the world, messages gather in nats.c, up to its limits. */
static void post(line *l, qv_nats_mail mail) {
    while (qv__line_loop_back(l, mail) == QV_FULL && !is_closing(l)) uv_sleep(1);
}

static void post_trouble(line *l, const char *what, natsStatus status) {
    char text[200];
    if (status == NATS_SLOW_CONSUMER) what = "messages were dropped, as this world is too slow";
    snprintf(text, sizeof text, "%s: %s", what, natsStatus_GetText(status));
    post(l, (qv_nats_mail){.kind = MAIL_TROUBLE, .body = text});
}

/* On nats.c's threads */

static const char *after_prefix(const char *text, const char *prefix) {
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

static const char *header(natsMsg *message, const char *key) {
    const char *value = NULL;
    return natsMsgHeader_Get(message, key, &value) == NATS_OK ? value : NULL;
}

static uint64_t number_in(const char *text) { return text ? strtoull(text, NULL, 10) : 0; }

static void on_message(natsConnection *connection, natsSubscription *subscription, natsMsg *message,
                       void *user) {
    const interest *i = user;
    const char *subject = natsMsg_GetSubject(message);
    qv_nats_mail mail = {.kind = (int)i->kind, .body = natsMsg_GetData(message)};
    if (i->kind == MAIL_REQUEST) mail.topic = natsMsg_GetReply(message);
    if (i->kind == MAIL_REPLY) mail.topic = after_prefix(subject, i->line->inbox);
    if (i->kind == MAIL_REPLY || i->kind == MAIL_NEWS) {
        mail.status = (int)number_in(header(message, "Status"));
        mail.sequence = number_in(header(message, "Nats-Sequence"));
        mail.custody = header(message, CUSTODY_HEADER);
    }

    /* The broker's own NoEcho would also keep this node from being picked for its own requests. */
    if (!after_prefix(subject, i->line->own_events)) post(i->line, mail);
    natsMsg_Destroy(message);
}

static void count_callbacks(line *l, int change) {
    uv_mutex_lock(&l->lock);
    l->callbacks += change;
    wake_and_unlock(l);
}

static void on_unsubscribed(void *user) { count_callbacks(user, -1); }

static void on_closed(natsConnection *connection, void *user) {
    line *l = user;
    uv_mutex_lock(&l->lock);
    l->broken = true;
    l->callbacks--;
    wake_and_unlock(l);
}

static void on_error(natsConnection *connection, natsSubscription *subscription, natsStatus status,
                     void *user) {
    line *l = user;
    uv_mutex_lock(&l->lock);
    l->trouble = status;
    wake_and_unlock(l);
}

/* On the line's thread */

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

static natsStatus update_subscriptions(line *l) {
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

static natsStatus publish(line *l, const letter *out) {
    if (out->expires && out->expires < qv__real_time()) return NATS_OK;
    int size = (int)strlen(out->body);
    if (!out->topic) return natsConnection_Publish(l->connection, out->subject, out->body, size);

    char reply[2 * SUBJECT_SIZE], after[24];
    snprintf(reply, sizeof reply, "%s%s", l->inbox, out->topic);
    snprintf(after, sizeof after, "%" PRIu64, out->after);
    natsMsg *message = NULL;
    natsStatus status = natsMsg_Create(&message, out->subject, reply, out->body, size);
    if (!status && out->custody) status = natsMsgHeader_Set(message, CUSTODY_HEADER, out->custody);
    if (!status && out->custody) {
        status = natsMsgHeader_Set(message, "Nats-Expected-Last-Subject-Sequence", after);
    }
    if (!status) status = natsConnection_PublishMsg(l->connection, message);
    natsMsg_Destroy(message);
    return status;
}

/* Sends the letters up to `end`. Those after a failure wait for the next connection. */
static natsStatus send_letters(line *l, queued *first, queued **end) {
    natsStatus status = NATS_OK;
    queued *last = NULL;
    while (first && !status && (!last || &last->next != end)) {
        last = last ? last->next : first;
        status = publish(l, &last->letter);
        if (status != NATS_MAX_PAYLOAD) continue;
        post_trouble(l, "a message was dropped", status);
        status = NATS_OK;
    }
    if (!last) return NATS_OK;

    uv_mutex_lock(&l->lock);
    l->first = last->next;
    if (!l->first) l->last = &l->first;
    uv_mutex_unlock(&l->lock);

    last->next = NULL;
    size_t freed = 0;
    for (queued *next; first; first = next) {
        next = first->next;
        freed += first->size;
        free(first);
    }
    uv_mutex_lock(&l->lock);
    l->backlog -= freed;
    uv_mutex_unlock(&l->lock);
    return status;
}

static void wait_until(line *l, qv_time time) {
    qv_time left = time - qv__real_time();
    if (left > 0) uv_cond_timedwait(&l->changed, &l->lock, (uint64_t)left);
}

/* The flush sends the batch at once, and finds out a broker that has gone silent. */
static natsStatus flush(line *l) {
    return natsConnection_FlushTimeout(l->connection, in_milliseconds(l->patience));
}

/* Returns when the connection fails, or the line has closed and sent what it had. */
static natsStatus carry(line *l) {
    natsStatus status = NATS_OK;
    for (bool closing = false; !status && !closing;) {
        uv_mutex_lock(&l->lock);
        qv_time ping = qv__real_time() + l->patience;
        while (!l->first && !l->closing && !l->broken && !l->interests_changed && !l->trouble) {
            qv_time due = l->alarm < ping ? l->alarm : ping;
            if (due <= qv__real_time()) break;
            wait_until(l, due);
        }
        queued *first = l->first, **end = l->last;
        bool rings = l->alarm <= qv__real_time(), resubscribes = l->interests_changed;
        natsStatus trouble = l->trouble;
        closing = l->closing;
        if (l->broken) status = NATS_CONNECTION_CLOSED;
        if (rings) l->alarm = QV_NEVER;
        l->interests_changed = false;
        l->trouble = NATS_OK;
        uv_mutex_unlock(&l->lock);

        if (rings) post(l, (qv_nats_mail){.kind = MAIL_ALARM});
        if (trouble) post_trouble(l, "the broker refused something", trouble);
        if (!status && resubscribes) status = update_subscriptions(l);
        if (!status) status = send_letters(l, first, end);
        if (!status) status = flush(l);
    }
    return status;
}

static natsStatus dial(line *l) {
    natsStatus status = natsConnection_Connect(&l->connection, l->options);
    if (status) return status;
    int64_t payload = natsConnection_GetMaxPayload(l->connection);
    uv_mutex_lock(&l->lock);
    l->callbacks++;
    l->largest_body = payload > ROOM_FOR_HEADERS ? (size_t)payload - ROOM_FOR_HEADERS : 0;
    uv_mutex_unlock(&l->lock);
    status = update_subscriptions(l);
    return status ? status : flush(l);
}

static void hang_up(line *l) {
    natsConnection_Close(l->connection);
    for (interest *i = first_interest(l); i; i = i->next) unsubscribe(i);
    natsConnection_Destroy(l->connection);
    l->connection = NULL;
    uv_mutex_lock(&l->lock);
    while (l->callbacks > 0) uv_cond_wait(&l->changed, &l->lock);
    l->broken = false;
    uv_mutex_unlock(&l->lock);
}

static void rest(line *l, qv_time delay) {
    /* The nodes that lost one broker should not all come back in the same instant. */
    qv_time until = qv__real_time() + delay / 2 + (qv_time)(l->id % (uint64_t)delay);
    uv_mutex_lock(&l->lock);
    while (!l->closing && qv__real_time() < until) wait_until(l, until);
    uv_mutex_unlock(&l->lock);
}

static void run(void *user) {
    line *l = user;
    qv_time delay = FIRST_RETRY;
    bool explained = false;
    do {
        natsStatus status = dial(l);
        bool was_up = !status;
        if (was_up) {
            post(l, (qv_nats_mail){.kind = MAIL_UP});
            status = carry(l);
            post(l, (qv_nats_mail){.kind = MAIL_DOWN});
            delay = FIRST_RETRY;
        }
        if (was_up || !explained) {
            post_trouble(l, was_up ? "the broker was lost" : "the broker cannot be reached",
                         status);
        }
        explained = true;
        hang_up(l);
        rest(l, delay);
        delay = 2 * delay < SLOWEST_RETRY ? 2 * delay : SLOWEST_RETRY;
    } while (!is_closing(l));
    nats_ReleaseThreadMemory();
}

/* On the world's thread */

static size_t size_of(const char *text) { return text ? strlen(text) + 1 : 0; }

static const char *stow(char **cursor, const char *text) {
    if (!text) return NULL;
    const char *copy = *cursor;
    *cursor = stpcpy(*cursor, text) + 1;
    return copy;
}

qv_status qv__line_send(line *l, letter given) {
    size_t body = size_of(given.body);
    size_t size = sizeof(queued) + body + size_of(given.subject) + size_of(given.topic) +
                  size_of(given.custody);
    queued *q = malloc(size);
    if (!q) return QV_NO_MEMORY;
    *q = (queued){.size = size, .letter = given};
    char *cursor = q->text;
    q->letter.subject = stow(&cursor, given.subject);
    q->letter.body = stow(&cursor, given.body);
    q->letter.topic = stow(&cursor, given.topic);
    q->letter.custody = stow(&cursor, given.custody);

    /* An empty backlog takes a letter of any size, so that none is kept out for ever. */
    uv_mutex_lock(&l->lock);
    bool fits = body - 1 <= l->largest_body && (!l->first || l->backlog + size <= l->backlog_limit);
    if (fits) {
        if (!l->first) uv_cond_signal(&l->changed);
        *l->last = q;
        l->last = &q->next;
        l->backlog += size;
    }
    uv_mutex_unlock(&l->lock);
    if (!fits) free(q);
    return fits ? QV_OK : QV_FULL;
}

static qv_status set_interest(line *l, interest wish) {
    interest *i = l->interests;
    while (i && strcmp(i->subject, wish.subject) != 0) i = i->next;
    interest *added = i ? NULL : malloc(sizeof *added);
    if (!i && !added) return QV_NO_MEMORY;
    uv_mutex_lock(&l->lock);
    if (added) {
        wish.next = l->interests;
        wish.line = l;
        *added = wish;
        l->interests = added;
    } else {
        i->wanted = wish.wanted;
    }
    l->interests_changed = true;
    wake_and_unlock(l);
    return QV_OK;
}

qv_status qv__line_attend(line *l, const char *request, bool wanted) {
    interest wish = {.kind = MAIL_REQUEST, .in_group = true, .wanted = wanted};
    snprintf(wish.subject, sizeof wish.subject, "%s.any.%s", l->cluster, request);
    return set_interest(l, wish);
}

void qv__line_set_alarm(line *l, qv_time at) {
    uv_mutex_lock(&l->lock);
    if (at < l->alarm) {
        l->alarm = at;
        uv_cond_signal(&l->changed);
    }
    uv_mutex_unlock(&l->lock);
}

static size_t read_locked(line *l, const size_t *member) {
    uv_mutex_lock(&l->lock);
    size_t value = *member;
    uv_mutex_unlock(&l->lock);
    return value;
}

size_t qv__line_backlog(line *l) { return read_locked(l, &l->backlog); }
size_t qv__line_largest_body(line *l) { return read_locked(l, &l->largest_body); }

/* Events have one subscription between them, and so one thread, which keeps them in order. */
static bool add_standing_interests(line *l, const qv_nats_desc *desc, const char *id) {
    interest wishes[] = {{.kind = MAIL_EVENT, .wanted = true},
                         {.kind = MAIL_REQUEST, .wanted = true},
                         {.kind = MAIL_REPLY, .wanted = true},
                         {.kind = MAIL_NEWS, .wanted = desc->moves}};
    snprintf(wishes[0].subject, SUBJECT_SIZE, "%s.event.*.*", l->cluster);
    snprintf(wishes[1].subject, SUBJECT_SIZE, "%s.node.%s.*", l->cluster, desc->node);
    snprintf(wishes[2].subject, SUBJECT_SIZE, "_INBOX.%s.>", id);
    snprintf(wishes[3].subject, SUBJECT_SIZE, "%s.news.*", l->cluster);
    for (size_t i = 0; i < sizeof wishes / sizeof *wishes; i++) {
        if (set_interest(l, wishes[i])) return false;
    }
    return true;
}

/* Given no server, nats.c would try one of its own choosing. */
static bool set_servers(natsOptions *options, const char *list) {
    const char *urls[MOST_URLS + 1];
    int count = 0;
    char *copy = strdup(list), *rest = copy;
    while (copy && count <= MOST_URLS && (urls[count] = strtok_r(rest, ", \t\r\n", &rest))) count++;
    bool set = count > 0 && count <= MOST_URLS && !natsOptions_SetServers(options, urls, count);
    free(copy);
    return set;
}

/* Gives what is wrong, or NULL. */
static const char *start(line *l, const qv_nats_desc *desc, const char *id) {
    if (!add_standing_interests(l, desc, id) || natsOptions_Create(&l->options)) {
        return "qv_nats_open: out of memory";
    }
    natsOptions *o = l->options;
    if (!set_servers(o, desc->url)) {
        return "qv_nats_open: .url must list 1 to 32 servers, or be NULL for no broker";
    }
    natsOptions_SetName(o, desc->node);
    natsOptions_SetTimeout(o, in_milliseconds(l->patience));
    natsOptions_SetWriteDeadline(o, in_milliseconds(l->patience));
    if (desc->configure && !desc->configure(o, desc->user)) {
        return "qv_nats_open: .configure refused";
    }
    natsOptions_SetAllowReconnect(o, false);
    natsOptions_SetRetryOnFailedConnect(o, false, NULL, NULL);
    natsOptions_SetClosedCB(o, on_closed, l);
    natsOptions_SetErrorHandler(o, on_error, l);
    return uv_thread_create(&l->thread, run, l) ? "qv_nats_open: no thread can be started" : NULL;
}

static void free_line(line *l) {
    for (queued *next; l->first; l->first = next) {
        next = l->first->next;
        free(l->first);
    }
    for (interest *next; l->interests; l->interests = next) {
        next = l->interests->next;
        free(l->interests);
    }
    natsOptions_Destroy(l->options);
    qv_mailbox_close(l->mailbox);
    uv_cond_destroy(&l->changed);
    uv_mutex_destroy(&l->lock);
    free(l);
}

static line *create_line(void) {
    line *l = calloc(1, sizeof *l);
    if (l && uv_mutex_init(&l->lock) == 0) {
        if (uv_cond_init(&l->changed) == 0) return l;
        uv_mutex_destroy(&l->lock);
    }
    free(l);
    return NULL;
}

line *qv__line_open(qv_world *w, const qv_nats_desc *desc, const char *id) {
    line *l = create_line();
    if (!l) {
        qv_report(w, QV_NO_MEMORY, "qv_nats_open: out of memory");
        return NULL;
    }
    l->id = strtoull(id + ID_SIZE / 2, NULL, 16);
    l->patience = desc->patience;
    l->backlog_limit = desc->backlog;
    l->last = &l->first;
    l->largest_body = USUAL_PAYLOAD - ROOM_FOR_HEADERS;
    l->alarm = QV_NEVER;
    snprintf(l->cluster, sizeof l->cluster, "%s", desc->cluster);
    snprintf(l->own_events, sizeof l->own_events, "%s.event.%s.", desc->cluster, desc->node);
    snprintf(l->inbox, sizeof l->inbox, "_INBOX.%s.", id);

    l->mailbox = qv_mailbox_open(w, 0);
    const char *fault = !l->mailbox ? "qv_nats_open: the world cannot open a mailbox"
                        : desc->url ? start(l, desc, id)
                                    : NULL;
    if (!fault) return l;
    qv_report(w, QV_MISUSE, fault);
    free_line(l);
    return NULL;
}

void qv__line_close(line *l) {
    uv_mutex_lock(&l->lock);
    l->closing = true;
    wake_and_unlock(l);
    if (l->options) uv_thread_join(&l->thread);
    free_line(l);
}
