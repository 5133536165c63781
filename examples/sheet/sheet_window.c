/* A grid of labels, and one box in which the selected cell is typed. */
#include "sheet_window.h"

#include <math.h>
#include <quiver/glib.h>

#include "desktop.h"

static const char css[] =
    "window { background: white; color: #2b2b3a; }"
    "#bar { background: #f1f0f6; padding: 8px; border-bottom: 1px solid #d6d4e4; }"
    "#name { font-weight: bold; color: #5b4fd6; min-width: 36px; }"
    "#formula { font-family: monospace; }"
    "grid label { padding: 4px 8px; border: solid #e3e2ec; border-width: 0 1px 1px 0; }"
    "grid label.heading { background: #faf9fd; color: #76768a; font-weight: normal; }"
    "grid label.error { color: #c2475a; background: #fdf0f2; }"
    "grid label.selected { box-shadow: inset 0 0 0 2px #5b4fd6; }"
    "#status { font-size: 13px; color: #66667a; background: #f1f0f6; padding: 8px; }";

typedef struct Window Window;

typedef struct {
    Window *window;
    const Cell *cell;
    GtkWidget *label;
} Square;

struct Window {
    qv_world *world;
    const Sheet *sheet;
    qv_owner owner;
    qv_signal selected; /* an int: the cell's index */
    GtkWidget *name, *box, *status, *undo, *redo;
    bool is_editing; /* until the cursor moves, typing replaces what the box holds */
    Square squares[CELLS];
};

static const Cell *selected_cell(const Window *win) {
    return &win->sheet->cells[qv_signal_get(win->world, win->selected, int)];
}

static void show_square(qv_world *w, void *user) {
    const Square *s = user;
    const double *number = qv_signal_try_get(w, s->cell->number, double);
    const char *classes[3] = {0};
    classes[0] = !number ? "error" : "plain";
    gtk_label_set_xalign(GTK_LABEL(s->label), number && isnan(*number) ? 0 : 1);
    classes[1] = selected_cell(s->window) == s->cell ? "selected" : NULL;
    gtk_widget_set_css_classes(s->label, classes);
    gtk_label_set_text(GTK_LABEL(s->label), qv_signal_get(w, s->cell->shown, qv_string));
}

static void show_formula(qv_world *w, void *user) {
    Window *win = user;
    gtk_label_set_text(GTK_LABEL(win->name), selected_cell(win)->name);
    gtk_editable_set_text(GTK_EDITABLE(win->box), cell_text(w, selected_cell(win)));
    gtk_editable_set_position(GTK_EDITABLE(win->box), -1);
    win->is_editing = false;
}

static void start_editing(Window *win) { win->is_editing = true; }

static void show_status(qv_world *w, void *user) {
    const Window *win = user;
    const char *failure = qv_signal_failure(w, selected_cell(win)->number);
    gtk_label_set_text(GTK_LABEL(win->status),
                       failure ? failure
                               : "Type text, a number, or a formula such as =SUM(B2:B5)*2");
    gtk_widget_set_sensitive(win->undo, qv_undo_count(w, win->sheet->edits) > 0);
    gtk_widget_set_sensitive(win->redo, qv_redo_count(w, win->sheet->edits) > 0);
}

static void enter_typed(const Window *win) {
    cell_enter(win->world, selected_cell(win), gtk_editable_get_text(GTK_EDITABLE(win->box)));
}

static gboolean move_by(const Window *win, int cells) {
    enter_typed(win);
    int index = qv_signal_get(win->world, win->selected, int) + cells;
    if (index >= 0 && index < CELLS) qv_signal_set(win->world, win->selected, int, index);
    return TRUE;
}

static void on_click(const Square *s) {
    move_by(s->window, (int)(s->cell - selected_cell(s->window)));
}

/* What has been typed and not yet entered is the latest change. */
static gboolean undo(const Window *win) {
    enter_typed(win);
    qv_undo(win->world, win->sheet->edits);
    return TRUE;
}

static gboolean redo(const Window *win) {
    qv_redo(win->world, win->sheet->edits);
    return TRUE;
}

static void on_undo_clicked(const Window *win) { undo(win); }
static void on_redo_clicked(const Window *win) { redo(win); }

static gboolean on_key(Window *win, guint key, guint code, GdkModifierType held) {
    bool types = g_unichar_isprint(gdk_keyval_to_unicode(key)) && !(held & GDK_CONTROL_MASK);
    if (!win->is_editing && (types || key == GDK_KEY_Delete))
        gtk_editable_set_text(GTK_EDITABLE(win->box), "");
    switch (key) {
    case GDK_KEY_Return:
    case GDK_KEY_KP_Enter:
    case GDK_KEY_Down: return move_by(win, COLUMNS);
    case GDK_KEY_Up: return move_by(win, -COLUMNS);
    case GDK_KEY_Tab: return move_by(win, 1);
    case GDK_KEY_ISO_Left_Tab: return move_by(win, -1);
    case GDK_KEY_z: return held & GDK_CONTROL_MASK && undo(win);
    case GDK_KEY_Z: return held & GDK_CONTROL_MASK && redo(win);
    case GDK_KEY_Escape: show_formula(win->world, win); return TRUE;
    default: return FALSE;
    }
}

