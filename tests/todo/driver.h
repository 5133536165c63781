/* An example's window on a real display, worked by xdotool as a person would work it. */
#ifndef QV_TESTS_TODO_DRIVER_H
#define QV_TESTS_TODO_DRIVER_H

#include <gtk/gtk.h>
#include <quiver/quiver.h>
#include <stdbool.h>

#include "support/test.h"

void start_gtk(void);

/* `describe` says what the window shows, for await_screen. */
void open_window(GtkWindow *made, void (*describe)(GString *text));
void close_window(void);

/* The widgets of that name, or all if it is NULL, in order. The caller frees the array. */
GPtrArray *widgets_named(const char *name);
GtkWidget *widget(const char *name, guint index);

/* Takes xdotool's arguments. */
void act(const char *format, ...) G_GNUC_PRINTF(1, 2);
void enter(const char *text);
void click(const char *name, guint index, int times);

/* Runs the main loop until the window shows this. */
#define await_screen(expected) assert_string_equal(screen_once_it_is(expected), expected)
const char *screen_once_it_is(const char *expected);

#endif
