/* An intrusive sequence that finds a place by its index, and an index by its place, in O(log n).
 * It is a weight-balanced tree, and needs no memory. */
#ifndef QV_SIGNAL_SEQUENCE_H
#define QV_SIGNAL_SEQUENCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct place {
    struct place *parent, *child[2];
    uint32_t size; /* of its subtree; 0 while it is in no sequence */
} place;

typedef struct sequence {
    place *root;
} sequence;

static inline uint32_t qv__place_size(const place *p) { return p ? p->size : 0; }
static inline uint32_t qv__sequence_count(const sequence *s) { return qv__place_size(s->root); }

/* Each gives NULL past the end. */
place *qv__sequence_at(const sequence *s, size_t index);
place *qv__place_next(const place *p);

uint32_t qv__place_index(const place *p);

void qv__sequence_insert(sequence *s, uint32_t index, place *p);
void qv__sequence_remove(sequence *s, place *p);

#endif
