/* Feeding input to a world again, by the calls that first made it. */
#include <quiver/entity.h>
#include <quiver/link.h>
#include <quiver/state.h>

#include "loop/other_clocks.h"
#include "loop/tick.h"
#include "loop/tween.h"
#include "loop/work.h"
#include "machine/crowd/input.h"
#include "undo/input.h"
#include "world/edit.h"
#include "world/gate.h"

static qv_status send_event(qv_world *w, const qv_input *in) {
    return qv_send(w, in->event, .targets = in->targets, .target_count = in->target_count,
                   .aimed = in->aimed, .settled = in->settled);
}

static qv_status give_result(event_loop *l, const qv_input *in) {
    job *j = qv__claim_held_job(l, in->work);
    qv_status status = j && j->done ? QV_OK : send_event(l->world, in);
    if (j) qv__retire_job(l, j, in->event);
    return status;
}

static qv_status start_timer(qv_world *w, const qv_input *in) {
    if (in->action == QV_TIMER_TWEEN) {
        qv_tween_desc desc = {in->entity, in->component.type, .seconds = in->after,
                              .clock = in->clock, .owner = in->owner};
        qv__resume_tween(w, desc, &in->tween, qv__to_nanos(in->every));
        return qv_last_status(w);
    }
    qv_timer_start(w, .after = in->after, .every = in->every, .event = in->event,
                   .set = in->action == QV_TIMER_SET ? in->component : (qv_value){0},
                   .remove = in->action == QV_TIMER_REMOVE ? in->component.type : NULL,
                   .despawn = in->action == QV_TIMER_DESPAWN, .target = in->entity,
                   .owner = in->owner, .clock = in->clock);
    return qv_last_status(w);
}

static qv_status adjust_timer(qv_world *w, qv_timer t, const qv_input *in) {
    return qv__is_call(in, "pause")    ? qv_timer_pause(w, t)
           : qv__is_call(in, "resume") ? qv_timer_resume(w, t)
           : qv__is_call(in, "fire")   ? qv_timer_fire(w, t)
           : qv__is_call(in, "period") ? qv_timer_set_period(w, t, in->after)
                                       : QV_ABSENT;
}

static qv_status change_clock(qv_world *w, const qv_input *in) {
    if (qv__is_call(in, "scale")) return qv_clock_set_scale(w, in->clock, in->scale);
    if (qv__is_call(in, "set")) return qv__set_clock_time(w, in->clock, in->after);
    if (qv__is_call(in, "cancel")) return qv_clock_cancel(w, in->clock);
    if (!qv__is_call(in, "create")) return QV_ABSENT;
    qv_clock_create(w, .follows = in->clock, .name = in->name, .owner = in->owner);
    return qv_last_status(w);
}

/* Real time never goes back either, so input that knows nothing of it leaves it as it is. */
static nanos real_time_of(nanos time, nanos lead, nanos earliest) {
    return lead > END_OF_TIME - time ? END_OF_TIME : qv__later(time + lead, earliest);
}

static qv_status restore(const qv_input *in) {
    if (!in->image) return QV_ABSENT;
    if (in->captured) qv__mark_captured(in->image);
    return qv_image_restore(in->image, in->keep, NULL);
}

static qv_status load_script(qv_world *w, const qv_input *in) {
    script_link *s = qv__next_script(w, NULL);
    while (s && s->number != in->script) s = qv__next_script(w, s);
    if (!s || (!in->source_count && !s->mod)) return QV_ABSENT;
    s->is_recalled = true;
    return s->load(s, in->sources, in->source_count);
}

