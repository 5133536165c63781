/* A world's crowds, oldest first. */
#ifndef QV_MACHINE_DIRECTORY_H
#define QV_MACHINE_DIRECTORY_H

#include <quiver/crowd.h>

/* Makes it on first use. Gives false if there is no memory. */
bool qv__open_crowd_directory(qv_world *w);

/* The crowd leaves by taking its `listing` out. */
void qv__list_crowd(qv_world *w, qv_crowd *c);

#endif
