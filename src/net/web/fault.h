/* Saying why something could not be done. */
#ifndef QV_NET_FAULT_H
#define QV_NET_FAULT_H

#include <quiver/base.h>
#include <stdarg.h>
#include <stdio.h>

/* Returns `status`. */
__attribute__((format(printf, 3, 4))) static inline qv_status
explain(qv_fault *fault, qv_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault->text, sizeof fault->text, format, arguments);
    va_end(arguments);
    return status;
}

#endif
