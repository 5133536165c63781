/* Converting whatever holds a type's values or matchers outside its pool, part by part. */
#include "image/image.h"
#include "loop/tick.h"
#include "loop/tween.h"
#include "loop/work.h"
#include "machine/crowd/crowd.h"
#include "machine/deferred.h"
#include "signal/list/rows.h"
#include "state/entity_states.h"
#include "type_change/type_change.h"

#define CONVERT_MATCHER(c, patterns) qv__swap_matcher(c, &(patterns), patterns, true)
#define CONVERT_VALUE(c, value, holder) qv__swap_value(c, &(value), qv__converted(c, value, holder))

/* A type that has this one as a field was laid out for the old version, and keeps to that. */
static void convert_outer_types(conversion *c) {
    for (uint32_t i = 0; i < qv__record_count(c->world); i++) {
        const qv_type *outer = qv__record_at(c->world, i)->made_type;
        for (const qv_field *f = outer ? outer->fields : NULL; f && f->name; f++) {
            if (f->type == c->record->type)
                qv__swap_in(c, (void *)&f->type, &c->from->type, sizeof(qv_type *), NULL);
        }
    }
}

static void convert_observers(conversion *c) {
    EACH_IN_SLAB(observer, o, qv__observers(c->world)) {
        observer_extras *x = qv__extras_of(o);
        if (x && x->when == c->record) CONVERT_MATCHER(c, x->when_patterns);
        for (trigger *t = NULL; (t = qv__next_trigger(o, t));) {
            if (!t->is_extra || t->record != c->record->index) continue;
            CONVERT_MATCHER(c, CONTAINER_OF(t, extra_trigger, trigger)->from);
            CONVERT_MATCHER(c, CONTAINER_OF(t, extra_trigger, trigger)->to);
        }
    }
}

static void convert_states(conversion *c) {
    state_rule *rule = c->record->traits & TRAIT_STATE ? qv__rule(c->record) : NULL;
    if (!rule) return;
    if (rule->from.initial) {
        c->may_lose = true;
        CONVERT_VALUE(c, rule->from.initial, NULL);
        c->may_lose = false;
    }
    for (uint32_t i = 0; i < rule->dependent_count; i++)
        CONVERT_MATCHER(c, qv__rule(rule->dependents[i])->from.patterns);
    for (uint32_t slot = QV_WORLD; slot < qv__entities(c->world)->count; slot++) {
        state *const *st = TABLE_FIND(&rule->states, state *, slot);
        if (!st || !*st) continue;
        EACH_IN_LIST(link, &(*st)->scopes)
            CONVERT_MATCHER(c, CONTAINER_OF(link, scope, link)->patterns);
    }
}

static void convert_tween(conversion *c, tween *m) {
    qv_field number = m->number;
    bool is_kept = number.size && qv__convert_part(&number, c->from->type, c->to->type);
    if (!is_kept || !qv__is_quantity(&number)) number.size = 0;
    qv__swap_in(c, &m->number, &number, sizeof number, NULL);
}

static bool moves_value_of(qv_world *w, const timer *t, const qv_type *type) {
    const tween *m = qv__tween_of(t);
    return m && (t->event.type ? t->event.type : qv_signal_type(w, m->signal)) == type;
}

static void convert_loop(conversion *c, event_loop *l) {
    const qv_type *type = c->record->type;
    EACH_IN_SLAB(timer, t, &l->timers) {
        if (t->event.type == type && t->event.value) CONVERT_VALUE(c, t->event.value, "a timer");
        if (moves_value_of(c->world, t, type)) convert_tween(c, qv__tween_of(t));
    }
    EACH_IN_SLAB(tick_system, s, &l->systems) {
        if (s->when.type == type) CONVERT_MATCHER(c, s->when.patterns);
    }
    EACH_IN_SLAB(job, j, &l->jobs) {
        if (j->event.type == type) qv__refuse_change(c, "work on another thread is filling one in");
    }
    if (qv__has_post_of(l, type)) qv__refuse_change(c, "one waits in a mailbox");
}

static void discard_box(qv_world *w, type_record *version, void *bytes) {
    box *b = *(box **)bytes;
    if (!b) return;
    b->record = version;
    qv__destroy_value(w, version, qv__box_value(b));
    qv__free(qv__allocator(w), b);
}

