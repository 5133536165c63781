/* Lists of ids in which [first, last] stands for ids that count up or down by one. */
#ifndef QV_JSON_ID_RANGES_H
#define QV_JSON_ID_RANGES_H

#include "json/decode_value.h"
#include "json/text_buffer.h"

/* So that a small file cannot ask for endless memory. */
enum { LONGEST_RANGE = 4096 };

typedef struct id_range {
    qv_entity first, last;
    size_t count;
} id_range;

/* Gives false, and leaves the range as it is, if the id does not carry it on. */
bool qv__range_extend(id_range *range, qv_entity id);

qv_entity qv__range_at(const id_range *range, size_t index);

/* One element of a list, or two for a range of two. */
void qv__write_range(text_buffer *to, const id_range *range);

/* Reads one element of a list. */
bool qv__decode_range(decoder *d, const json_t *json, id_range *range, const value_path *at);

bool qv__decode_id(decoder *d, const json_t *json, qv_entity *e, const value_path *at);

#endif
