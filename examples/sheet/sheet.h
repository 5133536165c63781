/* The spreadsheet, with no word of how it is shown. Each cell is an entity with the text that was
 * typed in it, and a computed that works out its number. So nothing here puts the cells in order,
 * or looks for cycles. */
#ifndef SHEET_SHEET_H
#define SHEET_SHEET_H

#include <quiver/quiver.h>

enum { COLUMNS = 6, ROWS = 14, CELLS = COLUMNS * ROWS };

typedef struct Sheet Sheet;

typedef struct {
    const Sheet *sheet;
    char name[8];
    qv_entity entity;
    qv_signal number; /* a double, or NaN for text; it fails where a formula does */
    qv_signal shown;  /* a qv_string: the text, the number, or an error such as #CYCLE */
} Cell;

struct Sheet {
    Cell cells[CELLS]; /* row by row */
    qv_undo_stack edits;
};

/* The sheet must outlast the world. */
void sheet_open(qv_world *w, Sheet *sheet);

/* Reads a name such as B12, and moves `*text` past it. Gives the cell's index, or -1. */
int read_cell_name(const char **text);

/* "" if it is empty. */
const char *cell_text(qv_world *w, const Cell *cell);

/* The first is one step to undo. */
void cell_enter(qv_world *w, const Cell *cell, const char *text);
void cell_load(qv_world *w, const Cell *cell, const char *text);

#endif
