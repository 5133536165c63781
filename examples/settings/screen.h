#ifndef SETTINGS_SCREEN_H
#define SETTINGS_SCREEN_H

#include "form.h"

/* Whatever it reads is what it depends on, so as an effect it redraws just when it must. */
void draw_form(qv_world *w, const Form *form, bool on_terminal);

#endif
