/* Each widget is told once what it shows. No code here updates one. */
#include "window.h"

#include "row.h"
#include "style.h"

typedef struct {
    Filter filter;
    const char *label;
} Choice;

static Choice choices[] = {
    {SHOW_ALL, "All"}, {SHOW_ACTIVE, "Active"}, {SHOW_COMPLETED, "Completed"}};

typedef struct {
    qv_world *world;
    Todos todos;
    qv_owner owner;
} Window;

static size_t count_active(const Window *win) {
    return qv_list_count(win->world, win->todos.active);
}

static size_t count_completed(const Window *win) {
    return qv_list_count(win->world, win->todos.completed);
}

static void read_any(qv_world *w, void *win) {
    qv_set_result(w, bool, count_active(win) + count_completed(win) > 0);
}

static void read_any_done(qv_world *w, void *win) {
    qv_set_result(w, bool, count_completed(win) > 0);
}

static void read_all_done(qv_world *w, void *win) {
    qv_set_result(w, bool, count_active(win) == 0 && count_completed(win) > 0);
}

static void write_all_done(qv_world *w, const void *done, void *win) {
    todos_mark_all(w, &((Window *)win)->todos, *(const bool *)done);
}

static void read_items_left(qv_world *w, void *win) {
    size_t left = count_active(win);
    g_autofree char *text = g_strdup_printf("%zu %s left", left, left == 1 ? "item" : "items");
    qv_set_result(w, qv_string, text);
}

static void read_chosen(qv_world *w, void *choice) {
    qv_set_result(w, bool, *qv_get(w, QV_WORLD, Filter) == ((Choice *)choice)->filter);
}

/* Clicking the chosen one changes nothing, so its binding presses it in again. */
static void write_chosen(qv_world *w, const void *chosen, void *choice) {
    qv_set(w, QV_WORLD, Filter, ((Choice *)choice)->filter);
}

static void add_typed(GtkEditable *entry, Window *win) {
    todo_add(win->world, gtk_editable_get_text(entry));
    gtk_editable_set_text(entry, "");
}

static void clear_completed(Window *win) { todos_clear_completed(win->world, &win->todos); }

#define DERIVE(win, T, function)                                                                   \
    qv_computed_create((win)->world, T, .run = function, .user = win, .owner = (win)->owner)

static GtkWidget *append(GtkWidget *box, void *child) {
    gtk_box_append(GTK_BOX(box), child);
    return child;
}

static GtkWidget *header_new(Window *win, qv_signal any) {
    GtkWidget *header = g_object_new(GTK_TYPE_BOX, "name", "header", NULL);
    GtkWidget *all = append(header, g_object_new(GTK_TYPE_CHECK_BUTTON, "name", "toggle-all",
                                                 "tooltip-text", "Mark all as complete", NULL));
    GtkWidget *entry =
        append(header, g_object_new(GTK_TYPE_ENTRY, "name", "new-todo", "hexpand", TRUE,
                                    "placeholder-text", "What needs to be done?", NULL));
    qv_glib_bind(win->world, any, all, "sensitive");
    qv_glib_bind(win->world, DERIVE(win, bool, read_all_done), all, "active",
                 .write = write_all_done, .user = win);
    g_signal_connect(entry, "activate", G_CALLBACK(add_typed), win);
    return header;
}

static GtkWidget *list_new(const Window *win) {
    GListModel *model = qv_glib_list_model(win->world, win->todos.visible);
    GtkWidget *list = gtk_list_view_new(GTK_SELECTION_MODEL(gtk_no_selection_new(model)),
                                        row_factory_new(win->world));
    gtk_widget_set_name(list, "list");
    return g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", list, "vexpand", TRUE,
                        "hscrollbar-policy", GTK_POLICY_NEVER, NULL);
}

static GtkWidget *footer_new(Window *win, qv_signal any) {
    qv_world *w = win->world;
    GtkWidget *filters = g_object_new(GTK_TYPE_BOX, "spacing", 4, NULL);
    for (Choice *c = choices; c < choices + G_N_ELEMENTS(choices); c++) {
        GtkWidget *button = append(filters, g_object_new(GTK_TYPE_TOGGLE_BUTTON, "name", c->label,
                                                         "label", c->label, NULL));
        qv_signal on =
            qv_computed_create(w, bool, .run = read_chosen, .user = c, .owner = win->owner);
        qv_glib_bind(w, on, button, "active", .write = write_chosen, .user = c);
    }
    GtkWidget *count = g_object_new(GTK_TYPE_LABEL, "name", "count", NULL);
    GtkWidget *clear =
        g_object_new(GTK_TYPE_BUTTON, "name", "clear", "label", "Clear completed", NULL);
    GtkWidget *footer = g_object_new(GTK_TYPE_CENTER_BOX, "name", "footer", NULL);
    gtk_center_box_set_start_widget(GTK_CENTER_BOX(footer), count);
    gtk_center_box_set_center_widget(GTK_CENTER_BOX(footer), filters);
    gtk_center_box_set_end_widget(GTK_CENTER_BOX(footer), clear);

    qv_glib_bind(w, any, footer, "visible");
    qv_glib_bind(w, DERIVE(win, qv_string, read_items_left), count, "label");
    qv_glib_bind(w, DERIVE(win, bool, read_any_done), clear, "visible");
    g_signal_connect_swapped(clear, "clicked", G_CALLBACK(clear_completed), win);
    return footer;
}

GtkWindow *todo_window_new(qv_world *w, Todos todos) {
    GtkWidget *page = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
    GtkWindow *window = g_object_new(GTK_TYPE_WINDOW, "title", "Todos", "child", page,
                                     "default-width", 620, "default-height", 600, NULL);
    Window *win = g_new(Window, 1);
    *win = (Window){w, todos, qv_glib_owned_by(w, page)};
    g_object_set_data_full(G_OBJECT(page), "window", win, g_free);
    apply_style(gtk_widget_get_display(page));

    qv_signal any = DERIVE(win, bool, read_any);
    append(page, g_object_new(GTK_TYPE_LABEL, "name", "heading", "label", "todos", NULL));
    GtkWidget *card =
        append(page, g_object_new(GTK_TYPE_BOX, "name", "card", "orientation",
                                  GTK_ORIENTATION_VERTICAL, "overflow", GTK_OVERFLOW_HIDDEN, NULL));
    GtkWidget *header = append(card, header_new(win, any));
    append(card, list_new(win));
    append(card, footer_new(win, any));
    append(page, g_object_new(GTK_TYPE_LABEL, "name", "hint", "label",
                              "Double-click a todo to edit it", NULL));
    gtk_window_set_focus(window, gtk_widget_get_last_child(header));
    return window;
}
