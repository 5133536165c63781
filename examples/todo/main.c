/* TodoMVC in GTK 4. Todos are entities, a view searches and sorts them, and each change can be
 * undone. */
#include "desktop.h"
#include "window.h"

enum { MOST_SAMPLES = 100000 };

int main(int argc, char **argv) {
    guint64 samples = 0;
    if (argc > 2 ||
        (argc == 2 && !g_ascii_string_to_unsigned(argv[1], 10, 0, MOST_SAMPLES, &samples, NULL))) {
        fprintf(stderr, "Usage: todo [COUNT]\nStarts with up to %d sample todos.\n", MOST_SAMPLES);
        return 2;
    }
    qv_world *w = open_desktop("todo");
    if (!w) return 1;
    Todos todos = todos_open(w);
    todos_add_samples(w, (size_t)samples);
    run_until_closed(w, todo_window_new(w, todos));
}
