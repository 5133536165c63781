#include "loop/tween.h"

#include <float.h>
#include <math.h>
#include <quiver/entity.h>
#include <quiver/reflect.h>

#include "executor/tracer.h"
#include "store/value.h"
#include "world/gate.h"

static double clamp(double number, double least, double most) {
    return number < least ? least : number > most ? most : number;
}

/* The nearest that the field can hold. A double cannot say 2^63 - 1, so `most` is just below. */
static void store_number(const qv_field *f, void *value, double number) {
    char *at = (char *)value + f->offset;
    if (f->kind == QV_KIND_FLOAT && f->size == sizeof(float)) {
        float narrow = (float)clamp(number, -FLT_MAX, FLT_MAX);
        memcpy(at, &narrow, sizeof narrow);
    } else if (f->kind == QV_KIND_FLOAT) {
        qv_write_float(f, at, number);
    } else {
        double past = ldexp(1, 8 * (int)f->size - (f->kind == QV_KIND_INT));
        double most = floor(nextafter(past, 0));
        qv_write_float(f, at, clamp(round(number), f->kind == QV_KIND_INT ? -past : 0, most));
    }
}

static bool write_signal(qv_world *w, const tween *m, double number) {
    const qv_type *type = qv_signal_type(w, m->signal);
    if (type && m->writer.write) m->writer.write(w, number, m->writer.user);
    if (!type || m->writer.write) return type != NULL;

    _Alignas(max_align_t) char small[64];
    bool is_small = type->size <= sizeof small && type->align <= _Alignof(max_align_t);
    void *copy = is_small ? small : qv__alloc_aligned(qv__allocator(w), type->size, type->align);
    qv_status status = QV_NO_MEMORY;
    if (copy) {
        memcpy(copy, qv_signal_get_value(w, m->signal, type, QV_GET_UNTRACKED), type->size);
        store_number(&m->number, copy, number);
        status = qv_signal_set_value(w, m->signal, type, copy);
    }
    if (!is_small) qv__free_aligned(qv__allocator(w), copy);
    if (status == QV_NO_MEMORY) qv__dropped(w, status, "a tween's write of", type->name);
    return status != QV_MISUSE;
}

/* Gives false if what it moves has gone. */
static bool write_number(qv_world *w, tween *m, nanos left) {
    m->written_at = left;
    double gone = left > 0 ? qv_ease_at(m->ease, 1 - (double)left / (double)m->length) : 1;
    double number = left > 0 ? m->from + (m->to - m->from) * gone : m->to;
    if (UNLIKELY(m->number.size == 0)) return false;
    if (m->signal.id) return write_signal(w, m, number);
    const pending_event *of = &m->timer->event;
    void *value = qv_edit_value(w, of->target, of->type, QV_EDIT_TRY);
    if (value) store_number(&m->number, value, number);
    return value || qv_get_value(w, of->target, of->type);
}

static void finish(qv_world *w, const timer *t) { write_number(w, qv__tween_of(t), 0); }

static void restart(const timer *t, nanos length) {
    qv__tween_of(t)->length = length;
    qv__tween_of(t)->written_at = NANOS_NEVER;
}

/* One tree for all, which is begun only if one has moved. */
typedef struct tween_pass {
    bool has_begun;
    nested_scope outer;
    outside_scope outside;
} tween_pass;

static NOINLINE void begin_pass(event_loop *l, tween_pass *p) {
    qv_world *w = l->world;
    p->has_begun = true;
    qv__enter(w);
    p->outer = qv__scope_begin_callback(w, (label){.name = "tweens"});
    p->outside = qv__outside_begin(w, l->fires_late);
}

static void end_pass(event_loop *l, const tween_pass *p) {
    qv__outside_end(l->world, p->outside);
    qv__scope_end(l->world, p->outer);
    qv__loop_end_tree(l);
}

static NOINLINE bool write_traced(qv_world *w, tween *m, nanos left) {
    const timer *t = m->timer;
    qv__recall_reason(w, t);
    trace_span run = qv__trace_begin(w, (trace_event){.kind = TRACED_TIMER,
                                                      .label = {"qv_tween", t->site},
                                                      .entity = t->event.target});
    bool goes_on = write_number(w, m, left);
    qv__trace_end(w, run);
    qv__use_reason(w, 0);
    return goes_on;
}

