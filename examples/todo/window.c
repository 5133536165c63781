/* Each widget is told once what it shows. No code here updates one. */
#include "window.h"

#include "desktop.h"
#include "row.h"
#include "style.h"

typedef struct {
    qv_world *world;
    Todos todos;
    qv_owner owner;
    GtkSelectionModel *selection;
    qv_signal selected_count;
} Window;

static size_t count_all(const Window *win) { return qv_list_count(win->world, win->todos.all); }

static size_t count_completed(const Window *win) {
    return (size_t)qv_signal_get(win->world, win->todos.done_count, double);
}

static bool is_all_done(const Window *win) {
    return count_all(win) > 0 && count_completed(win) == count_all(win);
}

static void read_any(qv_world *w, void *win) { qv_set_result(w, bool, count_all(win) > 0); }
static void read_all_done(qv_world *w, void *win) { qv_set_result(w, bool, is_all_done(win)); }

static void read_any_done(qv_world *w, void *win) {
    qv_set_result(w, bool, count_completed(win) > 0);
}

static void read_can_undo(qv_world *w, void *win) {
    qv_set_result(w, bool, qv_undo_count(w, ((Window *)win)->todos.edits) > 0);
}

static void read_can_redo(qv_world *w, void *win) {
    qv_set_result(w, bool, qv_redo_count(w, ((Window *)win)->todos.edits) > 0);
}

static void read_items_left(qv_world *w, void *win) {
    size_t left = count_all(win) - count_completed(win);
    g_autofree char *text = g_strdup_printf("%zu %s left", left, left == 1 ? "item" : "items");
    qv_set_result(w, qv_string, text);
}

static void read_any_selected(qv_world *w, void *win) {
    qv_set_result(w, bool, qv_signal_get(w, ((Window *)win)->selected_count, int) > 0);
}

static void read_delete_label(qv_world *w, void *win) {
    int count = qv_signal_get(w, ((Window *)win)->selected_count, int);
    g_autofree char *text = g_strdup_printf("Delete %d", count);
    qv_set_result(w, qv_string, text);
}

/* A button that is pressed in while a signal has its value. */
typedef struct {
    qv_signal signal;
    int value;
} Choice;

static void read_chosen(qv_world *w, void *user) {
    const Choice *c = user;
    qv_set_result(w, bool, qv_signal_get(w, c->signal, int) == c->value);
}

/* Clicking the chosen one changes nothing, so its binding presses it in again. */
static void write_chosen(qv_world *w, const void *chosen, void *user) {
    const Choice *c = user;
    qv_signal_set(w, c->signal, int, c->value);
}

static void free_choice(qv_world *w, void *choice) { g_free(choice); }

static void on_all_toggled(GtkCheckButton *check, Window *win) {
    bool done = gtk_check_button_get_active(check);
    if (done != is_all_done(win)) todos_mark_all(win->world, done);
}

static void count_selected(Window *win) {
    g_autoptr(GtkBitset) selected = gtk_selection_model_get_selection(win->selection);
    qv_signal_set(win->world, win->selected_count, int, (int)gtk_bitset_get_size(selected));
}

static gboolean delete_selected(GtkWidget *from, GVariant *arguments, void *user) {
    const Window *win = user;
    g_autoptr(GtkBitset) selected = gtk_selection_model_get_selection(win->selection);
    g_autoptr(GArray) todos = g_array_new(FALSE, FALSE, sizeof(qv_entity));
    GtkBitsetIter at;
    guint index;
    for (bool more = gtk_bitset_iter_init_first(&at, selected, &index); more;
         more = gtk_bitset_iter_next(&at, &index)) {
        qv_entity todo = qv_list_get(win->world, win->todos.visible, index, qv_entity);
        g_array_append_val(todos, todo);
    }
    todos_delete(win->world, (void *)todos->data, todos->len);
    return TRUE;
}

static void on_delete_clicked(GtkWidget *button, Window *win) {
    delete_selected(button, NULL, win);
}
static void undo(Window *win) { qv_undo(win->world, win->todos.edits); }
static void redo(Window *win) { qv_redo(win->world, win->todos.edits); }

static void add_typed(GtkEditable *entry, Window *win) {
    todo_add(win->world, gtk_editable_get_text(entry));
    gtk_editable_set_text(entry, "");
}

