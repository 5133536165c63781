/* A trace as indented text: each entry beneath its cause. */
#include <inttypes.h>

#include "trace/trace.h"

/* Past this a number stands for the indentation, or a long chain's text would be quadratic. */
enum { DEEPEST_INDENT = 24 };

typedef struct tree_links {
    uint32_t parent, first_child, next_sibling;
} tree_links;

static void add_part(message *m, const char *lead, const char *text) {
    if (*text) qv__message_add(m, "%s%s", lead, text);
}

void qv__entry_line(message *m, const qv_trace_entry *e) {
    qv__message_clear(m);
    bool is_hook = strcmp(e->kind, "hook") == 0;
    bool is_undo = strcmp(e->kind, "trial") == 0 &&
                   (strcmp(e->name, "undo") == 0 || strcmp(e->name, "redo") == 0);
    bool has_own_line = e->is_run || *e->name; /* any other has that of a call from outside */
    qv__message_add(m, "%s", is_hook || is_undo ? e->name : e->kind);
    if (!is_hook && !is_undo) add_part(m, " ", e->name);
    if (is_hook || (!e->is_run && !*e->name)) add_part(m, is_hook ? " of " : " ", e->type);
    if (strcmp(e->kind, "observer") != 0)
        add_part(m, *e->type || *e->name ? " on " : " ", e->entity_name);
    if (has_own_line) add_part(m, " at ", e->source);
    add_part(m, ": ", e->before);
    add_part(m, *e->before ? " -> " : ": ", e->after);
    if (!has_own_line) add_part(m, " at ", e->source);
    if (e->is_dropped && strcmp(e->kind, "trial") == 0) qv__message_add(m, " (dropped)");
}

static void write_line(const qv_trace_entry *e, uint32_t depth, FILE *out) {
    message line;
    qv__entry_line(&line, e);
    fprintf(out, "%*s", 2 * (int)(depth < DEEPEST_INDENT ? depth : DEEPEST_INDENT), "");
    if (depth > DEEPEST_INDENT) fprintf(out, "[%" PRIu32 "] ", depth);
    fprintf(out, "%s\n", line.text);
}

static void write_subtree(const qv_trace *t, const tree_links *links, uint32_t top, FILE *out) {
    uint32_t depth = 1;
    for (uint32_t i = top;;) {
        write_line(&t->entries[i], depth, out);
        if (links[i].first_child != NO_ENTRY) {
            i = links[i].first_child;
            depth++;
            continue;
        }
        for (; i != top && links[i].next_sibling == NO_ENTRY; depth--) i = links[i].parent;
        if (i == top) return;
        i = links[i].next_sibling;
    }
}

static void link_entries(const qv_trace *t, tree_links *links) {
    memset(links, 0xFF, t->count * sizeof *links);
    for (uint32_t i = t->count; i-- > 0;) {
        uint32_t cause = qv__trace_cause(t, i);
        if (cause == NO_ENTRY || t->entries[cause].tree != t->entries[i].tree) continue;
        links[i].parent = cause;
        links[i].next_sibling = links[cause].first_child;
        links[cause].first_child = i;
    }
}

static void write_heading(const qv_trace *t, uint32_t first, FILE *out) {
    uint32_t cause = qv__trace_cause(t, first);
    fprintf(out, "tree %" PRIu64, t->entries[first].tree);
    if (cause != NO_ENTRY) {
        fprintf(out, ", set off by tree %" PRIu64, t->entries[cause].tree);
    } else if (t->entries[first].cause) {
        fputs(", whose cause is not in this trace", out);
    }
    fputc('\n', out);
}

qv_status qv__write_text(const qv_trace *t, FILE *out) {
    if (t->count == 0) return QV_OK;
    tree_links *links = qv__alloc(&t->allocator, t->count * sizeof *links);
    if (!links) return QV_NO_MEMORY;
    link_entries(t, links);
    for (uint32_t i = 0; i < t->count; i++) {
        if (links[i].parent != NO_ENTRY) continue;
        if (i == 0 || t->entries[i].tree != t->entries[i - 1].tree) write_heading(t, i, out);
        write_subtree(t, links, i, out);
    }
    qv__free(&t->allocator, links);
    return QV_OK;
}
