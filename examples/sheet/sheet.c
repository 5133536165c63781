#include "sheet.h"

#include <glib.h>
#include <math.h>

#include "formula.h"

typedef struct {
    const char *text;
} Typed;
static QV_COMPONENT(Typed, QV_FIELDS(text), .skip_equal = true);

const char *cell_text(qv_world *w, const Cell *cell) {
    const Typed *typed = qv_get(w, cell->entity, Typed);
    return typed ? typed->text : "";
}

static void work_out(qv_world *w, void *user) {
    const Cell *cell = user;
    const char *text = cell_text(w, cell);
    if (*text == '=') {
        qv_set_result(w, double, evaluate(w, cell->sheet, text + 1));
        return;
    }
    char *end;
    double number = g_ascii_strtod(text, &end);
    qv_set_result(w, double, end != text && !*end && isfinite(number) ? number : (double)NAN);
}

/* A formula's own failures begin with their error value. */
static void describe(qv_world *w, void *user) {
    const Cell *cell = user;
    const char *failure = qv_signal_failure(w, cell->number);
    g_autofree char *text = NULL;
    if (failure) {
        text = qv_last_status(w) == QV_CYCLE ? g_strdup("#CYCLE")
                                             : g_strndup(failure, strcspn(failure, ":"));
    } else {
        double number = qv_signal_get(w, cell->number, double);
        text = isnan(number) ? g_strdup(cell_text(w, cell)) : g_strdup_printf("%.10g", number);
    }
    qv_set_result(w, qv_string, text);
}

void sheet_open(qv_world *w, Sheet *sheet) {
    for (int i = 0; i < CELLS; i++) {
        Cell *cell = &sheet->cells[i];
        *cell = (Cell){.sheet = sheet, .entity = qv_spawn(w)};
        g_snprintf(cell->name, sizeof cell->name, "%c%d", 'A' + i % COLUMNS, 1 + i / COLUMNS);

        /* With no macro it has no source line, so a cycle is told by its cells' names alone. */
        qv_computed_desc number = {
            .type = qv_type_of(double), .run = work_out, .user = cell, .name = cell->name};
        cell->number = qv_computed_create_using(w, &number);
        cell->shown = qv_computed_create(w, qv_string, .run = describe, .user = cell);
    }
    sheet->edits = qv_undo_stack_create(w);
}

int read_cell_name(const char **text) {
    if (!g_ascii_isalpha(**text) || !g_ascii_isdigit((*text)[1])) return -1;
    int column = g_ascii_toupper(**text) - 'A';
    char *end;
    guint64 row = g_ascii_strtoull(*text + 1, &end, 10);
    *text = end;
    return column < COLUMNS && row >= 1 && row <= ROWS ? (int)(row - 1) * COLUMNS + column : -1;
}

void cell_load(qv_world *w, const Cell *cell, const char *text) {
    if (*text) {
        qv_set(w, cell->entity, Typed, {text});
    } else {
        qv_remove(w, cell->entity, Typed);
    }
}

typedef struct {
    const Cell *cell;
    const char *text;
} Entry;

static void enter(qv_world *w, void *user) {
    const Entry *entry = user;
    cell_load(w, entry->cell, entry->text);
}

void cell_enter(qv_world *w, const Cell *cell, const char *text) {
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    Entry entry = {cell, trimmed};
    if (!g_str_equal(trimmed, cell_text(w, cell)))
        qv_undo_step(w, cell->sheet->edits, .run = enter, .user = &entry);
}
