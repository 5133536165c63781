/* The states that the tests share. */
#ifndef QV_TESTS_APP_H
#define QV_TESTS_APP_H

#include "react/game.h"

typedef enum { MENU, OPTIONS, GAME } Screen;
typedef enum { RUNNING, PAUSED } Pause;
typedef struct {
    bool paused;
    Screen screen;
    int lives;
} App;

QV_EXTERN(Screen);
QV_EXTERN(Pause);
QV_EXTERN(App);

/* Notes such as "exit:Screen(0>2)", with "-" for absent. An App is shown by its lives. */
void show_state(qv_world *w, const qv_notice *n, void *user);

/* Registers show_state for every state's exits, transitions and enters. */
void watch_states(qv_world *w);

/* Makes Pause a sub-state of every Screen but the menu. */
void declare_pause(qv_world *w, bool strict);

#endif
