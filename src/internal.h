/* What the optional libraries may ask of the core besides its public API. It is not installed. */
#ifndef QV_INTERNAL_H
#define QV_INTERNAL_H

#include <quiver/derived.h>
#include <quiver/hook.h>
#include <quiver/image.h>
#include <quiver/input.h>
#include <quiver/mod.h>
#include <quiver/signal.h>
#include <quiver/state.h>
#include <quiver/tick.h>
#include <quiver/timer.h>
#include <string.h>

#include "base/compiler.h"
#include "base/fields.h"
#include "base/list.h"
#include "base/provenance.h"
#include "base/time.h"

/* qv_report, formatted, and begun with the site's file and line if it has them. */
QV_API COLD qv_status qv__report_at(qv_world *w, const char *site, qv_status status,
                                    const char *format, ...) PRINTF_LIKE(4, 5);

/* Gives true, having reported it, if a call's descriptor is NULL. */
static inline bool qv__is_missing(qv_world *w, const void *desc, const char *call) {
    if (UNLIKELY(!desc)) qv__report_at(w, NULL, QV_MISUSE, "%s: the descriptor is NULL", call);
    return !desc;
}

/* qv_report, followed by the chain of reactions that led to the running callback. */
QV_API qv_status qv__report_with_causes(qv_world *w, qv_status status, const char *text);

/* What qv_last_status gives. */
QV_API void qv__record_status(qv_world *w, qv_status status);

/* The number of the tree that is running or being batched, as in its notices; 0 at rest. */
QV_API uint64_t qv__current_tree(const qv_world *w);

/* Who a callback that is made now is made by. */
QV_API maker qv__current_maker(const qv_world *w);

/* Has the caller's code count as `who`, but not the callbacks that it sets off. Give the result
 * back, at the same depth of calls and batches, to end that. */
QV_API uint8_t qv__swap_maker(qv_world *w, uint8_t who);

/* That of a callback which is made now, with this `.transient` and `.owner`. */
QV_API provenance qv__provenance(const qv_world *w, bool marked, const qv_owner *owner);

/* The meter hears of the world's allocations until it is removed. */
struct memory_meter;
QV_API void qv__add_meter(qv_world *w, struct memory_meter *m);
QV_API void qv__remove_meter(qv_world *w, const struct memory_meter *m);

/* For the world's own thread. Unlike qv_alloc, it is metered. */
QV_API const struct allocator *qv__world_allocator(const qv_world *w);

/* Zeroed memory that lasts as long as the world, or NULL. The same key gives the same block again,
 * and must come with the same size. */
QV_API void *qv__lasting_block(qv_world *w, const char *key, size_t size);

/* A hidden type works as before, but is neither found, listed nor saved. */
QV_API void qv__hide_type(qv_world *w, const qv_type *type, bool hidden);

/* Has a cleanup with no owner run before anything else ends, while the world can still be saved. */
QV_API void qv__make_cleanup_early(qv_world *w, qv_cleanup cleanup);

/* Says whose call a library's cleanup is for, so that it runs when that plugin is unloaded. */
QV_API void qv__set_cleanup_site(qv_world *w, qv_cleanup cleanup, const char *site);

/* Whether the world can be saved or restored just now. */
QV_API bool qv__is_at_rest(qv_world *w);

/* Whether nothing is under way but a trial, and the tiers from `end_tier` on. */
bool qv__is_idle(qv_world *w, unsigned end_tier);

/* Empties every undo stack. */
QV_API void qv__clear_undo_stacks(qv_world *w);

/* qv_find, but QV_NONE if several entities have the name. */
QV_API qv_entity qv__find_only(qv_world *w, const char *name);

/* The check with which restoring and spawning begin. */
QV_API qv_status qv__image_check(qv_image *image, qv_fault *fault);

/* qv_image_capture, without the test of qv_can_save. */
QV_API qv_image *qv__capture_facts(qv_world *w, qv_entity top, const qv_type *const *skip);

