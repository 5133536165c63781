#include <errno.h>
#include <string.h>

#include "net/inspector/answers.h"

enum { LONGEST_NAME = 200 };

json_t *qv__inspect_text(const char *text) {
    if (!text) text = "";
    size_t length = strnlen(text, LONGEST_NAME);
    while (length > 0 && (text[length] & 0xC0) == 0x80) length--;
    errno = 0;
    json_t *json = json_stringn(text, length);
    if (json || errno == ENOMEM) return json;

    char ascii[LONGEST_NAME];
    for (size_t i = 0; i < length; i++) ascii[i] = (char)(text[i] & 0x80 ? '?' : text[i]);
    return json_stringn(ascii, length);
}

json_t *qv__inspect_entity_name(qv_world *w, qv_entity entity) {
    const qv_name *name = qv_get(w, entity, qv_name);
    return qv__inspect_text(name ? name->text : entity == QV_WORLD ? "world" : NULL);
}
