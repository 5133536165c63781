/* An image is a copy of a world's facts, or of a subtree's. The kinds of fact that a world has
 * millions of are packed, and the rest are kept as they were given. */
#ifndef QV_IMAGE_IMAGE_H
#define QV_IMAGE_IMAGE_H

#include <quiver/image.h>

#include "part_numbers.h"
#include "store/restore_ids.h"

/* A column holds the values of one type. It is a list of blocks, so that values never move. */
typedef struct value_block {
    struct value_block *next;
    uint32_t count, capacity;
    char *values;
    qv_entity ids[];
} value_block;

typedef struct image_column {
    type_record *record;
    value_block *first, *last;
} image_column;

/* One relation's links. The ids in `values` are their sources. */
typedef struct link_column {
    image_column values;
    id_list targets;
} link_column;

typedef struct place_fact {
    qv_entity entity;
    type_record *record;
} place_fact;

/* It is allocated together with its three arrays. */
typedef struct saved_page {
    uint32_t number, length, type_count;
    bool takes_new;
    const qv_type **types;
    pool **pools;
    uint64_t unsorted[PAGE_WORDS];
    qv_entity entities[];
} saved_page;

struct qv_image {
    qv_world *world;
    chain in_world;
    void (*await_reader)(void *reader); /* see qv__image_lend */
    void *reader;
    bool captured;  /* so ids from outside it mean something in this world */
    bool keeps_ids; /* whatever ids the libraries hold; see checkpoint.c */
    bool has_clock;
    qv_fact clock;
    uint64_t run; /* 0 if it names none */
    id_list entities, spares, successors;

    image_column *columns;
    uint32_t column_count, column_capacity;
    link_column *link_columns;
    uint32_t link_column_count, link_column_capacity;
    map column_by_record; /* an index into one of those two, plus one */

    saved_page **pages;
    uint32_t page_count, page_capacity;

    place_fact *places;
    uint32_t place_count, place_capacity;

    qv_fact *facts; /* the other kinds, which own what they point at */
    uint32_t fact_count, fact_capacity;

    /* validate.c: where each entity is in `entities`, plus one. */
    bool checked;
    uint32_t slot_count;
    uint32_t *by_slot; /* for a whole world */
    map by_id;         /* for a subtree, whose ids are only labels */
};

static inline bool qv__image_is_whole(const qv_image *image) {
    return image->entities.count > 0 && image->entities.ids[0] == QV_WORLD;
}

/* The entity's index in `entities` plus one, or 0 if it is not there. For a checked image. */
uint32_t qv__image_find(const qv_image *image, qv_entity e);

/* Adds a copy of the value, or zeros. */
qv_status qv__add_to_column(qv_world *w, image_column *c, qv_entity e, const void *value);
void qv__free_column(qv_world *w, const image_column *c);

/* For EACH_ROW. */
typedef struct column_cursor {
    const image_column *column;
    const value_block *block;
    uint32_t index;
    qv_entity entity;
    void *value;
} column_cursor;

static inline bool qv__next_row(column_cursor *r) {
    if (!r->block || ++r->index == r->block->count) {
        r->block = r->block ? r->block->next : r->column->first;
        r->index = 0;
    }
    if (!r->block || r->block->count == 0) return false;
    r->entity = r->block->ids[r->index];
    r->value = r->block->values + (size_t)r->index * r->column->record->pool.size;
    return true;
}

#define EACH_COLUMN(c, image)                                                                      \
    for (const image_column *c = (image)->columns;                                                 \
         c && c < (image)->columns + (image)->column_count; c++)
#define EACH_LINK_COLUMN(c, image)                                                                 \
    for (const link_column *c = (image)->link_columns;                                             \
         c && c < (image)->link_columns + (image)->link_column_count; c++)

/* NULL if the image has no value of the type. */
static inline const void *qv__first_saved_value(const qv_image *image, const qv_type *type) {
    const type_record *r = qv__known(image->world, type);
    const map_value *number = r ? qv__map_find(&image->column_by_record, qv__key(r, 0)) : NULL;
    column_cursor row = {.column = number ? &image->columns[number->number - 1] : NULL};
    return number && qv__next_row(&row) ? row.value : NULL;
}

/* NULL if the image has no links of the relation. */
static inline link_column *qv__find_link_column(const qv_image *image, const type_record *r) {
    const map_value *number = qv__map_find(&image->column_by_record, qv__key(r, 0));
    return number ? &image->link_columns[number->number - 1] : NULL;
}

/* validate_links.c: once the entities are indexed. */
qv_status qv__check_links(const qv_image *image, qv_fault *fault);

#define EACH_ROW(r, c) for (column_cursor r = {.column = (c)}; qv__next_row(&r);)

/* Whether the type is some crowd's `.state`, or that of its members' data. */
bool qv__crowds_hold(qv_world *w, const qv_type *type);

/* The same of one crowd, or whether it listens for the type. */
struct qv_crowd;
bool qv__crowd_uses(const struct qv_crowd *c, const qv_type *type);

/* The first gives `kept` copies of what the fact points at. The second frees them, and is needed
 * even if the first fails. */
qv_status qv__copy_fact(qv_world *w, qv_fact *kept, const qv_fact *f);
void qv__free_fact(qv_world *w, const qv_fact *f);

/* Says what is wrong with an image, and gives QV_INVALID. */
qv_status qv__image_fault(qv_world *w, qv_fault *fault, const char *format, ...) PRINTF_LIKE(3, 4);

/* Makes sure that a fault which was asked for holds something, and gives `status`. */
qv_status qv__fill_fault(qv_fault *fault, qv_status status);

#endif
