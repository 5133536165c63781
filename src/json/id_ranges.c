#include "json/id_ranges.h"

qv_entity qv__range_at(const id_range *range, size_t index) {
    return range->last < range->first ? range->first - index : range->first + index;
}

bool qv__range_extend(id_range *range, qv_entity id) {
    if (range->count == 0) range->first = id;
    bool follows = range->count == 1 ? id == range->last + 1 || id + 1 == range->last
                                     : id == qv__range_at(range, range->count);
    if (!follows || range->count == LONGEST_RANGE) return false;
    range->last = id;
    range->count++;
    return true;
}

void qv__write_range(text_buffer *to, const id_range *range) {
    if (range->count > 2) qv__buffer_put(to, "[");
    qv__buffer_number(to, range->first);
    if (range->count == 1) return;
    qv__buffer_put(to, ",");
    qv__buffer_number(to, range->last);
    if (range->count > 2) qv__buffer_put(to, "]");
}

bool qv__decode_id(decoder *d, const json_t *json, qv_entity *e, const value_path *at) {
    static const qv_field id = {.kind = QV_KIND_ENTITY, .size = sizeof *e};
    return qv__decode_element(d, &id, json, e, at);
}

bool qv__decode_range(decoder *d, const json_t *json, id_range *range, const value_path *at) {
    *range = (id_range){.count = 1};
    if (json_array_size(json) != 2) {
        bool decoded = qv__decode_id(d, json, &range->first, at);
        range->last = range->first;
        return decoded;
    }
    if (!qv__decode_id(d, json_array_get(json, 0), &range->first, ELEMENT(at, 0)) ||
        !qv__decode_id(d, json_array_get(json, 1), &range->last, ELEMENT(at, 1))) {
        return false;
    }
    uint64_t steps =
        range->last < range->first ? range->first - range->last : range->last - range->first;
    range->count = (size_t)steps + 1;
    return steps < LONGEST_RANGE ||
           INVALID(d->error, at, "a range of ids is past the limit of %d", LONGEST_RANGE);
}
