/* An extra is something of a library's own that an image holds under a key; internal.h says how a
 * library gives them. An extra_list is all that a world has just now. */
#ifndef QV_IMAGE_EXTRAS_H
#define QV_IMAGE_EXTRAS_H

#include "image/image.h"
#include "image/subset.h"
#include "internal_storage.h"

typedef struct listed_extra {
    extra_desc it;               /* the key is a copy */
    const qv_fact *saved;        /* NULL if it is new since the image */
    const uint64_t *live_number; /* see qv__add_live_extra */
    bool resumed;                /* its timer has been given the saved time */
} listed_extra;

struct extra_list {
    qv_world *world;
    const qv_image *image; /* may be NULL */
    listed_extra *items;
    uint32_t count, capacity;
    uint32_t *timers; /* the indexes of those that have a timer */
    uint32_t timer_count, timer_capacity;
    map by_key, by_timer; /* an index plus one */
    map saved;            /* the facts of the image, by key */
    const char *source;   /* the name that begins the keys of the one being asked, or NULL */
    bool paired;          /* some were found in the image, so it lists what it knew of */
};

/* Pairs them with those of `image`, which may be NULL. The list must be freed even if this fails.
 */
qv_status qv__list_extras(qv_world *w, extra_list *extras, const qv_image *image, bool restores);
void qv__free_extras(extra_list *extras);

/* The same in two halves, with no image. The second stays good until the count changes. */
qv_status qv__list_extras_of_crowds(qv_world *w, extra_list *extras);
qv_status qv__list_extras_of_sources(qv_world *w, extra_list *extras);
uint64_t qv__count_of_extras_changes(const qv_world *w);

/* Adds the extras that only a checkpoint has, while one is in use. */
typedef qv_status checkpoint_lister(extra_list *extras, bool restores);
qv_status qv__set_checkpoint_lister(qv_world *w, checkpoint_lister *lister);

extra_source *qv__oldest_extra_source(const qv_world *w);

/* Both give NULL if there is none. The second takes a NULL list too. */
listed_extra *qv__find_extra(const extra_list *extras, const char *key);
const char *qv__key_of_timer(const extra_list *extras, qv_timer timer);

/* Whether the image knew of such extras, so that one which it lacks is new since. */
static inline bool qv__is_paired(const extra_list *extras, const char *key) {
    return extras->paired || qv__is_of_mod(key);
}

qv_fact qv__fact_of_extra(const listed_extra *e);
qv_status qv__describe_extras(const subset *v);

bool qv__has_extra_source(const qv_world *w, const char *name);

/* Where the world keeps the image of set_aside.h. NULL if it has no place, and `makes` none. */
qv_image **qv__set_aside_place(qv_world *w, bool makes);

#endif
