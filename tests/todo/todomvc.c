#include "driver.h"
#include "support/world.h"
#include "window.h"

enum { ROWS_DESCRIBED = 4 };

static bool shows_selection;

static void describe_row(GString *text, guint i) {
    bool checked = gtk_check_button_get_active(GTK_CHECK_BUTTON(widget("check", i)));
    GtkWidget *title = widget("title", i), *editor = widget("editor", i);
    GtkStateFlags state = gtk_widget_get_state_flags(gtk_widget_get_parent(widget("row", i)));
    if (shows_selection && state & GTK_STATE_FLAG_SELECTED) g_string_append(text, "*");
    g_string_append(text, checked ? "x" : "o");
    if (gtk_widget_has_css_class(title, "done")) g_string_append(text, "-");
    if (gtk_widget_get_visible(title))
        g_string_append_printf(text, "(%s) ", gtk_label_get_text(GTK_LABEL(title)));
    if (gtk_widget_get_visible(editor))
        g_string_append_printf(text, "[%s] ", gtk_editable_get_text(GTK_EDITABLE(editor)));
}

/* The first few rows, and then the footer. */
static void describe(GString *text) {
    g_autoptr(GPtrArray) rows = widgets_named("row");
    for (guint i = 0; i < MIN(rows->len, ROWS_DESCRIBED); i++) describe_row(text, i);
    if (!gtk_widget_get_visible(widget("footer", 0))) return;
    g_string_append(text, gtk_label_get_text(GTK_LABEL(widget("count", 0))));
    const char *filters[] = {"All", "Active", "Completed"};
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
        if (gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(widget(filters[i], 0))))
            g_string_append_printf(text, ", %s", filters[i]);
    }
    if (shows_selection && gtk_widget_get_visible(widget("delete-selected", 0)))
        g_string_append_printf(text, ", %s",
                               gtk_button_get_label(GTK_BUTTON(widget("delete-selected", 0))));
    if (gtk_widget_get_visible(widget("clear", 0))) g_string_append(text, ", clear");
    if (gtk_check_button_get_active(GTK_CHECK_BUTTON(widget("toggle-all", 0))))
        g_string_append(text, ", all done");
}

static void open_todos(qv_world *w, Todos todos) {
    start_gtk();
    shows_selection = false;
    open_window(todo_window_new(w, todos), describe);
}

TEST(todos_are_added_toggled_filtered_and_cleared) {
    qv_world *w = open_world();
    open_todos(w, todos_open(w));
    await_screen("");
    enter("milk");
    enter(" ");
    enter(" <b>tea ");
    enter("jam");
    await_screen("o(milk) o(<b>tea) o(jam) 3 items left, All");
    click("check", 1, 1);
    await_screen("o(milk) x-(<b>tea) o(jam) 2 items left, All, clear");
    click("Active", 0, 2);
    await_screen("o(milk) o(jam) 2 items left, Active, clear");
    click("check", 0, 1);
    await_screen("o(jam) 1 item left, Active, clear");
    click("Completed", 0, 1);
    await_screen("x-(milk) x-(<b>tea) 1 item left, Completed, clear");
    click("toggle-all", 0, 1);
    await_screen("x-(milk) x-(<b>tea) x-(jam) 0 items left, Completed, clear, all done");
    click("check", 2, 1);
    click("All", 0, 1);
    click("clear", 0, 1);
    await_screen("o(jam) 1 item left, All");
    click("delete", 0, 1);
    await_screen("");
    close_window();
    close_world(w);
}

TEST(an_edit_is_saved_by_enter_or_leaving_dropped_by_escape_and_deletes_if_empty) {
    qv_world *w = open_world();
    Todos todos = todos_open(w);
    todo_spawn(w, "a");
    todo_spawn(w, "b");
    open_todos(w, todos);
    click("title", 0, 2);
    await_screen("o[a] o(b) 2 items left, All");
    enter("one");
    await_screen("o(one) o(b) 2 items left, All");
    click("title", 1, 2);
    act("key x");
    await_screen("o(one) o[x] 2 items left, All");
    act("key Escape");
    await_screen("o(one) o(b) 2 items left, All");
    click("title", 0, 2);
    act("key End s");
    click("new-todo", 0, 1);
    await_screen("o(ones) o(b) 2 items left, All");
    click("title", 1, 2);
    act("key BackSpace Return");
    await_screen("o(ones) 1 item left, All");
    close_window();
    close_world(w);
}

