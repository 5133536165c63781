/* Setting facts aside, and taking them back. */
#include <stdio.h>

#include "executor/attempt.h"
#include "executor/call_frame.h"
#include "image/image_private.h"
#include "image/member_details.h"
#include "image/set_aside.h"

typedef struct logged_count {
    log_entry entry;
    uint32_t count;
} logged_count;

static void destroy_with_world(qv_world *w, void *user) {
    qv_image_destroy(qv__set_aside(w));
    *qv__set_aside_place(w, false) = NULL;
}

/* From then on the world has an image, though it may be empty. */
static bool ensure_image(qv_world *w) {
    qv_image **place = qv__set_aside_place(w, true);
    if (!place || *place) return place;
    qv_image *image = qv_image_create(w);
    if (image && qv_cleanup_create(w, (qv_owner){0}, destroy_with_world, NULL).id) *place = image;
    if (!*place) qv_image_destroy(image);
    return *place;
}

static qv_status add_fact(const qv_fact *f, void *image) { return qv_image_add(image, f, NULL); }

qv_status qv__set_aside_members(qv_crowd *c) {
    qv_world *w = c->runner.env.world;
    if (!c->binding.links.count) return QV_OK;
    if (!ensure_image(w)) return QV_NO_MEMORY;
    return qv__describe_crowd(&(subset){w, QV_WORLD, .tell = add_fact, .user = qv__set_aside(w)}, c,
                              qv_crowd_name(c));
}

void qv__cut_set_aside(qv_world *w, uint32_t first) {
    qv_image *image = qv__set_aside(w);
    while (image && image->fact_count > first) qv__free_fact(w, &image->facts[--image->fact_count]);
}

static bool is_of_crowd(const qv_fact *f, const char *name) {
    return f->kind != QV_FACT_EXTRA && strcmp(f->crowd, name) == 0;
}

/* NULL is for every crowd. */
static void remove_members(qv_world *w, const char *crowd, uint32_t first, uint32_t end) {
    nested_scope outer = qv__scope_begin(w, QV_RESTORING);
    for (uint32_t i = first; i < end && i < qv__set_aside_count(w); i++) {
        const qv_fact *f = &qv__set_aside(w)->facts[i];
        bool is_wanted = f->kind == QV_FACT_MEMBER && (!crowd || is_of_crowd(f, crowd));
        qv_crowd *c = is_wanted ? qv_find_crowd(w, f->crowd) : NULL;
        qv__restart_callback_count(w);
        if (c) qv_crowd_leave(c, qv_crowd_member_of(c, f->entity));
    }
    qv__scope_end(w, outer);
}

void qv__remove_set_aside_members(qv_world *w, uint32_t first) {
    remove_members(w, NULL, first, UINT32_MAX);
}

static bool has_state(const qv_crowd *c, const char *name) {
    return !name || qv_chart_find(qv_crowd_chart(c), name) != QV_NO_STATE;
}

/* One whose state or data has no place any more starts again, as it does in a reload.
 * Otherwise it takes the place of any that a plugin's start has given the entity. */
static qv_status take_back(const qv_image *image, const qv_fact *member, qv_crowd *c) {
    qv_world *w = image->world;
    if (!qv_alive(w, member->entity)) return QV_OK;
    bool fits = has_state(c, member->state) && has_state(c, member->jump);
    const qv_fact *end = image->facts + image->fact_count;
    for (const qv_fact *f = member + 1; f < end && f->kind == QV_FACT_DETAIL; f++)
        fits &= qv__detail_fits(c, f);
    bool has_joined = qv__link_of(c, member->entity);
    if (has_joined && !fits) return QV_OK;
    if (has_joined) qv_crowd_leave(c, qv_crowd_member_of(c, member->entity));
    if (fits) return qv__restore_member(image, member);
    return qv_crowd_attach(c, member->entity, NULL).id ? QV_OK : qv_last_status(w);
}

/* Gives how many of the facts it has got past. */
static uint32_t restore_members(qv_crowd *c, qv_status *status) {
    qv_world *w = c->runner.env.world;
    const char *name = qv_crowd_name(c);
    uint32_t done = 0;
    while (name && done < qv__set_aside_count(w) && !*status) {
        const qv_image *image = qv__set_aside(w);
        const qv_fact *f = &image->facts[done];
        qv__restart_callback_count(w);
        if (f->kind == QV_FACT_MEMBER && is_of_crowd(f, name)) *status = take_back(image, f, c);
        done += !*status;
    }
    return done;
}

