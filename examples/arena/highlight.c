#include "highlight.h"

#include <string.h>

enum { SHOWN = 32 };

void highlight_print(qv_world *w) {
    qv_trace *match = qv_trace_take(w, 0);
    qv_trace *tree = qv_trace_tree(match, qv_trace_biggest_tree(match));
    size_t count = qv_trace_count(tree);
    size_t shown = count < SHOWN ? count : SHOWN;

    qv_trace *opening = qv_trace_create();
    for (size_t i = 0; i < shown; i++) qv_trace_add(opening, qv_trace_at(tree, i));
    printf("\nThe match's biggest reaction tree has %zu entries:\n\n", count);
    qv_trace_write(opening, QV_TRACE_TEXT, stdout);

    if (count > shown)
        printf("  and %zu more; QUIVER_TRACE=match.txt saves them all\n", count - shown);
    for (size_t i = shown; i < count; i++) {
        const qv_trace_entry *entry = qv_trace_at(tree, i);
        if (strcmp(entry->kind, "trouble") == 0) printf("  among them, a %s\n", entry->after);
    }
    qv_trace_destroy(opening);
    qv_trace_destroy(tree);
    qv_trace_destroy(match);
}
