#ifndef TODO_STYLE_H
#define TODO_STYLE_H

#include <gtk/gtk.h>

void apply_style(GdkDisplay *display);

#endif
