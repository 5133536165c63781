#include "row.h"

#include "todos.h"

typedef struct {
    qv_world *world;
    qv_signal todo;
    GtkWidget *label, *editor;
} Row;

static qv_entity todo_of(const Row *row) { return qv_signal_get(row->world, row->todo, qv_entity); }

static void read_title(qv_world *w, void *row) {
    const Todo *todo = qv_get(w, todo_of(row), Todo);
    qv_set_result(w, qv_string, todo ? todo->title : "");
}

static void read_done(qv_world *w, void *row) {
    qv_set_result(w, bool, qv_has(w, todo_of(row), Done));
}

static void on_toggled(GtkCheckButton *check, Row *row) {
    todo_mark(row->world, todo_of(row), gtk_check_button_get_active(check));
}

static void read_editing(qv_world *w, void *row) {
    qv_set_result(w, bool, todo_is_edited(w, todo_of(row)));
}

static bool to_strike(qv_world *w, const void *done, GValue *classes, void *user) {
    g_value_set_boxed(classes, (const char *[]){*(const bool *)done ? "done" : NULL, NULL});
    return true;
}

static bool to_opposite(qv_world *w, const void *flag, GValue *opposite, void *user) {
    g_value_set_boolean(opposite, !*(const bool *)flag);
    return true;
}

static void on_click(GtkGestureClick *click, int presses, double x, double y, Row *row) {
    if (presses < 2) return;
    gtk_editable_set_text(GTK_EDITABLE(row->editor), gtk_label_get_text(GTK_LABEL(row->label)));
    qv_set(row->world, QV_WORLD, Editing, {todo_of(row)});
    gtk_widget_grab_focus(row->editor);

    /* Or the list would take the focus back when the button is let go. */
    gtk_gesture_set_state(GTK_GESTURE(click), GTK_EVENT_SEQUENCE_CLAIMED);
}

static Row *row_in(GtkWidget *box) { return g_object_get_data(G_OBJECT(box), "row"); }

static void save(GtkWidget *box) {
    const Row *row = row_in(box);
    todo_finish_editing(row->world, todo_of(row), gtk_editable_get_text(GTK_EDITABLE(row->editor)));
}

static gboolean on_key(GtkWidget *box, guint key) {
    return key == GDK_KEY_Escape && qv_remove(row_in(box)->world, QV_WORLD, Editing) == QV_OK;
}

static void delete_todo(Row *row) { todos_delete(row->world, &(qv_entity){todo_of(row)}, 1); }

/* GTK keeps an editor that has the focus for a while after its row has gone. */
static void listen_to(GtkWidget *editor, void *controller, const char *signal, GCallback run) {
    g_signal_connect_object(controller, signal, run, gtk_widget_get_parent(editor),
                            G_CONNECT_SWAPPED);
    gtk_widget_add_controller(editor, controller);
}

static void bind_row(qv_world *w, Row *row, GtkWidget *box, GtkWidget *check, GtkWidget *cross) {
    qv_owner owner = qv_glib_owned_by(w, box);
    row->todo = qv_signal_create(w, qv_value_of(qv_entity), .owner = owner);
    qv_signal title =
        qv_computed_create(w, qv_string, .run = read_title, .user = row, .owner = owner);
    qv_signal done = qv_computed_create(w, bool, .run = read_done, .user = row, .owner = owner);
    qv_signal editing =
        qv_computed_create(w, bool, .run = read_editing, .user = row, .owner = owner);

    qv_glib_bind(w, done, check, "active");
    qv_glib_bind(w, done, row->label, "css-classes", .to_property = to_strike);
    qv_glib_bind(w, title, row->label, "label");
    qv_glib_bind(w, editing, row->editor, "visible");
    qv_glib_bind(w, editing, row->label, "visible", .to_property = to_opposite);
    qv_glib_bind(w, editing, cross, "visible", .to_property = to_opposite);
}

static GtkWidget *row_new(qv_world *w) {
    GtkWidget *box = g_object_new(GTK_TYPE_BOX, "name", "row", NULL);
    GtkWidget *check = g_object_new(GTK_TYPE_CHECK_BUTTON, "name", "check", NULL);
    GtkWidget *cross = g_object_new(GTK_TYPE_BUTTON, "name", "delete", "label", "×", NULL);
    Row *row = g_new0(Row, 1);
    row->world = w;
    row->editor = g_object_new(GTK_TYPE_ENTRY, "name", "editor", "hexpand", TRUE, NULL);
    row->label = g_object_new(GTK_TYPE_LABEL, "name", "title", "hexpand", TRUE, "xalign", 0.0,
                              "ellipsize", PANGO_ELLIPSIZE_END, NULL);
    GtkWidget *parts[] = {check, row->label, row->editor, cross};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) gtk_box_append(GTK_BOX(box), parts[i]);
    g_object_set_data_full(G_OBJECT(box), "row", row, g_free);
    bind_row(w, row, box, check, cross);

    GtkGesture *click = gtk_gesture_click_new();
    g_signal_connect(click, "released", G_CALLBACK(on_click), row);
    gtk_widget_add_controller(row->label, GTK_EVENT_CONTROLLER(click));
    listen_to(row->editor, gtk_event_controller_key_new(), "key-pressed", G_CALLBACK(on_key));
    listen_to(row->editor, gtk_event_controller_focus_new(), "leave", G_CALLBACK(save));
    g_signal_connect_object(row->editor, "activate", G_CALLBACK(save), box, G_CONNECT_SWAPPED);
    g_signal_connect(check, "toggled", G_CALLBACK(on_toggled), row);
    g_signal_connect_swapped(cross, "clicked", G_CALLBACK(delete_todo), row);
    return g_object_ref_sink(box);
}

/* GTK lets go of all its rows at each key of a search, and making them again would take a third of
 * that key's time. So they are kept as spares. */
static GPtrArray *spares_of(GObject *factory) { return g_object_get_data(factory, "spares"); }

static void set_up(GObject *factory, GtkListItem *item, qv_world *w) {
    GPtrArray *spares = spares_of(factory);
    GtkWidget *box = spares->len ? g_ptr_array_steal_index(spares, spares->len - 1) : row_new(w);
    g_object_set_data_full(G_OBJECT(item), "box", box, g_object_unref);
    gtk_list_item_set_activatable(item, FALSE);
    gtk_list_item_set_child(item, box);
}

static void tear_down(GObject *factory, GtkListItem *item) {
    gtk_list_item_set_child(item, NULL);
    g_ptr_array_add(spares_of(factory), g_object_steal_data(G_OBJECT(item), "box"));
}

static void point_at_todo(qv_world *w, GtkListItem *item) {
    GtkWidget *box = gtk_list_item_get_child(item);
    Row *row = row_in(box);
    qv_entity todo = qv_signal_peek(w, qv_glib_row(gtk_list_item_get_item(item)), qv_entity);
    if (todo != todo_of(row)) save(box);
    qv_signal_set(w, row->todo, qv_entity, todo);
}

GtkListItemFactory *row_factory_new(qv_world *w) {
    GtkListItemFactory *factory = gtk_signal_list_item_factory_new();
    g_object_set_data_full(G_OBJECT(factory), "spares",
                           g_ptr_array_new_with_free_func(g_object_unref),
                           (GDestroyNotify)g_ptr_array_unref);
    g_signal_connect(factory, "setup", G_CALLBACK(set_up), w);
    g_signal_connect(factory, "teardown", G_CALLBACK(tear_down), NULL);
    g_signal_connect_swapped(factory, "bind", G_CALLBACK(point_at_todo), w);
    return factory;
}
