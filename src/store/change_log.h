/* The change log lets changes be taken back. It is *open* during an atomic block, a trial or an
 * undo. Whatever changes then first adds an *entry*, which holds what is needed to put it back.
 *
 * Adding an entry may fail. The change must then not be made, and the log stays *full* until the
 * block or trial has been dropped. While the log is open nothing is freed: what ends is only made
 * to read as ended, and its entry finishes the job if it is kept. So entries may hold pointers, and
 * putting things back needs no memory.
 *
 * The entries of what is dropped go through `undo` and then `free`. Those of what is kept join the
 * block or trial around it. If there is none, they go through `seal`, `keep` and `free`. */
#ifndef QV_STORE_CHANGE_LOG_H
#define QV_STORE_CHANGE_LOG_H

#include "base/list.h"
#include "base/memory.h"

struct step_draft;

/* Any may be NULL. Each is given the entry, and none may need memory except the last. */
typedef struct log_kind {
    void (*undo)(qv_world *w, void *entry); /* newest first; it may not run users' code */
    void (*seal)(qv_world *w, void *entry); /* oldest first; nor may this */
    void (*keep)(qv_world *w, void *entry); /* oldest first; the tree runs after each */
    void (*free)(qv_world *w, void *entry); /* once no notice can be showing its values */

    /* Before a step is kept: adds to it what an undo would need; see undo/step.h. */
    qv_status (*save)(qv_world *w, void *entry, struct step_draft *draft);

    /* It is about work that a block has queued, and so is kept as soon as that work may start. */
    bool is_request;
} log_kind;

/* The start of every entry. */
typedef struct log_entry {
    const log_kind *kind;
    struct log_entry *older, *newer;
} log_entry;

typedef struct log_mark {
    struct log_chunk *chunk;
    char *unused;
    log_entry *newest;
} log_mark;

/* A zeroed one is closed and empty, once `at.newest` points at `start`. */
typedef struct change_log {
    bool is_open, is_full;
    bool is_undoing;
    bool is_for_preview; /* so spawns take ids that no other spawn would */
    bool holds_values;   /* that a notice may be showing */
    uint32_t depth;      /* of the blocks and trials that have yet to end */
    uint32_t keeping;    /* how many of them are being kept for good */
    log_mark at;
    char *end; /* of the chunk */
    struct log_chunk *first;
    log_entry start;
    chain *regions;      /* see internal_trial.h */
    uint32_t chunk_size; /* of a new chunk, if it is not 0; tests make it small */
} change_log;

/* For an entry that has nothing left to do. */
extern const log_kind qv__spent_entry;

bool qv__log_grow(change_log *log, const allocator *a, size_t size);

/* Gives an entry of `size` bytes with only its start filled in, or NULL. */
static ALWAYS_INLINE void *qv__log_append(change_log *log, const allocator *a, const log_kind *kind,
                                          size_t size) {
    size = qv__round_up(size, _Alignof(max_align_t));
    if (UNLIKELY(size > (uintptr_t)log->end - (uintptr_t)log->at.unused) &&
        !qv__log_grow(log, a, size))
        return NULL;
    log_entry *entry = (log_entry *)(void *)log->at.unused;
    log->at.unused += size;
    *entry = (log_entry){kind, log->at.newest, NULL};
    log->at.newest->newer = entry;
    return log->at.newest = entry;
}

/* For when something else that an entry needs has failed. */
void qv__log_make_full(change_log *log);

/* Forgets the entries since the mark, and that the log was full. */
void qv__log_cut(change_log *log, const allocator *a, log_mark mark);
void qv__log_free(change_log *log, const allocator *a);

#define EACH_ENTRY_SINCE(entry, mark)                                                              \
    for (log_entry *entry = (mark).newest->newer; entry; entry = entry->newer)

#endif
