/* More of internal.h, for statecharts. */
#ifndef QV_INTERNAL_CHARTS_H
#define QV_INTERNAL_CHARTS_H

#include "internal.h"

/* Wakes the effects and computeds that have noted a read of this type under a key that is no
 * entity's id. The world must know the type. */
void qv__touch_key(qv_world *w, const qv_type *type, uint64_t key);

/* Once the old crowd has gone, in a batch: brings the entities' shown states into line, and sends
 * the events that the new chart no longer defers. */
QV_API qv_status qv__crowd_take_over(struct qv_crowd *crowd);

/* The index in one version of a chart of the state that has this one in another. */
struct qv_chart;
QV_API int qv__same_state_in(const struct qv_chart *chart, const struct qv_chart *other, int state);

#endif
