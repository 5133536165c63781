/* TodoMVC in GTK 4. Todos are entities, the filter is a state, and live lists feed the window. */
#include <quiver/glib.h>
#include <stdio.h>

#include "window.h"

enum { MOST_SAMPLES = 100000 };

static void add_samples(qv_world *w, guint64 count) {
    qv_batch_begin(w);
    for (guint64 i = 1; i <= count; i++) {
        g_autofree char *title = g_strdup_printf("Todo number %" G_GUINT64_FORMAT, i);
        todo_add(w, title);
    }
    qv_batch_end(w);
}

int main(int argc, char **argv) {
    guint64 samples = 0;
    if (argc > 2 ||
        (argc == 2 && !g_ascii_string_to_unsigned(argv[1], 10, 0, MOST_SAMPLES, &samples, NULL))) {
        fprintf(stderr, "Usage: todo [COUNT]\nStarts with up to %d sample todos.\n", MOST_SAMPLES);
        return 2;
    }
    if (!gtk_init_check()) {
        fputs("todo: there is no display to open a window on. Run it on a desktop, or set DISPLAY "
              "or WAYLAND_DISPLAY.\nFor a form that needs only a terminal: examples/run settings\n",
              stderr);
        return 1;
    }

    qv_world *w = qv_world_create(NULL);
    if (!w || !qv_glib_attach(w, NULL)) return 1;
    Todos todos = todos_open(w);
    add_samples(w, samples);
    gtk_window_present(todo_window_new(w, todos));
    while (g_list_model_get_n_items(gtk_window_get_toplevels()) > 0)
        g_main_context_iteration(NULL, TRUE);
    qv_world_destroy(w);
}
