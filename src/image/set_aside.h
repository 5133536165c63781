/* A fact is *set aside* while the mod that it needs is off: a member of one of the mod's crowds, or
 * one of its extras. The world keeps those in an image of its own, and tells them with the rest. */
#ifndef QV_IMAGE_SET_ASIDE_H
#define QV_IMAGE_SET_ASIDE_H

#include "image/extras.h"

/* NULL if nothing ever has been. */
static inline qv_image *qv__set_aside(qv_world *w) {
    qv_image **place = qv__set_aside_place(w, false);
    return place ? *place : NULL;
}

/* The tag of the mod whose extra, or extra's timer, it is, if that mod is off; or NULL. */
const qv_type *qv__absent_source(qv_world *w, const qv_fact *f);

/* Whether it is about a mod's crowd that the world lacks. */
bool qv__needs_absent_crowd(qv_world *w, const qv_fact *f);

/* Tells the members and their details, or the extras. */
qv_status qv__describe_set_aside(const subset *v, bool extras);

uint32_t qv__set_aside_count(qv_world *w);

/* set_aside_write.c */

/* Copies the facts of the crowd's members. `first` is what qv__set_aside_count gave before that.
 * The second takes the copying back, and the third has those members leave, as in a load. */
qv_status qv__set_aside_members(struct qv_crowd *c);
void qv__cut_set_aside(qv_world *w, uint32_t first);
void qv__remove_set_aside_members(qv_world *w, uint32_t first);

/* Copies the facts of a member that has come with a prefab. */
qv_status qv__add_to_set_aside(const qv_image *member);

/* For a restore. The first copies what the image has to set aside, and may give NULL for none. The
 * second puts that in place of what the world had, and needs no memory. */
qv_status qv__copy_to_set_aside(const qv_image *image, qv_image **copy);
void qv__replace_set_aside(qv_world *w, qv_image *copy);

#endif
