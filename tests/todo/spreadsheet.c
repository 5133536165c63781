#include "driver.h"
#include "sheet_window.h"
#include "support/test.h"

static Sheet sheet;

static qv_world *open_sheet(void) {
    qv_world *w = qv_world_create(NULL);
    sheet_open(w, &sheet);
    return w;
}

static const Cell *cell(const char *name) { return &sheet.cells[read_cell_name(&name)]; }

static const char *shown(qv_world *w, const char *name) {
    return qv_signal_get(w, cell(name)->shown, qv_string);
}

TEST(formulas_give_numbers_or_error_values) {
    qv_world *w = open_sheet();
    cell_load(w, cell("A1"), "4");
    cell_load(w, cell("A2"), "tea");
    cell_load(w, cell("B2"), "=a1 * 2.5");
    const char *cases[][2] = {
        {"=1 + 2*(3 - -A1)/7", "3"},
        {"=SUM(B2:A1) + C9", "14"},
        {"=MAX(A1:B3)-min(A1:B3)", "6"},
        {"=A1/C9", "#DIV/0"},
        {"=A2+1", "#VALUE"},
        {"=Z1", "#REF"},
        {"=A0", "#REF"},
        {"=(1", "#SYNTAX"},
        {"=1 2", "#SYNTAX"},
        {"=", "#SYNTAX"},
        {"=SUM(A1:", "#SYNTAX"},
        {"=.", "#SYNTAX"},
        {"=1e308*10", "#NUM"},
        {"=SUM(A1:F14)", "#CYCLE"},
        {"3 pears", "3 pears"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        cell_load(w, cell("F1"), cases[i][0]);
        assert_string_equal(shown(w, "F1"), cases[i][1]);
    }
    qv_world_destroy(w);
}

static void describe(GString *text) {
    const char *names[] = {"A1", "A2", "A3", "name"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        g_string_append_printf(text, "%s|", gtk_label_get_text(GTK_LABEL(widget(names[i], 0))));
    g_string_append(text, gtk_editable_get_text(GTK_EDITABLE(widget("formula", 0))));
}

TEST(a_cycle_is_shown_and_named_and_undoing_breaks_it) {
    qv_world *w = open_sheet();
    start_gtk();
    open_window(sheet_window_new(w, &sheet), describe);
    enter("2");
    enter("=A1*3");
    enter("=A2+1");
    await_screen("2|6|7|A4|");
    click("A1", 0, 1);
    enter("=A2");
    await_screen("#CYCLE|#CYCLE|#CYCLE|A2|=A1*3");
    assert_non_null(strstr(gtk_label_get_text(GTK_LABEL(widget("status", 0))), "A1 <- A2"));
    act("key ctrl+z");
    await_screen("2|6|7|A2|=A1*3");
    click("Undo", 0, 2);
    await_screen("2|||A2|");
    act("key ctrl+shift+z");
    await_screen("2|6||A2|=A1*3");
    act("key Up Down");
    enter("5");
    act("key Up Left 1 Return");
    await_screen("2|15||A3|");
    close_window();
    qv_world_destroy(w);
}
