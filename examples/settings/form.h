/* A settings form, with no word of the terminal. */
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

typedef struct Form Form;

typedef struct {
    Form *form;
    const char *label;
    qv_signal text, value; /* bound both ways */
    qv_binding binding;
    qv_signal problem; /* a string, or NULL */
} Field;

/* What a field held before an edit. */
typedef struct {
    Field *field;
    char text[LONGEST_TEXT + 1];
    uint64_t tree;
} Step;

enum { MOST_STEPS = 256 };

/* The settings in force are the world's Settings resource. */
struct Form {
    Field fields[FIELD_COUNT];
    qv_signal focus, changed, can_apply;

    Step steps[MOST_STEPS];
    qv_signal step_count;
    qv_signal keys, settled_keys; /* they differ during a burst of typing, which is one step */
    const Field *typed_in;        /* by the latest key, unless something else came after it */
};

void form_open(qv_world *w, Form *form);

/* Replaces the text of the field that has the focus. */
void form_type(qv_world *w, Form *form, const char *text);

void form_move_focus(qv_world *w, const Form *form, int by);
void form_apply(qv_world *w, Form *form);
void form_revert(qv_world *w, const Form *form);
void form_undo(qv_world *w, Form *form);

#endif
