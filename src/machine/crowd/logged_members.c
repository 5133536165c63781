#include "machine/crowd/logged_members.h"

#include "machine/readers.h"

static qv_crowd *crowd_of(const void *entry) {
    runner *r = ((const runner_entry *)entry)->runner;
    return r ? CONTAINER_OF(r, qv_crowd, runner) : NULL;
}

/* The crowd */

typedef struct logged_crowd {
    runner_entry base;
    runner_mark mark;
    uint32_t arrivals;
    micros clock;
    crowd_stepper stepper;
    uint8_t steps_to_hear_all;
} logged_crowd;

static void undo_crowd(qv_world *w, void *entry) {
    const logged_crowd *logged = entry;
    qv_crowd *c = crowd_of(entry);
    if (!c) return;
    qv__return_to_mark(&c->runner, &logged->mark);
    qv__withdraw_calls(&c->arrivals, logged->arrivals);
    c->table.clock = logged->clock;
    c->stepper = logged->stepper;
    c->binding.steps_to_hear_all = logged->steps_to_hear_all;
    if (c->viewed) qv__crowd_look_at(c, c->viewed);
}

bool qv__log_crowd(qv_crowd *c) {
    static const log_kind kind = {.undo = undo_crowd, .free = qv__free_runner_entry};
    logged_crowd *made = qv__log_for_runner(&c->runner, &kind, sizeof *made);
    if (!made) return false;
    made->mark = qv__mark_runner(&c->runner);
    made->arrivals = c->arrivals.count;
    made->clock = c->table.clock;
    made->stepper = c->stepper;
    made->steps_to_hear_all = c->binding.steps_to_hear_all;
    return true;
}

/* Leaving */

static entity_link *hide_row(qv_crowd *c, uint32_t row) {
    member_fields at = qv__member_at(&c->table, row);
    entity_link *link = qv__link_of(c, *at.entity);
    qv__tell_entitys_readers(&c->runner, *at.entity);
    qv__note_member(c, *at.entity);
    if (link) qv__map_remove(&c->binding.links, (map_key){1, *at.entity});
    *at.entity = QV_NONE;
    *at.stamp = (timestamp){.slot = {at.stamp->slot[0], at.stamp->slot[1], at.stamp->slot[2]}};
    qv__members_hide(&c->table, row, ARRIVING);
    return link;
}

void qv__hide_member(qv_crowd *c) {
    qv_machine *m = &c->cursor;
    qv__stop_watching_death(c, m->entity);
    qv__hold_end(m, qv__link_of(c, m->entity));
    hide_row(c, m->row);
    c->runner.running = NULL;
}

void qv__free_member(qv_crowd *c, uint32_t row, entity_link *link) {
    if (link) {
        qv_cleanup_cancel(c->runner.env.world, link->cleanup);
        qv__list_remove(&link->to_compare);
        qv__chain_remove(&link->switched);
        qv__env_give_back(&c->runner.env, link, sizeof *link);
    }
    uint32_t slot = qv__slot_of_row(&c->table, row);
    if (qv__members_is_hidden(&c->table, slot)) qv__members_show(&c->table, slot);
    qv__members_remove(&c->table, row);
}

void qv__finish_hidden_member(qv_crowd *c, entity_link *link) {
    qv_machine *m = &c->cursor;
    qv__drop_deferred(m);
    qv__machine_destroy_states(m);
    c->runner.running = NULL;
    qv__free_member(c, m->row, link);
}

/* Joining */

/* The entry for its start comes first, if there is one. */
static void undo_arrival(qv_world *w, void *entry) {
    logged_arrival *logged = entry;
    qv_crowd *c = crowd_of(entry);
    if (!c || qv__members_is_hidden(&c->table, logged->slot)) return;
    logged->link = hide_row(c, qv__row_of_slot(&c->table, logged->slot));
    logged->is_undone = true;
}

/* The crowd is busy only if the member never started. */
static void finish_arrival(qv_crowd *c, logged_arrival *logged) {
    uint32_t row = qv__row_of_slot(&c->table, logged->slot);
    logged->is_undone = false;
    if (!logged->has_started) {
        qv__free_member(c, row, logged->link);
        return;
    }
    bool was_busy = c->runner.busy;
    c->runner.busy = true;
    qv__crowd_select(c, row)->entity = logged->entity;
    qv__finish_hidden_member(c, logged->link);
    c->runner.busy = was_busy;
}

static void free_arrival(qv_world *w, void *entry) {
    logged_arrival *logged = entry;
    if (logged->is_undone) finish_arrival(crowd_of(entry), logged);
    qv__free_runner_entry(w, entry);
}

const log_kind qv__arrival_entry = {.undo = undo_arrival, .free = free_arrival};