static qv_status apply(event_loop *l, const qv_input *in, nanos until) {
    qv_world *w = l->world;
    qv_entity e = in->entity;
    const qv_type *type = in->component.type;
    switch (in->kind) {
    case QV_INPUT_TIME: break;
    case QV_INPUT_TURN:
        qv__fire_until(l, (moment){until, real_time_of(until, in->lead_until, l->real_now)},
                       in->lossless);
        break;
    case QV_INPUT_FRAME: qv__run_frame_ticks(l); break;
    case QV_INPUT_SEND:
    case QV_INPUT_POST: return send_event(w, in);
    case QV_INPUT_RESULT: return give_result(l, in);
    case QV_INPUT_SET: return qv_set_value(w, e, type, in->component.data);
    case QV_INPUT_EDIT:
        qv_edit_value(w, e, type, QV_EDIT_TRY | (in->quiet ? QV_EDIT_QUIET : 0));
        break;
    case QV_INPUT_EDITED: return qv__write_to_edit(w, e, in->component, in->ends);
    case QV_INPUT_REMOVE: return qv_remove_value(w, e, type);
    case QV_INPUT_KEEP: return qv_keep_value(w, e, type);
    case QV_INPUT_REENTER: return qv_reenter_value(w, e, type);
    case QV_INPUT_SPAWN: qv_spawn_with_values(w, in->components); return qv_last_status(w);
    case QV_INPUT_DESPAWN: return qv_despawn(w, e);
    case QV_INPUT_REORDER: return qv_reorder(w, e, in->next);
    case QV_INPUT_TIE: return qv_tie(w, e, in->owner);
    case QV_INPUT_UNTIE: return qv_untie(w, e, in->owner);
    case QV_INPUT_LINK: return qv_link_value(w, e, in->target, type, in->component.data);
    case QV_INPUT_UNLINK: return qv_unlink_value(w, e, in->target, type);
    case QV_INPUT_TIMER: return start_timer(w, in);
    case QV_INPUT_CANCEL: return qv_timer_cancel(w, qv__timer_of_input(l, in, until));
    case QV_INPUT_RESTART: return qv_timer_restart(w, qv__timer_of_input(l, in, until), in->after);
    case QV_INPUT_ADJUST: return adjust_timer(w, qv__timer_of_input(l, in, until), in);
    case QV_INPUT_PAUSE: return qv_clock_set_paused(w, in->clock, true);
    case QV_INPUT_RESUME: return qv_clock_set_paused(w, in->clock, false);
    case QV_INPUT_CLOCK: return change_clock(w, in);
    case QV_INPUT_MACHINE:
        return in->image ? qv__add_saved_member(in->image) : qv__feed_crowd(w, in);
    case QV_INPUT_RESTORE: return restore(in);
    case QV_INPUT_SCRIPT: return load_script(w, in);
    case QV_INPUT_TRIAL: return qv__feed_trial(w, in);
    case QV_INPUT_VERDICT: return qv__feed_verdict(w, in);
    case QV_INPUT_UNDO: return qv__feed_undo(w, in);
    case QV_INPUT_END: qv__finish_fed_trials(w); return qv_batch_end(w);
    }
    return QV_OK;
}

static bool can_be_batched(qv_input_kind kind) {
    return kind == QV_INPUT_SEND || (kind >= QV_INPUT_SET && kind != QV_INPUT_SCRIPT);
}

/* Whether it is next in a batch that earlier input began, or else stands alone at the root. */
static bool fits_batch(const event_loop *l, const qv_input *in) {
    if (in->batched && !can_be_batched(in->kind)) return false;
    if (in->kind == QV_INPUT_END) return l->feeds_batch && !in->batched;
    return in->batched || !l->feeds_batch;
}

static qv_status feed(event_loop *l, const qv_input *in, nanos until) {
    qv_world *w = l->world;
    if (in->batched && !l->feeds_batch) qv_batch_begin(w);
    l->feeds_batch = in->batched;
    l->drop_fed_trials = qv__drop_fed_trials;
    bool is_in_batch = qv__depth(w) > 0;
    uint64_t origin = qv_set_origin(w, in->origin);
    qv__set_feeding(w, in->kind != QV_INPUT_SCRIPT);
    qv_status status = apply(l, in, until);
    qv__set_feeding(w, false);
    if (qv__is_closing(w) && l->feeds_batch) {
        l->feeds_batch = false;
        qv__drop_fed_trials(w);
        qv_batch_end(w);
    }
    l->fed_depth = l->feeds_batch ? qv__depth(w) : 0;
    if (!is_in_batch) qv_set_origin(w, origin);
    return l->failure ? l->failure : status == QV_GONE ? QV_OK : status;
}

qv_status qv_input_feed(qv_world *w, const qv_input *in) {
    event_loop *l = qv__loop_of(w);
    if (qv__is_missing(w, in, "qv_input_feed")) return QV_MISUSE;
    if (in->kind > QV_INPUT_END) return qv__mistake(w, "qv_input_feed: .kind is unknown");
    if (!l || !l->held) return qv__mistake(w, "qv_input_feed: call qv_input_hold first");
    nanos now = qv__exact_nanos(in->now, in->exact_now);
    nanos until = qv__exact_nanos(in->until, in->exact_until);
    bool turn_fits = in->kind != QV_INPUT_TURN || (until >= now && until <= END_OF_TIME);
    if (now < l->now || now > END_OF_TIME || !turn_fits || !fits_batch(l, in)) return QV_INVALID;

    qv_status status = qv__start_driving(w, DRIVEN_BY_STEP, "qv_input_feed");
    if (status) return status;
    l->now = now;
    l->real_now = real_time_of(now, in->lead, l->real_now);
    status = feed(l, in, until);
    return qv__stop_driving(l) ? QV_CLOSED : status;
}
