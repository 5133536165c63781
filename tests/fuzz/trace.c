/* Whatever trace loads can be written in every format, and its JSON loads again. */
#include <quiver/json.h>
#include <stdlib.h>

#include "fuzz/fuzz.h"

static void write_and_reload(const qv_trace *trace, qv_trace_format format) {
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    assert_ok(qv_trace_write(trace, format, out));
    fclose(out);
    if (format == QV_TRACE_CHROME) {
        qv_trace *again = qv_trace_load(file_of((const uint8_t *)text, size), NULL);
        assert_non_null(again);
        assert_int_equal(qv_trace_count(again), qv_trace_count(trace));
        qv_trace_destroy(again);
    }
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    qv_trace *trace = qv_trace_load(file_of(bytes, size), NULL);
    if (!trace) return 0;
    for (int format = QV_TRACE_TEXT; format <= QV_TRACE_DOT; format++)
        write_and_reload(trace, (qv_trace_format)format);
    qv_trace_destroy(qv_trace_why(trace, 2, "Health"));
    qv_trace_destroy(qv_trace_tree(trace, qv_trace_biggest_tree(trace)));
    qv_trace_destroy(trace);
    return 0;
}
