/* Checks the names and ids that go into subjects, and makes random ids. */
#include <uv.h>

#include "nats/bridge.h"

static bool fits_token(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '-';
}

bool qv__is_token(const char *name) {
    if (!name) return false;
    size_t length = 0;
    while (fits_token(name[length])) length++;
    return length > 0 && length <= QV_MAX_NATS_NAME && !name[length];
}

bool qv__random_id(char id[ID_SIZE]) {
    unsigned char bytes[ID_SIZE / 2];
    if (uv_random(NULL, NULL, bytes, sizeof bytes, 0, NULL) != 0) return false;
    for (size_t i = 0; i < sizeof bytes; i++) snprintf(id + 2 * i, 3, "%02x", bytes[i]);
    return true;
}

bool qv__is_passport_id(const char *id) {
    return strnlen(id, ID_SIZE) == ID_SIZE - 1 && strspn(id, "0123456789abcdef") == ID_SIZE - 1;
}
