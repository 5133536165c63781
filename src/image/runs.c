/* A run is a stretch of a world's life in which no id has meant two entities. It ends when the
 * world loads another run's save.
 *
 * A run's name is random. After such a load its top half is a hash of the save's ids instead, so
 * that loading the same save again stays within the run. Its bottom half follows from the name
 * before, so that a replay comes to the same names. */
#include <uv.h>

#include "base/text.h"
#include "image/image_private.h"
#include "internal.h"

uint64_t qv__run_name(qv_world *w) {
    uint64_t *name = &qv__entities(w)->run;
    if (*name) return *name;
    if (uv_random(NULL, NULL, name, sizeof *name, 0, NULL) != 0) *name = uv_hrtime() ^ (uintptr_t)w;
    return *name |= 1;
}

void qv__join_run(qv_world *w, uint64_t name) { qv__entities(w)->run = name; }

static uint64_t hash_number(uint64_t hash, uint64_t number) {
    unsigned char bytes[sizeof number];
    for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = (unsigned char)(number >> 8 * i);
    return qv__hash_bytes(hash, bytes, sizeof bytes);
}

static uint64_t hash_ids(const qv_image *image) {
    const id_list *lists[] = {&image->entities, &image->spares};
    uint64_t hash = hash_number(HASH_START, image->run);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        hash = hash_number(hash, lists[i]->count);
        for (uint32_t n = 0; n < lists[i]->count; n++) hash = hash_number(hash, lists[i]->ids[n]);
    }
    return hash >> 32;
}

/* Two saves that name no run may have the same ids, and nothing else in common. */
bool qv__is_of_this_run(const qv_image *image) {
    uint64_t name = qv__run_name(image->world);
    return image->run && (image->run == name || hash_ids(image) == name >> 32);
}

void qv__begin_run_from(const qv_image *image) {
    uint32_t next = (uint32_t)(hash_number(HASH_START, qv__run_name(image->world)) >> 32);
    qv__join_run(image->world, hash_ids(image) << 32 | next | 1);
}

void qv__mark_captured(qv_image *image) { image->captured = true; }

qv_entity qv__successor_of(const entities *es, uint32_t slot) {
    if (slot == QV_WORLD || slot >= es->past_count || qv__entity_unlisted(es, slot)) return QV_NONE;
    uint64_t generation = es->pasts[slot].successor;
    return generation > (qv__entity_at(es, slot) >> 32) + 1 ? generation << 32 | slot : QV_NONE;
}

qv_status qv__describe_run(const subset *v) {
    const entities *es = qv__entities(v->world);
    qv_status status = QV_OK;
    for (uint32_t slot = QV_WORLD; slot < es->count && slot < es->past_count && !status; slot++) {
        qv_entity next = qv__successor_of(es, slot);
        if (next) status = qv__tell(v, (qv_fact){QV_FACT_SUCCESSOR, .entity = next});
    }
    return status ? status : qv__tell(v, (qv_fact){QV_FACT_RUN, .number = qv__run_name(v->world)});
}
