#include "style.h"

static const char css[] =
    "window { background: #f1f0f6; color: #2b2b3a; }"
    "#heading { font-size: 48px; font-weight: 200; color: #5b4fd6; margin: 20px 0 14px; }"
    "#hint { font-size: 12px; color: #76768a; margin: 16px; }"
    "#card { background: white; border-radius: 12px; margin: 0 36px;"
    "        box-shadow: 0 1px 3px rgba(30, 20, 80, .14), 0 8px 24px rgba(30, 20, 80, .10); }"
    "#header { border-bottom: 1px solid #e3e2ec; }"
    "entry { font-size: 17px; color: inherit; background: none; border: none; outline: none;"
    "        box-shadow: none; padding: 0; caret-color: #5b4fd6; }"
    "#new-todo { min-height: 58px; }"
    "#new-todo placeholder { color: #9a9aad; font-style: italic; }"
    "listview, listview > row { background: none; color: inherit; padding: 0; }"
    "#row { min-height: 50px; border-bottom: 1px solid #efeef5; }"
    "#title { font-size: 17px; }"
    "#title.done { color: #9a9aad; text-decoration: line-through; }"
    "#editor { background: #f1f0f6; border-radius: 6px; margin: 6px 16px 6px -8px;"
    "          padding: 0 8px; }"
    "checkbutton { padding: 0 14px 0 16px; }"
    "check { min-width: 14px; min-height: 14px; padding: 3px; border-radius: 50%;"
    "        border: 2px solid #c9c7da; background: none; box-shadow: none; color: white; }"
    "check:checked { background: #5b4fd6; border-color: #5b4fd6; }"
    "#toggle-all check { border-radius: 6px; }"
    "#toggle-all:disabled { opacity: 0; }"
    "button { background: none; border: none; box-shadow: none; color: inherit;"
    "         min-height: 0; padding: 4px 10px; border-radius: 14px; }"
    "button:hover { background: #f1f0f6; }"
    "button:checked { background: #e7e4fb; color: #4a3ec2; }"
    "#delete { font-size: 20px; color: #c2475a; margin: 10px 12px; padding: 0 6px; opacity: 0; }"
    "row:hover #delete, #delete:focus { opacity: 1; }"
    "#footer { font-size: 13px; color: #66667a; padding: 9px 8px 9px 18px;"
    "          border-top: 1px solid #e3e2ec; }";

void apply_style(GdkDisplay *display) {
    g_autoptr(GtkCssProvider) provider = gtk_css_provider_new();
    G_GNUC_BEGIN_IGNORE_DEPRECATIONS /* its successor needs GTK 4.12 */
        gtk_css_provider_load_from_data(provider, css, -1);
    G_GNUC_END_IGNORE_DEPRECATIONS
    gtk_style_context_add_provider_for_display(display, GTK_STYLE_PROVIDER(provider),
                                               GTK_STYLE_PROVIDER_PRIORITY_APPLICATION);
}
