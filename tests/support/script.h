/* Scripts that a test can spell out and a fuzzer can mutate. Each line is a letter that says what
 * to do, a digit that says who does it, and the rest. */
#ifndef QV_TESTS_SCRIPT_H
#define QV_TESTS_SCRIPT_H

#include <string.h>

typedef void cue_fn(char verb, unsigned actor, char *rest);

/* ` stands for ", and a line that is too long is cut. */
static inline void follow_script(const char *script, size_t size, cue_fn *act) {
    for (size_t at = 0; at < size; at++) {
        char line[2048] = "";
        for (size_t length = 0; at < size && script[at] != '\n'; at++) {
            if (length + 1 < sizeof line) line[length++] = script[at];
        }
        for (char *quote = line; (quote = strchr(quote, '`'));) *quote = '"';
        act(line[0], line[1] & 15, line + 2);
    }
}

#endif
