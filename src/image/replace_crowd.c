/* Putting a crowd with a new chart in place of an old one. Members go across as they would through
 * a save, and routines are handed over where they lie. */
#include "image/image_private.h"
#include "internal.h"
#include "machine/crowd/shown_states.h"
#include "machine/deferred.h"

typedef struct handover {
    qv_image *image;
    const qv_chart *chart, *old_chart;
} handover;

/* NULL if the new chart lacks the state. */
static const char *new_name(const handover *h, const char *name) {
    const chart_state *was = qv__chart_state(h->old_chart, name);
    const chart_state *n = was ? qv__chart_counterpart(h->chart, was) : NULL;
    return n ? n->name : NULL;
}

static qv_status add_fact(const qv_fact *f, void *user) {
    const handover *h = user;
    qv_fact renamed = *f;
    const char *state = new_name(h, f->state);
    if (state) renamed.state = state;
    renamed.jump = new_name(h, f->jump);
    return qv_image_add(h->image, &renamed, NULL);
}

static bool has_all_leaves(const qv_chart *chart, const qv_machine *was) {
    for (uint32_t lane = 0; was->enabled && lane < qv__chart_of(was)->lane_count; lane++) {
        const chart_state *leaf = qv__leaf_in(was, lane);
        if (leaf && !qv__chart_counterpart(chart, leaf)) return false;
    }
    return true;
}

/* Facts leave the transient ones out, and the new chart may no longer defer some. */
static qv_status copy_deferred(qv_crowd *c, qv_machine *m, const qv_machine *was) {
    machine_env *env = &c->runner.env;
    if (qv__chart_of(m)->defers) {
        qv__free_deferred(env, *qv__deferred_of(m));
        *qv__deferred_of(m) = NULL;
    }
    EACH_DEFERRED(old, was) {
        bool stays = qv__is_deferred(m, old->type);
        deferred_event *alone = NULL;
        if (!qv__defer_event(env, stays ? qv__deferred_of(m) : &alone, old->type, old->payload))
            return QV_NO_MEMORY;
        if (!alone) continue;
        alone->entity = m->entity;
        alone->next = c->binding.released;
        c->binding.released = alone;
    }
    return QV_OK;
}

static qv_status copy_member(qv_image *image, const qv_fact *f, qv_crowd *c, qv_crowd *old,
                             same_body_fn *same) {
    const qv_chart *chart = qv_crowd_chart(c);
    qv_machine was;
    if (!qv__load_member_of(old, &was, f->entity) || !has_all_leaves(chart, &was)) return QV_OK;
    qv_status status = qv__restore_member(image, f);
    if (status || !(chart->has_bodies || qv_crowd_chart(old)->defers)) return status;
    uint32_t row = qv__members_find(&c->table, qv_crowd_member_of(c, f->entity).id);
    qv_machine *m = qv__crowd_select(c, row);
    m->sleeps_on = c->buckets[qv__member_at(&c->table, row).bucket].asleep;
    qv__machine_share_bodies(m, &was, same);
    status = copy_deferred(c, m, &was);
    qv__crowd_store(c);
    return status;
}

/* The new crowd goes just before the old, so it is the one that their name finds. Both take their
 * routines' memory from the old one's pool. */
qv_status qv__crowd_copy_members(qv_crowd *c, qv_crowd *old, same_body_fn *same) {
    qv_world *w = c->runner.env.world;
    c->runner.env.pool = &old->pool;
    if (old->binding.among_crowds.next) {
        qv__list_remove(&c->binding.among_crowds);
        qv__list_insert_before(&old->binding.among_crowds, &c->binding.among_crowds);
    }
    qv_image *image = qv__retire_shown_states(c, old) ? qv_image_create(w) : NULL;
    if (!image) return QV_NO_MEMORY;
    qv__crowd_update_time(old, true);
    handover names = {image, qv_crowd_chart(c), qv_crowd_chart(old)};
    const subset all = {w, QV_WORLD, .tell = add_fact, .user = &names};
    qv_status status = qv__describe_crowd(&all, old, qv_crowd_name(c));
    for (uint32_t i = 0; i < old->runner.env.heard_count && !status; i++)
        status = qv__env_listen(&c->runner.env, old->runner.env.heard[i]);
    for (uint32_t i = 0; i < image->fact_count && !status; i++) {
        if (image->facts[i].kind == QV_FACT_MEMBER)
            status = copy_member(image, &image->facts[i], c, old, same);
    }
    qv_image_destroy(image);
    if (status || c->stepper.rate != old->stepper.rate || !qv_timer_alive(w, old->stepper.timer))
        return status;
    status = qv__crowd_start_stepping(c);
    qv__timer_take_time(w, c->stepper.timer, old->stepper.timer);
    return status;
}

void qv__crowd_give_up_members(qv_crowd *c, qv_crowd *keeper) {
    member_table *t = &c->table;
    c->runner.moved = NULL;
    qv__members_mark(t);
    for (uint32_t b = FIRST_STATE_BUCKET; b < t->bucket_count; b++) {
        EACH_MARKED(s, t, b) {
            for (uint32_t i = 0; i < s.count; i++) {
                qv_machine m = {.runner = &c->runner}, kept;
                qv__crowd_load(c, &m, s.page << t->shift | i);
                if (qv__load_member_of(keeper, &kept, m.entity))
                    qv__machine_give_up_bodies(&m, &kept);
            }
        }
    }
    if (keeper->runner.env.pool != &c->pool) return;
    keeper->pool = c->pool;
    c->pool = (arena){0};
    keeper->runner.env.pool = c->runner.env.pool = &keeper->pool;
}

static deferred_event *reversed(deferred_event *d) {
    deferred_event *first = NULL;
    while (d) {
        deferred_event *next = d->next;
        d->next = first;
        first = d;
        d = next;
    }
    return first;
}

/* The crowd is kept busy meanwhile, so that no callback can end it. */
qv_status qv__crowd_take_over(qv_crowd *c) {
    if (!c->binding.shown && !c->binding.released) return QV_OK;
    qv__crowd_open(c);
    qv__env_keep(&c->runner.env, qv__show_all_members(c));
    deferred_event *released = reversed(c->binding.released);
    c->binding.released = NULL;
    for (const deferred_event *d = released; d; d = d->next) {
        machine_call send = {.kind = CALL_SEND,
                             .member = qv_crowd_member_of(c, d->entity).id,
                             .event = d->type,
                             .payload = d->payload};
        if (send.member) qv__queue_call(&c->runner.queue, &c->runner.env, &send);
    }
    qv__free_deferred(&c->runner.env, released);
    return qv__crowd_close(c);
}

void qv__crowd_set_aside(qv_crowd *c) {
    qv__crowd_update_time(c, true);
    qv_timer_cancel(c->runner.env.world, c->stepper.timer);
    c->stepper.rate = 0;
    qv_observer_pause(c->runner.env.world, c->runner.env.listener);
    if (c->binding.among_crowds.next) qv__list_remove(&c->binding.among_crowds);
    c->binding.among_crowds.next = NULL;
}

int qv__same_state_in(const qv_chart *chart, const qv_chart *other, int state) {
    const chart_state *n = qv__chart_counterpart(chart, &other->states[state]);
    return n ? n->index : QV_NO_STATE;
}
