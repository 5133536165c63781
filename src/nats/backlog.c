/* The letters that wait for the broker. The world adds at the back, and the line's thread drops
 * from the front. */
#include <stdlib.h>
#include <string.h>

#include "nats/line_parts.h"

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

void qv__backlog_drop(line *l, queued *last) {
    uv_mutex_lock(&l->lock);
    queued *first = l->first;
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
}

static size_t read_locked(line *l, const size_t *member) {
    uv_mutex_lock(&l->lock);
    size_t value = *member;
    uv_mutex_unlock(&l->lock);
    return value;
}

size_t qv__line_backlog(line *l) { return read_locked(l, &l->backlog); }
size_t qv__line_largest_body(line *l) { return read_locked(l, &l->largest_body); }
