/* A world's checksum. Each fact is hashed alone and the hashes are added, so order does not count.
 */
#include <math.h>
#include <quiver/reflect.h>

#include "base/text.h"
#include "image/image_private.h"
#include "internal.h"
#include "store/links.h"
#include "store/value.h"

typedef struct checksum_state {
    qv_world *world;
    world_sums sums;
    uint64_t spares;
    uint64_t type_hash; /* of the latest QV_FACT_TYPE or QV_FACT_LINK */
} checksum_state;

/* SplitMix64's finaliser. */
static uint64_t mix(uint64_t hash, uint64_t word) {
    uint64_t z = (hash ^ word) + 0x9E3779B97F4A7C15U;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9U;
    z = (z ^ z >> 27) * 0x94D049BB133111EBU;
    return z ^ z >> 31;
}

static uint64_t mix_text(uint64_t hash, const char *text, size_t limit) {
    if (!text) return mix(hash, 0);
    return mix(qv__hash_bytes(hash, text, limit ? strnlen(text, limit) : strlen(text)), 1);
}

static uint64_t mix_name(uint64_t hash, const char *name) { return mix_text(hash, name, 0); }

static uint64_t mix_real(uint64_t hash, double number) {
    uint64_t bits = UINT64_MAX;
    if (!isnan(number)) memcpy(&bits, &number, sizeof bits);
    return mix(hash, bits);
}

static uint64_t mix_part(uint64_t hash, const qv_field *f, const char *at) {
    switch (f->kind) {
    case QV_KIND_FLOAT: return mix_real(hash, qv__read_float(at, f->size));
    case QV_KIND_STRING: return mix_name(hash, qv__read_string(at));
    case QV_KIND_CHARS: return mix_text(hash, at, f->size);
    case QV_KIND_INT: return mix(hash, (uint64_t)qv__read_int(at, f->size));
    case QV_KIND_LIST: return mix(hash, qv__read_list(at).count);
    case QV_KIND_STRUCT: return hash;
    default: return mix(hash, qv__read_uint(at, f->size));
    }
}

static bool add_part(const qv_field *f, char *at, void *user) {
    uint64_t *hash = user;
    *hash = mix_part(*hash, f, at);
    return true;
}

static uint64_t mix_value(uint64_t hash, qv_value value) {
    qv__walk_value(value.type, value.data, add_part, &hash);
    return hash;
}

uint64_t qv__value_hash(qv_value value) { return mix_value(0, value); }

static uint64_t mix_owner(uint64_t hash, const qv_owner *owner) {
    if (owner->kind == QV_OWNER_LINK) hash = mix(hash, owner->target);
    return mix_name(mix(mix(hash, owner->kind), owner->id), owner->type ? owner->type->name : NULL);
}

/* Its place in the order at each end counts too. */
static uint64_t mix_link(uint64_t hash, checksum_state *s, const qv_fact *f) {
    const link_set *set = &qv__known(s->world, f->value.type)->relation->links;
    const link_node *node =
        &set->nodes[qv__find_link(set, qv__slot(f->entity), qv__slot(f->target))];
    for (link_end end = AT_SOURCE; end <= AT_TARGET; end++)
        hash = mix(hash, node->next[end] ? set->nodes[node->next[end]].slots[!end] : 0);
    s->type_hash = mix_name(0, f->value.type->name);
    return mix_value(mix(mix(hash, f->target), s->type_hash), f->value);
}