/* An extra is something of a library's own that goes in every image of a whole world. A restore
 * pairs it with the saved extra of the same key. */
typedef struct extra_desc {
    const char *key;
    uint64_t number;

    /* The library holds this id, so the saved entity takes it. If none was saved, it is kept. */
    qv_entity entity;

    /* It is given the saved timer's time, or ended if that had ended. `number` is then unused. */
    qv_timer timer;

    /* In place of `entity`, one that it only names. If that was given a component which the image
     * lacks, and the extra is new since the image or `is_always_given`, the value is kept. */
    qv_entity subject;
    const qv_type *gives;
    bool is_always_given;
} extra_desc;

typedef struct extra_list extra_list;

/* A source is asked for its extras in a save, and before and after a restore. The last time it
 * `restores` as well: it takes what it wants from the saved ones, and starts any timers that have
 * ended. Keys are its own, as they begin with its `name`, unless it is the oldest that is no mod.
 */
typedef struct extra_source {
    struct extra_source *next;
    const char *name;
    qv_status (*list_extras)(struct extra_source *self, extra_list *into, bool restores);

    /* Has it hold other ids for its entities, which are in the world under those already. */
    qv_status (*change_ids)(struct extra_source *self, qv_remap_fn *new_id, void *user);
} extra_source;

/* For `list_extras`. The first copies the key. The second gives NULL unless the image has it. */
QV_API qv_status qv__add_extra(extra_list *into, const extra_desc *it);
QV_API const qv_fact *qv__saved_extra(const extra_list *extras, const char *key);

/* Goes through the saved extras whose keys may be the source's, and gives each key as it would. */
QV_API const qv_fact *qv__next_saved_extra(const extra_list *extras, const qv_fact *after,
                                           const char **key);

/* Remove it at the latest in one of the world's cleanups. One that was never added is ignored. */
QV_API qv_status qv__add_extra_source(qv_world *w, extra_source *source);
QV_API void qv__remove_extra_source(qv_world *w, extra_source *source);

/* Tells an image's facts again. It may be called on any thread. */
QV_API qv_status qv__image_describe(const qv_image *image, qv_fact_fn *tell, void *user);

/* Says that another thread is reading the image. `await` returns once it has finished. */
QV_API void qv__image_lend(qv_image *image, void (*await)(void *reader), void *reader);

/* The name that the world's saves give their run, which is never 0. A replay joins the run that was
 * recorded, so that its loads do as they did. */
QV_API uint64_t qv__run_name(qv_world *w);
QV_API void qv__join_run(qv_world *w, uint64_t name);

/* A checkpoint is the image that a journal starts from; see image/checkpoint.h. The first call
 * comes once the world is set up. While one is in use, describing the world gives a checkpoint, and
 * qv_can_save asks whether there can be one. The last takes the image. */
QV_API qv_status qv__note_set_up(qv_world *w);
QV_API void qv__use_checkpoint(qv_world *w, bool is_in_use);
QV_API bool qv__is_checkpoint(const qv_world *w);
QV_API qv_status qv__start_from_checkpoint(qv_image *image, const qv_type *const *keep,
                                           qv_fault *fault);

/* Gives an entity the member that is the image's first fact, with its details and with ids as they
 * are. From outside, that is one QV_INPUT_MACHINE, with this `call`. */
qv_status qv__add_saved_member(qv_image *image);
#define MEMBER_IS_RESTORED "restore"

/* Has an image that was read count as captured from its world. */
void qv__mark_captured(qv_image *image);

/* How often the world has been restored. Code that follows the world by its notices must read it
 * afresh when this changes. */
QV_API uint64_t qv__restore_count(const qv_world *w);

/* A script, as a world's input knows it. */
typedef struct script_link {
    list link;
    uint32_t number; /* 0 if it was opened during a recording */

    /* The files that it is running. Loading them once makes it as it is now, but for its data. */
    qv_source *sources;
    size_t source_count;
    bool was_reloaded;
    bool is_recalled; /* a journal has chosen them */
    qv_mod *mod;      /* NULL if it has no name */

    /* With no sources, it unloads its mod. */
    qv_status (*load)(struct script_link *self, const qv_source *sources, size_t count);

    /* After a replay, loads the program's own version if that is not the one running. */
    void (*catch_up)(struct script_link *self);
} script_link;

