#include "driver.h"

enum { PATIENCE_SECONDS = 30 };

static GtkWindow *window;
static void (*describe_window)(GString *text);
static gint64 deadline;

static void start_waiting(void) {
    deadline = g_get_monotonic_time() + PATIENCE_SECONDS * G_TIME_SPAN_SECOND;
}

static bool wait_a_little(void) {
    if (!g_main_context_iteration(NULL, FALSE)) g_usleep(1000);
    return g_get_monotonic_time() < deadline;
}

/* Then every widget is where it will be clicked. */
static void await_layout(void) {
    GdkFrameClock *clock = gtk_widget_get_frame_clock(GTK_WIDGET(window));
    gint64 frame = gdk_frame_clock_get_frame_counter(clock);
    start_waiting();
    while (gdk_frame_clock_get_frame_counter(clock) < frame + 2) {
        gdk_frame_clock_request_phase(clock, GDK_FRAME_CLOCK_PHASE_LAYOUT);
        assert_true(wait_a_little());
    }
}

static void on_exit_of_tool(GObject *process, GAsyncResult *result, void *done) {
    *(int *)done = g_subprocess_wait_check_finish(G_SUBPROCESS(process), result, NULL) ? 1 : -1;
}

void act(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *words = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *command = g_strconcat("xdotool ", words, NULL);
    g_auto(GStrv) argv = NULL;
    assert_true(g_shell_parse_argv(command, NULL, &argv, NULL));
    g_autoptr(GSubprocess) tool = g_subprocess_newv((const char *const *)argv, 0, NULL);
    assert_non_null(tool);

    static int done;
    done = 0;
    g_subprocess_wait_check_async(tool, NULL, on_exit_of_tool, &done);
    for (start_waiting(); !done;) assert_true(wait_a_little());
    assert_int_equal(done, 1);
    gdk_display_sync(gdk_display_get_default());
    await_layout();
}

void enter(const char *text) { act("type --delay 1 --args 1 '%s' key Return", text); }

void start_gtk(void) {
    assert_true(gtk_init_check());
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL);
    g_object_set(gtk_settings_get_default(), "gtk-enable-animations", FALSE, "gtk-cursor-blink",
                 FALSE, "gtk-double-click-time", 5000, NULL);
}

void open_window(GtkWindow *made, void (*describe)(GString *text)) {
    window = made;
    describe_window = describe;
    gtk_window_present(window);
    act("search --sync --onlyvisible --name ^%s$ windowfocus --sync mousemove 5 5",
        gtk_window_get_title(made));
}

void close_window(void) {
    gtk_window_destroy(window);
    gdk_display_sync(gdk_display_get_default());
}

static void gather(GtkWidget *from, const char *name, GPtrArray *found) {
    if (!name || g_str_equal(gtk_widget_get_name(from), name)) g_ptr_array_add(found, from);
    for (GtkWidget *c = gtk_widget_get_first_child(from); c; c = gtk_widget_get_next_sibling(c))
        gather(c, name, found);
}

GPtrArray *widgets_named(const char *name) {
    GPtrArray *found = g_ptr_array_new();
    gather(GTK_WIDGET(window), name, found);
    return found;
}

GtkWidget *widget(const char *name, guint index) {
    g_autoptr(GPtrArray) found = widgets_named(name);
    assert_true(index < found->len);
    return found->pdata[index];
}

/* With no window manager, the window is at the screen's corner. */
void click(const char *name, guint index, int times) {
    await_layout();
    graphene_rect_t box;
    assert_true(gtk_widget_compute_bounds(widget(name, index), GTK_WIDGET(window), &box));
    act("mousemove %d %d click --repeat %d --delay 1 1", (int)(box.origin.x + box.size.width / 2),
        (int)(box.origin.y + box.size.height / 2), times);
}

const char *screen_once_it_is(const char *expected) {
    static GString *text;
    if (!text) text = g_string_new("");
    start_waiting();
    do {
        g_string_truncate(text, 0);
        describe_window(text);
    } while (!g_str_equal(text->str, expected) && wait_a_little());
    return text->str;
}
