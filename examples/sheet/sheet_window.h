#ifndef SHEET_SHEET_WINDOW_H
#define SHEET_SHEET_WINDOW_H

#include <gtk/gtk.h>

#include "sheet.h"

/* Destroy it before the world. */
GtkWindow *sheet_window_new(qv_world *w, const Sheet *sheet);

#endif
