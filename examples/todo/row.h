/* One line of the list. GTK keeps a few hundred, and points each at another todo as it scrolls. */
#ifndef TODO_ROW_H
#define TODO_ROW_H

#include <gtk/gtk.h>
#include <quiver/glib.h>

GtkListItemFactory *row_factory_new(qv_world *w);

#endif
