/* A fault is a refused allocation, a full disk or a kill. An action puts the calls that it tests
 * between begin_fault and end_fault, and the fault that was planned for it, if any, strikes there.
 *
 * A failure is a status or a report. Each needs a reason: a fault that has struck during this
 * action, or the action's own word that it is coming. */
#ifndef QV_TESTS_SIMULATION_FAULTS_H
#define QV_TESTS_SIMULATION_FAULTS_H

#include "simulation/simulation.h"

/* For the action with this index. It forgets the last action's faults and failures. */
void plan_fault(int action);

/* One more, for writing the database, which keeps the action's failures in mind. */
void plan_storing_fault(int action);

/* In some stretches nothing is killed, so that a process lives long enough to show a leak. */
bool is_calm(void);

bool has_struck(void);
bool lacked_memory(void);

void begin_fault(void);
void end_fault(void);

/* Makes one call under the planned fault, and gives whether it worked. */
#define attempt(call) (begin_fault(), end_attempt(call, #call))
bool end_attempt(qv_status status, const char *call);

/* Gives whether it is QV_OK. Any other status fails the seed unless a fault explains it. */
#define works(call) note_status(call, #call)
bool note_status(qv_status status, const char *call);

/* Whether the program has been told of a failure. If it has not, all must have worked. */
bool was_told(void);

/* Whether a script's callback was cut short, so that its own variables may be wrong. */
bool script_was_cut_short(void);

/* The error handler. */
void hear_report(qv_world *w, qv_status status, const char *message, void *user);

/* Lets this action have reports with these words in them. */
void allow_report(const char *words);

/* A replay repeats the reports of reloads that failed, and tells of a torn end. */
void allow_replayed_reports(bool is_replay);

bool was_reported(const char *words);
void print_reports(void);

#endif
