/* Turning the bytes that a terminal sends into calls on the form. */
#ifndef SETTINGS_KEYS_H
#define SETTINGS_KEYS_H

#include "form.h"

typedef struct {
    enum { PLAIN, AFTER_ESCAPE, IN_SEQUENCE } state;
    bool quit;
} Keys;

void keys_take(qv_world *w, Form *form, Keys *keys, unsigned char byte);

#endif
