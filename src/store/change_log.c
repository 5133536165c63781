#include "store/change_log.h"

enum { FIRST_CHUNK = 16 * 1024, LARGEST_CHUNK = 1024 * 1024 };

/* Its entries follow it. Chunks past the present one wait to be used again. */
typedef struct log_chunk {
    _Alignas(max_align_t) struct log_chunk *next;
    char *end;
} log_chunk;

const log_kind qv__spent_entry = {0};

static size_t room_in(const log_chunk *c) { return (size_t)(c->end - (const char *)(c + 1)); }

static log_chunk *new_chunk(const change_log *log, const allocator *a, size_t least) {
    size_t room = log->at.chunk ? 2 * room_in(log->at.chunk) : FIRST_CHUNK;
    if (room > LARGEST_CHUNK) room = LARGEST_CHUNK;
    if (log->chunk_size) room = log->chunk_size;
    if (room < least) room = least;
    log_chunk *c = qv__alloc(a, sizeof *c + room);
    if (c) c->end = (char *)(c + 1) + room;
    return c;
}

bool qv__log_grow(change_log *log, const allocator *a, size_t size) {
    if (log->is_full) return false;
    log_chunk **next = log->at.chunk ? &log->at.chunk->next : &log->first;
    if (!*next || room_in(*next) < size) {
        log_chunk *c = new_chunk(log, a, size);
        if (!c) {
            qv__log_make_full(log);
            return false;
        }
        c->next = *next;
        *next = c;
    }
    log->at.chunk = *next;
    log->at.unused = (char *)(*next + 1);
    log->end = (*next)->end;
    return true;
}

void qv__log_make_full(change_log *log) {
    log->is_full = true;
    log->end = log->at.unused;
}

static void free_chunks(log_chunk **from, const allocator *a) {
    for (log_chunk *c; (c = *from);) {
        *from = c->next;
        qv__free(a, c);
    }
}

/* An empty log keeps one chunk of the usual size, so that a small trial calls no allocator. */
void qv__log_cut(change_log *log, const allocator *a, log_mark mark) {
    log->at = mark;
    log->at.newest->newer = NULL;
    log->is_full = false;
    log->end = mark.chunk ? mark.chunk->end : NULL;
    if (mark.newest != &log->start) return;
    log->holds_values = false;
    log_chunk *first = log->first;
    if (first) free_chunks(room_in(first) == FIRST_CHUNK ? &first->next : &log->first, a);
    first = log->first;
    log->at = (log_mark){first, first ? (char *)(first + 1) : NULL, &log->start};
    log->end = first ? first->end : NULL;
}

void qv__log_free(change_log *log, const allocator *a) { free_chunks(&log->first, a); }
