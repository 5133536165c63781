/* Writing and reading the snapshot format, which docs/formats.md sets out. */
#ifndef QV_JSON_SNAPSHOT_H
#define QV_JSON_SNAPSHOT_H

#include <quiver/snapshot.h>

#include "json/decode_value.h"
#include "json/encode_value.h"
#include "json/stream_reader.h"

#define SNAPSHOT_FORMAT "quiver snapshot"

/* snapshot_write.c */

/* qv__write_json for a file, whose values must be small enough to read back. On failure the buffer
 * is left as it was. */
bool qv__write_checked(error_state *err, text_buffer *to, json_t *json);

/* The key that names each qv_timer_action's type. */
extern const char *const qv__action_keys[QV_TIMER_TWEEN + 1];

/* Whether nothing would be lost, and the names of the types in use are enough to find them again.
 */
bool qv__check_saveable(qv_world *w, const qv_save_desc *desc, error_state *err);

bool qv__write_world(qv_world *w, const qv_save_desc *desc, FILE *file, error_state *err);

/* For free(), or NULL. With `describes_all`, any program can hold its values; see mod_types.c. */
QV_API char *qv__write_world_text(qv_world *w, const qv_save_desc *desc, bool describes_all,
                                  error_state *err);

/* On any thread. The first adds one item of the fact's section: for a value only the value, and for
 * a type its item of "types". */
QV_API bool qv__write_fact(error_state *err, text_buffer *to, const qv_fact *f);
bool qv__write_image(const qv_image *image, uint32_t revision, FILE *file, error_state *err);

/* snapshot_read.c */

/* Reads the object that comes next, and leaves the reader after it. Gives NULL on failure. */
qv_image *qv__read_image(qv_world *w, const qv_load_desc *desc, stream_reader *r);

/* The same for a snapshot that comes in pieces. `source` gives those, section by section. */
typedef struct snapshot_loader snapshot_loader;
typedef void piece_source(snapshot_loader *l, void *user);
QV_API qv_image *qv__read_pieces(qv_world *w, const qv_load_desc *desc, uint32_t revision,
                                 piece_source *source, void *user, error_state *err);

typedef struct snapshot_piece {
    const char *section;
    const char *text; /* one item, or if it `is_list` an array of them */
    size_t length;
    bool is_list;
    const char *type; /* for "components". With no text, the piece only gives its place. */
    nanos shift;      /* to add to a timer's time, or to a member's ages */
} snapshot_piece;

QV_API void qv__load_piece(snapshot_loader *l, const snapshot_piece *piece);

/* Checks the two members that every kind of file begins with. */
bool qv__check_format(error_state *err, const json_t *format, const json_t *version,
                      const char *wanted, int newest);
QV_API bool qv__check_version(error_state *err, int64_t number, int newest);

/* mod_types.c: one item of "types", each way. */

json_t *qv__encode_mod_type(encoder *e, const qv_type *type);
void qv__load_mod_type(decoder *d, qv_world *w, const json_t *json, const value_path *at);

/* owner_format.c */

json_t *qv__encode_owner(encoder *e, const qv_owner *owner);

/* Gives a list that the decoder owns, or NULL on failure. */
const qv_pattern *qv__decode_patterns(decoder *d, const qv_type *state, const json_t *json,
                                      const value_path *at);

/* snapshot.c */

/* Each restores the image and destroys it. After QV_CLOSED the world may be gone. */
QV_API bool qv__restore_loaded(qv_world *w, qv_image *image, const qv_type *const *skip,
                               error_state *err);
bool qv__restore_checkpoint(qv_world *w, qv_image *image, const qv_type *const *skip,
                            error_state *err);

static inline bool qv__is_listed(const qv_type *const *types, const qv_type *type) {
    while (types && *types && *types != type) types++;
    return types && *types;
}

#endif
