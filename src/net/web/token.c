#include "net/web/token.h"

#include <stdio.h>
#include <string.h>
#include <uv.h>

bool qv__token_make(token *t) {
    unsigned char bytes[sizeof t->text / 2];
    if (uv_random(NULL, NULL, bytes, sizeof bytes, 0, NULL) != 0) return false;
    for (size_t i = 0; i < sizeof bytes; i++) snprintf(t->text + 2 * i, 3, "%02x", bytes[i]);
    return true;
}

bool qv__token_matches(const token *t, const char *given) {
    if (strlen(given) != sizeof t->text - 1) return false;
    volatile int difference = 0;
    for (size_t i = 0; i < sizeof t->text; i++) difference |= t->text[i] ^ given[i];
    return difference == 0;
}
