/* Formulas: numbers, cells, + - * / and brackets, and SUM, MIN and MAX of a range such as A1:B4. */
#ifndef SHEET_FORMULA_H
#define SHEET_FORMULA_H

#include "sheet.h"

/* For a computed, which depends on the cells that this reads, and fails if the formula does. */
double evaluate(qv_world *w, const Sheet *sheet, const char *formula);

#endif
