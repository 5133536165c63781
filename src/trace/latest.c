/* Knowing the latest record of each subject, the latest deaths, and the tallies. */
#include "base/text.h"
#include "executor/attempt.h"
#include "trace/recorder.h"

static map_key key_of(subject s) { return (map_key){(uint64_t)s.type << 32 | s.slot, s.other}; }

static uint64_t *find(const recorder *r, subject s) {
    const latest_causes *l = &r->latest;
    if (s.other) {
        map_value *found = qv__map_find(&l->others, key_of(s));
        return found ? &found->number : NULL;
    }
    return s.type < l->type_count ? TABLE_FIND(&l->by_type[s.type], uint64_t, s.slot) : NULL;
}

static uint64_t *ensure(recorder *r, subject s) {
    latest_causes *l = &r->latest;
    if (s.other) {
        map_value *found = qv__map_ensure(&l->others, &r->allocator, key_of(s));
        return found ? &found->number : NULL;
    }
    uint32_t known = l->type_count;
    if (!RESERVE(&r->allocator, l->by_type, l->type_count, s.type + (size_t)1)) return NULL;
    for (uint32_t i = known; i < l->type_count; i++) l->by_type[i] = (table){0};
    return TABLE_ENSURE(&l->by_type[s.type], &r->allocator, uint64_t, s.slot);
}

uint64_t qv__latest_of(const recorder *r, subject s) {
    const uint64_t *latest = find(r, s);
    return latest ? *latest : 0;
}

/* Gives the place for the id. A write that could not be taken back leaves its subject with no
 * cause, and not a wrong one. */
static uint64_t *prepare_write(qv_world *w, subject s, uint64_t id) {
    recorder *r = qv__recorder(w);
    latest_causes *l = &r->latest;
    uint64_t *latest = ensure(r, s);
    if (!latest || !qv__attempt(w)) return latest;
    if (!RESERVE(&r->allocator, l->replaced, l->replaced_capacity, l->replaced_count + (size_t)1)) {
        *latest = 0;
        return NULL;
    }
    l->replaced[l->replaced_count++] = (replaced_cause){s, id, *latest};
    qv__hold_record(r, *latest);
    return latest;
}

void qv__note_write_slowly(qv_world *w, subject s, uint64_t id) {
    uint64_t *latest = prepare_write(w, s, id);
    if (latest) qv__replace_latest(qv__recorder(w), latest, id);
}

/* One mark cannot count its subjects, so the record is held until a collection has looked. */
void qv__note_shared_write(qv_world *w, subject s, uint64_t id) {
    uint64_t *latest = prepare_write(w, s, id);
    if (!latest) return;
    qv__unmark_latest(qv__recorder(w), *latest);
    qv__hold_record(qv__recorder(w), id);
    *latest = id;
}

bool qv__next_quiet_subject(qv_world *w, subject *s) {
    const recorder *r = qv__recorder(w);
    for (; s->type < r->latest.type_count; *s = (subject){.type = s->type + 1}) {
        if (!s->slot && (!s->type || !qv__latest_of(r, *s))) continue;
        while (++s->slot < qv__entities(w)->count) {
            if (qv__stored(w, qv__record_at(w, s->type), s->slot)) return true;
        }
    }
    return false;
}

/* Deaths */

static map_key key_of_dead(qv_entity e) { return (map_key){e, 0}; }

static void forget_death(recorder *r, uint64_t *id, bool is_named) {
    const trace_record *e = *id && is_named ? qv__find_record(r, *id).record : NULL;
    const map_value *known = e ? qv__map_find(&r->latest.named_dead, key_of_dead(e->entity)) : NULL;
    if (known && known->number == *id)
        qv__map_remove(&r->latest.named_dead, key_of_dead(e->entity));
    *id = 0;
}

/* A dead entity's slot leads to its death only until the slot's next, which is enough for its
 * children to find it. */
static void note_death(recorder *r, const trace_record *e, uint64_t id) {
    latest_causes *l = &r->latest;
    bool is_named = e->storage[0] != KEPT_NOWHERE;
    death_ring *ring = &l->deaths[is_named];
    forget_death(r, &ring->ids[ring->next], is_named);
    ring->ids[ring->next] = id;
    ring->next = (ring->next + 1) % l->death_capacity;
    qv__hold_record(r, id);

    uint64_t *by_slot = ensure(r, (subject){.slot = qv__slot(e->entity)});
    if (by_slot) *by_slot = id;
    map_value *named =
        is_named ? qv__map_ensure(&l->named_dead, &r->allocator, key_of_dead(e->entity)) : NULL;
    if (named) named->number = id;
}

static uint32_t place_before(const latest_causes *l, uint32_t place) {
    return (place ? place : l->death_capacity) - 1;
}

uint64_t qv__death_of(const recorder *r, qv_entity e) {
    uint64_t latest = 0;
    for (size_t named = 0; r->records && named < 2; named++) {
        for (uint32_t i = 0; i < r->latest.death_capacity; i++) {
            uint64_t id = r->latest.deaths[named].ids[i];
            const trace_record *death = id > latest ? qv__find_record(r, id).record : NULL;
            if (death && death->entity == e) latest = id;
        }
    }
    return latest;
}

void qv__each_death(qv_world *w, death_fn *visit, void *user) {
    const recorder *r = qv__recorder(w);
    for (size_t named = 2; r && r->records && named-- > 0;) {
        const death_ring *ring = &r->latest.deaths[named];
        uint32_t place = ring->next;
        for (uint32_t left = r->latest.death_capacity; left > 0; left--) {
            place = place_before(&r->latest, place);
            const trace_record *e = qv__find_record(r, ring->ids[place]).record;
            if (!e || qv__entity_alive(qv__entities(w), e->entity)) continue;
            message name;
            qv__message_clear(&name);
            if (named) qv__add_traced_entity(w, &name, e->entity);
            if (!visit(e->entity, name.text, user)) return;
        }
    }
}