/* It stays until it is taken out of the list. NULL gives the first, and the last gives NULL. */
QV_API void qv__link_script(qv_world *w, script_link *s);
QV_API script_link *qv__next_script(qv_world *w, const script_link *after);

/* Around a load, unless the first refuses it. The second is given the files that it read, or NULL
 * if it was a mod's unloading. */
QV_API qv_status qv__begin_script_load(qv_world *w, const script_link *s);
QV_API qv_status qv__end_script_load(qv_world *w, const script_link *s, const qv_source *sources,
                                     size_t count);
QV_API qv_status qv__admit_script_close(qv_world *w, const script_link *s);

/* After a replay, has each script whose files the journal chose catch up. */
QV_API qv_status qv__catch_up_scripts(qv_world *w);

/* What the core needs to know of a world's journal, from its opening on. */
typedef struct input_keeper {
    const qv_type *const *skip;
    bool has_replay; /* that is yet to end */

    /* The files that a script's first load must run for a replay to match, or NULL. */
    const qv_source *(*recall)(const struct input_keeper *self, uint32_t script, size_t *count);
} input_keeper;

QV_API void qv__set_input_keeper(qv_world *w, const input_keeper *keeper);
QV_API const input_keeper *qv__input_keeper(const qv_world *w);

/* qv_register, for types that a journal can always read back. */
QV_API qv_status qv__register_library_types(qv_world *w, const qv_type *const *types);

/* Whether input is being recorded, and whether a recorded input is running again. */
QV_API bool qv__is_recording(const qv_world *w);
QV_API bool qv__is_feeding(const qv_world *w);

/* While this is set, the callbacks that are made are late (see world/gate.h), even before a journal
 * starts. Set it within a batch, so that no callback runs meanwhile. */
QV_API void qv__make_late(qv_world *w, bool late);

/* Starts a late timer, whose changes are recorded as input. A replay has those, so there it only
 * releases `user`, and gives a zero handle with QV_OK. */
QV_API qv_timer qv__start_late_timer(qv_world *w, const qv_timer_desc *desc);

/* For a change that a replay could not work out. It is made at once, unless a journal would then
 * miss it; in that case a late timer makes it. */
QV_API qv_status qv__run_as_input(qv_world *w, qv_timer_fn *run, qv_entity target);

/* The mailbox's posts go to this function, as outside code, and are not sent as events. */
typedef void receive_fn(void *user, const void *payload);
struct qv_mailbox;
QV_API void qv__set_receiver(struct qv_mailbox *m, receive_fn *receive, void *user);

/* The world's servers, which are listed so that they can find each other. */
QV_API list *qv__endpoints(qv_world *w);

/* How many trees have been cut short, so that observers have missed notices. */
QV_API uint64_t qv__cut_short_count(const qv_world *w);

/* Whether the running callback is one that a replay runs too, or is running. */
QV_API bool qv__is_in_recorded_callback(const qv_world *w);

/* Says that memory was refused. If that was in an input that is being recorded or fed, the other of
 * the two will not do the same; the second call gives whether it has been so, and forgets it. */
QV_API void qv__note_lack_of_memory(qv_world *w);
QV_API bool qv__take_lack_of_memory(qv_world *w);

/* Whether the world met the type before its journal started, or in a script's load. */
QV_API bool qv__is_known_from_set_up(const qv_world *w, const qv_type *type);

/* qv_checksum, with what is needed to find where two worlds differ. `values` is the sum of the
 * values' hashes, and in the other two each hash is multiplied by a number for its entity or its
 * type. Where all differences share one of those, it is the ratio of the sums' differences. */
