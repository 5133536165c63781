/* Turning text into Jansson's values. Jansson's own parser drops characters when it finds no memory
 * for a long word, and says nothing. */
#ifndef QV_JSON_PARSE_H
#define QV_JSON_PARSE_H

#include <jansson.h>
#include <quiver/base.h>

#include "json/text_buffer.h"

enum { DEEPEST_NESTING = 128 };

typedef struct parse_error {
    qv_status status; /* QV_INVALID or QV_NO_MEMORY */
    const char *text;
    size_t line; /* from 0 */
} parse_error;

/* Gives a new reference, or NULL. It refuses an object that has a key twice, and a value with more
 * than `most_parts` values in it, as each takes far more memory than its text. */
QV_API json_t *qv__parse_json(const char *text, size_t length, size_t most_parts,
                              parse_error *error);

/* A member of an object that is wanted. If it `is_text`, and is a string, that is put in `text`.
 * Any other value is put in `json`, as a new reference. */
typedef struct wanted_member {
    const char *key;
    bool is_text;
    const char *text;
    json_t *json;
    size_t offset; /* for the parser */
} wanted_member;

/* Reads only these members, which start out NULL, so that a short message takes few allocations.
 * The texts are in `words`, which the caller clears. A failure leaves nothing to free. */
QV_API bool qv__parse_members(const char *text, wanted_member *wanted, size_t count,
                              text_buffer *words, parse_error *error);

#endif
