/* Keeping a list of triggers in the order of delivery. */
#ifndef QV_REACT_LINEUP_H
#define QV_REACT_LINEUP_H

#include "react/registry.h"

void qv__lineup_insert(qv_world *w, trigger **head, trigger *t);
void qv__lineup_remove(qv_world *w, trigger **head, trigger *t);

#endif
