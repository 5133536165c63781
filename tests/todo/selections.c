/* A list's model under GTK's own selection models. */
#include <quiver/glib.h>

#include "driver.h"
#include "support/world.h"

enum { COUNT = 5000 };

static qv_signal direction, multiple_of;
static qv_list numbers;

static bool is_multiple(qv_world *w, const void *n, void *user) {
    return *(const int *)n % qv_signal_get(w, multiple_of, int) == 0;
}

static int by_size(qv_world *w, const void *a, const void *b, void *user) {
    return (*(const int *)a - *(const int *)b) * qv_signal_get(w, direction, int);
}

/* With no direction, it is in the list's own order. */
static GListModel *open_numbers(qv_world *w) {
    direction = qv_signal_create(w, qv_value_of(int, 0));
    multiple_of = qv_signal_create(w, qv_value_of(int, 1));
    numbers = qv_list_create(w, int);
    for (int i = 0; i < COUNT; i++) qv_list_insert(w, numbers, QV_LIST_END, int, i);
    return qv_glib_list_model(
        w, qv_list_view_create(w, numbers, .filter = is_multiple, .compare = by_size));
}

static void note_selected(qv_world *w, void *selection) {
    g_autoptr(GtkBitset) selected = gtk_selection_model_get_selection(selection);
    for (guint i = 0; i < gtk_bitset_get_size(selected); i++) {
        guint index = gtk_bitset_get_nth(selected, i);
        g_autoptr(GObject) item = g_list_model_get_item(selection, index);
        note("%d@%u", qv_signal_get(w, qv_glib_row(item), int), index);
    }
    note("|");
}

static void count_emission(int *count) { ++*count; }

TEST(a_single_selection_follows_its_row_through_a_move_a_sort_and_a_filter) {
    qv_world *w = open_world();
    g_autoptr(GtkSingleSelection) selection = gtk_single_selection_new(open_numbers(w));
    int emissions = 0;
    g_signal_connect_swapped(selection, "items-changed", G_CALLBACK(count_emission), &emissions);
    gtk_single_selection_set_selected(selection, 10);
    qv_list_move(w, numbers, 10, 4000);
    note_selected(w, selection);
    qv_signal_set(w, direction, int, -1);
    note_selected(w, selection);
    qv_signal_set(w, multiple_of, int, 5);
    note_selected(w, selection);
    assert_log("10@4000 | 10@4989 | 10@997 |");
    assert_int_equal(emissions, 3);
    close_world(w);
}

TEST(a_multiple_selection_keeps_its_rows_and_loses_those_that_go) {
    qv_world *w = open_world();
    g_autoptr(GtkMultiSelection) selection = gtk_multi_selection_new(open_numbers(w));
    gtk_selection_model_select_range(GTK_SELECTION_MODEL(selection), 2, 3, FALSE);
    qv_batch_begin(w);
    qv_signal_set(w, direction, int, -1);
    qv_list_remove(w, numbers, 4);
    qv_batch_end(w);
    note_selected(w, selection);
    qv_signal_set(w, multiple_of, int, 2);
    note_selected(w, selection);
    assert_log("3@4995 2@4996 | 2@2497 |");
    close_world(w);
}