bool qv__log_arrival(qv_crowd *c, uint32_t row, qv_entity e, bool starts) {
    logged_arrival *made = qv__log_for_runner(&c->runner, &qv__arrival_entry, sizeof *made);
    if (!made) return false;
    made->slot = qv__slot_of_row(&c->table, row);
    made->entity = e;
    made->has_started = starts;
    return true;
}

void qv__finish_undone_arrivals(qv_crowd *c) {
    for (chain *link = c->runner.entries; link; link = link->next) {
        runner_entry *entry = CONTAINER_OF(link, runner_entry, link);
        if (entry->entry.kind == &qv__arrival_entry && ((logged_arrival *)entry)->is_undone)
            finish_arrival(c, (logged_arrival *)entry);
    }
}

/* Members */

/* The map had room for the link, and has not shrunk. */
static void show_member(qv_crowd *c, const logged_member *logged, uint32_t slot) {
    qv_entity e = logged->machine.was.entity;
    qv__members_show(&c->table, slot);
    qv__tell_entitys_readers(&c->runner, e);
    if (e)
        qv__map_ensure(&c->binding.links, c->table.memory, (map_key){1, e})->pointer = logged->link;
}

static void undo_member(qv_world *w, void *entry) {
    logged_member *logged = entry;
    qv_crowd *c = crowd_of(entry);
    if (!c) return;
    member_table *t = &c->table;
    const qv_machine *was = &logged->machine.was;
    uint32_t slot = qv__get24(logged->stamp.slot), row = qv__row_of_slot(t, slot);
    if (!logged->was_hidden && qv__members_is_hidden(t, slot)) show_member(c, logged, slot);
    qv_machine m = {.runner = &c->runner, .storage = qv__member_at(t, row).storage};
    qv__withdraw_deferred(&logged->machine, &m);
    if (qv__member_at(t, row).bucket != logged->bucket)
        row = qv__members_move_back(t, row, logged->bucket, logged->last_slot);

    member_fields at = qv__member_at(t, row);
    *at.stamp = logged->stamp;
    *at.entity = was->entity;
    memcpy(at.data, was->data, t->data_size);
    if (logged->link) {
        logged->link->is_held = was->is_held;
        logged->link->paused = was->paused;
    }
    qv__crowd_load(c, &m, row);
    qv__put_storage_back(&logged->machine, &m);
    if (t->buckets[at.bucket].asleep) qv__members_note_sleeper(t, row);
    qv__tell_readers(&m);
}

const log_kind qv__member_entry = {.undo = undo_member, .free = qv__free_logged_machine};

/* The order of the arrivals does not matter, and may change before this one moves. */
bool qv__log_member(qv_crowd *c, uint32_t row) {
    const member_table *t = &c->table;
    member_fields at = qv__member_at(t, row);
    qv_machine m = {.runner = &c->runner};
    qv__crowd_load(c, &m, row);
    logged_member *made =
        qv__log_machine(&m, &qv__member_entry, sizeof *made + t->data_size, t->storage_size);
    if (!made) return false;
    made->machine.was.data = memcpy(made + 1, at.data, t->data_size);
    made->machine.was.row = NO_MEMBER;
    made->stamp = *at.stamp;
    made->bucket = at.bucket;
    made->last_slot =
        qv__slot_of_row(t, at.bucket == ARRIVING ? row : qv__members_last(t, at.bucket));
    made->was_hidden = qv__members_is_hidden(t, qv__slot_of_row(t, row));
    made->link = qv__link_of(c, m.entity);
    return true;
}

/* Links */

typedef struct logged_lists {
    runner_entry base;
    entity_link *link;
    uint64_t origin;
    bool was_switched, was_to_compare;
} logged_lists;

/* One leaves the list to compare only in its tier, and a trial begins with that empty. */
static void undo_lists(qv_world *w, void *entry) {
    const logged_lists *logged = entry;
    qv_crowd *c = crowd_of(entry);
    if (!c) return;
    entity_link *link = logged->link;
    link->origin = logged->origin;
    if (!logged->was_switched) qv__chain_remove(&link->switched);
    if (logged->was_switched && !link->switched.link)
        qv__chain_push(&c->binding.switched, &link->switched);
    if (logged->was_to_compare) return;
    qv__list_remove(&link->to_compare);
    qv__list_init(&link->to_compare);
}

bool qv__log_link_lists(qv_world *w, entity_link *link) {
    static const log_kind kind = {.undo = undo_lists, .free = qv__free_runner_entry};
    if (!qv__is_logging(w)) return true;
    logged_lists *made = qv__log_for_runner(&link->crowd->runner, &kind, sizeof *made);
    if (!made) return false;
    made->link = link;
    made->origin = link->origin;
    made->was_switched = link->switched.link;
    made->was_to_compare = !qv__list_empty(&link->to_compare);
    return true;
}
