#ifndef QV_LOOP_MAILBOX_H
#define QV_LOOP_MAILBOX_H

#include "loop/loop.h"

/* Delivers what each mailbox holds now. What is posted meanwhile wakes the loop again. */
void qv__drain_mailboxes(event_loop *l);

void qv__close_mailboxes(event_loop *l);

#endif
