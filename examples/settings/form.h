/* A settings form, with no word of the terminal. Each field is an entity with the text that was
 * typed in it, so an undo stack can take that back. All else is computed from the text. */
#ifndef SETTINGS_FORM_H
#define SETTINGS_FORM_H

#include <quiver/quiver.h>

enum { NAME, PORT, TIMEOUT, FIELD_COUNT };
enum { LONGEST_TEXT = 24 };

typedef struct {
    const char *name;
    int port;
    double timeout;
} Settings;
QV_EXTERN(Settings);

typedef struct {
    const char *label;
    qv_entity entity;
    qv_signal value; /* it fails, with what the field needs, if the text will not do */
} Field;

/* The settings in force are the world's Settings resource. */
typedef struct {
    Field fields[FIELD_COUNT];
    qv_signal focus, changed, can_apply;

    qv_undo_stack edits;
    qv_signal keys, settled_keys; /* they differ during a burst of typing, which is one step */
    const Field *typed_in;        /* by the latest key, unless something else came after it */
} Form;

void form_open(qv_world *w, Form *form);
const char *field_text(qv_world *w, const Field *field);

/* Replaces the text of the field that has the focus. */
void form_type(qv_world *w, Form *form, const char *text);

void form_move_focus(qv_world *w, const Form *form, int by);
void form_apply(qv_world *w, Form *form);
void form_revert(qv_world *w, Form *form);
void form_undo(qv_world *w, Form *form);
void form_redo(qv_world *w, Form *form);

#endif
