/* Checking that an image's facts agree, so that only memory can fail once they are applied. */
#include <inttypes.h>
#include <quiver/crowd.h>
#include <quiver/entity.h>

#include "executor/call_frame.h"
#include "image/image.h"
#include "image/member_details.h"
#include "image/set_aside.h"
#include "internal.h"
#include "loop/clock.h"
#include "observer/filter.h"

/* Slots that are neither alive nor spare. A slot is retired after two million spawns. */
enum { MOST_GAPS = 1 << 20 };

#define SPARE_SLOT UINT32_MAX

typedef struct checker {
    qv_image *image;
    qv_fault *fault;
    uint32_t *marks;   /* for each entity */
    uint32_t *parents; /* by their indexes in `entities`, plus one */
    map seen;          /* the values of owners by type and entity; members by crowd and entity */
} checker;

#define FAULT(k, ...) qv__image_fault((k)->image->world, (k)->fault, __VA_ARGS__)

static qv_status measure_slots(const checker *k, const id_list *some) {
    qv_image *image = k->image;
    uint64_t limit = (uint64_t)image->entities.count + image->spares.count + MOST_GAPS;
    for (uint32_t i = 0; i < some->count; i++) {
        qv_entity e = some->ids[i];
        if (e >> 53 || qv__slot(e) == 0 || qv__slot(e) > limit)
            return FAULT(k, "%" PRIu64 " cannot be an id in a world of this size", e);
        if (qv__slot(e) >= image->slot_count) image->slot_count = qv__slot(e) + 1;
    }
    return QV_OK;
}

static qv_status claim_slots(const checker *k, const id_list *some, bool spare) {
    for (uint32_t i = 0; i < some->count; i++) {
        uint32_t *number = &k->image->by_slot[qv__slot(some->ids[i])];
        if (*number) return FAULT(k, "id %" PRIu64 " clashes with an earlier one", some->ids[i]);
        *number = spare ? SPARE_SLOT : i + 1;
    }
    return QV_OK;
}

static qv_status check_successors(const checker *k) {
    const qv_image *image = k->image;
    for (uint32_t i = 0; i < image->successors.count; i++) {
        qv_entity e = image->successors.ids[i];
        if (e >> 53 || qv__slot(e) >= image->slot_count)
            return FAULT(k, "%" PRIu64 " can follow none of the entities", e);
    }
    return QV_OK;
}

static qv_status index_world(const checker *k) {
    qv_image *image = k->image;
    const allocator *a = qv__allocator(image->world);
    qv_status status = measure_slots(k, &image->entities);
    if (!status) status = measure_slots(k, &image->spares);
    if (!status) status = check_successors(k);
    if (status) return status;
    qv__free(a, image->by_slot);
    image->by_slot = qv__alloc_zeroed(a, image->slot_count * sizeof *image->by_slot);
    if (!image->by_slot) return QV_NO_MEMORY;
    status = claim_slots(k, &image->entities, false);
    return status ? status : claim_slots(k, &image->spares, true);
}

static qv_status index_subtree(const checker *k) {
    qv_image *image = k->image;
    const allocator *a = qv__allocator(image->world);
    qv__map_clear(&image->by_id, a);
    for (uint32_t i = 0; i < image->entities.count; i++) {
        qv_entity e = image->entities.ids[i];
        if (e == QV_WORLD) return FAULT(k, "entity 1 is the world's own, and must come first");
        if (e == QV_NONE) return FAULT(k, "0 cannot be an id");
        map_value *number = qv__map_ensure(&image->by_id, a, (map_key){1, e});
        if (!number) return QV_NO_MEMORY;
        if (number->number) return FAULT(k, "id %" PRIu64 " clashes with an earlier one", e);
        number->number = i + 1;
    }
    return QV_OK;
}

static qv_status require(const checker *k, qv_entity e, const char *what) {
    if (qv__image_find(k->image, e)) return QV_OK;
    return FAULT(k, "%s names entity %" PRIu64 ", which is not among the entities", what, e);
}

static qv_status check_column(checker *k, const image_column *c) {
    const qv_image *image = k->image;
    const type_record *record = c->record;
    uint32_t mark = (uint32_t)(c - image->columns) + 1;
    EACH_ROW(r, c) {
        uint32_t number = qv__image_find(image, r.entity);
        if (!number) return require(k, r.entity, record->name);
        if (k->marks[number - 1] == mark)
            return FAULT(k, "entity %" PRIu64 " has %s twice", r.entity, record->name);
        k->marks[number - 1] = mark;
        map_value *owned = qv__map_find(&k->seen, qv__key(record->type, r.entity));
        if (owned) owned->pointer = r.value;
    }
    return QV_OK;
}

