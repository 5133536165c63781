#include "base/message.h"

#include <stdio.h>
#include <string.h>

static const char ellipsis[] = "...";
enum { ESCAPE_SIZE = sizeof "\\x00", FULL = MESSAGE_CAPACITY - ESCAPE_SIZE - sizeof ellipsis };

void qv__message_add_list(message *m, const char *format, va_list arguments) {
    char raw[MESSAGE_CAPACITY];
    if (m->length >= FULL || vsnprintf(raw, sizeof raw, format, arguments) < 0) return;

    for (const char *c = raw; *c && m->length < FULL; c++) {
        unsigned char byte = (unsigned char)*c;
        if (byte >= ' ' && byte != 0x7F) {
            m->text[m->length++] = *c;
        } else {
            m->length += (size_t)snprintf(m->text + m->length, ESCAPE_SIZE, "\\x%02X", byte);
        }
    }
    m->text[m->length] = '\0';
    if (m->length >= FULL) memcpy(m->text + m->length, ellipsis, sizeof ellipsis);
}

void qv__message_add(message *m, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    qv__message_add_list(m, format, arguments);
    va_end(arguments);
}
