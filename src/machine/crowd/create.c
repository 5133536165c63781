/* Checking a crowd's options, and laying out its members. */
#include "executor/call_frame.h"
#include "machine/crowd/shown_states.h"

/* A member's storage is the chart's part, then its history and its own wake age. */
static void lay_out(qv_crowd *c, const qv_crowd_desc *d) {
    const qv_chart *chart = d->chart;
    member_table *t = &c->table;
    size_t size = chart->storage_size + qv__history_size(chart, d->history);
    bool own_wakes = chart->has_bodies || chart->keeps_ages;
    t->wake_at = own_wakes ? size : SIZE_MAX;
    if (own_wakes) size += sizeof(micros);
    t->entity_size = d->world ? sizeof(qv_entity) : 0;
    bool has_words = own_wakes || chart->defers;
    size_t align = chart->has_data ? _Alignof(max_align_t) : has_words ? sizeof(micros) : 1;

    t->memory = &c->runner.env.memory;
    t->data_size = d->data_type ? d->data_type->size : d->data_size;
    c->data_type = d->data_type;
    t->storage_size = qv__round_up(size, align);
    t->buckets = c->buckets;
    t->bucket_count = FIRST_STATE_BUCKET + 2 * chart->state_count;
    t->buckets_in_use = FIRST_STATE_BUCKET;
    bool runs = false;
    EACH_STATE(n, chart) {
        runs |= n->runs;
        t->buckets[qv__asleep_bucket(n)] = (bucket){.asleep = true, .wake_age = n->wake};
        if (!n->first_child && !n->is_history && n->lane == 0) t->buckets_in_use += 2;
    }

    /* A world often has many small crowds, and each keeps a page for every bucket. But updates go a
     * page at a time, so their order depends on its size. */
    qv__members_lay_out(t, d->world && !runs);
}

static qv_status check(const machine_env *env, const qv_crowd_desc *d) {
    if (d->data_size > QV_MAX_MACHINE_DATA)
        return qv__env_mistake(env, d->site, ".data_size is %zu; the limit is %d", d->data_size,
                               QV_MAX_MACHINE_DATA);
    const char *fault = qv__data_type_fault(d->data_type, d->data_size);
    if (fault) return qv__env_mistake(env, d->site, ".data_type %s", fault);
    if (!d->world && (d->owner.kind != QV_OWNER_NONE || d->state || d->name || d->rate != 0))
        return qv__env_mistake(env, d->site, ".owner, .name, .rate and .state need a .world");
    return d->world ? qv__check_shown_states(env, d) : QV_OK;
}

qv_crowd *qv_crowd_create_using(const qv_crowd_desc *d) {
    if (qv__lacks_desc(d, "crowd")) return NULL;
    size_t buckets = FIRST_STATE_BUCKET + 2 * (size_t)qv_chart_state_count(d->chart);
    size_t size = sizeof(qv_crowd) + buckets * sizeof(bucket);
    qv_crowd *c = qv__runner_create(&qv__crowd_kind, OPTIONS_OF(d), d->history, size);
    if (!c) return NULL;
    c->pool.limit = SIZE_MAX;
    c->runner.env.pool = &c->pool;
    c->cursor.runner = c->view.runner = &c->runner;
    lay_out(c, d);

    qv_status status = check(&c->runner.env, d);
    if (status == QV_OK) status = qv__runner_check_rate(&c->runner, d->rate, d->clock);
    if (status == QV_OK && d->rate > 0) {
        c->stepper = (crowd_stepper){.rate = d->rate, .clock = d->clock, .step = qv__crowd_step};
        qv__crowd_meet_clock(c);
    }
    if (status == QV_OK && d->world) status = qv__crowd_bind(c, d);
    if (status != QV_OK) qv__crowd_unbind(c);
    if (d->world) qv__set_last_status(d->world, status);
    if (status == QV_OK) return c;
    qv__runner_free(&c->runner);
    return NULL;
}
