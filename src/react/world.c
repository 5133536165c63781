/* Making, clearing and destroying worlds. */
#include <quiver/entity.h>

#include "react/call.h"
#include "react/guard.h"
#include "react/report.h"
#include "react/teardown.h"
#include "react/witness.h"
#include "store/hierarchy.h"

#define LARGEST_VALUE_LIMIT ((size_t)1 << 28)

static bool set_up(qv_world *w, const qv_world_desc *desc, allocator a) {
    w->on_error = desc->on_error ? desc->on_error : qv__print_error;
    w->user = desc->user;
    w->value_limit = desc->value_limit ? desc->value_limit : (size_t)64 << 10;
    if (w->value_limit > LARGEST_VALUE_LIMIT) w->value_limit = LARGEST_VALUE_LIMIT;
    w->arena.limit = desc->queue_limit ? desc->queue_limit : (size_t)1 << 30;
    w->observers.item_size = sizeof(observer);
    w->cleanups.item_size = sizeof(cleanup);
    w->gate = &qv__state_gate;
    w->task = &w->root;
    w->edits_end = &w->edits;
    w->due_end = &w->due;
    qv__list_init(&w->agenda);
    qv__list_init(&w->settled);
    qv__guard_init(w, desc);
    qv__subject_init(w, &w->any, NULL);

    if (!qv__store_init(&w->store, a) || !RESERVE(&a, w->subjects, w->subject_capacity, 1))
        return false;
    w->subjects[w->subject_count++] = &w->any;
    w->scratch = qv__alloc_aligned(&a, w->value_limit, LARGEST_ALIGN);
    return w->scratch && !qv__subject_for(w, qv_type_of(qv_name), 0, "qv_world_create", &w->names);
}

static void free_memory(qv_world *w) {
    allocator a = *qv__allocator(w);
    for (uint32_t i = 0; i < w->subject_count; i++) qv__subject_free(w, w->subjects[i]);
    qv__free(&a, w->subjects);
    qv__free(&a, w->by_number);
    qv__free_aligned(&a, w->scratch);
    qv__slab_free(&w->observers, &a);
    qv__slab_free(&w->cleanups, &a);
    qv__table_free(&w->activities, &a);
    qv__free(&a, w->relay.legs);
    qv__lender_free(&w->lender, &a);
    qv__map_free(&w->bookmarks, &a);
    qv__table_free(&w->watchers, &a);
    qv__table_free(&w->ties, &a);
    qv__map_free(&w->leashes, &a);
    qv__map_free(&w->settled_by_target, &a);
    qv__map_free(&w->guard.tallies, &a);
    qv__arena_free(&w->arena, &a);
    qv__store_free(&w->store);
    qv__free(&a, w);
}

qv_world *qv_world_create_sized(const qv_world_desc *given, size_t size) {
    qv_world_desc spare = {0};
    const qv_world_desc *desc = given ? qv__descriptor(given, size, &spare, sizeof spare) : &spare;
    if (!desc) return NULL;
    allocator a = {desc->resize ? desc->resize : qv__resize_with_libc, desc->user};
    qv_world *w = qv__alloc_zeroed(&a, sizeof *w);
    if (!w) return NULL;
    if (!set_up(w, desc, a)) {
        free_memory(w);
        return NULL;
    }
    qv__trace_from_environment(w);
    return w;
}

void *qv_world_user(const qv_world *w) { return w->user; }

static void run_remove_hooks(qv_world *w, uint32_t slot) {
    qv__run_parting_hooks(w, qv__entity_at(qv__entities(w), slot), HOOK_REMOVE);
}

/* The world's own entity comes last, so that resources outlast what relies on them. */
static void for_each_entity(qv_world *w, void (*visit)(qv_world *, uint32_t)) {
    for (uint32_t slot = qv__entities(w)->count; slot-- > QV_WORLD;) {
        if (!qv__flagged(qv__entities(w), slot, ENTITY_DEAD)) visit(w, slot);
    }
}

void qv__world_close(qv_world *w) {
    for (size_t i = 0; i < PART_COUNT; i++) {
        if (w->parts[i] && w->parts[i]->close) w->parts[i]->close(w, w->parts[i]);
    }
    for_each_entity(w, qv__end_what_it_owns);
    qv__end_cleanups(w);
    qv__end_observers(w);
    if (w->has_hooks) for_each_entity(w, run_remove_hooks);
    for_each_entity(w, qv__bury);
    for (uint32_t i = 0; i < w->subject_count; i++) {
        qv__release(w, w->subjects[i]->hooks.release, w->subjects[i]->hooks.user);
    }
    for (uint32_t i = 0; i < w->subject_count; i++) qv__scratch_clear(w, w->subjects[i]);
    qv__free_retired(w);
    for (size_t i = 0; i < PART_COUNT; i++) {
        if (w->parts[i]) w->parts[i]->free(w, w->parts[i]);
    }
    free_memory(w);
}

void qv_world_destroy(qv_world *w) {
    if (!w || w->doomed) return;
    qv_status status = qv__begin_ending(w);
    if (!status) {
        w->doomed = true;
        w->refusal = QV_CLOSED;
        qv__guard_exhaust(w);
    }
    qv__end(w, status);
}

qv_status qv__world_unpin(qv_world *w) {
    w->pins--;
    if (!w->doomed) return QV_OK;
    if (w->pins == 0 && w->awaits_unpin) {
        w->awaits_unpin = false;
        qv__world_close(w);
    }
    return QV_CLOSED;
}

static qv_status request_clearing(qv_world *w) {
    const entities *es = qv__entities(w);
    qv_status status = QV_OK;
    for (uint32_t slot = QV_WORLD + 1; slot < es->count && !status; slot++) {
        if (qv__entity_unlisted(es, slot) || qv__parent_slot(&w->store, slot) > QV_WORLD) continue;
        status = qv_despawn(w, qv__entity_at(es, slot));
    }
    for (uint32_t rank = NO_RANK;
         !status && (rank = qv__rank_below(es, QV_WORLD, rank)) != NO_RANK;) {
        const subject *s = qv__ranked(w, rank);

        /* A derived state goes with its sources. */
        if (!(s->traits & TRAIT_DERIVED)) status = qv_remove_value(w, QV_WORLD, s->type);
    }
    return status;
}

qv_status qv_world_clear(qv_world *w) {
    qv_status status = qv__begin(w);
    if (!status) status = request_clearing(w);
    return qv__end(w, status);
}
