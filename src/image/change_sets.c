/* What changed queries have yet to visit, as extras. Each set has one under its key, whose number
 * is 1 if every value is marked. Otherwise one more follows under that key for each entity. */
#include <inttypes.h>
#include <quiver/derived.h>
#include <stdio.h>

#include "image/image_private.h"
#include "world/changed_query.h"

enum { LONGEST_NAME = 200 };

typedef struct set_key {
    char text[512];
} set_key;

static bool is_saved(const subset *v, const change_set *set) {
    const type_record *r = set->record;
    return !set->is_mirror && !qv__is_hidden(r) && !qv__is_in_types(v->skip, r->type);
}

static bool has_same_name(const change_set *x, const change_set *y) {
    return x->name && y->name ? strncmp(x->name, y->name, LONGEST_NAME) == 0 : x->name == y->name;
}

/* Sets of one type and name are numbered from the oldest. */
static set_key key_of(qv_world *w, const change_set *set) {
    uint32_t number = 1;
    for (list *link = set->in_world.prev; link != qv__change_sets(w); link = link->prev) {
        const change_set *older = CONTAINER_OF(link, change_set, in_world);
        number += !older->is_mirror && older->record == set->record && has_same_name(older, set);
    }
    set_key key;
    snprintf(key.text, sizeof key.text, "changes of %.255s%s%.*s, %" PRIu32, set->record->name,
             set->name ? " for " : "", LONGEST_NAME, set->name ? set->name : "", number);
    return key;
}

/* The restore leaves out a mark where there is no value. */
qv_status qv__describe_marks_for(const subset *v, qv_entity e, const qv_type *type) {
    qv_world *w = v->world;
    qv_status status = QV_OK;
    EACH_CHANGE_SET(set, w) {
        const qv_type *followed = set->record->type;
        if (status || !is_saved(v, set)) continue;
        if (type && followed != type && !qv_is_derived(w, followed)) continue;
        set_key key = key_of(w, set);
        status = qv__tell(v, (qv_fact){QV_FACT_EXTRA, .entity = e, .key = key.text});
    }
    return status;
}

/* The two halves of the set are merged, so that equal worlds give equal files. */
static qv_status describe_set(const subset *v, const change_set *set) {
    set_key key = key_of(v->world, set);
    size_t count = qv_changes_count(v->world, (qv_changes){qv__slab_id(&set->item)});
    qv_fact f = {QV_FACT_EXTRA, .key = key.text, .number = count == set->record->pool.count};
    qv_status status = qv__tell(v, f);
    uint32_t next[] = {qv__bit_set_next(&set->marks.slots, 0),
                       qv__bit_set_next(&set->marks.waiting, 0)};
    while (!status && !f.number && (next[0] || next[1])) {
        uint32_t slot = !next[1] || (next[0] && next[0] < next[1]) ? next[0] : next[1];
        if (next[0] == slot) next[0] = qv__bit_set_next(&set->marks.slots, slot);
        if (next[1] == slot) next[1] = qv__bit_set_next(&set->marks.waiting, slot);
        f.entity = qv__id_of_slot(v->world, slot);
        status = qv__tell(v, f);
    }
    return status;
}

qv_status qv__describe_change_sets(const subset *v) {
    qv_status status = QV_OK;
    EACH_CHANGE_SET(set, v->world) {
        if (!status && is_saved(v, set)) status = describe_set(v, set);
    }
    return status;
}

void qv__mark_restored(qv_world *w, const difference *d) {
    for (uint32_t i = 0; !qv__list_empty(qv__change_sets(w)) && i < d->count; i++) {
        const change *c = &d->changes[i];
        uint32_t slot = qv__slot(c->entity);
        if ((c->kind == QV_ADD || c->kind == QV_CHANGE) && c->record->pool.marks &&
            qv__stored(w, c->record, slot))
            qv__mark(&c->record->pool, &slot, 1, false);
    }
}

/* A set that the image does not know goes by the difference, as a mirror's does. */
static void restore_set(const qv_image *image, change_set *set) {
    qv_world *w = image->world;
    set_key key = key_of(w, set);
    for (const qv_fact *f = image->facts; f && f < image->facts + image->fact_count; f++) {
        if (f->kind != QV_FACT_EXTRA || strcmp(f->key, key.text) != 0) continue;
        if (f->number) {
            qv__mark_all_changed(w, set);
        } else if (!f->entity) {
            qv__bit_set_clear(&set->marks.slots);
        } else if (qv__entity_alive(qv__entities(w), f->entity) &&
                   qv__stored(w, set->record, qv__slot(f->entity))) {
            qv__bit_set_add(&set->marks.slots, qv__slot(f->entity));
        }
    }
}

void qv__restore_change_sets(const qv_image *image, const subset *all) {
    EACH_CHANGE_SET(set, image->world) {
        if (is_saved(all, set)) restore_set(image, set);
    }
}
