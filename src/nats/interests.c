/* The subjects that a line listens to, and the mail that their messages become. */
#include <stdlib.h>
#include <string.h>

#include "nats/line_parts.h"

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

/* Events have one subscription between them, and so one thread, which keeps them in order. */
qv_status qv__interests_begin(line *l, const qv_nats_desc *desc) {
    interest wishes[] = {{.kind = MAIL_EVENT, .wanted = true},
                         {.kind = MAIL_REQUEST, .wanted = true},
                         {.kind = MAIL_REPLY, .wanted = true},
                         {.kind = MAIL_NEWS, .wanted = desc->moves}};
    snprintf(wishes[0].subject, SUBJECT_SIZE, "%s.event.*.*", l->cluster);
    snprintf(wishes[1].subject, SUBJECT_SIZE, "%s.node.%s.*", l->cluster, desc->node);
    snprintf(wishes[2].subject, SUBJECT_SIZE, "%s>", l->inbox);
    snprintf(wishes[3].subject, SUBJECT_SIZE, "%s.news.*", l->cluster);
    for (size_t i = 0; i < sizeof wishes / sizeof *wishes; i++) {
        if (set_interest(l, wishes[i])) return QV_NO_MEMORY;
    }
    return QV_OK;
}

void qv__interests_free(line *l) {
    for (interest *next; l->interests; l->interests = next) {
        next = l->interests->next;
        free(l->interests);
    }
}

static const char *after_prefix(const char *text, const char *prefix) {
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

static uint64_t number_in(const char *text) { return text ? strtoull(text, NULL, 10) : 0; }

bool qv__interest_sort(const interest *i, const incoming *message, qv_nats_mail *mail) {
    *mail = (qv_nats_mail){.kind = (int)i->kind,
                           .status = (int)number_in(message->status),
                           .sequence = number_in(message->sequence),
                           .custody = message->custody,
                           .body = message->body};
    if (i->kind == MAIL_REQUEST) mail->topic = message->reply;
    if (i->kind == MAIL_REPLY) mail->topic = after_prefix(message->subject, i->line->inbox);

    /* The broker's own NoEcho would also keep this node from being picked for its own requests. */
    return !after_prefix(message->subject, i->line->own_events);
}