static void clear_completed(Window *win) { todos_clear_completed(win->world); }

#define DERIVE(win, T, function)                                                                   \
    qv_computed_create((win)->world, T, .run = function, .user = win, .owner = (win)->owner)

static GtkWidget *append(GtkWidget *box, void *child) {
    gtk_box_append(GTK_BOX(box), child);
    return child;
}

static GtkWidget *button_new(const char *name, const char *label) {
    return g_object_new(GTK_TYPE_BUTTON, "name", name, "label", label, NULL);
}

static GtkWidget *choices_new(const Window *win, qv_signal signal, const char *const *labels) {
    GtkWidget *box = g_object_new(GTK_TYPE_BOX, "spacing", 4, NULL);
    for (int i = 0; labels[i]; i++) {
        GtkWidget *button = append(
            box, g_object_new(GTK_TYPE_TOGGLE_BUTTON, "name", labels[i], "label", labels[i], NULL));
        Choice *c = g_memdup2(&(Choice){signal, i}, sizeof *c);
        qv_signal on = qv_computed_create(win->world, bool, .run = read_chosen, .user = c,
                                          .release = free_choice, .owner = win->owner);
        qv_glib_bind(win->world, on, button, "active", .write = write_chosen, .user = c);
    }
    return box;
}

/* A box that has the focus gets its keys first, so Delete and Ctrl+Z still edit its text. */
static void add_shortcut(GtkWidget *widget, const char *keys, GtkShortcutScope scope,
                         GtkShortcutAction *action) {
    GtkShortcutController *shortcuts = GTK_SHORTCUT_CONTROLLER(gtk_shortcut_controller_new());
    gtk_shortcut_controller_set_scope(shortcuts, scope);
    gtk_shortcut_controller_add_shortcut(
        shortcuts, gtk_shortcut_new(gtk_shortcut_trigger_parse_string(keys), action));
    gtk_widget_add_controller(widget, GTK_EVENT_CONTROLLER(shortcuts));
}

static void add_history_button(Window *win, GtkWidget *box, const char *label, const char *keys,
                               qv_signal is_possible, void (*run)(Window *)) {
    GtkWidget *button = append(box, button_new(label, label));
    qv_glib_bind(win->world, is_possible, button, "sensitive");
    g_signal_connect_swapped(button, "clicked", G_CALLBACK(run), win);
    add_shortcut(button, keys, GTK_SHORTCUT_SCOPE_MANAGED, gtk_signal_action_new("clicked"));
}

static GtkWidget *tools_new(Window *win) {
    GtkWidget *tools = g_object_new(GTK_TYPE_BOX, "name", "tools", "spacing", 4, NULL);
    GtkWidget *search = append(tools, g_object_new(GTK_TYPE_ENTRY, "name", "search", "hexpand",
                                                   TRUE, "placeholder-text", "Search", NULL));
    qv_glib_bind(win->world, win->todos.search, search, "text", .two_way = true);
    append(tools,
           choices_new(win, win->todos.order, (const char *[]){"Oldest", "Newest", "A-Z", NULL}));
    append(tools, g_object_new(GTK_TYPE_SEPARATOR, "orientation", GTK_ORIENTATION_VERTICAL, NULL));
    add_history_button(win, tools, "Undo", "<Control>z", DERIVE(win, bool, read_can_undo), undo);
    add_history_button(win, tools, "Redo", "<Control><Shift>z", DERIVE(win, bool, read_can_redo),
                       redo);
    return tools;
}

static GtkWidget *header_new(Window *win, qv_signal any) {
    GtkWidget *header = g_object_new(GTK_TYPE_BOX, "name", "header", NULL);
    GtkWidget *all = append(header, g_object_new(GTK_TYPE_CHECK_BUTTON, "name", "toggle-all",
                                                 "tooltip-text", "Mark all as complete", NULL));
    GtkWidget *entry =
        append(header, g_object_new(GTK_TYPE_ENTRY, "name", "new-todo", "hexpand", TRUE,
                                    "placeholder-text", "What needs to be done?", NULL));
    qv_glib_bind(win->world, any, all, "sensitive");
    qv_glib_bind(win->world, DERIVE(win, bool, read_all_done), all, "active");
    g_signal_connect(all, "toggled", G_CALLBACK(on_all_toggled), win);
    g_signal_connect(entry, "activate", G_CALLBACK(add_typed), win);
    return header;
}

