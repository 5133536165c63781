/* A decoder turns JSON into a value, and checks it against the type's field list. */
#ifndef QV_JSON_DECODE_VALUE_H
#define QV_JSON_DECODE_VALUE_H

#include <jansson.h>
#include <quiver/image.h>
#include <quiver/json.h>

#include "json/error.h"

typedef struct decoder {
    error_state *error;
    qv_remap_fn *remap;
    qv_unknown_fn *unknown; /* without it, data that the type has no field for is a failure */
    void *user;
    bool copies_text; /* so that values borrow nothing from their JSON */

    /* For a file, which may be older than its types' renames and drops; otherwise NULL. */
    qv_world *world;
    const qv_type *type; /* of the whole value that is being decoded */

    struct decoder_block *blocks; /* what decoded values borrow, other than their JSON */
} decoder;

/* Gives the bytes of `base`, or the type's defaults, which last until qv__decoder_reset; or NULL.
 */
void *qv__decoder_value(decoder *d, const qv_type *type, const void *base);

/* Gives such a value with the JSON laid over it, or NULL on failure. It borrows its strings and
 * lists from the JSON and the decoder. */
const void *qv__decode(decoder *d, const qv_type *type, const json_t *json, const void *base,
                       const value_path *at);

/* One element of any kind, into a place that the caller has. */
bool qv__decode_element(decoder *d, const qv_field *f, const json_t *json, void *place,
                        const value_path *at);

bool qv__decode_struct(decoder *d, const qv_type *type, const json_t *json, void *value,
                       const value_path *at);

/* The field of `within` that has this name, or had it before a rename; or NULL. */
const qv_field *qv__field_for(const decoder *d, const qv_type *within, const char *name);

/* Whether the declaration of the type being decoded lets the values of this name be lost. */
bool qv__may_lose(const decoder *d, const char *name);

/* Gives a tween's path the names that its type has now, in text that lasts until the reset. Gives
 * false if that number has no place; `*may_lose` then says whether the declaration allows that. */
bool qv__rename_tween(decoder *d, const qv_type *type, qv_tween_path *tween, bool *may_lose);

/* Tells `unknown` of data that has no place, or fails. */
bool qv__decode_unknown(decoder *d, const value_path *at);

/* Fails, saying what was found instead. */
bool qv__expected(error_state *err, const char *wanted, const json_t *found, const value_path *at);

/* Zeroed memory that lasts until qv__decoder_reset, or NULL on failure. */
void *qv__decoder_block(decoder *d, size_t size);

/* Each keeps JSON alive until then too. The second takes it out of an object, and may give NULL. */
bool qv__decoder_hold(decoder *d, json_t *json);
json_t *qv__take_member(decoder *d, json_t *object, const char *key);

/* Frees all that it holds. */
void qv__decoder_reset(decoder *d);

/* A uint64_t that is a number, for the field lists of this library's own records. */
#define UINT64_FIELD(T, f)                                                                         \
    { #f, QV_KIND_UINT, offsetof(T, f), sizeof(uint64_t), 0, NULL, NULL }

#endif
