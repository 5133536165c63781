/* An encoder turns a value into JSON, through its field list. Only qv_to_json touches a world,
 * so the rest can run on any thread. */
#ifndef QV_JSON_ENCODE_VALUE_H
#define QV_JSON_ENCODE_VALUE_H

#include <jansson.h>
#include <quiver/json.h>

#include "json/error.h"
#include "json/text_buffer.h"

/* Beyond this a double, and so JavaScript, skips integers. */
#define LARGEST_EXACT ((INT64_C(1) << 53) - 1)

typedef struct encoder {
    error_state *error;
    qv_remap_fn *remap;
    void *user;
} encoder;

/* Each gives a new reference, or NULL on failure. */
json_t *qv__encode(encoder *e, const qv_type *type, const void *value, const value_path *at);
json_t *qv__encode_element(encoder *e, const qv_field *f, const char *place, const value_path *at);
json_t *qv__encode_int(int64_t number);
json_t *qv__encode_uint(uint64_t number);
json_t *qv__encode_real(double number);
json_t *qv__encode_text(encoder *e, const char *text, const value_path *at);

/* Add to a container, taking the member. If either is NULL, both are freed and NULL is given. */
QV_API json_t *qv__with_member(json_t *object, const char *key, json_t *member);
QV_API json_t *qv__with_element(json_t *array, json_t *element);

/* Adds the JSON as one line of text, and releases it. NULL makes the buffer fail. */
QV_API void qv__write_json(text_buffer *to, json_t *json);

#endif
