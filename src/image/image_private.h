/* The steps of describing and restoring a world, by the file that holds them. */
#ifndef QV_IMAGE_IMAGE_PRIVATE_H
#define QV_IMAGE_IMAGE_PRIVATE_H

#include "base/message.h"
#include "image/extras.h"
#include "image/image.h"
#include "image/subset.h"
#include "internal.h"
#include "world/difference.h"

/* describe_world.c */

/* Reports a world that is not at rest, as a mistake in `call`. */
qv_status qv__require_rest(qv_world *w, const char *call);

/* The first begins with that test. */
qv_status qv__describe_subset(subset v, const char *call);
qv_status qv__describe_at_rest(subset v);

/* change_sets.c */

qv_status qv__describe_change_sets(const subset *v);
/* For what a load keeps though the save lacks it: one component, or with NULL a whole entity. */
qv_status qv__describe_marks_for(const subset *v, qv_entity e, const qv_type *type);

/* The first marks what a restore has changed. The second then gives the saved sets their marks. */
void qv__mark_restored(qv_world *w, const difference *d);
void qv__restore_change_sets(const qv_image *image, const subset *all);

/* describe_links.c */

qv_status qv__describe_links(const subset *v);

/* states.c */

qv_status qv__describe_state_order(const subset *v, qv_entity e);

/* Forgets the entity's states that have no value and own nothing. */
void qv__forget_idle_states(qv_world *w, qv_entity e);

/* Readies the entity to hold the state, as the last of its states. */
qv_status qv__place_state(qv_world *w, qv_entity e, type_record *r);

/* Ends the scopes that the entity's stored values do not fit. */
void qv__recheck_scopes(qv_world *w, qv_entity e);

/* crowds.c */

qv_status qv__describe_members(const subset *v);
qv_status qv__describe_crowd(const subset *v, struct qv_crowd *c, const char *name);
qv_status qv__describe_member_of(const subset *v, struct qv_crowd *c, const char *name,
                                 qv_entity e);
void qv__remove_members(const subset *v);

/* Once the clocks are restored. */
qv_status qv__resume_crowds(qv_world *w);

/* Of one of the image's facts, with its details. */
qv_status qv__restore_member(const qv_image *image, const qv_fact *member);

/* Gives false if the entity has no member. */
struct qv_machine;
bool qv__load_member_of(struct qv_crowd *c, struct qv_machine *m, qv_entity e);

/* For the entity that has been given that member. Its machine may have come to show its states
 * since the image was made. */
qv_status qv__show_unsaved_states(const qv_image *image, const qv_fact *member, qv_entity e);

/* clocks.c */

qv_status qv__describe_clock(const subset *v);
qv_status qv__describe_other_clocks(const subset *v);

/* The fact borrows the clock's name. The second makes the clock if the world lacks it. */
struct event_loop;
struct loop_clock;
qv_fact qv__fact_of_clock(const struct event_loop *l, const struct loop_clock *c, qv_owner owner);
qv_status qv__restore_other_clock(struct event_loop *l, const qv_fact *f);

/* All but the main clock's pause. */
qv_status qv__restore_clocks(const qv_image *image);

/* timers.c */

qv_status qv__describe_timers(const subset *v);
qv_status qv__describe_ticks(const subset *v);
struct timer;
qv_status qv__describe_timer(const subset *v, struct timer *t, qv_owner owner);
qv_status qv__cancel_delayed_events(const subset *v);
qv_status qv__restore_timers_and_extras(const qv_image *image);

/* Starts the timer of a fact, with this time left, by the calls that a program would make. */
qv_status qv__start_saved_timer(qv_world *w, const qv_fact *f, qv_time after);

/* follow_ids.c */

/* Gives an image in which the entities of extras have the ids that their libraries hold, and which
 * has those that are new since. `*changed` is NULL if the image will do as it is. */
qv_status qv__follow_ids(const qv_image *image, const qv_type *const *keep, qv_image **changed);

/* pending.c */

typedef struct pending_item {
    void (*end)(qv_world *w, uint64_t id); /* it may have ended already */
    uint64_t id;
} pending_item;

typedef struct pending_list {
    pending_item *items;
    uint32_t count, capacity;
} pending_list;

/* Finds the callbacks that a load must end. The caller frees the items. */
qv_status qv__list_pending(const subset *v, pending_list *to_end);

/* For an item of a callback that has just been made. If a save would lose it, this says so in `why`
 * and gives true. */
bool qv__explain_if_lost(qv_world *w, item_kind kind, const void *item, bool has_owner,
                         message *why);

/* The same for the data of the crowd's members. */
bool qv__explain_if_data_is_lost(const struct qv_crowd *c, message *why);

/* runs.c */

/* The entity of its QV_FACT_SUCCESSOR, if it needs one. */
qv_entity qv__successor_of(const entities *es, uint32_t slot);
qv_status qv__describe_run(const subset *v);
bool qv__is_of_this_run(const qv_image *image);
void qv__begin_run_from(const qv_image *image);

/* storage.c: refuses a whole world that was saved while other subtrees were put away. */
qv_status qv__check_subtrees(const qv_image *image, qv_fault *fault);

/* pages.c */

qv_status qv__describe_pages(const subset *v);

/* Once the ids are restored, and before the values are. */
qv_status qv__restore_pages(const qv_image *image);

/* image.c: qv_image_add, for a fact that the world has just told. */
qv_status qv__add_captured_fact(const qv_fact *f, void *image);

#endif
