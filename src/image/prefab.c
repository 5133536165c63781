/* Spawning a subtree's image, by the calls that a program would make. */
#include <quiver/link.h>
#include <quiver/reflect.h>

#include "executor/call_frame.h"
#include "executor/error_report.h"
#include "executor/task_stack.h"
#include "image/image_private.h"
#include "loop/other_clocks.h"
#include "world/gate.h"
#include "world/teardown.h"

/* A copy that is being made. It has the tasks that would take it away, so that needs no memory. */
typedef struct instance {
    task undoing, despawn;
    const qv_image_spawn_desc *desc;
    map clocks; /* the copies' ids, by those in the image */
    uint32_t count;
    qv_entity ids[]; /* by their indexes in the image */
} instance;

static void undo_step(qv_world *w, task *t) {
    instance *in = CONTAINER_OF(t, instance, undoing);
    while (t->phase < in->count) {
        qv_entity e = in->ids[t->phase++];
        if (!qv__entity_lacks(qv__entities(w), e, ENTITY_DEAD | ENTITY_DYING)) continue;
        qv__despawn_with(w, e, &in->despawn, TASK_EMBEDDED);
        return;
    }
    qv__task_finish(w, t);
}

static qv_entity translate(const instance *in, qv_entity e) {
    uint32_t number = qv__image_find(in->desc->image, e);
    if (number) return in->ids[number - 1];
    if (e == QV_NONE || e == QV_WORLD) return e;
    if (in->desc->outside) return in->desc->outside(e, in->desc->user);
    return in->desc->image->captured && qv_alive(in->desc->image->world, e) ? e : QV_NONE;
}

static qv_entity remap(qv_entity e, void *in) { return translate(in, e); }

static void *translated(const instance *in, qv_value value) {
    return qv__remapped(in->desc->image->world, value, remap, (void *)in);
}

static qv_status add_translated(const instance *in, qv_image *to, qv_fact f) {
    f.entity = translate(in, f.entity);
    void *value = f.value.data ? translated(in, f.value) : NULL;
    if (f.value.data && !value) return QV_NO_MEMORY;
    f.value.data = value;
    qv_status status = qv__add_captured_fact(&f, to);
    qv__free_aligned(qv__allocator(to->world), value);
    return status;
}

/* No call gives a member its details, so those go in an image of their own, which a journal can
 * record. */
static qv_status restore_member(const instance *in, const qv_fact *member) {
    const qv_image *from = in->desc->image;
    qv_entity e = translate(in, member->entity);
    qv_image *one = qv_image_create(from->world);
    qv_status status =
        one ? qv__add_captured_fact(&(qv_fact){QV_FACT_ENTITY, .entity = e}, one) : QV_NO_MEMORY;
    for (const qv_fact *f = member; !status && f < from->facts + from->fact_count &&
                                    (f == member || f->kind == QV_FACT_DETAIL);
         f++)
        status = add_translated(in, one, *f);
    if (!status) status = qv__add_saved_member(one);
    qv_image_destroy(one);
    return status ? status : qv__show_unsaved_states(from, member, e);
}

static qv_status set_column(const instance *in, const image_column *c) {
    qv_world *w = in->desc->image->world;
    const qv_type *type = c->record->type;
    qv_status status = QV_OK;
    for (column_cursor r = {.column = c}; !status && !qv__is_computed(c->record) &&
                                          !(c->record->traits & TRAIT_READ_ONLY) &&
                                          qv__next_row(&r);) {
        void *value = translated(in, (qv_value){type, r.value});
        status = value ? qv_set_value(w, translate(in, r.entity), type, value) : QV_NO_MEMORY;
        qv__free_aligned(qv__allocator(w), value);
    }
    return status;
}

/* A link to an outsider that is not here is left out. */
static qv_status make_links(const instance *in, const link_column *c) {
    qv_world *w = in->desc->image->world;
    const qv_type *type = c->values.record->type;
    const qv_entity *target = c->targets.ids;
    qv_status status = QV_OK;
    for (column_cursor r = {.column = &c->values}; !status && qv__next_row(&r); target++) {
        void *value = translated(in, (qv_value){type, r.value});
        if (!value) return QV_NO_MEMORY;
        status = qv_link_value(w, translate(in, r.entity), translate(in, *target), type, value);
        if (status == QV_GONE) status = QV_OK;
        qv__free_aligned(qv__allocator(w), value);
    }
    return status;
}

/* In another world, the number of a clock with no name means another clock. */
static qv_clock translate_clock(const instance *in, uint64_t id) {
    const map_value *copy = qv__map_find(&in->clocks, (map_key){1, id});
    bool is_known_here = in->desc->image->captured || id == REAL_TIME || id >= NAMED_CLOCK;
    qv_clock clock = {copy ? copy->number : is_known_here ? id : MAIN_CLOCK};
    return qv_clock_alive(in->desc->image->world, clock) ? clock : QV_MAIN_CLOCK;
}

