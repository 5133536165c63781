#include "machine/readers.h"

#include "base/text.h"
#include "internal.h"
#include "world/world.h"

/* A world knows it once some machine has a reader. */
static qv_type machines = {
    .name = "a machine's state", .role = QV_ROLE_COMPONENT, .align = 1, .transient = true};

/* The top bit keeps it from being an entity's id. */
static uint64_t key_of(const runner *r, uint64_t number) {
    return qv__hash_bytes(r->key, &number, sizeof number) | UINT64_C(1) << 63;
}

static uint64_t number_of(const qv_machine *m) {
    const runner_kind *kind = m->runner->kind;
    return m->entity || !kind->id_of ? m->entity : ~kind->id_of(m);
}

void qv__name_for_readers(runner *r) {
    bool goes_by_name = r->kind->id_of && r->env.name;
    r->key =
        goes_by_name ? qv__hash_bytes(HASH_START, r->env.name, strlen(r->env.name)) : (uintptr_t)r;
}

static bool follows_reads(const runner *r) {
    return r->env.world && qv__follows_reads(r->env.world);
}

static bool has_readers(const runner *r) {
    return r->env.world && qv__known(r->env.world, &machines);
}

bool qv__is_read_tracked(const qv_machine *m) { return follows_reads(m->runner); }

static void note_read(const runner *r, uint64_t number) {
    bool is_first = !has_readers(r);
    qv__note_read(r->env.world, key_of(r, number), &machines);
    if (is_first && has_readers(r)) qv__hide_type(r->env.world, &machines, true);
}

void qv__note_machine_read(const qv_machine *m) {
    if (follows_reads(m->runner)) note_read(m->runner, number_of(m));
}

void qv__note_membership_read(const runner *r, qv_entity e) {
    if (follows_reads(r)) note_read(r, key_of(r, e));
}

void qv__note_crowd_read(const runner *r) {
    if (follows_reads(r)) note_read(r, 0);
}

static void tell(const runner *r, uint64_t number) {
    if (number) qv__touch_key(r->env.world, &machines, key_of(r, number));
    qv__touch_key(r->env.world, &machines, key_of(r, 0));
}

void qv__tell_readers(const qv_machine *m) {
    if (has_readers(m->runner)) tell(m->runner, number_of(m));
}

void qv__tell_entitys_readers(const runner *r, qv_entity e) {
    if (!has_readers(r)) return;
    tell(r, e);
    if (e) qv__touch_key(r->env.world, &machines, key_of(r, key_of(r, e)));
}
