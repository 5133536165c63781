/* A spreadsheet in GTK 4, with formulas, error values and undo. */
#include "desktop.h"
#include "sheet_window.h"

static const char *const sample[][4] = {
    {"Picnic", "Price", "Count", "Cost"},
    {"Bread", "2.4", "3", "=B2*C2"},
    {"Cheese", "6.75", "2", "=B3*C3"},
    {"Apples", "0.45", "12", "=B4*C4"},
    {"Total", "", "=SUM(C2:C4)", "=SUM(D2:D4)"},
    {"Guests", "", "6", ""},
    {"Each pays", "", "", "=D5/C6"},
};

int main(void) {
    qv_world *w = open_desktop("sheet");
    if (!w) return 1;
    static Sheet sheet;
    sheet_open(w, &sheet);
    for (size_t row = 0; row < G_N_ELEMENTS(sample); row++) {
        for (size_t column = 0; column < G_N_ELEMENTS(*sample); column++)
            cell_load(w, &sheet.cells[row * COLUMNS + column], sample[row][column]);
    }
    run_until_closed(w, sheet_window_new(w, &sheet));
}
