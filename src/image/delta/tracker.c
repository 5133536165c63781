/* Making a tracker, and taking note of what changes. */
#include "image/delta/tracker.h"

#include "base/text.h"
#include "executor/attempt.h"
#include "executor/task_stack.h"
#include "loop/timer.h"
#include "machine/crowd/crowd.h"
#include "world/edit_marks.h"

bool qv__note_in(change_tracker *t, bit_set *set, uint32_t number) {
    if (!qv__bit_set_reserve(set, &t->allocator, number)) return false;
    qv__bit_set_add(set, number);
    return true;
}

/* The mark then stands for the removal. */
static void note_erased(mark_set *marks, uint32_t slot) {
    if (slot / 64 < marks->slots.word_count) qv__bit_set_add(&marks->slots, slot);
}

tracked_type *qv__tracked_type(change_tracker *t, const type_record *r) {
    if (!RESERVE(&t->allocator, t->types, t->type_capacity, (size_t)r->index + 1)) return NULL;
    while (t->type_count <= r->index) t->types[t->type_count++] = NULL;
    tracked_type **place = &t->types[r->index];
    if (!*place) *place = qv__alloc_zeroed(&t->allocator, sizeof **place);
    if (*place) (*place)->marks.erased = note_erased;
    return *place;
}

tracked_crowd *qv__tracked_crowd(change_tracker *t, const qv_crowd *c) {
    tracked_crowd *found = qv__map_pointer(&t->by_crowd, qv__key(c, 0));
    if (found || !qv__map_reserve(&t->by_crowd, &t->allocator, 1)) return found;
    found = qv__alloc_zeroed(&t->allocator, sizeof *found);
    if (!found) return NULL;
    found->crowd = (qv_crowd *)c;
    qv__list_insert_before(&t->crowds, &found->link);
    return qv__map_ensure(&t->by_crowd, &t->allocator, qv__key(c, 0))->pointer = found;
}

void qv__forget_crowd(change_tracker *t, tracked_crowd *c) {
    if (c->crowd) qv__map_remove(&t->by_crowd, qv__key(c->crowd, 0));
    qv__list_remove(&c->link);
    qv__bit_set_free(&c->slots, &t->allocator);
    qv__free(&t->allocator, c->name);
    qv__free(&t->allocator, c);
}

static void free_set(change_tracker *t, bit_set *set) {
    qv__bit_set_free(set, &t->allocator);
    *set = (bit_set){0};
}

void qv__forget_notes(change_tracker *t) {
    const allocator *a = &t->allocator;
    t->is_following = t->has_notes = false;
    for (uint32_t i = 0; i < t->type_count; i++) {
        tracked_type *type = t->types[i];
        if (type && type->marks.in_pool.link) {
            qv__remove_mark_set(qv__record_at(t->world, i), &type->marks);
        } else if (type) {
            free_set(t, &type->marks.slots);
        }
        qv__free(a, type);
    }
    t->type_count = t->told_count = t->ended_tie_count = t->live_count = 0;
    free_set(t, &t->entities);
    free_set(t, &t->timers);
    free_set(t, &t->told_timers);
    free_set(t, &t->owners);
    qv__map_clear(&t->told_ties, a);
    EACH_IN_LIST(link, &t->crowds) qv__forget_crowd(t, CONTAINER_OF(link, tracked_crowd, link));
    qv__free_extras(&t->extras);
    t->extras = (extra_list){.world = t->world};
}

/* A write may be under way, so the mark sets stay until the next delta. */
void qv__tracker_start_over(change_tracker *t) { t->is_following = false; }

/* It cancels no block or trial, since a journal's replay has no database and would keep that. */
void qv__report_unstored(change_tracker *t, const char *why) {
    map_value *told = qv__map_ensure(&t->reported, &t->allocator, (map_key){1, qv__hash_text(why)});
    if (told && told->number++) return;
    bool was_logging = qv__is_logging(t->world);
    qv__set_attempt(t->world, qv__attempt(t->world), false);
    qv__report_at(t->world, NULL, QV_MISUSE, "the database cannot keep it all: %s", why);
    qv__set_attempt(t->world, qv__attempt(t->world), was_logging);
}

static void check_callback(change_tracker *t, item_kind kind, const void *item, bool has_owner) {
    message why;
    qv__message_clear(&why);
    if (qv__explain_if_lost(t->world, kind, item, has_owner, &why))
        qv__report_unstored(t, why.text);
}

bool qv__note_timer_owner(change_tracker *t, uint32_t index, uint32_t slot) {
    uint32_t known = t->timer_owner_capacity;
    if (!RESERVE(&t->allocator, t->timer_owners, t->timer_owner_capacity, (size_t)index + 1))
        return false;
    while (known < t->timer_owner_capacity) t->timer_owners[known++] = 0;
    t->timer_owners[index] = slot;
    return true;
}

static bool note_ended_tie(change_tracker *t, const tie *ended) {
    const map_value *serial = qv__map_find(&t->told_ties, qv__key(ended, 0));
    if (!serial) return true;
    if (!RESERVE(&t->allocator, t->ended_ties, t->ended_tie_capacity,
                 (size_t)t->ended_tie_count + 1))
        return false;
    t->ended_ties[t->ended_tie_count++] = serial->number;
    qv__map_remove(&t->told_ties, qv__key(ended, 0));
    return true;
}

/* One note serves for all of a name, so reloads take no more memory while the disk is full. */
static bool has_ended_crowd(change_tracker *t, const char *name) {
    EACH_IN_LIST(link, &t->crowds) {
        const tracked_crowd *other = CONTAINER_OF(link, tracked_crowd, link);
        if (other->name && strcmp(other->name, name) == 0) return true;
    }
    return false;
}

