/* Describing and restoring the members of crowds that belong to entities. */
#include "image/image_private.h"
#include "image/member_details.h"
#include "image/set_aside.h"
#include "machine/crowd/shown_states.h"

static qv_status describe_member(const subset *v, qv_crowd *c, const char *name, uint32_t row) {
    qv_machine m = {.runner = &c->runner};
    qv__crowd_load(c, &m, row);
    if (!qv__subset_covers(v, m.entity)) return QV_OK;
    const qv_chart *chart = qv_crowd_chart(c);
    const chart_state *jump = chart->lane_count == 1 ? qv__state_in_byte(chart, *m.jump) : NULL;
    qv_status status = qv__tell(v, (qv_fact){QV_FACT_MEMBER, .paused = m.paused, .entity = m.entity,
                                             .exact_time = m.age * NANOS_PER_MICRO, .crowd = name,
                                             .state = m.enabled ? m.state->name : NULL,
                                             .jump = jump ? jump->name : NULL});
    return status ? status : qv__describe_details(v, &m, name);
}

/* Oldest row first, so that members who join in this order are updated in the same one. */
static qv_status describe_bucket(const subset *v, qv_crowd *c, const char *name, uint32_t of) {
    const member_table *t = &c->table;
    if (t->buckets[of].count == 0) return QV_OK;
    page_span *spans = qv__alloc(qv__allocator(v->world),
                                 ((t->buckets[of].count >> t->shift) + 1) * sizeof *spans);
    if (!spans) return QV_NO_MEMORY;
    size_t count = 0;
    for (page_span s = qv__members_top(t, of); s.count; s = qv__members_below(t, s))
        spans[count++] = s;

    qv_status status = QV_OK;
    while (count-- > 0) {
        for (uint32_t i = 0; i < spans[count].count && !status; i++)
            status = describe_member(v, c, name, spans[count].page << t->shift | i);
    }
    qv__free(qv__allocator(v->world), spans);
    return status;
}

qv_status qv__describe_member_of(const subset *v, qv_crowd *c, const char *name, qv_entity e) {
    qv_member member = qv_crowd_member_of(c, e);
    return member.id ? describe_member(v, c, name, qv__members_find(&c->table, member.id)) : QV_OK;
}

qv_status qv__describe_crowd(const subset *v, qv_crowd *c, const char *name) {
    qv_status status = QV_OK;
    qv__crowd_update_time(c, false);
    if (qv__subset_is_whole(v)) {
        for (uint32_t b = DISABLED; b < c->table.bucket_count && !status; b++)
            status = describe_bucket(v, c, name, b);
    }
    for (uint32_t i = 0; i < v->count && !status; i++)
        status = qv__describe_member_of(v, c, name, qv__id_of_slot(v->world, v->slots[i]));
    return status;
}

qv_status qv__describe_members(const subset *v) {
    EACH_CROWD(c, v->world) {
        bool is_found = qv_find_crowd(v->world, qv_crowd_name(c)) == c;
        qv_status status = qv__describe_crowd(v, c, is_found ? qv_crowd_name(c) : NULL);
        if (status) return status;
    }
    return qv__describe_set_aside(v, false);
}

/* An exit callback may destroy its crowd, so the search starts afresh after each member. */
static bool remove_one(qv_world *w, qv_entity e) {
    EACH_CROWD(c, w) {
        qv_member member = qv_crowd_member_of(c, e);
        if (!member.id) continue;
        qv_crowd_leave(c, member);
        return true;
    }
    return false;
}

void qv__remove_members(const subset *v) {
    EACH_SLOT(slot, v)
    while (remove_one(v->world, qv__id_of_slot(v->world, slot))) continue;
}

qv_status qv__restore_member(const qv_image *image, const qv_fact *member) {
    qv_crowd *c = qv_find_crowd(image->world, member->crowd);
    if (!c && qv__needs_absent_crowd(image->world, member)) return QV_OK;
    qv_entity e = member->entity;
    saved_details details = {member + 1, image->facts + image->fact_count};
    const char *regions[QV_MAX_REGIONS + 1];
    qv__list_regions(qv_crowd_chart(c), &details, regions);
    qv_member_desc desc = {e, member->state,
                           fmin(qv__to_seconds(member->exact_time), YEAR_IN_SECONDS),
                           .paused = member->paused, .regions = regions};
    qv_status status = c ? qv__crowd_restore(c, &desc, qv__restore_details, &details) : QV_STALE;
    if (status || !member->jump) return status;
    return qv_machine_jump(qv_crowd_machine(c, qv_crowd_member_of(c, e)), member->jump);
}

bool qv__load_member_of(qv_crowd *c, qv_machine *m, qv_entity e) {
    qv_member member = qv_crowd_member_of(c, e);
    *m = (qv_machine){.runner = &c->runner};
    if (member.id) qv__crowd_load(c, m, qv__members_find(&c->table, member.id));
    return member.id;
}

qv_status qv__show_unsaved_states(const qv_image *image, const qv_fact *member, qv_entity e) {
    qv_world *w = image->world;
    qv_crowd *c = qv_find_crowd(w, member->crowd);
    qv_machine m;
    if (!c || !c->binding.shown || !qv__load_member_of(c, &m, e)) return QV_OK;
    EACH_SHOWN(s, c) {
        int64_t value = qv__value_to_show(&m, s);
        if (value < 0 || qv__first_saved_value(image, s->type) || qv__value_shown(w, &m, s) >= 0)
            continue;
        qv_status status = qv_set_value(w, e, s->type, &(uint64_t){qv__bytes_to_show(s, value)});
        if (status) return status;
    }
    return QV_OK;
}

/* A body starts afresh, so it may need a step that the saved world did not. */
qv_status qv__resume_crowds(qv_world *w) {
    qv_status status = QV_OK;
    EACH_CROWD(c, w) {
        if (c->stepper.rate == 0) continue;
        qv__crowd_meet_clock(c);
        if (!status && qv__crowd_needs_steps(c)) status = qv__crowd_start_stepping(c);
    }
    return status;
}

static bool crowd_holds(const qv_crowd *c, const qv_type *type) {
    bool found = c->data_type == type;
    EACH_SHOWN(s, c) found |= s->is_first_leaf && s->type == type;
    EACH_STATE(n, qv_crowd_chart(c)) { EACH_PART(p, n) found |= p->does.data_type == type; }
    return found;
}

bool qv__crowds_hold(qv_world *w, const qv_type *type) {
    bool found = false;
    EACH_CROWD(c, w) found |= crowd_holds(c, type);
    return found;
}

bool qv__crowd_uses(const qv_crowd *c, const qv_type *type) {
    bool found = crowd_holds(c, type);
    EACH_SHOWN(s, c) found |= s->type == type;
    for (uint32_t i = 0; i < c->runner.env.heard_count; i++)
        found |= c->runner.env.heard[i] == type;
    return found;
}