typedef struct world_sums {
    uint64_t all;
    uint32_t values, by_entity, by_type;
    size_t fact_count;
} world_sums;

QV_API qv_status qv__sum_world(qv_world *w, const qv_type *const *skip, world_sums *out);

/* Each gives the only one whose values differ between the sums, if there is only one. */
QV_API qv_entity qv__entity_that_differs(qv_world *w, const world_sums *a, const world_sums *b);
QV_API const qv_type *qv__type_that_differs(qv_world *w, const world_sums *a, const world_sums *b);

/* Whether a recorded input is being run again, or the world is being set up for that. */
QV_API bool qv__is_replaying(const qv_world *w);

/* For input that follows an image: counts work from 1 again, and calls what has started 0. */
QV_API void qv__input_renumber(qv_world *w);

/* Whether `test` is true of any request that waits for the state's transition. It is given a set's
 * value or a patch's `user`, with NULL for the other. A NULL test is true of every request. */
typedef bool request_test(const void *value, const void *patch_user, void *user);
QV_API bool qv__any_state_request(qv_world *w, qv_entity e, const qv_type *type, request_test *test,
                                  void *user);

/* qv_now, with nothing lost to rounding. */
QV_API nanos qv__exact_now(qv_world *w);

/* What the clock last showed; qv_now would read it again. */
QV_API nanos qv__time_shown(const qv_world *w);

/* By how much real time was then ahead of it. */
QV_API nanos qv__lead_shown(const qv_world *w);

/* The time that a clock last showed, or if it is to `read` shows now. Gives -1 if it has ended. */
nanos qv__time_of_clock(qv_world *w, qv_clock handle, bool read);

/* A timer's own time, which does not count the time that it has stood still. */
nanos qv__time_of_timer(qv_world *w, qv_timer handle);

/* Whether it is paused, or its entity is disabled. */
bool qv__timer_stands_still(qv_world *w, qv_timer handle);

/* Finds the number at a path such as "size.x"; NULL is for a value that is itself a number. */
QV_API bool qv__find_number(const qv_type *type, const char *path, qv_field *number);

/* qv_tween_start, for a signal whose number only a library can read and write. `user` must last as
 * long as the signal. */
typedef struct number_writer {
    void (*write)(qv_world *w, double number, void *user);
    void *user;
} number_writer;
QV_API qv_timer qv__tween_through(qv_world *w, const qv_tween_desc *desc, double from,
                                  number_writer writer);

/* How fast time passes for a tick, beside real time; 0 while it stands still or has ended. */
QV_API double qv__tick_speed(const qv_world *w, qv_tick handle);

/* From now on, whether entities have this component has no effect on the order of visits. */
QV_API qv_status qv__ignore_in_order(qv_world *w, const qv_type *type);

/* Between these, queries visit in the order under which journals of format version 1 were recorded.
 * Inside a callback, the second leaves that order in use. */
QV_API qv_status qv__begin_version_1_order(qv_world *w);
QV_API void qv__end_version_1_order(qv_world *w);

/* Derived components and changed queries */

/* What a query would see, for a type that the world knows. The read is not tracked. */
QV_API const void *qv__announced_value(qv_world *w, qv_entity e, const qv_type *type);

/* Reports what qv_derive would, other than that the type is derived already. */
QV_API qv_status qv__check_derived(qv_world *w, const qv_derived_desc *desc);

/* Between true and false, nothing is announced. The second may run a tree. */
QV_API void qv__hold_derived(qv_world *w, bool is_held);

/* Wakes the effects and computeds that have noted a read of this type under a key that is no
 * entity's id. The world must know the type. */
void qv__touch_key(qv_world *w, const qv_type *type, uint64_t key);

/* Whether the running function has read too deep, so that it will be run again. */
QV_API bool qv__run_is_postponed(const qv_world *w);

/* Says that the running function has failed for lack of memory. */
QV_API void qv__fail_run(qv_world *w);

/* The most entities that a changed query can visit, in constant time. */
QV_API size_t qv__most_changes(qv_world *w, const qv_query_desc *desc);

