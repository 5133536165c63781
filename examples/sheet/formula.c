#include "formula.h"

#include <glib.h>
#include <math.h>

enum { DEEPEST = 32 };

typedef struct {
    qv_world *world;
    const Sheet *sheet;
    const char *at;
    int depth;
} Parser;

/* A computed's first failure stands, so parsing can simply run on to the end. */
static double fail(Parser *p, const char *why) {
    qv_set_failure(p->world, QV_INVALID, why);
    p->at = "";
    return 0;
}

static bool take(Parser *p, const char *word) {
    while (g_ascii_isspace(*p->at)) p->at++;
    if (g_ascii_strncasecmp(p->at, word, strlen(word)) != 0) return false;
    p->at += strlen(word);
    return true;
}

static int take_cell(Parser *p) {
    take(p, "");
    const char *start = p->at;
    int index = read_cell_name(&p->at);
    if (index < 0)
        fail(p, p->at == start ? "#SYNTAX: a number or a cell is missing"
                               : "#REF: there is no such cell");
    return index;
}

static double number_in(const Parser *p, int index) {
    return qv_signal_get(p->world, p->sheet->cells[index].number, double);
}

static double add(double a, double b) { return isnan(a) ? b : isnan(b) ? a : a + b; }

/* Text and empty cells are left out. */
static double fold_range(Parser *p, double (*combine)(double, double)) {
    int first = take_cell(p), last = take(p, ":") ? take_cell(p) : first;
    if (first < 0 || last < 0 || !take(p, ")")) return fail(p, "#SYNTAX: a range is like A1:B4");
    int left = MIN(first % COLUMNS, last % COLUMNS), right = MAX(first % COLUMNS, last % COLUMNS);
    double result = NAN;
    for (int row = MIN(first, last) / COLUMNS; row <= MAX(first, last) / COLUMNS; row++) {
        for (int column = left; column <= right; column++)
            result = combine(result, number_in(p, row * COLUMNS + column));
    }
    return isnan(result) ? 0 : result;
}

static double reference(Parser *p) {
    int index = take_cell(p);
    double number = index < 0 ? 0 : number_in(p, index);
    if (!isnan(number)) return number;
    return *cell_text(p->world, &p->sheet->cells[index]) ? fail(p, "#VALUE: text is no number") : 0;
}

static double sum(Parser *p);

static double bracket(Parser *p) {
    if (++p->depth > DEEPEST) return fail(p, "#SYNTAX: too many brackets");
    double value = sum(p);
    p->depth--;
    return take(p, ")") ? value : fail(p, "#SYNTAX: a bracket is not closed");
}

static double operand(Parser *p) {
    if (take(p, "(")) return bracket(p);
    if (take(p, "SUM(")) return fold_range(p, add);
    if (take(p, "MIN(")) return fold_range(p, fmin);
    if (take(p, "MAX(")) return fold_range(p, fmax);
    if (!g_ascii_isdigit(*p->at) && *p->at != '.') return reference(p);
    char *end;
    double number = g_ascii_strtod(p->at, &end);
    p->at = end;
    return number;
}

static double factor(Parser *p) {
    double sign = 1;
    while (take(p, "-")) sign = -sign;
    return sign * operand(p);
}

static double product(Parser *p) {
    for (double value = factor(p);;) {
        if (take(p, "*")) {
            value *= factor(p);
        } else if (take(p, "/")) {
            double divisor = factor(p);
            value = divisor == 0 ? fail(p, "#DIV/0: division by zero") : value / divisor;
        } else {
            return value;
        }
    }
}

static double sum(Parser *p) {
    for (double value = product(p);;) {
        if (take(p, "+")) {
            value += product(p);
        } else if (take(p, "-")) {
            value -= product(p);
        } else {
            return value;
        }
    }
}

double evaluate(qv_world *w, const Sheet *sheet, const char *formula) {
    Parser p = {.world = w, .sheet = sheet, .at = formula};
    double value = sum(&p);
    if (*p.at) return fail(&p, "#SYNTAX: an operator is missing");
    return isfinite(value) ? value + 0.0 : fail(&p, "#NUM: the result is too large");
}
