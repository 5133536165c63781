#include "form.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

QV_COMPONENT(Settings, QV_FIELDS(name, port, timeout));

typedef struct {
    const char *text;
} Typed;
static QV_COMPONENT(Typed, QV_FIELDS(text), .skip_equal = true);

const char *field_text(qv_world *w, const Field *field) {
    return qv_get(w, field->entity, Typed)->text;
}

static void read_name(qv_world *w, void *field) {
    const char *name = field_text(w, field);
    if (name[strspn(name, " ")]) {
        qv_set_result(w, qv_string, name);
    } else {
        qv_set_failure(w, QV_INVALID, "needs a name");
    }
}

static void read_port(qv_world *w, void *field) {
    char *end;
    long port = strtol(field_text(w, field), &end, 10);
    if (!*end && port >= 1 && port <= 65535) {
        qv_set_result(w, int, (int)port);
    } else {
        qv_set_failure(w, QV_INVALID, "needs a whole number from 1 to 65535");
    }
}

static void read_timeout(qv_world *w, void *field) {
    char *end;
    double seconds = strtod(field_text(w, field), &end);
    if (!*end && seconds >= 0.1 && seconds <= 60) {
        qv_set_result(w, double, seconds);
    } else {
        qv_set_failure(w, QV_INVALID, "needs a number of seconds from 0.1 to 60");
    }
}

static bool is_valid(qv_world *w, const Form *form) {
    for (int i = 0; i < FIELD_COUNT; i++) {
        if (qv_signal_failure(w, form->fields[i].value)) return false;
    }
    return true;
}

static Settings draft_of(qv_world *w, const Form *form) {
    return (Settings){
        .name = qv_signal_get(w, form->fields[NAME].value, qv_string),
        .port = qv_signal_get(w, form->fields[PORT].value, int),
        .timeout = qv_signal_get(w, form->fields[TIMEOUT].value, double),
    };
}

static bool is_in_force(qv_world *w, Settings draft) {
    const Settings *applied = qv_get(w, QV_WORLD, Settings);
    return strcmp(draft.name, applied->name) == 0 && draft.port == applied->port &&
           draft.timeout == applied->timeout;
}

static void read_changed(qv_world *w, void *form) {
    qv_set_result(w, bool, !is_valid(w, form) || !is_in_force(w, draft_of(w, form)));
}

static void read_can_apply(qv_world *w, void *user) {
    const Form *form = user;
    qv_set_result(w, bool, is_valid(w, form) && qv_signal_get(w, form->changed, bool));
}

static void show_applied(qv_world *w, void *user) {
    const Field *fields = ((Form *)user)->fields;
    const Settings *applied = qv_get(w, QV_WORLD, Settings);
    char port[LONGEST_TEXT + 1], timeout[LONGEST_TEXT + 1];
    snprintf(port, sizeof port, "%d", applied->port);
    snprintf(timeout, sizeof timeout, "%.15g", applied->timeout);
    qv_set(w, fields[NAME].entity, Typed, {applied->name});
    qv_set(w, fields[PORT].entity, Typed, {port});
    qv_set(w, fields[TIMEOUT].entity, Typed, {timeout});
}

/* As a mirror it hears undos and redos too. */
static void focus_on_change(qv_world *w, const qv_notice *n, void *user) {
    const Form *form = user;
    for (int i = 0; i < FIELD_COUNT; i++) {
        if (form->fields[i].entity == n->entity) qv_signal_set(w, form->focus, int, i);
    }
}

static void open_field(qv_world *w, Field *field, const char *label, const qv_type *type,
                       qv_tracked_fn *read) {
    field->label = label;
    field->entity = qv_spawn(w);
    qv_computed_desc value = {.type = type, .run = read, .user = field, .name = label};
    field->value = qv_computed_create_using(w, &value);
}

void form_open(qv_world *w, Form *form) {
    qv_set(w, QV_WORLD, Settings, {"arena", 7000, 2.5});
    open_field(w, &form->fields[NAME], "Name", qv_type_of(qv_string), read_name);
    open_field(w, &form->fields[PORT], "Port", qv_type_of(int), read_port);
    open_field(w, &form->fields[TIMEOUT], "Timeout", qv_type_of(double), read_timeout);
    show_applied(w, form);
    form->focus = qv_signal_create(w, qv_value_of(int, NAME));
    form->changed = qv_computed_create(w, bool, .run = read_changed, .user = form);
    form->can_apply = qv_computed_create(w, bool, .run = read_can_apply, .user = form);
    form->edits = qv_undo_stack_create(w, .types = QV_TYPES(Typed));
    form->keys = qv_signal_create(w, qv_value_of(int));
    form->settled_keys = qv_debounce(w, form->keys, QV_MS(700));
    qv_observe(w, .on = {qv_on_change(Typed)}, .run = focus_on_change, .user = form,
               .mirror = true);
}

typedef struct {
    const Field *field;
    const char *text;
} Edit;

static void make_edit(qv_world *w, void *user) {
    const Edit *edit = user;
    qv_set(w, edit->field->entity, Typed, {edit->text});
}

void form_type(qv_world *w, Form *form, const char *text) {
    Edit edit = {&form->fields[qv_signal_get(w, form->focus, int)], text};
    if (strcmp(text, field_text(w, edit.field)) == 0) return;
    int keys = qv_signal_get(w, form->keys, int);
    bool merges = form->typed_in == edit.field && keys != qv_signal_get(w, form->settled_keys, int);
    qv_undo_step(w, form->edits, .run = make_edit, .user = &edit, .merge = merges);
    form->typed_in = edit.field;
    qv_signal_set(w, form->keys, int, keys + 1);
}

void form_move_focus(qv_world *w, const Form *form, int by) {
    int focus = qv_signal_get(w, form->focus, int);
    qv_signal_set(w, form->focus, int, (focus + by + FIELD_COUNT) % FIELD_COUNT);
}

void form_apply(qv_world *w, Form *form) {
    if (!qv_signal_get(w, form->can_apply, bool)) return;
    qv_set(w, QV_WORLD, Settings, draft_of(w, form));
    form->typed_in = NULL;
}

void form_revert(qv_world *w, Form *form) {
    if (!qv_signal_get(w, form->changed, bool)) return;
    qv_undo_step(w, form->edits, .run = show_applied, .user = form);
    form->typed_in = NULL;
}

void form_undo(qv_world *w, Form *form) {
    qv_undo(w, form->edits);
    form->typed_in = NULL;
}

void form_redo(qv_world *w, Form *form) {
    qv_redo(w, form->edits);
    form->typed_in = NULL;
}
