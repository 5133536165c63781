#include "image/member_details.h"

#include "internal.h"
#include "machine/deferred.h"

typedef struct detail_writer {
    const subset *subset;
    const qv_machine *machine;
    const char *crowd;
    qv_status status;
} detail_writer;

static bool has_key(const qv_fact *f, const char *key) { return strcmp(f->key, key) == 0; }

static bool is_listed(const qv_type *type) {
    return type && (type->kind != QV_KIND_STRUCT || (type->fields && type->fields->name));
}

static void tell(detail_writer *out, const char *key, const chart_state *n, qv_fact fact) {
    fact.kind = QV_FACT_DETAIL;
    fact.key = key;
    fact.entity = out->machine->entity;
    fact.crowd = out->crowd;
    fact.state = n ? n->name : NULL;
    if (!out->status) out->status = qv__tell(out->subset, fact);
}

static void tell_data(detail_writer *out, const chart_state *n, size_t number, qv_value data) {
    if (is_listed(data.type) && !data.type->transient &&
        !qv__is_in_types(out->subset->skip, data.type))
        tell(out, "data", n, (qv_fact){.value = data, .number = number});
}

/* Tells the leaves from lane `first` on, each with the number given, or else with its lane. */
static void tell_leaves(detail_writer *out, const char *key, const uint8_t *leaves, uint32_t first,
                        uint32_t count, const chart_state *remembered_by) {
    for (uint32_t lane = first; lane < count; lane++) {
        const chart_state *leaf = qv__state_in_byte(qv__chart_of(out->machine), leaves[lane]);
        if (leaf)
            tell(out, key, leaf, (qv_fact){.number = remembered_by ? remembered_by->depth : lane});
    }
}

/* Oldest first. */
static void tell_history(detail_writer *out, const history *h) {
    const qv_machine *m = out->machine;
    if (m->previous) tell(out, "previous", m->previous, (qv_fact){0});
    if (m->enabled && h->count == 1 && qv__is_on_top_of_history(m)) return;
    for (uint32_t back = h->count; back-- > 0;)
        tell_leaves(out, "history", qv__history_entry(m, back), 0, qv__chart_of(m)->lane_count,
                    NULL);
}

static void tell_deferred(detail_writer *out) {
    uint64_t place = 0;
    EACH_DEFERRED(d, out->machine) {
        if (!d->type->transient && !qv__is_in_types(out->subset->skip, d->type))
            tell(out, "deferred", NULL,
                 (qv_fact){.value = {d->type, d->payload}, .number = place++});
    }
}

static void tell_progress(detail_writer *out, const chart_state *n) {
    const qv_machine *m = out->machine;
    micros age = qv__age_of(m, n);
    if (age != m->age || n->lane > 0)
        tell(out, "time", n, (qv_fact){.exact_time = age * NANOS_PER_MICRO});
    EACH_TRANSITION(e, n->outgoing.followed) {
        if (e->fired_at && m->storage[e->fired_at])
            tell(out, "fired", n, (qv_fact){.number = (uint64_t)e->after});
    }
}

static void tell_storage(detail_writer *out, const chart_state *n) {
    const qv_machine *m = out->machine;
    if (qv__is_active(m, n)) tell_progress(out, n);
    if (n->remembers)
        tell_leaves(out, "remembered", (uint8_t *)m->storage + n->history_at, 0, n->lane_count, n);
    EACH_PART(p, n) {
        /* A checkpoint is refused while any is running. */
        if (p->does.body.run && qv__is_active(m, n) && qv__is_checkpoint(out->subset->world))
            tell(out, "finished", n, (qv_fact){0});
        tell_data(out, n, (size_t)(p - n->parts),
                  (qv_value){p->does.data_type, m->storage + p->data_at});
    }
}

/* Time passes between the steps of a crowd that has a rate, and sleepers are woken first. */
static bool is_due_to_wake(const qv_machine *m) {
    if (m->row == NO_MEMBER) return false;
    const member_table *t = &qv_machine_crowd(m)->table;
    member_fields at = qv__member_at(t, m->row);
    return t->buckets[at.bucket].asleep && qv__member_due(t, at) <= t->clock;
}

qv_status qv__describe_details(const subset *v, const qv_machine *m, const char *crowd) {
    detail_writer out = {v, m, crowd, QV_OK};
    const qv_chart *chart = m->runner->options.chart;
    tell_data(&out, NULL, 0, (qv_value){qv_machine_crowd(m)->data_type, m->data});
    uint8_t leaves[QV_MAX_REGIONS];
    qv__copy_leaves(m, NULL, leaves);
    if (m->enabled || m->runner->options.enable_resumes)
        tell_leaves(&out, m->enabled ? "region" : "last", leaves, m->enabled, chart->lane_count,
                    NULL);
    if (chart->lane_count > 1) tell_leaves(&out, "jump", qv__jumps(m), 0, chart->lane_count, NULL);
    if (is_due_to_wake(m)) tell(&out, "due", m->state, (qv_fact){0});
    if (qv__history_of(m)) tell_history(&out, qv__history_of(m));
    if (chart->storage_size == 0) return out.status;
    EACH_STATE(n, chart) tell_storage(&out, n);
    tell_deferred(&out);
    return out.status;
}

static const chart_part *part_of(const qv_chart *chart, const qv_fact *f) {
    const chart_state *n = qv__chart_state(chart, f->state);
    return n && f->number < n->part_count ? &n->parts[f->number] : NULL;
}