/* For a changed query whose caller has not dealt with these after all. It needs no memory. */
QV_API void qv__put_back_changes(qv_world *w, qv_changes changes, const qv_entity *unvisited,
                                 size_t count);

/* Gives a new set the entities of an old one, if they follow one type. It needs no memory. */
QV_API void qv__changes_take_over(qv_world *w, qv_changes changes, qv_changes old);

/* Types whose fields can change
 *
 * A *version* is a hidden type that never changes. A changeable type has the fields of one version
 * at a time, and is one type for its whole life. */

/* What becomes of a field or a constant, at any depth, that the new version cannot hold. */
typedef struct field_rule {
    const char *name;     /* NULL ends a list */
    const char *new_name; /* NULL if its values may be lost */
} field_rule;

/* As qv_type_create. `previous` and `rules` may be NULL. The second's type starts out hidden. */
QV_API const qv_type *qv__version_create(qv_world *w, const qv_type *desc, const qv_type *previous,
                                         const field_rule *rules);
QV_API const qv_type *qv__changeable_type_create(qv_world *w, const qv_type *version);

/* The latest version up to this one that renames something, or NULL. A new version depends on its
 * predecessor through nothing else. */
QV_API const qv_type *qv__last_renaming(const qv_type *version);

/* Any other type is its own version. */
static inline const qv_type *qv__version_of(const qv_type *type) {
    return type->version_ ? type->version_ : type;
}

/* Fills `to` from a value of another version, whose strings and lists it may borrow. Gives the name
 * of a field or a constant that is lost with no rule to allow it, or NULL. The second makes that a
 * refusal. A list for which the source has no memory is left empty. */
QV_API const char *qv__convert_value(const qv_type *version, void *to, qv_value from,
                                     memory_source memory);
QV_API qv_status qv__refuse_loss(qv_fault *fault, const qv_type *type, const char *lost,
                                 const char *holder);

/* Finds a part of a value, whose offset is from the start of the whole, in another version. */
QV_API bool qv__convert_part(qv_field *place, const qv_type *from, const qv_type *to);

/* Edits a matcher, so that it tests the same fields and names in another version. */
QV_API void qv__convert_patterns(qv_pattern *patterns, const qv_type *from, const qv_type *to);

/* A hash of a value's listed fields. */
QV_API uint64_t qv__value_hash(qv_value value);

/* Whether two of a field, given by their addresses, have equal elements. */
QV_API bool qv__fields_equal(const qv_field *f, const void *x, const void *y);

/* List fields; store/items.h explains lending. `type` is the items'. The first replaces an owned
 * list with a copy. The second marks the lists in a copy of a stored value's bytes, which a set is
 * about to be given. The last appends to such a list if that needs no new block. */
struct allocator;
QV_API qv_status qv__assign_list(qv_world *w, const struct allocator *a, const qv_type *type,
                                 void *at, qv_items from);
QV_API void qv__lend_lists(const qv_type *owner, void *value);
QV_API bool qv__is_lent(const qv_items *l);
QV_API bool qv__extend_lent_list(qv_world *w, const struct allocator *a, const qv_type *type,
                                 qv_items *l, const void *item);

/* Tries a matcher on a value, or NULL, that need not be in the world. */
QV_API bool qv__fits_matcher(const qv_pattern *patterns, const void *value);

/* Says that an open script or plugin may change the type. The third frees all that one declared. */
QV_API void qv__declare_type(qv_world *w, const qv_type *type, const void *declarer);
QV_API const void *qv__declarer_of(qv_world *w, const qv_type *type);
QV_API void qv__release_types(qv_world *w, const void *declarer);

/* Whoever keeps a type's address for long counts itself, with 1 and then -1. A plugin cannot come
 * or go meanwhile, as the address of its types changes when it does. */
QV_API void qv__hold_type(qv_world *w, const qv_type *type, int step);

