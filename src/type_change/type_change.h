/* Changing the fields of a type while the world runs; internal.h has the calls. The type keeps its
 * address and its record, so whatever names it follows. Only the things that hold its values, or
 * offsets into them, need converting. Each conversion is made beside the original and then swapped
 * in, so a change can be undone with no memory. The files are listed here from the lowest up. */
#ifndef QV_TYPE_CHANGE_TYPE_CHANGE_H
#define QV_TYPE_CHANGE_TYPE_CHANGE_H

#include "executor/value_callbacks.h"
#include "internal.h"
#include "world/world.h"

/* undo_log.c */

/* Frees what has been swapped out. `version` is the record of the version that it was made for. */
typedef void discard_fn(qv_world *w, type_record *version, void *bytes);

/* The change of one type, while its holders are converted. After a failure the rest do nothing. */
typedef struct conversion {
    type_change *change;
    qv_world *world;
    type_record *record, *from, *to;
    qv_status status;
    qv_fault *fault;
    bool may_lose; /* the values are about to be worked out afresh */
} conversion;

typedef struct swap {
    void *place; /* NULL if it is the type's own version that was swapped */
    type_record *record, *from, *to;
    discard_fn *discard;
    uint32_t size;
    _Alignas(void *) char bytes[sizeof(qv_field)];
} swap;

struct type_change {
    qv_world *world;
    swap *swaps;
    uint32_t count, capacity;
    struct list_room *lists; /* those of the latest value to be converted */
};

/* Puts `size` bytes at `place`, and logs what was there. After a failure it discards them. */
void qv__swap_in(conversion *c, void *place, void *bytes, size_t size, discard_fn *discard);

/* Discards what the swap took out; or puts that back, and discards what it put in. */
void qv__settle_swap(qv_world *w, swap *s, bool keep);

void qv__refuse_change(conversion *c, const char *why);

/* Gives the value in the new version, borrowing what the old one owns, until the next call.
 * `holder` is for the report of a loss. Gives NULL after a failure. */
const void *qv__converted(conversion *c, const void *value, const char *holder);

void qv__free_converted_lists(type_change *change);

/* These take the address of a pointer to a block of its own, which may be NULL. */
void qv__swap_value(conversion *c, void *place, const void *value);
void qv__swap_matcher(conversion *c, void *place, const qv_pattern *patterns, bool converts);

/* holders.c */

/* Converts all that holds the type's values or matchers, but for its pool. */
void qv__convert_holders(conversion *c);

/* version.c */

/* A version with copies of all that the type points at, and none of its functions. `mod` must last
 * as long as the world, or be NULL. Gives NULL if there is no memory. */
const qv_type *qv__copy_as_version(qv_world *w, const qv_type *type, const char *mod,
                                   const qv_type *previous, const field_rule *rules);

/* At every depth, by names and not by addresses. */
bool qv__has_same_layout(const qv_type *x, const qv_type *y);
bool qv__has_rules(const qv_type *version, const field_rule *rules);

/* declarer.c */
bool qv__is_held(qv_world *w, const qv_type *type);

/* replace_type.c: in a batch that was begun at rest. See qv__go_by_type. It needs no memory. */
void qv__replace_type(qv_world *w, type_record *record, const qv_type *type);

#endif
