/* A crowd's life in a world: its owner, its observers, and the members that belong to entities. */
#ifndef QV_MACHINE_RESIDENCE_H
#define QV_MACHINE_RESIDENCE_H

#include <quiver/crowd.h>

/* On failure nothing is left to free. */
qv_status qv__residence_create(qv_crowd *c, const qv_crowd_desc *desc);

/* Does nothing to a crowd that has no world. */
void qv__residence_free(qv_crowd *c);

/* The entity's member is leaving. */
void qv__residence_part(qv_crowd *c, qv_entity e);

#endif