/* An undo may bring back an entity whose slot is held. */
static bool is_of_ended_entity(qv_world *w, const qv_fact *f) {
    return f->kind != QV_FACT_EXTRA && !qv__attempt(w) && !qv_alive(w, f->entity) &&
           !qv__slot_is_held(qv__entities(w), qv__slot(f->entity));
}

/* Forgets the crowd's facts before `end`; or with NULL, those that will never be wanted. */
static void forget_members(qv_world *w, const char *crowd, uint32_t end) {
    qv_image *image = qv__set_aside(w);
    uint32_t kept = 0;
    if (!image) return;
    for (uint32_t i = 0; i < image->fact_count; i++) {
        const qv_fact *f = &image->facts[i];
        if (crowd ? i < end && is_of_crowd(f, crowd) : is_of_ended_entity(w, f)) {
            qv__free_fact(w, f);
        } else {
            image->facts[kept++] = *f;
        }
    }
    image->fact_count = kept;
}

static void cut_back(qv_world *w, void *entry) {
    qv__cut_set_aside(w, ((const logged_count *)entry)->count);
}

qv_status qv__add_to_set_aside(const qv_image *member) {
    static const log_kind kind = {.undo = cut_back};
    qv_world *w = member->world;
    if (!ensure_image(w)) return QV_NO_MEMORY;
    forget_members(w, NULL, 0);
    uint32_t first = qv__set_aside_count(w);
    if (qv__is_logging(w)) {
        logged_count *logged = LOG_ENTRY(w, logged_count, &kind);
        if (!logged) return QV_NO_MEMORY;
        logged->count = first;
    }
    qv_status status = QV_OK;
    for (uint32_t i = 0; i < member->fact_count && !status; i++)
        status = qv__add_captured_fact(&member->facts[i], qv__set_aside(w));
    if (status) qv__cut_set_aside(w, first);
    qv__note_extras_changed(w);
    return status;
}

/* After a failure they are all still set aside, in their old order. */
qv_status qv__crowd_take_back_members(qv_crowd *c) {
    qv_world *w = c->runner.env.world;
    qv_status status = QV_OK;
    uint32_t done = restore_members(c, &status);
    if (status) remove_members(w, qv_crowd_name(c), 0, done);
    if (!status) forget_members(w, qv_crowd_name(c), done);
    return status;
}

qv_status qv__crowd_borrow_members(qv_crowd *c) {
    qv_status status = QV_OK;
    restore_members(c, &status);
    return status;
}

void qv__crowd_keep_members(qv_crowd *c) {
    forget_members(c->runner.env.world, qv_crowd_name(c), UINT32_MAX);
}

/* An extra's timer stands still while its mod is off, so it becomes an extra with the time left. */
static qv_status add_time_left(qv_image *copy, const qv_image *image, const qv_fact *timer) {
    const allocator *a = qv__allocator(image->world);
    size_t size = strlen(timer->key) + sizeof TIME_LEFT;
    char *key = qv__alloc(a, size);
    if (!key) return QV_NO_MEMORY;
    snprintf(key, size, "%s" TIME_LEFT, timer->key);
    nanos left = timer->exact_time - image->clock.exact_time;
    qv_fact fact = {QV_FACT_EXTRA, .key = key, .number = left > 0 ? (uint64_t)left : 0};
    qv_status status = qv_image_add(copy, &fact, NULL);
    qv__free(a, key);
    return status;
}

qv_status qv__copy_to_set_aside(const qv_image *image, qv_image **copy) {
    qv_world *w = image->world;
    qv_status status = QV_OK;
    *copy = NULL;
    for (uint32_t i = 0; i < image->fact_count && !status; i++) {
        const qv_fact *f = &image->facts[i];
        if (!qv__needs_absent_crowd(w, f) && !qv__absent_source(w, f)) continue;
        if (!*copy && ensure_image(w)) *copy = qv_image_create(w);
        qv_fact whole = *f;
        whole.time = qv__to_seconds(f->exact_time);
        bool is_timer = f->kind == QV_FACT_TIMER || f->kind == QV_FACT_TICK;
        status = !*copy     ? QV_NO_MEMORY
                 : is_timer ? add_time_left(*copy, image, f)
                            : qv_image_add(*copy, &whole, NULL);
    }
    return status;
}

void qv__replace_set_aside(qv_world *w, qv_image *copy) {
    qv__cut_set_aside(w, 0);
    if (!copy) return;
    qv_image_destroy(qv__set_aside(w));
    *qv__set_aside_place(w, false) = copy;
}