static GtkWidget *append(GtkWidget *box, void *child) {
    gtk_box_append(GTK_BOX(box), child);
    return child;
}

static GtkWidget *add_button(Window *win, GtkWidget *bar, const char *label,
                             void (*run)(const Window *)) {
    GtkWidget *button =
        g_object_new(GTK_TYPE_BUTTON, "name", label, "label", label, "can-focus", FALSE, NULL);
    g_signal_connect_swapped(button, "clicked", G_CALLBACK(run), win);
    return append(bar, button);
}

static GtkWidget *bar_new(Window *win) {
    GtkWidget *bar = g_object_new(GTK_TYPE_BOX, "name", "bar", "spacing", 8, NULL);
    win->name = append(bar, g_object_new(GTK_TYPE_LABEL, "name", "name", NULL));
    win->box = append(bar, g_object_new(GTK_TYPE_ENTRY, "name", "formula", "hexpand", TRUE, NULL));
    g_signal_connect_swapped(win->box, "notify::cursor-position", G_CALLBACK(start_editing), win);
    win->undo = add_button(win, bar, "Undo", on_undo_clicked);
    win->redo = add_button(win, bar, "Redo", on_redo_clicked);
    GtkEventController *keys = gtk_event_controller_key_new();
    gtk_event_controller_set_propagation_phase(keys, GTK_PHASE_CAPTURE);
    g_signal_connect_swapped(keys, "key-pressed", G_CALLBACK(on_key), win);
    gtk_widget_add_controller(bar, keys);
    return bar;
}

static void add_heading(GtkGrid *grid, const char *text, int column, int row) {
    GtkWidget *label = gtk_label_new(text);
    gtk_widget_add_css_class(label, "heading");
    gtk_grid_attach(grid, label, column, row, 1, 1);
}

static void add_square(Window *win, GtkGrid *grid, int index) {
    Square *s = &win->squares[index];
    const Cell *cell = &win->sheet->cells[index];
    *s = (Square){win, cell,
                  g_object_new(GTK_TYPE_LABEL, "name", cell->name, "hexpand", TRUE, "vexpand", TRUE,
                               "max-width-chars", 1, "ellipsize", PANGO_ELLIPSIZE_END, NULL)};
    gtk_grid_attach(grid, s->label, 1 + index % COLUMNS, 1 + index / COLUMNS, 1, 1);
    if (index < COLUMNS) add_heading(grid, (char[]){cell->name[0], '\0'}, 1 + index, 0);
    if (index % COLUMNS == 0) add_heading(grid, cell->name + 1, 0, 1 + index / COLUMNS);

    GtkGesture *click = gtk_gesture_click_new();
    g_signal_connect_swapped(click, "pressed", G_CALLBACK(on_click), s);
    gtk_widget_add_controller(s->label, GTK_EVENT_CONTROLLER(click));
    qv_effect_create(win->world, .run = show_square, .user = s, .owner = win->owner);
}

GtkWindow *sheet_window_new(qv_world *w, const Sheet *sheet) {
    GtkWidget *page = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
    GtkWindow *window = g_object_new(GTK_TYPE_WINDOW, "title", "Sheet", "child", page,
                                     "default-width", 700, "default-height", 500, NULL);
    Window *win = g_new(Window, 1);
    *win = (Window){.world = w, .sheet = sheet, .owner = qv_glib_owned_by(w, page)};
    win->selected = qv_signal_create(w, qv_value_of(int, 0), .owner = win->owner);
    g_object_set_data_full(G_OBJECT(page), "window", win, g_free);
    apply_style(gtk_widget_get_display(page), css);

    append(page, bar_new(win));
    GtkGrid *grid = GTK_GRID(append(page, gtk_grid_new()));
    add_heading(grid, "", 0, 0);
    for (int i = 0; i < CELLS; i++) add_square(win, grid, i);
    win->status = append(page, g_object_new(GTK_TYPE_LABEL, "name", "status", "xalign", 0.0,
                                            "ellipsize", PANGO_ELLIPSIZE_END, NULL));
    qv_effect_create(w, .run = show_formula, .user = win, .owner = win->owner);
    qv_effect_create(w, .run = show_status, .user = win, .owner = win->owner);
    gtk_window_set_focus(window, win->box);
    return window;
}
