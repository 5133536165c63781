/* The items for entities' machines. Each holds its member by the names of states, as a save does,
 * since a reload may replace the chart before the step is undone. */
#include "undo/step.h"

#include <quiver/reflect.h>

#include "image/member_details.h"
#include "machine/crowd/logged_members.h"
#include "machine/crowd/shown_states.h"

/* One of member_details.h, or with no key, the data of the member or of a state's part. */
typedef struct detail {
    const char *key, *state;
    uint64_t number;
    nanos time;
    const void *data;
    size_t size;
} detail;

/* The bytes that it points to follow its details. The items after it are its deferred events. */
typedef struct member_item {
    step_item item;
    uint64_t crowd_id;
    const char *crowd_name, *state;
    bool is_present, paused;
    micros age;
    uint32_t deferred_count, detail_count;
    detail details[];
} member_item;

static uint64_t id_of(const qv_crowd *c) { return c->runner.env.listener.id; }

/* Applying */

static qv_crowd *find_crowd(qv_world *w, const member_item *saved) {
    EACH_CROWD(c, w) {
        if (id_of(c) == saved->crowd_id) return c;
    }
    return qv_find_crowd(w, saved->crowd_name);
}

static void restore_data(qv_machine *m, const detail *d) {
    const chart_state *n = qv__chart_state(qv__chart_of(m), d->state);
    const chart_part *p = n && d->number < n->part_count ? &n->parts[d->number] : NULL;
    if (p && p->does.data_size == d->size) memcpy(m->storage + p->data_at, d->data, d->size);
    if (!d->state && qv_machine_crowd(m)->table.data_size == d->size)
        memcpy(m->data, d->data, d->size);
}

typedef struct amendment {
    const member_item *saved;
    saved_details details;
} amendment;

static void amend(qv_machine *m, void *user) {
    amendment *a = user;
    const member_item *saved = a->saved;
    qv__restore_details(m, &a->details);
    for (uint32_t i = 0; i < saved->detail_count; i++) {
        if (!saved->details[i].key) restore_data(m, &saved->details[i]);
    }
    const list *link = &saved->item.link;
    for (uint32_t i = 0; i < saved->deferred_count && qv__chart_of(m)->defers; i++) {
        link = link->next;
        const value_item *event = CONTAINER_OF(link, value_item, item.link);
        qv__defer_event(&m->runner->env, qv__deferred_of(m), event->record->type,
                        event->item.value);
    }
}

/* A region may have moved since the step, and so show a state that no other item puts back. */
static qv_status show_states(qv_world *w, const step_item *item) {
    qv_entity e = item->entity;
    qv_crowd *c = find_crowd(w, (const member_item *)item);
    const qv_machine *m = qv_crowd_machine(c, qv_crowd_member_of(c, e));
    if (!m) return QV_OK;
    EACH_SHOWN(s, c) {
        int64_t wanted = qv__value_to_show(m, s);
        if (wanted == qv__value_shown(w, m, s)) continue;
        uint64_t bytes = qv__bytes_to_show(s, wanted);
        const value_item value = {.item = {.entity = e, .value = wanted < 0 ? NULL : &bytes},
                                  .record = qv__known(w, s->type)};
        qv_status status = qv__value_item.apply[PUT_BACK](w, &value.item);
        if (!status) status = qv__value_item.apply[END_SCOPES](w, &value.item);
        if (status) return status;
    }
    return QV_OK;
}