static bool move_all(event_loop *l, bool ends_turn) {
    tween_pass pass = {0};
    bool has_late = false, any_runs = false;
    for (l->next_tween = l->tweens.next; l->next_tween != &l->tweens;) {
        tween *m = CONTAINER_OF(l->next_tween, tween, link);
        timer *t = m->timer;
        l->next_tween = m->link.next;
        if (t->ended) continue;
        if (ends_turn && !any_runs) any_runs = qv__entry_speed(l, &t->entry) > 0;
        nanos left = t->entry.deadline - qv__entry_time(l, &t->entry);
        if (left == m->written_at || left <= 0) continue;
        if (UNLIKELY(l->listener || l->held) && t->entry.is_late != l->fires_late) {
            has_late = true;
            continue;
        }
        if (UNLIKELY(!pass.has_begun)) begin_pass(l, &pass);
        t->running = true;
        bool goes_on = qv__is_traced(l->world) ? write_traced(l->world, m, left)
                                               : write_number(l->world, m, left);
        t->running = false;
        if (UNLIKELY(!goes_on || t->ended)) qv__end_timer(l, t);
    }
    if (ends_turn) l->tweens_due = NANOS_NEVER;
    if (ends_turn && (any_runs || has_late)) qv__wake_tweens(l);
    if (pass.has_begun) end_pass(l, &pass);
    return has_late;
}

static bool has_rule_to_move(const event_loop *l, moment until) {
    EACH_IN_LIST(link, &l->tweens) {
        const tween *m = CONTAINER_OF(link, tween, link);
        const schedule_entry *a = &m->timer->entry;
        if (!a->is_late && a->deadline - qv__entry_time_at(a, until) != m->written_at) return true;
    }
    return false;
}

static void free_tween(qv_world *w, void *user) {
    event_loop *l = qv__loop_of(w);
    tween *m = user;
    if (l->next_tween == &m->link) l->next_tween = m->link.next;
    qv__list_remove(&m->link);
    qv__map_leave_ring(&l->tweens_by_value, m->key, &m->of_value);
    qv__free(&l->allocator, m);
    if (!qv__list_empty(&l->tweens)) return;
    l->tweens_due = NANOS_NEVER;
    qv__map_clear(&l->tweens_by_value, &l->allocator);
    qv__rearm_before_waiting(l);
}

/* The first of a ring to come here moves all of it. */
void qv__note_tween_type(event_loop *l, tween *m) {
    map_key key = qv__key(m->timer->event.type, m->timer->event.target);
    const map_value *found = qv__map_find(&l->tweens_by_value, m->key);
    if (found) {
        map_value ring = *found;
        qv__map_remove(&l->tweens_by_value, m->key);
        *qv__map_ensure(&l->tweens_by_value, &l->allocator, key) = ring;
    }
    m->key = key;
    m->number =
        (qv_field){.kind = m->number.kind, .offset = m->number.offset, .size = m->number.size};
}

static void end_earlier(event_loop *l, tween *m) {
    for (list *link = m->of_value.next; link != &m->of_value; link = link->next) {
        const tween *other = CONTAINER_OF(link, tween, of_value);
        if (other->timer->ended || other->timer->tie.endings ||
            other->number.offset != m->number.offset)
            continue;
        qv__end_timer(l, other->timer);
        return;
    }
}

static qv_status check(qv_world *w, const qv_tween_desc *desc) {
    const char *fault = desc->seconds == QV_NEVER ? "is for ever" : qv__delay_fault(desc->seconds);
    if (fault) return qv__mistake(w, "qv_tween_start: .seconds %s", fault);
    if (!isfinite(desc->to)) return qv__mistake(w, "qv_tween_start: .to is %g", desc->to);
    if (!qv_ease_name(desc->ease)) return qv__mistake(w, "qv_tween_start: .ease is unknown");
    if (!desc->type == !desc->signal.id)
        return qv__mistake(w, "qv_tween_start: give either .target and .type, or .signal");
    if (!desc->type) return QV_OK;
    type_record *r;
    qv_status status = qv__record_for(w, desc->type, TRAITS_OF_UNWRITABLE, "qv_tween_start", &r);
    if (status || !(r->traits & (TRAIT_STATE | TRAIT_BUILT_IN))) return status;
    return qv__mistake(w, "qv_tween_start: %s is a state or is built in, so it cannot be tweened",
                       desc->type->name);
}

