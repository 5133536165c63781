#include "machine/runner.h"

#include <quiver/loop.h>
#include <uv.h>

#include "world/world.h"

enum { HIGHEST_RATE = 1000 };

static machine_env env_for(const runner_kind *kind, const runner_options *options) {
    const qv_chart *chart = options->chart;
    if (options->world) return qv__env_in_world(options->world, kind->name, qv_chart_name(chart));
    machine_env env = chart ? chart->env : (machine_env){0};
    env.kind = kind->name;
    return env;
}

static qv_status check(const machine_env *env, const runner_options *options, uint32_t history) {
    if (!options->chart) return qv__env_mistake(env, options->site, "its chart is NULL");
    if (history <= QV_MAX_HISTORY) return QV_OK;
    return qv__env_mistake(env, options->site, ".history is %u; the limit is %d", history,
                           QV_MAX_HISTORY);
}

void *qv__runner_create(const runner_kind *kind, runner_options options, uint32_t history,
                        size_t size) {
    machine_env env = env_for(kind, &options);
    size = qv__round_up(size, _Alignof(qv_timing));
    size_t timings = options.timed ? (size_t)qv_chart_state_count(options.chart) : 0;
    qv_status status = check(&env, &options, history);
    runner *r = status ? NULL : qv__alloc_zeroed(&env.memory, size + timings * sizeof(qv_timing));
    if (r && options.chart && options.chart->has_finals &&
        !RESERVE(&env.memory, r->raised.items, r->raised.capacity, options.chart->state_count)) {
        qv__free(&env.memory, r);
        r = NULL;
    }
    if (!r) {
        if (!status) qv__env_report(&env, NULL, QV_NO_MEMORY, "there is no memory to make it");
        if (options.release) options.release(options.world, options.user);
        return NULL;
    }
    if (timings) r->timings = (qv_timing *)(void *)((char *)r + size);
    r->kind = kind;
    qv__list_init(&r->held);
    r->env = env;
    r->options = options;
    r->history_limit = history;
    if (options.world) qv__chain_push(qv__runners(options.world), &r->in_world);
    ATOMIC_ADD(&options.chart->references, 1);
    return r;
}

void qv__runner_free(runner *r) {
    runner_options options = r->options;
    allocator memory = r->env.memory;
    qv__chain_remove(&r->in_world);
    while (r->entries) {
        CONTAINER_OF(r->entries, runner_entry, link)->runner = NULL;
        qv__chain_remove(r->entries);
    }
    qv__free(&memory, r->queue.items);
    qv__free(&memory, r->raised.items);
    qv__free(&memory, r->env.heard);
    qv__free(&memory, r);
    qv_chart_release(options.chart);
    if (options.release) options.release(options.world, options.user);
}

const chart_state *qv__runner_find_state(const runner *r, const char *site, const char *name) {
    int count = 0;
    const chart_state *n = name ? qv__chart_look_up(r->options.chart, name, NULL, &count) : NULL;
    if (count > 1) {
        qv__env_mistake(
            &r->env, site,
            "several states are named \"%s\"; put its parent's name and a dot before it", name);
    } else if (!n) {
        qv__env_mistake(&r->env, site, "there is no state named \"%.*s\"", QV_MAX_STATE_NAME,
                        name ? name : "(NULL)");
    }
    return n;
}

qv_status qv__runner_check_rate(const runner *r, double rate, qv_clock clock) {
    const machine_env *env = &r->env;
    const char *site = r->options.site;
    if (!(rate == 0 || (rate >= 1 / YEAR_IN_SECONDS && rate <= HIGHEST_RATE)))
        return qv__env_mistake(env, site, ".rate is %g; give up to %d", rate, HIGHEST_RATE);
    if (rate == 0) return clock.id ? qv__env_mistake(env, site, ".clock needs a .rate") : QV_OK;
    if (!env->world) return qv__env_mistake(env, site, ".rate needs a .world");
    if (clock.id && !qv_clock_alive(env->world, clock))
        return qv__env_report(env, site, QV_STALE, "its .clock has ended");
    if (qv_loop_uv(env->world)) return QV_OK;
    return qv__env_report(env, site, QV_NO_MEMORY, "it has no loop to step it");
}

qv_status qv__runner_check_dt(const runner *r, double dt) {
    if (qv__is_within_a_year(dt)) return QV_OK;
    return qv__env_mistake(&r->env, NULL, "the frame time is %g; give from 0 seconds to a year",
                           dt);
}

qv_status qv__runner_check_send(runner *r, const char *site, const qv_type *event,
                                const void *payload) {
    machine_env *env = &r->env;
    if (qv__env_check_event(env, site, event) != QV_OK) return QV_MISUSE;
    if (!payload && event->size > 0)
        return qv__env_mistake(env, site, "a %s is sent with a NULL payload", event->name);
    if (!payload || !event->copy || !r->busy || env->world) return QV_OK;
    qv__env_mistake(env, site, "%s has a .copy function, so queueing it needs a .world",
                    event->name);
    return qv__env_keep(env, QV_MISUSE);
}

bool qv__runner_tick(runner *r, double dt) {
    r->dt = dt;
    r->saved_dt += dt;
    if (++r->saved_updates < r->options.every) return false;
    r->dt = r->saved_dt;
    r->tick = qv__sooner(qv__micros(r->dt), YEAR_IN_MICROS);
    r->slack = r->env.world && qv__keeps_old_time(r->env.world) ? 0 : r->tick;
    r->saved_dt = 0;
    r->saved_updates = 0;
    return true;
}

uint64_t qv__runner_begin_timing(runner *r, const chart_state *state) {
    if (r->options.begin) r->options.begin(state->name, r->options.user);
    return r->timings ? uv_hrtime() : 0;
}

void qv__runner_end_timing(runner *r, const chart_state *state, uint64_t began, size_t count) {
    if (r->timings) {
        r->timings[state->index].calls += count;
        r->timings[state->index].seconds += (double)(uv_hrtime() - began) / 1e9;
    }
    if (r->options.end) r->options.end(state->name, r->options.user);
}

qv_timing qv__runner_timing(const runner *r, const char *state) {
    const chart_state *n = qv__runner_find_state(r, NULL, state);
    return r->timings && n ? r->timings[n->index] : (qv_timing){0};
}