TEST(a_selection_outlasts_a_sort_and_a_search_and_deleting_it_is_undone) {
    qv_world *w = open_world();
    Todos todos = todos_open(w);
    const char *titles[] = {"pear", "Fig", "plum", "apple"};
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++) todo_spawn(w, titles[i]);
    open_todos(w, todos);
    shows_selection = true;
    click("title", 0, 1);
    act("keydown ctrl");
    click("title", 3, 1);
    act("keyup ctrl");
    click("A-Z", 0, 1);
    await_screen("*o(apple) o(Fig) *o(pear) o(plum) 4 items left, All, Delete 2");
    click("search", 0, 1);
    act("key P");
    click("Newest", 0, 1);
    await_screen("*o(apple) o(plum) *o(pear) 4 items left, All, Delete 2");
    click("delete-selected", 0, 1);
    await_screen("o(plum) 2 items left, All");
    click("title", 0, 1);
    act("key Delete");
    await_screen("1 item left, All");
    click("Undo", 0, 1);
    act("key ctrl+z");
    await_screen("o(apple) o(plum) o(pear) 4 items left, All");
    click("Redo", 0, 1);
    await_screen("o(plum) 2 items left, All");
    close_window();
    close_world(w);
}

static void note_touch(GtkWidget *touched, GParamSpec *property, void *row) {
    note("%u:%s", GPOINTER_TO_UINT(row), gtk_widget_get_name(touched));
}

static void note_splice(GListModel *model, guint at, guint removed, guint added, void *user) {
    note("%u-%u+%u", at, removed, added);
}

static void watch_rows(const char *name, const char *signal) {
    g_autoptr(GPtrArray) found = widgets_named(name);
    assert_in_range(found->len, 5, 1000);
    for (guint i = 0; i < found->len; i++)
        g_signal_connect(found->pdata[i], signal, G_CALLBACK(note_touch), GUINT_TO_POINTER(i));
}

static Todos open_with_ten_thousand(qv_world *w, int done_every) {
    Todos todos = todos_open(w);
    for (int i = 0; i < 10000; i++) {
        g_autofree char *title = g_strdup_printf("%d", i);
        qv_entity todo = todo_spawn(w, title);
        if (done_every && i % done_every == 0) qv_set(w, todo, Done);
    }
    open_todos(w, todos);
    return todos;
}

TEST(changing_one_of_ten_thousand_todos_touches_one_row) {
    qv_world *w = open_world();
    Todos todos = open_with_ten_thousand(w, 0);
    await_screen("o(0) o(1) o(2) o(3) 10000 items left, All");
    g_signal_connect(gtk_list_view_get_model(GTK_LIST_VIEW(widget("list", 0))), "items-changed",
                     G_CALLBACK(note_splice), NULL);
    watch_rows("check", "notify::active");
    watch_rows("title", "notify");
    watch_rows("editor", "notify::visible");

    click("check", 2, 1);
    await_screen("o(0) o(1) x-(2) o(3) 9999 items left, All, clear");
    assert_log("2:check 2:title");
    qv_set(w, qv_list_get(w, todos.visible, 1, qv_entity), Todo, {"new", "new", 1});
    await_screen("o(0) o(new) x-(2) o(3) 9999 items left, All, clear");
    assert_log("1:title");
    todo_mark(w, qv_list_get(w, todos.visible, 9000, qv_entity), true);
    await_screen("o(0) o(new) x-(2) o(3) 9998 items left, All, clear");
    assert_log("");
    close_window();
    close_world(w);
}

TEST(ten_thousand_todos_are_filtered_marked_and_cleared) {
    qv_world *w = open_world();
    open_with_ten_thousand(w, 2);
    click("Completed", 0, 1);
    await_screen("x-(0) x-(2) x-(4) x-(6) 5000 items left, Completed, clear");
    click("toggle-all", 0, 1);
    await_screen("x-(0) x-(1) x-(2) x-(3) 0 items left, Completed, clear, all done");
    click("clear", 0, 1);
    await_screen("");
    click("Undo", 0, 2);
    await_screen("x-(0) x-(2) x-(4) x-(6) 5000 items left, Completed, clear");
    close_window();
    close_world(w);
}
