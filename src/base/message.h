/* One line of a report, built without allocating. Control characters are escaped, so that users'
 * text cannot forge a line of the log. What does not fit is cut, and marked with an ellipsis. */
#ifndef QV_BASE_MESSAGE_H
#define QV_BASE_MESSAGE_H

#include <stdarg.h>

#include "base/compiler.h"

enum { MESSAGE_CAPACITY = 2048 };

typedef struct message {
    size_t length;
    char text[MESSAGE_CAPACITY];
} message;

/* Cheaper than zeroing it. */
static inline void qv__message_clear(message *m) {
    m->length = 0;
    m->text[0] = '\0';
}

void qv__message_add(message *m, const char *format, ...) PRINTF_LIKE(2, 3);
void qv__message_add_list(message *m, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

#endif