static uint64_t hash_of(checksum_state *s, const qv_fact *f) {
    uint64_t hash = mix(mix(0, f->kind), f->entity);
    switch (f->kind) {
    case QV_FACT_ENTITY: return hash;

    /* A load changes which ids are spare. Only journals of format version 1 count them. */
    case QV_FACT_SPARE: return qv__store(s->world)->order ? mix(hash, s->spares++) : 0;
    case QV_FACT_TYPE: s->type_hash = mix_name(0, f->value.type->name); return 0;
    case QV_FACT_VALUE:
        if (f->value.type == qv_type_of(qv_parent))
            hash = mix(hash, qv_next_sibling(s->world, f->entity));
        return mix_value(mix(hash, s->type_hash), f->value);
    case QV_FACT_LINK: return mix_link(hash, s, f);
    case QV_FACT_TIE: return mix_owner(hash, &f->owner);
    case QV_FACT_MEMBER:
        hash = mix_name(mix_name(mix_name(hash, f->crowd), f->state), f->jump);
        return mix(mix(hash, (uint64_t)f->exact_time), f->paused);
    case QV_FACT_TIMER:
        hash =
            mix(mix(mix_owner(hash, &f->owner), (uint64_t)f->exact_time), (uint64_t)f->exact_every);
        if (f->action != QV_TIMER_SEND) hash = mix(hash, f->action);
        if (f->clock.id || f->paused) hash = mix(mix(hash, f->clock.id), f->paused);
        if (f->action == QV_TIMER_TWEEN) {
            hash = mix(mix_name(hash, f->tween.field), f->tween.ease);
            hash = mix_real(mix_real(hash, f->tween.from), f->tween.to);
        }
        if (f->value.type) hash = mix_name(hash, f->value.type->name);
        return f->value.data ? mix_value(hash, f->value) : hash;
    case QV_FACT_DETAIL:
        if (!f->value.type && strcmp(f->key, "region") != 0) return 0;
        hash = mix(mix_name(mix_name(hash, f->crowd), f->state), f->number);
        if (!f->value.type) return hash;
        if (f->value.type->role == QV_ROLE_EVENT) hash = mix_name(hash, f->value.type->name);
        return f->value.type->size ? mix_value(hash, f->value) : hash;
    default: return 0;
    }
}

/* Odd, so that multiplying by it loses nothing. */
static uint32_t factor(uint64_t key) { return (uint32_t)mix(0, key) | 1; }

static qv_status add(const qv_fact *fact, void *user) {
    checksum_state *s = user;
    uint64_t hash = hash_of(s, fact);
    s->sums.all += hash;
    s->sums.fact_count++;
    if (fact->kind != QV_FACT_VALUE && fact->kind != QV_FACT_LINK) return QV_OK;
    s->sums.values += (uint32_t)hash;
    s->sums.by_entity += (uint32_t)hash * factor(fact->entity);
    s->sums.by_type += (uint32_t)hash * factor(s->type_hash);
    return QV_OK;
}

qv_status qv__sum_world(qv_world *w, const qv_type *const *skip, world_sums *out) {
    checksum_state s = {.world = w};
    qv_status status = qv__describe_subset(
        (subset){w, QV_WORLD, skip, .tell = add, .user = &s, .ignores_order = true}, "qv_checksum");
    *out = s.sums;
    return status;
}

qv_status qv_checksum(qv_world *w, const qv_type *const *skip, uint64_t *sum) {
    world_sums sums;
    qv_status status = qv__sum_world(w, skip, &sums);
    *sum = sums.all;
    return status;
}

qv_entity qv__entity_that_differs(qv_world *w, const world_sums *a, const world_sums *b) {
    qv_entity found = QV_NONE;
    for (qv_entity e = QV_NONE; (e = qv_next_entity(w, e));) {
        if ((a->values - b->values) * factor(e) != a->by_entity - b->by_entity) continue;
        if (found) return QV_NONE;
        found = e;
    }
    return found;
}

const qv_type *qv__type_that_differs(qv_world *w, const world_sums *a, const world_sums *b) {
    const qv_type *found = NULL;
    for (const qv_type *type = NULL; (type = qv_next_type(w, type));) {
        if ((a->values - b->values) * factor(mix_name(0, type->name)) != a->by_type - b->by_type)
            continue;
        if (found) return NULL;
        found = type;
    }
    return found;
}