/* A member whose state has gone from the chart is put in the first. */
static qv_status restore_member(qv_world *w, qv_crowd *c, const member_item *saved) {
    const qv_chart *chart = qv_crowd_chart(c);
    qv_fact *facts = qv__alloc(qv__allocator(w), (saved->detail_count + 1) * sizeof *facts);
    if (!facts) return QV_NO_MEMORY;
    qv_fact *end = facts;
    for (const detail *d = saved->details; d < saved->details + saved->detail_count; d++) {
        if (!d->key) continue;
        *end++ = (qv_fact){.kind = QV_FACT_DETAIL,
                           .key = d->key,
                           .state = d->state,
                           .number = d->number,
                           .exact_time = d->time};
    }
    amendment a = {saved, {.first = facts, .end = end}};
    const char *regions[QV_MAX_REGIONS + 1];
    qv__list_regions(chart, &a.details, regions);
    bool is_gone = saved->state && !qv__chart_state(chart, saved->state);
    qv_member_desc desc = {.entity = saved->item.entity,
                           .state = is_gone ? qv_chart_state_name(chart, 0) : saved->state,
                           .seconds = qv__micros_to_seconds(saved->age),
                           .paused = saved->paused,
                           .regions = regions};
    qv_status status = qv__crowd_put_back(c, &desc, amend, &a);
    qv__free(qv__allocator(w), facts);
    return status;
}

static qv_status put_back_member(qv_world *w, const step_item *item) {
    const member_item *saved = (const member_item *)item;
    qv_crowd *c = find_crowd(w, saved);
    if (!c || !qv__entity_writable(qv__entities(w), item->entity)) return QV_OK;
    return saved->is_present ? restore_member(w, c, saved) : qv__crowd_take_away(c, item->entity);
}

qv_status qv__take_members_away(qv_world *w, qv_entity e) {
    qv_status status = QV_OK;
    EACH_CROWD(c, w) {
        if (!status) status = qv__crowd_take_away(c, e);
    }
    return status;
}

/* Saving */

/* It first measures an item, with no `item`, and then fills one in. */
typedef struct item_writer {
    member_item *item;
    uint32_t count;
    size_t size;
    char *bytes;
} item_writer;

static const void *keep_bytes(item_writer *out, const void *bytes, size_t size) {
    const void *copy = out->item && bytes ? memcpy(out->bytes + out->size, bytes, size) : NULL;
    out->size += size;
    return copy;
}

static const char *keep_name(item_writer *out, const char *name) {
    return keep_bytes(out, name, name ? strlen(name) + 1 : 0);
}

static void add_detail(item_writer *out, detail d) {
    d.state = keep_name(out, d.state);
    d.data = keep_bytes(out, d.data, d.size);
    if (out->item) out->item->details[out->count] = d;
    out->count++;
}

static qv_status add_fact(const qv_fact *f, void *out) {
    if (f->value.type) return QV_OK;
    add_detail(
        out,
        (detail){.key = f->key, .state = f->state, .number = f->number, .time = f->exact_time});
    return QV_OK;
}

/* Data with no type may point to what a state's `destroy` frees. */
static void add_data(item_writer *out, const qv_crowd *c, const qv_machine *m) {
    bool destroys = false;
    EACH_STATE(n, qv_crowd_chart(c)) { EACH_PART(p, n) destroys |= p->does.destroy != NULL; }
    if (c->table.data_size && (c->data_type || !destroys))
        add_detail(out, (detail){.data = m->data, .size = c->table.data_size});
    EACH_STATE(n, qv_crowd_chart(c)) {
        EACH_PART(p, n) {
            if (!p->does.data_size || (destroys && !p->does.data_type)) continue;
            add_detail(out, (detail){.state = n->name,
                                     .number = (uint64_t)(p - n->parts),
                                     .data = m->storage + p->data_at,
                                     .size = p->does.data_size});
        }
    }
}

/* `m` is NULL if the entity had no member. */
static void write_item(item_writer *out, const qv_crowd *c, const qv_machine *m) {
    const char *crowd_name = keep_name(out, c->binding.shares_name ? NULL : c->binding.name);
    if (out->item) out->item->crowd_name = crowd_name;
    if (!m) return;
    const qv_chart *chart = qv_crowd_chart(c);
    const char *state = keep_name(out, m->enabled ? m->state->name : NULL);
    if (out->item) out->item->state = state;
    if (*m->jump && chart->lane_count == 1)
        add_detail(out, (detail){.key = "jump", .state = qv__state_in_byte(chart, *m->jump)->name});
    const subset all = {
        .world = c->runner.env.world, .top = QV_WORLD, .tell = add_fact, .user = out};
    qv__describe_details(&all, m, NULL);
    add_data(out, c, m);
}