static qv_status link_parents(checker *k, const image_column *c) {
    const qv_image *image = k->image;
    k->parents =
        qv__alloc_zeroed(qv__allocator(image->world), image->entities.count * sizeof *k->parents);
    if (!k->parents) return QV_NO_MEMORY;
    EACH_ROW(r, c) {
        qv_entity parent = ((const qv_parent *)r.value)->entity;
        uint32_t child = qv__image_find(image, r.entity) - 1;
        if (child == 0) return FAULT(k, "the first entity cannot have a parent");
        k->parents[child] = qv__image_find(image, parent);
        if (!k->parents[child]) return require(k, parent, "a qv_parent");
    }
    return QV_OK;
}

/* Each walk up stops at the first entity that any walk has passed, so all together are linear. */
static qv_status check_ancestry(const checker *k) {
    const id_list *all = &k->image->entities;
    memset(k->marks, 0, all->count * sizeof *k->marks);
    for (uint32_t start = 1; start <= all->count; start++) {
        if (start > 1 && !qv__image_is_whole(k->image) && !(k->parents && k->parents[start - 1])) {
            return FAULT(k, "entity %" PRIu64 " has no parent, so it is not part of the subtree",
                         all->ids[start - 1]);
        }
        uint32_t at = k->parents ? start : 0;
        for (; at && !k->marks[at - 1]; at = k->parents[at - 1]) k->marks[at - 1] = start;
        if (at && k->marks[at - 1] == start)
            return FAULT(k, "entity %" PRIu64 " is its own ancestor", all->ids[at - 1]);
    }
    return QV_OK;
}

static qv_status check_owner(const checker *k, const qv_owner *owner) {
    if (owner->kind == QV_OWNER_NONE) return QV_OK;
    qv_status status = require(k, owner->id, "an owner");
    if (status || owner->kind == QV_OWNER_ENTITY || owner->kind == QV_OWNER_LINK) return status;
    const void *value = qv__map_find(&k->seen, qv__key(owner->type, owner->id))->pointer;
    if (!value) {
        return FAULT(k, "entity %" PRIu64 " has no %s to be an owner", owner->id,
                     owner->type->name);
    }
    if (owner->kind == QV_OWNER_COMPONENT) return QV_OK;
    if (qv__value_fits(k->image->world, owner->patterns, value)) return QV_OK;
    return FAULT(k, "the %s of entity %" PRIu64 " does not fit its scope", owner->type->name,
                 owner->id);
}

static qv_status check_member(checker *k, const qv_fact *f) {
    qv_world *w = k->image->world;
    const qv_crowd *crowd = qv_find_crowd(w, f->crowd);
    if (!crowd && qv__needs_absent_crowd(w, f)) return require(k, f->entity, "a member");
    if (!crowd) return FAULT(k, "there is no crowd named \"%.80s\"", f->crowd);
    const char *states[] = {f->state, f->jump};
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        if (states[i] && qv_chart_find(qv_crowd_chart(crowd), states[i]) == QV_NO_STATE)
            return FAULT(k, "crowd \"%.80s\" has no state named \"%.80s\"", f->crowd, states[i]);
    }
    map_value *seen = qv__map_ensure(&k->seen, qv__allocator(w), qv__key(crowd, f->entity));
    if (!seen) return QV_NO_MEMORY;
    if (seen->number++ == 0) return require(k, f->entity, "a member");
    return FAULT(k, "entity %" PRIu64 " is in crowd \"%.80s\" twice", f->entity, f->crowd);
}

/* Each detail of a member has been checked before the next is. */
static qv_status check_detail(checker *k, const qv_fact *f) {
    const qv_fact *before = f > k->image->facts ? f - 1 : NULL;
    if (!before || (before->kind != QV_FACT_MEMBER && before->kind != QV_FACT_DETAIL) ||
        before->entity != f->entity || !f->crowd || strcmp(before->crowd, f->crowd) != 0)
        return FAULT(k, "a detail of entity %" PRIu64 " does not follow its member", f->entity);
    if (qv__needs_absent_crowd(k->image->world, f)) return QV_OK;
    if (qv__detail_fits(qv_find_crowd(k->image->world, f->crowd), f)) return QV_OK;
    return FAULT(k, "crowd \"%.80s\" has no place for the \"%.20s\" of \"%.80s\"", f->crowd, f->key,
                 f->state ? f->state : "a member");
}

