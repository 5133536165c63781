#include <stdio.h>

#include "support/test.h"

static char text[1 << 16];
static size_t length;

void note(const char *format, ...) {
    if (length > 0) text[length++] = ' ';
    va_list arguments;
    va_start(arguments, format);
    length += (size_t)vsnprintf(text + length, sizeof text - length, format, arguments);
    va_end(arguments);
    if (length + 2 < sizeof text) return;
    length = 0;
    fail_msg("%s", "the log is full");
}

const char *take_log(void) {
    text[length] = '\0';
    length = 0;
    return text;
}
