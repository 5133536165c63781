/* A machine's *readers* are the effects and computeds that have read its state. No component holds
 * that, so they track a key. A named crowd's keys go by its name, and so outlast a reload. */
#ifndef QV_MACHINE_READERS_H
#define QV_MACHINE_READERS_H

#include "machine/configuration.h"

/* For a runner in a world, once it has its name. */
void qv__name_for_readers(runner *r);

bool qv__is_read_tracked(const qv_machine *m);

/* A read of one machine; of whether an entity has one; and of all a crowd's members. */
void qv__note_machine_read(const qv_machine *m);
void qv__note_membership_read(const runner *r, qv_entity e);
void qv__note_crowd_read(const runner *r);

/* For a move, and for a member that has come or gone. Each tells the readers of the whole crowd
 * too. `e` may be QV_NONE. They run no users' code. */
void qv__tell_readers(const qv_machine *m);
void qv__tell_entitys_readers(const runner *r, qv_entity e);

#endif
