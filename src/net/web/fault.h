/* Saying why something could not be done. */
#ifndef QV_NET_FAULT_H
#define QV_NET_FAULT_H

#include <quiver/base.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Returns `status`. */
__attribute__((format(printf, 3, 4))) static inline qv_status
explain(qv_fault *fault, qv_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault->text, sizeof fault->text, format, arguments);
    va_end(arguments);
    return status;
}

/* For qv_to_json, which leaves no status when it has a fault to fill in. */
static inline bool is_want_of_memory(const qv_fault *fault) {
    return strcmp(fault->text, qv_status_message(QV_NO_MEMORY)) == 0;
}

#endif