static qv_status add_deferred(qv_world *w, step_draft *draft, const logged_machine *logged) {
    static const item_ops ops = {0};
    for (uint32_t i = logged->deferred_count; i-- > 0;) {
        const deferred_event *d = logged->deferred[i];
        type_record *r = qv__known(w, d->type);
        value_item *event = qv__add_item_with(w, draft, &ops, sizeof *event, logged->was.entity,
                                              d->type->size ? r : NULL, d->payload);
        if (!event) return QV_NO_MEMORY;
        event->record = r;
    }
    return QV_OK;
}

static qv_status add_item(qv_world *w, step_draft *draft, const qv_crowd *c, qv_entity e,
                          const logged_machine *logged) {
    static const item_ops ops = {{[END_SCOPES] = put_back_member, [START_AGAIN] = show_states},
                                 NULL};
    const qv_machine *m = logged ? &logged->was : NULL;
    item_writer sizes = {0};
    write_item(&sizes, c, m);
    if (logged && add_deferred(w, draft, logged)) return QV_NO_MEMORY;
    member_item *item =
        qv__add_item(w, draft, &ops, sizeof *item + sizes.count * sizeof(detail) + sizes.size, e);
    if (!item) return QV_NO_MEMORY;
    write_item(&(item_writer){.item = item, .bytes = (char *)(item->details + sizes.count)}, c, m);
    item->crowd_id = id_of(c);
    item->detail_count = sizes.count;
    if (!logged) return QV_OK;
    item->is_present = true;
    item->paused = m->paused;
    item->age = m->age;
    item->deferred_count = logged->deferred_count;
    return QV_OK;
}

/* A stack of some types covers a machine that shows its states in one of them. */
static bool is_covered(qv_world *w, step_draft *draft, const qv_crowd *c, qv_entity e) {
    EACH_SHOWN(s, c) {
        if (qv__step_covers(w, draft, e, qv__known(w, s->type))) return true;
    }
    return qv__step_covers_all_of(w, draft, e);
}

/* `logged` is NULL if the entity had no member. */
static bool has_changed(qv_crowd *c, qv_entity e, const logged_machine *logged) {
    const entity_link *link = qv__link_of(c, e);
    if (!link || !logged) return link || logged;
    qv_machine m = {.runner = &c->runner};
    qv__crowd_load(c, &m, qv__members_find(&c->table, link->member.id));
    return !qv__is_as_logged(logged, &m) ||
           memcmp(logged->was.data, m.data, c->table.data_size) != 0;
}

/* Only the oldest entry for an entity's member counts. */
qv_status qv__save_member(qv_world *w, const log_entry *entry, step_draft *draft) {
    const logged_machine *logged =
        entry->kind == &qv__member_entry ? (const logged_machine *)entry : NULL;
    if (!logged && entry->kind != &qv__arrival_entry) return QV_OK;
    runner *r = ((const runner_entry *)entry)->runner;
    qv_entity e = logged ? logged->was.entity : ((const logged_arrival *)entry)->entity;
    if (!r || !e) return QV_OK;
    qv_crowd *c = CONTAINER_OF(r, qv_crowd, runner);
    map_value *entries = qv__map_ensure(&draft->members, qv__allocator(w), qv__key(c, e));
    if (!entries) return QV_NO_MEMORY;
    if (entries->number++ || !has_changed(c, e, logged) || !is_covered(w, draft, c, e))
        return QV_OK;
    return add_item(w, draft, c, e, logged);
}
