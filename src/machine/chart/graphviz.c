/* Writing a chart as a Graphviz graph. Nodes are named by index, so users' text is only a label. */
#include <stdarg.h>
#include <stdio.h>

#include "machine/chart/chart.h"

typedef struct output {
    char *buffer;
    size_t size, length;
} output;

PRINTF_LIKE(2, 3) static void print(output *out, const char *format, ...) {
    size_t room = out->length < out->size ? out->size - out->length : 0;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(room ? out->buffer + out->length : NULL, room, format, arguments);
    va_end(arguments);
    if (length > 0) out->length += (size_t)length;
}

/* Graphviz reads backslash escapes and HTML entities in a label. */
static void print_text(output *out, const char *text) {
    for (const char *c = text; *c; c++) {
        if (*c == '"' || *c == '\\') {
            print(out, "\\%c", *c);
        } else if (*c == '&') {
            print(out, "&amp;");
        } else {
            print(out, "%c", (unsigned char)*c < ' ' ? ' ' : *c);
        }
    }
}

static void print_children(output *out, const qv_chart *chart, const chart_state *parent);

static const char *const marks[] = {[QV_HISTORY_NONE] = "shape=point",
                                    [QV_HISTORY_SHALLOW] = "shape=circle, label=\"H\"",
                                    [QV_HISTORY_DEEP] = "shape=circle, label=\"H*\""};

static void print_label(output *out, const chart_state *n) {
    print(out, "label=\"");
    print_text(out, n->own_name);
    EACH_TRANSITION(e, n->outgoing.on_event) {
        if (!e->is_deferral) continue;
        print(out, "\\n");
        print_text(out, e->event->name);
        print(out, " / defer");
    }
    print(out, "\"");
}

/* A parent is a box round its children, with a point that leads to the first or to each region. A
 * region's box is dashed, and its children's would inherit that. */
static void print_parent(output *out, const qv_chart *chart, const chart_state *n, int indent) {
    print(out, "%*ssubgraph cluster%d {\n%*s  ", indent, "", n->index, indent, "");
    print_label(out, n);
    if (n->parent && n->outermost_parallel)
        print(out, "; style=%s", n->parent->is_parallel ? "dashed" : "solid");
    print(out, ";\n%*s  s%d [%s];\n", indent, "", n->index, marks[n->history]);
    print_children(out, chart, n);
    EACH_CHILD(child, chart, n) {
        if (n->is_parallel || (child == n->first_child && !n->outgoing.initial))
            print(out, "%*s  s%d -> s%d;\n", indent, "", n->index, child->index);
    }
    print(out, "%*s}\n", indent, "");
}

static void print_children(output *out, const qv_chart *chart, const chart_state *parent) {
    EACH_STATE(n, chart) {
        int indent = 2 * (n->depth + 1);
        if (n->parent != parent) continue;
        if (n->first_child) {
            print_parent(out, chart, n, indent);
        } else if (n->is_history) {
            print(out, "%*ss%d [%s];\n", indent, "", n->index, marks[n->history]);
        } else {
            print(out, "%*ss%d [", indent, "", n->index);
            print_label(out, n);
            print(out, "%s];\n", n->is_final ? ", peripheries=2" : "");
        }
    }
}

static void print_conditions(output *out, const chart_transition *e) {
    size_t start = out->length;
    if (e->done) print(out, "done ");
    if (e->event) print_text(out, e->done ? e->done->name : e->event->name);
    if (e->on_any_event) print(out, "*");
    if (e->after)
        print(out, "%safter %g s", out->length > start ? " " : "", qv__micros_to_seconds(e->after));
    if (e->guard) print(out, "%s[guard]", out->length > start ? " " : "");
    if (e->action) print(out, "%s/ action", out->length > start ? " " : "");
}

/* One that does not leave its state is dashed. With no target, it is drawn as a loop. */
static void print_arrow(output *out, const chart_transition *e, const chart_state *to) {
    const chart_state *head = to ? to : e->from;
    if (e->from) print(out, "  s%d -> ", e->from->index);
    if (!e->from) print(out, "  %s -> ", e->is_initial ? "start" : "any");
    if (head) print(out, "s%d [label=\"", head->index);
    if (!head) print(out, "any [label=\"");
    print_conditions(out, e);
    print(out, "\"");
    if (!to || (e->is_internal && e->domain == e->from)) print(out, ", style=dashed");
    if (to && e->from && e->from->first_child && !qv__state_within(to, e->from))
        print(out, ", ltail=cluster%d", e->from->index);
    if (to && to->first_child && !(e->from && qv__state_within(e->from, to)))
        print(out, ", lhead=cluster%d", to->index);
    print(out, "];\n");
}

static void print_transition(output *out, const qv_chart *chart, const chart_transition *e) {
    if (!e->to && !e->is_deferral) print_arrow(out, e, NULL);
    for (uint32_t i = 0; i < e->target_count; i++)
        print_arrow(out, e, &chart->states[e->targets[i]]);
}

size_t qv_chart_dot(const qv_chart *chart, char *buffer, size_t size) {
    output out = {buffer, buffer ? size : 0, 0};
    if (out.size > 0) buffer[0] = '\0';
    if (!chart) return 0;

    print(&out, "digraph {\n  compound=true;\n  label=\"");
    print_text(&out, chart->env.name ? chart->env.name : "");
    print(&out, "\";\n  node [shape=box, style=rounded];\n  start [shape=point];\n");
    if (chart->any.followed.count || chart->any.on_event.count)
        print(&out, "  any [shape=plaintext];\n");
    print_children(&out, chart, NULL);
    if (!chart->any.initial) print(&out, "  start -> s0;\n");
    for (uint32_t i = 0; i < chart->transition_count; i++)
        print_transition(&out, chart, &chart->transitions[i]);
    print(&out, "}\n");
    return out.length;
}