/* A value of any version fits in a box. */
static void convert_signal(conversion *c, node *n) {
    const void *value = qv__converted(c, qv__node_value(n), "a signal");
    box *b = NULL;
    if (!value) return;
    c->status =
        qv__node_extras(c->world, n) ? qv__box_create(c->world, c->to, value, &b) : QV_NO_MEMORY;
    if (!b) return;
    b->record = c->record;
    unsigned flags = (n->flags & ~(unsigned)(NODE_FLOAT | NODE_PLAIN_RESULT)) | NODE_BOXED;
    qv__swap_in(c, &n->extras->box, &b, sizeof(box *), discard_box);
    qv__swap_in(c, &n->flags, &flags, sizeof flags, NULL);
}

static void convert_list_key(conversion *c, row_list *l) {
    qv_field key = l->key;
    if (!qv__convert_part(&key, c->from->type, c->to->type) || key.kind != l->key.kind ||
        key.size != l->key.size || (key.type != l->key.type && key.type && key.type->constants))
        qv__refuse_change(c, "a list is keyed by a field that would change");
    qv__swap_in(c, &l->key, &key, sizeof key, NULL);
}

static void convert_signals(conversion *c, const graph *g) {
    EACH_IN_SLAB(node, n, &g->signals) {
        if (n->flags & (NODE_STORE | NODE_ENDED)) continue;
        row_list *l = qv__node_details(n, qv__free_list);
        if (l && l->record == c->record) convert_list_key(c, l);
        if (n->type == c->record->type) convert_signal(c, n);
    }
    EACH_IN_SLAB(node, n, &g->effects) {
        if (qv__is_binding_of(n, c->record)) qv__refuse_change(c, "a binding shows one");
    }
}

static void discard_column(qv_world *w, type_record *version, void *bytes) {
    image_column column = *(image_column *)bytes;
    column.record = version;
    qv__free_column(w, &column);
}

static void convert_column(conversion *c, image_column *old) {
    image_column column = {.record = c->to};
    for (const value_block *b = old->first; b; b = b->next) {
        for (uint32_t i = 0; i < b->count && !c->status; i++) {
            const char *at = b->values + (size_t)i * c->from->type->size;
            const void *value = qv__converted(c, at, "an image in memory");
            if (value) c->status = qv__add_to_column(c->world, &column, b->ids[i], value);
        }
    }
    column.record = c->record;
    qv__swap_in(c, old, &column, sizeof column, discard_column);
}

static void convert_image(conversion *c, qv_image *image) {
    if (image->await_reader) image->await_reader(image->reader);
    for (uint32_t i = 0; i < image->column_count; i++) {
        if (image->columns[i].record == c->record) convert_column(c, &image->columns[i]);
    }
    for (uint32_t i = 0; i < image->link_column_count; i++) {
        image_column *values = &image->link_columns[i].values;
        if (values->record == c->record) convert_column(c, values);
    }
    for (uint32_t i = 0; i < image->fact_count; i++) {
        qv_fact *f = &image->facts[i];
        if (f->value.type == c->record->type && f->value.data)
            CONVERT_VALUE(c, f->value.data, "an image in memory");
        if (f->owner.type == c->record->type) CONVERT_MATCHER(c, f->owner.patterns);
    }
}

static void convert_deferred_events(conversion *c, qv_crowd *crowd) {
    const member_table *t = &crowd->table;
    for (uint32_t b = FIRST_STATE_BUCKET; b < t->bucket_count; b++) {
        for (page_span s = qv__members_top(t, b); s.count > 0; s = qv__members_below(t, s)) {
            for (uint32_t i = 0; i < s.count; i++) {
                qv_machine m = {.runner = &crowd->runner};
                qv__crowd_load(crowd, &m, s.page << t->shift | i);
                EACH_DEFERRED(d, &m) {
                    if (d->type == c->record->type)
                        CONVERT_VALUE(c, d->payload, "a deferred event");
                }
            }
        }
    }
}

void qv__convert_holders(conversion *c) {
    qv_world *w = c->world;
    for (chain *link = *qv__images(w); link; link = link->next)
        convert_image(c, CONTAINER_OF(link, qv_image, in_world));
    convert_outer_types(c);
    convert_observers(c);
    convert_states(c);
    if (qv__loop_of(w)) convert_loop(c, qv__loop_of(w));
    if (qv__graph(w)) convert_signals(c, qv__graph(w));
    EACH_CROWD(crowd, w) {
        if (qv_crowd_chart(crowd)->defers) convert_deferred_events(c, crowd);
    }
    if (qv__crowds_hold(w, c->record->type)) qv__refuse_change(c, "a crowd's members hold one");
}