static qv_status check_fact(checker *k, const qv_fact *f) {
    if (f->kind == QV_FACT_DETAIL) return check_detail(k, f);
    if (f->kind == QV_FACT_MEMBER) return check_member(k, f);
    if (f->kind == QV_FACT_TIE && f->entity == QV_WORLD)
        return FAULT(k, "the world's own entity cannot have an owner");
    qv_status status = QV_OK;
    if (f->kind == QV_FACT_TIE) status = require(k, f->entity, "a tie");
    if (f->kind == QV_FACT_TIMER && f->entity) status = require(k, f->entity, "a timer");
    return status ? status : check_owner(k, &f->owner);
}

static qv_status seek_owners(checker *k) {
    const qv_image *image = k->image;
    for (uint32_t i = 0; i < image->fact_count; i++) {
        const qv_owner *owner = &image->facts[i].owner;
        if (owner->kind <= QV_OWNER_ENTITY) continue;
        if (!qv__map_ensure(&k->seen, qv__allocator(image->world), qv__key(owner->type, owner->id)))
            return QV_NO_MEMORY;
    }
    return QV_OK;
}

/* A page is made only for an entity that needs a row, so no world has had more than this. */
static qv_status check_pages(const checker *k) {
    const qv_image *image = k->image;
    qv_world *w = image->world;
    if (!qv__image_is_whole(image)) return QV_OK;
    uint64_t limit = 2 * (uint64_t)image->slot_count + 64;
    uint64_t *seen = qv__alloc_zeroed(qv__allocator(w), (size_t)(limit / 64 + 1) * sizeof *seen);
    qv_status status = seen ? QV_OK : QV_NO_MEMORY;
    for (uint32_t n = 0; n < image->page_count && !status; n++) {
        uint32_t number = image->pages[n]->number;
        if (number == 0 || number > limit || number >= MOST_PAGES / 2) {
            status = FAULT(k, "a world of this size has no page %" PRIu32, number);
        } else if (qv__has_bit(seen, number)) {
            status = FAULT(k, "page %" PRIu32 " is given twice", number);
        } else {
            qv__set_bit(seen, number);
        }
    }
    qv__free(qv__allocator(w), seen);
    return status;
}

static qv_status check(checker *k) {
    const qv_image *image = k->image;
    if (image->entities.count == 0) return FAULT(k, "there are no entities");
    if (image->clock.exact_time > END_OF_TIME) return FAULT(k, "the clock is past 146 years");
    qv_status status = qv__image_is_whole(image) ? index_world(k) : index_subtree(k);
    if (status) return status;
    k->marks =
        qv__alloc_zeroed(qv__allocator(image->world), image->entities.count * sizeof *k->marks);
    status = k->marks ? seek_owners(k) : QV_NO_MEMORY;
    EACH_COLUMN(c, image) {
        if (!status) status = check_column(k, c);
        if (!status && c->record->type == qv_type_of(qv_parent)) status = link_parents(k, c);
    }
    if (!status) status = check_ancestry(k);
    if (!status) status = qv__check_links(image, k->fault);
    for (uint32_t i = 0; i < image->place_count && !status; i++)
        status = require(k, image->places[i].entity, "an order");
    for (uint32_t i = 0; i < image->fact_count && !status; i++)
        status = check_fact(k, &image->facts[i]);
    return status ? status : check_pages(k);
}

/* Facts do not change, but crowds come and go. */
static bool has_members(const qv_image *image) {
    for (uint32_t i = 0; i < image->fact_count; i++) {
        if (image->facts[i].kind == QV_FACT_MEMBER) return true;
    }
    return false;
}

qv_status qv__image_check(qv_image *image, qv_fault *fault) {
    if (image->checked && !has_members(image)) return qv__fill_fault(fault, QV_OK);
    qv_world *w = image->world;
    const allocator *a = qv__allocator(w);
    checker k = {.image = image, .fault = fault};
    const char *site = qv__site_of_call(w);
    qv__enter(w);
    qv__use_site(w, site);
    qv_status status = check(&k);
    qv__free(a, k.marks);
    qv__free(a, k.parents);
    qv__map_free(&k.seen, a);
    image->checked = !status;
    return qv__fill_fault(fault, qv__end(w, status));
}
