/* TodoMVC in GTK 4. Todos are entities, a view searches and sorts them, and each change can be undone. */
#include "../desktop.h"
#include "window.h"

enum { MOST_SAMPLES = 100000 };

static void add_samples(qv_world *w, guint64 count) {
    static const char *const verbs[] = {"Water", "Mend", "Paint", "Sell", "Find", "Wash", "Return"};
    static const char *const nouns[] = {"the bicycle", "the fence",  "the ferns", "Ada's ladder",
                                        "the kettle",  "the canoe", "the van",   "the old piano"};
    qv_batch_begin(w);
    for (guint64 i = 0; i < count; i++) {
        g_autofree char *title = g_strdup_printf("%s %s #%" G_GUINT64_FORMAT, verbs[i % G_N_ELEMENTS(verbs)], nouns[i % G_N_ELEMENTS(nouns)], i + 1);
        todo_spawn(w, title);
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
    qv_world *w = open_desktop("todo");
    if (!w) return 1;
    Todos todos = todos_open(w);
    add_samples(w, samples);
    run_until_closed(w, todo_window_new(w, todos));
}