bool qv__detail_fits(const qv_crowd *c, const qv_fact *f) {
    static const char *const about_states[] = {"time",    "remembered", "last", "previous", "fired",
                                               "history", "finished",   "due",  "jump"};
    for (size_t i = 0; i < COUNT_OF(about_states); i++) {
        if (has_key(f, about_states[i])) return f->state;
    }
    if (has_key(f, "region")) return qv__chart_state(qv_crowd_chart(c), f->state);
    if (has_key(f, "deferred"))
        return qv_crowd_chart(c)->defers && f->value.type && f->value.type->role == QV_ROLE_EVENT;
    if (!has_key(f, "data")) return false;
    const chart_part *p = f->state ? part_of(qv_crowd_chart(c), f) : NULL;
    return f->value.type && f->value.type == (!f->state ? c->data_type
                                              : p       ? p->does.data_type
                                                        : NULL);
}

static bool is_unlisted(size_t size, const qv_type *type) {
    return size > 0 && !is_listed(type) && !(type && type->transient);
}

bool qv__has_unlisted_data(const qv_crowd *c, const char **state) {
    *state = NULL;
    if (is_unlisted(c->table.data_size, c->data_type)) return true;
    EACH_STATE(n, qv_crowd_chart(c)) {
        *state = n->name;
        EACH_PART(p, n) {
            if (is_unlisted(p->does.data_size, p->does.data_type)) return true;
        }
    }
    return false;
}

static void restore_data(qv_machine *m, const qv_fact *f) {
    void *data = f->state ? m->storage + part_of(m->runner->options.chart, f)->data_at : m->data;
    memcpy(data, f->value.data, f->value.type->size);
}

static void restore_deferred(qv_machine *m, const qv_fact *f) {
    if (!m->enabled || !qv__chart_of(m)->defers) return;
    qv__defer_event(&m->runner->env, qv__deferred_of(m), f->value.type, f->value.data);
}

/* An entry begins with the leaf of its first lane. */
static void restore_history(qv_machine *m, const qv_fact *f, const chart_state *leaf,
                            bool *has_history) {
    history *h = qv__history_of(m);
    if (!h || (f->number > 0 && !*has_history)) return;
    if (!*has_history) h->count = 0;
    *has_history = true;
    if (f->number == 0) {
        qv__history_push(h, m->runner->history_limit);
        memset(qv__history_entry(m, 0), 0, qv__chart_of(m)->lane_count);
    }
    qv__add_to_leaves(qv__chart_of(m), qv__history_entry(m, 0), NULL, leaf);
}

/* For a detail that names a leaf. */
static void restore_visit(qv_machine *m, const qv_fact *f, const chart_state *leaf) {
    if (has_key(f, "due")) m->sleeps_on = true;
    if (has_key(f, "previous")) m->previous = leaf;
    if (!has_key(f, "remembered") || f->number >= leaf->depth) return;
    const qv_chart *chart = qv__chart_of(m);
    const chart_state *parent = &chart->states[leaf->path[f->number]];
    if (parent->remembers)
        qv__add_to_leaves(chart, (uint8_t *)m->storage + parent->history_at, parent, leaf);
}

/* For a detail that names an active state. No ancestor of the first leaf is younger than that. */
static void restore_progress(qv_machine *m, const qv_fact *f, const chart_state *n) {
    micros age = qv__sooner(f->exact_time / NANOS_PER_MICRO, YEAR_IN_MICROS);
    if (has_key(f, "time") && qv__chart_of(m)->keeps_ages &&
        (n->lane > 0 || (n->first_child && age > m->age)))
        qv__extra_ages(m)[n->age_slot] = age - m->age;
    if (!has_key(f, "fired")) return;
    EACH_TRANSITION(e, n->outgoing.followed) {
        if (!e->fired_at || m->storage[e->fired_at] || (uint64_t)e->after != f->number) continue;
        m->storage[e->fired_at] = true;
        return;
    }
}

static void restore_jump(qv_machine *m, const qv_fact *f, const chart_state *target) {
    bool has_lane = f->number < qv__chart_of(m)->lane_count && qv__leaf_in(m, (uint32_t)f->number);
    if (m->enabled) qv__set_jump(m, has_lane ? (uint32_t)f->number : 0, target);
}

#define EACH_DETAIL(f, saved)                                                                      \
    for (const qv_fact *f = (saved)->first; f < (saved)->end && f->kind == QV_FACT_DETAIL; f++)

void qv__list_regions(const qv_chart *chart, const saved_details *saved,
                      const char *names[QV_MAX_REGIONS + 1]) {
    size_t count = 0;
    EACH_DETAIL(f, saved) {
        if ((has_key(f, "region") || has_key(f, "last")) && count < QV_MAX_REGIONS &&
            qv__chart_state(chart, f->state))
            names[count++] = f->state;
    }
    names[count] = NULL;
}

/* A region that the save lacks has only just been entered. */
static void start_regions_afresh(qv_machine *m) {
    if (!m->enabled || !m->state->outermost_parallel) return;
    EACH_ACTIVE(n, m) {
        if (n->lane > 0) qv__extra_ages(m)[n->age_slot] = -m->age;
    }
}

void qv__restore_details(qv_machine *m, void *details) {
    const saved_details *saved = details;
    bool has_history = false;
    start_regions_afresh(m);
    EACH_DETAIL(f, saved) {
        const chart_state *n = qv__chart_state(qv__chart_of(m), f->state);
        if (has_key(f, "data")) restore_data(m, f);
        if (has_key(f, "deferred")) restore_deferred(m, f);
        if (has_key(f, "finished") && m->enabled) qv__machine_end_bodies(m);
        if (n && has_key(f, "jump")) restore_jump(m, f, n);
        if (n && qv__is_active(m, n)) restore_progress(m, f, n);
        if (!n || n->first_child || n->is_history) continue;
        if (has_key(f, "history")) restore_history(m, f, n, &has_history);
        restore_visit(m, f, n);
    }
}
