/* What the examples in GTK share. */
#ifndef EXAMPLES_DESKTOP_H
#define EXAMPLES_DESKTOP_H

#include <gtk/gtk.h>
#include <quiver/glib.h>
#include <quiver/world.h>
#include <stdio.h>

/* Gives a world that GTK's main loop steps, or says why it cannot and gives NULL. */
static inline qv_world *open_desktop(const char *program) {
    if (!gtk_init_check()) {
        fprintf(
            stderr,
            "%s: there is no display to open a window on. Run it on a desktop, or set DISPLAY "
            "or WAYLAND_DISPLAY.\nFor a form that needs only a terminal: examples/run settings\n",
            program);
        return NULL;
    }
    qv_world *w = qv_world_create(NULL);
    if (w && qv_glib_attach(w, NULL)) return w;
    qv_world_destroy(w);
    return NULL;
}

/* It then destroys the world. */
static inline void run_until_closed(qv_world *w, GtkWindow *window) {
    gtk_window_present(window);
    while (g_list_model_get_n_items(gtk_window_get_toplevels()) > 0)
        g_main_context_iteration(NULL, TRUE);
    qv_world_destroy(w);
}

static inline void apply_style(GdkDisplay *display, const char *css) {
    g_autoptr(GtkCssProvider) provider = gtk_css_provider_new();
    G_GNUC_BEGIN_IGNORE_DEPRECATIONS /* its successor needs GTK 4.12 */
        gtk_css_provider_load_from_data(provider, css, -1);
    G_GNUC_END_IGNORE_DEPRECATIONS
    gtk_style_context_add_provider_for_display(display, GTK_STYLE_PROVIDER(provider),
                                               GTK_STYLE_PROVIDER_PRIORITY_APPLICATION);
}

#endif