/* Makes a derived state an ordinary one, which keeps its values and may be derived again. */
QV_API void qv__forget_derivation(qv_world *w, const qv_type *type);

/* The rules of this version, which may be NULL, are those that the type's declaration now has. */
QV_API void qv__set_ruling(qv_world *w, const qv_type *type, const qv_type *version);

/* What those, or the rules of the changes so far, say of a name in a file that the type lacks. */
QV_API const char *qv__renamed_in(qv_world *w, const qv_type *type, const char *name);
QV_API bool qv__is_dropped_in(qv_world *w, const qv_type *type, const char *name);

/* A change is made in one batch that was begun at rest. Each call acts at once, on the pool and on
 * all else that holds the type's values or matchers, and tells no observer or hook. It is refused
 * if it would lose a value other than zero. Until the change ends, callbacks may be added, and
 * those may be ended again, but nothing else may be done. After a failure it must be undone. */
typedef struct type_change type_change;
QV_API type_change *qv__type_change_begin(qv_world *w);
QV_API qv_status qv__change_type(type_change *change, const qv_type *type, const qv_type *version,
                                 qv_fault *fault);

/* Gives a sub-state new patterns, a new initial value and a new `.strict`. */
QV_API qv_status qv__change_substate(type_change *change, const qv_substate_desc *desc);

/* Keeps the change or undoes it, and frees it. It needs no memory. NULL is ignored. */
QV_API void qv__type_change_end(type_change *change, bool keep);

/* Replacing callbacks
 *
 * Observers, hooks, timers, ticks and effects that are otherwise equal run in the order of a number
 * that each takes when it is made. */

enum { ORDER_RANGE = 1 << 24 };

/* Sets ORDER_RANGE of those numbers aside, and gives the first. */
QV_API uint64_t qv__reserve_order(qv_world *w);

/* Has what is made from now on count up from `order`. Gives the count that it replaces, which must
 * be put back before any callback runs. */
QV_API uint64_t qv__swap_order(qv_world *w, uint64_t order);

/* Makes a new timer or tick due when the old one is, and in the same order. A timer also takes the
 * old one's pause and period. */
QV_API void qv__timer_take_time(qv_world *w, qv_timer timer, qv_timer old);
QV_API void qv__tick_take_time(qv_world *w, qv_tick tick, qv_tick old);

/* Puts a new system in the old one's place, if they have the same tick and priority. */
QV_API void qv__system_take_place(qv_world *w, qv_system system, qv_system old);

/* Each tells a callback of what exists. The hooks' writes give QV_RESTORING, as after a load. */
QV_API qv_status qv__observer_catch_up(qv_world *w, qv_observer observer);
QV_API qv_status qv__hook_catch_up(qv_world *w, qv_hook hook);
QV_API qv_status qv__effect_run_again(qv_world *w, qv_effect effect);

/* Gives a new crowd the members of an old one of the same name, but for those whose states it
 * lacks, and runs no callback but `.restored`. Where `same` says so of two bodies' `user`, the
 * crowds then share the running routines. So, even after a failure, one must give them up to the
 * other and be destroyed before either runs again. Giving up needs no memory. */
struct qv_crowd;
typedef bool same_body_fn(const void *user, const void *old_user);
QV_API qv_status qv__crowd_copy_members(struct qv_crowd *crowd, struct qv_crowd *old,
                                        same_body_fn *same);
QV_API void qv__crowd_give_up_members(struct qv_crowd *crowd, struct qv_crowd *keeper);

/* Once the old crowd has gone, in a batch: brings the entities' shown states into line, and sends
 * the events that the new chart no longer defers. */
QV_API qv_status qv__crowd_take_over(struct qv_crowd *crowd);

/* The index in one version of a chart of the state that has this one in another. */
struct qv_chart;
QV_API int qv__same_state_in(const struct qv_chart *chart, const struct qv_chart *other, int state);

/* From now on the crowd is not found, saved or stepped, and hears no event. */
QV_API void qv__crowd_set_aside(struct qv_crowd *crowd);

