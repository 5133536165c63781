/* Usage: measure-todo [COUNT]
 * Works the todo example's window, and prints the CPU time of each action: in the call, and until
 * the next frame has been drawn. */
#include <time.h>

#include "desktop.h"
#include "todo/window.h"

enum { ROUNDS = 9 };

static qv_world *world;
static Todos todos;
static GtkWidget *window;
static GtkSelectionModel *selection;

static double cpu_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void set_flag(bool *flag) { *flag = true; }

static void draw_a_frame(void) {
    GdkFrameClock *clock = gtk_widget_get_frame_clock(window);
    bool is_drawn = false;
    gulong handler =
        g_signal_connect_swapped(clock, "after-paint", G_CALLBACK(set_flag), &is_drawn);
    gdk_frame_clock_request_phase(clock, GDK_FRAME_CLOCK_PHASE_AFTER_PAINT);
    while (!is_drawn) g_main_context_iteration(NULL, TRUE);
    g_signal_handler_disconnect(clock, handler);
}

static GtkWidget *find_list(GtkWidget *from) { /* NOLINT(misc-no-recursion) */
    GtkWidget *found = GTK_IS_LIST_VIEW(from) ? from : NULL;
    for (GtkWidget *c = gtk_widget_get_first_child(from); c && !found;
         c = gtk_widget_get_next_sibling(c))
        found = find_list(c);
    return found;
}

static qv_entity todo_at(int index) {
    return qv_list_get(world, todos.visible, (size_t)index, qv_entity);
}

static void redraw(int round) { gtk_widget_queue_draw(window); }
static void mark_one(int round) { todo_mark(world, todo_at(round), true); }
static void add_one(int round) { todo_add(world, "Feed the cat"); }
static void delete_one(int round) { todos_delete(world, &(qv_entity){todo_at(0)}, 1); }
static void undo(int round) { qv_undo(world, todos.edits); }
static void mark_all(int round) { todos_mark_all(world, round % 2 == 0); }

static void scroll(int round) {
    GtkAdjustment *a = gtk_scrollable_get_vadjustment(GTK_SCROLLABLE(find_list(window)));
    gtk_adjustment_set_value(a, (ROUNDS - 1 - round) * gtk_adjustment_get_page_size(a));
}

static void type_a_key(int round) {
    static const char *const typed[ROUNDS] = {"f", "fe", "fen", "fe", "f", "", "7", "77", ""};
    qv_signal_set(world, todos.search, qv_string, typed[round]);
}

static void reverse(int round) {
    qv_signal_set(world, todos.order, int, round % 2 ? OLDEST_FIRST : NEWEST_FIRST);
}

static void sort_afresh(int round) {
    qv_signal_set(world, todos.order, int, round % 2 ? OLDEST_FIRST : BY_TITLE);
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(const char *name, void (*act)(int round)) {
    double calls[ROUNDS], frames[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        gtk_selection_model_select_item(selection, 0, TRUE);
        draw_a_frame();
        double start = cpu_ms();
        act(round);
        calls[round] = cpu_ms() - start;
        draw_a_frame();
        frames[round] = cpu_ms() - start;
    }
    qsort(calls, ROUNDS, sizeof *calls, ascending);
    qsort(frames, ROUNDS, sizeof *frames, ascending);
    printf("%-20s %8.2f %8.2f %8.2f %8.2f\n", name, calls[ROUNDS / 2], calls[ROUNDS - 1],
           frames[ROUNDS / 2], frames[ROUNDS - 1]);
}

int main(int argc, char **argv) {
    guint64 count = 100000;
    if (argc > 2 ||
        (argc == 2 && !g_ascii_string_to_unsigned(argv[1], 10, 100, 1000000, &count, NULL))) {
        fputs("Usage: measure-todo [COUNT], from 100 to 1000000\n", stderr);
        return 2;
    }
    if (!(world = open_desktop("measure-todo"))) return 1;
    todos = todos_open(world);
    todos_add_samples(world, (size_t)count);
    window = GTK_WIDGET(todo_window_new(world, todos));
    selection = gtk_list_view_get_model(GTK_LIST_VIEW(find_list(window)));
    gtk_window_present(GTK_WINDOW(window));
    for (int i = 0; i < 3; i++) draw_a_frame();

    printf("%-20s %8s %8s %8s %8s\n", "ms", "call", "worst", "frame", "worst");
    measure("redraw", redraw);
    measure("scroll a page", scroll);
    measure("mark one", mark_one);
    measure("add one", add_one);
    measure("delete one", delete_one);
    measure("undo that", undo);
    measure("a key of a search", type_a_key);
    measure("reverse", reverse);
    measure("sort afresh", sort_afresh);
    measure("mark all", mark_all);
    gtk_window_destroy(GTK_WINDOW(window));
    qv_world_destroy(world);
}
