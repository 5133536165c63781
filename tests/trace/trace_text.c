#include "trace/trace_text.h"

#include <string.h>

static char text[1 << 20];

const char *written(qv_trace *trace, qv_trace_format format) {
    assert_non_null(trace);
    text[0] = '\0';
    FILE *out = fmemopen(text, sizeof text, "w");
    assert_ok(qv_trace_write(trace, format, out));
    fclose(out);
    qv_trace_destroy(trace);
    return text;
}

const char *trace_text(qv_trace *trace) {
    char *to = text;
    for (const char *from = written(trace, QV_TRACE_TEXT); *from;) {
        if (strncmp(from, " at ", 4) == 0) {
            from += 4 + strcspn(from + 4, ":\n");
            if (*from == ':') from += 1 + strspn(from + 1, "0123456789");
        } else if (strncmp(from, "tree ", 5) == 0) {
            to = (char *)memmove(to, from, 4) + 4;
            from += 5 + strspn(from + 5, "0123456789");
        } else {
            *to++ = *from++;
        }
    }
    *to = '\0';
    return text;
}

const char *why(qv_world *w, qv_entity e, const char *type) {
    qv_trace *all = qv_trace_take(w, 0);
    qv_trace *chain = qv_trace_why(all, e, type);
    qv_trace_destroy(all);
    return trace_text(chain);
}
