/* The rows of the members of crowds, and of the crowds' times. */
#include "executor/error_report.h"
#include "image/delta/tracker.h"
#include "image/set_aside.h"
#include "machine/crowd/crowd.h"

typedef struct member_job {
    delta_job *job;
    qv_crowd *crowd;  /* NULL for members that are set aside */
    const char *name; /* of their crowd, or NULL for any */
    nanos shift;      /* of the member that is being told */
} member_job;

static nanos time_of(const qv_crowd *c) { return c->table.clock * NANOS_PER_MICRO; }

static qv_status add_fact(const qv_fact *given, void *user) {
    member_job *k = user;
    world_delta *d = k->job->delta;
    qv_fact f = *given;
    if (k->name && strcmp(k->name, f.crowd) != 0) return QV_OK;
    if (f.kind == QV_FACT_MEMBER) {
        bool runs = k->crowd && f.state && !f.paused && !qv__link_of(k->crowd, f.entity)->is_held;
        k->shift = runs ? time_of(k->crowd) : 0;
        qv__add_row(
            d, (delta_row){ROW_MEMBER, .stands_still = !runs, .entity = f.entity, .name = f.crowd});
    }
    if (qv__is_age(&f)) f.exact_time -= k->shift;
    return qv__add_fact_to_row(d, &f);
}

static subset telling(member_job *k) {
    subset v = k->job->all;
    v.tell = add_fact;
    v.user = k;
    return v;
}

static void add_set_aside(delta_job *j, const char *name) {
    member_job k = {.job = j, .name = name};
    subset v = telling(&k);
    qv__keep_status(j->delta, qv__describe_set_aside(&v, false));
}

static void note_buckets(delta_job *j, tracked_crowd *tracked) {
    const member_table *t = &tracked->crowd->table;
    for (uint32_t b = DISABLED; b < t->bucket_count; b++) {
        if (!tracked->is_all_new && (b == DISABLED || t->buckets[b].asleep)) continue;
        for (page_span s = qv__members_top(t, b); s.count; s = qv__members_below(t, s)) {
            for (uint32_t i = 0; i < s.count; i++) {
                uint32_t slot = qv__slot(*qv__member_at(t, s.page << t->shift | i).entity);
                if (slot)
                    qv__check_memory(j->delta, qv__note_in(j->tracker, &tracked->slots, slot));
            }
        }
    }
}

static bool is_found_by_name(qv_world *w, const qv_crowd *c) {
    return qv_find_crowd(w, qv_crowd_name(c)) == c;
}

/* One that a reload has replaced is no longer among the world's crowds. */
static bool can_be_stored(change_tracker *t, const qv_crowd *c) {
    message why;
    qv__message_clear(&why);
    bool has_members = c->binding.links.count && c->binding.among_crowds.next;
    bool is_found = is_found_by_name(t->world, c);
    if (has_members && !is_found) {
        qv__message_add(&why, "the crowd ");
        qv__add_source(&why, (label){.name = qv_crowd_name(c), .site = c->runner.options.site});
        qv__message_add(&why, " needs a .name of its own");
    } else if (has_members) {
        qv__explain_if_data_is_lost(c, &why);
    }
    if (why.length) qv__report_unstored(t, why.text);
    return is_found;
}

static void add_changed(delta_job *j, tracked_crowd *tracked) {
    qv_world *w = j->tracker->world;
    qv_crowd *c = tracked->crowd;
    member_job k = {.job = j, .crowd = c};
    subset v = telling(&k);
    if (tracked->has_stepped || tracked->is_all_new) note_buckets(j, tracked);
    if (!tracked->slots.count || !can_be_stored(j->tracker, c)) return;
    EACH_IN_BIT_SET(slot, &tracked->slots) {
        qv_entity e = qv__listed_id(w, slot), told = qv__told_id(j->tracker, slot);
        if (told && (told != e || !qv__link_of(c, e))) {
            qv__add_row(j->delta, (delta_row){ROW_MEMBER, .is_gone = true, .entity = told,
                                              .name = qv_crowd_name(c)});
        }
        if (e) qv__keep_status(j->delta, qv__describe_member_of(&v, c, qv_crowd_name(c), e));
    }
}

static void note_all_new(delta_job *j, const qv_crowd *c) {
    tracked_crowd *tracked = c ? qv__tracked_crowd(j->tracker, c) : NULL;
    if (c && qv__check_memory(j->delta, tracked)) tracked->is_all_new = true;
}

/* Its members may have gone on in another of the same name, or have been set aside. */
static void add_ended(delta_job *j, tracked_crowd *tracked) {
    qv__add_row(j->delta, (delta_row){ROW_CROWD, .is_gone = true, .name = tracked->name});
    add_set_aside(j, tracked->name);
    note_all_new(j, qv_find_crowd(j->tracker->world, tracked->name));
    qv__forget_crowd(j->tracker, tracked);
}

void qv__add_members(delta_job *j) {
    change_tracker *t = j->tracker;
    world_delta *d = j->delta;
    uint32_t first_fact = d->fact_count;
    EACH_CROWD(c, t->world) {
        qv__crowd_update_time(c, false);
        if (j->has_new_version) note_all_new(j, c);
        if (qv_crowd_name(c) && c->binding.links.count &&
            (!c->binding.shares_name || is_found_by_name(t->world, c))) {
            qv__add_row(
                d, (delta_row){ROW_TIME, .name = qv_crowd_name(c), .serial = (uint64_t)time_of(c)});
        }
    }
    if (j->has_new_version || j->has_new_extras) add_set_aside(j, NULL);
    EACH_IN_LIST(link, &t->crowds) {
        tracked_crowd *tracked = CONTAINER_OF(link, tracked_crowd, link);
        if (!tracked->crowd) add_ended(j, tracked);
    }
    EACH_IN_LIST(link, &t->crowds) {
        tracked_crowd *tracked = CONTAINER_OF(link, tracked_crowd, link);
        add_changed(j, tracked);
        qv__bit_set_clear(&tracked->slots);
        tracked->has_stepped = tracked->is_all_new = false;
    }
    for (uint32_t i = first_fact; i < d->fact_count; i++)
        qv__add_type_of_fact(j, d->facts[i].value.type);
}
