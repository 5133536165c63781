#include "screen.h"

#include <stdio.h>
#include <string.h>

enum { FIRST_FIELD_LINE = 3, TEXT_COLUMN = 13 };

typedef struct {
    const char *top, *bold, *dim, *red, *lit, *plain, *line_end;
} Ink;

static const Ink terminal_ink = {"\033[H",  "\033[1m", "\033[2m", "\033[31m",
                                 "\033[7m", "\033[m",  "\033[K\n"};
static const Ink paper_ink = {"", "", "", "", "", "", "\n"};

static void draw_field(qv_world *w, const Field *field, bool focused, const Ink *ink) {
    printf("%s%c %-8s%s [%-*s]", focused ? ink->bold : "", focused ? '>' : ' ', field->label,
           ink->plain, LONGEST_TEXT, field_text(w, field));
    const char *problem = qv_signal_failure(w, field->value);
    if (problem) printf(" %s%s%s", ink->red, problem, ink->plain);
    fputs(ink->line_end, stdout);
}

static void draw_button(const char *label, bool enabled, const Ink *ink) {
    printf(enabled ? "  %s[ %s ]%s" : "  %s( %s )%s", enabled ? ink->lit : ink->dim, label,
           ink->plain);
}

void draw_form(qv_world *w, const Form *form, bool on_terminal) {
    const Ink *ink = on_terminal ? &terminal_ink : &paper_ink;
    const char *end = ink->line_end;
    bool changed = qv_signal_get(w, form->changed, bool);
    int focus = qv_signal_get(w, form->focus, int);
    printf("%s%sServer settings%s%s%s%s", ink->top, ink->bold, ink->plain,
           changed ? " (changed)" : "", end, end);
    for (int i = 0; i < FIELD_COUNT; i++) draw_field(w, &form->fields[i], i == focus, ink);
    fputs(end, stdout);
    draw_button("Apply", qv_signal_get(w, form->can_apply, bool), ink);
    draw_button("Undo", qv_undo_count(w, form->edits) > 0, ink);
    draw_button("Redo", qv_redo_count(w, form->edits) > 0, ink);

    const Settings *applied = qv_get(w, QV_WORLD, Settings);
    printf("%s%sIn force: %s on port %d, timing out after %g s%s", end, end, applied->name,
           applied->port, applied->timeout, end);
    if (on_terminal) {
        printf(
            "%s%sTab next   Enter apply   ^Z undo   ^Y redo   ^R revert   ^U clear   ^C quit%s%s",
            end, ink->dim, ink->plain, end);
        size_t length = strlen(field_text(w, &form->fields[focus]));
        printf("\033[%d;%zuH", FIRST_FIELD_LINE + focus, TEXT_COLUMN + length);
    }
    fflush(stdout);
}