/* A name is one clock's, so the copy shares any that has it already. */
static qv_status copy_clock(instance *in, const qv_fact *f, qv_owner owner) {
    qv_world *w = in->desc->image->world;
    if (f->key && qv_clock_alive(w, f->clock)) return QV_OK;
    if (!qv__map_reserve(&in->clocks, qv__allocator(w), 1)) return QV_NO_MEMORY;
    qv_clock copy = qv_clock_create(w, .follows = translate_clock(in, f->number), .name = f->key,
                                    .owner = owner);
    if (!copy.id) return qv_last_status(w);
    qv__map_ensure(&in->clocks, qv__allocator(w), (map_key){1, f->clock.id})->number = copy.id;
    qv_status status = qv_clock_set_scale(w, copy, f->rate);
    if (!status) status = qv_clock_set_paused(w, copy, f->paused);
    return status ? status : qv__set_clock_time(w, copy, qv__to_seconds(f->exact_time));
}

static qv_status start_timer(const instance *in, const qv_fact *f, qv_owner owner) {
    const qv_image *image = in->desc->image;
    qv_world *w = image->world;
    qv_fact copy = *f;
    copy.entity = translate(in, f->entity);
    copy.owner = owner;
    copy.clock = translate_clock(in, f->clock.id);
    copy.value.data = f->value.data ? translated(in, f->value) : NULL;
    if (f->value.data && !copy.value.data) return QV_NO_MEMORY;
    nanos left = f->exact_time - image->clock.exact_time;
    qv_status status = qv__start_saved_timer(w, &copy, qv__to_seconds(left > 0 ? left : 1));
    qv__free_aligned(qv__allocator(w), (void *)copy.value.data);
    return status;
}

static qv_status apply(instance *in, const qv_fact *f) {
    qv_world *w = in->desc->image->world;
    qv_entity e = translate(in, f->entity);
    qv_owner owner = f->owner;
    owner.id = translate(in, owner.id);
    owner.target = translate(in, owner.target);
    qv_status status = f->kind == QV_FACT_TIE           ? qv_tie(w, e, owner)
                       : f->kind == QV_FACT_MEMBER      ? restore_member(in, f)
                       : f->kind == QV_FACT_TIMER       ? start_timer(in, f, owner)
                       : f->kind == QV_FACT_OTHER_CLOCK ? copy_clock(in, f, owner)
                                                        : QV_OK;

    /* A hook may have ended the owner already. */
    return status == QV_GONE || status == QV_ABSENT ? QV_OK : status;
}

static qv_status build(instance *in) {
    const qv_image *image = in->desc->image;
    qv_world *w = image->world;
    for (; in->count < image->entities.count; in->count++) {
        in->ids[in->count] = qv_spawn(w);
        if (!in->ids[in->count]) return qv_last_status(w);
    }
    qv_entity parent = in->desc->parent;
    qv_status status = parent ? qv_set(w, in->ids[0], qv_parent, {parent}) : QV_OK;
    EACH_COLUMN(c, image) {
        if (!status) status = set_column(in, c);
    }
    EACH_LINK_COLUMN(c, image) {
        if (!status) status = make_links(in, c);
    }
    for (uint32_t i = 0; i < image->fact_count && !status; i++)
        status = apply(in, &image->facts[i]);
    return status;
}

static qv_status spawn(const qv_image_spawn_desc *desc, qv_entity *top) {
    qv_image *image = desc->image;
    qv_world *w = image->world;
    if (qv__image_is_whole(image)) {
        return qv__image_fault(w, desc->fault,
                               "this is a whole world and not a subtree; restore it");
    }
    qv_status status = qv__image_check(image, desc->fault);
    if (status) return status;
    if (desc->parent && !qv__entity_writable(qv__entities(w), desc->parent)) return QV_GONE;
    instance *in =
        qv__alloc_zeroed(qv__allocator(w), sizeof *in + image->entities.count * sizeof *in->ids);
    if (!in) return QV_NO_MEMORY;
    in->desc = desc;
    status = build(in);
    qv__map_free(&in->clocks, qv__allocator(w));
    *top = in->ids[0];
    if (status) {
        /* A journal has had the spawns, so it must have the despawns too, or start afresh. */
        for (uint32_t i = 0; i < in->count && qv__meets_gate(w); i++) {
            qv_status recorded = qv_despawn(w, in->ids[i]);
            if (recorded && recorded != QV_GONE) qv__note_lack_of_memory(w);
        }
        qv__task_init_in_place(w, &in->undoing, TASK_ON_HEAP, qv__untyped(w), QV_DYING, QV_NONE);
        qv__queue_step(w, &in->undoing, undo_step);
    } else {
        qv__free(qv__allocator(w), in);
    }
    return status;
}

qv_entity qv_image_spawn_using(const qv_image_spawn_desc *desc) {
    if (desc && !desc->image) qv__fill_fault(desc->fault, QV_MISUSE);
    if (!desc || !desc->image) return QV_NONE;
    qv_world *w = desc->image->world;
    qv_entity top = QV_NONE;
    qv_status status = qv__begin_at(w, desc->site);
    if (!status) status = qv__check_mirror(w, "spawn", NULL);
    outside_scope outside = qv__outside_begin(w, qv__is_called_from_outside(w));
    if (!status) status = spawn(desc, &top);
    qv__outside_end(w, outside);
    qv__fill_fault(desc->fault, status);
    top = qv__end_with_handle(w, status, top);
    if (!top || qv_last_status(w) != QV_NO_MEMORY || qv__depth(w) > 0) return top;

    /* What was left for the tree to do, such as entering a state, found no memory. */
    if (qv_despawn(w, top) != QV_CLOSED) qv__set_last_status(w, QV_NO_MEMORY);
    qv__fill_fault(desc->fault, QV_NO_MEMORY);
    return QV_NONE;
}