static GtkWidget *list_new(Window *win) {
    GListModel *model = qv_glib_list_model(win->world, win->todos.visible);
    win->selection = GTK_SELECTION_MODEL(gtk_multi_selection_new(model));
    GtkWidget *list = gtk_list_view_new(win->selection, row_factory_new(win->world));
    g_signal_connect_swapped(win->selection, "selection-changed", G_CALLBACK(count_selected), win);
    g_signal_connect_swapped(win->selection, "items-changed", G_CALLBACK(count_selected), win);
    add_shortcut(list, "Delete", GTK_SHORTCUT_SCOPE_LOCAL,
                 gtk_callback_action_new(delete_selected, win, NULL));
    gtk_widget_set_name(list, "list");
    return g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", list, "vexpand", TRUE,
                        "hscrollbar-policy", GTK_POLICY_NEVER, NULL);
}

static GtkWidget *footer_new(Window *win, qv_signal any) {
    qv_world *w = win->world;
    GtkWidget *filters =
        choices_new(win, win->todos.filter, (const char *[]){"All", "Active", "Completed", NULL});
    GtkWidget *count = g_object_new(GTK_TYPE_LABEL, "name", "count", NULL);
    GtkWidget *actions = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0);
    GtkWidget *delete = append(actions, button_new("delete-selected", ""));
    GtkWidget *clear = append(actions, button_new("clear", "Clear completed"));
    GtkWidget *footer = g_object_new(GTK_TYPE_CENTER_BOX, "name", "footer", NULL);
    gtk_center_box_set_start_widget(GTK_CENTER_BOX(footer), count);
    gtk_center_box_set_center_widget(GTK_CENTER_BOX(footer), filters);
    gtk_center_box_set_end_widget(GTK_CENTER_BOX(footer), actions);

    qv_glib_bind(w, any, footer, "visible");
    qv_glib_bind(w, DERIVE(win, qv_string, read_items_left), count, "label");
    qv_glib_bind(w, DERIVE(win, bool, read_any_done), clear, "visible");
    qv_glib_bind(w, DERIVE(win, bool, read_any_selected), delete, "visible");
    qv_glib_bind(w, DERIVE(win, qv_string, read_delete_label), delete, "label");
    g_signal_connect(delete, "clicked", G_CALLBACK(on_delete_clicked), win);
    g_signal_connect_swapped(clear, "clicked", G_CALLBACK(clear_completed), win);
    return footer;
}

GtkWindow *todo_window_new(qv_world *w, Todos todos) {
    GtkWidget *page = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
    GtkWindow *window = g_object_new(GTK_TYPE_WINDOW, "title", "Todos", "child", page,
                                     "default-width", 700, "default-height", 620, NULL);
    Window *win = g_new(Window, 1);
    *win = (Window){.world = w, .todos = todos, .owner = qv_glib_owned_by(w, page)};
    win->selected_count = qv_signal_create(w, qv_value_of(int, 0), .owner = win->owner);
    g_object_set_data_full(G_OBJECT(page), "window", win, g_free);
    apply_style(gtk_widget_get_display(page), todo_style);

    qv_signal any = DERIVE(win, bool, read_any);
    append(page, g_object_new(GTK_TYPE_LABEL, "name", "heading", "label", "todos", NULL));
    GtkWidget *card =
        append(page, g_object_new(GTK_TYPE_BOX, "name", "card", "orientation",
                                  GTK_ORIENTATION_VERTICAL, "overflow", GTK_OVERFLOW_HIDDEN, NULL));
    GtkWidget *header = append(card, header_new(win, any));
    append(card, tools_new(win));
    append(card, list_new(win));
    append(card, footer_new(win, any));
    append(page,
           g_object_new(GTK_TYPE_LABEL, "name", "hint", "label",
                        "Double-click a todo to edit it. Ctrl and Shift select several.", NULL));
    gtk_window_set_focus(window, gtk_widget_get_last_child(header));
    return window;
}
