#include "keys.h"

#include <stdio.h>
#include <string.h>

#define CONTROL(letter) ((letter)&0x1F)

enum { ESCAPE = 0x1B, DELETE = 0x7F };

/* The fields take ASCII. */
static void edit(qv_world *w, Form *form, unsigned char byte) {
    const Field *field = &form->fields[qv_signal_get(w, form->focus, int)];
    char text[LONGEST_TEXT + 1] = {0};
    snprintf(text, sizeof text, "%s", field_text(w, field));
    size_t length = strlen(text);
    if (byte == DELETE || byte == '\b') {
        text[length - (length > 0)] = '\0';
    } else if (byte == CONTROL('U')) {
        text[0] = '\0';
    } else if (byte >= ' ' && byte < DELETE && length < LONGEST_TEXT) {
        text[length] = (char)byte;
    } else {
        return;
    }
    form_type(w, form, text);
}

static void take_plain(qv_world *w, Form *form, Keys *keys, unsigned char byte) {
    keys->state = byte == ESCAPE ? AFTER_ESCAPE : PLAIN;
    switch (byte) {
    case '\t': form_move_focus(w, form, 1); break;
    case '\r':
    case '\n': form_apply(w, form); break;
    case CONTROL('Z'): form_undo(w, form); break;
    case CONTROL('Y'): form_redo(w, form); break;
    case CONTROL('R'): form_revert(w, form); break;
    case CONTROL('C'):
    case CONTROL('D'): keys->quit = true; break;
    default: edit(w, form, byte);
    }
}

void keys_take(qv_world *w, Form *form, Keys *keys, unsigned char byte) {
    if (keys->state == AFTER_ESCAPE && (byte == '[' || byte == 'O')) {
        keys->state = IN_SEQUENCE;
    } else if (keys->state != IN_SEQUENCE) {
        take_plain(w, form, keys, byte);
    } else if (byte >= '@') {
        keys->state = PLAIN;
        if (byte == 'A' || byte == 'Z') form_move_focus(w, form, -1); /* up, or shift and tab */
        if (byte == 'B') form_move_focus(w, form, 1);
    }
}
