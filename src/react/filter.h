/* With/without filters and conditions. A filter that match triggers use is a subject of its own,
 * shared by all that name the same types. Whether an entity fits follows from what is stored, so
 * match and unmatch alternate with nothing kept for each entity. */
#ifndef QV_REACT_FILTER_H
#define QV_REACT_FILTER_H

#include "react/world.h"

/* Two NULL-terminated arrays in one block, which is freed through `with`. */
qv_status qv__subject_lists(qv_world *w, const qv_type *const *with_types,
                            const qv_type *const *without_types, subject ***with,
                            subject ***without);
bool qv__fits(subject *const *with, subject *const *without, uint32_t slot);

qv_status qv__filter_for(qv_world *w, const qv_type *const *with, const qv_type *const *without,
                         subject **out);
bool qv__filter_fits(const subject *filter, uint32_t slot);

/* By name, so that no order depends on who registered first. */
bool qv__sorts_before(const subject *x, const subject *y);

/* One type that every entity that fits has, and always the same one. */
subject *qv__filter_lead(const subject *filter);

/* Adds to a ring the match and unmatch notices for an entity that is about to get `s`, or has just
 * lost it. Either way, `s` must not be in the store. */
qv_status qv__find_matches(qv_world *w, subject *s, qv_entity e, bool adding, list **notices);

/* The same for a new entity, which is about to get the components in a ring of writes. */
qv_status qv__find_first_matches(qv_world *w, list *writes, list **notices);

/* Finds the condition's subject and checks its patterns. `where` is for reports. */
qv_status qv__check_condition(qv_world *w, const qv_condition *condition, const char *where,
                              subject **out);

/* Tries checked patterns on a value, which may be NULL, with writes refused. */
bool qv__value_fits(qv_world *w, const qv_pattern *patterns, const void *value);

#endif