static bool note_crowd(change_tracker *t, item_kind kind, const qv_crowd *c, uint32_t slot) {
    tracked_crowd *tracked = qv__tracked_crowd(t, c);
    if (!tracked) return false;
    if (kind == ITEM_MEMBER) return qv__note_in(t, &tracked->slots, slot);
    tracked->has_stepped = true;
    if (kind == ITEM_CROWD_STEP) return true;
    if (!c->binding.name || has_ended_crowd(t, c->binding.name)) {
        qv__forget_crowd(t, tracked);
        return true;
    }
    qv__map_remove(&t->by_crowd, qv__key(c, 0));
    tracked->crowd = NULL;
    tracked->name = qv__copy_string(&t->allocator, c->binding.name);
    return tracked->name;
}

/* Whether the item is, or may come to be, in a row. */
static bool is_of_interest(const change_tracker *t, item_kind kind, const void *item,
                           uint32_t number) {
    if (kind == ITEM_ENTITY) return number;
    if (kind == ITEM_LINK) {
        uint32_t index = qv__record_of(((const relation *)item)->values)->index;
        return index < t->type_count && t->types[index] && t->types[index]->is_followed;
    }
    if (kind != ITEM_NEW_TIMER && kind != ITEM_TIMER) return kind < ITEM_NEW_OBSERVER;
    const timer *it = item;
    return !it->made.marked && (!it->run || qv__bit_set_has(&t->told_timers, it->item.index + 1));
}

static bool note(change_tracker *t, item_kind kind, const void *item, uint32_t number) {
    const timer *as_timer = item;
    const relation *rel = item;
    switch (kind) {
    case ITEM_ENTITY: return qv__note_in(t, &t->entities, number);
    case ITEM_LINK:
        return qv__note_in(t, &t->types[qv__record_of(rel->values)->index]->marks.slots, number);
    case ITEM_NEW_TIE: return !number || qv__note_in(t, &t->owners, number);
    case ITEM_ENDED_TIE: return note_ended_tie(t, item);
    case ITEM_NEW_TIMER:
        return qv__note_timer_owner(t, as_timer->item.index, number) &&
               qv__note_in(t, &t->timers, as_timer->item.index + 1);
    case ITEM_TIMER: return qv__note_in(t, &t->timers, as_timer->item.index + 1);
    default: return note_crowd(t, kind, item, number);
    }
}

static void on_item(item_follower *self, item_kind kind, const void *item, uint32_t number) {
    change_tracker *t = CONTAINER_OF(self, change_tracker, follower);
    qv_world *w = t->world;
    if (kind == ITEM_RESTORE) {
        qv__forget_notes(t);
    } else if (kind == ITEM_WORLD_END) {
        self->storage->world_ends(self->storage, qv__is_at_rest(w));
    } else if (kind >= ITEM_NEW_OBSERVER ||
               (kind == ITEM_NEW_TIMER && ((const timer *)item)->run)) {
        check_callback(t, kind, item, number);
    } else if (t->is_following && is_of_interest(t, kind, item, number)) {
        t->has_notes = true;
        t->is_following = note(t, kind, item, number);
    }
}

static bool needs_turn(item_follower *self) { return self->storage->needs_turn(self->storage); }

bool qv__note_new_versions(change_tracker *t) {
    bool has_any = false;
    for (uint32_t i = 0; i < t->type_count; i++) {
        tracked_type *type = t->types[i];
        if (!type || !type->is_told) continue;
        type->has_changed |= type->version != qv__version_of(qv__record_at(t->world, i)->type);
        has_any |= type->has_changed;
    }
    return has_any;
}

/* A type may change and change back between two deltas, and lose values on the way. */
static void before_type_changes(void *tracker) {
    change_tracker *t = tracker;
    t->follower.storage->give_up_deltas(t->follower.storage);
    qv__note_new_versions(t);
}

change_tracker *qv__tracker_create(qv_world *w, world_storage *storage,
                                   const qv_type *const *skip) {
    allocator a = *qv__allocator(w);
    a.meters = NULL;
    qv_image *sentinel = qv_image_create(w);
    change_tracker *t = sentinel ? qv__alloc(&a, sizeof *t) : NULL;
    if (!t) {
        qv_image_destroy(sentinel);
        return NULL;
    }
    *t = (change_tracker){.follower = {on_item, needs_turn, storage},
                          .world = w,
                          .allocator = a,
                          .skip = skip,
                          .sentinel = sentinel,
                          .extras.world = w};
    qv__list_init(&t->crowds);
    qv__image_lend(sentinel, before_type_changes, t);
    qv__store(w)->follower = &t->follower;
    return t;
}

void qv__tracker_check_callbacks(change_tracker *t) {
    qv_fault fault;
    if (qv_can_save(t->world, QV_WORLD, t->skip, &fault) == QV_PENDING)
        qv__report_unstored(t, fault.text);
}

void qv__tracker_destroy(change_tracker *t) {
    if (!t) return;
    allocator a = t->allocator;
    qv__store(t->world)->follower = NULL;
    qv__forget_notes(t);
    qv_image_destroy(t->sentinel);
    qv__map_free(&t->reported, &a);
    qv__map_free(&t->told_ties, &a);
    qv__map_free(&t->by_crowd, &a);
    qv__free(&a, t->types);
    qv__free(&a, t->told_ids);
    qv__free(&a, t->timer_owners);
    qv__free(&a, t->ended_ties);
    qv__free(&a, t->live_extras);
    qv__free(&a, t);
}
