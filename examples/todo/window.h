#ifndef TODO_WINDOW_H
#define TODO_WINDOW_H

#include <gtk/gtk.h>

#include "todos.h"

/* Destroy it before the world. */
GtkWindow *todo_window_new(qv_world *w, Todos todos);

#endif
