#include "text/lines.h"

#include <string.h>

static void finish_line(LineReader *reader, LineHandler *handle, void *user) {
    size_t length = reader->length;
    reader->length = 0;
    if (length > 0 && reader->text[length - 1] == '\r') length--;
    reader->text[length] = '\0';
    size_t mark = strncmp(reader->text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    handle(reader->text + mark, length - mark, user);
}

void lines_feed(LineReader *reader, const char *bytes, size_t count, LineHandler *handle,
                void *user) {
    for (size_t i = 0; i < count; i++) {
        if (bytes[i] == '\n') {
            finish_line(reader, handle, user);
        } else if (reader->length < LONGEST_LINE) {
            reader->text[reader->length++] = bytes[i];
        }
    }
}
