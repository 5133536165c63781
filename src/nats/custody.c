#include "nats/custody.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static int by_id(const void *a, const void *b) { return strcmp(a, b); }

traveller *qv__traveller_find(qv_nats *nats, const char *id) {
    traveller **found = tfind(id, &nats->travellers, by_id);
    return found ? *found : NULL;
}

static void settle(qv_nats *nats, traveller *t) {
    if (!t->link) return;
    *t->link = t->next;
    if (t->next) t->next->link = t->link;
    t->link = NULL;
    nats->state.unsettled--;
}

static void attend_in(qv_nats *nats, traveller *t, qv_time delay) {
    t->due = qv__real_time() + delay;
    qv__line_set_alarm(nats->line, t->due);
    if (t->link) return;
    t->link = &nats->unsettled;
    t->next = nats->unsettled;
    if (t->next) t->next->link = &t->next;
    nats->unsettled = t;
    nats->state.unsettled++;
}

traveller *qv__traveller_add(qv_nats *nats, const char *id, uint64_t trips) {
    traveller *t = calloc(1, sizeof *t);
    if (t) memcpy(t->id, id, sizeof t->id);
    if (!t || !tsearch(t, &nats->travellers, by_id)) {
        free(t);
        qv__bridge_complain(nats, QV_NO_MEMORY, "an entity cannot be kept: out of memory");
        return NULL;
    }
    t->trips = trips;
    t->timeout = DEFAULT_MOVE_TIMEOUT;
    memcpy(t->peer, nats->node, sizeof t->peer);
    attend_in(nats, t, RETRY_AFTER);
    return t;
}

static void forget(qv_nats *nats, traveller *t) {
    settle(nats, t);
    tdelete(t, &nats->travellers, by_id);
    free(t->snapshot);
    free(t);
}

void qv__custody_free(qv_nats *nats) {
    while (nats->travellers) forget(nats, *(traveller **)nats->travellers);
    free(nats->skip);
}

void qv__custody_set_snapshot(qv_nats *nats, traveller *t, char *snapshot) {
    free(t->snapshot);
    t->snapshot = snapshot;
    t->stamp = ++nats->last_stamp;
}

/* An offer always replaces a record. One that named none could be stored again, on a retry, after
 * the entity had arrived and ended. */
static void write_record(qv_nats *nats, const traveller *t) {
    bool offers = t->phase == LEAVING && t->sequence;
    record r = {.sequence = t->sequence,
                .sent = offers,
                .writer = nats->ledger.writer,
                .stamp = t->stamp,
                .trips = t->trips + offers,
                .snapshot = t->snapshot};
    memcpy(r.id, t->id, sizeof r.id);
    memcpy(r.holder, offers ? t->peer : nats->node, sizeof r.holder);
    memcpy(r.from, nats->node, sizeof r.from);
    qv__ledger_write(nats, &r);
}

void qv__custody_press(qv_nats *nats, traveller *t) {
    if (t->phase == OFFERED) {
        t->phase = CLAIMING;
        t->reason = QV_NATS_RETURNED;
    }
    attend_in(nats, t, RETRY_AFTER);
    if (nats->ledger.stage != FOLLOWING) return;
    if (t->phase != ENDING) {
        if (t->snapshot) write_record(nats, t);
    } else if (t->sequence) {
        qv__ledger_erase(nats, t->id, t->sequence);
    } else {
        qv__ledger_read(nats, t->id, 0);
    }
}

void qv__custody_retry(qv_nats *nats, qv_time by) {
    /* One pass serves all that fall due within this of each other. */
    const qv_time least_gap = QV_MS(20);
    qv_time now = qv__real_time(), next = QV_NEVER;
    for (traveller *t = nats->unsettled; t; t = t->next) {
        if (t->due <= (t->phase == OFFERED ? now : by)) qv__custody_press(nats, t);
        if (t->due < next) next = t->due;
    }
    qv__line_set_alarm(nats->line, next > now + least_gap ? next : now + least_gap);
}

bool qv__custody_is_known(const qv_nats *nats) {
    const traveller *t = nats->unsettled;
    while (t && (t->phase == OFFERED || (t->phase == HERE && t->sequence))) t = t->next;
    return !t;
}

