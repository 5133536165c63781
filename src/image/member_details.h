/* A detail is what a crowd's member has besides its first leaf and the time in that: its other
 * regions, the time in each state, its history, its deferred events and its data.
 * Only those that differ from a new member's are told. */
#ifndef QV_IMAGE_MEMBER_DETAILS_H
#define QV_IMAGE_MEMBER_DETAILS_H

#include "image/subset.h"
#include "machine/crowd/crowd.h"

qv_status qv__describe_details(const subset *v, const qv_machine *m, const char *crowd);

/* Whether the crowd has the data that the detail holds. Details of states that are gone and were
 * not active, and a history for which there is no room, fit, and are passed over. */
bool qv__detail_fits(const qv_crowd *c, const qv_fact *detail);

/* Whether its members have data that no fact holds. `*state` is whose, or NULL for their own. */
bool qv__has_unlisted_data(const qv_crowd *c, const char **state);

/* The facts that follow a member's. */
typedef struct saved_details {
    const qv_fact *first, *end;
} saved_details;

/* The first lists the member's other regions, for its descriptor, and the second does the rest. */
void qv__list_regions(const qv_chart *chart, const saved_details *saved,
                      const char *names[QV_MAX_REGIONS + 1]);
void qv__restore_details(qv_machine *m, void *details);

#endif