/* Tallies */

static void count_alike(recorder *r, tally_kind kind, uint64_t key, uint64_t id) {
    tally *all = r->latest.tallies[kind];
    uint32_t *count = &r->latest.tally_counts[kind], at = 0;
    while (at < *count && all[at].key != key) at++;
    tally made = {key, at < *count ? all[at].count + 1 : 1, id};
    if (at == *count && *count < MOST_TALLIES) ++*count;
    memmove(all + 1, all, (at < *count ? at : at - 1) * sizeof *all);
    all[0] = made;
    qv__hold_record(r, id);
}

/* Reports are alike if one callback made them, and they agree up to where they name entities. */
static uint64_t key_of_report(const recorder *r, const trace_record *e, const char *text) {
    const trace_record *cause = qv__find_record(r, e->cause).record;
    uint64_t by = cause ? cause->callback : e->cause & PLACE_BIT ? e->cause : 0;
    return qv__hash_bytes(HASH_START + by, text, strcspn(text, "(;#"));
}

void qv__note_trial_end(recorder *r, const trace_record *e, uint64_t id) {
    count_alike(r, TALLY_OF_TRIALS, 2 * (uint64_t)e->callback + e->is_dropped, id);
}

const tally *qv__tallies(const qv_world *w, tally_kind kind, size_t *count) {
    const recorder *r = qv__recorder(w);
    *count = r ? r->latest.tally_counts[kind] : 0;
    return r ? r->latest.tallies[kind] : NULL;
}

/* Records */

/* Gives how many it has. A quiet query has slot 0, beside the rows that it changes. */
static size_t subjects_of(const trace_record *e, uint32_t type, subject *found) {
    uint32_t slot = qv__slot(e->entity);
    found[0] = (subject){.type = type, .slot = slot};
    if (KIND_BIT(e->kind) & WRITE_KINDS || e->kind == TRACED_QUIET) return 1;
    if (e->kind == TRACED_SIGNAL) found[0] = qv__signal_subject(e->target);
    if (e->kind == TRACED_MACHINE) found[0] = (subject){.slot = slot, .other = e->target};
    if (e->kind == TRACED_SIGNAL || e->kind == TRACED_MACHINE) return 1;
    if (!(KIND_BIT(e->kind) & LINK_KINDS)) return 0;
    found[1] = (subject){type, slot, e->target};
    return 2;
}

void qv__note_record(qv_world *w, const trace_record *e, uint64_t id, const char *text) {
    recorder *r = qv__recorder(w);
    subject subjects[2];
    size_t count = subjects_of(e, e->type, subjects);
    for (size_t i = 0; i < count; i++) qv__note_write_slowly(w, subjects[i], id);
    if (count > 1) qv__hold_record(r, id); /* as either subject may go on without the other */

    if (e->kind == QV_DYING) note_death(r, e, id);
    if (e->kind == TRACED_DROP) count_alike(r, TALLY_OF_TRIALS, key_of_report(r, e, text), id);
    if (e->kind == TRACED_TROUBLE || e->kind == TRACED_ERROR)
        count_alike(r, TALLY_OF_PROBLEMS, key_of_report(r, e, text), id);
    if (e->kind == TRACED_TRIAL && !qv__attempt(w)->outer) r->latest.replaced_count = 0;
}

void qv__drop_latest(recorder *r, uint64_t first) {
    latest_causes *l = &r->latest;
    while (l->replaced_count && l->replaced[l->replaced_count - 1].by >= first) {
        const replaced_cause *c = &l->replaced[--l->replaced_count];
        uint64_t *latest = find(r, c->subject);
        if (c->by >= r->archive.end) r->marks[c->by & r->mask] = 0;
        if (latest) *latest = c->was;
        if (!c->was && c->subject.other) qv__map_remove(&l->others, key_of(c->subject));
    }
    for (size_t named = 0; named < 2; named++) {
        death_ring *ring = &l->deaths[named];
        while (ring->ids[place_before(l, ring->next)] >= first) {
            ring->next = place_before(l, ring->next);
            forget_death(r, &ring->ids[ring->next], named);
        }
    }
}

/* What has died in a trial may yet come back. */
static bool exists(qv_world *w, qv_entity e) {
    return !e || qv__attempt(w) || qv__entity_alive(qv__entities(w), e);
}

bool qv__is_still_latest(qv_world *w, const archived_record *a) {
    recorder *r = qv__recorder(w);
    const trace_record *e = &a->record;
    subject subjects[2];
    bool is_latest = false;
    for (size_t i = subjects_of(e, a->subjects_type, subjects); i-- > 0;) {
        if (qv__latest_of(r, subjects[i]) != a->id) continue;
        bool is_gone =
            !exists(w, e->entity) ||
            (i == 1 && (!exists(w, e->target) || (e->kind == QV_UNLINK && !qv__attempt(w))));
        if (is_gone && subjects[i].other) qv__map_remove(&r->latest.others, key_of(subjects[i]));
        is_latest |= !is_gone;
    }
    return is_latest;
}

void qv__clear_latest(recorder *r) {
    latest_causes *l = &r->latest;
    for (uint32_t i = 0; i < l->type_count; i++) qv__table_free(&l->by_type[i], &r->allocator);
    qv__free(&r->allocator, l->by_type);
    qv__free(&r->allocator, l->replaced);
    qv__map_free(&l->others, &r->allocator);
    qv__map_free(&l->named_dead, &r->allocator);
    memset(l, 0, sizeof *l);
}