/* Despawns an entity, with no notice if it has nothing. */
QV_API qv_status qv__unspawn(qv_world *w, qv_entity e);

/* Mods
 *
 * src/mod/mod.h says what one is. Its tag's name, and the keys of its extras, are MOD_PREFIX and
 * its name. The names of its crowds are its name, a dot and more. */

#define MOD_PREFIX "mod "
#define MOD_IS_ON "on"     /* the key of an extra that every mod has */
#define TIME_LEFT ", left" /* ends the key of a timer's nanoseconds, while its mod is waiting */
#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
#define MOD_NAME_RULE "must be 1 to 48 letters, digits, underscores or hyphens"
enum { LONGEST_MOD_NAME = 48 };

QV_API bool qv__is_mod_name(const char *name);

static inline bool qv__is_of_mod(const char *name) {
    return strncmp(name, MOD_PREFIX, strlen(MOD_PREFIX)) == 0;
}

static inline bool qv__is_mods_tag(const qv_type *type) {
    return type->mod_ && type->number_ == UINT32_MAX && !type->version_ && !type->changeable_ &&
           qv__is_of_mod(type->name);
}

/* The tag of the known mod with whose name, and a dot, this begins; or NULL. */
QV_API const qv_type *qv__mod_in_name(qv_world *w, const char *name);

/* Finds or makes it. The name must be valid. Gives NULL, unreported, if there is no memory. */
QV_API qv_mod *qv__mod_named(qv_world *w, const char *name);

/* A mod's script or plugin. It is the declarer of their types. */
typedef struct mod_code {
    qv_status (*unload)(struct mod_code *self); /* for qv_mod_unload, which has found it on */
    bool (*end)(struct mod_code *self);         /* ends its callbacks; false leaves it on */
    extra_source *extras;                       /* may be NULL; it is asked while the mod is on */
    script_link *link;                          /* may be NULL */
} mod_code;

/* A mod has one at a time. NULL takes it away, once the mod is off. */
QV_API qv_status qv__give_mod_code(qv_mod *mod, mod_code *code, const char *site);

/* These are for the root, and the first two may give QV_CLOSED. The third is the last step of the
 * second. By itself, it leaves the mod waiting. */
QV_API qv_status qv__switch_mod_on(qv_mod *mod);
QV_API qv_status qv__switch_mod_off(qv_mod *mod);
QV_API void qv__end_mod_code(qv_mod *mod);

/* The mod's state says so, from when it is next off until it is on again. */
QV_API void qv__note_runaway(qv_mod *mod);

/* The extras that the latest load had from a source that was absent; start from NULL. */
QV_API const qv_fact *qv__next_set_aside_extra(qv_world *w, const char *source,
                                               const qv_fact *after);

/* In a batch, gives a mod's crowd the members that one of its name had when the mod was last on. */
QV_API qv_status qv__crowd_take_back_members(struct qv_crowd *crowd);

/* The same in two steps, for a load that may yet fail. Until the second, which needs no memory,
 * the members are still set aside too, so destroying the crowd loses none. */
QV_API qv_status qv__crowd_borrow_members(struct qv_crowd *crowd);
QV_API void qv__crowd_keep_members(struct qv_crowd *crowd);

/* Makes sure that the world can hold the values of a mod's type that a save describes. */
QV_API qv_status qv__hold_saved_type(qv_world *w, const qv_type *saved, qv_fault *fault);

/* A checkpoint cannot load a plugin, so there can be one only while those that are loaded are the
 * ones that set-up loads. The first call comes once the world is set up. */
QV_API void qv__note_plugins_of_set_up(qv_world *w);
QV_API qv_status qv__check_plugins_are_as_set_up(qv_world *w, qv_fault *fault);

/* In a call or a batch. The timer goes on without its `user`, which is released. */
QV_API void qv__timer_let_go(qv_world *w, qv_timer timer);

/* The most callbacks that one tree may run. */
QV_API uint64_t qv__callback_limit(const qv_world *w);

#endif