/* Gives up this process's part, as `holder` has had the entity since. */
static void yield(qv_nats *nats, traveller *t, const char *holder) {
    bool was_outbound = t->phase == LEAVING || t->phase == OFFERED ||
                        (t->phase == CLAIMING && t->reason == QV_NATS_RETURNED);
    if (t->phase == HERE) qv__travel_despawn(nats, t, holder);
    if (was_outbound) qv_broadcast(nats->world, qv_nats_delivered, {t->id, t->peer});
    forget(nats, t);
}

/* The record is about this same stay, or an earlier one. */
static void confirm(qv_nats *nats, traveller *t, const record *r) {
    bool is_latest = !r->sent && r->writer == nats->ledger.writer && r->stamp == t->stamp;
    t->sequence = r->sequence;
    if (!is_latest || (t->phase != HERE && t->phase != CLAIMING)) {
        qv__custody_press(nats, t);
    } else if (t->phase == HERE || qv__travel_spawn(nats, t)) {
        settle(nats, t);
    } else {
        attend_in(nats, t, RETRY_AFTER);
    }
}

static void await_claim(qv_nats *nats, traveller *t, const record *r) {
    t->phase = OFFERED;
    t->sequence = r->sequence;
    t->trips = r->trips;
    memcpy(t->peer, r->holder, sizeof t->peer);
    attend_in(nats, t, t->timeout);
}

/* The record is this node's business, and it has no copy of the entity. False for
 * want of memory. */
static bool take_up(qv_nats *nats, const record *r, bool is_outbound) {
    bool has_ended = !r->sent && r->writer == nats->ledger.writer;
    qv_status status = has_ended ? QV_OK : qv__travel_check(nats, r);
    if (status) return status != QV_NO_MEMORY;
    traveller *t = qv__traveller_add(nats, r->id, r->trips);
    if (!t) return false;
    qv__custody_set_snapshot(nats, t, strdup(r->snapshot));
    if (!t->snapshot) {
        forget(nats, t);
        qv__bridge_complain(nats, QV_NO_MEMORY, "an entity cannot arrive: out of memory");
        return false;
    }
    if (is_outbound) {
        await_claim(nats, t, r);
    } else {
        t->phase = has_ended ? ENDING : CLAIMING;
        t->reason = r->sent ? QV_NATS_MOVED : QV_NATS_RECOVERED;
        t->sequence = r->sequence;
        memcpy(t->peer, r->from, sizeof t->peer);
        qv__custody_press(nats, t);
    }
    return true;
}

bool qv__custody_hear(qv_nats *nats, const record *r) {
    traveller *t = qv__traveller_find(nats, r->id);
    if (t && r->sequence <= t->sequence) return true;

    /* What a later process of this name wrote is not ours: it has replaced this one. */
    uint64_t us = nats->ledger.writer;
    bool is_ours = strcmp(r->holder, nats->node) == 0 && (r->sent || r->writer <= us);
    bool is_outbound = r->sent && strcmp(r->from, nats->node) == 0 && r->writer <= us;
    if (t && (t->trips > r->trips || (t->trips == r->trips && is_ours))) {
        confirm(nats, t, r);
    } else if (t && t->phase == LEAVING && is_outbound && r->writer == us) {
        await_claim(nats, t, r);
    } else {
        if ((is_ours || is_outbound) && !r->snapshot) return false;
        if (t) yield(nats, t, r->holder);
        if (is_ours || is_outbound) return take_up(nats, r, is_outbound);
    }
    return true;
}

static void lose_record(qv_nats *nats, traveller *t) {
    if (t->phase == OFFERED) {
        t->phase = LEAVING;
        t->trips--;
    }
    t->sequence = 0;
    attend_in(nats, t, 0);
}

/* Only a holder erases a record, so one that was on offer has been claimed, and has ended. */
void qv__custody_missing(qv_nats *nats, const char *id, uint64_t known, bool has_earlier) {
    traveller *t = qv__traveller_find(nats, id);
    if (!t || t->sequence != known || (!known && t->phase != ENDING)) return;
    if (has_earlier || t->phase == HERE) {
        lose_record(nats, t);
    } else {
        yield(nats, t, t->peer);
    }
}

void qv__custody_start_over(qv_nats *nats) {
    for (traveller *t = nats->unsettled; t; t = t->next) lose_record(nats, t);
    qv_world *w = nats->world;
    for (qv_entity e = QV_NONE; (e = qv_next_entity(w, e));) {
        const qv_nats_passport *passport = qv_get(w, e, qv_nats_passport);
        traveller *t = passport ? qv__traveller_find(nats, passport->id) : NULL;
        if (t) lose_record(nats, t);
    }
}