/* Finds the number, and reads it. */
static qv_status locate(qv_world *w, const qv_tween_desc *desc, tween *m) {
    const qv_type *type = desc->type ? desc->type : qv_signal_type(w, desc->signal);
    if (!type) return QV_STALE;
    if (m->writer.write) return QV_OK;
    if (!qv__find_number(type, desc->field, &m->number)) {
        return qv__mistake(w, "qv_tween_start: %s%s%.80s is not a listed field that holds a number",
                           type->name, desc->field ? "." : "", desc->field ? desc->field : "");
    }
    bool was_tracking = qv_set_tracking(w, false);
    const char *value = desc->type ? qv_get_value(w, desc->target, type)
                                   : qv_signal_get_value(w, desc->signal, type, 0);
    qv_status status = value ? QV_OK : qv_alive(w, desc->target) ? QV_ABSENT : QV_GONE;
    qv_set_tracking(w, was_tracking);
    if (value) qv_read_float(&m->number, value + m->number.offset, &m->from);
    return status;
}

/* One that a save would hold is recorded, and so is not late. */
static qv_status admit(qv_world *w, provenance *made, const qv_tween_desc *desc, const tween *m) {
    if (!made->is_late || qv__is_transient(*made) || qv__is_unrecorded(w, desc->type)) return QV_OK;
    made->is_late = false;
    return qv__admit(w, QV_INPUT_TIMER, .action = QV_TIMER_TWEEN, .entity = desc->target,
                     .component.type = desc->type, .after = desc->seconds,
                     .every = qv__to_seconds(m->length), .owner = desc->owner, .clock = desc->clock,
                     .tween = {desc->field, m->from, m->to, m->ease});
}

static qv_status attach(event_loop *l, timer *t, const tween *filled) {
    tween *m = qv__alloc(&l->allocator, sizeof *m);
    if (m) *m = *filled;
    if (!m || !qv__map_join_ring(&l->tweens_by_value, &l->allocator, m->key, &m->of_value)) {
        qv__free(&l->allocator, m);
        return QV_NO_MEMORY;
    }
    qv__list_insert_before(&l->tweens, &m->link);
    m->timer = t;
    t->user = m;
    t->release = free_tween;
    t->action = QV_TIMER_TWEEN;
    end_earlier(l, m);
    return QV_OK;
}

qv_status qv__start_tween(event_loop *l, const qv_tween_desc *desc, const tween_progress *so_far,
                          const number_writer *writer, uint64_t *id) {
    static const tween_ops ops = {move_all, has_rule_to_move, finish, restart};
    qv_world *w = l->world;
    qv_status status = check(w, desc);
    if (status) return status;
    nanos left = qv__to_nanos(desc->seconds);
    tween m = {.number.size = sizeof(double),
               .to = desc->to,
               .length = left,
               .written_at = left,
               .ease = desc->ease,
               .signal = desc->signal};
    m.key = desc->type ? qv__key(desc->type, desc->target) : qv__key(l, desc->signal.id);
    if (writer) m.writer = *writer;
    status = locate(w, desc, &m);
    if (so_far) m.from = so_far->from;
    if (so_far) m.length = so_far->length;
    if (!isfinite(m.to - m.from)) m.from = m.to;

    provenance made = qv__provenance(w, desc->transient || !desc->type, &desc->owner);
    if (!status) status = admit(w, &made, desc, &m);
    const qv_timer_desc as_timer = {.target = desc->type ? desc->target : QV_NONE,
                                    .owner = desc->owner,
                                    .clock = desc->clock,
                                    .site = desc->site};
    timer *t;
    if (!status) status = qv__new_timer(l, &as_timer, made, &t);
    if (status) return status;
    t->event.type = desc->type;
    status = qv__tie_change(w, t, &desc->owner, desc->type);
    if (!status) status = attach(l, t, &m);
    if (status) {
        qv__end_timer(l, t);
        return status;
    }
    l->tween_ops = &ops;
    qv__remember_reason(w, t);
    qv__set_delay(l, &t->entry, left);
    qv__wake_tweens(l);
    qv__arm_if_stale(l);
    *id = qv__slab_id(&t->item);
    return QV_OK;
}
